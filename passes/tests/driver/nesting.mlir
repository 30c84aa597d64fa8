// RUN: shakedown-opt %s '--pass-pipeline=builtin.module(func.func(cse))' | FileCheck %s --check-prefix=OUTER
// RUN: shakedown-opt %s -p 'builtin.module(builtin.module(any(cse)))' | FileCheck %s --check-prefix=INNER
// RUN: shakedown-opt %s -cse -canonicalize=top-down=0 --dump-pass-pipeline 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: not shakedown-opt %s '--pass-pipeline=any(func.func(arith.addi(cse)))' 2>&1 | FileCheck %s --check-prefix=OPEN
// RUN: not shakedown-opt %s '--pass-pipeline=func.func(cse)' 2>&1 | FileCheck %s --check-prefix=ROOT

// OUTER-LABEL: @outer
// OUTER-NEXT: return
// OUTER-LABEL: @inner
// OUTER-NEXT: arith.addi

// INNER-LABEL: @outer
// INNER-NEXT: arith.addi
// INNER-LABEL: @inner
// INNER-NEXT: return

// DUMP: builtin.module(cse,canonicalize{max-iterations=10 {{.*}} top-down=false})
// OPEN: nesting.mlir:22:{{[0-9]+}}: error: {{.*}}not marked as 'IsolatedFromAbove'
// ROOT: can't run 'func.func' pass manager on 'builtin.module' op

func.func @outer(%x: i32) {
  %0 = arith.addi %x, %x : i32
  return
}
module {
  func.func @inner(%x: i32) {
    %0 = arith.addi %x, %x : i32
    return
  }
}
