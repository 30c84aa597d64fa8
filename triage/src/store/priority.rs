//! What to fix first, in the order that MLIR's maintainers ask for.

use std::cmp::Reverse;

use lazy_regex::regex;

use super::{Age, Bucket, Reach, Status};
use crate::signature::Kind;
use crate::tool::flags::pass_names;
use crate::tool::passes_to_llvm;

/// The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Priority {
    Regression,
    CameBack,
    WrongCode,
    Pipeline,
    InDomain,
    CommonPass,
    ValidInput,
    TestPass,
    UnusualInput,
    GenericForm,
    UnregisteredOps,
    AbsurdInput,
    InvalidInput,
    Upstream,
}

impl Priority {
    /// The words for a table.
    pub(crate) fn name(self) -> &'static str {
        self.wording().0
    }

    pub(crate) fn reason(self) -> &'static str {
        self.wording().1
    }

    fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::Regression => ("regression", "the baseline runs it without failing"),
            Self::CameBack => ("regression", "it was fixed, and fails again"),
            Self::WrongCode => ("wrong code", "a valid program silently computes something else"),
            Self::Pipeline => ("pipeline", "one of the project's pipelines fails on a realistic entry program"),
            Self::InDomain => ("in domain", "a pass fails on input like that of its tests"),
            Self::UnusualInput => ("unusual input", "it needs something that none of the project's tests has"),
            Self::Upstream => ("upstream", "the bug is MLIR's, and not the project's"),
            Self::CommonPass => ("common pass", "valid input fails in code that most pipelines run"),
            Self::ValidInput => ("valid input", "valid input fails in a pass that fewer pipelines run"),
            Self::TestPass => ("test pass", "it needs a pass that exists only for tests"),
            Self::GenericForm => ("generic form", "it needs input in the generic form"),
            Self::UnregisteredOps => ("unregistered ops", "it needs ops that the tool does not know"),
            Self::AbsurdInput => ("absurd input", "it needs input that no person would write"),
            Self::InvalidInput => ("invalid input", "it needs input that does not pass the parser and the verifier"),
        }
    }
}

impl Bucket {
    pub(crate) fn priority(&self) -> Priority {
        let (marks, pass) = (self.best().marks, self.failing_pass().unwrap_or_default());
        let is_fold =
            self.signature.is_fold() || self.signature.function().is_some_and(|name| name.ends_with("::fold"));
        let is_common = is_fold || is_common(&pass) || pass_names(&self.best().args).is_empty();
        let reach = self.best().reach.as_ref();
        let rules = [
            (self.age() == Some(Age::Regression), Priority::Regression),
            (self.status() == Status::CameBack, Priority::CameBack),
            (marks.upstream, Priority::Upstream),
            (marks.invalid_input, Priority::InvalidInput),
            (marks.absurd_input, Priority::AbsurdInput),
            (marks.unregistered_ops, Priority::UnregisteredOps),
            (marks.generic_form, Priority::GenericForm),
            (reach.is_some_and(Reach::is_unusual), Priority::UnusualInput),
            (pass.starts_with("test-") && !is_fold, Priority::TestPass),
            (self.signature.kind() == Kind::WrongCode, Priority::WrongCode),
            (matches!(reach, Some(Reach::Pipeline(_))), Priority::Pipeline),
            (reach == Some(&Reach::Domain), Priority::InDomain),
            (is_common, Priority::CommonPass),
        ];
        rules.into_iter().find_map(|(applies, priority)| applies.then_some(priority)).unwrap_or(Priority::ValidInput)
    }

    /// `project` or `upstream`.
    pub(crate) fn owner(&self) -> &'static str {
        if self.best().marks.upstream { "upstream" } else { "project" }
    }

    /// A key that sorts first what people should look at first.
    pub(crate) fn urgency(&self) -> (Status, Priority, usize, Reverse<u64>) {
        (self.status(), self.priority(), self.best().marks.caveats().len(), Reverse(self.count()))
    }
}

/// The general transformations, bufferization, and the usual way down to LLVM.
fn is_common(pass: &str) -> bool {
    let common = regex!(
        r"(?x)
        ^(?:canonicalize|cse|inline|sccp|symbol-dce|loop-invariant-code-motion|mem2reg|sroa|remove-dead-values
        |buffer-deallocation-pipeline|linalg-fuse-elementwise-ops|arith-expand|convert-to-llvm|mlir-to-llvmir)$"
    );
    common.is_match(pass) || passes_to_llvm().any(|usual| usual == pass)
}
