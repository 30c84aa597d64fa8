//! The `shakedown` command, run as users run it.

mod life;
mod reduce;
mod run;
mod support;
mod triage;
