// The least that the planted fault recursive-cost needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --inline
func.func @again() {
  func.call @again() : () -> ()
  return
}
