// RUN: shakedown-opt %s --gpu-kernel-outlining --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: module attributes {gpu.container_module}
// CHECK: gpu.launch_func @scale_kernel::@scale_kernel {{.*}} args(%arg0 : memref<?xf32>, %arg1 : f32)
// CHECK: gpu.module @scale_kernel
// CHECK-NEXT: gpu.func @scale_kernel(%[[DATA:.*]]: memref<?xf32>, %[[FACTOR:.*]]: f32) kernel
// CHECK-SAME: known_block_size = array<i32: 4, 4, 4>, known_grid_size = array<i32: 4, 4, 4>
// CHECK: %[[THREAD:.*]] = gpu.thread_id x
// CHECK: %[[OLD:.*]] = memref.load %[[DATA]][%[[THREAD]]]
// CHECK-NEXT: arith.mulf %[[OLD]], %[[FACTOR]]
// CHECK: gpu.return
func.func @scale(%data: memref<?xf32>, %factor: f32) {
  %n = arith.constant 4 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %old = memref.load %data[%tx] : memref<?xf32>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %data[%tx] : memref<?xf32>
    gpu.terminator
  }
  return
}

// -----

// CHECK: %[[FIRST:.*]] = gpu.launch_func async @twice_kernel::@twice_kernel
// CHECK-NEXT: gpu.launch_func async [%[[FIRST]]] @twice_kernel_0::@twice_kernel
// CHECK: gpu.func @twice_kernel() workgroup(%{{.*}}: memref<8xf32, 3>) private(%{{.*}}: memref<1xf32, 5>) kernel {
// CHECK: gpu.module @twice_kernel_0
// CHECK: cf.cond_br
// CHECK: gpu.return
// CHECK: gpu.return
func.func @twice(%n: index, %which: i1) {
  %first = gpu.launch async blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n)
      workgroup(%shared: memref<8xf32, 3>) private(%own: memref<1xf32, 5>) {
    gpu.terminator
  }
  %second = gpu.launch async [%first] blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    cf.cond_br %which, ^left, ^right
  ^left:
    gpu.terminator
  ^right:
    gpu.terminator
  }
  return
}

// -----

// The kernel gives way to a symbol that has its name.
// CHECK: gpu.launch_func @main_kernel_0::@main_kernel_0
// CHECK: gpu.module @main_kernel_0
// CHECK-NEXT: gpu.func @main_kernel_0
// CHECK: func.func private @main_kernel
// CHECK: memref.global "private" constant @table
// CHECK-NEXT: }
memref.global "private" constant @table : memref<2xi8> = dense<[1, 2]>
func.func private @main_kernel() {
  %table = memref.get_global @table : memref<2xi8>
  call @main_kernel() : () -> ()
  return
}
func.func @main(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call @main_kernel() : () -> ()
    gpu.terminator
  }
  return
}

// -----

// CHECK: gpu.module @device
// CHECK-NEXT: func.func private @helper()
// CHECK-NEXT: gpu.func @step()
// CHECK-NOT: func.func private @helper
// CHECK: func.func @into_existing
// CHECK-NEXT: gpu.launch_func @device::@step
func.func private @helper()
gpu.module @device {
  func.func private @helper()
}
func.func @into_existing(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@device) function(@step) {
    func.call @helper() : () -> ()
    gpu.terminator
  }
  return
}

// -----

func.func private @helper()
gpu.module @device {
  func.func private @helper(i32)
}
func.func @name_is_taken(%n: index) {
  // expected-error @below {{needs @helper, but its kernel's module has a different symbol of that name}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) module(@device) {
    func.call @helper() : () -> ()
    gpu.terminator
  }
  return
}
