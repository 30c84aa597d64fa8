//! Runs one executable again and again, each time on another input and other flags.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;

use super::coverage::Coverage;
use super::descriptors::Slot;
use super::limits::Budget;
use super::process::{Custody, Process};
use super::servers::{Server, Servers};
use super::tracer::{AtInput, Obstacle, Plan};
use super::{Exit, Job, Limits, Poison, Run, clean_up, environment, lock, run, run_once, trouble};

/// The length of a path moves the tool's heap, which can decide whether a bad address faults.
const INPUT_FILE: &str = "an-input-whose-name-is-about-as-long-as-the-whole-path-of-an-example-in-a-store.mlir";
/// A large tool on a network disk can take long to start the first time.
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);
/// After this many runs that a server would have made faster, the user is told why there is none.
const SLOW_RUNS_TO_MENTION: usize = 20;
/// A tool is given up on once this many starts in a row have not led to a server.
const ATTEMPTS_TO_SERVE: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RunOptions {
    /// A trace for a panic of the built-in pipeline. The frames of any other tool always have their names.
    pub(crate) symbolize: bool,
    /// Replaces the executor's time limit.
    pub(crate) timeout: Option<Duration>,
    /// Ends the run as timed out once it has used this much processor time without a word on standard error.
    pub(crate) stall: Option<Duration>,
    /// Runs it as a pasted command does: in a new process, with the program in a file.
    pub(crate) as_pasted: bool,
    pub(crate) start: Start,
    /// It takes a new process.
    pub(crate) poison: Option<Poison>,
    /// A program's own code finds in new memory whatever was there, and no one pattern. It takes a new process.
    pub(crate) bare_heap: bool,
}

/// How the tool's process comes about.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Start {
    /// A fork, unless the input has just been run on the same server.
    Any,
    /// A fork wherever there can be one, since only those are sure to count blocks.
    Fork,
    NewProcess,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            symbolize: true,
            timeout: None,
            stall: None,
            as_pasted: false,
            start: Start::Any,
            poison: None,
            bare_heap: false,
        }
    }
}

impl RunOptions {
    pub(crate) fn unsymbolized() -> Self {
        Self { symbolize: false, ..Self::default() }
    }

    /// For a question such as `--help`.
    pub(crate) fn question() -> Self {
        Self { timeout: Some(TIME_TO_ANSWER), start: Start::NewProcess, ..Self::unsymbolized() }
    }
}

pub(crate) struct Executor {
    program: PathBuf,
    /// For a subcommand of this executable, the arguments that come before the input.
    subcommand: Option<Vec<String>>,
    /// For an interpreter, the arguments that come before all others, and the libraries that it loads for them.
    adapter: Vec<String>,
    extensions: Vec<PathBuf>,
    limits: Limits,
    refuse_allocations: bool,
    is_traced: bool,
    /// The executable and its libraries, where no tracer sees them.
    binaries: Vec<PathBuf>,
    runs_untrusted_code: bool,
    /// The processor time that a start may take.
    start_up: Duration,
    servers: Servers,
    /// Why there are no servers.
    obstacle: OnceLock<Obstacle>,
    failed_attempts: AtomicUsize,
    slow_runs: AtomicUsize,
    /// Whether a wrapper that waits for the tool does nothing but pass on how it ended.
    has_plain_wrapper: OnceLock<bool>,
    coverage: Mutex<Option<Arc<Coverage>>>,
}

impl fmt::Debug for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Executor").field("program", &self.program).finish_non_exhaustive()
    }
}

impl Executor {
    fn new(program: PathBuf, subcommand: Option<Vec<String>>, limits: Limits) -> Self {
        Self {
            program,
            subcommand,
            adapter: Vec::new(),
            extensions: Vec::new(),
            limits,
            refuse_allocations: true,
            is_traced: false,
            binaries: Vec::new(),
            runs_untrusted_code: false,
            start_up: Duration::ZERO,
            servers: Servers::default(),
            obstacle: OnceLock::new(),
            failed_attempts: AtomicUsize::new(0),
            slow_runs: AtomicUsize::new(0),
            has_plain_wrapper: OnceLock::new(),
            coverage: Mutex::new(None),
        }
    }

    /// For a subcommand of this executable.
    pub(crate) fn own(leading: Vec<String>, limits: Limits) -> std::io::Result<Self> {
        Ok(Self::new(std::env::current_exe()?, Some(leading), limits))
    }

    /// For a tool at an absolute path. Also gives its answer to `--version`, which shows how it can be run.
    pub(crate) fn external(program: PathBuf, limits: Limits) -> Result<(Self, Run)> {
        Self::interpreted(program, Vec::new(), limits)
    }

    /// The same for a tool that an interpreter becomes with these arguments.
    pub(crate) fn interpreted(program: PathBuf, adapter: Vec<String>, limits: Limits) -> Result<(Self, Run)> {
        let mut executor = Self { adapter, ..Self::new(program, None, limits) };
        let mut obstacle = match std::env::var_os("SHAKEDOWN_NO_PTRACE") {
            Some(value) if !value.is_empty() => Some(Obstacle::Declined),
            _ => Some(Obstacle::Processor).filter(|_| !cfg!(target_arch = "x86_64")),
        };
        let (mut version, is_traced) = executor.version(obstacle.is_none())?;
        obstacle = obstacle.or(Some(Obstacle::Denied).filter(|_| !is_traced));
        let objects = |version: &Run| version.stderr.contains("LeakSanitizer");
        if version.exit != Exit::Code(0) || objects(&version) {
            // A sanitizer maps its shadow memory first of all.
            executor.refuse_allocations = false;
            version = executor.version(false)?.0;
            if obstacle.is_none() {
                let traced = executor.version(true)?.0;
                obstacle = (traced.exit != version.exit || objects(&traced)).then_some(Obstacle::Untraceable);
            }
        }
        (executor.is_traced, executor.start_up) = (obstacle.is_none(), version.cpu * 2);
        executor.obstacle = obstacle.map_or_else(OnceLock::new, OnceLock::from);
        if !executor.is_traced {
            executor.binaries = [executor.libraries()?, vec![executor.program.clone()]].concat();
        }
        Ok((executor, version))
    }

    /// Coverage is then that of these libraries, and not the interpreter's.
    pub(crate) fn with_extensions(mut self, extensions: Vec<PathBuf>) -> Self {
        self.binaries.extend(extensions.iter().filter(|_| !self.is_traced).cloned());
        Self { extensions, ..self }
    }

    /// With this variable set, the dynamic loader lists a program's libraries instead of starting it.
    pub(crate) fn libraries(&self) -> Result<Vec<PathBuf>> {
        if !self.adapter.is_empty() {
            return Ok(self.extensions.clone());
        }
        let list = || {
            let mut command = Command::new(&self.program);
            command.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1");
            run(Job::new(command, self.limits))
        };
        let listing = self.with_retries(list)?.stdout;
        let paths = listing.lines().filter_map(|line| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
        // The name of a folder that is not UTF-8 has lost bytes in the listing.
        let program = self.program.canonicalize()?;
        let restored = |path: &str| {
            let under =
                |folder: &Path| Some(folder.join(Path::new(path).strip_prefix(&*folder.to_string_lossy()).ok()?));
            program.ancestors().find_map(under).unwrap_or_else(|| path.into())
        };
        Ok(paths.map(restored).collect())
    }

    /// Idle servers hold processes and descriptors, and may have a library mapped that is no more.
    fn with_retries<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        trouble::with_retries(attempt, || {
            self.servers.clear();
            clean_up();
        })
    }

    /// For a tool that runs a program's own code. That gets almost none of the environment, and is isolated.
    pub(crate) fn for_untrusted_code(self) -> Self {
        Self { runs_untrusted_code: true, ..self }
    }

    /// Also says whether it was traced.
    fn version(&self, traced: bool) -> Result<(Run, bool)> {
        let (run, process) = self.with_retries(|| {
            let custody = if traced { Custody::Traced(None) } else { Custody::Confined };
            run_once(self.job(b"", &["--version"], &RunOptions::question()), custody, Duration::ZERO)
        })?;
        Ok((run, process.is_traced()))
    }

    /// Whether a sanitizer is built into the tool. Each lists its flags when asked.
    pub(crate) fn has_sanitizer(&self) -> Result<bool> {
        self.with_retries(|| {
            let mut job = self.job(b"", &["--version"], &RunOptions::question());
            environment::set_sanitizer_options(&mut job.command, "help=1");
            Ok(run_once(job, Custody::Confined, Duration::ZERO)?.0.stderr.contains("Available flags for"))
        })
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    /// An error is Ctrl-C, a tool that could not be started, or a run that the machine spoiled at every try.
    pub(crate) fn run(&self, input: &[u8], args: &[&str], options: &RunOptions) -> Result<Run> {
        let mut run = self.with_retries(|| self.attempt(input, args, options))?;
        if options.as_pasted {
            run.stderr = run.stderr.replace(INPUT_FILE, "input.mlir");
        }
        Ok(run)
    }

    fn attempt(&self, input: &[u8], args: &[&str], options: &RunOptions) -> Result<Run> {
        let file = options.as_pasted.then_some((INPUT_FILE, input));
        let args = [&[file.map_or("-", |(name, _)| name)], args].concat();
        // The input is given beside a file too, for a wrapper that passes on nothing but its standard input.
        let job = || Job { files: file.as_slice(), ..self.job(input, &args, options) };
        if self.subcommand.is_some() {
            return run(job());
        }
        let _slot = Slot::wait_for_one();
        // An interpreter is slow to start, so one server takes any flags, from the first line of its input.
        let with_flags;
        let (served, served_args) = if self.adapter.is_empty() {
            (input, &args[..])
        } else {
            with_flags = [&serde_json::to_vec(&args)?, &b"\n"[..], input].concat();
            (&with_flags[..], &["--serve"][..])
        };
        let may_fork = match options.start {
            Start::Any => !self.servers.is_rerun(served_args, served),
            Start::Fork => true,
            Start::NewProcess => false,
        };
        if may_fork
            && !options.as_pasted
            && options.poison.is_none()
            && !options.bare_heap
            && let Some(run) = self.servers.while_busy(|| self.run_forked(served, served_args, options))?
        {
            return Ok(run);
        }
        let custody = if self.is_traced { Custody::Traced(None) } else { Custody::Confined };
        Ok(run_once(job(), custody, self.start_up)?.0)
    }

    /// Says that there will be many runs with these flags, so that their server is made for that from the start.
    pub(crate) fn expect_many_runs(&self, args: &[&str]) {
        self.servers.bind(&[&["-"], args].concat());
    }

    pub(super) fn is_traced(&self) -> bool {
        self.is_traced
    }

    pub(super) fn job<'a>(&'a self, input: &'a [u8], args: &[&str], options: &RunOptions) -> Job<'a> {
        let mut command = Command::new(&self.program);
        command.args(self.subcommand.iter().flatten()).args(&self.adapter).args(args);
        if self.runs_untrusted_code {
            environment::withhold(&mut command, options.bare_heap);
        }
        command.env("RUST_BACKTRACE", if options.symbolize || self.subcommand.is_none() { "1" } else { "0" });
        if self.subcommand.is_none() {
            environment::control(&mut command);
        }
        if self.runs_untrusted_code {
            // LeakSanitizer needs ptrace, and a program need not free what it allocates.
            environment::set_sanitizer_options(&mut command, "help=0:detect_leaks=0");
        }
        command.envs(options.poison.into_iter().flat_map(Poison::environment));
        let Budget { limits, stall, .. } = self.budget(options);
        Job {
            stdin: input,
            refuse_allocations: self.refuse_allocations,
            stall,
            is_isolated: self.runs_untrusted_code,
            binaries: &self.binaries,
            ..Job::new(command, limits)
        }
    }

    pub(super) fn budget(&self, options: &RunOptions) -> Budget {
        let limits = Limits { time: options.timeout.unwrap_or(self.limits.time), ..self.limits };
        Budget { limits, stall: options.stall, start_up: self.start_up }
    }

    /// A run on a server, or in the process that was meant to become one. `None` if it takes a plain process.
    fn run_forked(&self, input: &[u8], args: &[&str], options: &RunOptions) -> Result<Option<Run>> {
        if let Some(obstacle) = self.obstacle.get() {
            if self.slow_runs.fetch_add(1, Ordering::Relaxed) + 1 == SLOW_RUNS_TO_MENTION {
                let name = self.program.file_name().unwrap_or_default().display();
                tracing::warn!("{name} is started anew for each run, which is slower than forking it: {obstacle}");
            }
            // Breakpoints are set on the way to a server, even if that is never reached.
            if lock(&self.coverage).is_none() {
                return Ok(None);
            }
        }
        if let Some(mut server) = self.servers.take(args)
            && let Some(run) = server.process.run(input, self.budget(options))?
        {
            self.servers.put_back(server, input, &run);
            return Ok(Some(run));
        }
        let at_input =
            if self.has_plain_wrapper.get() == Some(&true) { AtInput::ServeDespiteWrapper } else { AtInput::Serve };
        let mut process = self.start(args, at_input)?;
        let run = process.run(input, self.budget(options))?;
        if self.servers.should_bind(args) && process.files().is_empty() {
            self.servers.never_bind(args);
            return Ok(None);
        }
        match (&run, process.obstacle) {
            (Some(run), None) if process.can_run_again() => {
                self.failed_attempts.store(0, Ordering::Relaxed);
                self.servers.put_back(Server::new(process, &self.program, args), input, run);
            }
            (Some(run), None) if run.exit == Exit::Code(0) && process.files().is_empty() => {
                self.note(Obstacle::OtherReader, args)?;
            }
            // It refused its flags, or left files behind.
            (Some(_), None) => {}
            (_, obstacle) => self.note(obstacle.unwrap_or(Obstacle::Failed), args)?,
        }
        Ok(run)
    }

    fn start(&self, args: &[&str], at_input: AtInput) -> Result<Process> {
        let arguments = args.iter().map(|&argument| argument.to_owned()).collect();
        let plan = Plan { arguments, at_input, coverage: lock(&self.coverage).clone(), watch: None };
        let mut job = self.job(b"", args, &RunOptions::default());
        job.command.envs(self.servers.should_bind(args).then_some(("LD_BIND_NOW", "1")));
        Process::start(job, Custody::Traced(Some(plan)))
    }

    /// Takes note of a start that led to no server.
    fn note(&self, obstacle: Obstacle, args: &[&str]) -> Result<()> {
        if self.failed_attempts.fetch_add(1, Ordering::Relaxed) + 1 < ATTEMPTS_TO_SERVE {
            return Ok(());
        }
        if obstacle == Obstacle::Wrapper && self.has_plain_wrapper.get().is_none() {
            let is_plain = self.wrapper_is_plain(args)?;
            self.has_plain_wrapper.get_or_init(|| is_plain);
        }
        if obstacle != Obstacle::Wrapper || self.has_plain_wrapper.get() == Some(&false) {
            self.obstacle.get_or_init(|| obstacle);
        }
        Ok(())
    }

    /// Ends the tool as it reads its input, once well and once by a signal, and sees what its wrapper makes of that.
    fn wrapper_is_plain(&self, args: &[&str]) -> Result<bool> {
        let ended = |at_input| {
            let mut process = self.start(args, at_input)?;
            let run = process.run(b"", self.budget(&RunOptions::question()))?;
            anyhow::Ok(run.filter(|run| process.obstacle.is_none() && run.stdout.is_empty()))
        };
        Ok(ended(AtInput::Succeed)?.is_some_and(|run| run.exit == Exit::Code(0) && run.stderr.is_empty())
            && ended(AtInput::Die)?.is_some_and(|run| run.signal() == Some(libc::SIGKILL)))
    }

    /// From now on, runs that are not in a new process count the blocks that they reach. The inner error says why
    /// they cannot.
    pub(crate) fn observe_coverage(&self) -> Result<Result<Arc<Coverage>, String>> {
        if let Some(coverage) = self.coverage() {
            return Ok(Ok(coverage));
        }
        if !self.is_traced {
            let own = || "the built-in pipeline is not traced".to_owned();
            return Ok(Err(self.obstacle.get().map_or_else(own, Obstacle::to_string)));
        }
        let run_nothing = || {
            let mut process = self.start(&["-"], AtInput::Serve)?;
            process.run(b"", self.budget(&RunOptions::question()))?;
            anyhow::Ok(process.files())
        };
        let files = self.with_retries(run_nothing)?;
        if files.is_empty() {
            return Ok(Err(Obstacle::OtherReader.to_string()));
        }
        let coverage = Arc::new(Coverage::of(if self.extensions.is_empty() { &files } else { &self.extensions })?);
        *lock(&self.coverage) = Some(Arc::clone(&coverage));
        self.servers.clear();
        self.with_retries(run_nothing)?;
        if !coverage.take_as_baseline() {
            *lock(&self.coverage) = None;
            return Ok(Err("no breakpoint could be set in its code".to_owned()));
        }
        Ok(Ok(coverage))
    }

    /// If it is observed.
    pub(crate) fn coverage(&self) -> Option<Arc<Coverage>> {
        lock(&self.coverage).clone()
    }
}
