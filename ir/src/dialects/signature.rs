//! The syntax that functions of every dialect share: `@name(%a: type {attributes}) -> (type {attributes})`.

use super::prelude::*;
use crate::{AttrKind, Dictionary};

/// The attributes that the signature spells out.
pub(super) const SIGNATURE_ATTRS: [&str; 4] = ["sym_name", "function_type", "arg_attrs", "res_attrs"];

/// An op with the attributes and traits of a function.
pub(super) fn function(name: &'static str) -> OpDef {
    OpDef::new(name)
        .attr("sym_name", AttrRule::SymbolName)
        .attr("function_type", AttrRule::FunctionType)
        .optional_attr("arg_attrs", AttrRule::Array)
        .optional_attr("res_attrs", AttrRule::Array)
        .region("body", Blocks::Any)
        .traits(Traits::FUNCTION | Traits::SYMBOL | Traits::ISOLATED | Traits::ALLOCATION_SCOPE)
}

pub(super) fn set_dictionaries(p: &mut OpParser<'_, '_>, name: &str, dictionaries: Vec<Dictionary>) -> Result<()> {
    if dictionaries.iter().any(|dictionary| !dictionary.is_empty()) {
        let all = dictionaries.into_iter().map(|dictionary| Attribute::new(AttrKind::Dictionary(dictionary)));
        p.set_attr(name, Attribute::array(all.collect::<Result<_>>()?)?);
    }
    Ok(())
}

/// Gives the arguments, if they have names.
pub(super) fn parse_signature<'s>(p: &mut OpParser<'_, 's>) -> Result<Vec<Argument<'s>>> {
    let name = Attribute::string(&p.symbol_name()?);
    p.set_attr("sym_name", name);
    let mut arguments = Vec::new();
    let inputs = p.list(["(", ")"], |p| {
        let name = p.at_operand().then(|| p.operand()).transpose()?;
        let ty = if name.is_some() { p.colon_type()? } else { p.ty()? };
        let attributes = p.optional_dictionary()?;
        match name {
            Some(name) => arguments.push(p.located(name.with_type(ty.clone()))?),
            None if p.at("loc") => drop(p.attribute()?),
            None => {}
        }
        Ok((ty, attributes))
    })?;
    if !arguments.is_empty() && arguments.len() != inputs.len() {
        return Err(p.error("expected a name for every argument, or for none"));
    }
    let results = match (p.eat("->"), p.at("(")) {
        (true, true) => p.list(["(", ")"], |p| Ok((p.ty()?, p.optional_dictionary()?)))?,
        (true, false) => vec![(p.ty()?, Dictionary::default())],
        (false, _) => Vec::new(),
    };
    let ((inputs, argument_attrs), (results, result_attrs)) = (inputs.into_iter().unzip(), results.into_iter().unzip());
    p.set_attr("function_type", Attribute::of_type(Type::function(inputs, results)?)?);
    set_dictionaries(p, "arg_attrs", argument_attrs)?;
    set_dictionaries(p, "res_attrs", result_attrs)?;
    Ok(arguments)
}

pub(super) fn print_signature(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let function = op.as_function().ok_or_else(|| op.error("is not a well-formed function"))?;
    let attributes = |name, position: usize| op.attr(name)?.as_array()?.get(position)?.as_dictionary();
    p.symbol_name(function.name()).token("(");
    p.commas(function.ty().inputs.iter().enumerate(), |p, (position, ty)| {
        match function.entry().and_then(|entry| entry.argument(position).ok()) {
            Some(argument) => p.argument(argument, attributes("arg_attrs", position)),
            None => p.ty(ty).dictionary(attributes("arg_attrs", position)),
        }
    });
    p.token(")");
    let results = &function.ty().results;
    if op.attr("res_attrs").is_none() || results.is_empty() {
        p.arrow_types(results.iter());
    } else {
        p.token("->").token("(");
        p.commas(results.iter().enumerate(), |p, (at, ty)| p.ty(ty).dictionary(attributes("res_attrs", at))).token(")");
    }
    Ok(())
}

/// Checks that a terminator returns what its function's type says.
pub(super) fn verify_return(op: Op<'_>) -> Result<()> {
    let function = op.parent().and_then(Op::as_function).ok_or_else(|| op.error("must be in a function"))?;
    let matches = op.operand_types().eq(&function.ty().results);
    require!(op, matches, "operands do not match the result types of function @{}", function.name());
    Ok(())
}
