//! Wrong code: the interpreter's results before the passes and after them.

use anyhow::Result;
use shakedown_fuzz::oracle::{Baseline, Miscompilation};
use shakedown_ir::Module;

use super::dumps::{Dump, WHOLE_PROGRAMS, dumps};
use super::{Checked, Failure, Judge, Oracle};
use crate::signature::{Kind, Signature};
use crate::tool::Case;
use crate::tool::flags::{Flags, GENERIC, TO_GENERIC, pass_names, with_flags};
use crate::tool::pack::split;

impl Judge<'_> {
    /// `generic` is what the target printed for `case`.
    pub(super) fn wrong_code(&self, case: &Case, generic: &str, checked: &mut Checked) -> Result<Option<Failure>> {
        if !self.oracles.contains(Oracle::WrongCode) {
            return Ok(None);
        }
        let baseline = self.target.read_module(&case.input)?.map(|module| Baseline::of(&module));
        let Some(baseline) = baseline.filter(|baseline| !baseline.is_empty()) else {
            checked.uncompared = Some("no public function of the input has results that the interpreter knows".into());
            return Ok(None);
        };
        let at_the_end = Module::parse(generic).ok().map(|after| baseline.compare(&after));
        if at_the_end.as_ref().is_some_and(|end| end.miscompilation.is_none() && end.compared == end.calls) {
            checked.oracles |= Oracle::WrongCode;
            return Ok(None);
        }
        checked.uncompared = Some("the interpreter cannot make the same calls on the output".into());
        // Pass by pass, which finds the one at fault, also before a lowering that the interpreter cannot follow.
        let log = self.rerun(case, &[&WHOLE_PROGRAMS[..], &["--mlir-print-ir-after-all"]].concat())?.stderr;
        let (mut last_right, mut is_complete) = (case.input.as_str(), true);
        for Dump { pass, program, .. } in dumps(&log) {
            let comparison = Module::parse(program).ok().map(|module| baseline.compare(&module));
            is_complete &= comparison.as_ref().is_some_and(|comparison| comparison.compared == comparison.calls);
            if let Some(miscompilation) = comparison.and_then(|comparison| comparison.miscompilation) {
                return self.blame_wrong_code(case, Some(pass), last_right, &baseline, &miscompilation).map(Some);
            }
            last_right = program;
            checked.compared_passes.retain(|earlier| earlier != pass);
            checked.compared_passes.extend(is_complete.then(|| pass.to_owned()));
        }
        let unexplained = at_the_end.and_then(|end| end.miscompilation);
        unexplained.map(|wrong| self.blame_wrong_code(case, None, last_right, &baseline, &wrong)).transpose()
    }

    fn blame_wrong_code(
        &self,
        case: &Case,
        pass: Option<&str>,
        last_right: &str,
        baseline: &Baseline,
        miscompilation: &Miscompilation,
    ) -> Result<Failure> {
        let culprit = pass.map_or_else(|| "the pipeline".to_owned(), |pass| format!("pass '{pass}'"));
        let signature = match (self.wrong_fold(last_right, baseline)?, pass) {
            (Some(fold), _) => fold,
            (None, None) => Signature::new(Kind::WrongCode, None, ""),
            (None, Some(pass)) => {
                let args = Flags::parse(&case.args).retain_passes(|_, call| call.name == pass).to_args();
                let op = self.wrongly_rewritten(&Case { input: last_right.to_owned(), args }, baseline)?;
                Signature::new(
                    Kind::WrongCode,
                    Some(pass),
                    &op.map(|op| format!("rewrite of {op}")).unwrap_or_default(),
                )
            }
        };
        Ok(Failure { signature, log: format!("{culprit} changes what the program computes\n{miscompilation}\n") })
    }

    /// The first of many programs whose results may change under `args`, in two runs. Interpreting costs more than
    /// running the target, so the rest are not looked at.
    pub(crate) fn first_miscompiled(&self, programs: &[&str], args: &[String]) -> Result<Option<usize>> {
        let after = split::run_all(self.target, programs, &with_flags(args, &[GENERIC]), &self.options)?;
        let before = split::run_all(self.target, programs, &TO_GENERIC, &self.options)?;
        let has_steps = pass_names(args).len() > 1;
        let differs = |before: &str, after: &str| {
            let comparison = Baseline::of(&Module::parse(before).ok()?).compare(&Module::parse(after).ok()?);
            // Only the steps of a run alone can tell about a result that the interpreter cannot follow.
            Some(comparison.miscompilation.is_some() || has_steps && comparison.compared < comparison.calls)
        };
        Ok(before.iter().zip(&after).position(|(before, after)| {
            let texts = before.output().zip(after.output()).filter(|(before, after)| before != after);
            texts.and_then(|(before, after)| differs(before, after)) == Some(true)
        }))
    }
}
