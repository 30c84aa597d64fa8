//! Loops that run no times or once.

use num_bigint::BigInt;
use shakedown_ir::{Module, Op, OpId, Position, Result, Value, ValueId};

use super::{end_of, flagged};
use crate::canonicalize::integers::Reading;
use crate::canonicalize::matching::source;
use crate::control_flow::{ids, replace_by_body, splice};
use crate::mixed::{self, FORALL_BOUNDS, Mixed};
use crate::rewrite::{Constant, Rewrite, Rule, RuleTable, constant_int, edit, replace_all, replace_uses};
use crate::scf_to_cf::reduce_into;

pub(super) const RULES: RuleTable = &[
    ("scf.for", Rule::Pattern(short_for)),
    ("scf.for", Rule::Pattern(empty_for)),
    ("scf.parallel scf.forall", Rule::Pattern(short_dimensions)),
    ("scf.forall", Rule::Pattern(static_bounds)),
    ("scf.while", Rule::Pattern(never_repeats)),
    ("scf.while", Rule::Pattern(condition_holds_in_body)),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trips {
    None,
    One,
    Several,
}

impl Trips {
    /// `distance` is the upper bound less the lower one.
    pub fn of(distance: &BigInt, step: &BigInt) -> Option<Self> {
        let trips = if distance <= step { Self::One } else { Self::Several };
        (*step > BigInt::ZERO).then_some(if *distance <= BigInt::ZERO { Self::None } else { trips })
    }

    pub fn between(lower: i64, upper: i64, step: i64) -> Option<Self> {
        Self::of(&BigInt::from(upper).checked_sub(&lower.into())?, &step.into())
    }
}

fn trips_of_for(op: Op<'_>) -> Option<Trips> {
    let reading = if op.attr("unsignedCmp").is_some() { Reading::Unsigned } else { Reading::Signed };
    let number = |value| Some(reading.of(Constant::of(value)?.attribute()?.as_integer()?));
    let [lower, upper, step] = [0, 1, 2].map(|index| op.operand(index).ok());
    if lower == upper {
        return Some(Trips::None);
    }
    let constant_distance = || number(upper?)?.checked_sub(&number(lower?)?);
    let added_distance = || {
        let sum = upper?.defining_op().filter(|sum| sum.name() == "arith.addi" && source(*sum) == lower)?;
        let no_wrap = if reading == Reading::Signed { "nsw" } else { "nuw" };
        number(sum.operand(1).ok()?).filter(|_| sum.has_flag("overflowFlags", no_wrap))
    };
    let distance = constant_distance().or_else(added_distance)?;
    if distance <= BigInt::ZERO { Some(Trips::None) } else { Trips::of(&distance, &number(step?)?) }
}

fn short_for(op: Op<'_>) -> Option<Rewrite> {
    let inits = op.operands().skip(3);
    match trips_of_for(op)? {
        Trips::None => replace_all(inits),
        Trips::One => {
            let (arguments, body, op) = (ids(source(op).into_iter().chain(inits)), op.body(0).ok()?.id(), op.id());
            edit(move |module| replace_by_body(module, op, body, &arguments))
        }
        Trips::Several => None,
    }
}

/// A loop that runs, and only yields values from outside.
fn empty_for(op: Op<'_>) -> Option<Rewrite> {
    let end = end_of(op, 0).filter(|end| end.previous().is_none() && trips_of_for(op) == Some(Trips::Several))?;
    replace_all(end.operands())
}

fn static_bounds(op: Op<'_>) -> Option<Rewrite> {
    let bounds = mixed::loop_bounds(op).ok()?;
    let folded = bounds.clone().map(|list| list.into_iter().map(|bound| bound.folded(op)).collect::<Vec<_>>());
    let [_, _, steps] = &folded;
    let op = Some(op.id())
        .filter(|_| folded != bounds && steps.iter().all(|step| step.number().is_none_or(|step| step > 0)))?;
    edit(move |module| set_bounds(module, op, folded))
}

fn set_bounds(module: &mut Module, op: OpId, bounds: [Vec<Mixed>; 3]) -> Result<()> {
    let is_forall = module.op(op)?.name() == "scf.forall";
    for ((list, (numbers, values)), group) in bounds.iter().zip(FORALL_BOUNDS).zip(["lowerBound", "upperBound", "step"])
    {
        let (attribute, operands) = Mixed::split(list);
        module.set_group(op, if is_forall { values } else { group }, &operands)?;
        if is_forall {
            module.set_attr(op, numbers, attribute)?;
        }
    }
    Ok(())
}

/// Erases a parallel loop with an empty dimension, and drops the dimensions that have one iteration.
fn short_dimensions(op: Op<'_>) -> Option<Rewrite> {
    let is_mapped = op.attr("mapping").is_some_and(|mapping| mapping.as_array().is_none_or(|all| !all.is_empty()));
    let bounds = mixed::loop_bounds(op).ok().filter(|_| !is_mapped)?;
    let [lower, upper, steps] = &bounds;
    let number = |bound: &Mixed| bound.folded(op).number();
    let trips = lower.iter().zip(upper).zip(steps).map(|((lower, upper), step)| {
        if lower == upper { Some(Trips::None) } else { Trips::between(number(lower)?, number(upper)?, number(step)?) }
    });
    let trips: Vec<Option<Trips>> = trips.collect();
    let inits: Vec<Value<'_>> = op.operands().skip(op.operand_count().checked_sub(op.result_count())?).collect();
    if trips.contains(&Some(Trips::None)) {
        return replace_all(inits);
    }
    let single: Vec<bool> = trips.iter().map(|trips| *trips == Some(Trips::One)).collect();
    let counters = Some(flagged(op.body(0).ok()?.arguments(), &single))
        .filter(|counters| !counters.is_empty() || single.is_empty())?;
    let keep = |list: &[Mixed], wanted| {
        list.iter().zip(&single).filter(|(_, flag)| **flag == wanted).map(|(bound, _)| *bound).collect::<Vec<_>>()
    };
    let (starts, remaining) = (keep(lower, true), bounds.each_ref().map(|list| keep(list, false)));
    let (is_gone, inits, is_forall, op) = (!single.contains(&false), ids(inits), op.name() == "scf.forall", op.id());
    edit(move |module| {
        let starts = starts.into_iter().map(|start| start.term().build(module, op)).collect::<Result<Vec<_>>>()?;
        if is_gone {
            let results = if is_forall {
                run_forall_once(module, op, starts, inits)
            } else {
                reduce_into(module, op, Position::Before(op), &starts, inits)
            }?;
            return module.replace_op(op, &results);
        }
        counters.iter().zip(starts).try_for_each(|(counter, start)| module.replace_uses(*counter, start))?;
        module.erase_values(&counters)?;
        set_bounds(module, op, remaining)
    })
}

/// Moves the body out, with each parallel insertion made an ordinary one. Gives the updated outputs.
fn run_forall_once(
    module: &mut Module,
    op: OpId,
    starts: Vec<ValueId>,
    mut outputs: Vec<ValueId>,
) -> Result<Vec<ValueId>> {
    let body = module.op(op)?.body(0)?;
    let end = crate::control_flow::terminator(body)?;
    let written = |insert: Op<'_>| Ok((insert.id(), insert.operand(1)?.index().saturating_sub(starts.len())));
    let inserts = end.children().map(written).collect::<Result<Vec<_>>>()?;
    let end = end.id();
    module.inline_block(body.id(), Position::Before(op), &[starts, outputs.clone()].concat())?;
    for (insert, position) in inserts {
        let (insert, Some(output)) = (module.op(insert)?, outputs.get_mut(position)) else { continue };
        let mut new =
            shakedown_ir::NewOp::new("tensor.insert_slice").result(insert.operand(1)?.ty().clone()).located_at(insert);
        new.operands =
            insert.operands().enumerate().map(|(index, value)| if index == 1 { *output } else { value.id() }).collect();
        (new.properties, new.attributes) = (insert.properties().clone(), insert.attributes().clone());
        *output = module.insert_value(Position::Before(end), new)?;
    }
    module.erase_op(end).map(|()| outputs)
}

fn never_repeats(op: Op<'_>) -> Option<Rewrite> {
    (constant_int(source(end_of(op, 0)?)?)? == 0).then_some(())?;
    let (before, inits, op) = (op.body(0).ok()?.id(), op.operand_ids(), op.id());
    edit(move |module| {
        let passed = splice(module, before, Position::Before(op), &inits)?;
        module.replace_op(op, &passed.into_iter().skip(1).collect::<Vec<_>>())
    })
}

/// The condition, where it is also passed to the body, is true there.
fn condition_holds_in_body(op: Op<'_>) -> Option<Rewrite> {
    let (test, body) = (end_of(op, 0)?, op.body(1).ok()?);
    let passed = test.operands().skip(1).zip(body.arguments()).filter(|(value, _)| Some(*value) == source(test));
    replace_uses(op, passed.map(|(_, argument)| (argument, shakedown_ir::Attribute::bool(true).into())))
}
