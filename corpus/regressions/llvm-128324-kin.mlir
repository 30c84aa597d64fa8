// RUN: shakedown-opt %s --canonicalize --cse --sccp --inline --symbol-dce --loop-invariant-code-motion --loop-invariant-subset-hoisting --linalg-fuse-elementwise-ops --gpu-kernel-outlining | FileCheck %s
// RUN: shakedown-opt %s --pass-pipeline='builtin.module(any(test-print-topological-sort))' | FileCheck %s --check-prefix=SORT
// Modules without a name, in the passes that ask ops for theirs.

// CHECK: module {
// CHECK-NEXT: module attributes {gpu.container_module} {
// CHECK: gpu.launch_func @start_kernel::@start_kernel
// CHECK: gpu.module @start_kernel
// CHECK: module @named
// SORT: gpu.barrier {test_to_sort}
// SORT: return {test_sort_index = 0 : i32, test_to_sort}
module {
  module {
    func.func @start(%n: index) {
      gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
        gpu.barrier {test_to_sort}
        gpu.terminator
      }
      return
    }
  }
  module @named {
    func.func @finish() {
      return {test_to_sort}
    }
  }
}
