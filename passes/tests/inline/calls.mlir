// RUN: shakedown-opt %s --inline --split-input-file --allow-unregistered-dialect | FileCheck %s

// CHECK-NOT: func.func private
// CHECK-LABEL: @chain
// CHECK-NEXT: arith.constant 81
// CHECK-NEXT: return
func.func private @square(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}
func.func private @fourth(%x: i32) -> i32 {
  %0 = call @square(%x) : (i32) -> i32
  %1 = call @square(%0) : (i32) -> i32
  return %1 : i32
}
func.func @chain() -> i32 {
  %three = arith.constant 3 : i32
  %0 = call @fourth(%three) : (i32) -> i32
  return %0 : i32
}

// -----

// Several blocks fit in a function, but not in the one block of an `scf.if`.
// CHECK-LABEL: func.func @blocks
// CHECK-NOT: call @
// CHECK: cf.cond_br
// CHECK: scf.if
// CHECK-NEXT: call @check
func.func private @check(%c: i1, %m: memref<i1>) {
  cf.cond_br %c, ^store, ^exit
^store:
  memref.store %c, %m[] : memref<i1>
  return
^exit:
  return
}
func.func @blocks(%c: i1, %d: i1, %m: memref<i1>) {
  call @check(%c, %m) : (i1, memref<i1>) -> ()
  scf.if %d { func.call @check(%c, %m) : (i1, memref<i1>) -> () }
  return
}

// -----

// CHECK-LABEL: func.func @refused
// CHECK-NEXT: call @declared
// CHECK-NEXT: call @recursive
// CHECK-NEXT: call @unknown
// CHECK-NEXT: call @marked
func.func private @declared()
func.func private @recursive() {
  call @recursive() : () -> ()
  return
}
func.func private @unknown() {
  "other.return_address"() : () -> ()
  return
}
func.func private @marked() attributes {no_inline} {
  return
}
func.func @refused() {
  call @declared() : () -> ()
  call @recursive() : () -> ()
  call @unknown() : () -> ()
  call @marked() : () -> ()
  return
}
