// RUN: shakedown-opt %s --cse | FileCheck %s

// CHECK-LABEL: @loads
// CHECK-NEXT: %[[BEFORE:.*]] = memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: %[[AFTER:.*]] = memref.load
// CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @loads(%m: memref<i32>, %other: memref<i32>, %x: i32) -> (i32, i32, i32) {
  %0 = memref.load %m[] : memref<i32>
  %1 = memref.load %m[] : memref<i32>
  memref.store %x, %other[] : memref<i32>
  %2 = memref.load %m[] : memref<i32>
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: @allocations
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: memref.alloc
func.func @allocations() -> (memref<i32>, memref<i32>) {
  %0 = memref.alloc() : memref<i32>
  %1 = memref.alloc() : memref<i32>
  return %0, %1 : memref<i32>, memref<i32>
}
