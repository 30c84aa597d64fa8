// RUN: shakedown-opt %s --mlir-print-local-scope --allow-unregistered-dialect | FileCheck %s
// RUN: shakedown-opt %s --mlir-print-local-scope --allow-unregistered-dialect --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// Expressions are simplified as they are read, to what mlir-opt 22 makes of them.

// CHECK: (d0 + d1, d0 + s0 + 5, d0 * 6, d1 * 3, 0, (d0 * s0) * 2)
"some.sums"() {map = affine_map<(a, b)[n] -> (b + a, 2 + a + n + 3, 2 * a * 3, b + 2 * b, a - a, a * 2 * n)>} : () -> ()

// CHECK: (d0 * 2, d0 * 2 + d1 floordiv 4, d0, (d0 * 3) ceildiv 2, -4, d0 floordiv 0)
"some.quotients"() {map = affine_map<(a, b) -> (
  (a * 8) floordiv 4, (a * 8 + b) floordiv 4, a ceildiv 1, (a * 3) ceildiv 2, 7 floordiv -2, a floordiv 0)>} : () -> ()

// CHECK: (0, d1 mod 4, d0 mod 2, d0 mod 5, d0 mod s0, d1 * 64 + d0 mod 8)
"some.remainders"() {map = affine_map<(a, b)[n] -> (
  (a * 8) mod 4, (a * 8 + b) mod 4, (a mod 6) mod 2, a - (a floordiv 5) * 5, a - (a floordiv n) * n,
  b * 64 + a - (a floordiv 8) * 8)>} : () -> ()

// CHECK: (d0 + 9223372036854775807 + 1, d0 + (-9223372036854775807 - 1))
"some.extremes"() {map = affine_map<(a) -> (a + 9223372036854775807 + 1, a - 9223372036854775807 - 1)>} : () -> ()

// Two spellings of one layout are one type.
// CHECK-LABEL: @one_type
func.func @one_type(%m: memref<4xf32, affine_map<(i) -> (2 * i)>>) -> memref<4xf32, affine_map<(i) -> (i + i)>> {
  return %m : memref<4xf32, affine_map<(i) -> (i * 2)>>
}

// Operands are numbered as they first appear, dimensions before symbols, and none is repeated.
// GENERIC-LABEL: sym_name = "operand_order"
// GENERIC-NEXT: (%{{.*}}: memref<?x?xf32>, %[[A:.*]]: index, %[[B:.*]]: index, %[[C:.*]]: index)
// GENERIC-NEXT: "affine.load"(%{{[a-z0-9]*}}, %[[C]], %[[B]], %[[A]]) <{map = affine_map<(d0, d1)[s0] -> (d0 + s0, d0 + d1)>}>
func.func @operand_order(%m: memref<?x?xf32>, %a: index, %b: index, %c: index) {
  %0 = affine.load %m[symbol(%a) + %c, %b + %c] : memref<?x?xf32>
  return
}
