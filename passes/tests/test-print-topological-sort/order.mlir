// RUN: shakedown-opt %s --pass-pipeline='builtin.module(any(test-print-topological-sort))' --split-input-file | FileCheck %s

// CHECK-LABEL: @straight
// CHECK-NEXT: test_sort_index = 0
// CHECK-NEXT: arith.muli %0, %0 : i32
// CHECK-NEXT: test_sort_index = 1
func.func @straight(%x: i32) -> i32 {
  %a = arith.addi %x, %x {test_to_sort} : i32
  %b = arith.muli %a, %a : i32
  %c = arith.subi %b, %a {test_to_sort} : i32
  return %c : i32
}

// -----

// CHECK-LABEL: @blocks_out_of_order
// CHECK: arith.muli {{.*}}test_sort_index = 1
// CHECK: arith.addi {{.*}}test_sort_index = 0
func.func @blocks_out_of_order(%x: i32) -> i32 {
  cf.br ^first
^second:
  %b = arith.muli %a, %a {test_to_sort} : i32
  return %b : i32
^first:
  %a = arith.addi %x, %x {test_to_sort} : i32
  cf.br ^second
}

// -----

// CHECK-LABEL: @diamond
// CHECK-NEXT: test_sort_index = 0
// CHECK: return {test_sort_index = 3
// CHECK: test_sort_index = 2
// CHECK: test_sort_index = 1
func.func @diamond(%which: i1) {
  cf.cond_br %which, ^left, ^right {test_to_sort}
^join:
  return {test_to_sort}
^left:
  cf.br ^join {test_to_sort}
^right:
  cf.br ^join {test_to_sort}
}

// -----

// CHECK-LABEL: @cycle
// CHECK: return {test_sort_index = 1
// CHECK: test_sort_index = 0
// CHECK: test_sort_index = 2
func.func @cycle(%again: i1) {
  cf.br ^head
^exit:
  return {test_to_sort}
^head:
  cf.cond_br %again, ^body, ^exit {test_to_sort}
^body:
  cf.br ^head {test_to_sort}
}

// -----

// CHECK-LABEL: @unreachable_last
// CHECK: test_sort_index = 1
// CHECK: test_sort_index = 0
func.func @unreachable_last() {
  cf.br ^live
^dead:
  cf.br ^live {test_to_sort}
^live:
  return {test_to_sort}
}

// -----

// CHECK-LABEL: @owner_before_its_regions
// CHECK: arith.addi {{.*}}test_sort_index = 1
// CHECK: } {test_sort_index = 0
// CHECK: return {test_sort_index = 2
func.func @owner_before_its_regions(%n: index) {
  scf.for %i = %n to %n step %n {
    %twice = arith.addi %i, %i {test_to_sort} : index
  } {test_to_sort}
  return {test_to_sort}
}

// -----

// CHECK-LABEL: @sibling_regions
// CHECK: arith.addi {{.*}}test_sort_index = 1
// CHECK: arith.muli {{.*}}test_sort_index = 0
func.func @sibling_regions(%which: i1, %x: i32) {
  scf.if %which {
    %a = arith.addi %x, %x {test_to_sort} : i32
  } else {
    %b = arith.muli %x, %x {test_to_sort} : i32
  }
  return
}

// -----

// CHECK-LABEL: @blocks_in_a_region
// CHECK: scf.yield {test_sort_index = 1
// CHECK: test_sort_index = 0
// CHECK: return {test_sort_index = 2
func.func @blocks_in_a_region() {
  scf.execute_region {
    cf.br ^first
  ^second:
    scf.yield {test_to_sort}
  ^first:
    cf.br ^second {test_to_sort}
  }
  return {test_to_sort}
}

// -----

// CHECK-LABEL: @renumbered
// CHECK-NEXT: return {test_sort_index = 0
func.func @renumbered() {
  return {test_sort_index = 9 : i32, test_to_sort}
}

// -----

// CHECK-LABEL: @nothing_marked
// CHECK-NOT: test_sort_index
func.func private @nothing_marked()

// -----

// CHECK-LABEL: module @named
// CHECK: test_sort_index = 0
// CHECK: test_sort_index = 1
module {
  module @named {
    func.func @first() {
      return {test_to_sort}
    }
    func.func @second() {
      return {test_to_sort}
    }
  }
}
