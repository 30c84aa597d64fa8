// RUN: shakedown-opt %s --gpu-kernel-outlining --split-input-file --verify-diagnostics --allow-unregistered-dialect
// After llvm-project issue 149318: a symbol reference in a kernel need not be flat.

func.func @launch_in_launch(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    scf.for %i = %bx to %n step %gx {
      // expected-error @below {{runs inside another launch}}
      gpu.launch blocks(%b0, %b1, %b2) in (%g0 = %n, %g1 = %n, %g2 = %n) threads(%t0, %t1, %t2) in (%s0 = %n, %s1 = %n, %s2 = %n) {
        gpu.terminator
      }
    }
    gpu.terminator
  }
  return
}

// -----

// The inner launch is behind a call, here of the function that holds it.
func.func @launches_itself(%n: index) {
  // expected-error @below {{runs inside another launch}}
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    func.call @launches_itself(%tx) : (index) -> ()
    gpu.terminator
  }
  return
}

// -----

module attributes {gpu.container_module} {
  gpu.module @device {
    gpu.func @step() kernel {
      gpu.return
    }
  }
  func.func @outlined_already(%n: index) {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
      // expected-error @below {{has the nested reference '@device::@step'}}
      gpu.launch_func @device::@step blocks in (%n, %n, %n) threads in (%n, %n, %n)
      gpu.terminator
    }
    return
  }
}

// -----

// A reference that meant nothing before means nothing after.
func.func @dangling(%n: index) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    "foreign.refer"() {flat = @absent, nested = @absent::@too} : () -> ()
    gpu.terminator
  }
  return
}
