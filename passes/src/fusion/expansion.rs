//! Moves a reshape out from between two structured ops, by splitting the loops of one of them.

use shakedown_ir::dialects::linalg::Structured;
use shakedown_ir::shapes::{collapsed_type, reassociation, reassociation_attribute};
use shakedown_ir::{
    AffineExpr, AffineMap, AffineOp, Attribute, DYNAMIC, Dim, Module, NewOp, Op, OpId, Position, Result, Type, Use,
    Value, ValueId,
};

use super::draft::Draft;
use super::operands::size_of;
use super::producer::{loop_index, sole_producer};
use crate::mixed::Mixed;
use crate::rewrite::{Rewrite, Term, edit};

/// An op that reads a `tensor.collapse_shape` reads its source instead.
pub(super) fn through_input(op: Op<'_>) -> Option<Rewrite> {
    let view = op.as_structured()?;
    let expansion = view.inputs.iter().enumerate().find_map(|(position, input)| {
        let collapse = sole_producer(*input).filter(|op| op.name() == "tensor.collapse_shape")?;
        let source = collapse.operand(0).ok()?;
        let sizes =
            (0..source.ty().rank()?).map(|dimension| Size::of(source, dimension)).collect::<Option<Vec<_>>>()?;
        let mut expansion = Expansion::new(&view, position, &reassociation(collapse).ok()?, &sizes)?;
        *expansion.operands.get_mut(position)? = source.into();
        Some(expansion)
    })?;
    edit(|module| expansion.perform(module, None))
}

/// The op behind a `tensor.expand_shape` gives the expanded tensor itself.
pub(super) fn through_result(expand: Op<'_>) -> Option<Rewrite> {
    let result = expand.operand(0).ok()?;
    let op = sole_producer(result).filter(|op| op.block() == expand.block() && op.is_effect_free())?;
    let place = op.destinations().ok()?.into_iter().find(|output| output.tied_result == Some(result))?.place;
    let stated = Mixed::list(expand, "static_output_shape", "output_shape").ok()?;
    let shape = expand.result(0).ok()?.ty().shape()?;
    let sizes: Vec<Size> = shape.iter().zip(stated).map(|(size, stated)| Size(*size, stated.term())).collect();
    let expansion = Expansion::new(&op.as_structured()?, place.index, &reassociation(expand).ok()?, &sizes)?;
    let (op, expand) = (op.id(), expand.id());
    edit(move |module| {
        // The new sizes may be computed after the op.
        module.move_op(op, Position::Before(expand))?;
        expansion.perform(module, Some(expand))
    })
}

/// A size as a type states it, and as a value.
#[derive(Clone)]
struct Size(Dim, Term);

impl Size {
    fn of(tensor: Value<'_>, dimension: usize) -> Option<Self> {
        let size = *tensor.ty().shape()?.get(dimension)?;
        Some(Self(size, size.map(Term::index).or_else(|| size_of(tensor.id(), dimension))?))
    }
}

/// The loops that one old loop becomes, outermost first, each with its position among the new ones.
type Split = Vec<(usize, Size)>;

struct Expansion {
    op: OpId,
    /// It has the new types, maps and loops, and still the old operands.
    draft: Draft,
    operands: Vec<Term>,
    /// For each result, how its new dimensions make up the old ones.
    result_groups: Vec<Vec<Vec<usize>>>,
}

impl Expansion {
    /// Splits the loops as `groups` splits the dimensions of the operand at `position` into `sizes`.
    fn new(view: &Structured<'_>, position: usize, groups: &[Vec<usize>], sizes: &[Size]) -> Option<Self> {
        let plain = view.op.operand_types().all(|ty| ty.as_tensor().is_none_or(|tensor| tensor.encoding.is_none()));
        let splits = split_loops(view, position, groups, sizes).filter(|_| plain && view.is_on_tensors())?;
        let mut draft = Draft::of(view)?;
        draft.iterators =
            splits.iter().zip(&view.iterators).flat_map(|(split, kind)| vec![*kind; split.len()]).collect();
        let (dims, mut operands, mut all_groups) = (draft.iterators.len(), Vec::new(), Vec::new());
        for operand in draft.inputs.iter_mut().chain(draft.outputs.iter_mut().map(|output| &mut output.operand)) {
            let loops = operand.map.as_projected_permutation()?;
            let parts: Vec<&Split> = loops.into_iter().map(|at| splits.get(at)).collect::<Option<_>>()?;
            let (term, ty, groups) = expanded(operand.value, &operand.ty, &parts)?;
            let results = parts.into_iter().flatten().map(|(at, _)| AffineExpr::dim(*at)).collect();
            (operand.ty, operand.map) = (ty, AffineMap { dims, symbols: 0, results });
            operands.push(term);
            all_groups.push(groups);
        }
        for index in view.body.ops().filter(|op| op.name() == "linalg.index") {
            let split = splits.get(usize::try_from(index.attr("dim")?.as_i64()?).ok()?)?;
            draft.substitutes.push((index.result(0).ok()?.id(), joined_index(split)?));
        }
        let result_groups = all_groups.into_iter().skip(view.inputs.len()).collect();
        draft.is_valid().then_some(Self { op: view.op.id(), draft, operands, result_groups })
    }

    /// `expand` is a user of a result that already has the new shape.
    fn perform(mut self, module: &mut Module, expand: Option<OpId>) -> Result<()> {
        let op = self.op;
        let values = self.operands.into_iter().map(|term| term.build(module, op)).collect::<Result<Vec<_>>>()?;
        for (index, (output, groups)) in self.draft.outputs.iter().zip(&self.result_groups).enumerate() {
            let result = module.op(op)?.result(index)?;
            let (id, old, uses) = (result.id(), result.ty().clone(), result.uses().collect::<Vec<Use>>());
            if expand.is_none() && old != output.operand.ty {
                let collapse = NewOp::new("tensor.collapse_shape").operand(id).result(old).located_at(module.op(op)?);
                let collapse = collapse.attr("reassociation", reassociation_attribute(groups)?);
                let collapsed = module.insert_value(Position::After(op), collapse)?;
                uses.into_iter().try_for_each(|place| module.set_operand(place, collapsed))?;
            }
            module.set_type(id, output.operand.ty.clone())?;
        }
        if let Some(expand) = expand {
            module.replace_op(expand, &[module.op(expand)?.operand(0)?.id()])?;
        }
        if keep_name(module, op, &self.draft)? {
            return module.set_operands(op, &values);
        }
        let operands = self.draft.inputs.iter_mut().chain(self.draft.outputs.iter_mut().map(|out| &mut out.operand));
        operands.zip(values).for_each(|(operand, value)| operand.value = value);
        self.draft.build(module)
    }
}

/// Says whether the op can stay what it is at a higher rank, and adapts it if so. Others become generic.
fn keep_name(module: &mut Module, op: OpId, draft: &Draft) -> Result<bool> {
    let name = module.op(op)?.name();
    let keeps = draft.substitutes.is_empty() && matches!(name, "linalg.fill" | "linalg.copy" | "linalg.transpose");
    if keeps && name == "linalg.transpose" {
        let inverse = draft.inputs.first().and_then(|input| super::producer::inverse(&input.map)?.as_permutation());
        let permutation = inverse.into_iter().flatten().filter_map(|at| i64::try_from(at).ok()).collect();
        module.set_attr(op, "permutation", Attribute::i64_array(permutation))?;
    }
    Ok(keeps)
}

fn split_loops(view: &Structured<'_>, position: usize, groups: &[Vec<usize>], sizes: &[Size]) -> Option<Vec<Split>> {
    let whole = |(tensor, dimension)| Some(vec![Size::of(tensor, dimension)?]);
    let mut loops: Vec<Vec<Size>> = view.loop_sources()?.into_iter().map(whole).collect::<Option<_>>()?;
    let reshaped = view.maps.get(position)?.as_projected_permutation().filter(|loops| !loops.is_empty())?;
    for (at, group) in reshaped.into_iter().zip(groups) {
        *loops.get_mut(at)? = group.iter().map(|dimension| sizes.get(*dimension).cloned()).collect::<Option<_>>()?;
    }
    let mut positions = 0..;
    Some(
        loops.into_iter().map(|sizes| sizes.into_iter().zip(&mut positions).map(|(s, at)| (at, s)).collect()).collect(),
    )
}

/// An operand with each dimension split into its part: the value, its type, and the groups of its dimensions.
fn expanded(value: ValueId, ty: &Type, parts: &[&Split]) -> Option<(Term, Type, Vec<Vec<usize>>)> {
    let mut dimensions = 0..;
    let groups: Vec<Vec<usize>> = parts.iter().map(|part| dimensions.by_ref().take(part.len()).collect()).collect();
    if parts.iter().all(|part| part.len() == 1) {
        return Some((value.into(), ty.clone(), groups));
    }
    let sizes = || parts.iter().copied().flatten().map(|(_, size)| size);
    let new = Type::tensor(&sizes().map(|size| size.0).collect::<Vec<_>>(), ty.element_or_self().clone()).ok()?;
    let term = Term::op("tensor.expand_shape", &new, [value.into()])
        .group(sizes().filter(|size| size.0.is_none()).map(|size| size.1.clone()))
        .attr("static_output_shape", Attribute::i64_array(sizes().map(|size| size.0.unwrap_or(DYNAMIC)).collect()))
        .attr("reassociation", reassociation_attribute(&groups).ok()?);
    (collapsed_type(&new, &groups).ok()? == *ty).then_some((term, new, groups))
}

/// The old loop's index, from those of its parts.
fn joined_index(split: &Split) -> Option<Term> {
    let scaled = AffineExpr::binary(AffineOp::Mul, AffineExpr::dim(1), AffineExpr::symbol(0)).ok()?;
    let results = vec![AffineExpr::binary(AffineOp::Add, AffineExpr::dim(0), scaled).ok()?];
    let map = Attribute::affine_map(AffineMap { dims: 2, symbols: 1, results }).ok()?;
    let ((outermost, _), inner) = split.split_first()?;
    inner.iter().try_fold(loop_index(*outermost)?, |outer, (at, size)| {
        let operands = [loop_index(*at)?, outer, Term::index(size.0?)];
        Some(Term::op("affine.apply", &Type::index(), []).group(operands).attr("map", map.clone()))
    })
}
