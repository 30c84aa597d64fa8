module {
  func.func @arithmetic(%arg0: i32, %arg1: !emitc.ptr<f32>) {
    %0 = emitc.literal "INT_MAX" : i32
    %1 = emitc.add %arg1, %arg0 : (!emitc.ptr<f32>, i32) -> !emitc.ptr<f32>
    %2 = emitc.sub %0, %arg0 : (i32, i32) -> i64
    %3 = emitc.mul %0, %arg0 : (i32, i32) -> i32
    %4 = emitc.div %0, %arg0 : (i32, i32) -> f32
    %5 = emitc.rem %0, %arg0 : (i32, i32) -> i32
    return
  }
}
