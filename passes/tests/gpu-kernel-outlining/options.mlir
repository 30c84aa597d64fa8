// RUN: shakedown-opt %s --gpu-launch-sink-index-computations --gpu-kernel-outlining | FileCheck %s
// RUN: shakedown-opt %s --gpu-kernel-outlining='data-layout-str=#dlti.dl_spec<>' | FileCheck %s --check-prefix=LAYOUT
// RUN: not shakedown-opt %s --gpu-kernel-outlining=data-layout-str=32 2>&1 | FileCheck %s --check-prefix=BAD

// LAYOUT: gpu.module @sizes_kernel attributes {dlti.dl_spec = #dlti.dl_spec<>}
// BAD: expected a #dlti.dl_spec

// The size of %other is passed, since asking for it in the kernel would need %other there.
// CHECK: gpu.func @sizes_kernel(%[[USED:.*]]: memref<?xindex>, %[[PASSED:.*]]: index)
// CHECK: %[[ZERO:.*]] = arith.constant 0
// CHECK-NEXT: %[[SIZE:.*]] = memref.dim %[[USED]], %[[ZERO]]
// CHECK-NEXT: memref.store %[[SIZE]], %[[USED]][%[[PASSED]]]
func.func @sizes(%used: memref<?xindex>, %other: memref<?xindex>, %n: index) {
  %zero = arith.constant 0 : index
  %size = memref.dim %used, %zero : memref<?xindex>
  %passed = memref.dim %other, %zero : memref<?xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    memref.store %size, %used[%passed] : memref<?xindex>
    gpu.terminator
  }
  return
}
