//! `gpu.launch`, which holds the body of its kernel.

use super::kernel::{WORKGROUP_COUNT, buffers, parse_buffers, print_buffers, verify_buffers};
use super::tokens::asynchronous;
use crate::Block;
use crate::dialects::prelude::*;

pub(super) const GRID: [&str; 3] = ["gridSizeX", "gridSizeY", "gridSizeZ"];
pub(super) const BLOCK: [&str; 3] = ["blockSizeX", "blockSizeY", "blockSizeZ"];
pub(super) const CLUSTER: [&str; 3] = ["clusterSizeX", "clusterSizeY", "clusterSizeZ"];

/// The op that stands for each run of three arguments of the body, once that is a function.
const POSITIONS: [&str; 6] =
    ["gpu.block_id", "gpu.thread_id", "gpu.grid_dim", "gpu.block_dim", "gpu.cluster_id", "gpu.cluster_dim"];

/// The parts of a `gpu.launch` that has a body.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch<'m> {
    pub entry: Block<'m>,
    /// The ids and sizes that the body is given, each with the op and the `dimension` that ask for it in a kernel.
    pub positions: Vec<(Value<'m>, &'static str, Attribute)>,
    pub workgroup_buffers: Vec<Value<'m>>,
    pub private_buffers: Vec<Value<'m>>,
}

impl<'m> Launch<'m> {
    pub fn of(op: Op<'m>) -> Result<Self> {
        let (entry, count) = (op.body(0)?, position_count(op)?);
        let [workgroup_buffers, private_buffers] = buffers(op, count)?;
        let dimensions = || super::DIMENSION.cases().iter().filter_map(|case| super::DIMENSION.case(case));
        let askers = POSITIONS.into_iter().flat_map(|name| dimensions().map(move |dimension| (name, dimension)));
        let positions = entry.arguments().take(count).zip(askers).map(|(value, (name, along))| (value, name, along));
        Ok(Self { entry, positions: positions.collect(), workgroup_buffers, private_buffers })
    }
}

/// Adds the operands that both kinds of launch begin with.
pub(super) fn launcher(name: &'static str, size: crate::declare::TypeRule) -> OpDef {
    let def = asynchronous(OpDef::new(name)).traits(Traits::SEGMENTED);
    let def = GRID.into_iter().chain(BLOCK).fold(def, |def, group| def.operand(group, size));
    let def = CLUSTER.into_iter().fold(def, |def, group| def.optional_operand(group, size));
    def.optional_operand("dynamicSharedMemorySize", TypeSet::I32)
}

pub(super) fn declare() -> OpDef {
    launcher("gpu.launch", TypeSet::INDEX.into())
        .optional_attr("module", AttrRule::FlatSymbol)
        .optional_attr("function", AttrRule::FlatSymbol)
        .region("body", Blocks::Any)
        .traits(Traits::AFFINE_SCOPE | Traits::ALLOCATION_SCOPE)
        .recursive_effects()
        .format("custom<async> custom<rest>")
        .directive("rest", parse, print)
        .verify(verify)
}

/// The three sizes of a cluster, or none.
pub(super) fn cluster_sizes(op: Op<'_>) -> Result<Vec<Value<'_>>> {
    let sizes = CLUSTER.into_iter().map(|name| op.group(name)).collect::<Result<Vec<_>>>()?.concat();
    require!(op, matches!(sizes.len(), 0 | 3), "cluster size must be all present");
    Ok(sizes)
}

fn position_count(op: Op<'_>) -> Result<usize> {
    Ok(if cluster_sizes(op)?.is_empty() { 12 } else { 18 })
}

fn verify(op: Op<'_>) -> Result<()> {
    let count = position_count(op)?;
    if !op.region(0)?.is_empty() {
        verify_buffers(op, count)?;
    }
    for last in op.region(0)?.blocks().filter_map(Block::last).filter(|last| last.successor_ids().is_empty()) {
        require!(last, last.name() == "gpu.terminator", "expected 'gpu.terminator' or a terminator with successors");
    }
    Ok(())
}

/// `(%x, %y, %z) in (%a = %1, %b = %2, %c = %3)`: gives the names of the ids, and those of the sizes.
fn parse_level<'s>(p: &mut OpParser<'_, 's>, groups: [&str; 3]) -> Result<[Vec<Operand<'s>>; 2]> {
    let error = p.expected("three ids and three sizes");
    let ids = p.list(["(", ")"], |p| p.operand())?;
    p.expect("in")?;
    let mut groups = groups.into_iter();
    let sizes = p.list(["(", ")"], |p| {
        let name = p.operand()?;
        p.expect("=")?;
        p.operand_of(groups.next().ok_or_else(|| error.clone())?).map(|()| name)
    })?;
    if ids.len() == 3 && sizes.len() == 3 { Ok([ids, sizes]) } else { Err(error) }
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    let clusters = if p.eat("clusters") { parse_level(p, CLUSTER)?.concat() } else { Vec::new() };
    p.expect("blocks")?;
    let [block_ids, grid_sizes] = parse_level(p, GRID)?;
    p.expect("threads")?;
    let [thread_ids, block_sizes] = parse_level(p, BLOCK)?;
    if p.eat("dynamic_shared_memory_size") {
        p.operand_of("dynamicSharedMemorySize")?;
    }
    for name in ["module", "function"] {
        if p.eat(name) {
            p.expect("(")?;
            p.attr_of(name)?;
            p.expect(")")?;
        }
    }
    let positions = [block_ids, thread_ids, grid_sizes, block_sizes, clusters].concat();
    let mut arguments: Vec<_> = positions.into_iter().map(|name| name.with_type(Type::index())).collect();
    arguments.extend(parse_buffers(p)?);
    p.region(&arguments)?;
    p.attr_dict()
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let positions = Launch::of(op)?.positions;
    require!(op, positions.iter().all(|(value, ..)| value.ty().is_index()), "has ids that are no indices");
    let three = |start: usize| positions.iter().skip(start).take(3).map(|(value, ..)| *value);
    for (keyword, groups, ids, sizes) in
        [("clusters", CLUSTER, 12, 15), ("blocks", GRID, 0, 6), ("threads", BLOCK, 3, 9)]
    {
        if ids < positions.len() {
            let operands = groups.into_iter().map(|name| op.named(name)).collect::<Result<Vec<_>>>()?;
            p.token(keyword).token("(").values(three(ids)).token(")").token("in").token(" ");
            p.assignments(three(sizes).zip(operands));
        }
    }
    for size in op.group("dynamicSharedMemorySize")? {
        p.token("dynamic_shared_memory_size").value(size);
    }
    for name in ["module", "function"].into_iter().filter(|name| op.attr(name).is_some()) {
        p.token(name).token("(").attr_of(name)?.token(")");
    }
    print_buffers(p, positions.len())?;
    p.body(0)?.attr_dict(&["module", "function", WORKGROUP_COUNT]);
    Ok(())
}
