//! Runs one executable again and again, each time on another input and other flags.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use super::symbolizer::Symbolizer;
use super::{Exit, Job, Limits, Run, run};

/// The length of a path moves the tool's heap, which can decide whether a bad address faults.
const INPUT_FILE: &str = "an-input-whose-name-is-about-as-long-as-the-whole-path-of-an-example-in-a-store.mlir";
/// A large tool on a network disk can take long to start the first time.
const TIME_TO_ANSWER: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Debug)]
pub(crate) struct RunOptions {
    /// Names in the stack trace, which signatures need.
    pub(crate) symbolize: bool,
    /// Replaces the executor's time limit.
    pub(crate) timeout: Option<Duration>,
    /// Ends the run as timed out once it has used this much processor time without a word on standard error.
    pub(crate) stall: Option<Duration>,
    /// Runs it as a pasted command does: in a new process, with the program in a file.
    pub(crate) as_pasted: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { symbolize: true, timeout: None, stall: None, as_pasted: false }
    }
}

impl RunOptions {
    pub(crate) fn unsymbolized() -> Self {
        Self { symbolize: false, ..Self::default() }
    }

    /// For a question such as `--help`.
    pub(crate) fn question() -> Self {
        Self { timeout: Some(TIME_TO_ANSWER), ..Self::unsymbolized() }
    }
}

#[derive(Debug)]
pub(crate) struct Executor {
    program: PathBuf,
    /// The arguments that come before the input in every run.
    leading: Vec<String>,
    limits: Limits,
    refuse_allocations: bool,
    symbolizer: Option<Symbolizer>,
}

impl Executor {
    /// For a subcommand of this executable.
    pub(crate) fn own(leading: Vec<String>, limits: Limits) -> std::io::Result<Self> {
        Ok(Self { program: std::env::current_exe()?, leading, limits, refuse_allocations: true, symbolizer: None })
    }

    /// For a tool at an absolute path. Also gives its answer to `--version`, which shows how it can be run.
    pub(crate) fn external(program: PathBuf, limits: Limits) -> Result<(Self, Run)> {
        let symbolizer = Symbolizer::for_tool(&program);
        let mut executor = Self { program, leading: Vec::new(), limits, refuse_allocations: true, symbolizer };
        let mut version = executor.version_with_allocations_refused()?;
        if version.exit != Exit::Code(0) {
            executor.refuse_allocations = false;
            version = executor.run(b"", &["--version"], &RunOptions::question())?;
        }
        Ok((executor, version))
    }

    /// The limit has to be in place before the tool starts, since a sanitizer maps its shadow memory first of all.
    fn version_with_allocations_refused(&self) -> Result<Run> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"ulimit -d "$1" && exec "$0" --version"#]).arg(&self.program);
        command.arg((self.limits.allocation_cap() >> 10).to_string());
        run(Job::new(command, Limits { time: TIME_TO_ANSWER, ..self.limits }))
    }

    /// Whether a sanitizer is built into the tool. Each lists its flags when asked.
    pub(crate) fn has_sanitizer(&self) -> Result<bool> {
        let mut command = Command::new(&self.program);
        command
            .arg("--version")
            .envs(["ASAN", "UBSAN", "MSAN", "TSAN"].map(|name| (format!("{name}_OPTIONS"), "help=1")));
        Ok(run(Job::new(command, Limits { time: TIME_TO_ANSWER, ..self.limits }))?
            .stderr
            .contains("Available flags for"))
    }

    pub(crate) fn program(&self) -> &Path {
        &self.program
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits
    }

    /// An error is Ctrl-C, or a tool that could not be started.
    pub(crate) fn run(&self, input: &[u8], args: &[&str], options: &RunOptions) -> Result<Run> {
        let mut command = Command::new(&self.program);
        let file = options.as_pasted.then_some((INPUT_FILE, input));
        command.args(&self.leading).arg(file.map_or("-", |(name, _)| name)).args(args);
        if options.symbolize {
            command.env_remove("LLVM_DISABLE_SYMBOLIZATION").env("RUST_BACKTRACE", "1");
        } else {
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "0");
        }
        self.symbolizer.iter().for_each(|symbolizer| symbolizer.prepare(&mut command));
        let limits = Limits { time: options.timeout.unwrap_or(self.limits.time), ..self.limits };
        let mut run = run(Job {
            // Also beside a file, for a wrapper that passes on nothing but its standard input.
            stdin: input,
            files: file.as_slice(),
            refuse_allocations: self.refuse_allocations,
            stall: options.stall,
            ..Job::new(command, limits)
        })?;
        self.symbolizer.iter().for_each(|symbolizer| symbolizer.name_frames(&mut run.stderr));
        Ok(run)
    }
}
