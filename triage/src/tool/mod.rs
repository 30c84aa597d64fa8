//! The tool under test: the built-in pipeline, or any executable with mlir-opt's command line.

mod attempt;
mod diagnostics;
pub(crate) mod flags;
mod generic;
mod help;
mod identity;
mod llvm_ir;
mod lowering;
mod module_runner;
mod newer;
pub(crate) mod pack;
mod pipe;
mod python;
mod runner;
mod symbols;

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use shakedown_ir::Module;

use crate::exec::{Executor, Exit, Limits, Run, RunOptions, Spoiled, Start};
use crate::files::{self, Member};
use crate::text;
pub(crate) use attempt::{Attempt, Halt, Settle, not_tried};
pub(crate) use diagnostics::{first_error, usage_error};
use flags::TO_GENERIC;
pub(crate) use generic::{Generic, reproducer_resource};
pub(crate) use help::{Help, OptionInfo, PassInfo, nearest};
pub(crate) use identity::{Identity, Python, common_name};
pub(crate) use llvm_ir::{IMPORT_LLVM, is_llvm_ir};
pub(crate) use lowering::{Lowered, Lowering, RUNTIME_CHECKS, passes_to_llvm};
pub(crate) use module_runner::{Called, ModuleRunner};
pub(crate) use pipe::{Invocation, Pipe};
pub(crate) use python::INTERPRETER;
pub(crate) use runner::{Executed, Runner};

const MOST_PORTABLE_BYTES: usize = 4 << 10;

/// A program, and the whole list of flags to run it with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Case {
    pub(crate) input: String,
    pub(crate) args: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Runs passes, and prints MLIR.
    Opt,
    /// Has mlir-translate's command line.
    Translator,
    /// Takes MLIR and options, and runs a pipeline of its own, as iree-compile does.
    Compiler,
}

/// The error of a tool that no longer runs at all, so that nothing can be learned from it.
#[derive(Debug, thiserror::Error)]
#[error("{0} does not run")]
pub(crate) struct Broken(String);

/// Says which tool it was whose run the machine spoiled at every try.
fn naming(tool: impl ToString, error: anyhow::Error) -> anyhow::Error {
    if error.is::<Spoiled>() { error.context(Broken(tool.to_string())) } else { error }
}

#[derive(Clone, Debug)]
pub(crate) struct Target {
    executor: Arc<Executor>,
    identity: Identity,
    kind: Kind,
    help: Arc<OnceLock<Help>>,
    /// By kind, the other tools of its installation.
    siblings: Arc<[OnceLock<Option<Self>>; 3]>,
    /// `None` unless programs may be run.
    execution: Option<Arc<runner::Execution>>,
    differences: Arc<newer::Differences>,
    runs: Arc<AtomicU64>,
}

impl Target {
    fn new(executor: Executor, identity: Identity) -> Self {
        Self {
            executor: Arc::new(executor),
            identity,
            kind: Kind::Opt,
            help: Arc::default(),
            siblings: Arc::default(),
            execution: None,
            differences: Arc::default(),
            runs: Arc::default(),
        }
    }

    pub(crate) fn built_in(faults: Option<&str>, limits: Limits) -> Result<Self> {
        let version = concat!("shakedown ", env!("CARGO_PKG_VERSION")).to_owned();
        let identity = Identity { executable: None, faults: faults.map(str::to_owned), version, python: None };
        let executor = Executor::own(identity.built_in_args().collect(), limits)
            .context("cannot find this executable to run the built-in pipeline")?;
        let target = Self::new(executor, identity);
        if faults.is_some() {
            let run = target.ask(&[])?;
            ensure!(run.exit == Exit::Code(0), "{}", run.stderr.trim().trim_start_matches("error: "));
        }
        Ok(target)
    }

    /// Finds the executable and learns what kind of tool it is.
    pub(crate) fn external(executable: &Path, limits: Limits) -> Result<Self> {
        let program = which::which(executable).map_err(|_| missing(executable))?;
        let (executor, answer) = Executor::external(std::path::absolute(program)?, limits)
            .map_err(|error| naming(executable.display(), error))?;
        let executable = Some(executable.to_string_lossy().into_owned());
        let mut target =
            Self::new(executor, Identity { executable, faults: None, version: version_in(&answer), python: None });
        if !target.version().contains("LLVM") || Kind::of_name(target.name()) != Some(Kind::Opt) {
            target.kind = target.find_kind()?;
        }
        Ok(target)
    }

    fn find_kind(&self) -> Result<Kind> {
        let help = self.help()?;
        if help.translates {
            return Ok(Kind::Translator);
        }
        if help.passes.is_empty() && help.has_option(flags::NO_THREADS) {
            return Ok(Kind::Compiler);
        }
        let run = self.ask(&TO_GENERIC)?;
        if run.exit == Exit::Code(0) && run.stdout.contains("module") {
            return Ok(Kind::Opt);
        }
        if self.refuses_an_unknown_op()? {
            return Ok(Kind::Compiler);
        }
        let said = run.stderr.lines().chain(run.stdout.lines()).find(|line| !line.trim().is_empty());
        bail!(
            "{} does not behave like mlir-opt: given an empty program on standard input, it should print an empty \
             module, but it ended with {} and printed {}\nPoint --target at your project's *-opt or *-translate \
             tool or its compiler driver, such as build/bin/mlir-opt.",
            self.name(),
            run.exit,
            said.map_or_else(|| "nothing".to_owned(), |line| format!("`{}`", text::one_line(line, 160))),
        )
    }

    /// Whatever a driver makes of a program, it has MLIR's parser.
    fn refuses_an_unknown_op(&self) -> Result<bool> {
        let run = self.run("no_such_op\n", &[""; 0], &RunOptions::question())?;
        Ok(matches!(run.exit, Exit::Code(1..)) && run.stderr.contains("'no_such_op' is unknown"))
    }

    /// [`Broken`] if the tool cannot do even nothing, as when it was deleted or one of its libraries is gone.
    pub(crate) fn ensure_works(&self) -> Result<()> {
        let broken = || Broken(self.name().to_owned());
        let args = if self.is_opt() { &[][..] } else { &["--version"] };
        let run = match self.run("", args, &RunOptions::question()) {
            Err(error) if !error.is::<crate::interrupt::Interrupted>() && !error.is::<Broken>() => {
                return Err(error.context(broken()));
            }
            run => run?,
        };
        // A driver need not know `--version`.
        if run.exit == Exit::Code(0) || self.kind == Kind::Compiler && self.refuses_an_unknown_op()? {
            return Ok(());
        }
        let said = first_error(&run.stderr).map(|line| format!(": {}", text::one_line(line, 300)));
        Err(anyhow!("given an empty program, it ends with {}{}", run.exit, said.unwrap_or_default()).context(broken()))
    }

    pub(crate) fn identity(&self) -> &Identity {
        &self.identity
    }

    pub(crate) fn name(&self) -> &str {
        self.identity.name()
    }

    pub(crate) fn executor(&self) -> &Executor {
        &self.executor
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.identity.executable.is_none()
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn is_opt(&self) -> bool {
        self.kind == Kind::Opt
    }

    pub(crate) fn faults(&self) -> Option<&str> {
        self.identity.faults.as_deref()
    }

    pub(crate) fn version(&self) -> &str {
        &self.identity.version
    }

    /// What the tool lists of itself. It is asked once.
    pub(crate) fn help(&self) -> Result<&Help> {
        if let Some(help) = self.help.get() {
            return Ok(help);
        }
        let mut help = self.listing(&[], "--help-hidden")?;
        if help.passes.is_empty() {
            help = self.listing(&[], "--help")?;
        }
        Ok(self.help.get_or_init(|| help))
    }

    /// What it lists under `flag`, with the flags that are `loading` plugins.
    pub(crate) fn listing(&self, loading: &[&str], flag: &str) -> Result<Help> {
        const SHOW_DIALECTS: &str = "--show-dialects";
        let ask = |flag| anyhow::Ok(Help::parse(&self.ask(&[loading, &[flag]].concat())?.stdout));
        let mut help = ask(flag)?;
        // The help is written before plugins, linked in or not, have registered their dialects.
        if help.has_option(SHOW_DIALECTS) && (!loading.is_empty() || self.identity.common_name() != "mlir-opt") {
            let later =
                Vec::from_iter(ask(SHOW_DIALECTS)?.dialects.into_iter().filter(|it| !help.dialects.contains(it)));
            help.dialects.extend(later);
        }
        Ok(help)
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
        self.executor.limits()
    }

    pub(crate) fn command_line(&self, args: &[String], input: &Path) -> String {
        let case = self.for_a_script(Case { input: String::new(), args: args.to_vec() });
        self.identity.command_line(&case.args, input)
    }

    /// Runs the tool once on `input`. An error is Ctrl-C, a tool that could not be started, or the machine's trouble.
    pub(crate) fn run(&self, input: impl AsRef<[u8]>, args: &[impl AsRef<str>], options: &RunOptions) -> Result<Run> {
        self.runs.fetch_add(1, Ordering::Relaxed);
        let args: Vec<_> = args.iter().map(AsRef::as_ref).collect();
        self.executor.run(input.as_ref(), &args, options).map_err(|error| naming(self.name(), error))
    }

    /// Runs the tool on an empty program, as for `--help` or `--list-passes`.
    pub(crate) fn ask(&self, args: &[&str]) -> Result<Run> {
        self.run("", args, &RunOptions::question())
    }

    /// Text or bytecode in generic form, or else the run in which the tool refused it or failed.
    pub(crate) fn to_generic(&self, input: impl AsRef<[u8]>) -> Result<Result<String, Run>> {
        // Reading a program again is no wish for another layout of memory.
        let options = RunOptions { start: Start::Fork, ..RunOptions::unsymbolized() };
        let run = match self.read_llvm_ir(str::from_utf8(input.as_ref()).unwrap_or_default())? {
            Some(run) => run,
            None => self.reader()?.as_ref().unwrap_or(self).run(input, &TO_GENERIC, &options)?,
        };
        Ok(if run.output().is_some() { Ok(run.stdout) } else { Err(run) })
    }

    /// Text in our IR, by way of the target where its syntax is beyond us.
    pub(crate) fn read_module(&self, text: &str) -> Result<Option<Module>> {
        let module = match Module::parse(text) {
            Ok(module) => Some(module),
            Err(_) => self.to_generic(text)?.ok().and_then(|generic| Module::parse(&generic).ok()),
        };
        module.iter().try_for_each(|module| self.learn_about(module))?;
        Ok(module)
    }

    /// What another version of the tool is likeliest to read of a small program.
    pub(crate) fn portable(&self, program: &str) -> Option<String> {
        let is_wanted = !self.is_built_in() && program.len() <= MOST_PORTABLE_BYTES && !is_llvm_ir(program);
        let generic = is_wanted.then(|| self.to_generic(program).ok()?.ok())??;
        (generic.len() <= 4 * MOST_PORTABLE_BYTES).then_some(generic)
    }

    pub(crate) fn read_program(&self, path: &Path) -> Result<String> {
        self.program_in(&files::read(path)?)
    }

    /// A user's program as text. The tool converts bytecode.
    pub(crate) fn program_in(&self, file: &Member) -> Result<String> {
        if !file.is_bytecode() {
            return Ok(text::decode(&file.bytes));
        }
        ensure!(!self.is_built_in(), "{} is MLIR bytecode; name a tool that reads it with --target", file.name);
        self.to_generic(&file.bytes)?.map_err(|run| {
            let reason = first_error(&run.stderr).map_or_else(|| run.exit.to_string(), str::to_owned);
            anyhow!("{} is MLIR bytecode that {} cannot read: {reason}", file.name, self.name())
        })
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

fn version_in(answer: &Run) -> String {
    let lines = answer.output().unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
    lines.take(12).map(|line| text::one_line(line, 200)).collect::<Vec<_>>().join("\n")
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
