//! Whether a run that failed had all that it needed from the machine.

use lazy_regex::regex;
use rustix::process::{Resource, getrlimit};

use super::limits::MAX_FILE_BYTES;
use super::trouble::{DESCRIPTORS, Spoiled, missed_looks, reported_shortage};
use super::{Exit, Limits, Run};

/// What is noted before a run, to be checked after it.
pub(super) struct Conditions {
    limits: Limits,
    missed_looks: usize,
}

impl Conditions {
    pub(super) fn now(limits: Limits) -> Self {
        Self { limits, missed_looks: missed_looks() }
    }

    pub(super) fn check(&self, run: &Run, input: &[u8]) -> Result<(), Spoiled> {
        if run.exit == Exit::Code(0) {
            return Ok(());
        }
        let cause = reported_shortage(&run.stderr, input).or_else(|| self.outside_limit(run).map(str::to_owned));
        cause.map_or(Ok(()), |cause| Err(Spoiled(cause)))
    }

    fn outside_limit(&self, run: &Run) -> Option<&'static str> {
        let is_below = |resource, bytes| getrlimit(resource).current.is_some_and(|limit| limit < bytes);
        let lacked_memory = || {
            [Resource::As, Resource::Data].into_iter().any(|resource| is_below(resource, self.limits.memory))
                && regex!(r"out of memory|std::bad_alloc|memory allocation of [0-9]+ bytes").is_match(&run.stderr)
        };
        match run.signal()? {
            libc::SIGKILL => {
                Some("the target was killed from outside, as when the machine has less than --memory free")
            }
            libc::SIGTERM => Some("the target was stopped from outside, with SIGTERM"),
            libc::SIGXCPU => Some("the target ran into `ulimit -t`"),
            libc::SIGXFSZ if is_below(Resource::Fsize, MAX_FILE_BYTES) => Some("the target ran into `ulimit -f`"),
            _ if lacked_memory() => Some("the target ran into `ulimit -v` or `ulimit -d`, which is below --memory"),
            // Its stack may lack frames or names.
            _ => (missed_looks() != self.missed_looks).then_some(DESCRIPTORS),
        }
    }
}
