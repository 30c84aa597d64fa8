module {
  func.func @maps(%arg0: index, %arg1: index) -> (index, index, index) {
    %0 = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 4 + s0 mod 3)>(%arg0)[%arg1] {some.note}
    %1 = affine.min affine_map<(d0) -> (d0 * 2, 7)>(%0)
    %2 = affine.max affine_map<()[s0] -> (s0 ceildiv 8, -3)>()[%1]
    return %0, %1, %2 : index, index, index
  }
}
// -----
module {
  func.func @bases(%arg0: index, %arg1: index) -> (index, index) {
    %0:3 = affine.delinearize_index %arg0 into (%arg1, 6) : index, index, index
    %1 = affine.linearize_index disjoint [%0#1, %0#2] by (%arg1, 6) : index
    %2 = affine.linearize_index [%0#0, %1] by (5) : index
    return %1, %2 : index, index
  }
}
// -----
module {
  func.func @bounds(%arg0: index, %arg1: f32) -> f32 {
    %0 = affine.for %arg2 = -2 to %arg0 step 3 iter_args(%arg3 = %arg1) -> (f32) {
      affine.for %arg4 = max affine_map<(d0) -> (d0, 0)>(%arg2) to min affine_map<(d0)[s0] -> (d0 + 3, s0)>(%arg2)[%arg0] {
      } {some.note}
      affine.yield %arg3 : f32
    }
    return %0 : f32
  }
}
// -----
module {
  func.func @conditions(%arg0: index, %arg1: i8, %arg2: i8) {
    affine.for %arg3 = 0 to 9 {
      %0 = affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 2 == 0)>(%arg3)[%arg0] -> i8 {
        affine.yield %arg1 : i8
      } else {
        affine.yield %arg2 : i8
      }
      affine.if affine_set<(d0) : (d0 - 1 == 0)>(%arg3) {
      } {some.note}
    }
    return
  }
}
// -----
module {
  func.func @parallel(%arg0: index, %arg1: index, %arg2: memref<?x?xf32>, %arg3: i32) -> (f32, i32) {
    %0:2 = affine.parallel (%arg4, %arg5) = (max(%arg0, 0), 1) to (min(%arg0 + 8, symbol(%arg1)), symbol(%arg1)) step (2, 1) reduce ("mulf", "andi") -> (f32, i32) {
      %1 = affine.load %arg2[%arg5, %arg4 + symbol(%arg1)] : memref<?x?xf32>
      affine.yield %1, %arg3 : f32, i32
    }
    affine.parallel () = () to () {
    }
    return %0#0, %0#1 : f32, i32
  }
}
// -----
module {
  func.func @accesses(%arg0: memref<16x16xi32>, %arg1: memref<i32>, %arg2: index) {
    affine.for %arg3 = 0 to 4 {
      %0 = affine.load %arg1[] : memref<i32>
      affine.store %0, %arg0[%arg3, %arg3 * 2 + 1] {some.note} : memref<16x16xi32>
      %1 = affine.vector_load %arg0[%arg3, symbol(%arg2)] : memref<16x16xi32>, vector<4xi32>
      affine.vector_store %1, %arg0[0, -%arg3 + 3] : memref<16x16xi32>, vector<4xi32>
      affine.prefetch %arg0[%arg3 + 1, 0], write, locality<2>, instr : memref<16x16xi32>
    }
    return
  }
}
// -----
module {
  func.func @derived_symbols(%arg0: memref<?xi8>, %arg1: index) {
    affine.for %arg2 = 0 to 4 {
      %0 = arith.constant 0 : index
      %1 = arith.muli %arg1, %arg1 : index
      %2 = memref.alloc(%1) : memref<?xi8>
      %3 = memref.dim %2, %0 : memref<?xi8>
      %4:2 = affine.delinearize_index %arg2 into (2) : index, index
      %5 = arith.addi %arg2, %arg1 : index
      affine.for %arg3 = %1 to %3 {
        affine.prefetch %arg0[%4#1 + %arg3], read, locality<0>, data : memref<?xi8>
      }
    }
    return
  }
}
// -----
module {
  func.func @transfers(%arg0: memref<64xf32>, %arg1: memref<8x8xf32, 2>, %arg2: memref<1xi32>, %arg3: index, %arg4: index) {
    affine.dma_start %arg0[%arg3 * 8], %arg1[%arg3, 0], %arg2[0], %arg4 : memref<64xf32>, memref<8x8xf32, 2>, memref<1xi32>
    affine.dma_start %arg1[0, 0], %arg0[0], %arg2[%arg3], %arg4, %arg3, %arg4 : memref<8x8xf32, 2>, memref<64xf32>, memref<1xi32>
    affine.dma_wait %arg2[0], %arg4 : memref<1xi32>
    return
  }
}
