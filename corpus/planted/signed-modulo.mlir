// The least that the planted fault signed-modulo needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --lower-affine
func.func @wrap() -> index {
  %before = arith.constant -1 : index
  %wrapped = affine.apply affine_map<(i) -> (i mod 3)>(%before)
  return %wrapped : index
}
