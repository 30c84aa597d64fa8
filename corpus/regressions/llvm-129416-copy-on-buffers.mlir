// RUN: shakedown-opt %s --loop-invariant-subset-hoisting | FileCheck %s
// After llvm-project issue 129416: a destination that is a buffer has no tied result.

// CHECK-LABEL: @copy_into_carried_buffer
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %arg0)
// CHECK-NEXT: linalg.copy ins(%arg1 : memref<3xi8>) outs(%[[CARRIED]] : memref<3xi8>)
func.func @copy_into_carried_buffer(%a: memref<3xi8>, %b: memref<3xi8>, %n: index) -> memref<3xi8> {
  %last = scf.for %i = %n to %n step %n iter_args(%carried = %a) -> memref<3xi8> {
    linalg.copy ins(%b : memref<3xi8>) outs(%carried : memref<3xi8>)
    scf.yield %b : memref<3xi8>
  }
  return %last : memref<3xi8>
}

// CHECK-LABEL: @transfers_on_carried_buffer
// CHECK-NEXT: affine.for
// CHECK-NEXT: vector.transfer_read
// CHECK-NEXT: vector.transfer_write
func.func @transfers_on_carried_buffer(%a: memref<4xf32>, %at: index, %pad: f32) -> memref<4xf32> {
  %last = affine.for %i = 0 to 3 iter_args(%carried = %a) -> memref<4xf32> {
    %part = vector.transfer_read %carried[%at], %pad : memref<4xf32>, vector<2xf32>
    vector.transfer_write %part, %carried[%at] : vector<2xf32>, memref<4xf32>
    affine.yield %a : memref<4xf32>
  }
  return %last : memref<4xf32>
}
