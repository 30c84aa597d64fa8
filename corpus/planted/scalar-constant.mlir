// The least that the planted fault scalar-constant needs. Without it, the pass gets this right.
// RUN: shakedown-opt %s --linalg-fuse-elementwise-ops
func.func @fill(%out: tensor<2xi32>) -> tensor<2xi32> {
  %seven = arith.constant 7 : i32
  %filled = linalg.generic {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%seven : i32) outs(%out : tensor<2xi32>) {
  ^bb0(%new: i32, %old: i32):
    linalg.yield %new : i32
  } -> tensor<2xi32>
  return %filled : tensor<2xi32>
}
