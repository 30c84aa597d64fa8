//! Real execution: a program is lowered by the target, and run by the runner of its installation.
//!
//! That confirms what the interpreter finds, and judges the output that it cannot follow.

mod blame;
mod confirm;
mod driver;
mod evidence;
mod probes;
mod released;

use std::fmt;
use std::time::Duration;

use anyhow::Result;

use super::Judge;
use super::dumps::{DUMP_AFTER_EACH_PASS, dumps};
use crate::exec::RunOptions;
use crate::text::one_line;
use crate::tool::flags::Flags;
use crate::tool::{Attempt, Executed, Halt, Lowered, Lowering, Runner, Settle, first_error};
pub(crate) use driver::{Floats, Runnable};
pub(crate) use evidence::{Depth, Evidence, RealRun, RealRuns};

/// Some lowerings never end, and neither does a miscompiled loop. Programs that the interpreter has run are short.
const PATIENCE: Duration = Duration::from_secs(3);

const OPTIMIZE: &str = "-O3";

/// One way to run the programs of a case.
#[derive(Clone)]
pub(crate) struct Machine<'t> {
    lowering: Lowering<'t>,
    runner: &'t Runner,
    options: RunOptions,
    optimizes: bool,
}

/// A real run, against what was expected of it.
pub(crate) enum Observed {
    Right(Lowered, String),
    /// With what it printed.
    Wrong(Lowered, String),
    /// With how it ended.
    Died(Lowered, String),
    NotRun(String),
}

impl fmt::Display for Observed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Right(..) => "it prints what it should",
            Self::Wrong(..) => "it prints something else",
            Self::Died(_, why) | Self::NotRun(why) => why,
        })
    }
}

impl<'t> Judge<'t> {
    /// For programs that are read with these flags. The inner error says why none is run.
    pub(crate) fn machine(&self, args: &[String]) -> Result<Result<Machine<'t>, String>> {
        self.runs_with(args).settle()
    }

    fn runs_with(&self, args: &[String]) -> Attempt<Machine<'t>> {
        let patience = self.options.stall.unwrap_or(PATIENCE);
        let options = RunOptions { stall: Some(patience), ..RunOptions::unsymbolized() };
        let runner = self.target.runner()?;
        Ok(Machine {
            lowering: Lowering::new(self.target, &runner.learned, args, options),
            runner,
            options,
            optimizes: false,
        })
    }
}

impl Machine<'_> {
    /// What `args` make of a program, in generic form.
    fn apply(&self, program: &str, args: &[String]) -> Attempt<String> {
        let run = self.lowering.run(program, args, &[])?;
        let why = || first_error(&run.stderr).map_or(run.exit.to_string(), |error| one_line(error, 200));
        let failed = || Halt::NotTried(format!("the passes fail once it has a caller ({})", why()));
        run.output().map(str::to_owned).ok_or_else(failed)
    }

    fn runner_flags(&self, runnable: &Runnable, lowered: &Lowered) -> Vec<String> {
        let flags = [format!("-e={}", runnable.entry), format!("--entry-point-result={}", runnable.result)];
        // Coroutines are split by passes that the runner has only when it is given a level.
        let level =
            if self.optimizes { Some(OPTIMIZE) } else { lowered.text.contains("llvm.intr.coro").then_some("-O0") };
        flags.into_iter().chain(level.map(str::to_owned)).collect()
    }

    /// Runs `program`, which is `runnable` in generic form after any passes.
    pub(crate) fn observe(&self, program: &str, runnable: &Runnable) -> Result<Observed> {
        let lowered = match self.lowering.lower(program).settle()? {
            Ok(lowered) => lowered,
            Err(why) => return Ok(Observed::NotRun(why)),
        };
        Ok(match self.runner.run(&lowered.text, &self.runner_flags(runnable, &lowered), &self.options)? {
            Executed::Printed(output) if runnable.expected.first_misprinted(&output).is_none() => {
                Observed::Right(lowered, output)
            }
            Executed::Printed(output) => Observed::Wrong(lowered, output),
            Executed::Died(exit) => Observed::Died(lowered, format!("(it ends with {exit})")),
            Executed::NotRun(why) => Observed::NotRun(why),
        })
    }

    /// The flags of a lowering, with only the passes that are seen to change `program`.
    pub(crate) fn needed_passes(&self, program: &str, lowered: &Lowered) -> Result<Vec<String>> {
        let log = self.lowering.for_one_run().run(
            program,
            &lowered.args,
            &[DUMP_AFTER_EACH_PASS, "--mlir-print-ir-after-change"],
        )?;
        let changing: Vec<_> = dumps(&log.stderr).map(|dump| dump.pass).collect();
        let flags = Flags::parse(&lowered.args).retain_passes(|_, call| changing.contains(&&*call.name));
        Ok(if changing.is_empty() { Vec::new() } else { flags.to_args() })
    }
}
