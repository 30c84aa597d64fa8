module {
  func.func @generic(%arg0: tensor<?x4xf32>, %arg1: f32, %arg2: tensor<?xf32>) -> tensor<?xf32> {
    %0 = linalg.generic {doc = "row sums", indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%arg0, %arg1 : tensor<?x4xf32>, f32) outs(%arg2 : tensor<?xf32>) attrs = {tag} {
    ^bb0(%arg3: f32, %arg4: f32, %arg5: f32):
      %1 = linalg.index 1 : index
      %2 = math.fma %arg3, %arg4, %arg5 : f32
      linalg.yield %2 : f32
    } -> tensor<?xf32>
    return %0 : tensor<?xf32>
  }
}
// -----
module {
  func.func @named(%arg0: memref<2x3xi8>, %arg1: memref<3x4xi8>, %arg2: memref<4x3xi8>, %arg3: memref<2x4xi32>, %arg4: i32, %arg5: memref<2x4xi1>) {
    linalg.fill ins(%arg4 : i32) outs(%arg3 : memref<2x4xi32>)
    linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%arg0, %arg1 : memref<2x3xi8>, memref<3x4xi8>) outs(%arg3 : memref<2x4xi32>)
    linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%arg0, %arg2 : memref<2x3xi8>, memref<4x3xi8>) outs(%arg3 : memref<2x4xi32>)
    linalg.quantized_matmul ins(%arg0, %arg1, %arg4, %arg4 : memref<2x3xi8>, memref<3x4xi8>, i32, i32) outs(%arg3 : memref<2x4xi32>)
    linalg.select ins(%arg5, %arg3, %arg3 : memref<2x4xi1>, memref<2x4xi32>, memref<2x4xi32>) outs(%arg3 : memref<2x4xi32>)
    linalg.elementwise kind=#linalg.elementwise_kind<max_unsigned> ins(%arg3, %arg3 : memref<2x4xi32>, memref<2x4xi32>) outs(%arg3 : memref<2x4xi32>)
    linalg.transpose ins(%arg1 : memref<3x4xi8>) outs(%arg2 : memref<4x3xi8>) permutation = [1, 0]
    return
  }
}
// -----
module {
  func.func @windows(%arg0: tensor<1x9x2xf16>, %arg1: tensor<2x2x5xf16>, %arg2: tensor<3xf32>, %arg3: tensor<1x4x5xf32>, %arg4: tensor<1x7x2xf32>) {
    %0 = linalg.conv_1d_nwc_wcf {dilations = dense<2> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%arg0, %arg1 : tensor<1x9x2xf16>, tensor<2x2x5xf16>) outs(%arg3 : tensor<1x4x5xf32>) -> tensor<1x4x5xf32>
    %1 = linalg.pooling_nwc_max ins(%arg0, %arg2 : tensor<1x9x2xf16>, tensor<3xf32>) outs(%arg4 : tensor<1x7x2xf32>) -> tensor<1x7x2xf32>
    return
  }
}
// -----
module {
  func.func @bodies(%arg0: tensor<2x6xf32>, %arg1: tensor<2xf32>, %arg2: tensor<2x2x4xf32>, %arg3: f32) {
    %0 = linalg.map { arith.subf } ins(%arg0, %arg0 : tensor<2x6xf32>, tensor<2x6xf32>) outs(%arg0 : tensor<2x6xf32>)
    %1 = linalg.reduce { arith.subf } ins(%arg0 : tensor<2x6xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [1]
    %2 = linalg.reduce ins(%arg0 : tensor<2x6xf32>) outs(%arg1 : tensor<2xf32>) dimensions = [1] (%arg4: f32, %arg5: f32) {
      %7 = arith.subf %arg4, %arg5 : f32
      linalg.yield %7 : f32
    }
    %3 = linalg.broadcast ins(%arg1 : tensor<2xf32>) outs(%arg0 : tensor<2x6xf32>) dimensions = [1]
    %4 = linalg.softmax dimension(1) ins(%arg0 : tensor<2x6xf32>) outs(%arg0 : tensor<2x6xf32>) -> tensor<2x6xf32>
    %5 = linalg.pack %arg0 padding_value(%arg3 : f32) inner_dims_pos = [1] inner_tiles = [4] into %arg2 : tensor<2x6xf32> -> tensor<2x2x4xf32>
    %6 = linalg.unpack %5 inner_dims_pos = [1] inner_tiles = [4] into %arg0 : tensor<2x2x4xf32> -> tensor<2x6xf32>
    return
  }
}
