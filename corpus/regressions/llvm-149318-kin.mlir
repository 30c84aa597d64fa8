// RUN: shakedown-opt %s --canonicalize --cse --sccp --inline --symbol-dce --loop-invariant-code-motion --loop-invariant-subset-hoisting --linalg-fuse-elementwise-ops --allow-unregistered-dialect | FileCheck %s
// Nested symbol references, in the passes that follow references.

// CHECK: module @library
// CHECK-NEXT: func.func nested @reached
// CHECK-NOT: @unreached
// CHECK: gpu.module @device
// CHECK-LABEL: func.func @entry
// CHECK-NEXT: "foreign.refer"() {to = [@library::@reached, @entry::@no_table, @absent::@too]}
// CHECK-NEXT: gpu.launch_func @device::@step
module attributes {gpu.container_module} {
  module @library attributes {sym_visibility = "private"} {
    func.func nested @reached() {
      return
    }
    func.func private @unreached() {
      return
    }
  }
  gpu.module @device {
    gpu.func @step() kernel {
      gpu.return
    }
  }
  func.func @entry(%n: index) {
    "foreign.refer"() {to = [@library::@reached, @entry::@no_table, @absent::@too]} : () -> ()
    gpu.launch_func @device::@step blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
