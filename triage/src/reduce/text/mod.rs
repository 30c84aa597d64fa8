//! Edits of the text itself. They are all that is left when the target cannot read or print the program, and they
//! reach what our IR cannot see: custom syntax, and the inside of a dialect's types and attributes.

mod clauses;
mod dialect;
mod raw;
mod statements;

use std::ops::Range;
use std::rc::Rc;

use super::Size;
use super::edits::{Family, Subject};
use super::tokens::Tokens;
use crate::tool::Case;

/// How much of the text may be touched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Only what edits of the structure have left.
    Clauses,
    /// Whole statements, so that what crashes a parser still reads as a program.
    Statements,
    /// Anything.
    Tokens,
}

pub(super) struct Text {
    case: Case,
    reach: Reach,
}

impl Text {
    pub(super) fn new(case: Case, reach: Reach) -> Self {
        Self { case, reach }
    }

    fn with(&self, text: &str) -> Option<Self> {
        let text = if self.reach == Reach::Statements { &text.replace("( ", "(") } else { text };
        let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let case = Case { input: lines.flat_map(|line| [line, "\n"]).collect(), args: self.case.args.clone() };
        Some(Self::new(case, self.reach))
    }

    fn tokens(&self) -> Rc<Tokens<'_>> {
        Rc::new(Tokens::new(&self.case.input))
    }

    /// An edit that deletes ranges of tokens.
    fn deleting<'a, R: IntoIterator<Item = Range<usize>> + 'a>(
        &'a self,
        tokens: &Rc<Tokens<'a>>,
        ranges: R,
    ) -> impl FnOnce() -> Option<Self> + use<'a, R> {
        let tokens = Rc::clone(tokens);
        move || {
            let ranges: Vec<Range<usize>> = ranges.into_iter().collect();
            (self.reach != Reach::Statements || statements::leaves_definitions(&tokens, &ranges)).then_some(())?;
            self.with(&tokens.replace(ranges.into_iter().map(|range| (range, ""))))
        }
    }
}

/// Lists a family's edits if the text's reach is one of these.
macro_rules! within {
    ($reach:pat, $family:path) => {
        |text, edits| {
            if matches!(text.reach, $reach) {
                $family(text, edits);
            }
        }
    };
}

impl Subject for Text {
    const FAMILIES: &'static [(&'static str, Family<Self>)] = &[
        ("comments", within!(Reach::Statements | Reach::Tokens, statements::comments)),
        ("statements", within!(Reach::Statements | Reach::Tokens, statements::runs)),
        ("arguments and results", within!(Reach::Statements, statements::signatures)),
        ("lines", within!(Reach::Tokens, raw::lines)),
        ("bracket groups", within!(Reach::Tokens, raw::groups)),
        ("lists", within!(Reach::Tokens, raw::lists)),
        ("tokens", within!(Reach::Tokens, raw::runs)),
        ("clauses", within!(Reach::Clauses, clauses::removal)),
        ("values", within!(Reach::Clauses | Reach::Tokens, clauses::values)),
        ("a dialect's types and attributes", within!(Reach::Clauses, dialect::edits)),
        ("words", within!(Reach::Statements | Reach::Tokens, raw::words)),
    ];

    fn case(&self) -> Case {
        self.case.clone()
    }

    /// What is cut token by token is past reading as a program.
    fn adjust(&self, size: Size) -> Size {
        if self.reach == Reach::Tokens { size.without_flaws() } else { size }
    }

    fn taken_as(self, case: &Case) -> Self {
        Self::new(case.clone(), self.reach)
    }
}
