module {
  func.func @integers(%arg0: i32, %arg1: i32, %arg2: vector<2xi8>) {
    %0 = arith.addi %arg0, %arg1 overflow<nsw, nuw> : i32
    %1 = arith.subi %arg0, %arg1 overflow<nsw, nuw> : i32
    %2 = arith.muli %arg2, %arg2 overflow<nuw> : vector<2xi8>
    %3 = arith.shli %arg2, %arg2 overflow<nuw> : vector<2xi8>
    %4 = arith.shrui %arg0, %arg1 exact : i32
    %5 = arith.shrsi %arg0, %arg1 exact : i32
    %6 = arith.divui %arg0, %arg1 exact : i32
    %7 = arith.divsi %arg0, %arg1 exact : i32
    %8 = arith.ceildivui %arg0, %arg1 : i32
    %9 = arith.ceildivsi %arg0, %arg1 : i32
    %10 = arith.floordivsi %arg0, %arg1 : i32
    %11 = arith.remui %arg0, %arg1 : i32
    %12 = arith.remsi %arg0, %arg1 : i32
    %13 = arith.andi %arg0, %arg1 : i32
    %14 = arith.ori %arg0, %arg1 : i32
    %15 = arith.xori %arg0, %arg1 : i32
    %16 = arith.maxsi %arg0, %arg1 : i32
    %17 = arith.maxui %arg0, %arg1 : i32
    %18 = arith.minsi %arg0, %arg1 : i32
    %19 = arith.minui %arg0, %arg1 : i32
    %20:2 = arith.addui_extended %arg2, %arg2 : vector<2xi8>, vector<2xi1>
    %21:2 = arith.mulsi_extended %arg0, %arg1 : i32
    %22:2 = arith.mului_extended %arg0, %arg1 : i32
    return
  }
}
// -----
module {
  func.func @floats(%arg0: f32, %arg1: f32, %arg2: tensor<?xf16>) {
    %0 = arith.negf %arg2 fastmath<fast> : tensor<?xf16>
    %1 = arith.addf %arg0, %arg1 fastmath<nnan, ninf> : f32
    %2 = arith.subf %arg0, %arg1 fastmath<nnan, ninf> : f32
    %3 = arith.mulf %arg0, %arg1 : f32
    %4 = arith.divf %arg0, %arg1 : f32
    %5 = arith.remf %arg0, %arg1 : f32
    %6 = arith.maximumf %arg0, %arg1 : f32
    %7 = arith.minimumf %arg0, %arg1 : f32
    %8 = arith.maxnumf %arg0, %arg1 : f32
    %9 = arith.minnumf %arg0, %arg1 : f32
    return
  }
}
// -----
module {
  func.func @choices(%arg0: index, %arg1: tensor<3xf32>) {
    %0 = arith.constant dense<[5.000000e-01, 1.000000e+00, -2.000000e+00]> : tensor<3xf32>
    %1 = arith.constant -7 : index
    %2 = arith.cmpf uge, %0, %arg1 : tensor<3xf32>
    %3 = arith.cmpi slt, %1, %arg0 : index
    %4 = arith.select %2, %0, %arg1 : tensor<3xi1>, tensor<3xf32>
    %5 = arith.select %3, %0, %arg1 : tensor<3xf32>
    return
  }
}
// -----
module {
  func.func @casts(%arg0: i32, %arg1: f32, %arg2: f4E2M1FN, %arg3: f8E8M0FNU, %arg4: memref<2xi32>, %arg5: tensor<4xi8>) {
    %0 = arith.extsi %arg5 : tensor<4xi8> to tensor<4xi64>
    %1 = arith.extui %arg5 : tensor<4xi8> to tensor<4xi64>
    %2 = arith.trunci %arg0 overflow<nsw> : i32 to i1
    %3 = arith.extf %arg1 fastmath<contract> : f32 to f64
    %4 = arith.truncf %arg1 toward_zero : f32 to bf16
    %5 = arith.scaling_extf %arg2, %arg3 : f4E2M1FN, f8E8M0FNU to f32
    %6 = arith.scaling_truncf %arg1, %arg3 upward : f32, f8E8M0FNU to f4E2M1FN
    %7 = arith.sitofp %arg0 : i32 to f16
    %8 = arith.uitofp %arg0 : i32 to f16
    %9 = arith.fptosi %arg1 : f32 to i8
    %10 = arith.fptoui %arg1 : f32 to i8
    %11 = arith.index_cast %arg4 : memref<2xi32> to memref<2xindex>
    %12 = arith.index_castui %arg0 : i32 to index
    %13 = arith.bitcast %arg1 : f32 to i32
    return
  }
}
// -----
module {
  func.func @indices(%arg0: index, %arg1: index) {
    %0 = index.add %arg0, %arg1
    %1 = index.sub %arg0, %arg1
    %2 = index.mul %arg0, %arg1
    %3 = index.divs %arg0, %arg1
    %4 = index.divu %arg0, %arg1
    %5 = index.ceildivs %arg0, %arg1
    %6 = index.ceildivu %arg0, %arg1
    %7 = index.floordivs %arg0, %arg1
    %8 = index.rems %arg0, %arg1
    %9 = index.remu %arg0, %arg1
    %10 = index.maxs %arg0, %arg1
    %11 = index.maxu %arg0, %arg1
    %12 = index.mins %arg0, %arg1
    %13 = index.minu %arg0, %arg1
    %14 = index.shl %arg0, %arg1
    %15 = index.shrs %arg0, %arg1
    %16 = index.shru %arg0, %arg1
    %17 = index.and %arg0, %arg1
    %18 = index.or %arg0, %arg1
    %19 = index.xor %arg0, %arg1
    %20 = index.cmp ule(%arg0, %arg1)
    %21 = index.casts %arg0 : index to i16
    %22 = index.castu %21 : i16 to index
    %23 = index.sizeof
    %24 = index.constant -9
    %25 = index.bool.constant true
    return
  }
}
// -----
module {
  func.func @unary_math(%arg0: f32, %arg1: vector<2xf64>) {
    %0 = math.absf %arg0 : f32
    %1 = math.ceil %arg0 : f32
    %2 = math.floor %arg0 : f32
    %3 = math.round %arg0 : f32
    %4 = math.roundeven %arg0 : f32
    %5 = math.trunc %arg0 : f32
    %6 = math.sqrt %arg0 : f32
    %7 = math.acos %arg0 : f32
    %8 = math.acosh %arg0 : f32
    %9 = math.asin %arg0 : f32
    %10 = math.asinh %arg0 : f32
    %11 = math.atan %arg0 : f32
    %12 = math.atanh %arg0 : f32
    %13 = math.cbrt %arg0 : f32
    %14 = math.cos %arg0 : f32
    %15 = math.cosh %arg1 fastmath<afn> : vector<2xf64>
    %16 = math.erf %arg1 fastmath<afn> : vector<2xf64>
    %17 = math.erfc %arg1 fastmath<afn> : vector<2xf64>
    %18 = math.exp %arg1 fastmath<afn> : vector<2xf64>
    %19 = math.exp2 %arg1 fastmath<afn> : vector<2xf64>
    %20 = math.expm1 %arg1 fastmath<afn> : vector<2xf64>
    %21 = math.log %arg1 fastmath<afn> : vector<2xf64>
    %22 = math.log10 %arg1 fastmath<afn> : vector<2xf64>
    %23 = math.log1p %arg1 fastmath<afn> : vector<2xf64>
    %24 = math.log2 %arg1 fastmath<afn> : vector<2xf64>
    %25 = math.rsqrt %arg1 fastmath<afn> : vector<2xf64>
    %26 = math.sin %arg1 fastmath<afn> : vector<2xf64>
    %27 = math.sinh %arg1 fastmath<afn> : vector<2xf64>
    %28 = math.tan %arg1 fastmath<afn> : vector<2xf64>
    %29 = math.tanh %arg1 fastmath<afn> : vector<2xf64>
    return
  }
}
// -----
module {
  func.func @other_math(%arg0: f32, %arg1: f32, %arg2: i16) {
    %0 = math.copysign %arg0, %arg1 : f32
    %1 = math.atan2 %arg0, %arg1 : f32
    %2 = math.powf %arg0, %arg1 : f32
    %3 = math.fma %arg0, %arg1, %arg0 : f32
    %4 = math.clampf %arg0 to [%arg1, %arg1] : f32
    %5:2 = math.sincos %arg0 : f32
    %6 = math.fpowi %arg0, %arg2 : f32, i16
    %7 = math.ipowi %arg2, %arg2 : i16
    %8 = math.isfinite %arg0 : f32
    %9 = math.isinf %arg0 : f32
    %10 = math.isnan %arg0 : f32
    %11 = math.isnormal %arg0 : f32
    %12 = math.absi %arg2 : i16
    %13 = math.ctpop %arg2 : i16
    %14 = math.cttz %arg2 : i16
    %15 = math.ctlz %arg2 : i16
    return
  }
}
