//! What shows that a case is wrong code. It is stored as it is, and a log is written from it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::OPTIMIZE;
use crate::tool::RUNTIME_CHECKS;

/// What it takes to see a fault. Each costs more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Depth {
    Interpreted,
    /// Its ops get their meaning from the tool's own lowering.
    Routed,
    /// The passes change a function's type, so its caller has to go through them too.
    Called,
    Executed,
    /// A driver compiles it, and a runner of its own makes the call.
    Compiled,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// `None` if no one pass shows it.
    pub(crate) pass: Option<String>,
    pub(crate) depth: Depth,
    /// The call, and both results.
    pub(crate) report: String,
    /// Or why there are none.
    pub(crate) runs: Result<RealRuns, String>,
    /// What the target printed for the input, unless that was long.
    pub(crate) output: Option<String>,
    /// The only ops on foreign types that a reduction may have.
    #[serde(skip)]
    pub(in crate::verdict) typed_ops: Vec<String>,
}

/// A real run that shows wrong code, and a right one beside it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RealRuns {
    /// The input, with a function that calls it and prints.
    pub(crate) program: String,
    /// With `?` for a value that is left open, and `~` before an approximate one.
    pub(crate) expected: String,
    pub(crate) after: RealRun,
    /// `None` where every lowering goes through the fault.
    pub(crate) reference: Option<RealRun>,
    /// What that run keeps of the case's flags, so that the two commands differ by the guilty pass alone.
    pub(crate) innocent_passes: Vec<String>,
    pub(crate) runner_flags: Vec<String>,
    pub(crate) libraries: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct RealRun {
    /// Empty if the passes leave nothing to lower.
    pub(crate) lowering: Vec<String>,
    pub(crate) output: String,
}

impl RealRuns {
    /// Whether it took neither bounds checks nor optimization.
    pub(in crate::verdict) fn are_plain(&self) -> bool {
        !self.runner_flags.iter().any(|flag| flag == OPTIMIZE) && !self.after.lowering.concat().contains(RUNTIME_CHECKS)
    }
}

impl Evidence {
    pub(crate) fn real_runs(&self) -> Option<&RealRuns> {
        self.runs.as_ref().ok()
    }

    /// Whether a real run shows it.
    pub(crate) fn is_confirmed(&self) -> bool {
        self.runs.is_ok() || self.depth == Depth::Compiled
    }

    /// What differs.
    pub(crate) fn summary(&self) -> String {
        let culprit = self.pass.as_ref().map_or_else(|| "the pipeline".to_owned(), |pass| format!("pass '{pass}'"));
        let how = match self.depth {
            Depth::Interpreted => "",
            Depth::Routed if self.pass.is_none() => return format!("the tool's own results disagree\n{}", self.report),
            Depth::Routed => ", as the tool's own lowering shows",
            Depth::Called => ", as a caller sees it",
            Depth::Executed | Depth::Compiled => ", as a real run shows",
        };
        format!("{culprit} changes what the program computes{how}\n{}", self.report)
    }

    /// Whether real execution confirms it, and why not.
    pub(crate) fn statement(&self) -> String {
        match &self.runs {
            Err(why) if !self.is_confirmed() => format!("Not confirmed by real execution: {why}."),
            _ => "Confirmed by real execution.".to_owned(),
        }
    }

    /// With every program and output edited, and without their last line breaks.
    pub(crate) fn with_texts(mut self, edit: impl Fn(&str) -> String) -> Self {
        let mut texts: Vec<_> = self.output.iter_mut().chain([&mut self.report]).collect();
        match &mut self.runs {
            Ok(RealRuns { program, expected, after, reference, .. }) => {
                texts.extend([program, expected, &mut after.output]);
                texts.extend(reference.iter_mut().map(|run| &mut run.output));
            }
            Err(why) => texts.push(why),
        }
        texts.into_iter().for_each(|text| *text = edit(text.trim_end()));
        self
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n{}", self.summary(), self.statement())?;
        let mut section = |heading: &str, text: &str| {
            writeln!(f, "{heading}:")?;
            text.trim_end().lines().try_for_each(|line| writeln!(f, "  {line}"))
        };
        if let Ok(runs) = &self.runs {
            section("it should print", &runs.expected)?;
            section("after the passes it prints", &runs.after.output)?;
            if let Some(RealRun { lowering, output }) = &runs.reference {
                section("without them it prints", output)?;
                if !runs.innocent_passes.is_empty() {
                    section("but with the innocent passes", &runs.innocent_passes.join("\n"))?;
                }
                section("lowered without them with", &lowering.join("\n"))?;
            }
            section("lowered after the passes with", &runs.after.lowering.join("\n"))?;
            section("run with", &runs.runner_flags.join("\n"))?;
            section("libraries", &runs.libraries.join("\n"))?;
            section("runnable program", &runs.program)?;
        }
        self.output.iter().try_for_each(|output| section("the passes make of the input", output))
    }
}
