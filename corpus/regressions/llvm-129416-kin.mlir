// RUN: shakedown-opt %s --canonicalize --cse --sccp --inline --symbol-dce --loop-invariant-code-motion --loop-invariant-subset-hoisting --linalg-fuse-elementwise-ops | FileCheck %s
// Destinations with no tied result, in the passes that erase, merge, move or retype such ops. All must stay.

// CHECK-LABEL: @writes_without_results
// CHECK: scf.for
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.transpose
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.generic
func.func @writes_without_results(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %x: f32, %n: index, %m: index) {
  %vague = memref.cast %a : memref<2x2xf32> to memref<?x2xf32>
  scf.for %i = %n to %m step %n {
    linalg.fill ins(%x : f32) outs(%vague : memref<?x2xf32>)
    linalg.transpose ins(%b : memref<2x2xf32>) outs(%a : memref<2x2xf32>) permutation = [1, 0]
    linalg.fill ins(%x : f32) outs(%vague : memref<?x2xf32>)
    linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
        outs(%b : memref<2x2xf32>) {
    ^bb0(%old: f32):
      linalg.yield %x : f32
    }
  }
  return
}
