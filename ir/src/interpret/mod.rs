//! The reference interpreter.

mod scalar;

pub use scalar::Scalar;
pub(crate) use scalar::{EvalFn, Evaluated, Lane, Special};

use crate::{Error, Op, Type};

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The program has undefined behaviour here, or an assertion failed.
    Undefined(Error),
    /// It uses what the interpreter does not model, or its path depends on a value that it does not fix.
    Unsupported(Error),
    OutOfFuel,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Unsupported(error)
    }
}

impl Stop {
    fn unsupported_type(ty: &Type) -> Self {
        Self::Unsupported(Error::new(format!("values of type '{ty}' are not interpreted")))
    }

    pub(crate) fn unknown(op: Op<'_>) -> Self {
        Self::Unsupported(op.error("depends on a value that the program does not fix"))
    }
}
