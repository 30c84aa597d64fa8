//! Runs an untrusted program once, within limits, and leaves nothing of it behind.

mod cell;
mod executor;
mod family;
mod pipes;
pub(crate) mod symbolizer;
#[cfg(test)]
mod tests;

use std::fmt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, kill_process_group, prlimit, waitid};

use crate::interrupt;
use cell::Cell;
pub(crate) use cell::clean_up;
pub(crate) use executor::{Executor, RunOptions};
use family::Family;
use pipes::Pipes;

/// How often time, memory and Ctrl-C are looked at.
const TICK: Duration = Duration::from_millis(20);
/// The time that a program over a limit gets to show where it is.
const TIME_TO_ABORT: Duration = Duration::from_millis(500);
/// Symbolizing a debug build can take far longer than the run did.
const TIME_TO_PRINT_A_STACK: Duration = Duration::from_secs(60);
const STACK_BANNER: &[u8] = b"\nStack dump";
/// On a busy machine a run gets up to this many times its time limit.
const MAX_STRETCH: u32 = 10;
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Time spent waiting for a processor does not count.
    pub(crate) time: Duration,
    /// Bytes resident, over the process and its descendants.
    pub(crate) memory: u64,
}

impl Limits {
    /// Well above the limit, so that only a wild request fails, and not whichever small one happens to come next.
    pub(super) fn allocation_cap(self) -> u64 {
        self.memory.saturating_mul(2).saturating_add(512 << 20)
    }
}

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
}

impl Job<'_> {
    pub(crate) fn new(command: Command, limits: Limits) -> Self {
        Self { command, stdin: &[], files: &[], limits, refuse_allocations: false, stall: None }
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

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| Self::Signal(status.signal().unwrap_or_default()), Self::Code)
    }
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
    /// The middle of standard output was dropped for its length.
    pub(crate) stdout_is_cut: bool,
    pub(crate) elapsed: Duration,
    /// Processor time, to a hundredth of a second.
    pub(crate) cpu: Duration,
}

impl Run {
    /// What one of several programs that shared a run would have shown alone.
    pub(crate) fn ended(exit: Exit, stdout: &str, stderr: &str, stdout_is_cut: bool) -> Self {
        let (stdout, stderr) = (stdout.to_owned(), stderr.to_owned());
        Self { exit, stdout, stderr, stdout_is_cut, elapsed: Duration::ZERO, cpu: Duration::ZERO }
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

/// Whatever the program does is a [`Run`]. An error means that it could not be started, or Ctrl-C.
pub(crate) fn run(mut job: Job<'_>) -> Result<Run> {
    interrupt::check()?;
    let cell = Cell::acquire().context("cannot make a scratch folder and a process group; check TMPDIR")?;
    for (name, content) in job.files {
        let path = cell.folder().join(name);
        std::fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let started = Instant::now();
    let mut child = spawn(&mut job, &cell)?;
    let mut pipes = Pipes::new(&mut child, job.stdin)?;
    let pid = Pid::from_child(&child);
    let stopped = watch(pid, &mut pipes, &job);
    let cpu = family::cpu_time(pid);
    if !matches!(stopped, Ok(None)) {
        Family::of(pid).signal(Signal::KILL);
    }
    // In case it started a group of its own, as `timeout` does. Until it is reaped, nobody else can have this id.
    let _ = kill_process_group(pid, Signal::KILL);
    cell.kill_group();
    let status = child.wait()?;
    let exit = stopped?.unwrap_or(status.into());
    let elapsed = started.elapsed();
    // A scheduler that stops us signals the child as well, and that is no crash.
    interrupt::check()?;

    let give_up = Instant::now() + TIME_TO_ABORT;
    while pipes.is_open() && Instant::now() < give_up {
        pipes.pump(TICK)?;
    }
    // A pipe that is still open is held by a process that left the group, which dropping the cell ends.
    if !pipes.is_open() {
        for (name, _) in job.files {
            let _ = std::fs::remove_file(cell.folder().join(name));
        }
        cell.release();
    }
    let stdout_is_cut = pipes.stdout.is_cut;
    Ok(Run { exit, stdout: pipes.stdout.into_text(), stderr: pipes.stderr.into_text(), stdout_is_cut, elapsed, cpu })
}

/// Uses nothing that would make the standard library `fork`, whose cost grows with the size of this process.
fn spawn(job: &mut Job<'_>, cell: &Cell) -> Result<Child> {
    let command = job.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.current_dir(cell.folder()).env("TMPDIR", cell.folder()).process_group(cell.group().as_raw_nonzero().get());
    tracing::trace!(?command, "starting");
    let child = command.spawn().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    let limit = |resource, bytes| {
        // Fails if the child has ended already, or has a lower limit.
        let _ = prlimit(Some(Pid::from_child(&child)), resource, Rlimit { current: Some(bytes), maximum: Some(bytes) });
    };
    limit(Resource::Fsize, MAX_FILE_BYTES);
    if job.refuse_allocations {
        limit(Resource::Data, job.limits.allocation_cap());
    }
    Ok(child)
}

/// Returns when the child has ended, without reaping it, or with the limit for which it has to be killed.
fn watch(child: Pid, pipes: &mut Pipes<'_>, job: &Job<'_>) -> Result<Option<Exit>> {
    let limits = job.limits;
    let mut last_word = (0, Duration::ZERO);
    let started = Instant::now();
    let mut next_look = TICK;
    let mut stopped: Option<(Exit, Instant)> = None;
    let mut nap = Duration::from_micros(20);
    loop {
        // The pipes close just before the child can be reaped, so the naps that follow start short.
        pipes.pump(if pipes.is_open() { TICK } else { nap })?;
        if !pipes.is_open() {
            nap = TICK.min(nap * 2);
        }
        // A script dies of the abort sooner than the tool that it started has printed its stack.
        if (stopped.is_none() || !pipes.is_open()) && has_ended(child)? {
            return Ok(stopped.map(|(exit, _)| exit));
        }
        let elapsed = started.elapsed();
        if elapsed < next_look {
            continue;
        }
        next_look = elapsed + TICK;
        interrupt::check()?;
        let is_printing_a_stack = || pipes.stderr.tail().windows(STACK_BANNER.len()).any(|text| text == STACK_BANNER);
        if let Some((exit, when)) = stopped {
            if when.elapsed() > TIME_TO_ABORT && (when.elapsed() > TIME_TO_PRINT_A_STACK || !is_printing_a_stack()) {
                return Ok(Some(exit));
            }
            continue;
        }
        let family = Family::of(child);
        if let Some(stall) = job.stall {
            let cpu = family.cpu_time();
            if pipes.stderr.received != last_word.0 {
                last_word = (pipes.stderr.received, cpu);
            } else if cpu.saturating_sub(last_word.1) > stall && !is_printing_a_stack() {
                return Ok(Some(Exit::TimedOut));
            }
        }
        let Some(exit) = exceeded(&family, elapsed, limits) else { continue };
        if elapsed > limits.time.saturating_add(TIME_TO_PRINT_A_STACK) || !is_printing_a_stack() {
            family.signal(Signal::ABORT);
            stopped = Some((exit, Instant::now()));
        }
    }
}

fn has_ended(child: Pid) -> Result<bool> {
    Ok(waitid(WaitId::Pid(child), WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT)?.is_some())
}

fn exceeded(family: &Family, elapsed: Duration, limits: Limits) -> Option<Exit> {
    if family.resident_bytes() > limits.memory {
        return Some(Exit::OutOfMemory);
    }
    let is_late = elapsed > limits.time
        && (elapsed / MAX_STRETCH > limits.time || elapsed.saturating_sub(family.time_kept_waiting()) > limits.time);
    is_late.then_some(Exit::TimedOut)
}
