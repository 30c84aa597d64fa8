use super::prelude::*;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("builtin.module")
            .optional_attr("sym_name", AttrRule::SymbolName)
            .optional_attr("sym_visibility", AttrRule::String)
            .region("bodyRegion", Blocks::One)
            .traits(Traits::ISOLATED | Traits::SYMBOL | Traits::SYMBOL_TABLE | Traits::AFFINE_SCOPE)
            .traits(Traits::NO_TERMINATOR | Traits::GRAPH_REGIONS)
            .format("($sym_name^)? attr-dict-with-keyword custom<body>")
            .directive("body", parse_table_body, print_table_body)
            .verify(verify_module),
        OpDef::new("builtin.unrealized_conversion_cast")
            .operands("inputs", TypeSet::ANY)
            .results("outputs", TypeSet::ANY)
            .pure()
            .format("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict")
            .verify(|op| {
                require!(op, op.result_count() > 0, "expected at least one result for cast operation");
                Ok(())
            }),
    ]
}

/// The one region of a symbol table, which has its block even when it is written `{}`.
pub(super) fn parse_table_body(p: &mut OpParser<'_, '_>) -> Result<()> {
    let region = p.region(&[])?;
    if p.module().region(region)?.is_empty() {
        p.module().add_block(region, [])?;
    }
    Ok(())
}

pub(super) fn print_table_body(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    p.body(0).map(drop)
}

fn verify_module(op: Op<'_>) -> Result<()> {
    require!(op, op.body(0)?.argument_ids().is_empty(), "region should have no arguments");
    for (name, _) in op.attributes().entries() {
        let allowed = name.contains('.') || matches!(&**name, "sym_name" | "sym_visibility");
        require!(op, allowed, "can only contain attributes with dialect-prefixed names, found: '{name}'");
    }
    Ok(())
}
