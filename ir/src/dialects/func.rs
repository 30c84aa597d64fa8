use super::prelude::*;
use super::signature::{SIGNATURE_ATTRS, function, parse_signature, print_signature, verify_return};
use crate::Function;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        function("func.func")
            .optional_attr("sym_visibility", AttrRule::String)
            .optional_attr("no_inline", AttrRule::Unit)
            .traits(Traits::AFFINE_SCOPE)
            .syntax(parse_func, print_func),
        OpDef::new("func.return")
            .operands("operands", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["func.func"])
            .pure()
            .format("attr-dict ($operands^ `:` type($operands))?")
            .verify(verify_return),
        call("func.call")
            .attr("callee", AttrRule::FlatSymbol)
            .optional_attr("no_inline", AttrRule::Unit)
            .operands("operands", TypeSet::ANY)
            .format("$callee `(` $operands `)` attr-dict `:` functional-type($operands, results)")
            .verify_symbols(verify_call),
        call("func.call_indirect")
            .operand("callee", Elements::OTHER.scalar())
            .operands("callee_operands", TypeSet::ANY)
            .format("$callee `(` $callee_operands `)` attr-dict `:` custom<type>")
            .directive("type", parse_callee_type, |p| {
                p.ty(p.op().operand(0)?.ty());
                Ok(())
            })
            .verify(verify_call_indirect),
        OpDef::new("func.constant")
            .attr("value", AttrRule::FlatSymbol)
            .result("result", TypeSet::ANY)
            .traits(Traits::CONSTANT)
            .pure()
            .format("attr-dict $value `:` type($result)")
            .verify_symbols(|op, tables| {
                let matches = op.result(0)?.ty().as_function() == Some(referenced(op, "value", tables)?.ty());
                require!(op, matches, "reference to function with mismatched type");
                Ok(())
            }),
    ]
}

fn call(name: &'static str) -> OpDef {
    OpDef::new(name)
        .optional_attr("arg_attrs", AttrRule::Array)
        .optional_attr("res_attrs", AttrRule::Array)
        .results("results", TypeSet::ANY)
}

fn parse_func(p: &mut OpParser<'_, '_>) -> Result<()> {
    if let Some(visibility) = ["private", "public", "nested"].into_iter().find(|word| p.eat(word)) {
        p.set_attr("sym_visibility", Attribute::string(visibility));
    }
    let arguments = parse_signature(p)?;
    p.attr_dict_with_keyword()?;
    if p.at("{") && !p.at("{-#") {
        let error = p.error("expected non-empty function body");
        let body = p.region(&arguments)?;
        if p.module().region(body)?.is_empty() {
            return Err(error);
        }
    }
    Ok(())
}

fn print_func(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    if let Some(visibility) = p.op().attr("sym_visibility").and_then(Attribute::as_str) {
        p.token(visibility);
    }
    print_signature(p)?;
    p.attr_dict_with_keyword(&[&SIGNATURE_ATTRS[..], &["sym_visibility"]].concat());
    if !p.op().region(0)?.is_empty() {
        p.body(0)?;
    }
    Ok(())
}

fn referenced<'m>(op: Op<'m>, attribute: &str, tables: &mut SymbolTables) -> Result<Function<'m>> {
    let symbol = op.attr_as(attribute, Attribute::as_symbol_ref)?;
    let function = tables.find(op, symbol).filter(|found| found.name() == "func.func").and_then(Op::as_function);
    function.ok_or_else(|| op.error(format!("'@{}' does not reference a valid function", symbol.leaf())))
}

fn verify_call(op: Op<'_>, tables: &mut SymbolTables) -> Result<()> {
    let callee = referenced(op, "callee", tables)?.ty();
    require!(op, op.operand_types().eq(&callee.inputs), "operand types do not match the callee");
    require!(op, op.result_types().eq(&callee.results), "result types do not match the callee");
    Ok(())
}

fn parse_callee_type(p: &mut OpParser<'_, '_>) -> Result<()> {
    let ty = p.function_type()?;
    p.add_types("callee", [Type::function(ty.inputs.clone(), ty.results.clone())?])?;
    p.add_types("callee_operands", ty.inputs)?;
    p.set_result_types(ty.results)
}

fn verify_call_indirect(op: Op<'_>) -> Result<()> {
    let callee = op.operand(0)?.ty().as_function().ok_or_else(|| op.error("callee must have a function type"))?;
    let matches = op.operand_types().skip(1).eq(&callee.inputs) && op.result_types().eq(&callee.results);
    require!(op, matches, "operand and result types do not match the callee");
    Ok(())
}
