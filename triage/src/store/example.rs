//! One input that shows a bug, and what makes it better or worse than another.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::disk::Digest;
use crate::tool::flags::{ALLOW_UNREGISTERED, has_flag};
use crate::tool::{Case, Identity, Target};
use crate::verdict::{Evidence, Rate};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Marks {
    /// It did not fail the same way every time.
    pub(crate) flaky: bool,
    /// How often it did then, if that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rate: Option<Rate>,
    /// The target's verifier refuses the input.
    pub(crate) invalid_input: bool,
    /// It needs `--allow-unregistered-dialect`.
    pub(crate) unregistered_ops: bool,
    pub(crate) reduced: bool,
    /// It needs something that no person would write: an op's own result as its operand, a value from nowhere, an
    /// empty name, a division by a literal zero, an extreme size.
    pub(crate) absurd_input: bool,
    /// It fails only when written in the generic form.
    pub(crate) generic_form: bool,
    /// It is wrong code by the interpreter alone: no real run was made, or none shows it.
    pub(crate) unconfirmed: bool,
    /// The tool is a compiler that is built on MLIR, and the bug is MLIR's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) upstream: bool,
}

/// The evidence that a project's users can meet a failure, the strongest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "evidence", content = "detail")]
pub(crate) enum Reach {
    /// The input is a realistic entry program of this pipeline, which fails on it.
    Pipeline(String),
    /// The input is realistic, and in the domain of its pass.
    Domain,
    /// Neither, for this reason.
    Unusual(String),
}

impl Reach {
    pub(crate) fn is_unusual(&self) -> bool {
        matches!(self, Self::Unusual(_))
    }
}

/// A reason for a maintainer to rank a finding lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Caveat {
    Flaky,
    InvalidInput,
    UnregisteredOps,
    AbsurdInput,
    GenericForm,
    Unconfirmed,
    NotMinimized,
}

impl Caveat {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Flaky => "flaky",
            Self::InvalidInput => "invalid input",
            Self::UnregisteredOps => "unregistered ops",
            Self::AbsurdInput => "absurd input",
            Self::GenericForm => "generic form",
            Self::Unconfirmed => "unconfirmed",
            Self::NotMinimized => "not minimized",
        }
    }
}

impl Marks {
    /// The marks that a failing case has earned by its program and flags.
    pub(crate) fn of(target: &Target, case: &Case) -> Result<Self> {
        let invalid_input = target.to_generic(&case.input)?.is_err();
        Ok(Self { invalid_input, unregistered_ops: has_flag(&case.args, ALLOW_UNREGISTERED), ..Self::default() })
    }

    pub(crate) fn with_rate(self, rate: Rate) -> Self {
        Self { flaky: rate.is_flaky(), rate: Some(rate).filter(Rate::is_flaky), ..self }
    }

    pub(crate) fn has(self, caveat: Caveat) -> bool {
        match caveat {
            Caveat::Flaky => self.flaky,
            Caveat::InvalidInput => self.invalid_input,
            Caveat::UnregisteredOps => self.unregistered_ops,
            Caveat::AbsurdInput => self.absurd_input,
            Caveat::GenericForm => self.generic_form,
            Caveat::Unconfirmed => self.unconfirmed,
            Caveat::NotMinimized => !self.reduced,
        }
    }

    pub(crate) fn caveats(self) -> Vec<&'static str> {
        let all = <Caveat as clap::ValueEnum>::value_variants();
        all.iter().filter(|&&caveat| self.has(caveat)).map(|caveat| caveat.name()).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Example {
    pub(super) input: Digest,
    pub(crate) input_bytes: usize,
    pub(crate) args: Vec<String>,
    pub(super) log: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) evidence: Option<Box<Evidence>>,
    pub(crate) marks: Marks,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reach: Option<Reach>,
    pub(crate) target: Identity,
    /// A minimized input in generic form, for versions of the tool that do not read its custom syntax.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) generic: Option<String>,
}

impl Example {
    pub(super) fn input_file(&self) -> String {
        format!("{}.mlir", self.input)
    }

    pub(super) fn log_file(&self) -> String {
        format!("{}.log", self.log)
    }

    pub(crate) fn is_of(&self, case: &Case) -> bool {
        self.args == case.args && self.input == Digest::of(&case.input)
    }

    /// Lower is better: reliable, then valid, then realistic, then confirmed, then minimized, then natural, then small.
    pub(super) fn rank(&self) -> impl Ord + '_ {
        let Marks { flaky, invalid_input, unregistered_ops, reduced, absurd_input, generic_form, unconfirmed, .. } =
            self.marks;
        let oddity = (absurd_input, unregistered_ops, generic_form);
        let size = self.input_bytes.saturating_add(self.args.iter().map(String::len).sum());
        // Minimizing may show that a bug is MLIR's, whatever it looked like before.
        let is_unusual = self.reach.as_ref().is_some_and(Reach::is_unusual) && !self.marks.upstream;
        let has_no_pipeline = !matches!(self.reach, Some(Reach::Pipeline(_)));
        (flaky, invalid_input, is_unusual, unconfirmed, !reduced, has_no_pipeline, oddity, size, self)
    }
}
