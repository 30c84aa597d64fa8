// The least that the planted fault missing-result needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --loop-invariant-subset-hoisting
func.func @copies(%n: index, %from: memref<2xi32>, %to: memref<2xi32>) {
  %last = scf.for %i = %n to %n step %n iter_args(%carried = %to) -> (memref<2xi32>) {
    linalg.copy ins(%from : memref<2xi32>) outs(%carried : memref<2xi32>)
    scf.yield %carried : memref<2xi32>
  }
  return
}
