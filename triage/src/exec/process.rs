//! A started process with its scratch folder, pipes and tracer. If it becomes a server, it is good for many runs.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Signal, kill_process_group};

use super::cell::Cell;
use super::conditions::Conditions;
use super::family::Family;
use super::limits::{Action, Budget, TIME_TO_ABORT, Watch};
use super::pipes::Pipes;
use super::tracer::{AtInput, Ending, GATE, Launch, Obstacle, Plan, Report, Tracer};
use super::trouble::Spoiled;
use super::{Exit, Job, Run, TICK, changes, procfs, stack, syscalls};
use crate::interrupt;

/// How closely a process is held.
pub(super) enum Custody {
    /// Our own subcommands and the user's scripts: limits only.
    Trusted,
    Confined,
    /// Confined, and traced for the stack of a crash and whatever the plan says.
    Traced(Option<Plan>),
}

pub(super) struct Process {
    tracer: Tracer,
    pipes: Pipes,
    cell: Option<Cell>,
    /// The files that the job put in the folder.
    given: Vec<PathBuf>,
    binaries: Vec<PathBuf>,
    started: Instant,
    is_tool: bool,
    /// The tracer is to kill it.
    is_condemned: bool,
    is_server: bool,
    /// Why it did not become a server.
    pub(super) obstacle: Option<Obstacle>,
}

impl Process {
    pub(super) fn start(job: Job<'_>, custody: Custody) -> Result<Self> {
        interrupt::check()?;
        let cell = Cell::acquire().context("cannot make a scratch folder and a process group; check TMPDIR")?;
        let mut given = Vec::new();
        for (name, content) in job.files {
            let path = cell.folder().join(name);
            std::fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
            given.push(path);
        }
        let is_tool = !matches!(custody, Custody::Trusted);
        let is_condemned = matches!(custody, Custody::Traced(Some(Plan { at_input: AtInput::Die, .. })));
        let is_script = job.is_isolated && procfs::is_script_file(Path::new(job.command.get_program()));
        let mut command = if is_tool { behind_gate(&job.command)? } else { job.command };
        if job.is_isolated {
            syscalls::restrict(&mut command, is_script).context("cannot filter the program's system calls")?;
        }
        command.current_dir(cell.folder()).env("TMPDIR", cell.folder());
        command.process_group(cell.group().as_raw_nonzero().get());
        let (pipes, stdin) = Pipes::attach(&mut command)?;
        let (binaries, started) = (job.binaries.to_vec(), Instant::now());
        let tracer = Tracer::start(Launch {
            command,
            gate: is_tool.then_some(stdin),
            confined_to: is_tool.then(|| cell.folder().to_owned()),
            is_isolated: job.is_isolated,
            allocation_cap: job.refuse_allocations.then(|| job.limits.allocation_cap()),
            is_traced: matches!(custody, Custody::Traced(_)),
            plan: if let Custody::Traced(plan) = custody { plan } else { None },
            pipes: pipes.inodes()?,
            log: Arc::clone(&pipes.stderr.stream),
        })?;
        Ok(Self {
            tracer,
            pipes,
            cell: Some(cell),
            given,
            binaries,
            started,
            is_tool,
            is_condemned,
            is_server: false,
            obstacle: None,
        })
    }

    pub(super) fn is_traced(&self) -> bool {
        self.tracer.is_traced
    }

    /// Whether it is a server, and the next run would find all as the first did.
    pub(super) fn can_run_again(&self) -> bool {
        self.is_server && self.cell.as_ref().is_some_and(Cell::is_empty)
    }

    /// The executable and libraries of the tool, if it was seen to read its input.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.tracer.files()
    }

    /// The first run, or another of a server. `None` if the server was lost, which says nothing about the input.
    /// Nor does a run that the machine spoiled, which is an error.
    pub(super) fn run(&mut self, input: &[u8], budget: Budget) -> Result<Option<Run>> {
        let (started, conditions) = (Instant::now(), Conditions::now(budget.limits));
        self.pipes.begin(input.len(), !self.is_server)?;
        let mut ticks = Vec::new();
        let attended = self.attend(&mut &*input, budget, &mut ticks);
        self.is_server &= matches!(attended, Ok(Some(_)));
        // A scheduler that stops us signals the child as well, and that is no crash.
        let Some((ending, limit)) = attended.and_then(|ending| Ok(interrupt::check().map(|()| ending)?))? else {
            return Ok(None);
        };
        let elapsed = started.elapsed();
        if self.is_server {
            self.pipes.drain()?;
            self.pipes.rest();
        } else {
            self.kill();
            let give_up = Instant::now() + TIME_TO_ABORT;
            while self.pipes.is_open() && Instant::now() < give_up {
                self.pipes.pump(&mut &[][..], self.tracer.bell(), TICK)?;
                self.tracer.report();
            }
        }
        self.obstacle = ending.obstacle;
        let bytecode = self.pipes.stdout.bytecode();
        let (stdout, stderr) = (self.pipes.stdout.take_text(), self.pipes.stderr.take_text());
        let blank = Run::ended(limit.unwrap_or(ending.exit), "", "", self.pipes.stdout.is_cut);
        let mut run =
            Run { stdout, stderr, bytecode, elapsed, cpu: ending.cpu, new_blocks: ending.new_blocks, ticks, ..blank };
        if !matches!(run.exit, Exit::Code(0 | 1)) {
            self.ensure_unchanged(ending.stack.as_ref().map_or(&[], |stack| &stack.files))?;
        }
        // The signal may have been one that a wrapper put up with, or that followed a trace of another kind.
        let is_wanted = |stack: &stack::Stack| {
            let has_trace = || run.stderr.contains("#0 0x") || run.stderr.contains("stack backtrace:");
            stack.is_from_handler || run.signal().is_some() && !has_trace()
        };
        if let Some(stack) = ending.stack.filter(is_wanted) {
            run.frames = stack.frames();
            stack.print(&run.frames, &mut run.stderr);
        } else if self.is_tool {
            run.frames = stack::name_bare_frames(&mut run.stderr, &self.binaries);
        }
        if !self.is_condemned {
            conditions.check(&run, input)?;
        }
        Ok(Some(run))
    }

    /// What the tool has written to its own folder is its own business.
    fn ensure_unchanged(&self, mapped_at_the_end: &[PathBuf]) -> Result<(), Spoiled> {
        // So the kernel marks a file that another has replaced. Its frames have no names.
        let on_disk = |path: &PathBuf| {
            let bytes = path.as_os_str().as_bytes();
            PathBuf::from(OsStr::from_bytes(bytes.strip_suffix(b" (deleted)").unwrap_or(bytes)))
        };
        let files: BTreeSet<_> =
            self.files().iter().chain(&self.binaries).chain(mapped_at_the_end).map(on_disk).collect();
        let is_own = |path: &PathBuf| self.cell.as_ref().is_some_and(|cell| path.starts_with(cell.folder()));
        changes::ensure_unchanged(files.iter().filter(|path| !is_own(path)), self.started)
    }

    /// Pumps the pipes until the run has ended. Also gives the limit for which it was stopped.
    fn attend(
        &mut self,
        input: &mut &[u8],
        budget: Budget,
        ticks: &mut Vec<usize>,
    ) -> Result<Option<(Ending, Option<Exit>)>> {
        let of_a_fork = Budget { start_up: Duration::ZERO, ..budget };
        let mut watch = Watch::new(if self.is_server { of_a_fork } else { budget });
        if self.is_server {
            self.pipes.feed(input)?;
            self.tracer.fork();
        }
        let (mut last_look, mut ending, mut is_killed) = (Instant::now(), None, false);
        loop {
            self.pipes.pump(input, self.tracer.bell(), TICK)?;
            let is_gone = self.tracer.is_gone();
            match self.tracer.report() {
                Some(Report::Ready) if watch.exceeded().is_none() => {
                    self.pipes.drain()?;
                    self.pipes.stdout.keep_as_preamble();
                    self.pipes.stderr.keep_as_preamble();
                    (self.is_server, watch) = (true, Watch::new(of_a_fork));
                    self.tracer.fork();
                }
                Some(Report::Ended(ended)) => ending = Some(ended),
                Some(Report::Ready | Report::Lost) => return Ok(None),
                None if is_gone && ending.is_none() => return Ok(None),
                None => {}
            }
            // Where nothing is traced, only the pipes show that a script's tool is still printing its stack.
            let is_printing = watch.exceeded().is_some() && !is_killed && !self.is_traced() && self.pipes.is_open();
            if let Some(ending) = ending.take_if(|_| !is_printing) {
                return Ok(Some((ending, watch.exceeded())));
            }
            if last_look.elapsed() < TICK {
                continue;
            }
            interrupt::check()?;
            if self.tracer.take_breakpoints_hit() > 0 {
                watch.excuse(last_look.elapsed());
            }
            last_look = Instant::now();
            ticks.push(self.pipes.stderr.stream.position());
            let family = Family::of(self.tracer.leader());
            match watch.look(&family, &self.pipes.stderr) {
                Action::Wait => {}
                Action::Abort => {
                    self.tracer.expect_abort();
                    family.signal(Signal::ABORT);
                }
                Action::Kill => {
                    family.signal(Signal::KILL);
                    self.tracer.kill_run();
                    is_killed = true;
                }
            }
        }
    }

    fn kill(&mut self) {
        Family::of(self.tracer.leader()).signal(Signal::KILL);
        if !self.is_traced() {
            // In case it started a group of its own, as `timeout` does. No process gets the id of a group that exists.
            let _ = kill_process_group(self.tracer.root, Signal::KILL);
        }
        self.tracer.stop();
        self.cell.iter().for_each(Cell::kill_group);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        // A pipe that is still open is held by a process that left the group, which dropping the cell ends.
        if self.pipes.drain().is_ok() && !self.pipes.is_open() {
            self.given.iter().for_each(|path| drop(std::fs::remove_file(path)));
            self.cell.take().into_iter().for_each(Cell::release);
        }
    }
}

fn behind_gate(tool: &Command) -> Result<Command> {
    let program = tool.get_program();
    rustix::fs::access(program, rustix::fs::Access::EXEC_OK)
        .with_context(|| format!("cannot start {}", program.display()))?;
    let mut gate = Command::new("/bin/sh");
    gate.args(["-c", GATE]).arg(program).args(tool.get_args());
    for (name, value) in tool.get_envs() {
        match value {
            Some(value) => gate.env(name, value),
            None => gate.env_remove(name),
        };
    }
    Ok(gate)
}
