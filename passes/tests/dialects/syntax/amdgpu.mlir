module {
  func.func @mfma(%arg0: f32, %arg1: i32, %arg2: vector<32xf32>, %arg3: vector<4xi32>) {
    %0 = amdgpu.mfma 32x32x1 %arg0 * %arg0 + %arg2 {abid = 1 : i32, blocks = 2 : i32, cbsz = 1 : i32} blgp = bcast_first_32 : f32, f32, vector<32xf32>
    %1 = amdgpu.mfma 16x16x16 %arg1 * %arg1 + %arg3 blgp = none : i32, i32, vector<4xi32>
    return
  }
}
