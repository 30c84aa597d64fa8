module {
  func.func @shapes(%arg0: f32, %arg1: index, %arg2: vector<2x4xf32>) {
    %0 = vector.broadcast %arg0 : f32 to vector<4xf32>
    %1 = vector.extract %arg2[%arg1] : vector<4xf32> from vector<2x4xf32>
    %2 = vector.insert %arg0, %arg2 [1, %arg1] : f32 into vector<2x4xf32>
    %3 = vector.shuffle %0, %1 [7, -1, 0] : vector<4xf32>, vector<4xf32>
    %4 = vector.transpose %arg2, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    %5 = vector.shape_cast %arg2 : vector<2x4xf32> to vector<8xf32>
    %6 = vector.bitcast %arg2 : vector<2x4xf32> to vector<2x16xi8>
    %7:3 = vector.to_elements %3 : vector<3xf32>
    %8 = vector.from_elements %7#2, %arg0 : vector<2xf32>
    %9 = vector.interleave %8, %8 : vector<2xf32> -> vector<4xf32>
    %10 = vector.extract_strided_slice %arg2 {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
    %11 = vector.insert_strided_slice %8, %arg2 {offsets = [1, 2], strides = [1]} : vector<2xf32> into vector<2x4xf32>
    %12 = vector.step : vector<[4]xindex>
    %13 = vector.vscale
    %14:2 = vector.deinterleave %9 : vector<4xf32> -> vector<2xf32>
    return
  }
}
// -----
module {
  func.func @sums(%arg0: f32, %arg1: vector<4xf32>, %arg2: vector<4x4xf32>, %arg3: vector<4xi1>) {
    %0 = vector.fma %arg1, %arg1, %arg1 : vector<4xf32>
    %1 = vector.reduction <add>, %arg1, %arg0 fastmath<reassoc> : vector<4xf32> into f32
    %2 = vector.multi_reduction <maximumf>, %arg2, %arg1 [0] : vector<4x4xf32> to vector<4xf32>
    %3 = vector.outerproduct %arg1, %arg1, %arg2 {kind = #vector.kind<mul>} : vector<4xf32>, vector<4xf32>
    %4 = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} %arg2, %arg1, %arg1 : vector<4x4xf32>, vector<4xf32> into vector<4xf32>
    %5 = vector.mask %arg3 {
      %6 = vector.reduction <mul>, %arg1 : vector<4xf32> into f32
      vector.yield %6 : f32
    } : vector<4xi1> -> f32
    vector.print %5 : f32 punctuation <comma>
    vector.print str "done"
    return
  }
}
// -----
module {
  func.func @memory(%arg0: memref<?x8xf32>, %arg1: tensor<?x8xf32>, %arg2: index, %arg3: f32) {
    %0 = vector.create_mask %arg2 : vector<4xi1>
    %1 = vector.constant_mask [1, 2] : vector<2x4xi1>
    %2 = vector.load %arg0[%arg2, %arg2] : memref<?x8xf32>, vector<4xf32>
    vector.store %2, %arg0[%arg2, %arg2] {nontemporal = true} : memref<?x8xf32>, vector<4xf32>
    %3 = vector.maskedload %arg0[%arg2, %arg2], %0, %2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.compressstore %arg0[%arg2, %arg2], %0, %3 : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
    %4 = vector.transfer_read %arg1[%arg2, %arg2], %arg3, %1 {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : tensor<?x8xf32>, vector<4x2xf32>
    %5 = vector.transfer_write %4, %arg1[%arg2, %arg2] {in_bounds = [false, true]} : vector<4x2xf32>, tensor<?x8xf32>
    vector.transfer_write %2, %arg0[%arg2, %arg2], %0 : vector<4xf32>, memref<?x8xf32>
    %6 = vector.step : vector<4xindex>
    %7 = vector.gather %arg1[%arg2, %arg2] [%6], %0, %2 : tensor<?x8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %arg0[%arg2, %arg2] [%6], %0, %7 : memref<?x8xf32>, vector<4xindex>, vector<4xi1>, vector<4xf32>
    return
  }
}
