//! How much time and memory a run may take, and what is done when it takes more.

use std::time::{Duration, Instant};

use lazy_regex::bytes_regex;
use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, setrlimit};

use super::family::Family;
use super::pipes::Capture;
use super::{Exit, descriptors};

/// The time that a program over a limit gets to show where it is.
pub(super) const TIME_TO_ABORT: Duration = Duration::from_millis(500);
/// Symbolizing a debug build can take far longer than the run did.
const TIME_TO_PRINT_A_STACK: Duration = Duration::from_secs(60);
/// On a busy machine a run gets up to this many times its time limit.
const MAX_STRETCH: u32 = 10;
pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;
/// Threads that a tool may have besides a pool of one for each processor.
const SPARE_THREADS: u64 = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    /// Time spent waiting for a processor does not count.
    pub(crate) time: Duration,
    /// Bytes resident, over the process and its descendants.
    pub(crate) memory: u64,
}

impl Limits {
    /// Well above the limit, so that only a wild request fails, and not whichever small one happens to come next.
    /// The kernel counts the whole stack of each thread as allocated, however little of it is used.
    pub(super) fn allocation_cap(self) -> u64 {
        let processors = rustix::thread::sched_getaffinity(None).map_or(1, |set| u64::from(set.count()));
        let stacks = getrlimit(Resource::Stack).current.unwrap_or(8 << 20).saturating_mul(processors + SPARE_THREADS);
        self.memory.saturating_mul(2).saturating_add(512 << 20).saturating_add(stacks)
    }
}

/// For this process and all that it starts, since setting it in a child would cost a `fork` of this whole process.
pub(super) fn forbid_core_dumps() -> rustix::io::Result<()> {
    // Under a limit of 0, Linux still pipes each crash to a handler such as Apport. One byte is its sign not to.
    let maximum = getrlimit(Resource::Core).maximum;
    setrlimit(Resource::Core, Rlimit { current: Some(1), maximum: maximum.map(|bytes| bytes.max(1)) })
        .or_else(|_| setrlimit(Resource::Core, Rlimit { current: Some(0), maximum }))
}

/// The limits that the kernel enforces.
pub(super) fn impose(process: Pid, allocation_cap: Option<u64>) {
    let _ = prlimit(Some(process), Resource::Nofile, descriptors::inherited_limit());
    for (resource, bytes) in [(Resource::Fsize, Some(MAX_FILE_BYTES)), (Resource::Data, allocation_cap)] {
        if bytes.is_some_and(|bytes| getrlimit(resource).current.is_none_or(|inherited| bytes < inherited)) {
            // Fails if the child has ended already.
            let _ = prlimit(Some(process), resource, Rlimit { current: bytes, maximum: bytes });
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub(super) limits: Limits,
    /// The processor time that may pass without a word on standard error.
    pub(super) stall: Option<Duration>,
    /// The processor time of a start, which is no stall.
    pub(super) start_up: Duration,
}

pub(super) enum Action {
    Wait,
    /// Ask it where it is.
    Abort,
    Kill,
}

/// Holds one run to its budget.
pub(super) struct Watch {
    budget: Budget,
    started: Instant,
    /// The length of the log when it last grew, and the processor time from which silence counts.
    last_word: (usize, Duration),
    stopped: Option<(Exit, Instant)>,
}

impl Watch {
    pub(super) fn new(budget: Budget) -> Self {
        Self { budget, started: Instant::now(), last_word: (0, budget.start_up), stopped: None }
    }

    /// The limit that the run was stopped for.
    pub(super) fn exceeded(&self) -> Option<Exit> {
        self.stopped.map(|(exit, _)| exit)
    }

    /// Leaves out time that went to observing the run.
    pub(super) fn excuse(&mut self, time: Duration) {
        self.started = Instant::now().min(self.started + time);
        self.last_word.1 += time;
    }

    pub(super) fn look(&mut self, family: &Family, log: &Capture) -> Action {
        let Budget { limits, stall, start_up } = self.budget;
        if let Some((_, when)) = self.stopped {
            let waited = when.elapsed();
            let is_overdue = waited > TIME_TO_ABORT && (waited > TIME_TO_PRINT_A_STACK || !is_printing_a_stack(log));
            return if is_overdue { Action::Kill } else { Action::Wait };
        }
        if let Some(stall) = stall {
            let (length, cpu) = (log.stream.position(), family.cpu_time());
            if length != self.last_word.0 {
                self.last_word = (length, cpu.max(start_up));
            } else if cpu.saturating_sub(self.last_word.1) > stall && !is_printing_a_stack(log) {
                self.stopped = Some((Exit::TimedOut, Instant::now()));
                return Action::Kill;
            }
        }
        let elapsed = self.started.elapsed();
        let is_late =
            || elapsed / MAX_STRETCH > limits.time || elapsed.saturating_sub(family.time_kept_waiting()) > limits.time;
        let exit = match family.resident_bytes() {
            bytes if bytes > limits.memory => Exit::OutOfMemory,
            _ if elapsed > limits.time && is_late() => Exit::TimedOut,
            _ => return Action::Wait,
        };
        if elapsed <= limits.time.saturating_add(TIME_TO_PRINT_A_STACK) && is_printing_a_stack(log) {
            return Action::Wait;
        }
        self.stopped = Some((exit, Instant::now()));
        Action::Abort
    }
}

/// Whether LLVM or a sanitizer has begun its report of a crash.
fn is_printing_a_stack(log: &Capture) -> bool {
    let banner = bytes_regex!(
        r"(?m-u)^(?:Stack dump|(?:==[^ ]*== ?ERROR: |(?:==[0-9]+==)?WARNING: )\w+Sanitizer|\w+Sanitizer:DEADLY)"
    );
    banner.is_match(log.tail())
}
