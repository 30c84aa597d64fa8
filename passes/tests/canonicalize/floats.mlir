// RUN: shakedown-opt %s --canonicalize=test-convergence | FileCheck %s

// Only negative zero leaves every number as it is.
// CHECK-LABEL: @signed_zero
// CHECK: %[[SUM:.*]] = arith.addf %arg0
// CHECK-NEXT: return %[[SUM]], %arg0
func.func @signed_zero(%x: f32) -> (f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = arith.addf %x, %plus : f32
  %1 = arith.addf %minus, %x : f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @rounds_in_its_own_format
// CHECK-NEXT: arith.constant 2.048000e+03 : f16
// CHECK-NEXT: return
func.func @rounds_in_its_own_format() -> f16 {
  %a = arith.constant 2048.0 : f16
  %b = arith.constant 1.0 : f16
  %0 = arith.addf %a, %b : f16
  return %0 : f16
}

// CHECK-LABEL: @lossy_casts_stay
// CHECK: arith.truncf
// CHECK-NEXT: arith.fptosi
// CHECK-NOT: arith.fptosi
func.func @lossy_casts_stay() -> (f32, i8, i32) {
  %a = arith.constant 300.1 : f64
  %0 = arith.truncf %a : f64 to f32
  %1 = arith.fptosi %a : f64 to i8
  %2 = arith.fptosi %a : f64 to i32
  return %0, %1, %2 : f32, i8, i32
}

// CHECK-LABEL: @unordered
// CHECK-DAG: %[[NO:.*]] = arith.constant false
// CHECK-DAG: %[[YES:.*]] = arith.constant true
// CHECK: return %[[NO]], %[[YES]]
func.func @unordered(%x: f32) -> (i1, i1) {
  %nan = arith.constant 0x7FC00000 : f32
  %0 = arith.cmpf one, %x, %nan : f32
  %1 = arith.cmpf ueq, %x, %nan : f32
  return %0, %1 : i1, i1
}

// CHECK-LABEL: @math
// CHECK-DAG: arith.constant 3.000000e+00 : f64
// CHECK-DAG: arith.constant -2.000000e+00 : f64
// CHECK-NEXT: return
func.func @math() -> (f64, f64) {
  %eight = arith.constant 8.0 : f64
  %half = arith.constant -2.5 : f64
  %0 = math.log2 %eight : f64
  %1 = math.roundeven %half : f64
  return %0, %1 : f64, f64
}
