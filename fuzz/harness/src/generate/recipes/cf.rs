//! Branches. Each recipe ends the current block and goes on in a new one.

use shakedown_ir::declare::Elements;
use shakedown_ir::{Attribute, BlockId, Error, Result, Type, ValueId};

use crate::generate::builder::{Builder, Emit, op};
use crate::generate::types::ARITHMETIC;

/// A block, and the types of its arguments.
#[derive(Clone)]
struct Label(BlockId, Vec<Type>);

fn label_with(b: &mut Builder<'_>, types: Vec<Type>) -> Result<Label> {
    let region = b.module.block(b.block)?.region().ok_or_else(|| Error::new("the block is in no region"))?.id();
    Ok(Label(b.module.add_block(region, types.clone())?, types))
}

fn argument_types(b: &mut Builder<'_>, most: usize) -> Result<Vec<Type>> {
    b.some(most, |b| if b.is_executable() { b.type_in(ARITHMETIC.scalar()) } else { b.any_type() })
}

fn label(b: &mut Builder<'_>, most_arguments: usize) -> Result<Label> {
    let types = argument_types(b, most_arguments)?;
    label_with(b, types)
}

fn jump(b: &mut Builder<'_>, to: &Label) -> Result<()> {
    op("cf.br").group(b.latest_of(&to.1)?).successor(to.0).add(b)
}

fn branch(b: &mut Builder<'_>, yes: &Label, no: &Label) -> Result<()> {
    let branch = op("cf.cond_br").operand(b.condition()?).group(b.values(&yes.1)?).group(b.values(&no.1)?);
    branch.successor(yes.0).successor(no.0).add(b)
}

/// Fills a block that ends by going to `next`.
fn arm(b: &mut Builder<'_>, arm: &Label, next: &Label) -> Result<()> {
    b.within(arm.0, |b, _| b.statements().and_then(|()| jump(b, next)))
}

/// Either side, or both, may lead straight to the join.
pub(super) fn diamond(b: &mut Builder<'_>) -> Result<()> {
    let arms = (0..b.pick.among(&[2, 1, 2, 0])).map(|_| label(b, 1)).collect::<Result<Vec<_>>>()?;
    let join = label(b, 2)?;
    branch(b, arms.first().unwrap_or(&join), arms.get(1).unwrap_or(&join))?;
    arms.iter().try_for_each(|side| arm(b, side, &join))?;
    b.continue_in(join.0).map(drop)
}

pub(super) fn switch(b: &mut Builder<'_>) -> Result<()> {
    let ty = b.element(Elements::I8 | Elements::I32 | Elements::I64)?;
    let mut targets = b.some(2, |b| label(b, 1))?;
    let (arms, join) = (targets.clone(), label(b, 2)?);
    targets.extend(b.pick.one_in(2).then(|| join.clone()));
    let passed = targets.iter().map(|target| b.values(&target.1)).collect::<Result<Vec<_>>>()?;
    let mut switch = op("cf.switch").operand(b.value(&ty)?).group(b.values(&join.1)?).group(passed.concat());
    switch =
        switch.attr("case_operand_segments", Attribute::i32_array(passed.iter().map(|values| values.len() as i32)));
    if !targets.is_empty() {
        let cases = (b.pick.within(-1..=1)..).take(targets.len()).map(|case| Attribute::number(case, &ty));
        let cases = cases.collect::<Result<Vec<_>>>()?;
        switch = switch.attr("case_values", Attribute::dense(Type::vector(&[cases.len() as i64], ty)?, &cases)?);
    }
    switch.successors = [&join].into_iter().chain(&targets).map(|target| target.0).collect();
    switch.add(b)?;
    arms.iter().try_for_each(|side| arm(b, side, &join))?;
    b.continue_in(join.0).map(drop)
}

/// A loop that is tested at its end, so that its values stay visible after it.
pub(super) fn counted_loop(b: &mut Builder<'_>) -> Result<()> {
    let carried = argument_types(b, 2)?;
    let head = label_with(b, [vec![Type::index()], carried.clone()].concat())?;
    let (first, trips) = ([vec![b.index(0)?], b.values(&carried)?].concat(), b.index_below(Some(5))?);
    op("cf.br").group(first).successor(head.0).add(b)?;
    let counter = b.continue_in(head.0)?[0];
    b.statements()?;
    let (again, one): (Vec<ValueId>, _) = (b.latest_of(&carried)?, b.index(1)?);
    let next = b.binary("arith.addi", counter, one)?;
    let (goes_on, exit) = (b.compare("arith.cmpi", "ult", next, trips)?, label_with(b, Vec::new())?);
    let test = op("cf.cond_br").operand(goes_on).group([vec![next], again].concat());
    test.successor(head.0).successor(exit.0).add(b)?;
    b.continue_in(exit.0).map(drop)
}

/// Blocks with any edges among them: endless and irreducible loops, and blocks that nothing reaches.
pub(super) fn tangle(b: &mut Builder<'_>) -> Result<()> {
    let blocks = (0..b.pick.within(2..=4)).map(|_| label(b, 1)).collect::<Result<Vec<_>>>()?;
    let leave = |b: &mut Builder<'_>| {
        let (yes, no) = (b.pick.among(&blocks), b.pick.among(&blocks));
        if b.pick.one_in(3) { jump(b, &yes) } else { branch(b, &yes, &no) }
    };
    leave(b)?;
    let (inner, exit) = blocks.split_at(blocks.len() - 1);
    for block in inner {
        b.within(block.0, |b, _| b.statements_up_to(1).and_then(|()| leave(b)))?;
    }
    b.continue_in(exit[0].0).map(drop)
}
