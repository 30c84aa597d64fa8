//! Turns an op into another that has as many operands, results and regions.

use shakedown_ir::{Attribute, Name, NewOp, Op, Position};

use super::edit::{Edit, pick};

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let old = edit.module.op(edit.op).ok()?;
    let outline = |op: Op<'_>| (op.operand_count(), op.result_count(), op.region_count(), op.successor_ids().len());
    let others = edit.donor.walk().filter(|&other| other.name() != old.name() && outline(other) == outline(old));
    let model = pick(edit.rng, others)?;
    let mut new = NewOp::new(model.name()).results(old.result_types().cloned()).regions(old.region_count());
    (new.operands, new.successors) = (old.operand_ids(), old.successor_ids().to_vec());
    let own_value = |(name, value): &(Name, Attribute)| (name.clone(), old.attr(name).unwrap_or(value).clone());
    let keep_own = edit.rng.bool();
    new.properties = if keep_own {
        model.properties().entries().iter().map(own_value).collect()
    } else {
        model.properties().clone()
    };
    new.attributes = model.attributes().clone();
    let old_regions: Vec<_> = old.regions().map(|region| region.id()).collect();
    let new = edit.module.insert(Position::Before(edit.op), new).ok()?;
    for (position, from) in old_regions.into_iter().enumerate() {
        let to = edit.module.op(new).ok()?.region(position).ok()?.id();
        edit.module.move_blocks(from, to, None).ok()?;
    }
    let results = edit.module.op(new).ok()?.result_ids().to_vec();
    edit.module.replace_op(edit.op, &results).ok()
}
