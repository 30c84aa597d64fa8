//! Why a case fails: the guilty rewrite, what about the input matters, and the lines. See docs/explaining.md.

use std::fmt;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::Time;

/// All of its text comes from a tool or a program, and is untrusted. Of two, the later counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Explanation {
    pub(crate) time: Option<Time>,
    /// The guilty pattern, fold, pass or function by its C++ name, or the members of a cycle.
    pub(crate) culprit: Option<String>,
    pub(crate) guilt: Option<Guilt>,
    /// The op that it was given.
    pub(crate) op: Option<String>,
    /// The class of the pass in which it ran.
    pub(crate) pass: Option<String>,
    /// The program just before and after it.
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// The case that was explained, as the target prints it. It may be smaller than the one that was given.
    pub(crate) input: String,
    pub(crate) args: Vec<String>,
    /// The nearest input that passes.
    pub(crate) passing: Option<String>,
    pub(crate) conditions: Vec<Condition>,
    /// The most suspect first.
    pub(crate) lines: Vec<SuspectLine>,
    /// The same by function, which needs only symbols.
    pub(crate) functions: Vec<String>,
    /// For a use after free, the stack of the free, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) freed_by: Vec<String>,
    /// What stood in the way of saying more.
    pub(crate) gaps: Vec<Gap>,
}

/// What the culprit did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Guilt {
    Running,
    BrokeTheProgram,
    LastToFail,
    Likeliest,
    OneOfTwo,
    Declined,
    Cycle,
    TookTheTime,
    UndeclaredDialect,
    UnreportedChange,
}

impl fmt::Display for Guilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Running => "It was running when the tool failed.",
            Self::BrokeTheProgram => "The program is valid before it and invalid after it.",
            Self::LastToFail => "The program just before it still fails, and the one just after it does not.",
            Self::Likeliest => "This is a guess: the rewrites could not be tried apart, and this one fits best.",
            Self::OneOfTwo => "It gives the op one of its two meanings. Nothing shows which of them is wrong.",
            Self::Declined => "It was offered the op that is refused, and declined.",
            Self::Cycle => "These rewrites apply in turn, again and again.",
            Self::TookTheTime => "It was on the stack each time that the tool was stopped.",
            Self::UnreportedChange => "It changes the program, and then returns failure.",
            Self::UndeclaredDialect => "It makes an op of a dialect that its `getDependentDialects` does not list.",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Gap {
    NotTraced,
    NoRewrites,
    NoSymbols,
    NoLines,
    NoVariants,
    NoNeighbours,
    OutOfTime,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotTraced => "This target is not traced, so its rewrites were not seen.",
            Self::NoRewrites => {
                "No pass was seen to run. If one did, a build that is not stripped would name the rewrite."
            }
            Self::NoSymbols => "A build that is not stripped would add the functions, and one with `-g1` the lines.",
            Self::NoLines => "A build with line tables (`-g1`) would add the lines.",
            Self::NoVariants => "The input does not fail, or cannot be read, in generic form, so it was not varied.",
            Self::NoNeighbours => "Every variant was invalid, or failed in another way.",
            Self::OutOfTime => "Some variants were left untried for lack of time.",
        })
    }
}

/// One property of the input, and what came of changing it alone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Condition {
    /// Such as "operand 1 of `vector.extract`".
    pub(crate) subject: String,
    /// Such as "`ub.poison`".
    pub(crate) value: String,
    /// The other values with which it still fails, and those with which it passes.
    pub(crate) fails: Vec<String>,
    pub(crate) passes: Vec<String>,
    /// Words for the value that hold across programs, if it is one that code often forgets.
    pub(crate) family: Option<String>,
}

impl Condition {
    pub(crate) fn matters(&self) -> bool {
        !self.passes.is_empty()
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { subject, value, fails, passes, .. } = self;
        write!(f, "{subject} is {value}")?;
        for (words, values) in [("it passes with", passes), ("it also fails with", fails)] {
            if !values.is_empty() {
                write!(f, "; {words} {}", values.join(", "))?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SuspectLine {
    /// As the build's debug information has it.
    pub(crate) file: String,
    pub(crate) line: u32,
    /// If the file was at hand.
    pub(crate) text: Option<String>,
    /// How many of the failing and of the passing inputs run the part of it that is suspect.
    pub(crate) failing: usize,
    pub(crate) passing: usize,
}

impl Explanation {
    /// The culprit, unless it is a guess or a whole pass.
    pub(crate) fn guilty_rewrite(&self) -> Option<&str> {
        let is_exact = !matches!(self.guilt?, Guilt::Likeliest | Guilt::OneOfTwo)
            && (self.op.is_some() || self.guilt? == Guilt::TookTheTime);
        self.culprit.as_deref().filter(|_| is_exact)
    }

    /// The unusual values that the failure needs.
    pub(crate) fn families(&self) -> impl Iterator<Item = &str> {
        let needed = self.conditions.iter().filter(|it| it.passes.len() > it.fails.len());
        needed.filter_map(|condition| condition.family.as_deref())
    }

    /// What the guilty rewrite did, as the lines of a unified diff.
    pub(crate) fn rewrite_diff(&self) -> Option<String> {
        Some(diff(self.before.as_ref()?, self.after.as_ref()?)).filter(|diff| !diff.is_empty())
    }

    /// From the input to the nearest one that passes.
    pub(crate) fn passing_diff(&self) -> Option<String> {
        Some(diff(&self.input, self.passing.as_ref()?))
    }
}

fn diff(old: &str, new: &str) -> String {
    let (old, new) = (format!("{}\n", old.trim()), format!("{}\n", new.trim()));
    let text = TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).to_string();
    text.lines().skip(1).map(|line| format!("{}\n", if line.starts_with("@@") { " ..." } else { line })).collect()
}
