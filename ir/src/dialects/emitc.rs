//! The literals and arithmetic of EmitC.

use super::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    let number = Elements::NUMBER.union(Elements::OTHER).scalar();
    vec![
        OpDef::new("emitc.literal")
            .attr("value", AttrRule::String)
            .result("result", TypeSet::ANY)
            .pure()
            .format("$value attr-dict `:` type($result)")
            .verify(|op| {
                require!(op, !op.attr_as("value", Attribute::as_str)?.is_empty(), "value must not be empty");
                require!(op, op.result_types().all(is_c_type), "requires a type that C has");
                Ok(())
            }),
        binary("emitc.add", TypeSet::ANY).verify(|op| {
            require!(op, !op.operand_types().all(is_pointer), "requires that at most one operand is a pointer");
            Ok(())
        }),
        binary("emitc.sub", TypeSet::ANY).verify(|op| {
            let (lhs, rhs) = (is_pointer(op.operand(0)?.ty()), is_pointer(op.operand(1)?.ty()));
            require!(op, lhs || !rhs, "rhs can only be a pointer if lhs is a pointer");
            Ok(())
        }),
        binary("emitc.mul", number),
        binary("emitc.div", number),
        binary("emitc.rem", number.elements.difference(Elements::FLOAT).scalar()),
    ]
}

fn binary(name: &'static str, types: TypeSet) -> OpDef {
    OpDef::new(name)
        .operand("lhs", types)
        .operand("rhs", types)
        .result("result", types)
        .format("$lhs `,` $rhs attr-dict `:` functional-type(operands, results)")
        .verify(|op| {
            require!(op, op.operand_types().chain(op.result_types()).all(is_c_type), "requires types that C has");
            Ok(())
        })
}

fn is_pointer(ty: &Type) -> bool {
    ty.as_opaque().is_some_and(|opaque| opaque.name() == "!emitc.ptr")
}

fn is_c_type(ty: &Type) -> bool {
    use crate::TypeKind::{Float, Index, Integer, Opaque, Shaped, Tuple};
    match ty.kind() {
        Integer(width, _) => matches!(width, 1 | 8 | 16 | 32 | 64),
        Float(kind) => matches!(kind.width(), 16 | 32 | 64),
        Index => true,
        Opaque(opaque) => opaque.name().starts_with("!emitc."),
        Tuple(types) => types.iter().all(is_c_type),
        Shaped(shaped) => ty.as_tensor().is_some() && shaped.static_shape().is_some() && is_c_type(&shaped.element),
        _ => false,
    }
}
