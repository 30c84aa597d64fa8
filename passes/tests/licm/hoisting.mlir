// RUN: shakedown-opt %s --loop-invariant-code-motion --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @nested
// CHECK-NEXT: arith.muli %arg0, %arg0
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.subi
// CHECK-NEXT: affine.for
// CHECK-NEXT: memref.store
func.func @nested(%n: index, %m: memref<?xindex>) {
  scf.for %i = %n to %n step %n {
    affine.for %j = 0 to 4 {
      %0 = arith.muli %n, %n : index
      %1 = arith.addi %0, %n : index
      %2 = arith.subi %1, %i : index
      memref.store %2, %m[%j] : memref<?xindex>
    }
  }
  return
}

// The loop may not run, so what can trap or touch memory stays.
// CHECK-LABEL: @unsafe
// CHECK: arith.divsi %arg0, %{{.*}}
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.divsi %arg0, %arg0
// CHECK-NEXT: memref.load
// CHECK-NEXT: "other.op"
func.func @unsafe(%n: index, %m: memref<index>) {
  %two = arith.constant 2 : index
  scf.for %i = %n to %n step %n {
    %0 = arith.divsi %n, %n : index
    %1 = arith.divsi %n, %two : index
    %2 = memref.load %m[] : memref<index>
    %3 = "other.op"(%n) : (index) -> index
  }
  return
}
