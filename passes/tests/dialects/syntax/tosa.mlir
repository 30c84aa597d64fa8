module {
  func.func @elementwise(%arg0: tensor<2x?xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<1x3xf32>, %arg3: tensor<2x3xi32>, %arg4: tensor<2x3xi1>, %arg5: tensor<1xi8>, %arg6: tensor<1xf32>) {
    %0 = tosa.abs %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %1 = tosa.ceil %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %2 = tosa.cos %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %3 = tosa.exp %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %4 = tosa.floor %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %5 = tosa.log %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %6 = tosa.reciprocal %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %7 = tosa.rsqrt %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %8 = tosa.sin %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %9 = tosa.erf %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %10 = tosa.sigmoid %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %11 = tosa.tanh %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %12 = tosa.identity %arg0 : (tensor<2x?xf32>) -> tensor<2x?xf32>
    %13 = tosa.bitwise_not %arg3 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %14 = tosa.clz %arg3 : (tensor<2x3xi32>) -> tensor<2x3xi32>
    %15 = tosa.add %arg0, %arg2 : (tensor<2x?xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %16 = tosa.sub %arg0, %arg2 : (tensor<2x?xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %17 = tosa.pow %arg0, %arg2 : (tensor<2x?xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %18 = tosa.minimum %arg0, %arg2 : (tensor<2x?xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %19 = tosa.maximum %arg1, %arg2 {nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %20 = tosa.bitwise_and %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %21 = tosa.bitwise_or %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %22 = tosa.bitwise_xor %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %23 = tosa.intdiv %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %24 = tosa.logical_left_shift %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %25 = tosa.logical_right_shift %arg3, %arg3 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %26 = tosa.arithmetic_right_shift %arg3, %arg3 {round = true} : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi32>
    %27 = tosa.logical_not %arg4 : (tensor<2x3xi1>) -> tensor<2x3xi1>
    %28 = tosa.logical_and %arg4, %arg4 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %29 = tosa.logical_or %arg4, %arg4 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %30 = tosa.logical_xor %arg4, %arg4 : (tensor<2x3xi1>, tensor<2x3xi1>) -> tensor<2x3xi1>
    %31 = tosa.equal %arg1, %arg2 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
    %32 = tosa.greater %arg1, %arg2 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
    %33 = tosa.greater_equal %arg1, %arg2 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xi1>
    %34 = tosa.select %arg4, %arg1, %arg2 : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
    %35 = tosa.cast %arg3 : (tensor<2x3xi32>) -> tensor<2x3xf32>
    %36 = tosa.clamp %arg1 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %37 = tosa.mul %arg1, %arg2, %arg5 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
    %38 = tosa.negate %arg1, %arg6, %arg6 : (tensor<2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3xf32>
    return
  }
}
