// The least that the planted fault nested-symbol needs. Without it, the pass refuses.
// RUN: shakedown-opt %s --gpu-kernel-outlining --verify-diagnostics
func.func @nested(%n: index) {
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    // expected-error@+1 {{runs inside another launch}}
    gpu.launch blocks(%m, %o, %p) in (%q = %n, %r = %n, %s = %n) threads(%t, %u, %v) in (%w = %n, %x = %n, %y = %n) {
      gpu.terminator
    }
    gpu.terminator
  }
  return
}
