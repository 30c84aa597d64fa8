use super::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("ub.poison")
            .default_attr("value", AttrRule::Any, Attribute::poison())
            .result("result", TypeSet::ANY)
            .traits(Traits::CONSTANT)
            .pure()
            .format("attr-dict (` ` `<` $value^ `>`)? `:` type($result)")
            .verify(|op| {
                let of_dialect =
                    op.attr("value").is_none_or(|value| value.as_opaque().is_some_and(|o| o.name().starts_with('#')));
                require!(op, of_dialect, "attribute 'value' must be a poison attribute");
                Ok(())
            }),
        OpDef::new("ub.unreachable").traits(Traits::TERMINATOR).format("attr-dict"),
    ]
}
