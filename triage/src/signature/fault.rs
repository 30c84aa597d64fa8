//! Tells apart two faults of one function that have the same message.
//!
//! Only their offsets differ, and another build moves those. So this takes two logs that are seen to be of one build.

use super::culprit::PAGE_MASK;
use super::rules::{self, Group};
use super::{Evidence, Frame, Kind};

/// So many other frames at the same offsets do not come about by chance.
const LEAST_AGREEING: usize = 3;

/// Where in its responsible function one log crashed.
pub(crate) struct Fault {
    /// The whole symbol: the instances of a template are one piece of source.
    function: String,
    offset: u64,
    /// The line of an assertion that the function itself has.
    assertion: Option<String>,
    callers: Vec<(String, u64)>,
}

impl Fault {
    pub(crate) fn of(log: &str) -> Option<Self> {
        let Evidence { failure, frames, culprit, .. } = Evidence::read(log, None)?;
        let is_exact = failure.kind.is_check() || failure.kind == Kind::Signal;
        let responsible = frames.get(culprit.index.filter(|_| is_exact && culprit.place.is_none())?..)?;
        let name = responsible[0].name()?;
        let at = responsible.iter().position(|frame| frame.name() == Some(name) && frame.address.is_some())?;
        let placed = |frame: &Frame| {
            let is_own = !matches!(rules::classify(frame), Some((Group::System, _))) && frame.name().is_some();
            is_own.then_some((frame.symbol().to_owned(), frame.address? & PAGE_MASK))
        };
        let (function, offset) = placed(&responsible[at])?;
        let assertion = failure.location.filter(|_| responsible[0].address.is_none());
        Some(Self { function, offset, assertion, callers: responsible[at + 1..].iter().filter_map(placed).collect() })
    }

    /// Whether the two are different faults, if their logs can tell.
    pub(crate) fn differs_from(&self, other: &Self) -> Option<bool> {
        let shared = self.callers.iter().filter(|(name, _)| other.callers.iter().any(|(own, _)| own == name));
        let agreeing = self.callers.iter().filter(|caller| other.callers.contains(caller)).count();
        let is_one_build = agreeing >= LEAST_AGREEING && 4 * agreeing >= 3 * shared.count();
        let is_one_line = self.assertion.is_some() && self.assertion == other.assertion;
        (is_one_build && self.function == other.function).then_some(self.offset != other.offset && !is_one_line)
    }

    pub(super) fn name(&self) -> String {
        self.assertion.clone().unwrap_or_else(|| format!("{:#05x}", self.offset))
    }
}
