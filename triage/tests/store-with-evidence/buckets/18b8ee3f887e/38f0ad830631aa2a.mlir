// RUN: mlir-opt %s --arith-expand
func.func @larger(%a: f32) -> f32 {
  %negative = arith.constant -0.0 : f32
  %positive = arith.subf %a, %a : f32
  %larger = arith.maximumf %negative, %positive : f32
  return %larger : f32
}
