// RUN: shakedown-opt %s --linalg-fuse-elementwise-ops --split-input-file --verify-diagnostics | FileCheck %s
// Reconstructed. The input of llvm-project issue 58411 was an attachment that its mail does not hold. These programs
// have what the casts in a constant-transpose fold do not expect: buffers, scalars, vectors and mixtures.

// CHECK-LABEL: @buffers
// CHECK-NEXT: linalg.generic
func.func @buffers(%from: memref<2x3xi32>, %to: memref<3x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%from : memref<2x3xi32>) outs(%to : memref<3x2xi32>) {
  ^bb0(%element: i32, %old: i32):
    linalg.yield %element : i32
  }
  return
}

// -----

// CHECK-LABEL: @scalar_into_buffer
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : f32) outs(%arg0 : memref<f32>)
func.func @scalar_into_buffer(%to: memref<f32>) {
  %half = arith.constant 0.5 : f32
  linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%half : f32) outs(%to : memref<f32>) {
  ^bb0(%element: f32, %old: f32):
    linalg.yield %element : f32
  }
  return
}

// -----

// CHECK-LABEL: @scalar_into_tensor
// CHECK: linalg.copy ins(%{{.*}} : f32)
func.func @scalar_into_tensor(%to: tensor<f32>) -> tensor<f32> {
  %half = arith.constant 0.5 : f32
  %copy = linalg.copy ins(%half : f32) outs(%to : tensor<f32>) -> tensor<f32>
  return %copy : tensor<f32>
}

// -----

// The input is a shaped constant, but one element to the op.
// CHECK-LABEL: @vector_as_element
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : vector<2xi32>)
func.func @vector_as_element(%to: tensor<vector<2xi32>>) -> tensor<vector<2xi32>> {
  %pair = arith.constant dense<7> : vector<2xi32>
  %copy = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%pair : vector<2xi32>) outs(%to : tensor<vector<2xi32>>) {
  ^bb0(%element: vector<2xi32>, %old: vector<2xi32>):
    linalg.yield %element : vector<2xi32>
  } -> tensor<vector<2xi32>>
  return %copy : tensor<vector<2xi32>>
}

// -----

// A result with a dynamic size cannot be a constant until its size is known.
// CHECK-LABEL: @dynamic_result
// CHECK-NEXT: arith.constant dense<{{.}}[1], [2]]> : tensor<2x1xi32>
// CHECK-NEXT: tensor.cast
func.func @dynamic_result(%to: tensor<?x1xi32>) -> tensor<?x1xi32> {
  %row = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  %column = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%row : tensor<1x2xi32>) outs(%to : tensor<?x1xi32>) {
  ^bb0(%element: i32, %old: i32):
    linalg.yield %element : i32
  } -> tensor<?x1xi32>
  return %column : tensor<?x1xi32>
}

// -----

// MLIR accepted this mixture when the report was made.
func.func @constant_into_buffer(%to: memref<2x1xi32>) {
  %row = arith.constant dense<[[1, 2]]> : tensor<1x2xi32>
  // expected-error @below {{expected to have pure tensor or buffer semantics}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%row : tensor<1x2xi32>) outs(%to : memref<2x1xi32>) {
  ^bb0(%element: i32, %old: i32):
    linalg.yield %element : i32
  }
  return
}
