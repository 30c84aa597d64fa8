//! The `mlir-runner` of a target's installation, with its own support libraries.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail};
use lazy_regex::regex;

use super::lowering::Learned;
use super::{Attempt, Halt, Kind, ModuleRunner, Settle, Target, first_error, not_tried, symbols};
use crate::exec::{self, Executor, Exit, Limits, RunOptions};
use crate::text::one_line;

/// It had the second name before LLVM 20.
const NAMES: [&str; 2] = ["mlir-runner", "mlir-cpu-runner"];
/// Each library, with the start of the symbols for which it is loaded.
const LIBRARIES: [(&str, &str); 4] = [
    ("mlir_c_runner_utils", ""),
    ("mlir_runner_utils", ""),
    ("mlir_async_runtime", "mlirAsyncRuntime"),
    ("mlir_apfloat_wrappers", "_mlir_apfloat"),
];

/// That programs may be run, and with what. The runner is looked for when it is first needed.
#[derive(Debug, Default)]
pub(super) struct Execution {
    runner: OnceLock<Result<Runner, String>>,
    /// A compiler driver has this instead.
    of_modules: Option<ModuleRunner>,
}

#[derive(Debug)]
pub(crate) struct Runner {
    executor: Executor,
    /// By name.
    libraries: Vec<(&'static str, PathBuf)>,
    pub(crate) learned: Learned,
}

/// What came of running a program.
#[derive(Clone, Debug)]
pub(crate) enum Executed {
    Printed(String),
    /// It started, and ended in this way.
    Died(Exit),
    /// Why it could not be compiled, or may not be run.
    NotRun(String),
}

impl Runner {
    fn at(program: &Path, limits: Limits) -> Attempt<Self> {
        let program = program.canonicalize().context("cannot find the runner")?;
        if program.to_str().is_none() {
            return not_tried("the runner cannot be told of its libraries, since their path is not UTF-8");
        }
        let folders = ["../lib", "../lib64"].map(|folder| program.with_file_name(folder));
        let files = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let files: Vec<_> = files.map(|file| file.path()).collect();
        let find = |name: &'static str| {
            let start = format!("lib{name}.so");
            let is_it = |file: &&PathBuf| file.file_name().is_some_and(|own| own.to_string_lossy().starts_with(&start));
            Some((name, files.iter().filter(is_it).min()?.clone()))
        };
        if find(LIBRARIES[0].0).is_none() {
            return not_tried(format!("lib{}.so is not installed with the runner", LIBRARIES[0].0));
        }
        let libraries = LIBRARIES.iter().filter_map(|(name, _)| find(name)).collect();
        let executor = Executor::external(program, limits)?.0.for_untrusted_code();
        Ok(Self { executor, libraries, learned: Learned::default() })
    }

    /// The names of the libraries that a lowered program is run with.
    pub(crate) fn libraries_for(lowered: &str) -> impl Iterator<Item = &'static str> {
        LIBRARIES.iter().filter(|(_, symbols)| lowered.contains(symbols)).map(|&(name, _)| name)
    }

    /// Runs a program in the LLVM dialect.
    pub(crate) fn run(&self, lowered: &str, flags: &[String], options: &RunOptions) -> Result<Executed> {
        if let Some(why) = symbols::objection(lowered) {
            return Ok(Executed::NotRun(why));
        }
        let needed = self.libraries.iter().filter(|(name, _)| Self::libraries_for(lowered).any(|it| it == *name));
        let libraries: Vec<_> = needed.map(|(_, path)| format!("--shared-libs={}", path.display())).collect();
        let args: Vec<_> = flags.iter().chain(&libraries).map(String::as_str).collect();
        let run = self.executor.run(lowered.as_bytes(), &args, options)?;
        let is_compiling = || regex!(r"LLVM ERROR|Running pass|Assertion `|mlir::LLVM::").is_match(&run.stderr);
        Ok(match run.exit {
            Exit::Code(0) if run.stdout_is_cut => Executed::NotRun("it prints too much to keep".to_owned()),
            Exit::Code(0) => Executed::Printed(run.stdout),
            exit if exit != Exit::Code(1) && !is_compiling() => Executed::Died(exit),
            _ => {
                let error = one_line(first_error(&run.stderr).unwrap_or("it printed no reason"), 200);
                Executed::NotRun(format!("the runner cannot compile it ({error})"))
            }
        })
    }
}

impl Target {
    /// Allows programs to be run: by the `named` runner, or else by that of the target's installation.
    pub(crate) fn executing(self, named: Option<&Path>) -> Result<Self> {
        let mut execution = Execution::default();
        if let Some(named) = named {
            let program = which::which(named).with_context(|| format!("cannot find the runner {}", named.display()))?;
            if self.kind() == Kind::Compiler {
                execution.of_modules = Some(ModuleRunner::at(&program, self.limits())?);
            } else {
                let runner = Runner::at(&program, self.limits()).settle()?;
                execution.runner = Ok::<_, String>(runner.map_err(|why| anyhow!("{}: {why}", named.display()))?).into();
            }
        }
        Ok(Self { execution: Some(Arc::new(execution)), ..self })
    }

    /// The reason why no program is run says how to go on.
    fn execution(&self) -> Attempt<&Execution> {
        match self.execution.as_deref() {
            _ if self.is_built_in() => not_tried("the built-in pipeline has no runner"),
            None => not_tried("that runs the program's own code, so it takes --execute"),
            Some(_) if !exec::is_confined() || !exec::can_filter_system_calls() => {
                not_tried("its code could not be confined here")
            }
            Some(execution) => Ok(execution),
        }
    }

    pub(crate) fn module_runner(&self) -> Attempt<&ModuleRunner> {
        let none = || Halt::NotTried("name what runs the compiler's output with --runner".to_owned());
        self.execution()?.of_modules.as_ref().ok_or_else(none)
    }

    /// An error if nothing that the tool makes could be checked for wrong code.
    pub(crate) fn ensure_shows_results(&self) -> Result<()> {
        let why = match self.kind() {
            Kind::Opt => return Ok(()),
            Kind::Translator => "a translator's output is not run".to_owned(),
            Kind::Compiler => match self.module_runner().settle()? {
                Ok(_) => return Ok(()),
                Err(why) => why,
            },
        };
        bail!("{} cannot be checked for wrong code: {why}", self.name())
    }

    pub(crate) fn runner(&self) -> Attempt<&Runner> {
        let runner = &self.execution()?.runner;
        let runner = match runner.get() {
            Some(runner) => runner,
            None => self.find_runner().settle().map(|found| runner.get_or_init(|| found))?,
        };
        runner.as_ref().map_err(|why| Halt::NotTried(why.clone()))
    }

    fn find_runner(&self) -> Attempt<Runner> {
        let own = self.executor.program().canonicalize().context("cannot find the target")?;
        let file = own.file_name().unwrap_or_default().to_string_lossy();
        let version = regex!(r"-[0-9]+$").find(&file).map_or("", |version| version.as_str());
        match NAMES.iter().find_map(|name| which::which(own.with_file_name(format!("{name}{version}"))).ok()) {
            Some(program) => Runner::at(&program, self.limits()),
            None => not_tried("there is no mlir-runner beside the target; name one with --runner"),
        }
    }
}
