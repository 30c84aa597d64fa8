// RUN: shakedown-opt %s --canonicalize --cse --sccp --inline --symbol-dce --loop-invariant-code-motion --loop-invariant-subset-hoisting --linalg-fuse-elementwise-ops --gpu-kernel-outlining | FileCheck %s
// RUN: shakedown-opt %s --pass-pipeline='builtin.module(func.func(test-print-topological-sort,canonicalize,cse,sccp,convert-scf-to-cf))'
// Declarations, in the passes that look into functions or copy them.

// CHECK-NOT: @never_called
// CHECK: func.func private @external(index) -> index
// CHECK-LABEL: func.func @entry
// CHECK-NEXT: call @external
// CHECK: gpu.module @entry_kernel
// CHECK: func.func private @external(index) -> index
func.func private @never_called()
func.func private @external(index) -> index
func.func @entry(%size: index) {
  %n = call @external(%size) : (index) -> index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %ignored = func.call @external(%tx) : (index) -> index
    gpu.terminator
  }
  return
}
