// The least that the planted fault division-as-shift needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --canonicalize
func.func @half() -> i32 {
  %odd = arith.constant -7 : i32
  %two = arith.constant 2 : i32
  %half = arith.divsi %odd, %two : i32
  return %half : i32
}
