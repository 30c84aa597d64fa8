"builtin.module"() ({
  "gpu.module"() <{sym_name = "kernels"}> ({
    "gpu.func"() <{function_type = (memref<8xf32, #spirv.storage_class<StorageBuffer>>) -> ()}> ({
    ^bb0(%arg0: memref<8xf32, #spirv.storage_class<StorageBuffer>>):
      %0 = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index
      %1 = "memref.load"(%arg0, %0) : (memref<8xf32, #spirv.storage_class<StorageBuffer>>, index) -> tensor<f32>
      %2 = "gpu.subgroup_reduce"(%1) <{op = #gpu<all_reduce_op add>}> : (tensor<f32>) -> tensor<f32>
      "gpu.barrier"() : () -> ()
      "memref.store"(%2, %arg0, %0) : (tensor<f32>, memref<8xf32, #spirv.storage_class<StorageBuffer>>, index) -> ()
      "gpu.return"() : () -> ()
    }) {gpu.kernel, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>, sym_name = "sum", workgroup_attributions = 0 : i64} : () -> ()
  }) : () -> ()
}) {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.4, [Shader, Int8, Int64, Float16, GroupNonUniformArithmetic, GroupNonUniformShuffle], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<subgroup_size = 32>>} : () -> ()
