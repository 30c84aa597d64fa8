#same = affine_map<(d0) -> (d0)>
func.func private @log(i32)
func.func @sum(%buffer: memref<4xi32>, %n: index, %flag: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%partial = %zero) -> (i32) {
    %element = memref.load %buffer[%i] : memref<4xi32>
    %next = arith.addi %partial, %element overflow<nsw> : i32
    scf.yield %next : i32
  }
  cf.cond_br %flag, ^report, ^done(%total : i32)
^report:
  func.call @log(%total) : (i32) -> ()
  %last = affine.load %buffer[symbol(%n) floordiv 2] : memref<4xi32>
  cf.br ^done(%last : i32)
^done(%result: i32):
  return %result : i32
}
func.func @scale(%in: tensor<?xf32>) -> tensor<?xf32> {
  %half = arith.constant 5.0e-01 : f32
  %out = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%in : tensor<?xf32>) {
  ^bb0(%x: f32):
    %y = arith.mulf %x, %half fastmath<nnan> : f32
    linalg.yield %y : f32
  } -> tensor<?xf32>
  "foreign.note"(%out) <{sizes = array<i64: 1, 2>}> {table = dense<[[1, 2]]> : vector<1x2xi8>} : (tensor<?xf32>) -> () loc("a.c":1:2)
  return %out : tensor<?xf32>
}
