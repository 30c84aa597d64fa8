// RUN: shakedown-opt %s --allow-unregistered-dialect --canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: @one_iteration
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %arg0, %arg0
// CHECK-NEXT: return %[[SQUARE]]
func.func @one_iteration(%x: i32) -> i32 {
  %from = arith.constant 3 : index
  %to = arith.constant 5 : index
  %step = arith.constant 2 : index
  %0 = scf.for %i = %from to %to step %step iter_args(%acc = %x) -> i32 {
    %next = arith.muli %acc, %acc : i32
    scf.yield %next : i32
  }
  return %0 : i32
}

// 200 is negative as a signed i8, so only the unsigned loop runs.
// CHECK-LABEL: @signedness
// CHECK: scf.for unsigned
// CHECK-NOT: scf.for
func.func @signedness() {
  %one = arith.constant 1 : i8
  %to = arith.constant 200 : i8
  scf.for unsigned %i = %one to %to step %one : i8 { "other.use"(%i) : (i8) -> () }
  scf.for %i = %one to %to step %one : i8 { "other.use"(%i) : (i8) -> () }
  return
}

// Swapping two equal values changes nothing; swapping two different ones does.
// CHECK-LABEL: @swapped
// CHECK-NEXT: %[[LOOP:.*]]:2 = scf.for
// CHECK: return %arg1, %[[LOOP]]#0
func.func @swapped(%n: index, %x: i32, %y: i32, %end: index) -> (i32, i32) {
  %0:4 = scf.for %i = %n to %end step %n iter_args(%a = %x, %b = %x, %c = %x, %d = %y) -> (i32, i32, i32, i32) {
    scf.yield %b, %a, %d, %c : i32, i32, i32, i32
  }
  return %0#0, %0#2 : i32, i32
}

// CHECK-LABEL: @neighbours
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT: %[[MADE:.*]] = "other.make"
// CHECK-NEXT: "other.use"(%[[MADE]])
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @neighbours(%c: i1, %x: i32) {
  %0 = scf.if %c -> i32 {
    %made = "other.make"() : () -> i32
    scf.yield %made : i32
  } else {
    scf.yield %x : i32
  }
  scf.if %c { "other.use"(%0) : (i32) -> () }
  return
}

// CHECK-LABEL: @while_invariant
// CHECK-NEXT: scf.while : () -> () {
// CHECK: return %arg0
func.func @while_invariant(%x: i32) -> i32 {
  %0 = scf.while (%a = %x) : (i32) -> i32 {
    %again = "other.test"() : () -> i1
    scf.condition(%again) %a : i32
  } do {
  ^bb0(%b: i32):
    scf.yield %b : i32
  }
  return %0 : i32
}

// CHECK-LABEL: @parallel_once
// CHECK-NEXT: arith.addi %arg0, %arg1
// CHECK-NEXT: return
func.func @parallel_once(%init: i32, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %0 = scf.parallel (%i) = (%zero) to (%one) step (%one) init (%init) -> i32 {
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %sum = arith.addi %a, %b : i32
      scf.reduce.return %sum : i32
    }
  }
  return %0 : i32
}

// An unknown op may be isolated, and may need the loops that it holds.
// CHECK-LABEL: @unknown_holder
// CHECK-NEXT: "other.loop_nest"
// CHECK-NEXT: arith.constant
// CHECK-NEXT: scf.for
func.func @unknown_holder() {
  "other.loop_nest"() ({
    %one = arith.constant 1 : index
    scf.for %i = %one to %one step %one {}
  }) : () -> ()
  return
}

// In a graph region an op may use its own result.
// CHECK-LABEL: @self_reference
// CHECK: arith.addi
func.func @self_reference() {
  "other.graph"() ({
    %zero = arith.constant 0 : i32
    %0 = arith.addi %0, %zero : i32
    "other.use"(%0) : (i32) -> ()
  }) : () -> ()
  return
}
