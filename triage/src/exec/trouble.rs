//! Tells the machine's trouble from the tool's: a run that lacked something, or was killed from outside, is no finding.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use rustix::io::Errno;

use crate::interrupt;
use crate::text::one_line;

/// Before each further try of a spoiled run, in milliseconds.
const PAUSES: [u64; 4] = [25, 75, 200, 700];

const THREADS: &str = "the machine has no thread or process to spare (raise `ulimit -u`, or lower --jobs)";
pub(super) const DESCRIPTORS: &str = "the machine has no file descriptor to spare (raise `ulimit -n`, or lower --jobs)";
const DISK: &str = "a disk is full (the target writes under TMPDIR)";
const REWRITTEN: &str = "the target is being written";
const LIBRARY: &str = "a library of the target cannot be loaded";

/// Each cause, with the errors that a call gets for it and the words in which programs report it.
const SHORTAGES: [(&str, &[Errno], &[&str]); 5] = [
    (THREADS, &[Errno::AGAIN], &["Resource temporarily unavailable", "Cannot fork", "can't start new thread"]),
    (DESCRIPTORS, &[Errno::MFILE, Errno::NFILE], &["Too many open files"]),
    (DISK, &[Errno::NOSPC, Errno::DQUOT], &["No space left on device", "Disk quota exceeded"]),
    (REWRITTEN, &[Errno::TXTBSY], &["Text file busy"]),
    (LIBRARY, &[], &["error while loading shared libraries"]),
];

/// How often a look at a process or a binary has failed for want of a descriptor.
static MISSED_LOOKS: AtomicUsize = AtomicUsize::new(0);

/// The error of a run that says nothing about its input.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Spoiled(pub(super) String);

/// Tries again for as long as the machine may only be busy. `make_room` gives back what is held but not in use.
pub(super) fn with_retries<T>(mut attempt: impl FnMut() -> Result<T>, make_room: impl Fn()) -> Result<T> {
    for pause in PAUSES {
        match attempt().map_err(explained) {
            Err(error) if error.is::<Spoiled>() => tracing::info!("trying a run again, since {error:#}"),
            result => return result,
        }
        make_room();
        std::thread::sleep(Duration::from_millis(pause));
        interrupt::check()?;
    }
    attempt().map_err(explained)
}

/// Names the cause of an error of our own calls, if the machine is to blame.
pub(super) fn explained(error: anyhow::Error) -> anyhow::Error {
    let errno = error.chain().find_map(|error| {
        error.downcast_ref::<Errno>().copied().or_else(|| Errno::from_io_error(error.downcast_ref()?))
    });
    match errno.and_then(cause_of) {
        Some(cause) => error.context(Spoiled(cause.to_owned())),
        None => error,
    }
}

fn cause_of(errno: Errno) -> Option<&'static str> {
    SHORTAGES.iter().find(|(_, errors, _)| errors.contains(&errno)).map(|(cause, ..)| *cause)
}

/// For a file whose absence is no error, such as one of a process that has ended.
pub(super) fn if_present<T>(opened: io::Result<T>) -> Option<T> {
    opened.inspect_err(|error| _ = note_if_missed(error)).ok()
}

/// Says whether the error was for want of a descriptor.
pub(super) fn note_if_missed(error: &io::Error) -> bool {
    let is_missed = Errno::from_io_error(error).and_then(cause_of) == Some(DESCRIPTORS);
    MISSED_LOOKS.fetch_add(is_missed.into(), Ordering::Relaxed);
    is_missed
}

pub(super) fn missed_looks() -> usize {
    MISSED_LOOKS.load(Ordering::Relaxed)
}

/// Words that the program holds may only be quoted.
pub(super) fn reported_shortage(log: &str, input: &[u8]) -> Option<String> {
    let mut signs = SHORTAGES.iter().flat_map(|(cause, _, signs)| signs.iter().map(move |&sign| (cause, sign)));
    let (cause, sign) = signs.find(|(_, sign)| log.contains(sign) && !String::from_utf8_lossy(input).contains(sign))?;
    Some(format!("{cause}: {}", one_line(log.lines().find(|line| line.contains(sign))?, 300)))
}
