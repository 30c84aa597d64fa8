// Seeds for external tools: GPU launches, kernels and the dialects of particular devices.
func.func @launch(%m: memref<8x4xf32>, %n: index) {
  %one = arith.constant 1 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %one, %gz = %one) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %one, %sz = %one) {
    %v = memref.load %m[%bx, %tx] : memref<8x4xf32>
    gpu.barrier
    %s = gpu.all_reduce add %v uniform {} : (f32) -> f32
    memref.store %s, %m[%bx, %tx] : memref<8x4xf32>
    gpu.terminator
  }
  return
}
func.func @host(%m: memref<?xf32>, %n: index, %x: f32) {
  %t0 = gpu.wait async
  %d, %t1 = gpu.alloc async [%t0] (%n) : memref<?xf32>
  %t2 = gpu.memcpy async [%t1] %d, %m : memref<?xf32>, memref<?xf32>
  %t3 = gpu.memset async [%t2] %d, %x : memref<?xf32>, f32
  %t4 = gpu.dealloc async [%t3] %d : memref<?xf32>
  gpu.wait [%t4]
  return
}
// -----
module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%m: memref<4xf32>, %k: i32) workgroup(%w: memref<4xf32, #gpu.address_space<workgroup>>) kernel {
      %i = gpu.thread_id x
      %v = memref.load %m[%i] : memref<4xf32>
      %s, %ok = gpu.shuffle xor %v, %k, %k : f32
      %e = math.exp %s : f32
      memref.store %e, %w[%i] : memref<4xf32, #gpu.address_space<workgroup>>
      gpu.printf "%f", %e : f32
      gpu.return
    }
  }
  func.func @call(%m: memref<4xf32>, %n: index, %k: i32) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%m : memref<4xf32>, %k : i32)
    return
  }
}
// -----
gpu.module @matrices {
  func.func @mma(%m: memref<16x16xf16>, %i: index) {
    %a = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
    %b = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
    %x = arith.constant 1.0 : f16
    %c = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf16, "COp">
    %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
    gpu.subgroup_mma_store_matrix %d, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
    return
  }
}
// -----
func.func @staged(%g: memref<32x32xf16>, %i: index, %c: vector<2x2xf16>) -> vector<2x2xf16> {
  %s = memref.alloc() : memref<32x32xf16, 3>
  %t = nvgpu.device_async_copy %g[%i, %i], %s[%i, %i], 8 : memref<32x32xf16> to memref<32x32xf16, 3>
  %group = nvgpu.device_async_create_group %t
  nvgpu.device_async_wait %group
  %a = nvgpu.ldmatrix %s[%i, %i] {numTiles = 4 : i32, transpose = false} : memref<32x32xf16, 3> -> vector<4x2xf16>
  %d = nvgpu.mma.sync(%a, %c, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
  return %d : vector<2x2xf16>
}
// -----
func.func @raw(%m: memref<8xf32>, %i: i32) {
  %v = amdgpu.raw_buffer_load {boundsCheck = true} %m[%i] : memref<8xf32>, i32 -> f32
  amdgpu.raw_buffer_atomic_fadd {boundsCheck = true} %v -> %m[%i] : f32 -> memref<8xf32>, i32
  amdgpu.lds_barrier
  return
}
// -----
gpu.module @tiles [#xevm.target<chip = "pvc">] {
  gpu.func @product(%a: memref<8x16xf16>, %b: memref<16x16xf16>, %c: memref<8x16xf32>) {
    %da = xegpu.create_nd_tdesc %a : memref<8x16xf16> -> !xegpu.tensor_desc<8x16xf16>
    %db = xegpu.create_nd_tdesc %b : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %dc = xegpu.create_nd_tdesc %c : memref<8x16xf32> -> !xegpu.tensor_desc<8x16xf32>
    %x = xegpu.load_nd %da[0, 0] : !xegpu.tensor_desc<8x16xf16> -> vector<8x16xf16>
    %y = xegpu.load_nd %db[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %z = xegpu.dpas %x, %y : vector<8x16xf16>, vector<16x16xf16> -> vector<8x16xf32>
    xegpu.store_nd %z, %dc[0, 0] : vector<8x16xf32>, !xegpu.tensor_desc<8x16xf32>
    gpu.return
  }
}
// -----
#spread = #xegpu.layout<sg_layout = [2, 2], sg_data = [16, 16], inst_data = [8, 16], lane_layout = [1, 16], lane_data = [1, 1]>
gpu.module @tiles [#xevm.target<chip = "pvc">] {
  gpu.func @spread(%a: memref<32x32xf32>) {
    %d = xegpu.create_nd_tdesc %a : memref<32x32xf32> -> !xegpu.tensor_desc<32x32xf32, #spread>
    xegpu.prefetch_nd %d[0, 0] : !xegpu.tensor_desc<32x32xf32, #spread>
    %x = xegpu.load_nd %d[0, 0] {layout = #spread} : !xegpu.tensor_desc<32x32xf32, #spread> -> vector<32x32xf32>
    %y = math.exp %x {layout_result_0 = #spread} : vector<32x32xf32>
    xegpu.store_nd %y, %d[0, 0] {layout = #spread} : vector<32x32xf32>, !xegpu.tensor_desc<32x32xf32, #spread>
    gpu.return
  }
}
// -----
gpu.module @tiles [#xevm.target<chip = "pvc">] {
  gpu.func @scatter(%a: memref<64xf32>, %at: vector<16xindex>, %mask: vector<16xi1>) {
    %x = xegpu.load %a[%at], %mask : memref<64xf32>, vector<16xindex>, vector<16xi1> -> vector<16xf32>
    xegpu.store %x, %a[%at], %mask : vector<16xf32>, memref<64xf32>, vector<16xindex>, vector<16xi1>
    gpu.return
  }
}
// -----
func.func @tile(%m: memref<?x?xf32>, %i: index, %v: vector<[4]xf32>) -> vector<[4]xf32> {
  %t = arm_sme.tile_load %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  %p = arm_sme.outerproduct %v, %v acc(%t) : vector<[4]xf32>, vector<[4]xf32>
  %q = arm_sme.insert_tile_slice %v, %p[%i] : vector<[4]xf32> into vector<[4]x[4]xf32>
  arm_sme.tile_store %q, %m[%i, %i] : memref<?x?xf32>, vector<[4]x[4]xf32>
  %z = arm_sme.zero : vector<[4]x[4]xf32>
  %s = arm_sme.extract_tile_slice %z[%i] : vector<[4]xf32> from vector<[4]x[4]xf32>
  return %s : vector<[4]xf32>
}
func.func @scalable(%m: memref<?x?xf32>, %i: index, %v: vector<[8]xf32>, %x: f32) {
  %mask = vector.create_mask %i, %i : vector<[8]x[8]xi1>
  %t = vector.transfer_read %m[%i, %i], %x, %mask {in_bounds = [true, true]} : memref<?x?xf32>, vector<[8]x[8]xf32>
  %p = vector.outerproduct %v, %v, %t : vector<[8]xf32>, vector<[8]xf32>
  %q = vector.transpose %p, [1, 0] : vector<[8]x[8]xf32> to vector<[8]x[8]xf32>
  vector.transfer_write %q, %m[%i, %i] {in_bounds = [true, true]} : vector<[8]x[8]xf32>, memref<?x?xf32>
  return
}
