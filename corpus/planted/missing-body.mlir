// The least that the planted fault missing-body needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --tosa-experimental-input-shape=args=arg0:4
func.func private @declared(tensor<?xf32>)
