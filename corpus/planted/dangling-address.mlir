// The least that the planted fault dangling-address needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --symbol-dce
func.func private @callback()
func.func @address() -> (() -> ()) {
  %address = func.constant @callback : () -> ()
  return %address : () -> ()
}
