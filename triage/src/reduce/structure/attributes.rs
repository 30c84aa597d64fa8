//! Removes attributes, locations and resources, and simplifies constants and affine maps.

use std::rc::Rc;

use shakedown_fuzz::generic::{self, without};
use shakedown_ir::{AffineExpr, AffineKind, AffineMap, AttrKind, Attribute, IntegerSet, Op};

use super::Program;
use super::dimensions::without_input;
use super::draft::Draft;
use crate::reduce::edits::{Edits, chunks};

pub(super) fn removal<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    edits.draft(program, (0, 0), |draft| {
        draft.module.clear_trailers();
        Some(())
    });
    let located: Rc<[Op<'a>]> = program.module.walk().filter(|op| op.location().is_some()).collect();
    for (place, chunk) in chunks(located.len()) {
        let located = Rc::clone(&located);
        edits.draft(program, place, move |draft| {
            located[chunk].iter().try_for_each(|op| draft.module.set_location(op.id(), None).ok())
        });
    }
    let all = program.module.walk().flat_map(|op| generic::attributes(op).map(move |(name, value)| (op, name, value)));
    let all: Vec<_> =
        all.filter(|(_, name, _)| *name != generic::FUNCTION_TYPE && !generic::is_segment_sizes(name)).collect();
    // Those that are likely to be optional go in bulk. Properties are often required, so each is tried alone.
    let is_optional = |(op, name, value): &(Op<'_>, &str, &Attribute)| {
        op.properties().get(name).is_none() || value.as_opaque().is_some_and(|flags| flags.text() == Some("none"))
    };
    let (optional, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_optional);
    let optional: Rc<[_]> = optional.into();
    for (place, chunk) in chunks(optional.len()) {
        let optional = Rc::clone(&optional);
        edits.draft(program, place, move |draft| {
            optional[chunk].iter().try_for_each(|(op, name, _)| draft.module.remove_attr(op.id(), name).ok())
        });
    }
    for (position, (op, name, _)) in others.into_iter().filter(|_| !program.context.is_invalid).enumerate() {
        edits.draft(program, (usize::MAX, position), move |draft| draft.module.remove_attr(op.id(), name).ok());
    }
}

pub(super) fn simplification<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let all =
        || program.module.walk().flat_map(|op| generic::attributes(op).map(move |(name, value)| (op, name, value)));
    let may_change = |op: Op<'_>, name: &str| {
        !generic::is_segment_sizes(name) && (!program.context.is_invalid || generic::is_constant(op))
    };
    for (position, (op, name, value)) in all().enumerate().filter(|(_, (op, name, _))| may_change(*op, name)) {
        for simpler in simpler(value) {
            edits.draft(program, (0, position), move |draft| draft.module.set_attr(op.id(), name, simpler).ok());
        }
        for input in 0..value.as_affine_map().map_or(0, AffineMap::inputs).min(op.operand_count()) {
            edits.draft(program, (1, position), move |draft| drop_input(draft, op, name, input));
        }
    }
}

/// The inputs of an op's map are its last operands, or else its first.
fn drop_input<'a>(draft: &mut Draft<'a>, op: Op<'a>, name: &str, input: usize) -> Option<()> {
    let map = op.attr(name)?.as_affine_map()?;
    let last = op.operand_count().checked_sub(map.inputs())?;
    let first = if op.operand_types().skip(last).all(|ty| ty.is_index()) { last } else { 0 };
    draft.module.set_attr(op.id(), name, Attribute::affine_map(without_input(map, input)?).ok()?).ok()?;
    generic::drop_operands(&mut draft.module, op.id(), |index| index == first + input)?;
    draft.sweep(op.operand(first + input))
}

fn simpler(attribute: &Attribute) -> Vec<Attribute> {
    let numbers = || [0, 1, 2].into_iter().filter_map(|number| Attribute::number(number, &attribute.ty()?).ok());
    let kinds = match attribute.kind() {
        AttrKind::Integer(_) | AttrKind::Float(_) | AttrKind::Opaque(_, Some(_)) => return numbers().collect(),
        AttrKind::Dense(dense) => {
            let splat = dense.get(0).and_then(|first| Attribute::dense(dense.ty().clone(), &[first]).ok());
            return numbers().chain(splat).collect();
        }
        AttrKind::IntArray(ty, items) => {
            [0, 1].map(|all| AttrKind::IntArray(ty.clone(), vec![all; items.len()])).into()
        }
        AttrKind::Array(items) => variants(items, simpler).into_iter().map(AttrKind::Array).collect(),
        AttrKind::Dictionary(dictionary) => {
            dictionary.entries().iter().map(|(name, _)| AttrKind::Dictionary(dictionary.without(name))).collect()
        }
        AttrKind::AffineMap(map) => {
            let results = variants(&map.results, simpler_expressions).into_iter();
            results.map(|results| AttrKind::AffineMap(AffineMap { results, ..map.clone() })).collect()
        }
        AttrKind::IntegerSet(set) => {
            let constraints = variants(&set.constraints, |constraint| {
                let simpler = simpler_expressions(&constraint.expr).into_iter();
                simpler.map(|expr| shakedown_ir::Constraint { expr, ..*constraint }).collect()
            });
            constraints
                .into_iter()
                .map(|constraints| AttrKind::IntegerSet(IntegerSet { constraints, ..set.clone() }))
                .collect()
        }
        _ => Vec::new(),
    };
    kinds.into_iter().filter_map(|kind| Attribute::new(kind).ok()).collect()
}

/// The list with a run of items dropped, or with one made simpler. A long list is only cut coarsely.
fn variants<T: Clone>(items: &[T], simpler: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    const MOST: usize = 32;
    let shorter = chunks(items.len()).take(MOST).map(|(_, chunk)| without(items, |index| chunk.contains(&index)));
    let changed = items.iter().enumerate().flat_map(|(index, item)| {
        simpler(item).into_iter().map(move |item| [&items[..index], &[item], &items[index + 1..]].concat())
    });
    shorter.chain(changed.take(MOST)).collect()
}

fn simpler_expressions(expression: &AffineExpr) -> Vec<AffineExpr> {
    let mut simpler = vec![AffineExpr::constant(0), AffineExpr::constant(1)];
    if let AffineKind::Binary(op, lhs, rhs) = expression.kind() {
        simpler.extend([lhs.clone(), rhs.clone()]);
        let lefts = simpler_expressions(lhs).into_iter().take(8).map(|lhs| (lhs, rhs.clone()));
        let rights = [AffineExpr::constant(2)].into_iter().chain(simpler_expressions(rhs)).take(8);
        let rights = rights.map(|rhs| (lhs.clone(), rhs));
        simpler.extend(lefts.chain(rights).filter_map(|(lhs, rhs)| AffineExpr::binary(*op, lhs, rhs).ok()));
    }
    simpler
}
