//! `async [%token, ...]`: what an op waits for, and the token that others wait for.

use crate::dialects::prelude::*;

const TOKEN: &str = "!gpu.async.token";

/// Adds the tokens as the next operand and result groups, and `custom<async>` for their syntax.
pub(super) fn asynchronous(def: OpDef) -> OpDef {
    def.operands("asyncDependencies", Elements::OTHER.scalar())
        .optional_result("asyncToken", Elements::OTHER.scalar())
        .directive("async", parse, print)
        .verify(verify)
}

fn verify(op: Op<'_>) -> Result<()> {
    for token in op.group("asyncDependencies")?.into_iter().chain(op.group("asyncToken")?) {
        let ty = token.ty();
        require!(op, ty.as_opaque().is_some_and(|opaque| opaque.name() == TOKEN), "expected '{TOKEN}', not '{ty}'");
    }
    Ok(())
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    if p.eat("async") {
        p.add_types("asyncToken", [TOKEN.parse()?])?;
    }
    if p.at("[") {
        let count = p.list(["[", "]"], |p| p.operand_of("asyncDependencies"))?.len();
        p.add_types("asyncDependencies", vec![TOKEN.parse()?; count])?;
    }
    Ok(())
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    verify(op)?;
    if !op.group("asyncToken")?.is_empty() {
        p.token("async");
    }
    let dependencies = op.group("asyncDependencies")?;
    if !dependencies.is_empty() {
        p.token(" ").token("[").values(dependencies).token("]");
    }
    Ok(())
}
