//! What a run leaves to be seen, and whether another run may stand in for it.

use std::fmt;

use super::scalar::{is_same_float, tolerance};
use super::{Data, Printed, Printout, Scalar};
use crate::Type;

/// All that a caller can see of a finished run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// By name: `result 0`, `argument 1` for what a buffer argument holds afterwards, and `@name` for a public global.
    pub observed: Vec<(String, Data)>,
    /// What it printed.
    pub printed: Printout,
}

/// Agreement in half the digits. Near the end of the range, one implementation overflows before another.
fn is_close(a: f64, b: f64, ty: &Type) -> bool {
    let Some(kind) = ty.as_float() else { return false };
    let is_huge = |value: f64| super::scalar::round(value * 4.0, kind).is_infinite();
    is_same_float(a, b)
        || (is_huge(a) && is_huge(b) && a.signum() == b.signum())
        || (a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance(kind) * a.abs().max(b.abs()).max(1.0))
}

impl Scalar {
    /// Whether two fixed values of type `ty` differ by more than the choice of a formula accounts for.
    pub fn is_far_from(self, other: Self, ty: &Type) -> bool {
        match self {
            Self::Float(value) => Self::Near(value).excludes(other, ty),
            _ => self.excludes(other, ty),
        }
    }

    /// Whether it is proved wrong for `later` to take the place of this value.
    pub(super) fn excludes(self, later: Self, ty: &Type) -> bool {
        match (self, later) {
            (Self::Poison | Self::Unknown, _) | (_, Self::Unknown) => false,
            (Self::Int(a), Self::Int(b)) => a != b,
            (Self::Float(a), Self::Float(b)) => !is_same_float(a, b),
            (Self::Float(a) | Self::Near(a), Self::Float(b) | Self::Near(b)) => !is_close(a, b, ty),
            _ => true,
        }
    }
}

impl Outcome {
    fn get(&self, name: &str) -> Option<&Data> {
        self.observed.iter().find(|(other, _)| other == name).map(|(_, data)| data)
    }

    /// The first thing in which `later` is no refinement of this outcome. Poison may become anything, all NaNs are
    /// alike, and the results of `math` functions are compared loosely.
    pub fn difference(&self, later: &Outcome) -> Option<&str> {
        let differs = |before: &Data, after: &Data| {
            let mut pairs = before.elements.iter().zip(&after.elements);
            before.shape != after.shape || pairs.any(|(a, b)| a.excludes(*b, before.ty.element_or_self()))
        };
        let first = self.observed.iter().find(|(name, data)| later.get(name).is_some_and(|other| differs(data, other)));
        first.map(|(name, _)| &**name).or(self.printed.excludes(&later.printed).then_some("what it prints"))
    }

    /// Whether poison, or memory that was never written, is among what it leaves or prints.
    pub fn has_poison(&self) -> bool {
        self.scalars().any(|scalar| matches!(scalar, Scalar::Poison))
    }

    /// Whether a value is left open, as by a race.
    pub fn has_unknown(&self) -> bool {
        self.scalars().any(|scalar| matches!(scalar, Scalar::Unknown))
    }

    fn scalars(&self) -> impl Iterator<Item = &Scalar> {
        let printed = self.printed.pieces.iter().filter_map(|piece| match piece {
            Printed::Number(scalar, _) => Some(scalar),
            Printed::Text(_) => None,
        });
        self.observed.iter().flat_map(|(_, data)| &data.elements).chain(printed)
    }

    /// Keeps what two runs agree on.
    pub(super) fn merge(mut self, other: &Outcome) -> Self {
        self.observed.retain(|(name, data)| other.get(name).is_some_and(|other| other.shape == data.shape));
        for (name, data) in &mut self.observed {
            for (ours, theirs) in data.elements.iter_mut().zip(other.get(name).into_iter().flat_map(|d| &d.elements)) {
                *ours = ours.if_same(*theirs);
            }
        }
        self.printed.merge(&other.printed);
        self
    }
}

/// The lines that were printed, and one line for each thing observed.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<String> = self.printed.to_string().lines().map(|line| format!("printed {line}")).collect();
        lines.extend(self.observed.iter().map(|(name, data)| format!("{name} = {data}")));
        f.write_str(&lines.join("\n"))
    }
}
