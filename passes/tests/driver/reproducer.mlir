// RUN: shakedown-opt %s --run-reproducer | FileCheck %s

// CHECK-NOT: @unused
// CHECK: @kept
func.func private @unused()
func.func @kept() {
  return
}

{-#
  external_resources: {
    mlir_reproducer: {
      pipeline: "builtin.module(symbol-dce)",
      disable_threading: true,
      verify_each: true
    }
  }
#-}
