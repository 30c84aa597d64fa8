// The least that the planted fault unnamed-module needs. Without it, the pass is not scheduled.
// RUN: shakedown-opt %s --test-print-topological-sort --verify-diagnostics
// expected-error@+1 {{trying to schedule pass}}
module {
}
