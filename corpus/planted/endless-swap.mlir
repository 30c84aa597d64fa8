// The least that the planted fault endless-swap needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --sccp
func.func @square() -> i32 {
  %three = arith.constant 3 : i32
  %nine = arith.muli %three, %three : i32
  return %nine : i32
}
