//! The `shakedown` command, run as users run it.

mod life;
mod support;
mod triage;
