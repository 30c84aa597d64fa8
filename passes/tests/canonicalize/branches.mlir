// RUN: shakedown-opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s --check-prefixes=CHECK,NORMAL
// RUN: shakedown-opt %s --allow-unregistered-dialect --canonicalize=region-simplify=aggressive | FileCheck %s --check-prefixes=CHECK,MERGED
// RUN: shakedown-opt %s --allow-unregistered-dialect '--canonicalize=region-simplify=disabled top-down=false'

// CHECK-LABEL: @constant_switch
// CHECK-NEXT: return %arg1
func.func @constant_switch(%a: i32, %b: i32) -> i32 {
  %flag = arith.constant -1 : i8
  cf.switch %flag : i8, [default: ^exit(%a : i32), 255: ^detour]
^detour:
  cf.br ^exit(%b : i32)
^exit(%result: i32):
  return %result : i32
}

// CHECK-LABEL: @diamond
// CHECK-NEXT: arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return
func.func @diamond(%c: i1, %a: i32, %b: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^exit(%a : i32)
^right:
  cf.br ^exit(%b : i32)
^exit(%result: i32):
  return %result : i32
}

// CHECK-LABEL: @dead_counter
// CHECK-NOT: arith.addi
// CHECK: "other.test"
// CHECK-NOT: arith.addi
func.func @dead_counter(%start: i32) {
  cf.br ^loop(%start : i32)
^loop(%count: i32):
  %again = "other.test"() : () -> i1
  %next = arith.addi %count, %start : i32
  cf.cond_br %again, ^loop(%next : i32), ^exit
^exit:
  return
}

// CHECK-LABEL: @unknown_branch_keeps_arguments
// CHECK: ^bb1(%{{.*}}: i32):
func.func @unknown_branch_keeps_arguments(%a: i32) {
  "other.branch"(%a)[^next] : (i32) -> ()
^next(%unused: i32):
  return
}

// CHECK-LABEL: @loop_becomes_unreachable
// CHECK-NEXT: return
func.func @loop_becomes_unreachable(%a: i32) {
  %never = arith.constant false
  cf.cond_br %never, ^head(%a : i32), ^exit
^head(%x: i32):
  %y = arith.addi %x, %a : i32
  cf.br ^tail
^tail:
  "other.use"(%y) : (i32) -> ()
  cf.br ^head(%y : i32)
^exit:
  return
}

// CHECK-LABEL: @endless
// CHECK: cf.br
func.func @endless() {
  cf.br ^ping
^ping:
  cf.br ^pong
^pong:
  cf.br ^ping
}

// CHECK-LABEL: @twins
// NORMAL: cf.cond_br
// MERGED-NEXT: arith.muli
// MERGED-NEXT: return
func.func @twins(%c: i1, %a: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  %0 = arith.muli %a, %a : i32
  return %0 : i32
^right:
  %1 = arith.muli %a, %a : i32
  return %1 : i32
}
