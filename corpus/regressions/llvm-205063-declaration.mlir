// RUN: shakedown-opt %s -tosa-experimental-input-shape | FileCheck %s --check-prefix=NOTHING
// RUN: shakedown-opt %s --tosa-experimental-input-shape=args=arg0:5x7 | FileCheck %s
// After llvm-project issue 205063: a function need not have a body.

// NOTHING: func.func private @declared(tensor<?x7xi8>) -> tensor<?x7xi8>
// CHECK: func.func private @declared(tensor<5x7xi8>) -> tensor<?x7xi8>
func.func private @declared(tensor<?x7xi8>) -> tensor<?x7xi8>

// CHECK: func.func @defined(%arg0: tensor<5x7xi8>, %arg1: i32) -> i32
func.func @defined(%unused: tensor<?x?xi8>, %x: i32) -> i32 {
  %limit = emitc.literal "INT_MAX" : i32
  %sum = emitc.add %limit, %x : (i32, i32) -> i32
  return %sum : i32
}
