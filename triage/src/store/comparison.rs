//! What an older build did with one of a bucket's examples.

use serde::{Deserialize, Serialize};

use super::{Digest, Example, Time};
use crate::tool::{Case, Identity};

/// The more telling comes later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Age {
    NotTried,
    /// The baseline lacks a pass, an option, an op or a type of the case.
    NewCode,
    /// The baseline fails too.
    Old,
    /// The baseline runs the case without failing.
    Regression,
}

impl Age {
    /// What the baseline did, as `--json` has it.
    pub(crate) fn on_baseline(self) -> &'static str {
        match self {
            Self::NotTried | Self::NewCode => "not-tried",
            Self::Old => "fails",
            Self::Regression => "passes",
        }
    }
}

/// It holds for one case: another that fails at the same site may be of another age. The latest counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Comparison {
    time: Time,
    pub(crate) age: Age,
    pub(crate) baseline: Identity,
    /// The baseline's failure, what was checked, or what stood in the way.
    pub(crate) detail: String,
    input: Digest,
    args: Vec<String>,
}

impl Comparison {
    pub(crate) fn new(case: &Case, baseline: &Identity, age: Age, detail: String) -> Self {
        let (input, args) = (Digest::of(&case.input), case.args.clone());
        Self { time: Time::now(), age, baseline: baseline.clone(), detail, input, args }
    }

    /// The same, dated so that it counts for more than `earlier`.
    pub(super) fn after(&self, earlier: Option<&Self>) -> Self {
        Self { time: Time::after(earlier.map(|earlier| earlier.time)), ..self.clone() }
    }

    pub(super) fn is_of(&self, example: &Example) -> bool {
        (&self.input, &self.args) == (&example.input, &example.args)
    }
}
