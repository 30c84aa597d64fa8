//! The `shakedown` command, run as users run it.

mod builtin;
mod coverage;
mod downstream;
mod execution;
mod executor;
mod explain;
mod fuzz;
mod gate;
mod guard;
mod history;
mod hosts;
mod kinds;
mod life;
mod oracles;
mod outputs;
mod project;
mod reduce;
mod routes;
mod run;
mod support;
mod triage;
mod verdicts;
mod workflows;
