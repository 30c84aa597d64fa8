// RUN: shakedown-opt %s --split-input-file --verify-diagnostics

func.func @missing_size() {
  // expected-error @+1 {{incorrect number of dynamic sizes}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @missing_symbol() {
  // expected-error @+1 {{its layout has 1 symbols}}
  %0 = memref.alloc() : memref<4xf32, strided<[1], offset: ?>>
  return
}

// -----

func.func @odd_alignment() {
  // expected-error @+1 {{alignment must be power of 2}}
  %0 = memref.alloca() {alignment = 12} : memref<f32>
  return
}

// -----

func.func @missing_index(%m: memref<4x4xf32>, %i: index) {
  // expected-error @+1 {{expected 2 but got 1}}
  %0 = memref.load %m[%i] : memref<4x4xf32>
  return
}

// -----

func.func @other_offset(%m: memref<4xf32>) {
  // expected-error @+1 {{cast incompatible}}
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, strided<[1], offset: 1>>
  return
}

// -----

func.func @other_space(%m: memref<4xf32>) {
  // expected-error @+1 {{different memory spaces}}
  %0 = memref.cast %m : memref<4xf32> to memref<4xf32, 1>
  return
}

// -----

func.func @past_the_end(%m: memref<8xf32>) {
  // expected-error @+1 {{runs out-of-bounds: 8 >= 8}}
  %0 = memref.subview %m[2] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2], offset: 2>>
  return
}

// -----

func.func @lost_offset(%m: memref<8xf32>) {
  // expected-error @+1 {{'memref<4xf32, strided<[1], offset: 2>>' or a rank-reduced version}}
  %0 = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @stride_of_dropped_dimension(%m: memref<8x8xf32>) {
  // expected-error @+1 {{or a rank-reduced version}}
  %0 = memref.subview %m[0, 0] [4, 1] [1, 1] : memref<8x8xf32> to memref<4xf32, strided<[1]>>
  return
}

// -----

func.func @tiled(%m: memref<8xf32, affine_map<(i) -> (i mod 3)>>) {
  // expected-error @+1 {{is not strided}}
  %0 = memref.subview %m[0] [2] [1] : memref<8xf32, affine_map<(i) -> (i mod 3)>> to memref<2xf32>
  return
}

// -----

func.func @gaps(%m: memref<2x3xf32, strided<[4, 1]>>) {
  // expected-error @+1 {{non-contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32, strided<[4, 1]>> into memref<6xf32, strided<[1]>>
  return
}

// -----

func.func @other_output_shape(%m: memref<6xf32>) {
  // expected-error @+1 {{invalid output shape}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [3, 2] : memref<6xf32> into memref<2x3xf32>
  return
}

// -----

func.func @other_strides(%m: memref<6xf32>) {
  // expected-error @+1 {{does not have the given strides}}
  %0 = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [2] : memref<6xf32> to memref<3xf32>
  return
}

// -----

func.func @untransposed_strides(%m: memref<2x3xf32>) {
  // expected-error @+1 {{not equivalent to the transposed input}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @integer_kind(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{with kind 'ori' cannot take 'f32'}}
  %0 = memref.atomic_rmw ori %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @store_in_atomic(%m: memref<f32>) {
  %0 = memref.generic_atomic_rmw %m[] : memref<f32> {
  ^bb0(%x: f32):
    // expected-error @+1 {{has side effects}}
    memref.store %x, %m[] : memref<f32>
    memref.atomic_yield %x : f32
  }
  return
}

// -----

func.func @no_global() {
  // expected-error @+1 {{does not reference a valid global}}
  %0 = memref.get_global @no_global : memref<f32>
  return
}

// -----

memref.global @g : memref<i32>
func.func @other_global_type() {
  // expected-error @+1 {{does not match type}}
  %0 = memref.get_global @g : memref<f32>
  return
}
