//! The thread that starts a process and waits on it.
//!
//! Landlock and ptrace both bind to a thread, so each process gets one. It blocks in `wait4` and tells the caller,
//! who pumps the pipes and keeps the time, when a run has ended.

mod breakpoints;
mod crash;
mod follow;
mod frees;
mod ptrace;
mod registers;
mod rewrites;
mod server;

use std::io::{PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use rustix::event::{EventfdFlags, eventfd};
use rustix::process::Pid;

use super::coverage::NewBlocks;
use super::pipes::Stream;
use super::stack::Stack;
use super::{Exit, confine, limits, lock};
use follow::Follower;
use ptrace::Tracee;
pub(crate) use server::Obstacle;
pub(super) use server::{AtInput, Plan};

/// Holds a tool back until its limits are set and it is traced. Doing that between `fork` and `exec` would cost a
/// `fork` of this whole process.
pub(super) const GATE: &str = r#"read -r _ && exec "$0" "$@""#;

pub(super) struct Launch {
    pub(super) command: Command,
    /// The standard input of a command that waits at the [`GATE`].
    pub(super) gate: Option<PipeWriter>,
    pub(super) confined_to: Option<PathBuf>,
    pub(super) is_isolated: bool,
    pub(super) allocation_cap: Option<u64>,
    pub(super) is_traced: bool,
    pub(super) plan: Option<Plan>,
    /// The inodes of its standard input, output and error.
    pub(super) pipes: [u64; 3],
    pub(super) log: Arc<Stream>,
}

pub(super) enum Report {
    /// The tool is a server now, and waits for [`Tracer::fork`].
    Ready,
    Ended(Ending),
    /// The server is gone, and the run with it.
    Lost,
}

pub(super) struct Ending {
    pub(super) exit: Exit,
    pub(super) cpu: Duration,
    pub(super) stack: Option<Stack>,
    pub(super) new_blocks: Vec<NewBlocks>,
    /// Why there is no server, if one was planned.
    pub(super) obstacle: Option<Obstacle>,
}

/// What both threads see.
struct Shared {
    bell: OwnedFd,
    crew: Mutex<Crew>,
    /// The run is over a limit, so all of its processes get time to show where they are.
    is_aborting: AtomicBool,
    breakpoints_hit: AtomicUsize,
    /// What the tool had mapped when it read its input.
    files: Mutex<Vec<PathBuf>>,
}

/// The threads and processes that have not ended yet.
#[derive(Default)]
struct Crew {
    /// The process whose end is the run's.
    leader: Option<Tracee>,
    of_run: FxHashSet<Tracee>,
    /// A server and its wrappers.
    residents: FxHashSet<Tracee>,
    /// Any that shows up from now on is killed too.
    is_doomed: bool,
}

impl Crew {
    fn kill_run(&mut self) {
        self.is_doomed = true;
        self.of_run.iter().for_each(|member| member.kill());
    }

    fn kill_all(&mut self) {
        self.of_run.extend(std::mem::take(&mut self.residents));
        self.kill_run();
    }
}

pub(super) struct Tracer {
    shared: Arc<Shared>,
    reports: Receiver<Report>,
    orders: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
    pub(super) root: Pid,
    /// False also where the system refused.
    pub(super) is_traced: bool,
}

impl Tracer {
    pub(super) fn start(launch: Launch) -> Result<Self> {
        let shared = Arc::new(Shared {
            bell: eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?,
            crew: Mutex::default(),
            is_aborting: AtomicBool::new(false),
            breakpoints_hit: AtomicUsize::new(0),
            files: Mutex::default(),
        });
        let ((start, started), (report, reports), (orders, ordered)) = (channel(), channel(), channel());
        let theirs = Arc::clone(&shared);
        let thread = std::thread::Builder::new().name("tracer".to_owned()).spawn(move || {
            let (plan, pipes, log) = (launch.plan.clone(), launch.pipes, Arc::clone(&launch.log));
            match spawn(launch) {
                Ok((root, is_traced)) => {
                    let follower = Follower::new(&theirs, root, plan.filter(|_| is_traced), pipes, log);
                    let _ = start.send(Ok((root.0, is_traced)));
                    follower.work(&ordered, |news| {
                        // Nobody listens once the tracer is dropped.
                        let _ = report.send(news);
                        let _ = rustix::io::write(&theirs.bell, &1_u64.to_ne_bytes());
                    });
                }
                Err(error) => drop(start.send(Err(error))),
            }
        })?;
        let (root, is_traced) = started.recv()??;
        Ok(Self { shared, reports, orders: Some(orders), thread: Some(thread), root, is_traced })
    }

    /// Readable when there may be a report.
    pub(super) fn bell(&self) -> BorrowedFd<'_> {
        self.shared.bell.as_fd()
    }

    pub(super) fn report(&self) -> Option<Report> {
        let _ = rustix::io::read(&self.shared.bell, &mut [0; 8]);
        self.reports.try_recv().ok()
    }

    pub(super) fn is_gone(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Starts a run on a server.
    pub(super) fn fork(&self) {
        self.shared.is_aborting.store(false, Ordering::Relaxed);
        // A tracer that has ended is noticed by `is_gone`.
        let _ = self.orders.as_ref().map(|orders| orders.send(()));
    }

    pub(super) fn leader(&self) -> Option<Pid> {
        lock(&self.shared.crew).leader.map(|leader| leader.0)
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        lock(&self.shared.files).clone()
    }

    /// How many since the last call.
    pub(super) fn take_breakpoints_hit(&self) -> usize {
        self.shared.breakpoints_hit.swap(0, Ordering::Relaxed)
    }

    pub(super) fn expect_abort(&self) {
        self.shared.is_aborting.store(true, Ordering::Relaxed);
    }

    pub(super) fn kill_run(&self) {
        lock(&self.shared.crew).kill_run();
    }

    /// Kills all that is left, and waits until it is gone.
    pub(super) fn stop(&mut self) {
        self.orders = None;
        lock(&self.shared.crew).kill_all();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Adds nothing that would make the standard library `fork`. Also says whether the child is traced.
fn spawn(mut launch: Launch) -> Result<(Tracee, bool)> {
    if let Some(folder) = &launch.confined_to {
        confine::confine_thread(folder).context("cannot confine the target's writes")?;
    }
    if launch.is_isolated {
        confine::isolate_thread().context("cannot keep the program from the network")?;
    }
    tracing::trace!(command = ?launch.command, "starting");
    let child = launch.command.spawn();
    let child = child.with_context(|| format!("cannot start {}", launch.command.get_program().display()))?;
    let child = Tracee(Pid::from_child(&child));
    limits::impose(child.0, launch.allocation_cap);
    let is_traced = launch.is_traced && child.seize().is_ok();
    if let Some(mut gate) = launch.gate {
        gate.write_all(b"\n")?;
    }
    Ok((child, is_traced))
}
