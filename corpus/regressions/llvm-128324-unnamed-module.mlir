// RUN: not shakedown-opt %s -test-print-topological-sort 2>&1 | FileCheck %s --check-prefix=MODULE
// RUN: shakedown-opt %s --pass-pipeline='builtin.module(func.func(test-print-topological-sort))' | FileCheck %s
// After llvm-project issue 128324: the op that a pass runs on need not be a symbol.
// The sizes of the mfma stand in its dictionary, as they did before MLIR 22.

// MODULE: :1: error: 'builtin.module' op trying to schedule pass
// CHECK: amdgpu.mfma 32x32x2 %arg0 * %arg0 + %arg1 {test_sort_index = 0 : i32, test_to_sort} blgp = none
module {
  func.func @accumulate(%x: f32, %sum: vector<16xf32>) -> vector<16xf32> {
    %next = amdgpu.mfma %x * %x + %sum {
      m = 32 : i32, n = 32 : i32, k = 2 : i32, blocks = 1 : i32, test_to_sort
    } blgp = none : f32, f32, vector<16xf32>
    return %next : vector<16xf32>
  }
}
