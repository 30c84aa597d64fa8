//! Checks an op against the data of its declaration.

use super::require;
use crate::declare::{Blocks, Group, OpDef};
use crate::{Op, Result, Traits, Type, Value};

pub(super) fn check(op: Op<'_>, def: &OpDef) -> Result<()> {
    for attribute in &def.attributes {
        let name = attribute.name;
        match op.attr(name) {
            Some(value) => require!(op, attribute.rule.admits(value), "attribute '{name}' cannot be {value}"),
            None => require!(op, !attribute.required, "requires attribute '{name}'"),
        }
    }
    require!(op, op.properties().get("").is_none_or(|p| p.as_dictionary().is_some()), "has malformed properties");
    let takes_properties = !def.attributes.is_empty() || def.traits.contains(Traits::SEGMENTED);
    require!(op, takes_properties || op.properties().is_empty(), "does not support properties");
    let (operands, results) = (op.operand_ranges()?, op.result_ranges()?);
    for (group, range) in def.operands.iter().zip(operands) {
        check_types(op, group, range.map(|index| op.operand(index)))?;
    }
    for (group, range) in def.results.iter().zip(results) {
        check_types(op, group, range.map(|index| op.result(index)))?;
    }
    if !def.parents.is_empty() {
        let allowed = op.parent().is_some_and(|parent| def.parents.contains(&parent.name()));
        require!(op, allowed, "expects parent op '{}'", def.parents.join("' or '"));
    }
    if def.traits.contains(Traits::ELEMENTWISE) {
        check_elementwise(op)?;
    }
    check_regions(op, def)?;
    check_successors(op, def)
}

fn check_types<'m>(op: Op<'m>, group: &Group, values: impl Iterator<Item = Result<Value<'m>>>) -> Result<()> {
    let subject = group.rule.subject().and_then(|name| op.type_of(name));
    for value in values {
        let (name, rule, ty) = (group.name, group.rule, value?.ty());
        require!(op, rule.admits(ty, subject.as_ref()), "'{name}' must be {rule}, but got '{ty}'");
    }
    Ok(())
}

fn check_elementwise(op: Op<'_>) -> Result<()> {
    let is_mappable = |ty: &&Type| ty.as_vector().or(ty.as_tensor()).is_some();
    let Some(first) = op.operand_types().find(is_mappable) else {
        require!(op, !op.result_types().any(|ty| is_mappable(&ty)), "has a non-scalar result but only scalar operands");
        return Ok(());
    };
    require!(op, op.result_types().all(|ty| is_mappable(&ty)), "has a non-scalar operand but a scalar result");
    for ty in op.operand_types().filter(is_mappable).chain(op.result_types()) {
        let same_container = ty.as_vector().is_some() == first.as_vector().is_some();
        require!(op, same_container && ty.is_compatible_shape(first), "requires one shape for all non-scalar values");
    }
    Ok(())
}

fn check_regions(op: Op<'_>, def: &OpDef) -> Result<()> {
    require!(op, op.region_count() >= def.fixed_regions(), "requires {} regions", def.fixed_regions());
    for (position, region) in op.regions().enumerate() {
        let declared = def.region_at(position).ok_or_else(|| op.error(format!("has no region #{position}")))?;
        let fits = match declared.blocks {
            Blocks::Any => true,
            Blocks::AtMostOne => region.is_empty() || region.single_block().is_some(),
            Blocks::One => region.single_block().is_some(),
        };
        require!(op, fits, "has the wrong number of blocks in region '{}'", declared.name);
        if let Some((terminator, block)) = declared.terminator.zip(region.entry()) {
            let ends_right = block.last().is_some_and(|last| last.name() == terminator);
            require!(op, ends_right, "expects regions to end with '{terminator}'");
        }
    }
    Ok(())
}

fn check_successors(op: Op<'_>, def: &OpDef) -> Result<()> {
    if def.successors.is_empty() {
        require!(op, op.successor_ids().is_empty(), "requires 0 successors");
        return Ok(());
    }
    for (position, (range, block)) in op.successor_operands()?.into_iter().zip(op.successors()).enumerate() {
        let passed = range.filter_map(|index| op.operand(index).ok()).map(Value::ty);
        require!(
            op,
            passed.eq(block.argument_types()),
            "passes successor #{position} values that are not its arguments"
        );
    }
    Ok(())
}
