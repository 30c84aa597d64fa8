//! Questions about regions and branches, and the making of branches.

use shakedown_ir::{
    Attribute, Block, BlockId, Module, NewOp, Op, OpId, Position, Region, Result, Traits, Value, ValueId,
};

/// A successor, with the values that it is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub target: BlockId,
    pub values: Vec<ValueId>,
}

impl Edge {
    pub fn new(target: BlockId, values: impl Into<Vec<ValueId>>) -> Self {
        Self { target, values: values.into() }
    }

    /// One for each successor of a declared branch.
    pub fn all_of(branch: Op<'_>) -> Result<Vec<Self>> {
        let operands = branch.operand_ids();
        let edges = branch.successor_ids().iter().zip(branch.successor_operands()?);
        edges
            .map(|(target, range)| {
                let values = operands.get(range).ok_or_else(|| branch.error("lacks operands for a successor"))?;
                Ok(Self::new(*target, values))
            })
            .collect()
    }

    pub fn branch(self) -> NewOp {
        NewOp::new("cf.br").group(self.values).successor(self.target)
    }
}

pub(crate) fn conditional_branch(condition: ValueId, yes: Edge, no: Edge) -> NewOp {
    NewOp::new("cf.cond_br")
        .operand(condition)
        .group(yes.values)
        .group(no.values)
        .successor(yes.target)
        .successor(no.target)
}

/// A `cf.switch`. Each case is an integer attribute of the flag's type.
pub(crate) fn switch(flag: Value<'_>, default: Edge, cases: Vec<(Attribute, Edge)>) -> Result<NewOp> {
    let (values, edges): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let sizes = edges.iter().map_while(|edge| i32::try_from(edge.values.len()).ok());
    let mut op = NewOp::new("cf.switch").attr("case_operand_segments", Attribute::i32_array(sizes));
    if !values.is_empty() {
        let ty = shakedown_ir::Type::vector(&[values.len() as i64], flag.ty().clone())?;
        op = op.attr("case_values", Attribute::dense(ty, &values)?);
    }
    op.successors = std::iter::once(&default).chain(&edges).map(|edge| edge.target).collect();
    Ok(op.operand(flag.id()).group(default.values).group(edges.into_iter().flat_map(|edge| edge.values)))
}

/// The position among the successors of a `cf` branch, or the regions of an `scf` conditional, that a constant first
/// operand selects.
pub(crate) fn selected(op: Op<'_>, selector: &Attribute) -> Option<usize> {
    let case = match op.name() {
        "cf.cond_br" | "scf.if" => return selector.as_bool().map(|taken| usize::from(!taken)),
        "cf.switch" => {
            op.attr("case_values").and_then(|cases| cases.as_dense()?.iter().position(|case| case == *selector))
        }
        "scf.index_switch" => {
            op.attr("cases")?.as_int_array()?.iter().position(|case| Some(*case) == selector.as_i64())
        }
        _ => return None,
    };
    case.map_or(Some(0), |case| case.checked_add(1))
}

/// Puts `new`, which has no results, in the place of `old`.
pub(crate) fn replace_terminator(module: &mut Module, old: OpId, new: NewOp) -> Result<()> {
    module.insert(Position::Before(old), new.located_at(module.op(old)?))?;
    module.erase_op(old)
}

/// The last op of a block that must have one.
pub(crate) fn terminator(block: Block<'_>) -> Result<Op<'_>> {
    block.last().ok_or_else(|| shakedown_ir::Error::new("a block has no terminator"))
}

/// Splits the block of `op` after it, and hands the uses of its results to the arguments of the new block.
pub(crate) fn continuation(module: &mut Module, op: OpId) -> Result<BlockId> {
    let view = module.op(op)?;
    let results: Vec<_> = view.results().map(|result| (result.id(), result.ty().clone())).collect();
    let rest = module.split_block(view.next().ok_or_else(|| view.error("ends its block"))?.id())?;
    for (result, ty) in results {
        let argument = module.add_argument(rest, ty)?;
        module.replace_uses(result, argument)?;
    }
    Ok(rest)
}

/// Moves the body of a region to just before `op`, which then gives way to what the body yields.
pub(crate) fn replace_by_body(module: &mut Module, op: OpId, body: BlockId, arguments: &[ValueId]) -> Result<()> {
    let values = splice(module, body, Position::Before(op), arguments)?;
    module.replace_op(op, &values)
}

/// Moves the ops of `body` but its terminator to `position`, and gives the values that the terminator had.
pub(crate) fn splice(
    module: &mut Module,
    body: BlockId,
    position: Position,
    arguments: &[ValueId],
) -> Result<Vec<ValueId>> {
    let end = terminator(module.block(body)?)?.id();
    module.inline_block(body, position, arguments)?;
    let values = module.op(end)?.operand_ids();
    module.erase_op(end)?;
    Ok(values)
}

/// Whether the region may be split into more blocks.
pub(crate) fn allows_branches(region: Region<'_>) -> bool {
    let known = |op: Op<'_>| op.has(Traits::FUNCTION) || matches!(op.name(), "scf.execute_region" | "gpu.launch");
    region.parent().is_some_and(|op| known(op) && op.dialect() != "emitc") || region.blocks().nth(1).is_some()
}

/// Whether the regions of `op` might not see the values around it.
pub(crate) fn may_be_isolated(op: Op<'_>) -> bool {
    op.def().is_none() || op.has(Traits::ISOLATED)
}

/// Whether the arguments of the block can be changed: only declared branches lead to it.
pub(crate) fn has_known_predecessors(block: Block<'_>) -> bool {
    !block.is_entry() && block.branches().all(|branch| branch.def().is_some())
}

pub(crate) fn ids<'m>(values: impl IntoIterator<Item = Value<'m>>) -> Vec<ValueId> {
    values.into_iter().map(Value::id).collect()
}

/// Whether the op stands in a `vector.mask`, which changes what it means and has room for no other op.
pub(crate) fn is_masked(op: Op<'_>) -> bool {
    op.parent().is_some_and(|parent| parent.name() == "vector.mask")
}

/// Whether the op is one of a nest of loops directly in an unknown op, such as `acc.loop`, which may require it.
pub(crate) fn is_pinned(op: Op<'_>) -> bool {
    let holder = || op.ancestors().find(|outer| !is_loop(*outer));
    is_loop(op) && holder().is_some_and(|holder| holder.def().is_none() && holder.symbol_name().is_none())
}

pub(crate) fn is_loop(op: Op<'_>) -> bool {
    op.region_count() > 0
        && matches!(
            op.name(),
            "scf.for" | "scf.while" | "scf.parallel" | "scf.forall" | "affine.for" | "affine.parallel"
        )
}

/// Whether the op can be erased as it stands.
pub(crate) fn is_dead(op: Op<'_>) -> bool {
    op.is_unused() && op.is_removable() && !is_pinned(op)
}
