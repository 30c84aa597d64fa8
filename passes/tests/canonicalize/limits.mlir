// RUN: shakedown-opt %s '--canonicalize=max-iterations=1 max-num-rewrites=1' | FileCheck %s --check-prefix=ONCE
// RUN: not shakedown-opt %s '--canonicalize=max-iterations=1 test-convergence' 2>&1 | FileCheck %s --check-prefix=UNFINISHED
// RUN: shakedown-opt %s --test-single-fold | FileCheck %s --check-prefix=FOLDED

// ONCE-NOT: arith.addi
// ONCE: arith.muli
// UNFINISHED: error: 'builtin.module' op did not converge in 1 iterations
// FOLDED: arith.constant 16
// FOLDED-NEXT: return
func.func @chain() -> i32 {
  %two = arith.constant 2 : i32
  %0 = arith.addi %two, %two : i32
  %1 = arith.muli %0, %0 : i32
  return %1 : i32
}
