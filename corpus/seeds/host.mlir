// Seeds for external tools: async, shape, sharding, EmitC and OpenMP.
func.func @tasks(%x: f32, %n: index) -> f32 {
  %t, %v = async.execute -> !async.value<f32> {
    async.yield %x : f32
  }
  %u = async.execute [%t] (%v as %y: !async.value<f32>) {
    async.await %t : !async.token
    async.yield
  }
  %g = async.create_group %n : !async.group
  %r = async.add_to_group %u, %g : !async.token
  async.await_all %g
  %0 = async.await %v : !async.value<f32>
  return %0 : f32
}
async.func @later(%v: !async.value<i32>) -> !async.value<i32> {
  %0 = async.await %v : !async.value<i32>
  async.return %0 : i32
}
func.func @call(%v: !async.value<i32>) -> !async.value<i32> {
  %0 = async.call @later(%v) : (!async.value<i32>) -> !async.value<i32>
  return %0 : !async.value<i32>
}
// -----
func.func @shapes(%a: tensor<?x3xf32>, %b: tensor<*xf32>) -> (index, tensor<?x3xf32>) {
  %s = shape.shape_of %a : tensor<?x3xf32> -> tensor<2xindex>
  %t = shape.shape_of %b : tensor<*xf32> -> tensor<?xindex>
  %w = shape.cstr_broadcastable %s, %t : tensor<2xindex>, tensor<?xindex>
  %0 = shape.assuming %w -> index {
    %u = shape.broadcast %s, %t : tensor<2xindex>, tensor<?xindex> -> tensor<?xindex>
    %n = shape.num_elements %u : tensor<?xindex> -> index
    shape.assuming_yield %n : index
  }
  %v = shape.with_shape %a, %s : tensor<?x3xf32>, tensor<2xindex>
  %1 = shape.value_of %v : tensor<?x3xf32>
  return %0, %1 : index, tensor<?x3xf32>
}
func.func @known() -> (!shape.shape, !shape.size, i1) {
  %s = shape.const_shape [2, 3, 4] : !shape.shape
  %i = shape.const_size 1
  %head, %tail = "shape.split_at"(%s, %i) : (!shape.shape, !shape.size) -> (!shape.shape, !shape.shape)
  %0 = shape.concat %tail, %head : !shape.shape, !shape.shape -> !shape.shape
  %1 = shape.get_extent %0, %i : !shape.shape, !shape.size -> !shape.size
  %2 = shape.div %1, %i : !shape.size, !shape.size -> !shape.size
  %3 = shape.shape_eq %0, %s : !shape.shape, !shape.shape
  return %0, %2, %3 : !shape.shape, !shape.size, i1
}
// -----
shard.grid @grid(shape = 2x2)
func.func @sharded(%a: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %rows = shard.sharding @grid split_axes = [[0]] : !shard.sharding
  %columns = shard.sharding @grid split_axes = [[], [0]] : !shard.sharding
  %0 = shard.shard %a to %rows : tensor<8x4xf32>
  %1 = shard.shard %0 to %columns annotate_for_users : tensor<8x4xf32>
  %2 = tosa.abs %1 : (tensor<8x4xf32>) -> tensor<8x4xf32>
  %3 = shard.shard %2 to %columns : tensor<8x4xf32>
  %4 = shard.shard %3 to %rows annotate_for_users : tensor<8x4xf32>
  return %4 : tensor<8x4xf32>
}
func.func @collectives(%a: tensor<4x4xf32>) -> (tensor<4x4xf32>, index, index) {
  %0 = shard.all_reduce %a on @grid grid_axes = [0] : tensor<4x4xf32> -> tensor<4x4xf32>
  %1 = shard.all_gather %0 on @grid grid_axes = [1] gather_axis = 0 : tensor<4x4xf32> -> tensor<8x4xf32>
  %2 = shard.all_slice %1 on @grid grid_axes = [1] slice_axis = 0 : tensor<8x4xf32> -> tensor<4x4xf32>
  %i = shard.process_linear_index on @grid : index
  %j = shard.process_multi_index on @grid axes = [1] : index
  return %2, %i, %j : tensor<4x4xf32>, index, index
}
func.func @halo(%m: memref<12xi8>) -> memref<12xi8> {
  %0 = shard.update_halo %m on @grid split_axes = [[0]] halo_sizes = [1, 2] : memref<12xi8>
  return %0 : memref<12xi8>
}
// -----
emitc.global static @table : !emitc.array<2xi32> = dense<[1, 2]>
emitc.func @lookup(%i: i32) -> i32 {
  %t = emitc.get_global @table : !emitc.array<2xi32>
  %at = emitc.subscript %t[%i] : (!emitc.array<2xi32>, i32) -> !emitc.lvalue<i32>
  emitc.for %k = %i to %i step %i : i32 {
    %v = emitc.load %at : !emitc.lvalue<i32>
    %s = emitc.add %v, %k : (i32, i32) -> i32
    %p = emitc.mul %s, %s : (i32, i32) -> i32
    emitc.assign %p : i32 to %at : !emitc.lvalue<i32>
  }
  %0 = emitc.call_opaque "abs"(%i) : (i32) -> i32
  emitc.return %0 : i32
}
// -----
ml_program.global private mutable @weights(dense<1> : tensor<4xi32>) : tensor<4xi32>
func.func @update() -> tensor<4xi32> {
  %0 = ml_program.global_load @weights : tensor<4xi32>
  ml_program.global_store @weights = %0 : tensor<4xi32>
  %1 = ml_program.global_load @weights : tensor<4xi32>
  return %1 : tensor<4xi32>
}
// -----
llvm.func @threads(%p: !llvm.ptr, %n: i32) {
  omp.parallel {
    omp.wsloop {
      omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
        omp.atomic.write %p = %i : !llvm.ptr, i32
        omp.yield
      }
    }
    omp.barrier
    omp.terminator
  }
  llvm.return
}
// -----
llvm.func @slots(%x: i32, %c: i1) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %s = llvm.alloca %one x !llvm.struct<(i32, array<2 x f32>)> : (i32) -> !llvm.ptr
  %f = llvm.getelementptr %s[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, array<2 x f32>)>
  llvm.cond_br %c, ^set, ^get
^set:
  llvm.store %x, %f : i32, !llvm.ptr
  llvm.br ^get
^get:
  %0 = llvm.load %f : !llvm.ptr -> i32
  llvm.return %0 : i32
}
