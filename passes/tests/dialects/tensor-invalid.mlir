// RUN: shakedown-opt %s --split-input-file --verify-diagnostics

func.func @other_size(%t: tensor<4xf32>) {
  // expected-error @+1 {{requires compatible shapes}}
  %0 = tensor.cast %t : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @other_width(%t: tensor<4xf32>) {
  // expected-error @+1 {{same width}}
  %0 = tensor.bitcast %t : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @no_dimensions(%t: tensor<f32>, %i: index) {
  // expected-error @+1 {{must not have rank 0}}
  %0 = tensor.dim %t, %i : tensor<f32>
  return
}

// -----

func.func @few_elements(%x: f32) {
  // expected-error @+1 {{one operand for each element}}
  %0 = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----

func.func @wrong_sum(%t: tensor<2x3xf32>) {
  // expected-error @+1 {{size mismatch along dimension 1}}
  %0 = tensor.concat dim(1) %t, %t : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @wrong_padding(%t: tensor<2xf32>, %x: f32) {
  // expected-error @+1 {{does not match the inferred type}}
  %0 = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<3xf32>
  return
}

// -----

func.func @wrong_element() {
  // expected-error @+1 {{expected the body to yield 'f32'}}
  %0 = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xf32>
  return
}

// -----

func.func @dropped_wide_dimension(%t: tensor<4x4xf32>) {
  // expected-error @+1 {{or a rank-reduced version}}
  %0 = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2xf32>
  return
}

// -----

func.func @negative_offset(%t: tensor<4xf32>, %u: tensor<1xf32>) {
  // expected-error @+1 {{non-negative}}
  %0 = tensor.insert_slice %u into %t[-1] [1] [1] : tensor<1xf32> into tensor<4xf32>
  return
}

// -----

func.func @outside_a_forall(%t: tensor<4xf32>) {
  // expected-error @+1 {{expects parent op}}
  tensor.parallel_insert_slice %t into %t[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
  return
}

// -----

func.func @crossed_groups(%t: tensor<2x3x4xf32>) {
  // expected-error @+1 {{must be contiguous}}
  %0 = tensor.collapse_shape %t [[0, 2], [1]] : tensor<2x3x4xf32> into tensor<8x3xf32>
  return
}

// -----

func.func @other_count(%t: tensor<6xf32>, %s: tensor<2xi32>) {
  // expected-error @+1 {{same number of elements}}
  %0 = tensor.reshape %t(%s) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @unsorted_dims(%t: tensor<4x4xf32>, %c: tensor<3x2xi32>) {
  // expected-error @+1 {{strictly increasing}}
  %0 = tensor.gather %t[%c] gather_dims([1, 0]) : (tensor<4x4xf32>, tensor<3x2xi32>) -> tensor<3xf32>
  return
}
