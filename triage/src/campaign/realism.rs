//! Whether a failure can happen to the project's users: the evidence for that, and the user's own check.

use std::process::Command;

use anyhow::Result;
use shakedown_ir::Module;
use shakedown_passes::syntax::PassCall;

use super::context::Campaign;
use super::sync::read;
use super::tuning::TUNING;
use crate::exec::{self, Exit, Job, RunOptions};
use crate::store::{Finding, Reach};
use crate::tool::Case;
use crate::tool::flags::{Flags, pass_names};
use crate::verdict::{Judge, is_same_bug};

/// Those that one finding is tried on.
const MOST_PIPELINES: usize = 3;

impl Campaign {
    /// What `--valid` says. The command is the user's own, and gets the program on standard input.
    pub(super) fn is_valid(&self, program: &str) -> Result<bool> {
        let Some(script) = &self.settings.valid else { return Ok(true) };
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "cd \"$0\" && eval \"$1\""]).arg(std::env::current_dir()?).arg(script);
        let run = exec::run(Job { stdin: program.as_bytes(), ..Job::new(command, self.target.limits()) })?;
        anyhow::ensure!(!matches!(run.exit, Exit::Code(126 | 127)), "--valid cannot be run: {}", run.stderr.trim());
        Ok(run.exit == Exit::Code(0))
    }

    /// `None` on MLIR itself, and where no test shows what is realistic.
    pub(super) fn reach(&self, case: &Case) -> Result<Option<Reach>> {
        if !self.scope.project.is_downstream() || read(&self.domains).ops.is_empty() {
            return Ok(None);
        }
        Ok(self.target.read_module(&case.input)?.map(|module| self.reach_of(&module, &case.args)))
    }

    pub(super) fn reach_of(&self, module: &Module, args: &[String]) -> Reach {
        // A RUN line's later passes get what its first makes.
        let calls: Vec<PassCall> = Flags::parse(args).passes().into_iter().cloned().collect();
        let is_pipeline = |call: &&PassCall| self.scope.passes.iter().any(|it| it.is_pipeline && it.name == call.name);
        match (read(&self.domains).oddity_for(&self.scope.project, module, &calls), calls.first().filter(is_pipeline)) {
            (Some(oddity), _) => Reach::Unusual(oddity),
            (None, Some(pipeline)) => Reach::Pipeline(pipeline.name.clone()),
            (None, None) => Reach::Domain,
        }
    }

    /// Gives a minimized finding its evidence. That is strongest if a whole pipeline fails on the program in the same way.
    pub(super) fn lift(&self, mut finding: Finding) -> Result<Finding> {
        finding.reach = self.reach(&finding.case)?;
        if finding.reach != Some(Reach::Domain) || finding.marks.upstream || finding.signature.kind().is_stall() {
            return Ok(finding);
        }
        let (needed, module) = (pass_names(&finding.case.args), self.target.read_module(&finding.case.input)?);
        // Some pipelines take minutes on any program.
        let options = RunOptions { stall: Some(TUNING.least_patience), ..RunOptions::default() };
        let (judge, mut tries) =
            (Judge::expecting(&self.target, finding.signature.kind()).with_options(options), 0..MOST_PIPELINES);
        for pipeline in self.scope.project.pipelines()? {
            let args = [Flags::parse(&finding.case.args).settings(), vec![pipeline.flag()]].concat();
            let case = Case { input: finding.case.input.clone(), args };
            let reach = Some(Reach::Pipeline(pipeline.name.clone()));
            if needed.iter().all(|name| pipeline.passes.iter().any(|(call, _)| call.name == *name))
                && module.as_ref().map(|module| self.reach_of(module, &case.args)) == reach
                && tries.next().is_some()
                && let Some(failure) = judge.judge(&case)?.failure()
                && is_same_bug(&finding.signature, &failure.signature)
            {
                return Ok(Finding { reach, ..finding });
            }
        }
        Ok(finding)
    }
}
