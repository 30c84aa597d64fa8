// RUN: shakedown-opt %s --canonicalize=test-convergence --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @sizes
// CHECK-NEXT: %[[FOUR:.*]] = arith.constant 4 : index
// CHECK-NEXT: return %[[FOUR]], %arg0
func.func @sizes(%n: index) -> (index, index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %buffer = memref.alloc(%four, %n) : memref<?x?xf32>
  %0 = memref.dim %buffer, %zero : memref<?x?xf32>
  %1 = memref.dim %buffer, %one : memref<?x?xf32>
  return %0, %1 : index, index
}

// The second slice would not verify with its size made static.
// CHECK-LABEL: @static_slices
// CHECK: tensor.extract_slice %arg0[1] [2] [1] : tensor<4xi8> to tensor<2xi8>
// CHECK-NEXT: tensor.cast
// CHECK-NEXT: tensor.extract_slice %arg0[1] [%{{.*}}] [1]
func.func @static_slices(%t: tensor<4xi8>) -> (tensor<?xi8>, tensor<?xi8>) {
  %two = arith.constant 2 : index
  %nine = arith.constant 9 : index
  %0 = tensor.extract_slice %t[1] [%two] [1] : tensor<4xi8> to tensor<?xi8>
  %1 = tensor.extract_slice %t[1] [%nine] [1] : tensor<4xi8> to tensor<?xi8>
  return %0, %1 : tensor<?xi8>, tensor<?xi8>
}

// CHECK-LABEL: @elements
// CHECK: %[[SIX:.*]] = arith.constant 6 : i8
// CHECK: tensor.extract
// CHECK-NEXT: return %[[SIX]]
func.func @elements() -> (i8, i8) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %0 = tensor.extract %t[%one, %two] : tensor<2x3xi8>
  %out_of_bounds = tensor.extract %t[%two, %one] : tensor<2x3xi8>
  return %0, %out_of_bounds : i8, i8
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: tensor.collapse_shape %arg0 {{.+}}0, 1], [2]] : tensor<2x3x4xi8> into tensor<6x4xi8>
// CHECK-NEXT: return
func.func @reshapes(%t: tensor<2x3x4xi8>) -> tensor<6x4xi8> {
  %0 = tensor.collapse_shape %t [[0, 1, 2]] : tensor<2x3x4xi8> into tensor<24xi8>
  %1 = tensor.expand_shape %0 [[0, 1]] output_shape [6, 4] : tensor<24xi8> into tensor<6x4xi8>
  return %1 : tensor<6x4xi8>
}

// CHECK-LABEL: @affine_composition
// CHECK: affine.load %arg0[%{{.*}} * 2 + symbol(%arg1) + 1]
func.func @affine_composition(%m: memref<?xi8>, %n: index) {
  %three = arith.constant 3 : index
  affine.for %i = 0 to 8 {
    %0 = affine.apply affine_map<(d0)[s0] -> (d0 * 4 + s0)>(%i)[%three]
    %1 = affine.load %m[%0 floordiv 2 + symbol(%n)] : memref<?xi8>
    affine.store %1, %m[%i] : memref<?xi8>
  }
  return
}

// CHECK-LABEL: @vectors
// CHECK-NEXT: arith.constant dense<[3, 9]> : vector<2xi8>
// CHECK-NEXT: return
func.func @vectors() -> vector<2xi8> {
  %nine = arith.constant 9 : i8
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi8>
  %0 = vector.insert %nine, %v [1, 1] : i8 into vector<2x2xi8>
  %1 = vector.extract %0[1] : vector<2xi8> from vector<2x2xi8>
  return %1 : vector<2xi8>
}

// CHECK-LABEL: @transposed_twice
// CHECK-NEXT: return %arg0
func.func @transposed_twice(%t: tensor<2x3xi8>, %u: tensor<3x2xi8>) -> tensor<2x3xi8> {
  %0 = linalg.transpose ins(%t : tensor<2x3xi8>) outs(%u : tensor<3x2xi8>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<3x2xi8>) outs(%t : tensor<2x3xi8>) permutation = [1, 0]
  return %1 : tensor<2x3xi8>
}
