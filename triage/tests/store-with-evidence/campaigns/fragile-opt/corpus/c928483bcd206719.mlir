"builtin.module"() ({
  "func.func"() <{function_type = (tensor<3xf32>, tensor<1x4xf32>, f32) -> tensor<1x4xf32>, sym_name = "one_tile"}> ({
  ^bb0(%arg0: tensor<3xf32>, %arg1: tensor<1x4xf32>, %arg2: f32):
    %0 = "linalg.pack"(%arg0, %arg1, %arg2) <{inner_dims_pos = array<i64: 1>, operandSegmentSizes = array<i32: 1, 1, 1, 0>, static_inner_tiles = array<i64: 4>}> : (tensor<3xf32>, tensor<1x4xf32>, f32) -> tensor<1x4xf32>
    "func.return"(%0) : (tensor<1x4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
