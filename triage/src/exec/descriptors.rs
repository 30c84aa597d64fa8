//! Shares out this process's file descriptors, so that any number of jobs fits.

use std::sync::{Condvar, LazyLock, Mutex, PoisonError};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::lock;

/// More than any machine's jobs need.
const PLENTY: u64 = 1 << 16;
/// A process holds 6 descriptors, and twice as many while it starts. These shares leave a third for all other files.
const SHARE_OF_A_RUN: u64 = 40;
const SHARE_OF_A_SERVER: u64 = 16;

struct Descriptors {
    inherited: Rlimit,
    limit: u64,
}

/// The usual soft limit of 1,024 is for programs that call `select`, and may be raised by any other.
static DESCRIPTORS: LazyLock<Descriptors> = LazyLock::new(|| {
    let inherited = getrlimit(Resource::Nofile);
    let soft = inherited.current.unwrap_or(PLENTY);
    let raised = inherited.maximum.unwrap_or(PLENTY).min(PLENTY).max(soft);
    let limit = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..inherited }).map_or(soft, |()| raised);
    Descriptors { inherited, limit }
});

static RUNNING: Mutex<u64> = Mutex::new(0);
static ONE_HAS_ENDED: Condvar = Condvar::new();

/// The limit that the user set, which is the one for a target.
pub(super) fn inherited_limit() -> Rlimit {
    DESCRIPTORS.inherited
}

pub(super) fn most_idle_servers() -> usize {
    (DESCRIPTORS.limit / SHARE_OF_A_SERVER) as usize
}

/// Room for one run.
pub(super) struct Slot(());

impl Slot {
    pub(super) fn wait_for_one() -> Self {
        let most = (DESCRIPTORS.limit / SHARE_OF_A_RUN).max(1);
        *ONE_HAS_ENDED
            .wait_while(lock(&RUNNING), |running| *running >= most)
            .unwrap_or_else(PoisonError::into_inner) += 1;
        Self(())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *lock(&RUNNING) -= 1;
        ONE_HAS_ENDED.notify_one();
    }
}
