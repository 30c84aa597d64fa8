// Seeds for external tools: sparse tensors.
// RUN: mlir-opt %s --sparse-reinterpret-map --sparsification --sparse-vectorization=vl=4
// RUN: mlir-opt %s --stage-sparse-ops --lower-sparse-ops-to-foreach --lower-sparse-foreach-to-scf --sparse-tensor-codegen --sparse-buffer-rewrite --sparse-storage-specifier-to-llvm
// RUN: mlir-opt %s --pre-sparsification-rewrite --sparsification-and-bufferization
#list = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
#rows = #sparse_tensor.encoding<{ map = (i, j) -> (i : dense, j : compressed), posWidth = 32, crdWidth = 16 }>
#columns = #sparse_tensor.encoding<{ map = (i, j) -> (j : dense, i : compressed) }>
#pairs = #sparse_tensor.encoding<{ map = (i, j) -> (i : compressed(nonunique), j : singleton) }>
#blocks = #sparse_tensor.encoding<{ map = (i, j) -> (i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense) }>
#same = affine_map<(i) -> (i)>
func.func @times_vector(%a: tensor<4x6xf32, #rows>, %x: tensor<6xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a, %x : tensor<4x6xf32, #rows>, tensor<6xf32>) outs(%y : tensor<4xf32>) {
  ^bb0(%p: f32, %q: f32, %r: f32):
    %m = arith.mulf %p, %q : f32
    %s = arith.addf %r, %m : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
func.func @union(%a: tensor<8xi32, #list>, %b: tensor<8xi32, #list>) -> tensor<8xi32, #list> {
  %e = tensor.empty() : tensor<8xi32, #list>
  %0 = linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]} ins(%a, %b : tensor<8xi32, #list>, tensor<8xi32, #list>) outs(%e : tensor<8xi32, #list>) {
  ^bb0(%p: i32, %q: i32, %r: i32):
    %s = sparse_tensor.binary %p, %q : i32, i32 to i32 overlap = {
    ^bb0(%u: i32, %v: i32):
      %w = arith.subi %u, %v : i32
      sparse_tensor.yield %w : i32
    } left = identity right = {}
    %t = sparse_tensor.unary %s : i32 to i32 present = {
    ^bb0(%u: i32):
      sparse_tensor.yield %u : i32
    } absent = {}
    linalg.yield %t : i32
  } -> tensor<8xi32, #list>
  return %0 : tensor<8xi32, #list>
}
func.func @convert(%a: tensor<4x6xf32>) -> tensor<4x6xf32, #blocks> {
  %0 = sparse_tensor.convert %a : tensor<4x6xf32> to tensor<4x6xf32, #pairs>
  %1 = sparse_tensor.convert %0 : tensor<4x6xf32, #pairs> to tensor<4x6xf32, #columns>
  %2 = sparse_tensor.convert %1 : tensor<4x6xf32, #columns> to tensor<4x6xf32, #blocks>
  return %2 : tensor<4x6xf32, #blocks>
}
func.func @storage(%a: tensor<4x?xf32, #rows>, %l: index) -> (memref<?xi32>, memref<?xi16>, memref<?xf32>, index, index) {
  %0 = sparse_tensor.positions %a {level = 1 : index} : tensor<4x?xf32, #rows> to memref<?xi32>
  %1 = sparse_tensor.coordinates %a {level = 1 : index} : tensor<4x?xf32, #rows> to memref<?xi16>
  %2 = sparse_tensor.values %a : tensor<4x?xf32, #rows> to memref<?xf32>
  %3 = sparse_tensor.number_of_entries %a : tensor<4x?xf32, #rows>
  %4 = sparse_tensor.lvl %a, %l : tensor<4x?xf32, #rows>
  return %0, %1, %2, %3, %4 : memref<?xi32>, memref<?xi16>, memref<?xf32>, index, index
}
func.func @join(%a: tensor<2x3xf32, #rows>, %b: tensor<2x3xf32>) -> tensor<12xf32, #list> {
  %0 = sparse_tensor.concatenate %a, %b {dimension = 0 : index} : tensor<2x3xf32, #rows>, tensor<2x3xf32> to tensor<4x3xf32, #rows>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<4x3xf32, #rows> into tensor<12xf32, #list>
  return %1 : tensor<12xf32, #list>
}
func.func @fill(%a: tensor<8xf32, #list>) -> tensor<8xf32, #list> {
  %e = bufferization.alloc_tensor() : tensor<8xf32, #list>
  %0 = sparse_tensor.foreach in %a init(%e) : tensor<8xf32, #list>, tensor<8xf32, #list> -> tensor<8xf32, #list> do {
  ^bb0(%i: index, %v: f32, %t: tensor<8xf32, #list>):
    %n = tensor.insert %v into %t[%i] : tensor<8xf32, #list>
    sparse_tensor.yield %n : tensor<8xf32, #list>
  }
  %1 = sparse_tensor.load %0 hasInserts : tensor<8xf32, #list>
  sparse_tensor.print %1 : tensor<8xf32, #list>
  return %1 : tensor<8xf32, #list>
}
func.func @assemble(%p: tensor<2xindex>, %c: tensor<3xindex>, %v: tensor<3xf32>, %file: !llvm.ptr) -> tensor<4x6xf32, #rows> {
  %0 = sparse_tensor.assemble (%p, %c), %v : (tensor<2xindex>, tensor<3xindex>), tensor<3xf32> to tensor<8xf32, #list>
  sparse_tensor.out %0, %file : tensor<8xf32, #list>, !llvm.ptr
  %1 = sparse_tensor.new %file : !llvm.ptr to tensor<4x6xf32, #rows>
  return %1 : tensor<4x6xf32, #rows>
}
func.func @buffers(%n: index, %b: memref<?xindex>, %v: memref<?xf32>) -> memref<?xindex> {
  %0, %size = sparse_tensor.push_back %n, %b, %n : index, memref<?xindex>, index
  sparse_tensor.sort quick_sort %size, %0 jointly %v {perm_map = #same} : memref<?xindex> jointly memref<?xf32>
  return %0 : memref<?xindex>
}
// -----
#list = #sparse_tensor.encoding<{ map = (i) -> (i : compressed) }>
func.func @iterate(%a: tensor<8xf32, #list>, %zero: f32) -> f32 {
  %space = sparse_tensor.extract_iteration_space %a lvls = 0 : tensor<8xf32, #list> -> !sparse_tensor.iter_space<#list, lvls = 0>
  %0 = sparse_tensor.iterate %it in %space iter_args(%sum = %zero) : !sparse_tensor.iter_space<#list, lvls = 0> -> f32 {
    %v = sparse_tensor.extract_value %a at %it : tensor<8xf32, #list>, !sparse_tensor.iterator<#list, lvls = 0>
    %s = arith.addf %sum, %v : f32
    sparse_tensor.yield %s : f32
  }
  return %0 : f32
}
