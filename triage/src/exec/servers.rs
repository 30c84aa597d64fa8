//! The fork servers of one tool that are not in use, one or more for each list of arguments.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::binary::Stamp;
use super::process::Process;
use super::{Run, descriptors, lock};

/// For each thread that runs the tool.
const SERVERS_KEPT: usize = 16;
/// Each server takes memory, and counts as three processes and a thread.
const MOST_SERVERS: usize = 96;
/// All forks of a server have one layout of memory, and miss what its wrapper would do differently by now.
const LIFETIME: Duration = Duration::from_secs(120);
/// Each fork looks up the library functions that it calls, which is a fifth of a small run. After this many runs it
/// pays to start the server again with all of them bound at once.
const RUNS_BEFORE_BINDING: usize = 32;

pub(super) struct Server {
    pub(super) process: Process,
    arguments: Vec<String>,
    files: Vec<(PathBuf, Option<Stamp>)>,
    started: Instant,
    runs: usize,
    /// The hash of the last input, and whether it may be run here once more.
    last: Option<(u64, bool)>,
}

impl Server {
    pub(super) fn new(process: Process, program: &Path, arguments: &[&str]) -> Self {
        let files = process.files().into_iter().chain([program.to_owned()]);
        let files = files.map(|path| (Stamp::of(&path), path)).map(|(stamp, path)| (path, stamp)).collect();
        let arguments = arguments.iter().map(|&argument| argument.to_owned()).collect();
        Self { process, arguments, files, started: Instant::now(), runs: 0, last: None }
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
    /// The arguments that have had many runs, and whether binding works for them.
    much_used: Mutex<FxHashMap<u64, bool>>,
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

    /// Whether a new server for these arguments should bind its symbols at its start.
    pub(super) fn should_bind(&self, arguments: &[&str]) -> bool {
        lock(&self.much_used).get(&hash(arguments)) == Some(&true)
    }

    /// Has new servers for these arguments bind their symbols. False if that was tried before, or is not safe.
    pub(super) fn bind(&self, arguments: &[impl AsRef<str> + Hash]) -> bool {
        // A plugin that cannot be bound would be left out with no more than a warning.
        let loads_plugins = arguments.iter().any(|flag| flag.as_ref().contains("-load"));
        let (mut much_used, key) = (lock(&self.much_used), hash(arguments));
        !loads_plugins && !much_used.contains_key(&key) && much_used.insert(key, true).is_none()
    }

    /// For a tool that has symbols which are defined nowhere.
    pub(super) fn never_bind(&self, arguments: &[&str]) {
        lock(&self.much_used).insert(hash(arguments), false);
    }

    pub(super) fn put_back(&self, mut server: Server, input: &[u8], run: &Run) {
        server.runs += 1;
        let is_replaced = server.runs == RUNS_BEFORE_BINDING && self.bind(&server.arguments);
        if is_replaced || !server.process.can_run_again() {
            return;
        }
        // A failed check seldom depends on the layout, so its first rerun is not worth a start.
        let (input, has_aborted) = (hash(input), run.signal() == Some(libc::SIGABRT));
        server.last = Some((input, has_aborted && server.last.is_none_or(|(last, _)| last != input)));
        let most = MOST_SERVERS
            .min(descriptors::most_idle_servers())
            .min(SERVERS_KEPT * self.most_busy.load(Ordering::Relaxed));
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

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
