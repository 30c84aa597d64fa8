// RUN: shakedown-opt %s --split-input-file --verify-diagnostics

func.func @wide_segment_sizes() {
  // expected-error @+1 {{requires dense i32 array}}
  %0 = "memref.alloc"() <{operandSegmentSizes = array<i64: 0, 0>}> : () -> memref<f32>
  return
}

// -----

func.func @stray_property(%k: i32) {
  // expected-error @+1 {{does not support properties}}
  %0 = "arith.andi"(%k, %k) <{isExact}> : (i32, i32) -> i32
  return
}

// -----

func.func @lost_encoding(%t: tensor<2xi8, "packed">) {
  // expected-error @+1 {{in the shape of 'in'}}
  %0 = arith.extsi %t : tensor<2xi8, "packed"> to tensor<2xi32>
  return
}
