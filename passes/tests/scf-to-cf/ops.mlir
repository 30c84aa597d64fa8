// RUN: shakedown-opt %s --convert-scf-to-cf | FileCheck %s

// CHECK-LABEL: @for
// CHECK-NEXT: cf.br ^bb1(%arg0, %arg2 : i8, i32)
// CHECK-NEXT: ^bb1(%[[I:.*]]: i8, %[[ACC:.*]]: i32):
// CHECK-NEXT: %[[TEST:.*]] = arith.cmpi ult, %[[I]], %arg1
// CHECK-NEXT: cf.cond_br %[[TEST]], ^bb2, ^bb3
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[ACC]], %[[ACC]]
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[I]], %arg0
// CHECK-NEXT: cf.br ^bb1(%[[NEXT]], %[[SQUARE]] : i8, i32)
// CHECK-NEXT: ^bb3:
// CHECK-NEXT: return %[[ACC]]
func.func @for(%from: i8, %to: i8, %x: i32) -> i32 {
  %0 = scf.for unsigned %i = %from to %to step %from iter_args(%acc = %x) -> i32 : i8 {
    %next = arith.muli %acc, %acc : i32
    scf.yield %next : i32
  }
  return %0 : i32
}

// A case can be too large for an i32.
// CHECK-LABEL: @switch
// CHECK-NEXT: arith.index_cast %arg0 : index to i64
// CHECK: 4294967296: ^bb1
// CHECK: cf.br ^bb3(%arg1 : i32)
// CHECK: cf.br ^bb3(%arg2 : i32)
func.func @switch(%which: index, %a: i32, %b: i32) -> i32 {
  %0 = scf.index_switch %which -> i32
  case 4294967296 { scf.yield %a : i32 }
  default { scf.yield %b : i32 }
  return %0 : i32
}

// CHECK-LABEL: @nest
// CHECK-NOT: scf.
func.func @nest(%n: index, %c: i1, %x: i32) -> i32 {
  %0 = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x) -> i32 {
    %1 = scf.while (%a = %x) : (i32) -> i32 {
      scf.forall (%k) in (4) { scf.if %c { cf.assert %c, "holds" } }
      scf.condition(%c) %a : i32
    } do {
    ^bb0(%b: i32):
      scf.yield %b : i32
    }
    scf.reduce(%1 : i32) {
    ^bb0(%a: i32, %b: i32):
      %2 = scf.if %c -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }
      scf.reduce.return %2 : i32
    }
  }
  return %0 : i32
}

// The body of an affine loop must stay one block.
// CHECK-LABEL: @single_block
// CHECK-NEXT: affine.for
// CHECK-NEXT: scf.if
func.func @single_block(%c: i1) {
  affine.for %i = 0 to 4 { scf.if %c { cf.assert %c, "holds" } }
  return
}
