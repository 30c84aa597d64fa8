// RUN: shakedown-opt %s --inline=default-pipeline= | FileCheck %s

// An affine index must stay a dimension or symbol; the counter of an `scf.for` is neither.
// CHECK-LABEL: func.func @affine_roles
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.store
// CHECK: scf.for
// CHECK-NEXT: call @put
func.func private @put(%m: memref<?xi8>, %i: index, %x: i8) {
  affine.store %x, %m[%i] : memref<?xi8>
  return
}
func.func @affine_roles(%m: memref<?xi8>, %n: index, %end: index, %x: i8) {
  affine.for %i = 0 to 8 { func.call @put(%m, %i, %x) : (memref<?xi8>, index, i8) -> () }
  scf.for %i = %n to %end step %n { func.call @put(%m, %i, %x) : (memref<?xi8>, index, i8) -> () }
  return
}
