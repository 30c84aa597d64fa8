include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tiny_Dialect : Dialect {
  let name = "tiny";
  let cppNamespace = "::tiny";
}

def Tiny_RotateOp : Op<Tiny_Dialect, "rotate", [Pure, SameOperandsAndResultType]> {
  let summary = "Rotates the bits of an integer to the left";
  let arguments = (ins SignlessIntOfWidths<[8, 16, 32, 64]>:$input, ConfinedAttr<I32Attr, [IntNonNegative]>:$amount);
  let results = (outs SignlessIntOfWidths<[8, 16, 32, 64]>:$result);
  let assemblyFormat = "$input `by` $amount attr-dict `:` type($result)";
}
