module {
  func.func @launch(%arg0: index, %arg1: i32) {
    %0 = gpu.wait async
    %1:2 = gpu.alloc async [%0] (%arg0) : memref<?xi32>
    %2 = gpu.memset async [%1#1] %1#0, %arg1 : memref<?xi32>, i32
    %3 = gpu.launch async [%2] clusters(%arg14, %arg15, %arg16) in (%arg17 = %arg0, %arg18 = %arg0, %arg19 = %arg0) blocks(%arg2, %arg3, %arg4) in (%arg8 = %arg0, %arg9 = %arg0, %arg10 = %arg0) threads(%arg5, %arg6, %arg7) in (%arg11 = %arg0, %arg12 = %arg0, %arg13 = %arg0) dynamic_shared_memory_size %arg1 function(@step) private(%arg20: memref<1xi32, #gpu.address_space<private>>) {
      %4 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.printf "%d %d %d\0A", %arg17, %arg2, %arg13 : index, index, index
      gpu.terminator
    }
    gpu.memcpy [%3] %1#0, %1#0 : memref<?xi32>, memref<?xi32>
    gpu.dealloc %1#0 : memref<?xi32>
    return
  }
}
// -----
module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @step(%arg0: i32) workgroup(%arg1: memref<4xf32, 3> {tag.aligned}) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
      %0 = gpu.thread_id y upper_bound 4
      %1 = gpu.lane_id
      %2 = gpu.subgroup_id : index
      %3:2 = gpu.shuffle xor %arg0, %arg0, %arg0 : i32
      %4 = gpu.all_reduce add %arg0 uniform {
      } : (i32) -> i32
      %5 = gpu.all_reduce %arg0 {
      ^bb0(%arg2: i32, %arg3: i32):
        gpu.yield %arg2 : i32
      } : (i32) -> i32
      %6 = gpu.subgroup_reduce minsi %arg0 cluster(size = 4, stride = 2) : (i32) -> i32
      gpu.barrier
      gpu.return
    }
  }
  func.func @host(%arg0: i32) {
    gpu.launch_func @device::@step blocks in (%arg0, %arg0, %arg0) threads in (%arg0, %arg0, %arg0) : i32 args(%arg0 : i32)
    return
  }
}
