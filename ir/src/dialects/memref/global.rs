//! Buffers that live as long as the program.

use super::{RANKED, aligned};
use crate::AttrKind;
use crate::dialects::prelude::*;
use crate::dialects::shaped::type_of;

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        aligned(OpDef::new("memref.global"))
            .attr("sym_name", AttrRule::SymbolName)
            .optional_attr("sym_visibility", AttrRule::String)
            .attr("type", AttrRule::Type)
            .optional_attr("initial_value", AttrRule::Any)
            .optional_attr("constant", AttrRule::Unit)
            .traits(Traits::SYMBOL)
            .format(
                "($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<value>($type, $initial_value)
                 attr-dict",
            )
            .directive("value", parse_value, print_value)
            .verify(verify_global),
        OpDef::new("memref.get_global")
            .attr("name", AttrRule::FlatSymbol)
            .result("result", RANKED)
            .pure()
            .format("$name `:` type($result) attr-dict")
            .verify_symbols(verify_reference),
    ]
}

/// The type of the initial value of a global of type `ty`.
fn tensor_like(ty: &Type) -> Result<Type> {
    match ty.as_memref().filter(|memref| memref.static_shape().is_some()).zip(ty.shape()) {
        Some((memref, shape)) => Type::tensor(shape, memref.element.clone()),
        None => crate::error::bail!("type should be static shaped memref, but got '{ty}'"),
    }
}

fn parse_value(p: &mut OpParser<'_, '_>) -> Result<()> {
    let ty = p.ty()?;
    if p.eat("=") {
        let value = if p.eat("uninitialized") { Attribute::unit() } else { p.elements_of(tensor_like(&ty)?)? };
        p.set_attr("initial_value", value);
    }
    p.set_attr("type", Attribute::of_type(ty)?);
    Ok(())
}

fn print_value(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let ty = op.attr_as("type", Attribute::as_type)?;
    p.ty(ty);
    match op.attr("initial_value") {
        None => {}
        Some(value) if *value == Attribute::unit() => drop(p.token("=").token("uninitialized")),
        Some(value) => {
            require!(op, value.ty() == Some(tensor_like(ty)?), "has an initial value whose type is not implied");
            p.token("=").untyped_elements(value);
        }
    }
    Ok(())
}

fn verify_global(op: Op<'_>) -> Result<()> {
    let ty = op.attr_as("type", Attribute::as_type)?;
    let is_static = ty.as_memref().is_some_and(|memref| memref.static_shape().is_some());
    require!(op, is_static, "type should be static shaped memref, but got '{ty}'");
    let Some(value) = op.attr("initial_value").filter(|value| !matches!(value.kind(), AttrKind::Unit)) else {
        return Ok(());
    };
    let is_elements = matches!(value.kind(), AttrKind::Dense(_) | AttrKind::Opaque(..));
    let fits = |given: Type| given.shape() == ty.shape() && given.element_or_self() == ty.element_or_self();
    require!(op, is_elements && value.ty().is_some_and(fits), "initial value should be a unit or elements of '{ty}'");
    Ok(())
}

fn verify_reference(op: Op<'_>, tables: &mut SymbolTables) -> Result<()> {
    let symbol = op.attr_as("name", Attribute::as_symbol_ref)?;
    let global = tables.find(op, symbol).filter(|found| found.name() == "memref.global");
    let global =
        global.ok_or_else(|| op.error(format!("'{}' does not reference a valid global memref", symbol.leaf())))?;
    let (ty, declared) = (type_of(op, "result")?, global.attr_as("type", Attribute::as_type)?);
    require!(op, ty == declared, "result type '{ty}' does not match type '{declared}' of the global memref");
    Ok(())
}
