//! The `shakedown` command, run as users run it.

mod life;
mod run;
mod support;
mod triage;
