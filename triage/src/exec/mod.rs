//! Runs an untrusted program within limits, gives what it did as values, and leaves nothing of it behind.

mod binary;
mod cell;
mod changes;
mod conditions;
mod confine;
pub(crate) mod coverage;
mod descriptors;
mod environment;
mod executor;
mod family;
mod limits;
mod pipes;
mod process;
mod procfs;
mod servers;
mod stack;
mod syscalls;
#[cfg(test)]
mod tests;
mod tracer;
mod trouble;
pub(crate) mod watch;

use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};

pub(crate) use binary::{build_id, demangle};
pub(crate) use cell::clean_up;
pub(crate) use confine::is_confined;
use coverage::NewBlocks;
pub(crate) use environment::Poison;
pub(crate) use executor::{Executor, RunOptions, Start};
use limits::Budget;
pub(crate) use limits::Limits;
use process::{Custody, Process};
pub(crate) use stack::{FUNCTION_STARTS, Frame, RECOVERED_TRACE, answer_as_symbolizer};
pub(crate) use syscalls::can_filter_system_calls;
pub(crate) use trouble::Spoiled;

/// How often time, memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);
/// `int3`.
const BREAKPOINT: u8 = 0xcc;

pub(crate) struct Job<'a> {
    /// The program, by absolute path, with its arguments and environment.
    pub(crate) command: Command,
    pub(crate) stdin: &'a [u8],
    /// Names and contents of files to put in the working folder first.
    pub(crate) files: &'a [(&'a str, &'a [u8])],
    pub(crate) limits: Limits,
    /// Also make allocations far past the memory limit fail at once. Sanitizer builds cannot start with this.
    pub(crate) refuse_allocations: bool,
    /// Kill it, as timed out, once it has used this much processor time without a word on standard error.
    pub(crate) stall: Option<Duration>,
    /// Keep it from the network, from other processes and from changing files.
    pub(crate) is_isolated: bool,
    /// Its executable and libraries, as far as a tracer will not see them.
    pub(crate) binaries: &'a [PathBuf],
}

impl Job<'_> {
    pub(crate) fn new(command: Command, limits: Limits) -> Self {
        Self {
            command,
            stdin: &[],
            files: &[],
            limits,
            refuse_allocations: false,
            stall: None,
            is_isolated: false,
            binaries: &[],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Code(i32),
    Signal(i32),
    /// Stopped at the time limit, with `SIGABRT` first so that the log may show where.
    TimedOut,
    /// Stopped at the memory limit, in the same way.
    OutOfMemory,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exit status {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
            Self::TimedOut => f.write_str("the time limit"),
            Self::OutOfMemory => f.write_str("the memory limit"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Run {
    pub(crate) exit: Exit,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// Standard output as it came, if it is bytecode or a compiler's binary output.
    pub(crate) bytecode: Option<Vec<u8>>,
    /// The middle of standard output was dropped for its length.
    pub(crate) stdout_is_cut: bool,
    pub(crate) elapsed: Duration,
    /// Processor time. That of a fork leaves out the tool's start.
    pub(crate) cpu: Duration,
    /// The stack of a crash, innermost first. It is in `stderr` as well.
    pub(crate) frames: Vec<Frame>,

    /// The blocks that no run had reached before, if coverage is observed.
    pub(crate) new_blocks: Vec<NewBlocks>,
    /// The length of the log at even intervals, which shows where the time went.
    pub(crate) ticks: Vec<usize>,
}

impl Run {
    /// What one of several programs that shared a run would have shown alone.
    pub(crate) fn ended(exit: Exit, stdout: &str, stderr: &str, stdout_is_cut: bool) -> Self {
        Self {
            exit,
            stdout: stdout.to_owned(),
            stderr: stderr.to_owned(),
            bytecode: None,
            stdout_is_cut,
            elapsed: Duration::ZERO,
            cpu: Duration::ZERO,
            frames: Vec::new(),

            new_blocks: Vec::new(),
            ticks: Vec::new(),
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytecode.as_deref().unwrap_or(self.stdout.as_bytes())
    }

    /// Its ending and its stack, with only this much of its log and no output.
    pub(crate) fn with_log(&self, log: &str) -> Self {
        let frames = self.frames.clone();
        Self { elapsed: self.elapsed, cpu: self.cpu, frames, ..Self::ended(self.exit, "", log, false) }
    }

    /// The signal that ended the tool, also where a script around it passed that on as a status.
    pub(crate) fn signal(&self) -> Option<i32> {
        match self.exit {
            Exit::Signal(signal) => Some(signal),
            Exit::Code(shell_status @ 129..=159) => Some(shell_status - 128),
            Exit::Code(python_status @ 225..=254) => Some(256 - python_status),
            _ => None,
        }
    }

    /// All that the tool printed, if it ended well.
    pub(crate) fn output(&self) -> Option<&str> {
        (self.exit == Exit::Code(0) && !self.stdout_is_cut).then_some(&self.stdout)
    }
}

/// Runs a program of our own or of the user's, which is held to its limits but not confined.
///
/// Whatever the program does is a [`Run`]. An error means that it could not be started, that the machine
/// spoiled the run, or Ctrl-C.
pub(crate) fn run(job: Job<'_>) -> Result<Run> {
    let _slot = descriptors::Slot::wait_for_one();
    Ok(run_once(job, Custody::Trusted, Duration::ZERO).map_err(trouble::explained)?.0)
}

fn run_once(job: Job<'_>, custody: Custody, start_up: Duration) -> Result<(Run, Process)> {
    let (input, budget) = (job.stdin, Budget { limits: job.limits, stall: job.stall, start_up });
    let mut process = Process::start(job, custody)?;
    Ok((process.run(input, budget)?.context("lost track of a process")?, process))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
