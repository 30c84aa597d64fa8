//! Gives an op's tensors more or fewer static sizes, with a `tensor.cast` towards the rest of the program.

use shakedown_ir::{Module, NewOp, OpId, Position, Result, Type, Use};

/// Makes the operand at `place` have type `ty`.
pub(crate) fn cast_operand(module: &mut Module, place: Use, ty: &Type) -> Result<()> {
    let op = module.op(place.op)?;
    let value = op.operand(place.index)?;
    if value.ty() == ty {
        return Ok(());
    }
    let cast = NewOp::new("tensor.cast").operand(value.id()).result(ty.clone()).located_at(op);
    let cast = module.insert_value(Position::Before(place.op), cast)?;
    module.set_operand(place, cast)
}

/// Makes a result have type `ty`. Its users keep the old type.
pub(crate) fn retype_result(module: &mut Module, id: OpId, index: usize, ty: &Type) -> Result<()> {
    let op = module.op(id)?;
    let value = op.result(index)?;
    let (result, uses) = (value.id(), value.uses().collect::<Vec<_>>());
    if value.ty() != ty && !uses.is_empty() {
        let cast = NewOp::new("tensor.cast").operand(result).result(value.ty().clone()).located_at(op);
        let cast = module.insert_value(Position::After(id), cast)?;
        uses.into_iter().try_for_each(|place| module.set_operand(place, cast))?;
    }
    module.set_type(result, ty.clone())
}
