//! Tells a faulty fold, which dozens of passes reach, from a bug that is one pass's own.

use anyhow::Result;
use shakedown_fuzz::oracle::Baseline;
use shakedown_ir::Module;

use super::Judge;
use crate::exec::{Run, RunOptions};
use crate::signature::Signature;
use crate::text::pattern;
use crate::tool::flags::TO_GENERIC;

/// No pattern has this name, so only folding is left. Which folds apply depends on the order, and passes use both.
const FOLD_ONLY: [&str; 2] = ["--canonicalize=enable-patterns=none", "--canonicalize=enable-patterns=none top-down=0"];
/// This folds the unused ops too, which the canonicalizer erases first and a conversion does not.
const FOLD_UNUSED: &str = "--sccp";
/// An op of a dialect that the target does not know cannot be folded.
const HIDDEN: &str = "shakedown_hidden.";

impl Judge<'_> {
    /// The signature of the fold that changes what `program` computes, if folding alone does.
    pub(super) fn wrong_fold(&self, program: &str, baseline: &Baseline) -> Result<Option<Signature>> {
        for flag in FOLD_ONLY.into_iter().filter(|_| !self.target.is_built_in()) {
            let is_wrong = |program: &str| self.folds_wrongly(program, flag, baseline);
            if is_wrong(program)? {
                let generic = self.target.to_generic(program)?.unwrap_or_default();
                return Ok(Some(Signature::of_fold(culprit(&generic, is_wrong)?)));
            }
        }
        Ok(None)
    }

    /// The op in `generic` whose fold crashes, if folding alone does.
    pub(super) fn crashing_fold(&self, generic: &str) -> Result<Option<String>> {
        for flag in FOLD_ONLY.into_iter().chain([FOLD_UNUSED]).filter(|_| !self.target.is_built_in()) {
            let crashes = |program: &str| Ok(self.fold(program, flag)?.crash().is_some());
            if crashes(generic)? {
                return Ok(culprit(generic, crashes)?.map(str::to_owned));
            }
        }
        Ok(None)
    }

    fn folds_wrongly(&self, program: &str, flag: &str, baseline: &Baseline) -> Result<bool> {
        let folded = self.fold(program, flag)?.output().and_then(|text| Module::parse(&text.replace(HIDDEN, "")).ok());
        Ok(folded.is_some_and(|folded| baseline.check(&folded).is_some()))
    }

    fn fold(&self, program: &str, flag: &str) -> Result<Run> {
        self.target.run(program, &[&TO_GENERIC[..], &[flag]].concat(), &RunOptions { symbolize: false, ..self.options })
    }
}

/// The op that makes the program fail once it is shown, with all those before it.
fn culprit(generic: &str, fails: impl Fn(&str) -> Result<bool>) -> Result<Option<&str>> {
    let ops = plain_ops(generic);
    let (mut fewest, mut most) = (0, ops.len());
    while fewest < most {
        let shown = fewest.midpoint(most);
        let mut text = generic.to_owned();
        ops[shown..].iter().rev().for_each(|&(start, _)| text.insert_str(start, HIDDEN));
        if fails(&text)? { most = shown } else { fewest = shown + 1 }
    }
    Ok(ops[..most].last().map(|&(_, name)| name))
}

/// Where the name of each op starts that can be hidden without making the program invalid, and that name.
fn plain_ops(generic: &str) -> Vec<(usize, &str)> {
    let ops = pattern!(r#"(?m)^ *%\S+ = "([\w.]+)"\(.*[^{\n]$"#).captures_iter(generic);
    let names = ops.filter_map(|op| op.get(1)).map(|name| (name.start(), name.as_str()));
    names.filter(|(_, name)| !name.ends_with(".constant") && !name.starts_with("affine.")).collect()
}
