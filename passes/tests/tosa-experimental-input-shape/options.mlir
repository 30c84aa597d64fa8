// RUN: shakedown-opt %s --pass-pipeline='builtin.module(func.func(tosa-experimental-input-shape{args=arg0:3,arg1:}))' | FileCheck %s
// RUN: not shakedown-opt %s --tosa-experimental-input-shape=args=0:3 2>&1 | FileCheck %s --check-prefix=UNREADABLE
// RUN: not shakedown-opt %s --tosa-experimental-input-shape=args=arg0:0 2>&1 | FileCheck %s --check-prefix=UNREADABLE
// RUN: not shakedown-opt %s --tosa-experimental-input-shape=args=arg0:3x 2>&1 | FileCheck %s --check-prefix=UNREADABLE
// RUN: not shakedown-opt %s --tosa-experimental-input-shape=args=arg0:3,arg0:4 2>&1 | FileCheck %s --check-prefix=TWICE

// CHECK: @shapes(tensor<3xf32>, tensor<f32>)
// UNREADABLE: expected a shape as in arg0:2x16
// TWICE: cannot give arg0 of type 'tensor<3xf32>' the shape of 'tensor<4xf32>'
func.func private @shapes(tensor<?xf32>, tensor<*xf32>)
