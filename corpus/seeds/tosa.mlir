// Seeds for external tools: TOSA and quantized types.
func.func @elementwise(%a: tensor<2x3xf32>, %b: tensor<1x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xi1>) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.add %a, %b : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.mul %0, %a, %shift : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %2 = tosa.greater %1, %b : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
  %3 = tosa.select %2, %0, %1 : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %4 = tosa.clamp %3 {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %4, %2 : tensor<2x3xf32>, tensor<2x3xi1>
}
func.func @folded() -> (tensor<4xi32>, tensor<4xf32>) {
  %a = "tosa.const"() {values = dense<6> : tensor<4xi32>} : () -> tensor<4xi32>
  %b = "tosa.const"() {values = dense<2> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = tosa.intdiv %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %1 = tosa.sub %0, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %2 = tosa.cast %1 : (tensor<4xi32>) -> tensor<4xf32>
  %3 = tosa.reciprocal %2 : (tensor<4xf32>) -> tensor<4xf32>
  %4 = tosa.arithmetic_right_shift %1, %b {round = true} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %4, %3 : tensor<4xi32>, tensor<4xf32>
}
func.func @reduce(%a: tensor<2x3xf32>) -> (tensor<1x1xf32>, tensor<2xi32>) {
  %0 = tosa.reverse %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.reduce_sum %0 {axis = 0 : i32} : (tensor<2x3xf32>) -> tensor<1x3xf32>
  %2 = tosa.reduce_max %1 {axis = 1 : i32} : (tensor<1x3xf32>) -> tensor<1x1xf32>
  %3 = tosa.argmax %a {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi32>
  return %2, %3 : tensor<1x1xf32>, tensor<2xi32>
}
func.func @transposes(%a: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %0 = tosa.transpose %a {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = tosa.abs %0 : (tensor<3x2xf32>) -> tensor<3x2xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %3 = tosa.concat %2, %a {axis = 0 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %3 : tensor<4x3xf32>
}
// -----
func.func @reshape(%a: tensor<2x3xf32>) -> tensor<2xf32> {
  %flat = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.reshape %a, %flat : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  %1 = tosa.tile %0, %two : (tensor<6xf32>, !tosa.shape<1>) -> tensor<12xf32>
  %2 = tosa.slice %1, %flat, %two : (tensor<12xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}
func.func @pad(%a: tensor<2x3xf32>, %with: tensor<1xf32>) -> tensor<3x6xf32> {
  %by = tosa.const_shape {values = dense<[0, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.pad %a, %by, %with : (tensor<2x3xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<3x6xf32>
  return %0 : tensor<3x6xf32>
}
func.func @resize(%a: tensor<1x3x3x2xf32>) -> tensor<1x5x5x2xf32> {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %a, %scale, %none, %none {mode = BILINEAR} : (tensor<1x3x3x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x5x2xf32>
  return %0 : tensor<1x5x5x2xf32>
}
// -----
func.func @convolve(%a: tensor<1x5x5x2xf32>, %w: tensor<3x1x1x2xf32>, %bias: tensor<3xf32>) -> (tensor<1x5x5x3xf32>, tensor<1x9x9x3xf32>) {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.conv2d %a, %w, %bias, %z, %z {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x5x5x2xf32>, tensor<3x1x1x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x5x3xf32>
  %1 = tosa.transpose_conv2d %a, %w, %bias, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x5x2xf32>, tensor<3x1x1x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x9x9x3xf32>
  return %0, %1 : tensor<1x5x5x3xf32>, tensor<1x9x9x3xf32>
}
func.func @depthwise(%a: tensor<1x5x5x2xf32>, %w: tensor<1x1x2x3xf32>, %bias: tensor<6xf32>) -> tensor<1x5x5x6xf32> {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.depthwise_conv2d %a, %w, %bias, %z, %z {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x5x5x2xf32>, tensor<1x1x2x3xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x5x6xf32>
  return %0 : tensor<1x5x5x6xf32>
}
func.func @pool(%a: tensor<1x5x5x2xf32>) -> tensor<1x3x3x2xf32> {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.max_pool2d %a {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x5x5x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = tosa.avg_pool2d %0, %z, %z {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2xf32>
  return %1 : tensor<1x3x3x2xf32>
}
func.func @matmul(%a: tensor<1x2x3xf32>, %b: tensor<1x3x4xf32>) -> tensor<1x2x4xf32> {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<1x2x3xf32>, tensor<1x3x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  %1 = tosa.negate %0, %z, %z : (tensor<1x2x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %1 : tensor<1x2x4xf32>
}
func.func @gather(%a: tensor<2x5x3xi8>, %at: tensor<2x4xi32>, %table: tensor<256xi8>) -> tensor<2x5x3xi8> {
  %0 = tosa.gather %a, %at : (tensor<2x5x3xi8>, tensor<2x4xi32>) -> tensor<2x4x3xi8>
  %1 = tosa.table %0, %table : (tensor<2x4x3xi8>, tensor<256xi8>) -> tensor<2x4x3xi8>
  %2 = tosa.scatter %a, %at, %1 : (tensor<2x5x3xi8>, tensor<2x4xi32>, tensor<2x4x3xi8>) -> tensor<2x5x3xi8>
  return %2 : tensor<2x5x3xi8>
}
func.func @fft(%a: tensor<1x4x8xf32>) -> tensor<1x4x5xf32> {
  %re, %im = tosa.fft2d %a, %a {inverse = false} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  %0, %1 = tosa.rfft2d %re : (tensor<1x4x8xf32>) -> (tensor<1x4x5xf32>, tensor<1x4x5xf32>)
  return %1 : tensor<1x4x5xf32>
}
// -----
func.func @rescale(%a: tensor<3xi8>) -> tensor<3xi8> {
  %by = "tosa.const"() {values = dense<1000> : tensor<1xi32>} : () -> tensor<1xi32>
  %n = "tosa.const"() {values = dense<9> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.rescale %a, %by, %n, %n, %n {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false} : (tensor<3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}
// -----
func.func @control(%c: tensor<i1>, %a: tensor<i32>) -> tensor<i32> {
  %0 = "tosa.cond_if"(%c, %a) ({
  ^bb0(%x: tensor<i32>):
    tosa.yield %x : tensor<i32>
  }, {
  ^bb0(%x: tensor<i32>):
    %y = tosa.clz %x : (tensor<i32>) -> tensor<i32>
    tosa.yield %y : tensor<i32>
  }) : (tensor<i1>, tensor<i32>) -> tensor<i32>
  %1 = "tosa.while_loop"(%0) ({
  ^bb0(%x: tensor<i32>):
    %y = tosa.equal %x, %x : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %y : tensor<i1>
  }, {
  ^bb0(%x: tensor<i32>):
    %y = tosa.maximum %x, %x : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %y : tensor<i32>
  }) : (tensor<i32>) -> tensor<i32>
  return %1 : tensor<i32>
}
// -----
tosa.variable @state = dense<1.0> : tensor<2xf32>
func.func @variable() {
  %0 = tosa.variable_read @state : tensor<2xf32>
  tosa.variable_write @state, %0 : tensor<2xf32>
  return
}
// -----
!layer = !quant.uniform<i8:f32, 0.5:3>
!channel = !quant.uniform<i8:f32:1, {0.5:1, 0.25:2}>
!block = !quant.uniform<i8:f32:{0:1, 1:2}, {{0.5}, {0.25}}>
func.func @per_layer(%a: f32) -> (f32, i8, !layer) {
  %0 = quant.qcast %a : f32 to !layer
  %1 = quant.dcast %0 : !layer to f32
  %2 = quant.scast %0 : !layer to i8
  return %1, %2, %0 : f32, i8, !layer
}
func.func @per_channel(%a: tensor<3x2xf32>, %q: tensor<3x2x!channel>) -> (tensor<3x2x!channel>, tensor<3x2xf32>) {
  %0 = quant.qcast %a : tensor<3x2xf32> to tensor<3x2x!channel>
  %1 = quant.dcast %q : tensor<3x2x!channel> to tensor<3x2xf32>
  return %0, %1 : tensor<3x2x!channel>, tensor<3x2xf32>
}
func.func @per_block(%a: tensor<2x2xf32>) -> tensor<2x2x!block> {
  %0 = quant.qcast %a : tensor<2x2xf32> to tensor<2x2x!block>
  return %0 : tensor<2x2x!block>
}
