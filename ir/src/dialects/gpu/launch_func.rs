//! `gpu.launch_func`, which names its kernel.

use super::kernel::KERNEL;
use super::launch::{BLOCK, CLUSTER, GRID, cluster_sizes, launcher};
use crate::dialects::prelude::*;

pub(super) fn declare() -> OpDef {
    launcher("gpu.launch_func", (Elements::INDEX | Elements::I32 | Elements::I64).scalar().into())
        .operands("kernelOperands", TypeSet::ANY)
        .optional_operand("asyncObject", TypeSet::ANY)
        .attr("kernel", AttrRule::Symbol)
        .format(
            "custom<async> (` ` `<` $asyncObject^ `:` type($asyncObject) `>`)? $kernel custom<sizes> \
             (`dynamic_shared_memory_size` $dynamicSharedMemorySize^)? custom<args> attr-dict",
        )
        .directive("sizes", parse_sizes, print_sizes)
        .directive("args", parse_arguments, print_arguments)
        .verify(verify)
        .verify_symbols(verify_kernel)
}

const LEVELS: [(&str, [&str; 3]); 3] = [("clusters", CLUSTER), ("blocks", GRID), ("threads", BLOCK)];

fn parse_sizes(p: &mut OpParser<'_, '_>) -> Result<()> {
    let levels = LEVELS.into_iter().skip(usize::from(!p.at("clusters")));
    for (keyword, groups) in levels.clone() {
        p.expect(keyword)?;
        p.expect("in")?;
        for (before, group) in ["(", ",", ","].into_iter().zip(groups) {
            p.expect(before)?;
            p.operand_of(group)?;
        }
        p.expect(")")?;
    }
    let ty = if p.eat(":") { p.ty()? } else { Type::index() };
    levels.flat_map(|(_, groups)| groups).try_for_each(|group| p.add_types(group, [ty.clone()]))
}

fn print_sizes(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let ty = op.named("gridSizeX")?.ty();
    for (keyword, groups) in LEVELS.into_iter().skip(usize::from(cluster_sizes(op)?.is_empty())) {
        let sizes = groups.into_iter().map(|name| op.named(name)).collect::<Result<Vec<_>>>()?;
        require!(op, sizes.iter().all(|size| size.ty() == ty), "has sizes of several types");
        p.token(keyword).token("in").token(" ").token("(").values(sizes).token(")");
    }
    if !ty.is_index() {
        p.token(":").ty(ty);
    }
    Ok(())
}

fn parse_arguments(p: &mut OpParser<'_, '_>) -> Result<()> {
    if p.eat("args") {
        p.list(["(", ")"], |p| {
            p.operand_of("kernelOperands")?;
            let ty = p.colon_type()?;
            p.add_types("kernelOperands", [ty])
        })?;
    }
    Ok(())
}

fn print_arguments(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let values = p.op().group("kernelOperands")?;
    if !values.is_empty() {
        p.token("args").token("(").commas(values, |p, value| p.typed_values(&[value])).token(")");
    }
    Ok(())
}

fn container(op: Op<'_>) -> Option<Op<'_>> {
    op.ancestors().find(|outer| outer.name() == "builtin.module")
}

fn verify(op: Op<'_>) -> Result<()> {
    let marked = container(op).is_some_and(|module| module.attr("gpu.container_module").is_some());
    require!(op, marked, "expected the closest surrounding module to have the 'gpu.container_module' attribute");
    let ty = op.named("gridSizeX")?.ty();
    for group in GRID.into_iter().chain(BLOCK) {
        require!(op, op.named(group)?.ty() == ty, "requires one type for the sizes of the grid and its blocks");
    }
    Ok(())
}

fn verify_kernel(op: Op<'_>, tables: &mut SymbolTables) -> Result<()> {
    // MLIR looks only at launches that stand directly in a function of the container.
    let Some(module) = container(op).filter(|module| op.ancestors().nth(1) == Some(*module)) else { return Ok(()) };
    let symbol = op.attr_as("kernel", Attribute::as_symbol_ref)?;
    match tables.child(module, &symbol.root).map(Op::name) {
        Some("gpu.binary") => return Ok(()),
        found => require!(op, found == Some("gpu.module"), "kernel module '{}' is undefined", symbol.root),
    }
    let name = symbol.leaf();
    let kernel = tables.find_in(module, symbol).ok_or_else(|| op.error(format!("kernel '{name}' is undefined")))?;
    require!(op, kernel.attr(KERNEL).is_some(), "kernel function is missing the '{KERNEL}' attribute");
    if let Some(function) = kernel.as_function().filter(|_| kernel.name() == "gpu.func") {
        let matches = op.group("kernelOperands")?.into_iter().map(Value::ty).eq(&function.ty().inputs);
        require!(op, matches, "operands do not match the arguments of kernel '{name}'");
    }
    Ok(())
}
