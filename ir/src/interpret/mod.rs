//! The reference interpreter. It models poison and undefined behaviour, and shares no code with the passes' folders.
//!
//! ```
//! use shakedown_ir::interpret::{Data, run};
//! use shakedown_ir::{LIMITS, Module, Type};
//!
//! let module = Module::parse("func.func @f(%a: i8) -> i8 { %0 = arith.muli %a, %a : i8  return %0 : i8 }")?;
//! let function = module.walk().find_map(|op| op.as_function()).expect("there is one");
//! let outcome = run(function, &[Data::parse("20", &Type::i8())?], LIMITS.fuel);
//! assert_eq!(outcome.expect("it is defined").to_string(), "result 0 = -112 : i8");
//! # Ok::<(), shakedown_ir::Error>(())
//! ```

mod affine;
mod combining;
mod complex;
mod control;
mod data;
mod elements;
mod elementwise;
mod linalg;
mod llvm;
mod machine;
mod memory;
mod memref;
mod outcome;
mod printing;
mod scalar;
mod spelling;
mod tensor;
mod tosa;
mod vector;
mod view;

use std::fmt;

pub use data::Data;
pub use outcome::Outcome;
pub use printing::{Printed, Printout};
pub use scalar::Scalar;
pub(crate) use scalar::{EvalFn, Evaluated, Lane, Special, from_bits, to_bits};

use self::machine::{Machine, Order};
use crate::{Error, Function, Op, Type};

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The program has undefined behaviour here, or an assertion failed.
    Undefined(Error),
    /// An op was misused, but it is one that MLIR lets a pass run speculatively, so this proves nothing of a pass.
    Misused(Error),
    /// It uses what the interpreter does not model, or its path depends on a value that it does not fix.
    Unsupported(Error),
    /// The run took more steps than it was given.
    OutOfFuel,
}

type Step<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Unsupported(error)
    }
}

impl Stop {
    /// The reason, placed at the op where the run stopped.
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Undefined(error) | Self::Misused(error) | Self::Unsupported(error) => Some(error),
            Self::OutOfFuel => None,
        }
    }

    fn unsupported_type(ty: &Type) -> Self {
        Self::Unsupported(Error::new(format!("values of type '{ty}' are not interpreted")))
    }

    fn unsupported(op: Op<'_>) -> Self {
        Self::Unsupported(op.error("is not interpreted"))
    }

    pub(crate) fn unknown(op: Op<'_>) -> Self {
        Self::Unsupported(op.error("depends on a value that the program does not fix"))
    }

    fn undeclared(op: Op<'_>, attribute: &str) -> Self {
        Self::Unsupported(op.error(format!("has '{attribute}', whose meaning is not known")))
    }

    /// `op` was given operands that it has no meaning for.
    fn misuse(op: Op<'_>, why: &str) -> Self {
        if op.is_effect_free() { Self::Misused(op.error(why)) } else { Self::Undefined(op.error(why)) }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(error) | Self::Misused(error) => write!(f, "undefined behaviour: {error}"),
            Self::Unsupported(error) => write!(f, "inconclusive: {error}"),
            Self::OutOfFuel => f.write_str("inconclusive: out of fuel"),
        }
    }
}

/// Whether the interpreter is the authority on the op's dialect, although it may not run every op of that.
pub fn knows_dialect_of(op: Op<'_>) -> bool {
    const DIALECTS: [&str; 14] = [
        "affine", "arith", "builtin", "cf", "func", "index", "linalg", "math", "memref", "scf", "tensor", "tosa", "ub",
        "vector",
    ];
    DIALECTS.contains(&op.dialect()) || complex::OPS.contains(&op.name())
}

/// False for an op that is sure to make a run inconclusive.
pub fn may_run(op: Op<'_>) -> bool {
    op.def().is_some() || op.dialect() == "llvm" || complex::OPS.contains(&op.name())
}

/// Runs a function of a verified module. Each op, and each element that one touches, costs a unit of `fuel`.
///
/// Where iterations may run in any order, it runs forwards and backwards, and what differs is [`Scalar::Unknown`].
pub fn run(function: Function<'_>, arguments: &[Data], fuel: u64) -> Result<Outcome, Stop> {
    let mut machine = Machine::new(Order::Forward, fuel);
    let forward = machine.observe(function, arguments)?;
    if !machine.order_mattered {
        return Ok(forward);
    }
    Ok(forward.merge(&Machine::new(Order::Backward, fuel).observe(function, arguments)?))
}
