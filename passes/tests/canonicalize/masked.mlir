// RUN: shakedown-opt %s --cse --canonicalize | FileCheck %s

// CHECK-LABEL: @not_merged
// CHECK: vector.reduction
// CHECK: vector.mask
// CHECK: vector.reduction
func.func @not_merged(%v: vector<2xi8>, %on: vector<2xi1>) -> (i8, i8) {
  %all = vector.reduction <add>, %v : vector<2xi8> into i8
  %some = vector.mask %on { vector.reduction <add>, %v : vector<2xi8> into i8 } : vector<2xi1> -> i8
  return %all, %some : i8, i8
}

// CHECK-LABEL: @cast_stays_outside
// CHECK: tensor.cast
// CHECK: vector.mask
func.func @cast_stays_outside(%v: vector<2xi8>, %on: vector<2xi1>, %t: tensor<3xi8>, %i: index) -> tensor<?xi8> {
  %any = tensor.cast %t : tensor<3xi8> to tensor<?xi8>
  %r = vector.mask %on { vector.transfer_write %v, %any[%i] : vector<2xi8>, tensor<?xi8> } : vector<2xi1> -> tensor<?xi8>
  return %r : tensor<?xi8>
}
