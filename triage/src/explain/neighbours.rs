//! Runs the variants of a failing case, to learn what about it matters.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use indexmap::IndexMap;
use shakedown_ir::Module;

use super::variants::{self, Property};
use super::{Answer, Subject};
use crate::signature::Kind;
use crate::store::{Condition, Gap};

const MOST_VARIANTS: usize = 160;
/// So many valid ones are tried however long that takes.
const FEWEST_NEIGHBOURS: usize = 8;

/// A valid variant that fails in the same way, or passes.
pub(super) struct Neighbour {
    property: Rc<Property>,
    value: String,
    pub(super) input: String,
    pub(super) fails: bool,
}

pub(super) fn find(
    subject: &Subject<'_>,
    focus: Option<&str>,
    deadline: Instant,
    gaps: &mut Vec<Gap>,
) -> Result<Vec<Neighbour>> {
    let program = subject.program()?;
    let unchanged = program.as_ref().map(|program| subject.ask(&program.text())).transpose()?;
    let Some(program) = program.filter(|_| unchanged == Some(Answer::Fails)) else {
        gaps.push(Gap::NoVariants);
        return Ok(Vec::new());
    };
    let poison_in = |module: &Module| module.walk().filter(|op| op.name() == "ub.poison").count();
    let mut neighbours: Vec<Neighbour> = Vec::new();
    for variant in variants::of(&program.module, focus).into_iter().take(MOST_VARIANTS) {
        if neighbours.len() >= FEWEST_NEIGHBOURS && Instant::now() > deadline {
            gaps.push(Gap::OutOfTime);
            break;
        }
        let adds_poison = poison_in(&variant.module) > poison_in(&program.module);
        let input = program.with(variant.module).text();
        if subject.needs_valid_input && !subject.is_valid(&input)? {
            continue;
        }
        let fails = match subject.ask(&input)? {
            Answer::Other => continue,
            // Any result is right for poison.
            Answer::Passes if subject.kind() == Kind::WrongCode && adds_poison => continue,
            answer => answer == Answer::Fails,
        };
        neighbours.push(Neighbour { property: variant.property, value: variant.value, input, fails });
    }
    gaps.extend(neighbours.is_empty().then_some(Gap::NoNeighbours));
    Ok(neighbours)
}

/// Those that matter come first, and of those the ones whose value is the rarest to fail.
pub(super) fn conditions(neighbours: &[Neighbour]) -> Vec<Condition> {
    let mut conditions: IndexMap<&Property, Condition> = IndexMap::new();
    for Neighbour { property, value, fails, .. } in neighbours {
        let condition = conditions.entry(property).or_insert_with(|| Condition {
            subject: property.subject.clone(),
            value: property.value.clone(),
            family: property.family.clone(),
            fails: Vec::new(),
            passes: Vec::new(),
        });
        if *fails { &mut condition.fails } else { &mut condition.passes }.push(value.clone());
    }
    let mut conditions: Vec<Condition> = conditions.into_values().collect();
    conditions.sort_by_key(|it| (!it.matters(), it.family.is_none(), !it.fails.is_empty()));
    conditions
}
