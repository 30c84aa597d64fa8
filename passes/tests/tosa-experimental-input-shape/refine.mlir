// RUN: shakedown-opt %s --tosa-experimental-input-shape="args=arg0:2x16,arg2:64x9" --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: @chosen(%arg0: tensor<2x16xf32>, %arg1: tensor<?x16xf32>, %arg2: tensor<64x9xi8>) -> (tensor<?x16xf32>, tensor<64x9xi8>)
// CHECK-NEXT: tosa.add %arg0, %arg1 : (tensor<2x16xf32>, tensor<?x16xf32>) -> tensor<?x16xf32>
func.func @chosen(%a: tensor<?x16xf32>, %b: tensor<?x16xf32>, %c: tensor<*xi8>) -> (tensor<?x16xf32>, tensor<*xi8>) {
  %sum = tosa.add %a, %b : (tensor<?x16xf32>, tensor<?x16xf32>) -> tensor<?x16xf32>
  return %sum, %c : tensor<?x16xf32>, tensor<*xi8>
}

// -----

// CHECK: @other_users(%arg0: tensor<2x16xf32>, {{.*}}) -> tensor<?x?xf32>
// CHECK-NEXT: %[[OLD:.*]] = tensor.cast %arg0 : tensor<2x16xf32> to tensor<?x?xf32>
// CHECK-NEXT: arith.addf %[[OLD]], %arg1
// CHECK: %[[SAME:.*]] = tensor.cast %arg0
// CHECK-NEXT: return %[[SAME]]
func.func @other_users(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<64x9xi8>, %which: i1) -> tensor<?x?xf32> {
  %sum = arith.addf %a, %b : tensor<?x?xf32>
  cf.cond_br %which, ^sum, ^same
^sum:
  return %sum : tensor<?x?xf32>
^same:
  return %a : tensor<?x?xf32>
}

// -----

// CHECK: @callee({{.*}}) -> tensor<2x16xf32>
// CHECK: @caller
// CHECK-NEXT: %[[NEW:.*]] = tensor.cast %arg1 : tensor<?x16xf32> to tensor<2x16xf32>
// CHECK-NEXT: %[[RESULT:.*]] = call @callee(%[[NEW]], %arg1, %arg2)
// CHECK-NEXT: tensor.cast %[[RESULT]] : tensor<2x16xf32> to tensor<?x16xf32>
func.func @callee(%a: tensor<?x16xf32>, %b: tensor<?x16xf32>, %c: tensor<64x9xi8>) -> tensor<?x16xf32> {
  return %a : tensor<?x16xf32>
}
func.func @caller(%a: tensor<2x16xf32>, %b: tensor<?x16xf32>, %c: tensor<64x9xi8>) -> tensor<?x16xf32> {
  %result = call @callee(%b, %b, %c) : (tensor<?x16xf32>, tensor<?x16xf32>, tensor<64x9xi8>) -> tensor<?x16xf32>
  return %result : tensor<?x16xf32>
}

// -----

// expected-error @below {{has 2 inputs, so no arg2}}
func.func private @too_few(tensor<?x?xf32>, i1)

// -----

// expected-error @below {{expected a tensor for arg0, got 'memref<?x16xf32>'}}
func.func private @buffer(memref<?x16xf32>, i1, tensor<?x?xf32>)

// -----

// expected-error @below {{cannot give arg2 of type 'tensor<?x8xf32>' the shape of 'tensor<64x9xf32>'}}
func.func private @other_size(tensor<?x?xf32>, i1, tensor<?x8xf32>)

// -----

// expected-error @below {{cannot give arg0 of type 'tensor<?xf32>'}}
func.func private @other_rank(tensor<?xf32>, i1, tensor<?x?xf32>)

// -----

func.func @contradicts_a_user(%a: tensor<?x16xf32>, %b: tensor<3x16xf32>, %c: tensor<64x9xi8>) {
  // expected-error @below {{operands do not broadcast}}
  %sum = tosa.add %a, %b : (tensor<?x16xf32>, tensor<3x16xf32>) -> tensor<3x16xf32>
  return
}

// -----

func.func @address_taken(%a: tensor<?x16xf32>, %b: i1, %c: tensor<64x9xi8>) {
  // expected-error @below {{refers to @address_taken, and cannot be adapted}}
  %self = constant @address_taken : (tensor<?x16xf32>, i1, tensor<64x9xi8>) -> ()
  return
}
