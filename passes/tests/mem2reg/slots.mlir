// RUN: shakedown-opt %s --mem2reg --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @loop
// CHECK-NEXT: cf.br ^bb1(%arg0 : i32)
// CHECK-NEXT: ^bb1(%[[X:.*]]: i32):
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[X]], %[[X]]
// CHECK-NEXT: cf.cond_br %arg1, ^bb1(%[[NEXT]] : i32), ^bb2
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: return %[[NEXT]]
func.func @loop(%start: i32, %again: i1) -> i32 {
  %slot = memref.alloca() : memref<i32>
  %never_read = memref.alloca() : memref<i32>
  memref.store %start, %slot[] : memref<i32>
  cf.br ^head
^head:
  %x = memref.load %slot[] : memref<i32>
  %next = arith.addi %x, %x : i32
  memref.store %next, %slot[] : memref<i32>
  memref.store %next, %never_read[] : memref<i32>
  cf.cond_br %again, ^head, ^exit
^exit:
  %result = memref.load %slot[] : memref<i32>
  return %result : i32
}

// CHECK-LABEL: @sometimes_undefined
// CHECK-NEXT: %[[POISON:.*]] = ub.poison : i32
// CHECK-NEXT: cf.cond_br %arg1, ^bb1, ^bb2(%[[POISON]] : i32)
// CHECK: cf.br ^bb2(%arg0 : i32)
func.func @sometimes_undefined(%x: i32, %c: i1) -> i32 {
  %slot = memref.alloca() : memref<i32>
  cf.cond_br %c, ^store, ^exit
^store:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^exit
^exit:
  %result = memref.load %slot[] : memref<i32>
  return %result : i32
}

// CHECK-LABEL: @unreachable_edge
// CHECK-NOT: memref.
func.func @unreachable_edge(%x: i32, %c: i1) -> i32 {
  %slot = memref.alloca() : memref<i32>
  cf.cond_br %c, ^store, ^exit
^store:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^exit
^nowhere:
  %early = memref.load %slot[] : memref<i32>
  memref.store %early, %slot[] : memref<i32>
  cf.br ^exit
^exit:
  %result = memref.load %slot[] : memref<i32>
  return %result : i32
}

// CHECK-LABEL: @address_in_a_slot
// CHECK-NEXT: return %arg0
func.func @address_in_a_slot(%x: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %outer = memref.alloca() : memref<memref<i32>>
  memref.store %inner, %outer[] : memref<memref<i32>>
  %address = memref.load %outer[] : memref<memref<i32>>
  memref.store %x, %address[] : memref<i32>
  %result = memref.load %inner[] : memref<i32>
  return %result : i32
}

// CHECK-LABEL: @refused
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: memref.alloca
func.func @refused(%x: i32, %c: i1) -> i32 {
  %escapes = memref.alloca() : memref<i32>
  %in_region = memref.alloca() : memref<i32>
  %unknown_join = memref.alloca() : memref<i32>
  "other.use"(%escapes) : (memref<i32>) -> ()
  scf.if %c { memref.store %x, %in_region[] : memref<i32> }
  "other.branch"()[^store, ^exit] : () -> ()
^store:
  memref.store %x, %unknown_join[] : memref<i32>
  cf.br ^exit
^exit:
  %result = memref.load %unknown_join[] : memref<i32>
  return %result : i32
}
