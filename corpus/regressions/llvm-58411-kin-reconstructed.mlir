// RUN: shakedown-opt %s --canonicalize --cse --sccp --inline --symbol-dce --loop-invariant-code-motion --loop-invariant-subset-hoisting --linalg-fuse-elementwise-ops | FileCheck %s
// Reconstructed, as the input of llvm-project issue 58411 is lost: constants that are not dense tensors, in the
// passes that fold transposes and reshapes.

// CHECK-LABEL: @not_dense
// CHECK: arith.constant sparse
// CHECK: linalg.transpose
func.func @not_dense(%to: tensor<3x2xi32>) -> (tensor<3x2xi32>, tensor<3x2xi32>) {
  %sparse = arith.constant sparse<[[0, 1]], [4]> : tensor<2x3xi32>
  %poison = ub.poison : tensor<2x3xi32>
  %a = linalg.transpose ins(%sparse : tensor<2x3xi32>) outs(%to : tensor<3x2xi32>) permutation = [1, 0]
  %b = linalg.transpose ins(%poison : tensor<2x3xi32>) outs(%to : tensor<3x2xi32>) permutation = [1, 0]
  return %a, %b : tensor<3x2xi32>, tensor<3x2xi32>
}

// CHECK-LABEL: @no_elements
// CHECK-NEXT: arith.constant dense<> : tensor<3x0xi32>
func.func @no_elements(%to: tensor<3x0xi32>) -> tensor<3x0xi32> {
  %none = arith.constant dense<> : tensor<0x3xi32>
  %a = linalg.transpose ins(%none : tensor<0x3xi32>) outs(%to : tensor<3x0xi32>) permutation = [1, 0]
  return %a : tensor<3x0xi32>
}
