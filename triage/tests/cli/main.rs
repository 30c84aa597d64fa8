//! The `shakedown` command, run as users run it.

mod builtin;
mod fuzz;
mod life;
mod oracles;
mod reduce;
mod run;
mod support;
mod triage;
