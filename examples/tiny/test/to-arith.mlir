// RUN: tiny-opt %s --convert-tiny-to-arith | FileCheck %s

// CHECK-LABEL: @wide
// CHECK: arith.shli
// CHECK: arith.shrui
// CHECK: arith.ori
func.func @wide(%x: i64) -> i64 {
  %0 = tiny.rotate %x by 24 : i64
  return %0 : i64
}
