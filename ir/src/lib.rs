//! A checked, MLIR-compatible IR.
