// Seeds for external tools: SPIR-V, and GPU kernels that convert to it.
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.SpecConstant @size = 4 : i32
  spirv.GlobalVariable @words bind(0, 1) {aliased} : !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>
  spirv.GlobalVariable @quads bind(0, 1) {aliased} : !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<4xf32>, stride=16> [0])>, StorageBuffer>
  spirv.GlobalVariable @plain : !spirv.ptr<!spirv.struct<(i32, f32)>, Uniform>
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %i = spirv.mlir.referenceof @size : i32
    %base = spirv.mlir.addressof @quads : !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<4xf32>, stride=16> [0])>, StorageBuffer>
    %at = spirv.AccessChain %base[%zero, %i] : !spirv.ptr<!spirv.struct<(!spirv.rtarray<vector<4xf32>, stride=16> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<vector<4xf32>, StorageBuffer>
    %v = spirv.Load "StorageBuffer" %at : vector<4xf32>
    spirv.Store "StorageBuffer" %at, %v : vector<4xf32>
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 4, 1, 1
}
// -----
spirv.module Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  spirv.func @step(%a: i32) -> i32 "Inline" {
    %one = spirv.Constant 1 : i32
    %0 = spirv.IAdd %a, %one : i32
    spirv.ReturnValue %0 : i32
  }
  spirv.func @kernel(%n: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0), StorageBuffer>}) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [4, 1, 1]>} {
    %cell = spirv.Variable : !spirv.ptr<i32, Function>
    spirv.mlir.loop {
      spirv.Branch ^head(%n : i32)
    ^head(%i: i32):
      %more = spirv.SLessThan %i, %n : i32
      spirv.BranchConditional %more, ^next, ^done
    ^next:
      %j = spirv.FunctionCall @step(%i) : (i32) -> i32
      spirv.Store "Function" %cell, %j : i32
      spirv.Branch ^head(%j : i32)
    ^done:
      spirv.mlir.merge
    }
    spirv.Return
  }
}
// -----
func.func @selection(%c: i1, %a: f32, %b: f32, %cell: !spirv.ptr<f32, Function>) {
  spirv.mlir.selection {
    spirv.BranchConditional %c, ^yes, ^no
  ^yes:
    spirv.Store "Function" %cell, %a : f32
    spirv.Branch ^done
  ^no:
    spirv.Store "Function" %cell, %b : f32
    spirv.Branch ^done
  ^done:
    spirv.mlir.merge
  }
  return
}
func.func @composites(%v: vector<2xf32>, %x: f32) -> (f32, vector<3xf32>) {
  %0 = spirv.CompositeInsert %x, %v[0 : i32] : f32 into vector<2xf32>
  %1 = spirv.CompositeInsert %x, %0[1 : i32] : f32 into vector<2xf32>
  %2 = spirv.CompositeConstruct %x, %x : (f32, f32) -> vector<2xf32>
  %3 = spirv.CompositeExtract %2[1 : i32] : vector<2xf32>
  %4 = spirv.VectorShuffle [0 : i32, 3 : i32, 1 : i32] %1, %2 : vector<2xf32>, vector<2xf32> -> vector<3xf32>
  return %3, %4 : f32, vector<3xf32>
}
func.func @integers(%a: i32) -> (i64, !spirv.struct<(i32, i32)>, f32) {
  %c = spirv.Constant 3 : i32
  %0 = spirv.UMod %a, %c : i32
  %1 = spirv.ShiftLeftLogical %0, %c : i32, i32
  %2 = spirv.BitFieldSExtract %1, %c, %c : i32, i32, i32
  %3 = spirv.SConvert %2 : i32 to i64
  %4 = spirv.UMulExtended %2, %c : !spirv.struct<(i32, i32)>
  %5 = spirv.Bitcast %2 : i32 to f32
  return %3, %4, %5 : i64, !spirv.struct<(i32, i32)>, f32
}
// -----
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.4, [Shader, Int8, Int64, Float16, GroupNonUniformArithmetic, GroupNonUniformShuffle], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<subgroup_size = 32>>} {
  gpu.module @kernels {
    gpu.func @sum(%m: memref<8xf32, #spirv.storage_class<StorageBuffer>>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
      %i = gpu.thread_id x
      %v = memref.load %m[%i] : memref<8xf32, #spirv.storage_class<StorageBuffer>>
      %s = gpu.subgroup_reduce add %v : (f32) -> f32
      gpu.barrier
      memref.store %s, %m[%i] : memref<8xf32, #spirv.storage_class<StorageBuffer>>
      gpu.return
    }
  }
  func.func @narrow(%m: memref<8xi8, #spirv.storage_class<StorageBuffer>>, %i: index) -> vector<4xi8> {
    %v = memref.load %m[%i] : memref<8xi8, #spirv.storage_class<StorageBuffer>>
    %w = memref.atomic_rmw addi %v, %m[%i] : (i8, memref<8xi8, #spirv.storage_class<StorageBuffer>>) -> i8
    memref.store %w, %m[%i] : memref<8xi8, #spirv.storage_class<StorageBuffer>>
    %0 = vector.load %m[%i] : memref<8xi8, #spirv.storage_class<StorageBuffer>>, vector<4xi8>
    return %0 : vector<4xi8>
  }
}
