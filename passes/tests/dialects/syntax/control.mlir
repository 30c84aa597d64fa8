module {
  func.func private @declared(i32 {some.note}) -> (i32 {some.note = 1 : i64})
  func.func @calls(%arg0: i32) -> i32 attributes {no_inline} {
    %0 = call @declared(%arg0) {no_inline} : (i32) -> i32
    %1 = constant @declared : (i32) -> i32
    %2 = call_indirect %1(%0) : (i32) -> i32
    return %2 : i32
  }
  module @inner attributes {some.note} {
    func.func nested @declared()
  }
}
// -----
module {
  func.func @branches(%arg0: i1, %arg1: i8) -> i8 {
    cf.assert %arg0, "must hold"
    cf.cond_br %arg0 weights([3, 1]), ^bb1(%arg1 : i8), ^bb2
  ^bb1(%0: i8):
    cf.switch %0 : i8, [
      default: ^bb2,
      -1: ^bb4(%arg1 : i8),
      7: ^bb3
    ]
  ^bb2:
    %1 = ub.poison : i8
    %2 = builtin.unrealized_conversion_cast %1, %arg0 : i8, i1 to i8
    cf.br ^bb4(%2 : i8)
  ^bb3:
    ub.unreachable
  ^bb4(%3: i8):
    return %3 : i8
  }
}
// -----
module {
  func.func @choices(%arg0: i1, %arg1: index, %arg2: f32) {
    %0 = scf.if %arg0 -> (f32) {
      scf.yield %arg2 : f32
    } else {
      scf.yield %arg2 : f32
    }
    %1 = scf.index_switch %arg1 -> f32
    case 4 {
      scf.yield %0 : f32
    }
    default {
      scf.yield %arg2 : f32
    }
    scf.index_switch %arg1
    default {
      scf.yield
    }
    %2 = scf.execute_region -> (f32) no_inline {
      cf.br ^bb1
    ^bb1:
      scf.yield %1 : f32
    }
    return
  }
}
// -----
module {
  func.func @loops(%arg0: i1, %arg1: i16, %arg2: f32) {
    %0 = scf.for unsigned %arg3 = %arg1 to %arg1 step %arg1 iter_args(%arg4 = %arg2) -> (f32) : i16 {
      scf.yield %arg4 : f32
    }
    %1 = scf.while (%arg3 = %0) : (f32) -> i16 {
      scf.condition(%arg0) %arg1 : i16
    } do {
    ^bb0(%arg3: i16):
      scf.yield %arg2 : f32
    } attributes {some.note}
    return
  }
}
// -----
module {
  func.func @reduction(%arg0: index, %arg1: f32) {
    %0 = scf.parallel (%arg2) = (%arg0) to (%arg0) step (%arg0) init (%arg1) -> f32 {
      scf.reduce(%arg1 : f32) {
      ^bb0(%arg3: f32, %arg4: f32):
        scf.reduce.return %arg4 : f32
      }
    }
    return
  }
}
// -----
module {
  func.func @threads(%arg0: index, %arg1: tensor<8xf32>, %arg2: tensor<f32>) {
    %0 = scf.forall (%arg3) in (8) shared_outs(%arg4 = %arg1) -> (tensor<8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg2 into %arg4[%arg3] [1] [1] : tensor<f32> into tensor<8xf32>
      }
    }
    scf.forall (%arg3, %arg4) = (1, %arg0) to (%arg0, 9) step (2, 1) {
    }
    return
  }
}
