//! Small questions that many rules ask.

use shakedown_ir::{Op, Type, Value};

use crate::rewrite::Term;

/// The op that defines `value`, if it has this name.
pub(super) fn producer<'m>(value: Value<'m>, name: &str) -> Option<Op<'m>> {
    value.defining_op().filter(|op| op.name() == name)
}

/// The operands, if there are exactly `N`.
pub(super) fn operands<const N: usize>(op: Op<'_>) -> Option<[Value<'_>; N]> {
    let mut values = op.operands();
    let mut array = [values.clone().next().filter(|_| op.operand_count() == N)?; N];
    array.iter_mut().zip(&mut values).for_each(|(slot, value)| *slot = value);
    Some(array)
}

/// The operands of the op named `name` that defines `value`.
pub(super) fn made_by<'m, const N: usize>(value: Value<'m>, name: &str) -> Option<[Value<'m>; N]> {
    operands(producer(value, name)?)
}

/// The first operand.
pub(super) fn source(op: Op<'_>) -> Option<Value<'_>> {
    op.operands().next()
}

/// The first operand of the op named `name` that defines `value`.
pub(super) fn source_of<'m>(value: Value<'m>, name: &str) -> Option<Value<'m>> {
    source(producer(value, name)?)
}

/// The type of the first result.
pub(super) fn result_type(op: Op<'_>) -> Option<&Type> {
    op.result_types().next()
}

pub(super) fn int_array<'m>(op: Op<'m>, name: &str) -> Option<&'m [i64]> {
    op.attr(name)?.as_int_array()
}

/// Whether a constant can be made of this type: a scalar, or a container of static shape.
pub(super) fn is_static(ty: &Type) -> bool {
    ty.as_shaped().is_none_or(|shaped| shaped.static_shape().is_some())
}

pub(super) fn has_fastmath(op: Op<'_>, flag: &str) -> bool {
    op.has_flag("fastmath", flag) || op.has_flag("fastmath", "fast")
}

/// The logical negation of an `i1`, or of a container of them.
pub(super) fn not(value: Value<'_>) -> Option<Term> {
    Some(Term::op("arith.xori", value.ty(), [value.into(), Term::number(1, value.ty())?]))
}

/// What `value` is the bitwise negation of.
pub(super) fn negated(value: Value<'_>) -> Option<Value<'_>> {
    let [inner, mask] = made_by(value, "arith.xori")?;
    (crate::rewrite::constant_int(mask) == Some(-1)).then_some(inner)
}
