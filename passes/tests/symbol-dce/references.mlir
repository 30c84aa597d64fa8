// RUN: shakedown-opt %s --symbol-dce --allow-unregistered-dialect | FileCheck %s
// RUN: not shakedown-opt %s '--pass-pipeline=builtin.module(func.func(symbol-dce))' --allow-unregistered-dialect 2>&1 | FileCheck %s --check-prefix=MISPLACED

// MISPLACED: 'func.func' op was scheduled to run under symbol-dce, but does not define a symbol table

// CHECK-NOT: @dead
// CHECK: func.func private @called
// CHECK-NOT: @dead
// CHECK: module @inner
// CHECK-NOT: @dead
// CHECK: func.func nested @named_from_outside
// CHECK-NOT: @dead
// CHECK: func.func private @in_opaque_attribute
// CHECK: sym_name = "unknown_symbol"
func.func private @dead_ping() {
  call @dead_pong() : () -> ()
  return
}
func.func private @dead_pong() {
  call @dead_ping() : () -> ()
  return
}
func.func private @called()
memref.global "private" @dead_global : memref<i32>
module @inner attributes {sym_visibility = "private"} {
  func.func nested @dead_neighbour()
  func.func nested @named_from_outside()
}
func.func private @in_opaque_attribute()
"other.symbol"() {sym_name = "unknown_symbol", sym_visibility = "private"} : () -> ()
func.func @main() {
  call @called() : () -> ()
  "other.use"() {a = [@inner::@named_from_outside], b = #other.reference<@in_opaque_attribute>} : () -> ()
  return
}
