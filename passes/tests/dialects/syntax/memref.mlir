module {
  func.func @allocation(%arg0: index) -> i32 {
    %0 = memref.alloc(%arg0) {alignment = 64 : i64} : memref<?xi32>
    %1 = memref.realloc %0(%arg0) : memref<?xi32> to memref<?xi32>
    %2 = memref.realloc %1 {alignment = 8 : i64} : memref<?xi32> to memref<3xi32>
    memref.dealloc %2 : memref<3xi32>
    %3 = memref.alloc()[%arg0] : memref<2xf16, strided<[2], offset: ?>, 1>
    %4 = memref.alloca_scope -> (i32) {
      %5 = memref.alloca() : memref<i32>
      %6 = memref.load %5[] : memref<i32>
      memref.alloca_scope.return %6 : i32
    }
    memref.alloca_scope {
    } {some.note}
    return %4 : i32
  }
}
// -----
module {
  memref.global "private" constant @table : memref<3xi16> = dense<[1, -2, 3]> {alignment = 16 : i64}
  memref.global @scratch : memref<2x2xf32> = uninitialized
  memref.global "private" @outside : memref<i1>
  func.func @globals() -> memref<3xi16> {
    %0 = memref.get_global @table : memref<3xi16>
    return %0 : memref<3xi16>
  }
}
// -----
module {
  func.func @accesses(%arg0: memref<4x?xf32>, %arg1: memref<*xf32>, %arg2: index) {
    %0 = memref.load %arg0[%arg2, %arg2] {nontemporal = true} : memref<4x?xf32>
    memref.store %0, %arg0[%arg2, %arg2] {alignment = 4 : i64} : memref<4x?xf32>
    memref.copy %arg0, %arg1 : memref<4x?xf32> to memref<*xf32>
    memref.prefetch %arg0[%arg2, %arg2], read, locality<1>, data : memref<4x?xf32>
    return
  }
}
// -----
module {
  func.func @atomics(%arg0: memref<4xf32>, %arg1: memref<i8>, %arg2: f32, %arg3: i8, %arg4: index) {
    %0 = memref.atomic_rmw maximumf %arg2, %arg0[%arg4] : (f32, memref<4xf32>) -> f32
    %1 = memref.atomic_rmw xori %arg3, %arg1[] : (i8, memref<i8>) -> i8
    %2 = memref.generic_atomic_rmw %arg0[%arg4] : memref<4xf32> {
    ^bb0(%arg5: f32):
      %3 = arith.mulf %arg5, %0 : f32
      memref.atomic_yield %3 : f32
    }
    return
  }
}
// -----
module {
  func.func @transfers(%arg0: memref<64xf32>, %arg1: memref<8x8xf32, 2>, %arg2: memref<1xi32>, %arg3: index, %arg4: index) {
    memref.dma_start %arg0[%arg3], %arg1[%arg3, %arg3], %arg4, %arg2[%arg3] : memref<64xf32>, memref<8x8xf32, 2>, memref<1xi32>
    memref.dma_start %arg1[%arg3, %arg3], %arg0[%arg3], %arg4, %arg2[%arg3], %arg3, %arg4 : memref<8x8xf32, 2>, memref<64xf32>, memref<1xi32>
    memref.dma_wait %arg2[%arg3], %arg4 : memref<1xi32>
    return
  }
}
// -----
module {
  func.func @casts(%arg0: memref<3x5xf32>, %arg1: index) {
    %0 = memref.cast %arg0 : memref<3x5xf32> to memref<?x5xf32, strided<[?, 1], offset: ?>>
    %1 = memref.cast %arg0 : memref<3x5xf32> to memref<*xf32>
    %2 = memref.memory_space_cast %arg0 : memref<3x5xf32> to memref<3x5xf32, 3>
    %3 = memref.reinterpret_cast %1 to offset: [%arg1], sizes: [2, %arg1], strides: [7, 1] : memref<*xf32> to memref<2x?xf32, strided<[7, 1], offset: ?>>
    %4 = memref.assume_alignment %arg0, 32 : memref<3x5xf32>
    %5:2 = memref.distinct_objects %arg0, %2 : memref<3x5xf32>, memref<3x5xf32, 3>
    return
  }
}
// -----
module {
  func.func @subviews(%arg0: memref<6x1x10xi32>, %arg1: memref<4x4xi32, affine_map<(d0, d1) -> (d0 * 9 + d1 + 2)>>, %arg2: index) {
    %0 = memref.subview %arg0[1, 0, 2] [2, 1, 3] [2, 1, 3] : memref<6x1x10xi32> to memref<2x3xi32, strided<[20, 3], offset: 12>>
    %1 = memref.subview %arg1[%arg2, 0] [1, %arg2] [1, %arg2] : memref<4x4xi32, affine_map<(d0, d1) -> (d0 * 9 + d1 + 2)>> to memref<1x?xi32, strided<[9, ?], offset: ?>>
    %2 = memref.transpose %0 (d0, d1) -> (d1, d0) : memref<2x3xi32, strided<[20, 3], offset: 12>> to memref<3x2xi32, strided<[3, 20], offset: 12>>
    return
  }
}
// -----
module {
  func.func @reshapes(%arg0: memref<2x3x?xf32, strided<[?, ?, 1], offset: 5>>, %arg1: memref<12xi8>, %arg2: memref<2xindex>, %arg3: index) {
    %0 = memref.collapse_shape %arg0 [[0, 1], [2]] : memref<2x3x?xf32, strided<[?, ?, 1], offset: 5>> into memref<6x?xf32, strided<[?, 1], offset: 5>>
    %1 = memref.expand_shape %0 [[0], [1, 2]] output_shape [6, %arg3, 4] : memref<6x?xf32, strided<[?, 1], offset: 5>> into memref<6x?x4xf32, strided<[?, 4, 1], offset: 5>>
    %2 = memref.reshape %arg1(%arg2) : (memref<12xi8>, memref<2xindex>) -> memref<?x?xi8>
    %3 = memref.view %arg1[%arg3][%arg3] : memref<12xi8> to memref<?xf32>
    return
  }
}
// -----
module {
  func.func @questions(%arg0: memref<?xf64, strided<[?]>, 1>, %arg1: memref<*xi1>, %arg2: index) {
    %0 = memref.dim %arg1, %arg2 : memref<*xi1>
    %1 = memref.rank %arg1 : memref<*xi1>
    %2 = memref.extract_aligned_pointer_as_index %arg1 : memref<*xi1> -> index
    %3:4 = memref.extract_strided_metadata %arg0 : memref<?xf64, strided<[?]>, 1> -> memref<f64, 1>, index, index, index
    return
  }
}
