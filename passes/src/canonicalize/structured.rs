//! Rules for `linalg`, `tosa` and `gpu`.

use shakedown_ir::{NewOp, Op, Position, Type, Value};

use super::matching::{int_array, is_static, operands, producer, result_type, source, source_of};
use super::shaped::{absorb_casts, splat_constant};
use super::vector::compose_permutations;
use crate::control_flow::{ids, terminator};
use crate::rewrite::{
    Constant, Fold, Rebuild, Rewrite, Rule, RuleTable, Term, constant_int, edit, erase, replace, replace_all,
    replace_uses,
};

pub(super) const RULES: RuleTable = &[
    ("linalg.index", Rule::Fold(index_of_unit_loop)),
    ("linalg.generic linalg.copy linalg.transpose linalg.broadcast", Rule::Pattern(only_copies)),
    ("linalg.transpose", Rule::Pattern(join_transposes)),
    ("linalg.pack linalg.unpack", Rule::Pattern(of_splat)),
    ("linalg.pack linalg.unpack", Rule::Fold(undoes_relayout)),
    ("linalg.copy linalg.transpose linalg.broadcast", Rule::Pattern(of_fill)),
    ("tosa.cast tosa.identity", Rule::Fold(|fold| fold.forward(0))),
    ("tosa.abs", Rule::Fold(|fold| source_of(fold.operand(0)?, "tosa.abs").and(fold.forward(0)))),
    (
        "tosa.add tosa.sub",
        Rule::Fold(|fold| {
            fold.forward(0).filter(|_| tosa_splat(fold, 1) == Some(0) && fold.ty().is_some_and(is_static))
        }),
    ),
    ("tosa.select", Rule::Fold(tosa_select)),
    ("gpu.launch", Rule::Pattern(ids_of_unit_sizes)),
];

/// The rules for each op that is short for a `linalg.generic`.
pub(super) const OF_EVERY_STRUCTURED_OP: [Rule; 2] = [Rule::Update(absorb_casts), Rule::Pattern(on_empty_buffer)];

fn index_of_unit_loop(fold: &Fold<'_>) -> Option<Term> {
    let dimension = usize::try_from(fold.op.attr("dim")?.as_i64()?).ok()?;
    fold.number(0).filter(|_| (|| *fold.op.parent()?.as_structured()?.loop_sizes()?.get(dimension)?)() == Some(1))
}

fn on_empty_buffer(op: Op<'_>) -> Option<Rewrite> {
    let is_empty = |ty: &Type| ty.as_memref().is_some() && ty.shape().is_some_and(|shape| shape.contains(&Some(0)));
    erase().filter(|_| op.operand_types().any(is_empty))
}

/// Each output is an input, element for element.
fn only_copies(op: Op<'_>) -> Option<Rewrite> {
    let end = terminator(op.body(0).ok()?).ok().filter(|end| end.previous().is_none())?;
    let structured = op.as_structured().filter(|structured| structured.is_parallel())?;
    let map = structured.maps.first().filter(|map| map.as_permutation().is_some())?;
    structured.maps.iter().all(|other| other == map).then_some(())?;
    let origin = |yielded: Value<'_>| {
        op.operand(yielded.index())
            .ok()
            .filter(|_| yielded.argument_of().is_some_and(|block| block.parent().map(Op::id) == Some(op.id())))
    };
    let origins: Vec<Value<'_>> = end.operands().map(origin).collect::<Option<_>>()?;
    if structured.is_on_tensors() {
        let fits = |(origin, ty): (Value<'_>, &Type)| {
            origin
                .ty()
                .as_tensor()
                .zip(ty.as_tensor())
                .filter(|(a, b)| a.encoding == b.encoding)
                .and_then(|_| Term::cast(origin, ty))
        };
        return replace_all(origins.into_iter().zip(op.result_types()).map(fits).collect::<Option<Vec<_>>>()?);
    }
    erase().filter(|_| origins == structured.outputs)
}

fn join_transposes(op: Op<'_>) -> Option<Rewrite> {
    let first = producer(source(op)?, op.name()).filter(|first| *first != op)?;
    let joined = compose_permutations(int_array(first, "permutation")?, int_array(op, "permutation")?)?;
    Rebuild::of(op)?.operand("input", source(first)?).attr("permutation", joined).done()
}

/// Packing what was unpacked, or the reverse, in the same layout and with no padding.
fn undoes_relayout(fold: &Fold<'_>) -> Option<Term> {
    let op = fold.op;
    let first = producer(source(op)?, if op.name() == "linalg.pack" { "linalg.unpack" } else { "linalg.pack" })?;
    let same_attribute = |name| int_array(op, name).unwrap_or_default() == int_array(first, name).unwrap_or_default();
    let same_layout = ["inner_dims_pos", "outer_dims_perm", "static_inner_tiles"].into_iter().all(same_attribute);
    let is_plain = |op: Op<'_>| op.operand_count() == 2 && op.operand_types().all(is_static);
    source(first).filter(|_| same_layout && is_plain(op) && is_plain(first)).map(Term::from)
}

/// Copying a filled tensor, in any arrangement, is filling the destination.
fn of_fill(op: Op<'_>) -> Option<Rewrite> {
    let [filled, destination] = operands(op)?;
    let fill = producer(filled, "linalg.fill")
        .filter(|_| filled.ty().element_or_self() == destination.ty().element_or_self())?;
    let new = NewOp::new("linalg.fill").operand(source(fill)?.id()).operand(destination.id());
    let (new, op) = (new.results(op.result_types().cloned()).located_at(op), op.id());
    edit(move |module| {
        let new = module.insert(Position::Before(op), new)?;
        module.build_implied_body(new)?;
        module.replace_op(op, &ids(module.op(new)?.results()))
    })
}

/// Padding could bring in another value.
fn of_splat(op: Op<'_>) -> Option<Rewrite> {
    let is_padded = op.group("padding_value").is_ok_and(|padding| !padding.is_empty());
    replace(splat_constant(&Constant::of(source(op)?)?, result_type(op).filter(|_| !is_padded)?)?)
}

/// The integer that an operand made by `tosa.const` is a splat of.
fn tosa_splat(fold: &Fold<'_>, index: usize) -> Option<i64> {
    Constant::Known(producer(fold.operand(index)?, "tosa.const")?.attr("values")?.clone()).to_i64()
}

/// A dynamic size could hide a broadcast.
fn tosa_select(fold: &Fold<'_>) -> Option<Term> {
    let [_, yes, no] = operands(fold.op).filter(|_| fold.ty().is_some_and(is_static))?;
    Some(if yes == no || tosa_splat(fold, 0)? != 0 { yes } else { no }.into())
}

/// The first arguments of a launch's body are its block and thread ids, in the order of the sizes.
fn ids_of_unit_sizes(op: Op<'_>) -> Option<Rewrite> {
    let sizes = op.operands().skip(op.group("asyncDependencies").ok()?.len()).take(6);
    let constant = op.body(0).ok()?.arguments().zip(sizes).filter(|(_, size)| constant_int(*size) == Some(1));
    replace_uses(op, constant.map(|(id, _)| (id, Term::index(0))))
}
