// Once both sizes were static, forwarding the copy's input needed a cast that does not verify.
// RUN: shakedown-opt %s --canonicalize | FileCheck %s
// CHECK: linalg.copy
func.func @f(%rows: index) -> tensor<?x?xi16> {
  %one = arith.constant 1 : index
  %zero = arith.constant 0 : index
  %from = tensor.empty(%rows, %zero) : tensor<?x?xi16>
  %to = tensor.empty(%one, %one) : tensor<?x?xi16>
  %copy = linalg.copy ins(%from : tensor<?x?xi16>) outs(%to : tensor<?x?xi16>) -> tensor<?x?xi16>
  return %copy : tensor<?x?xi16>
}
