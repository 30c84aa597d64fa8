// RUN: shakedown-opt %s --split-input-file --verify-diagnostics

func.func @inner_sizes_differ(%a: memref<2x3xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{has loops that do not fit the shape of operand #1}}
  linalg.matmul ins(%a, %a : memref<2x3xf32>, memref<2x3xf32>) outs(%c : memref<2x2xf32>)
  return
}

// -----

func.func @window_leaves_the_input(%in: memref<4xf32>, %filter: memref<3xf32>) {
  // expected-error @+1 {{has loops that do not fit the shape of operand #0}}
  linalg.conv_1d ins(%in, %filter : memref<4xf32>, memref<3xf32>) outs(%filter : memref<3xf32>)
  return
}

// -----

func.func @no_result(%a: tensor<2xf32>) {
  // expected-error @+1 {{expected one result for each output tensor}}
  linalg.copy ins(%a : tensor<2xf32>) outs(%a : tensor<2xf32>)
  return
}

// -----

func.func @loop_without_a_size(%a: memref<2xf32>) {
  // expected-error @+1 {{has a loop whose size no operand gives}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} outs(%a : memref<2xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @no_such_loop(%a: memref<2xindex>) {
  linalg.map outs(%a : memref<2xindex>) (%old: index) {
    // expected-error @+1 {{names loop 1 of an op with 1 loops}}
    %i = linalg.index 1 : index
    linalg.yield %i : index
  }
  return
}

// -----

func.func @repeated_dimension(%a: memref<2x2xf32>) {
  // expected-error @+1 {{expected 'permutation' to hold distinct dimensions below 2}}
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%a : memref<2x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @no_container(%n: index) {
  // expected-error @+1 {{'gpu.container_module'}}
  gpu.launch_func @device::@step blocks in (%n, %n, %n) threads in (%n, %n, %n)
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @step(%x: f32) kernel {
      gpu.return
    }
  }
  func.func @wrong_argument(%n: index) {
    // expected-error @+1 {{operands do not match the arguments of kernel 'step'}}
    gpu.launch_func @device::@step blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%n : index)
    return
  }
}

// -----

func.func @position_out_of_range(%v: vector<2xf32>) {
  // expected-error @+1 {{has a position out of range}}
  %0 = vector.extract %v[2] : f32 from vector<2xf32>
  return
}

// -----

func.func @write_broadcasts(%v: vector<2xf32>, %m: memref<2xf32>, %i: index) {
  // expected-error @+1 {{which only a read may broadcast}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(i) -> (0)>} : vector<2xf32>, memref<2xf32>
  return
}

// -----

func.func @ranks_differ(%a: tensor<2xf32>, %b: tensor<1x2xf32>) {
  // expected-error @+1 {{requires operands of one rank}}
  %0 = tosa.add %a, %b : (tensor<2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  return
}

// -----

func.func @too_few_lanes(%x: f32, %sum: vector<4xf32>) {
  // expected-error @+1 {{expected 16 values in each lane}}
  %0 = amdgpu.mfma 32x32x2 %x * %x + %sum blgp = none : f32, f32, vector<4xf32>
  return
}

// -----

func.func @empty_loop_over_elements(%none: memref<0xf32>, %one: memref<1xf32>) {
  // expected-error @+1 {{has loops that do not fit the shape of operand #1}}
  linalg.copy ins(%none : memref<0xf32>) outs(%one : memref<1xf32>)
  return
}

// -----

func.func @no_elements(%a: tensor<0xf32>) {
  // expected-error @+1 {{no dimension of size zero}}
  %0 = tosa.abs %a : (tensor<0xf32>) -> tensor<0xf32>
  return
}

// -----

func.func @sine_of_integers(%a: tensor<2xi32>) {
  // expected-error @+1 {{'input1' must be}}
  %0 = tosa.sin %a : (tensor<2xi32>) -> tensor<2xi32>
  return
}
