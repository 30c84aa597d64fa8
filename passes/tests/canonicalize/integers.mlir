// RUN: shakedown-opt %s --canonicalize=test-convergence | FileCheck %s

// CHECK-LABEL: @division_rounds
// CHECK-DAG: %[[TOWARD_ZERO:.*]] = arith.constant -3 : i8
// CHECK-DAG: %[[DOWN:.*]] = arith.constant -4 : i8
// CHECK-DAG: %[[REMAINDER:.*]] = arith.constant -1 : i8
// CHECK-DAG: %[[UNSIGNED:.*]] = arith.constant 125 : i8
// CHECK: return %[[TOWARD_ZERO]], %[[DOWN]], %[[TOWARD_ZERO]], %[[REMAINDER]], %[[UNSIGNED]]
func.func @division_rounds() -> (i8, i8, i8, i8, i8) {
  %a = arith.constant -7 : i8
  %b = arith.constant 2 : i8
  %0 = arith.divsi %a, %b : i8
  %1 = arith.floordivsi %a, %b : i8
  %2 = arith.ceildivsi %a, %b : i8
  %3 = arith.remsi %a, %b : i8
  %4 = arith.ceildivui %a, %b : i8
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, i8
}

// CHECK-LABEL: @undefined_stays
// CHECK: arith.divsi
// CHECK-NEXT: arith.remui
// CHECK-NEXT: arith.shli
func.func @undefined_stays() -> (i8, i8, i8) {
  %least = arith.constant -128 : i8
  %minus_one = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %eight = arith.constant 8 : i8
  %0 = arith.divsi %least, %minus_one : i8
  %1 = arith.remui %eight, %zero : i8
  %2 = arith.shli %eight, %eight : i8
  return %0, %1, %2 : i8, i8, i8
}

// CHECK-LABEL: @wide_and_dense
// CHECK-DAG: arith.constant 340282366920938463463374607431768211456 : i200
// CHECK-DAG: arith.constant dense<[3, -128]> : vector<2xi8>
// CHECK-DAG: arith.constant dense<4> : tensor<1000000x1000000xi32>
// CHECK-NEXT: return
func.func @wide_and_dense() -> (i200, vector<2xi8>, tensor<1000000x1000000xi32>) {
  %wide = arith.constant 18446744073709551616 : i200
  %0 = arith.muli %wide, %wide : i200
  %pair = arith.constant dense<[2, 127]> : vector<2xi8>
  %ones = arith.constant dense<1> : vector<2xi8>
  %1 = arith.addi %pair, %ones : vector<2xi8>
  %splat = arith.constant dense<2> : tensor<1000000x1000000xi32>
  %2 = arith.muli %splat, %splat : tensor<1000000x1000000xi32>
  return %0, %1, %2 : i200, vector<2xi8>, tensor<1000000x1000000xi32>
}

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: i32, %y: i32) -> i32 {
  %one = arith.constant 1 : i32
  %0 = arith.muli %one, %x : i32
  %1 = arith.addi %0, %y : i32
  %2 = arith.subi %1, %y : i32
  %3 = arith.xori %y, %2 : i32
  %4 = arith.xori %3, %y : i32
  %5 = arith.extsi %4 : i32 to i64
  %6 = arith.trunci %5 : i64 to i32
  return %6 : i32
}

// 100 + 100 wraps in i8, so the joined sum can no longer promise not to.
// CHECK-LABEL: @joined_constants
// CHECK-DAG: %[[SMALL:.*]] = arith.constant 101 : i8
// CHECK-DAG: %[[WRAPPED:.*]] = arith.constant -56 : i8
// CHECK: arith.addi %arg0, %[[SMALL]] overflow<nsw> : i8
// CHECK-NEXT: arith.addi %arg0, %[[WRAPPED]] : i8
func.func @joined_constants(%x: i8) -> (i8, i8) {
  %one = arith.constant 1 : i8
  %hundred = arith.constant 100 : i8
  %0 = arith.addi %x, %hundred overflow<nsw> : i8
  %1 = arith.addi %0, %one overflow<nsw> : i8
  %2 = arith.addi %0, %hundred overflow<nsw> : i8
  return %1, %2 : i8, i8
}

// CHECK-LABEL: @narrow_round_trip_stays
// CHECK-NEXT: arith.index_cast
// CHECK-NEXT: arith.index_cast
func.func @narrow_round_trip_stays(%x: index) -> index {
  %0 = arith.index_cast %x : index to i8
  %1 = arith.index_cast %0 : i8 to index
  return %1 : index
}

// CHECK-LABEL: @comparisons
// CHECK: %[[TEST:.*]] = arith.cmpi sle, %arg0, %{{.*}} : i32
// CHECK-NEXT: %[[WIDE:.*]] = arith.extui %[[TEST]] : i1 to i32
// CHECK-NEXT: return %[[WIDE]]
func.func @comparisons(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %0 = arith.cmpi slt, %one, %x : i32
  %1 = arith.select %0, %zero, %one : i32
  return %1 : i32
}

// CHECK-LABEL: @index_is_either_width
// CHECK-DAG: index.constant 4294967298
// CHECK: index.divu
func.func @index_is_either_width() -> (index, index) {
  %large = index.constant 4294967296
  %two = index.constant 2
  %0 = index.add %large, %two
  %1 = index.divu %large, %two
  return %0, %1 : index, index
}

// CHECK-LABEL: @extended
// CHECK-DAG: %[[LOW:.*]] = arith.constant 1 : i8
// CHECK-DAG: %[[HIGH:.*]] = arith.constant -2 : i8
// CHECK: return %[[LOW]], %[[HIGH]]
func.func @extended() -> (i8, i8) {
  %most = arith.constant 255 : i8
  %low, %high = arith.mului_extended %most, %most : i8
  return %low, %high : i8, i8
}
