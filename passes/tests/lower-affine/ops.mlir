// RUN: shakedown-opt %s --lower-affine --split-input-file --verify-diagnostics | FileCheck %s
// RUN: shakedown-opt %s --lower-affine --canonicalize --split-input-file --verify-diagnostics | FileCheck %s --check-prefix=VALUE

// CHECK-LABEL: @loop
// CHECK: %[[END:.*]] = arith.minsi %arg1
// CHECK: scf.for %[[I:.*]] = %{{.*}} to %[[END]] step
// CHECK: %[[INSIDE:.*]] = arith.cmpi sge
// CHECK-NEXT: scf.if %[[INSIDE]]
// CHECK: %[[TWICE:.*]] = arith.muli %[[I]]
// CHECK-NEXT: memref.load %arg0[%[[TWICE]]]
// CHECK-NEXT: memref.store
func.func @loop(%m: memref<?xi8>, %n: index) {
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 10)>()[%n] step 2 {
    affine.if affine_set<(d0) : (d0 - 3 >= 0)>(%i) {
      %0 = affine.load %m[%i * 2] : memref<?xi8>
      affine.store %0, %m[%i] : memref<?xi8>
    }
  }
  return
}

// VALUE-LABEL: @negative_operands
// VALUE-DAG: %[[FLOOR:.*]] = arith.constant -3 : index
// VALUE-DAG: %[[CEILING:.*]] = arith.constant -2 : index
// VALUE-DAG: %[[MODULUS:.*]] = arith.constant 2 : index
// VALUE: return %[[FLOOR]], %[[CEILING]], %[[MODULUS]], %[[FLOOR]], %[[MODULUS]]
func.func @negative_operands() -> (index, index, index, index, index) {
  %x = arith.constant -7 : index
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%x)
  %1 = affine.apply affine_map<(d0) -> (d0 ceildiv 3)>(%x)
  %2 = affine.apply affine_map<(d0) -> (d0 mod 3)>(%x)
  %3:2 = affine.delinearize_index %x into (3) : index, index
  return %0, %1, %2, %3#0, %3#1 : index, index, index, index, index
}

// CHECK-LABEL: @reduction
// CHECK: %[[ALL_ONES:.*]] = arith.constant -1 : i8
// CHECK-NEXT: scf.parallel {{.*}} init (%[[ALL_ONES]])
// CHECK: scf.reduce
// CHECK: arith.andi
func.func @reduction(%m: memref<8xi8>) -> i8 {
  %0 = affine.parallel (%i) = (0) to (8) reduce ("andi") -> i8 {
    %1 = affine.load %m[%i] : memref<8xi8>
    affine.yield %1 : i8
  }
  return %0 : i8
}

// -----

func.func @zero_divisor(%x: index) -> index {
  // expected-error @+1 {{division by non-positive value}}
  %0 = affine.apply affine_map<(d0) -> (d0 floordiv 0)>(%x)
  return %0 : index
}
