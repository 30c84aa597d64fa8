// RUN: shakedown-opt %s --cse --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @commuted
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK-NEXT: arith.subi %arg0, %arg1
// CHECK-NEXT: arith.subi %arg1, %arg0
// CHECK-NEXT: return %[[SUM]], %[[SUM]]
func.func @commuted(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %b, %a : i32
  %2 = arith.subi %a, %b : i32
  %3 = arith.subi %b, %a : i32
  %dead = arith.muli %a, %b : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// CHECK-LABEL: @flags_differ
// CHECK-NEXT: arith.addi %arg0, %arg0 overflow<nsw>
// CHECK-NEXT: arith.addi %arg0, %arg0 : i32
func.func @flags_differ(%a: i32) -> (i32, i32) {
  %0 = arith.addi %a, %a overflow<nsw> : i32
  %1 = arith.addi %a, %a : i32
  return %0, %1 : i32, i32
}

// CHECK-LABEL: @only_dominators
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK: arith.muli
// CHECK-NEXT: return %[[SUM]]
// CHECK: arith.muli
// CHECK-NEXT: return %[[SUM]]
func.func @only_dominators(%a: i32, %c: i1) -> (i32, i32) {
  %0 = arith.addi %a, %a : i32
  cf.cond_br %c, ^left, ^right
^left:
  %1 = arith.muli %a, %a : i32
  return %0, %1 : i32, i32
^right:
  %2 = arith.addi %a, %a : i32
  %3 = arith.muli %a, %a : i32
  return %2, %3 : i32, i32
}

// CHECK-LABEL: @regions
// CHECK: %[[FIRST:.*]] = scf.if
// CHECK: %[[OTHER:.*]] = scf.if
// CHECK: return %[[FIRST]], %[[FIRST]], %[[OTHER]]
func.func @regions(%a: i32, %b: i32, %c: i1) -> (i32, i32, i32) {
  %0 = scf.if %c -> i32 { %x = arith.muli %a, %a : i32  scf.yield %x : i32 } else { scf.yield %b : i32 }
  %1 = scf.if %c -> i32 { %x = arith.muli %a, %a : i32  scf.yield %x : i32 } else { scf.yield %b : i32 }
  %2 = scf.if %c -> i32 { %x = arith.muli %a, %b : i32  scf.yield %x : i32 } else { scf.yield %b : i32 }
  return %0, %1, %2 : i32, i32, i32
}

// An unknown op may have effects, and may be isolated.
// CHECK-LABEL: @unknown_ops
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: "other.op"
// CHECK-NEXT: "other.op"
// CHECK-NEXT: "other.region"
// CHECK-NEXT: arith.constant 1
func.func @unknown_ops() {
  %one = arith.constant 1 : i32
  %0 = "other.op"(%one) : (i32) -> i32
  %1 = "other.op"(%one) : (i32) -> i32
  "other.region"() ({
    %again = arith.constant 1 : i32
    "other.use"(%again) : (i32) -> ()
  }) : () -> ()
  return
}
