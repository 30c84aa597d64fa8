//! MLIR text, in and out: generic form for any op, custom form for declared ones.

mod parse;
mod print;
mod strings;

pub(crate) use parse::{Argument, OpParser, Operand};
pub(crate) use print::OpPrinter;
pub use print::PrintOptions;

/// Whether `bytes` start with the magic number of MLIR bytecode, which this crate does not read.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"ML\xefR")
}

/// Inside a function, ops of this dialect may leave out its name.
const FUNCTION_DIALECT: &str = "func";

fn is_identifier_start(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn is_identifier_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}
