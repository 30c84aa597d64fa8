module {
  func.func @building(%arg0: f32, %arg1: index) {
    %0 = tensor.empty(%arg1) : tensor<2x?xf32>
    %1 = tensor.splat %arg0[%arg1] : tensor<3x?xf32>
    %2 = tensor.splat %arg0 : tensor<f32>
    %3 = tensor.from_elements %arg0, %arg0 : tensor<1x2xf32>
    %4 = tensor.concat dim(0) %0, %1, %3 : (tensor<2x?xf32>, tensor<3x?xf32>, tensor<1x2xf32>) -> tensor<6x2xf32>
    return
  }
}
// -----
module {
  func.func @regions(%arg0: index) {
    %0 = tensor.generate %arg0 {
    ^bb0(%arg1: index, %arg2: index):
      tensor.yield %arg2 : index
    } : tensor<?x4xindex>
    %1 = tensor.pad %0 nofold low[%arg0, 1] high[0, 2] {
    ^bb0(%arg1: index, %arg2: index):
      tensor.yield %arg0 : index
    } {some.note} : tensor<?x4xindex> to tensor<?x7xindex>
    return
  }
}
// -----
module {
  func.func @shapes(%arg0: tensor<2x6xf32>, %arg1: tensor<1xi32>, %arg2: index) {
    %0 = tensor.cast %arg0 : tensor<2x6xf32> to tensor<*xf32>
    %1 = tensor.bitcast %arg0 : tensor<2x6xf32> to tensor<2x6xui32>
    %2 = tensor.collapse_shape %arg0 [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
    %3 = tensor.reshape %arg0(%arg1) : (tensor<2x6xf32>, tensor<1xi32>) -> tensor<?xf32>
    %4 = tensor.expand_shape %3 [[0, 1]] output_shape [%arg2, 3] : tensor<?xf32> into tensor<?x3xf32>
    %5 = tensor.collapse_shape %arg1 [] : tensor<1xi32> into tensor<i32>
    %6 = tensor.dim %0, %arg2 : tensor<*xf32>
    %7 = tensor.rank %0 : tensor<*xf32>
    return
  }
}
// -----
module {
  func.func @subsets(%arg0: tensor<5x8xi16>, %arg1: index) {
    %0 = tensor.extract %arg0[%arg1, %arg1] : tensor<5x8xi16>
    %1 = tensor.insert %0 into %arg0[%arg1, %arg1] : tensor<5x8xi16>
    %2 = tensor.extract_slice %arg0[%arg1, 1] [1, 4] [1, 2] : tensor<5x8xi16> to tensor<4xi16>
    %3 = tensor.insert_slice %2 into %1[0, %arg1] [4, 1] [%arg1, 1] : tensor<4xi16> into tensor<5x8xi16>
    return
  }
}
// -----
module {
  func.func @coordinates(%arg0: tensor<5x8x3xf16>, %arg1: tensor<7x2xi32>) {
    %0 = tensor.gather %arg0[%arg1] gather_dims([0, 2]) : (tensor<5x8x3xf16>, tensor<7x2xi32>) -> tensor<7x1x8x1xf16>
    %1 = tensor.gather %arg0[%arg1] gather_dims([1, 2]) unique : (tensor<5x8x3xf16>, tensor<7x2xi32>) -> tensor<7x5xf16>
    %2 = tensor.scatter %1 into %arg0[%arg1] scatter_dims([1, 2]) unique : (tensor<7x5xf16>, tensor<5x8x3xf16>, tensor<7x2xi32>) -> tensor<5x8x3xf16>
    return
  }
}
