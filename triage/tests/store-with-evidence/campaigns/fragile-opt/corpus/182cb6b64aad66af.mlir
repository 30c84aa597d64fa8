"builtin.module"() ({
  "func.func"() <{function_type = (tensor<3x3xf32>, tensor<3x1x4xf32>, f32, tensor<3x1x4xf32>) -> tensor<3x1x4xf32>, sym_name = "one_tile"}> ({
  ^bb0(%arg0: tensor<3x3xf32>, %arg1: tensor<3x1x4xf32>, %arg2: f32, %arg3: tensor<3x1x4xf32>):
    "func.return"(%arg3) : (tensor<3x1x4xf32>) -> ()
  }) : () -> ()
}) : () -> ()
