// The least that the planted fault ignored-predicate needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --cse
func.func @compare(%a: i32, %b: i32) -> (i1, i1) {
  %same = arith.cmpi eq, %a, %b : i32
  %different = arith.cmpi ne, %a, %b : i32
  return %same, %different : i1, i1
}
