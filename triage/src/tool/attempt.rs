//! Work that may not be possible, for a reason that the user is told.

use anyhow::Result;

/// A result, or why there is none.
pub(crate) type Attempt<T> = Result<T, Halt>;

#[derive(Debug)]
pub(crate) enum Halt {
    /// What stood in the way. It says nothing about the case.
    NotTried(String),
    /// Ctrl-C, or a tool that does not run at all.
    Error(anyhow::Error),
}

impl From<anyhow::Error> for Halt {
    fn from(error: anyhow::Error) -> Self {
        Self::Error(error)
    }
}

pub(crate) fn not_tried<T>(why: impl Into<String>) -> Attempt<T> {
    Err(Halt::NotTried(why.into()))
}

/// Ends an attempt: an error goes on up, and the rest is for the caller to weigh.
pub(crate) trait Settle<T>: Sized {
    fn settle(self) -> Result<Result<T, String>>;

    fn optional(self) -> Result<Option<T>> {
        self.settle().map(Result::ok)
    }
}

impl<T> Settle<T> for Attempt<T> {
    fn settle(self) -> Result<Result<T, String>> {
        match self {
            Ok(value) => Ok(Ok(value)),
            Err(Halt::NotTried(why)) => Ok(Err(why)),
            Err(Halt::Error(error)) => Err(error),
        }
    }
}
