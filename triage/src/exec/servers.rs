//! The fork servers of one tool that are not in use, one or more for each list of arguments.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::binary::Stamp;
use super::process::Process;
use super::{Run, lock};

/// For each thread that runs the tool.
const SERVERS_KEPT: usize = 6;
/// Each server takes a few descriptors, of which a process may have only 1,024.
const MOST_SERVERS: usize = 96;
/// All forks of a server have one layout of memory, and miss what its wrapper would do differently by now.
const LIFETIME: Duration = Duration::from_secs(30);

pub(super) struct Server {
    pub(super) process: Process,
    arguments: Vec<String>,
    files: Vec<(PathBuf, Option<Stamp>)>,
    started: Instant,
    /// The hash of the last input, and whether it may be run here once more.
    last: Option<(u64, bool)>,
}

impl Server {
    pub(super) fn new(process: Process, program: &Path, arguments: &[&str]) -> Self {
        let files = process.files().into_iter().chain([program.to_owned()]);
        let files = files.map(|path| (Stamp::of(&path), path)).map(|(stamp, path)| (path, stamp)).collect();
        let arguments = arguments.iter().map(|&argument| argument.to_owned()).collect();
        Self { process, arguments, files, started: Instant::now(), last: None }
    }

    fn is_current(&self) -> bool {
        self.started.elapsed() < LIFETIME
            && self.files.iter().all(|(path, stamp)| stamp.is_some() && Stamp::of(path) == *stamp)
    }
}

#[derive(Default)]
pub(super) struct Servers {
    /// The one that was used last comes last.
    idle: Mutex<Vec<Server>>,
    busy: AtomicUsize,
    most_busy: AtomicUsize,
}

impl Servers {
    /// Counts the threads that run the tool at once.
    pub(super) fn while_busy<T>(&self, work: impl FnOnce() -> T) -> T {
        self.most_busy.fetch_max(self.busy.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        let result = work();
        self.busy.fetch_sub(1, Ordering::Relaxed);
        result
    }

    /// Whoever runs an input again wants to know whether it does the same, and that takes another layout of memory.
    pub(super) fn is_rerun(&self, arguments: &[&str], input: &[u8]) -> bool {
        let last = Some((hash(input), false));
        lock(&self.idle).iter().any(|server| server.last == last && server.arguments == arguments)
    }

    pub(super) fn take(&self, arguments: &[&str]) -> Option<Server> {
        let mut idle = lock(&self.idle);
        let position = idle.iter().rposition(|server| server.arguments == arguments)?;
        let server = idle.remove(position);
        drop(idle);
        Some(server).filter(Server::is_current)
    }

    pub(super) fn put_back(&self, mut server: Server, input: &[u8], run: &Run) {
        if !server.process.can_run_again() {
            return;
        }
        // A failed check seldom depends on the layout, so its first rerun is not worth a start.
        let (input, has_aborted) = (hash(input), run.signal() == Some(libc::SIGABRT));
        server.last = Some((input, has_aborted && server.last.is_none_or(|(last, _)| last != input)));
        let most = MOST_SERVERS.min(SERVERS_KEPT * self.most_busy.load(Ordering::Relaxed));
        let mut idle = lock(&self.idle);
        idle.push(server);
        let oldest = (idle.len() > most).then(|| idle.remove(0));
        drop(idle);
        drop(oldest);
    }

    pub(super) fn clear(&self) {
        lock(&self.idle).clear();
    }
}

fn hash(input: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    hasher.finish()
}
