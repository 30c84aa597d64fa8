// Seeds for external tools: numbers, loops, buffers and vectors, in parts that older versions can read one by one.
func.func private @declared(memref<?xf32>, tensor<2xi32>) -> memref<4xf32>
func.func @calls(%m: memref<?xf32>, %t: tensor<2xi32>) -> memref<4xf32> {
  %0 = call @declared(%m, %t) : (memref<?xf32>, tensor<2xi32>) -> memref<4xf32>
  return %0 : memref<4xf32>
}
func.func @floats(%a: f32, %n: i32) -> (f32, i32) {
  %two = arith.constant 2.0 : f32
  %0 = math.powf %a, %two : f32
  %1 = math.fpowi %0, %n : f32, i32
  %2 = math.roundeven %1 : f32
  %3 = math.tanh %2 : f32
  %4 = math.fma %3, %a, %two : f32
  %5 = math.ipowi %n, %n : i32
  %6 = math.ctlz %5 : i32
  return %4, %6 : f32, i32
}
func.func @complex(%a: complex<f32>, %x: f32) -> f32 {
  %c = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
  %0 = complex.create %x, %x : complex<f32>
  %1 = complex.div %a, %0 : complex<f32>
  %2 = complex.mul %1, %c : complex<f32>
  %3 = complex.sqrt %2 : complex<f32>
  %4 = complex.abs %3 : complex<f32>
  return %4 : f32
}
func.func @indices(%a: index) -> (i1, i32) {
  %c = index.constant 3
  %0 = index.ceildivs %a, %c
  %1 = index.shl %0, %c
  %2 = index.cmp slt(%1, %c)
  %3 = index.casts %1 : index to i32
  return %2, %3 : i1, i32
}
func.func @integers(%a: i64, %x: f32) -> (i64, bf16) {
  %c = arith.constant 7 : i64
  %0 = arith.floordivsi %a, %c : i64
  %lo, %hi = arith.mulsi_extended %0, %c : i64
  %1 = arith.trunci %hi : i64 to i8
  %2 = arith.extui %1 : i8 to i64
  %3 = arith.truncf %x : f32 to bf16
  return %2, %3 : i64, bf16
}
// -----
func.func @branches(%k: i32, %c: i1) -> i32 {
  cf.switch %k : i32, [default: ^end(%k : i32), 1: ^loop(%k : i32), 2: ^end(%k : i32)]
^loop(%i: i32):
  %j = arith.addi %i, %k : i32
  cf.assert %c, "holds"
  cf.cond_br %c, ^loop(%j : i32), ^end(%j : i32)
^end(%r: i32):
  return %r : i32
}
func.func @stencil(%a: memref<16x16xf32>, %b: memref<16x16xf32>) {
  %tmp = memref.alloc() : memref<16x16xf32>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 16 {
      %v = affine.load %a[%i, %j] : memref<16x16xf32>
      affine.store %v, %tmp[%i, %j] : memref<16x16xf32>
    }
  }
  affine.for %i = 1 to 16 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {
      affine.if affine_set<(d0) : (d0 - 2 >= 0)>(%j) {
        %v = affine.load %tmp[%i - 1, %j floordiv 2] : memref<16x16xf32>
        affine.store %v, %b[%i, %j] : memref<16x16xf32>
      }
    }
  }
  return
}
func.func @sum(%a: memref<?xf32>, %n: index, %zero: f32) -> (f32, f32) {
  %0 = affine.for %i = 0 to %n step 2 iter_args(%s = %zero) -> f32 {
    %v = affine.load %a[%i] : memref<?xf32>
    %t = arith.addf %s, %v : f32
    affine.yield %t : f32
  }
  %1 = affine.parallel (%i) = (0) to (8) reduce ("addf") -> f32 {
    %v = affine.load %a[%i * 2] : memref<?xf32>
    affine.yield %v : f32
  }
  return %0, %1 : f32, f32
}
func.func @views(%n: index, %x: f32) -> f32 {
  %m = memref.alloca() : memref<4x6xf32>
  %s = memref.subview %m[1, %n] [2, 2] [1, 1] : memref<4x6xf32> to memref<2x2xf32, strided<[6, 1], offset: ?>>
  memref.store %x, %s[%n, %n] : memref<2x2xf32, strided<[6, 1], offset: ?>>
  %f = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  %c = bufferization.clone %f : memref<24xf32> to memref<24xf32>
  %g = memref.realloc %c(%n) : memref<24xf32> to memref<?xf32>
  %0 = memref.load %g[%n] : memref<?xf32>
  return %0 : f32
}
func.func @product(%a: tensor<4x8xf32>, %b: tensor<8x4xf32>, %x: f32) -> tensor<6x6xf32> {
  %e = tensor.empty() : tensor<4x4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4x4xf32>) -> tensor<4x4xf32>
  %0 = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = tensor.pad %0 low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<4x4xf32> to tensor<6x6xf32>
  return %1 : tensor<6x6xf32>
}
func.func @slices(%t: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %0 = scf.for %i = %zero to %n step %four iter_args(%u = %t) -> tensor<?xf32> {
    %s = tensor.extract_slice %u[%i] [4] [1] : tensor<?xf32> to tensor<4xf32>
    %d = arith.addf %s, %s : tensor<4xf32>
    %v = tensor.insert_slice %d into %u[%i] [4] [1] : tensor<4xf32> into tensor<?xf32>
    scf.yield %v : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}
func.func @vectors(%m: memref<8x8xf32>, %i: index, %x: f32, %acc: vector<4xf32>) -> f32 {
  %v = vector.transfer_read %m[%i, %i], %x : memref<8x8xf32>, vector<2x4xf32>
  %r = vector.multi_reduction <add>, %v, %acc [0] : vector<2x4xf32> to vector<4xf32>
  %s = vector.shuffle %r, %acc [0, 5, 2, 7] : vector<4xf32>, vector<4xf32>
  %b = vector.broadcast %s : vector<4xf32> to vector<2x4xf32>
  vector.transfer_write %b, %m[%i, %i] : vector<2x4xf32>, memref<8x8xf32>
  %0 = vector.reduction <mul>, %s : vector<4xf32> into f32
  return %0 : f32
}
// -----
func.func @parallel(%m: memref<?xf32>, %n: index, %x: f32) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %0 = scf.parallel (%i) = (%zero) to (%n) step (%one) init (%x) -> f32 {
    %v = memref.load %m[%i] : memref<?xf32>
    scf.reduce(%v : f32) {
    ^bb0(%p: f32, %q: f32):
      %s = arith.addf %p, %q : f32
      scf.reduce.return %s : f32
    }
  }
  scf.forall (%i, %j) in (%n, 4) {
    memref.store %0, %m[%i] : memref<?xf32>
  }
  return %0 : f32
}
// -----
func.func @ownership(%t: tensor<4xf32>, %c: i1) -> (tensor<4xf32>, i1) {
  %a = memref.alloc() : memref<4xf32>
  %b = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %m = arith.select %c, %a, %b : memref<4xf32>
  %0 = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %1 = bufferization.materialize_in_destination %t in %0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %owned = bufferization.dealloc (%a, %b : memref<4xf32>, memref<4xf32>) if (%c, %c) retain (%m : memref<4xf32>)
  return %1, %owned : tensor<4xf32>, i1
}
