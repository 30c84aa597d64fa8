//! `gpu.module` and `gpu.func`, and the workgroup and private buffers that follow a body's own arguments.

use crate::dialects::builtin::{parse_table_body, print_table_body};
use crate::dialects::prelude::*;
use crate::dialects::signature::{
    SIGNATURE_ATTRS, function, parse_signature, print_signature, set_dictionaries, verify_return,
};

/// How many of the buffers are shared by the workgroup. The others are private.
pub(super) const WORKGROUP_COUNT: &str = "workgroup_attributions";

pub(super) const KERNEL: &str = "gpu.kernel";

/// For each kind of buffer: its keyword, which is its address space too, and where `gpu.func` keeps its attributes.
const BUFFERS: [(&str, &str); 2] = [("workgroup", "workgroup_attrib_attrs"), ("private", "private_attrib_attrs")];

const SIZE_HINTS: [&str; 3] = ["known_block_size", "known_grid_size", "known_cluster_size"];

pub(super) fn ops() -> [OpDef; 4] {
    let mut func = function("gpu.func");
    // MLIR keeps this op's name among its attributes, and would drop it from the properties.
    func.attributes.retain(|attribute| attribute.name != "sym_name");
    let func = BUFFERS.into_iter().fold(func, |def, (_, name)| def.optional_attr(name, AttrRule::Array));
    let func = SIZE_HINTS.into_iter().fold(func, |def, name| def.optional_attr(name, AttrRule::I32Array));
    [
        OpDef::new("gpu.module")
            .attr("sym_name", AttrRule::SymbolName)
            .optional_attr("targets", AttrRule::Array)
            .optional_attr("offloadingHandler", AttrRule::Any)
            .region("bodyRegion", Blocks::One)
            .traits(Traits::ISOLATED | Traits::SYMBOL | Traits::SYMBOL_TABLE)
            .traits(Traits::NO_TERMINATOR | Traits::GRAPH_REGIONS)
            .format("$sym_name (` ` `<` $offloadingHandler^ `>`)? ($targets^)? attr-dict-with-keyword custom<body>")
            .directive("body", parse_table_body, print_table_body)
            .verify(|op| {
                require!(op, op.body(0)?.argument_ids().is_empty(), "region should have no arguments");
                Ok(())
            }),
        func.traits(Traits::AFFINE_SCOPE).parents(&["gpu.module"]).syntax(parse_func, print_func).verify(verify_func),
        OpDef::new("gpu.return")
            .operands("operands", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["gpu.func"])
            .pure()
            .format("attr-dict ($operands^ `:` type($operands))?")
            .verify(verify_return),
        OpDef::new("gpu.terminator").traits(Traits::TERMINATOR).parents(&["gpu.launch"]).pure().format("attr-dict"),
    ]
}

pub(super) fn address_space(ty: &Type) -> Option<&str> {
    let space = ty.as_memref()?.memory_space.as_ref()?.as_opaque()?;
    space.words().next().filter(|_| space.name() == "#gpu.address_space")
}

/// The workgroup buffers and the private ones, which come after the first `own` arguments of the body.
pub(super) fn buffers(op: Op<'_>, own: usize) -> Result<[Vec<Value<'_>>; 2]> {
    let shared = match op.attr(WORKGROUP_COUNT).and_then(Attribute::as_i64) {
        Some(count) => usize::try_from(count).ok(),
        None => Some(0),
    };
    let arguments: Vec<_> = op.body(0)?.arguments().collect();
    let parts = shared.and_then(|shared| arguments.get(own..)?.split_at_checked(shared));
    let (workgroup, private) = parts.ok_or_else(|| op.error("has too few region arguments"))?;
    Ok([workgroup.to_vec(), private.to_vec()])
}

pub(super) fn verify_buffers(op: Op<'_>, own: usize) -> Result<()> {
    for ((space, _), buffers) in BUFFERS.into_iter().zip(buffers(op, own)?) {
        for ty in buffers.into_iter().map(Value::ty) {
            require!(op, ty.as_memref().is_some(), "expected memref type in attribution");
            require!(op, address_space(ty).is_none_or(|found| found == space), "expected memory space {space}");
        }
    }
    Ok(())
}

/// Reads `workgroup(...) private(...)`, each if it is there.
pub(super) fn parse_buffers<'s>(p: &mut OpParser<'_, 's>) -> Result<Vec<Argument<'s>>> {
    let mut all = Vec::new();
    for (keyword, attribute) in BUFFERS {
        let buffer = |p: &mut OpParser<'_, 's>| {
            let (argument, attributes) = (p.operand()?.with_type(p.colon_type()?), p.optional_dictionary()?);
            Ok((p.located(argument)?, attributes))
        };
        let read = if p.eat(keyword) { p.list(["(", ")"], buffer)? } else { Vec::new() };
        let (arguments, dictionaries): (Vec<_>, Vec<_>) = read.into_iter().unzip();
        if keyword == "workgroup" {
            let count = i64::try_from(arguments.len()).map_err(|_| p.error("too many buffers"))?;
            p.set_attr(WORKGROUP_COUNT, Attribute::i64(count));
        }
        set_dictionaries(p, attribute, dictionaries)?;
        all.extend(arguments);
    }
    Ok(all)
}

pub(super) fn print_buffers(p: &mut OpPrinter<'_, '_>, own: usize) -> Result<()> {
    let op = p.op();
    // Reading the custom syntax would add it.
    op.attr_as(WORKGROUP_COUNT, Attribute::as_i64)?;
    for ((keyword, attribute), buffers) in BUFFERS.into_iter().zip(buffers(op, own)?) {
        let attributes = |position: usize| op.properties().get(attribute)?.as_array()?.get(position)?.as_dictionary();
        if !buffers.is_empty() {
            p.token(keyword).token("(");
            p.commas(buffers.into_iter().enumerate(), |p, (at, buffer)| p.argument(buffer, attributes(at))).token(")");
        }
    }
    Ok(())
}

fn parse_func(p: &mut OpParser<'_, '_>) -> Result<()> {
    let mut arguments = parse_signature(p)?;
    arguments.extend(parse_buffers(p)?);
    if p.eat("kernel") {
        p.set_attr(KERNEL, Attribute::unit());
    }
    p.attr_dict_with_keyword()?;
    p.region(&arguments).map(drop)
}

fn own_arguments(op: Op<'_>) -> Result<usize> {
    op.as_function().map(|function| function.ty().inputs.len()).ok_or_else(|| op.error("requires attribute 'sym_name'"))
}

fn print_func(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    print_signature(p)?;
    print_buffers(p, own_arguments(p.op())?)?;
    let mut elided = [&SIGNATURE_ATTRS[..], &BUFFERS.map(|(_, name)| name), &[WORKGROUP_COUNT]].concat();
    if p.op().attr(KERNEL) == Some(&Attribute::unit()) {
        p.token("kernel");
        elided.push(KERNEL);
    }
    p.attr_dict_with_keyword(&elided).body(0).map(drop)
}

fn verify_func(op: Op<'_>) -> Result<()> {
    verify_buffers(op, own_arguments(op)?)?;
    let returns = op.as_function().is_some_and(|function| !function.ty().results.is_empty());
    require!(op, !returns || op.attr(KERNEL) != Some(&Attribute::unit()), "expected void return type for a kernel");
    for name in SIZE_HINTS {
        let sizes = op.attr(name).and_then(Attribute::as_int_array);
        require!(op, sizes.is_none_or(|sizes| sizes.len() == 3), "expected '{name}' to have 3 elements");
    }
    Ok(())
}
