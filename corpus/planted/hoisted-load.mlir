// The least that the planted fault hoisted-load needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --loop-invariant-code-motion
func.func @count(%counter: memref<i32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 2 {
    %old = memref.load %counter[] : memref<i32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counter[] : memref<i32>
  }
  return
}
