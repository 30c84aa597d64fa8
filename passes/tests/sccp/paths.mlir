// RUN: shakedown-opt %s --sccp --allow-unregistered-dialect | FileCheck %s

// The value is 1 only because the path that would change it never runs.
// CHECK-LABEL: @optimistic
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: return %[[ONE]]
func.func @optimistic(%again: i1) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^head(%one : i32)
^head(%x: i32):
  %same = arith.cmpi eq, %x, %one : i32
  cf.cond_br %same, ^latch(%x : i32), ^change
^change:
  %doubled = arith.addi %x, %x : i32
  cf.br ^latch(%doubled : i32)
^latch(%y: i32):
  cf.cond_br %again, ^head(%y : i32), ^exit
^exit:
  return %y : i32
}

// CHECK-LABEL: @carried
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: %[[LOOP:.*]]:2 = scf.for
// CHECK: return %[[ONE]], %[[LOOP]]#1
func.func @carried(%from: index, %to: index) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %0:2 = scf.for %i = %from to %to step %to iter_args(%a = %one, %b = %one) -> (i32, i32) {
    %square = arith.muli %a, %a : i32
    %sum = arith.addi %b, %a : i32
    scf.yield %square, %sum : i32, i32
  }
  return %0#0, %0#1 : i32, i32
}

// CHECK-LABEL: @hidden
// CHECK-NOT: arith.muli
func.func private @hidden(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

// CHECK-LABEL: @escapes
// CHECK-NEXT: arith.muli
func.func private @escapes(%x: i32) -> i32 {
  %0 = arith.muli %x, %x : i32
  return %0 : i32
}

// CHECK-LABEL: @caller
// CHECK: %[[NINE:.*]] = arith.constant 9 : i32
// CHECK: %[[UNKNOWN:.*]] = {{.*}}call @escapes
// CHECK: return %[[NINE]], %[[UNKNOWN]]
func.func @caller() -> (i32, i32) {
  %three = arith.constant 3 : i32
  %0 = call @hidden(%three) : (i32) -> i32
  %1 = call @escapes(%three) : (i32) -> i32
  "other.register"() {callback = @escapes} : () -> ()
  return %0, %1 : i32, i32
}

// CHECK-LABEL: @unknown_branch
// CHECK: ^bb1(%[[X:.*]]: i32):
// CHECK-NEXT: return %[[X]]
func.func @unknown_branch() -> i32 {
  %one = arith.constant 1 : i32
  "other.branch"(%one)[^next] : (i32) -> ()
^next(%x: i32):
  return %x : i32
}
