// The lowering left a vector.store that does not verify.
// RUN: shakedown-opt %s --lower-affine --verify-each=false --verify-diagnostics
func.func @store(%vector: vector<2xi32>, %buffer: memref<i32>) {
  // expected-error@+1 {{requires a buffer of its vector's rank}}
  affine.vector_store %vector, %buffer[] : memref<i32>, vector<2xi32>
  return
}
