//! Judges what a target printed: wrong code, and output that does not read back as it was.

use anyhow::Result;
use shakedown_fuzz::oracle::{Baseline, first_change};
use shakedown_ir::Module;

use super::dumps::{Dump, WHOLE_PROGRAMS, dumps};
use super::{Case, Exit, Failure, Oracles, RunOptions, Target, first_error, flag_name, with_flags};
use crate::signature::{Kind, Signature};

const GENERIC: &str = "--mlir-print-op-generic";

fn has_flag(case: &Case, flag: &str) -> bool {
    case.args.iter().any(|arg| flag_name(arg) == flag_name(flag))
}

impl Target {
    /// What is wrong with `output`, which the target printed for `case` without complaint.
    pub(super) fn judge_output(&self, case: &Case, output: &str, options: &RunOptions) -> Result<Option<Failure>> {
        if options.oracles < Oracles::Results || has_flag(case, "--split-input-file") {
            return Ok(None);
        }
        let options = RunOptions { symbolize: false, ..*options };
        let generic = if has_flag(case, GENERIC) {
            output.to_owned()
        } else {
            let again = self.run(&case.input, &with_flags(&case.args, &[GENERIC]), &options)?;
            // A flaky crash leaves no output, which must not pass for an empty program.
            if again.exit != Exit::Code(0) || again.stdout_is_cut {
                return Ok(again.crash().map(|signature| Failure { signature, log: again.stderr }));
            }
            again.stdout
        };
        if let Some(failure) = self.wrong_code(case, &generic, &options)? {
            return Ok(Some(failure));
        }
        if options.oracles < Oracles::All || has_flag(case, GENERIC) {
            return Ok(None);
        }
        self.changed_round_trip(output, &generic)
    }

    /// Text in our IR, by way of the target where its syntax is beyond us.
    pub(crate) fn read_module(&self, text: &str) -> Result<Option<Module>> {
        match Module::parse(text) {
            Ok(module) => Ok(Some(module)),
            Err(_) => Ok(self.to_generic(text)?.ok().and_then(|generic| Module::parse(&generic).ok())),
        }
    }

    fn wrong_code(&self, case: &Case, generic: &str, options: &RunOptions) -> Result<Option<Failure>> {
        let (Some(before), Ok(after)) = (self.read_module(&case.input)?, Module::parse(generic)) else {
            return Ok(None);
        };
        let baseline = Baseline::of(&before);
        let Some(at_the_end) = baseline.check(&after) else { return Ok(None) };
        let flags = [&WHOLE_PROGRAMS[..], &["--mlir-print-ir-after-all"]].concat();
        let log = self.run(&case.input, &with_flags(&case.args, &flags), options)?.stderr;
        let mut last_right = case.input.as_str();
        let first = dumps(&log).find_map(|Dump { pass, program, .. }| {
            let miscompilation = baseline.check(&Module::parse(program).ok()?);
            last_right = if miscompilation.is_none() { program } else { last_right };
            Some((Some(pass), miscompilation?))
        });
        let (pass, miscompilation) = first.unwrap_or((None, at_the_end));
        let culprit = pass.map_or_else(|| "the pipeline".to_owned(), |pass| format!("pass '{pass}'"));
        let fold = self.wrong_fold(last_right, &baseline)?;
        let signature = fold.unwrap_or_else(|| Signature::new(Kind::WrongCode, pass, ""));
        Ok(Some(Failure { signature, log: format!("{culprit} changes what the program computes\n{miscompilation}\n") }))
    }

    /// Both forms are read back, since reading alone may simplify.
    fn changed_round_trip(&self, custom: &str, generic: &str) -> Result<Option<Failure>> {
        let read = self.to_generic(custom)?;
        if read.as_ref().is_ok_and(|read| read == generic) {
            return Ok(None);
        }
        let Ok(expected) = self.to_generic(generic)? else { return Ok(None) };
        let (message, evidence) = match read {
            Ok(read) => {
                let modules = Module::parse(&expected).ok().zip(Module::parse(&read).ok());
                let Some(change) = modules.and_then(|(expected, read)| first_change(&expected, &read)) else {
                    return Ok(None);
                };
                (change.to_string(), format!("before:\n{expected}after:\n{read}"))
            }
            Err(run) if run.exit == Exit::Code(1) => {
                (format!("the printed text is refused: {}", first_error(&run.stderr).unwrap_or_default()), run.stderr)
            }
            Err(run) => ("the printed text crashes the parser".to_owned(), run.stderr),
        };
        let log = format!("printing and parsing changes the program: {message}\n{evidence}");
        Ok(Some(Failure { signature: Signature::new(Kind::RoundTrip, None, &message), log }))
    }
}
