//! The tool under test: the built-in pipeline, or any executable with mlir-opt's command line.

mod dumps;
mod folds;
mod judge;
mod oracles;
pub(crate) mod process;
pub(crate) mod symbolizer;
#[cfg(test)]
pub(crate) mod tests;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::signature::Kind;
use crate::text::{self, Input};
pub(crate) use judge::{Failure, Verdict, first_error, flag_name, usage_error, with_flags};
use process::Job;
pub(crate) use process::{Exit, Limits, Run};

/// The hidden subcommand as which this executable is the built-in pipeline.
const BUILT_IN_COMMAND: &str = "opt";
pub(crate) const TO_GENERIC: [&str; 3] =
    ["--allow-unregistered-dialect", "--mlir-disable-threading", "--mlir-print-op-generic"];
/// The length of a path moves the tool's heap, which can decide whether a bad address faults.
const INPUT_FILE: &str = "an-input-whose-name-is-about-as-long-as-the-whole-path-of-an-example-in-a-store.mlir";
/// A large tool on a network disk can take long to start the first time.
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

/// A program, and the whole list of flags to run it with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub(crate) input: String,
    pub(crate) args: Vec<String>,
}

/// How hard a run is judged. Each level includes those before it, and costs more runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Oracles {
    /// Crashes, hangs and exhausted memory.
    Crashes,
    /// Valid input that a pass made invalid.
    #[default]
    Output,
    /// Wrong code.
    Results,
    /// Output that does not read back as it was.
    All,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RunOptions {
    /// Names in the stack trace, which signatures need. This makes a crash many times slower.
    pub(crate) symbolize: bool,
    /// Replaces the target's time limit.
    pub(crate) timeout: Option<Duration>,
    /// Ends the run as timed out once it has used this much processor time without a word on standard error.
    pub(crate) stall: Option<Duration>,
    pub(crate) oracles: Oracles,
    /// Judges a hang or exhausted memory in one run instead of two, and anything else in one more.
    pub(crate) expect_stall: bool,
    /// Gives the program as a file, as a pasted command does, and not on standard input.
    pub(crate) as_file: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            symbolize: true,
            timeout: None,
            stall: None,
            oracles: Oracles::default(),
            expect_stall: false,
            as_file: false,
        }
    }
}

impl RunOptions {
    /// The cheapest options that see a failure of this kind.
    pub(crate) fn expecting(kind: Kind) -> Self {
        let oracles = match kind {
            Kind::InvalidOutput => Oracles::Output,
            Kind::WrongCode => Oracles::Results,
            Kind::RoundTrip => Oracles::All,
            _ => Oracles::Crashes,
        };
        Self { oracles, expect_stall: matches!(kind, Kind::Hang | Kind::OutOfMemory), ..Self::default() }
    }

    pub(crate) fn unsymbolized() -> Self {
        Self { symbolize: false, ..Self::default() }
    }
}

/// Which tool something was seen on, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Identity {
    /// As the user would type it. `None` is the built-in pipeline.
    pub(crate) executable: Option<String>,
    pub(crate) faults: Option<String>,
    /// What `--version` printed.
    pub(crate) version: String,
}

impl Identity {
    pub(crate) fn name(&self) -> &str {
        self.executable.as_deref().unwrap_or("built-in")
    }

    /// The words that start the tool, before the input and the flags.
    pub(crate) fn words(&self) -> Vec<String> {
        match &self.executable {
            Some(executable) => vec![executable.clone()],
            None => [own_name()].into_iter().chain(self.built_in_args()).collect(),
        }
    }

    /// A command to paste into a shell.
    pub(crate) fn command_line(&self, args: &[String], input: &Path) -> String {
        let input = input.to_string_lossy();
        let input = if input.starts_with('-') && input != "-" { format!("./{input}") } else { input.into_owned() };
        text::shell_command(self.words().iter().chain(args).chain([&input]))
    }

    fn built_in_args(&self) -> impl Iterator<Item = String> {
        [BUILT_IN_COMMAND.to_owned()].into_iter().chain(self.faults.iter().map(|faults| format!("--faults={faults}")))
    }
}

fn own_name() -> String {
    std::env::args_os().next().map_or_else(|| "shakedown".to_owned(), |name| name.to_string_lossy().into_owned())
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    program: PathBuf,
    identity: Identity,
    limits: Limits,
    refuse_allocations: bool,
    runs: Arc<AtomicU64>,
    symbolizer: Option<Arc<symbolizer::Symbolizer>>,
}

impl Target {
    pub(crate) fn built_in(faults: Option<&str>, limits: Limits) -> Result<Self> {
        let version = concat!("shakedown ", env!("CARGO_PKG_VERSION")).to_owned();
        let identity = Identity { executable: None, faults: faults.map(str::to_owned), version };
        let program = std::env::current_exe().context("cannot find this executable to run the built-in pipeline")?;
        let target =
            Self { program, identity, limits, refuse_allocations: true, runs: Arc::default(), symbolizer: None };
        if faults.is_some() {
            let run = target.ask(&[])?;
            ensure!(run.exit == Exit::Code(0), "{}", run.stderr.trim().trim_start_matches("error: "));
        }
        Ok(target)
    }

    /// Finds the executable and makes sure that it is an opt tool.
    pub(crate) fn external(executable: &Path, limits: Limits) -> Result<Self> {
        let name = executable.to_string_lossy().into_owned();
        let program = which::which(executable).map_err(|_| missing(executable))?;
        let identity = Identity { executable: Some(name), faults: None, version: String::new() };
        let mut target = Self {
            program: std::path::absolute(program)?,
            identity,
            limits,
            refuse_allocations: true,
            runs: Arc::default(),
            symbolizer: None,
        };
        let mut answer = target.version_with_allocations_refused()?;
        if answer.exit != Exit::Code(0) {
            target.refuse_allocations = false;
            answer = target.ask(&["--version"])?;
        }
        if answer.exit == Exit::Code(0) {
            let lines = answer.stdout.lines().map(str::trim).filter(|line| !line.is_empty()).take(12);
            target.identity.version = lines.map(|line| text::one_line(line, 200)).collect::<Vec<_>>().join("\n");
        }
        if !target.identity.version.contains("LLVM") || !target.name().contains("-opt") {
            target.ensure_opt_tool()?;
        }
        Ok(target)
    }

    /// The limit has to be in place before the tool starts, since a sanitizer maps its shadow memory first of all.
    fn version_with_allocations_refused(&self) -> Result<Run> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"ulimit -d "$1" && exec "$0" --version"#]).arg(&self.program);
        command.arg((self.limits.allocation_cap() >> 10).to_string());
        process::run(Job::new(command, Limits { time: TIME_TO_ANSWER, ..self.limits }))
    }

    fn ensure_opt_tool(&self) -> Result<()> {
        let run = self.ask(&TO_GENERIC)?;
        if run.exit == Exit::Code(0) && run.stdout.contains("module") {
            return Ok(());
        }
        let said = run.stderr.lines().chain(run.stdout.lines()).find(|line| !line.trim().is_empty());
        bail!(
            "{} does not behave like mlir-opt: given an empty program on standard input, it should print an empty \
             module, but it ended with {} and printed {}\nPoint --target at your project's *-opt tool, such as \
             build/bin/mlir-opt.",
            self.name(),
            run.exit,
            said.map_or_else(|| "nothing".to_owned(), |line| format!("`{}`", text::one_line(line, 160))),
        )
    }

    pub(crate) fn identity(&self) -> &Identity {
        &self.identity
    }

    pub(crate) fn name(&self) -> &str {
        self.identity.name()
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.identity.executable.is_none()
    }

    pub(crate) fn faults(&self) -> Option<&str> {
        self.identity.faults.as_deref()
    }

    pub(crate) fn version(&self) -> &str {
        &self.identity.version
    }

    pub(crate) fn has_assertions(&self) -> bool {
        self.version().contains("with assertions")
    }

    /// The same target, with its own count of [`Self::runs`].
    pub(crate) fn counting(&self) -> Self {
        Self { runs: Arc::default(), ..self.clone() }
    }

    /// How many times the tool was started, through this value and its clones.
    pub(crate) fn runs(&self) -> u64 {
        self.runs.load(Ordering::Relaxed)
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    pub(crate) fn command_line(&self, args: &[String], input: &Path) -> String {
        self.identity.command_line(args, input)
    }

    /// Runs the tool once on `input`. An error is Ctrl-C, or a tool that could not be started.
    pub(crate) fn run(&self, input: impl AsRef<[u8]>, args: &[impl AsRef<str>], options: &RunOptions) -> Result<Run> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let mut command = Command::new(&self.program);
        if self.is_built_in() {
            command.args(self.identity.built_in_args());
        }
        let file = options.as_file.then_some((INPUT_FILE, input.as_ref()));
        command.arg(file.map_or("-", |(name, _)| name)).args(args.iter().map(AsRef::as_ref));
        if options.symbolize {
            command.env_remove("LLVM_DISABLE_SYMBOLIZATION").env("RUST_BACKTRACE", "1");
        } else {
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "0");
        }
        self.symbolizer.iter().for_each(|symbolizer| symbolizer.prepare(&mut command));
        let limits = Limits { time: options.timeout.unwrap_or(self.limits.time), ..self.limits };
        let mut run = process::run(Job {
            stdin: if options.as_file { &[] } else { input.as_ref() },
            files: file.as_slice(),
            refuse_allocations: self.refuse_allocations,
            stall: options.stall,
            ..Job::new(command, limits)
        })?;
        self.symbolizer.iter().for_each(|symbolizer| symbolizer.name_frames(&mut run.stderr));
        Ok(run)
    }

    /// The same target, on which every crash has names, for less than one without them costs otherwise.
    pub(crate) fn sharing_symbolizer(self) -> Self {
        let symbolizer = symbolizer::Symbolizer::for_tool(&self.program).filter(|_| !self.is_built_in());
        Self { symbolizer: symbolizer.map(Arc::new), ..self }
    }

    /// Runs the tool on an empty program, as for `--help` or `--list-passes`.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Run> {
        self.run("", args, &RunOptions { timeout: Some(TIME_TO_ANSWER), ..RunOptions::unsymbolized() })
    }

    /// Text or bytecode in generic form, or else the run in which the tool refused it or failed.
    pub(crate) fn to_generic(&self, input: impl AsRef<[u8]>) -> Result<Result<String, Run>> {
        let run = self.run(input, &TO_GENERIC, &RunOptions::unsymbolized())?;
        Ok(if run.exit == Exit::Code(0) && !run.stdout_is_cut { Ok(run.stdout) } else { Err(run) })
    }

    /// A user's program as text. The tool converts bytecode.
    pub(crate) fn read_program(&self, path: &Path) -> Result<String> {
        match text::read_input(path)? {
            Input::Text(text) => Ok(text),
            Input::Bytecode(_) if self.is_built_in() => {
                bail!("{} is MLIR bytecode; name a tool that reads it with --target", path.display())
            }
            Input::Bytecode(bytes) => self.to_generic(bytes)?.map_err(|run| {
                let reason = first_error(&run.stderr).map_or_else(|| run.exit.to_string(), str::to_owned);
                anyhow!("{} is MLIR bytecode that {} cannot read: {reason}", path.display(), self.name())
            }),
        }
    }

    /// An error, with the tool's own suggestion, if it does not know one of the flags or passes.
    pub(crate) fn ensure_known_flags(&self, args: &[String]) -> Result<()> {
        let run = self.ask(&args.iter().map(String::as_str).collect::<Vec<_>>())?;
        match usage_error(&run.stderr).filter(|_| run.exit != Exit::Code(0)) {
            None => Ok(()),
            Some(complaint) => {
                let list = text::shell_command(self.identity.words());
                bail!("{} refuses the flags:\n{complaint}\n`{list} --help` lists its passes.", self.name())
            }
        }
    }
}

fn missing(executable: &Path) -> anyhow::Error {
    let name = executable.display();
    if executable.is_dir() {
        anyhow!("the target {name} is a folder; name the tool in it, such as bin/mlir-opt")
    } else if executable.is_file() && executable.components().count() == 1 {
        anyhow!("the target {name} is not on PATH; write ./{name} for the file in this folder")
    } else if executable.is_file() {
        anyhow!("the target {name} is not executable; run chmod +x on it")
    } else {
        anyhow!(
            "cannot find the target {name}\nGive --target the path of an mlir-opt-like tool (Debian's package \
             mlir-22-tools has mlir-opt-22), or leave it out to use the built-in pipeline."
        )
    }
}
