//! The tracer's loop: what it does at each event of the processes that it follows.

use std::ffi::OsString;
use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use super::breakpoints::CoverageObserver;
use super::crash::{CRASHES, CrashObserver};
use super::frees::FreeObserver;
use super::ptrace::{self, Event, Tracee};
use super::registers::Registers;
use super::rewrites::{Resume, RewriteObserver};
use super::server::{self, AtInput, Obstacle, Plan, Server};
use super::{Ending, GATE, Report, Shared};
use crate::exec::binary::AddressSpace;
use crate::exec::pipes::Stream;
use crate::exec::watch::Session;
use crate::exec::{lock, procfs};

pub(super) struct Follower<'a> {
    shared: &'a Shared,
    root: Tracee,
    /// While there is one, every system call is looked at.
    plan: Option<Plan>,
    pipes: [u64; 3],
    obstacle: Option<Obstacle>,
    /// The tool's process, and the address that it gave to `set_tid_address`.
    thread_id_at: Option<(Tracee, u64)>,
    coverage: CoverageObserver,
    log: Arc<Stream>,
    watch: Option<Arc<Mutex<Session>>>,
    rewrites: Option<RewriteObserver>,
    frees: Option<FreeObserver>,
}

enum Stop {
    Ready(Server),
    Ended(Ending),
    Lost,
}

impl<'a> Follower<'a> {
    pub(super) fn new(shared: &'a Shared, root: Tracee, plan: Option<Plan>, pipes: [u64; 3], log: Arc<Stream>) -> Self {
        let coverage = CoverageObserver::new(plan.as_ref().and_then(|plan| plan.coverage.clone()), Arc::clone(&log));
        let watch = plan.as_ref().and_then(|plan| plan.watch.clone());
        let follower = Self {
            shared,
            root,
            plan,
            pipes,
            obstacle: None,
            thread_id_at: None,
            coverage,
            log,
            watch,
            rewrites: None,
            frees: None,
        };
        follower.begin_run(root);
        follower
    }

    pub(super) fn work(mut self, orders: &Receiver<()>, report: impl Fn(Report)) {
        match self.follow(self.root) {
            Stop::Ended(ending) => report(Report::Ended(ending)),
            Stop::Lost => report(Report::Lost),
            Stop::Ready(server) => {
                report(Report::Ready);
                while orders.recv().is_ok() && self.serve(&server, &report).is_some() {}
                report(Report::Lost);
            }
        }
        lock(&self.shared.crew).kill_all();
        while let Ok((straggler, event)) = ptrace::wait(None) {
            if !matches!(event, Event::Ended { .. }) {
                straggler.kill();
            }
        }
        *lock(&self.shared.crew) = super::Crew::default();
    }

    fn serve(&mut self, server: &Server, report: impl Fn(Report)) -> Option<()> {
        let fork = server.fork().ok()?;
        self.begin_run(fork);
        self.begin_watch(fork);
        fork.resume(0, false);
        let Stop::Ended(ending) = self.follow(fork) else { return None };
        report(Report::Ended(ending));
        server.reap(fork).ok()
    }

    fn begin_run(&self, leader: Tracee) {
        let mut crew = lock(&self.shared.crew);
        // Once the server has been killed, so is a fork that it made just before.
        crew.is_doomed = leader != self.root && crew.residents.is_empty();
        crew.leader = Some(leader);
        crew.of_run.insert(leader);
        if crew.is_doomed {
            leader.kill();
        }
    }

    fn begin_watch(&mut self, process: Tracee) {
        let Some(session) = self.watch.clone() else { return };
        let watches_frees = lock(&session).watch.frees.is_some();
        (self.frees, self.rewrites) = match watches_frees {
            true => (FreeObserver::new(process, session), None),
            false => (None, Some(RewriteObserver::new(process, session, Arc::clone(&self.log)))),
        };
    }

    /// Until `leader` and all that it started have ended, or the tool is ready to serve.
    fn follow(&mut self, leader: Tracee) -> Stop {
        let (mut crash, mut end) = (CrashObserver::default(), None);
        while let Ok((tracee, event)) = ptrace::wait(None) {
            let mut crew = lock(&self.shared.crew);
            if crew.residents.contains(&tracee) {
                match event {
                    Event::Syscall | Event::Paused | Event::Spawned => tracee.resume(0, false),
                    Event::Signal(libc::SIGCHLD) => tracee.resume(libc::SIGCHLD, false),
                    // A wrapper has acted, as `timeout` does, and may have ended the run.
                    _ => {
                        crew.residents.retain(|&other| other != tracee || !matches!(event, Event::Ended { .. }));
                        return Stop::Lost;
                    }
                }
                continue;
            }
            if let Event::Ended { exit, cpu } = event {
                crew.of_run.remove(&tracee);
                crash.ended(tracee, exit);
                if tracee == leader {
                    (end, crew.leader) = (Some((exit, cpu)), None);
                    // A script dies of the abort sooner than the tool that it started has shown its stack.
                    if !self.shared.is_aborting.load(Ordering::Relaxed) {
                        crew.kill_run();
                    }
                }
                if crew.of_run.is_empty() && end.is_some() {
                    break;
                }
                continue;
            }
            crew.of_run.insert(tracee);
            if crew.is_doomed {
                tracee.kill();
                continue;
            }
            match event {
                // It may have come and gone already.
                Event::Spawned => crew.of_run.extend(tracee.other_party().filter(|new| new.is_traced_here())),
                Event::Executed => {
                    crew.of_run.retain(|&thread| thread == tracee || Some(thread) != tracee.other_party());
                    self.coverage.forget(tracee);
                }
                _ => {}
            }
            drop(crew);
            if let Event::Signal(signal) = event
                && self.is_watched(tracee, signal)
            {
                continue;
            }
            let signal = match event {
                Event::Signal(libc::SIGTRAP) if self.coverage.trapped(tracee) => {
                    self.shared.breakpoints_hit.fetch_add(1, Ordering::Relaxed);
                    0
                }
                Event::Signal(signal) => crash.signalled(tracee, signal),
                Event::Syscall => match self.syscall(tracee) {
                    Some(server) => return self.settle(server),
                    None => 0,
                },
                _ => 0,
            };
            tracee.resume(signal, self.plan.is_some());
        }
        let Some((exit, cpu)) = end else { return Stop::Lost };
        let (stack, new_blocks) = (crash.into_stack(), self.coverage.take());
        Stop::Ended(Ending { exit, cpu, stack, new_blocks, obstacle: self.obstacle })
    }

    /// Whether the signal came of watching. If so, the thread has been resumed.
    fn is_watched(&mut self, thread: Tracee, signal: i32) -> bool {
        let resume = self.frees.as_mut().and_then(|frees| frees.signalled(thread, signal));
        let resume = resume.or_else(|| self.rewrites.as_mut()?.signalled(thread, signal));
        match resume {
            Some(Resume::Run) => thread.resume(0, false),
            Some(Resume::OneInstruction) => thread.resume_for_one_instruction(),
            None if CRASHES.contains(&signal) => self.rewrites.iter_mut().for_each(|it| it.let_go(thread)),
            None => {}
        }
        self.shared.breakpoints_hit.fetch_add(usize::from(resume.is_some()), Ordering::Relaxed);
        resume.is_some()
    }

    fn settle(&self, server: Server) -> Stop {
        let mut crew = lock(&self.shared.crew);
        if crew.is_doomed {
            return Stop::Lost;
        }
        (crew.residents, crew.leader) = (std::mem::take(&mut crew.of_run), None);
        Stop::Ready(server)
    }

    fn syscall(&mut self, process: Tracee) -> Option<Server> {
        let plan = self.plan.as_ref()?;
        let registers = process.registers().ok()?;
        match registers.entering()? {
            // The loader makes this call when it has mapped the libraries, and none of their code has run.
            (libc::SYS_set_tid_address, address) if plan.is_tool(&procfs::arguments(process.0)) => {
                self.thread_id_at = Some((process, address));
                self.coverage.arm(process, registers);
                None
            }
            (libc::SYS_read | libc::SYS_readv, 0) => {
                let arguments = procfs::arguments(process.0);
                let plan = self.plan.take_if(|_| arguments.get(2).is_none_or(|script| script != GATE))?;
                let server = self.at_input(process, registers, &plan, &arguments);
                server.unwrap_or_else(|obstacle| {
                    self.obstacle = Some(obstacle);
                    self.begin_watch(process);
                    None
                })
            }
            _ => None,
        }
    }

    fn at_input(
        &mut self,
        process: Tracee,
        registers: Registers,
        plan: &Plan,
        arguments: &[OsString],
    ) -> Result<Option<Server>, Obstacle> {
        if !plan.is_tool(arguments) {
            return Err(Obstacle::OtherReader);
        }
        let space = AddressSpace::of(process.0);
        *lock(&self.shared.files) = space.files().map(Into::into).collect();
        self.coverage.arm(process, registers);
        server::check(process, &space, self.pipes)?;
        match plan.at_input {
            AtInput::Serve if process != self.root => return Err(Obstacle::Wrapper),
            AtInput::Succeed => process.exit_instead(registers).map_err(|_| Obstacle::Failed)?,
            AtInput::Die => process.kill(),
            AtInput::Serve | AtInput::ServeDespiteWrapper => {
                let holds_id = |&(owner, address): &(Tracee, u64)| {
                    owner == process && process.peek(address).is_ok_and(|word| word as i32 == process.id())
                };
                let thread_id_at = self.thread_id_at.filter(holds_id).map(|(_, address)| address);
                return Ok(Some(Server { process, registers, thread_id_at }));
            }
        }
        Ok(None)
    }
}
