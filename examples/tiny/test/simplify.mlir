// RUN: tiny-opt %s --tiny-simplify | FileCheck %s

// CHECK-LABEL: @twice
// CHECK-NEXT: tiny.rotate %arg0 by 12 : i32
func.func @twice(%x: i32) -> i32 {
  %0 = tiny.rotate %x by 20 : i32
  %1 = tiny.rotate %0 by 24 : i32
  return %1 : i32
}
