// RUN: shakedown-opt %s | FileCheck %s

// Where custom syntax would lose an operand, an attribute or a role, the op is printed in generic form.
// CHECK-LABEL: @no_custom_form
// CHECK-NEXT: "affine.load"
// CHECK-NEXT: "affine.load"
// CHECK-NEXT: "memref.prefetch"
func.func @no_custom_form(%m: memref<?xf32>, %a: index) {
  %0 = affine.load %m[%a * 0] : memref<?xf32>
  %1 = "affine.load"(%m, %a, %a) <{map = affine_map<(i)[n] -> (i * n)>}> : (memref<?xf32>, index, index) -> f32
  "memref.prefetch"(%m, %a) <{isDataCache = true, isWrite = false, localityHint = 0 : i32}> {some.note} : (memref<?xf32>, index) -> ()
  return
}

// mlir-opt 22 cannot read a result number among the default operands.
// CHECK-LABEL: @numbered_default
// CHECK: "cf.switch"
func.func @numbered_default(%k: i32) -> i32 {
  %low, %high = arith.mului_extended %k, %k : i32
  cf.switch %k : i32, [default: ^end(%high : i32)]
^end(%result: i32):
  return %result : i32
}

// Nor can it read two results of one op in a subscript.
// CHECK-LABEL: @numbered_subscripts
// CHECK: "affine.load"
// CHECK-NEXT: affine.load %arg0[%0#1, 0]
func.func @numbered_subscripts(%m: memref<4x4xf32>, %n: index) {
  %row, %column = affine.delinearize_index %n into (4) : index, index
  %0 = affine.load %m[%row, %column] : memref<4x4xf32>
  %1 = affine.load %m[%column, 0] : memref<4x4xf32>
  return
}
