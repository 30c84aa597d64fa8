mod access;
mod inputs;
mod loops;
mod parallel;

use self::inputs::{map_of, parse_applied, print_applied, verify_input_count};
use super::prelude::*;
use crate::AttrKind;
use crate::shapes::{self, AffineRole, Mixed};

pub(super) fn ops() -> Vec<OpDef> {
    let mut ops = vec![apply(), extremum("affine.min"), extremum("affine.max"), delinearize(), linearize()];
    ops.extend(loops::ops());
    ops.push(parallel::parallel());
    ops.extend(access::ops());
    ops
}

/// The operand group of an op that applies its `map` to all of its operands.
fn only_group(def: Option<&'static OpDef>) -> Result<&'static str> {
    def.and_then(|def| def.operands.first()).map(|group| group.name).ok_or_else(|| crate::Error::new("no operands"))
}

fn applying(name: &'static str, group: &'static str) -> OpDef {
    OpDef::new(name)
        .attr("map", AttrRule::AffineMap)
        .operands(group, TypeSet::INDEX)
        .result("result", TypeSet::INDEX)
        .pure()
        .format("custom<map>($map) attr-dict")
        .directive(
            "map",
            |p| {
                let op = p.op();
                let group = only_group(p.module().op(op)?.def())?;
                parse_applied(p, "map", group)
            },
            |p| print_applied(p, "map", only_group(p.op().def())?),
        )
        .verify(|op| verify_input_count(op, map_of(op, "map")?.inputs(), op.operand_count()))
}

fn apply() -> OpDef {
    applying("affine.apply", "mapOperands")
        .verify(|op| {
            require!(op, map_of(op, "map")?.results.len() == 1, "mapping must produce one value");
            Ok(())
        })
        .verify_affine(|op, scopes| {
            // Outside affine loops it is plain arithmetic, so an operand that has neither role is fine.
            let mut symbols = op.operands().skip(map_of(op, "map")?.dims);
            let misused = symbols.any(|value| scopes.role(value, op) == AffineRole::Dimension);
            require!(op, !misused, "dimensional operand cannot be used as a symbol");
            Ok(())
        })
}

fn extremum(name: &'static str) -> OpDef {
    applying(name, "operands").verify(|op| {
        require!(op, !map_of(op, "map")?.results.is_empty(), "affine map expect at least one result");
        Ok(())
    })
}

fn with_basis(def: OpDef) -> OpDef {
    def.operands("dynamic_basis", TypeSet::INDEX)
        .attr("static_basis", AttrRule::I64Array)
        .pure()
        .directive(
            "basis",
            |p| p.indices(["(", ")"], "dynamic_basis", "static_basis").map(drop),
            |p| p.token(" ").indices(["(", ")"], "dynamic_basis", "static_basis").map(drop),
        )
        .verify(|op| {
            let spare = op.group("multi_index")?.len().checked_sub(basis(op)?.len());
            require!(
                op,
                matches!(spare, Some(0 | 1)),
                "needs a basis element for each index except possibly the first"
            );
            Ok(())
        })
}

fn basis(op: Op<'_>) -> Result<Vec<Mixed<'_>>> {
    shapes::mixed(op, "dynamic_basis", "static_basis")
}

fn delinearize() -> OpDef {
    with_basis(OpDef::new("affine.delinearize_index").operand("linear_index", TypeSet::INDEX))
        .results("multi_index", TypeSet::INDEX)
        .format("$linear_index `into` custom<basis>($static_basis) attr-dict `:` type($multi_index)")
        .verify(|op| {
            let positive = basis(op)?.into_iter().filter_map(Mixed::as_dim).all(|size| size > 0);
            require!(op, positive, "no basis element may be statically non-positive");
            Ok(())
        })
}

/// MLIR writes the flag as a unit when it is set, and as `false` when it is not.
fn is_disjoint(op: Op<'_>) -> Result<bool> {
    let flag = |flag: &Attribute| flag.as_bool().or(matches!(flag.kind(), AttrKind::Unit).then_some(true));
    op.attr_or_default("disjoint").and_then(flag).ok_or_else(|| op.error("'disjoint' must be a unit or a boolean"))
}

fn linearize() -> OpDef {
    with_basis(OpDef::new("affine.linearize_index").operands("multi_index", TypeSet::INDEX))
        .default_attr("disjoint", AttrRule::Any, Attribute::bool(false))
        .result("linear_index", TypeSet::INDEX)
        .traits(Traits::SEGMENTED)
        .format(
            "custom<disjoint>($disjoint) ` ` `[` $multi_index `]` `by` custom<basis>($static_basis) attr-dict
             `:` type($linear_index)",
        )
        .directive(
            "disjoint",
            |p| {
                if p.eat("disjoint") {
                    p.set_attr("disjoint", Attribute::unit());
                }
                Ok(())
            },
            |p| {
                if is_disjoint(p.op())? {
                    p.token("disjoint");
                }
                Ok(())
            },
        )
        .verify(|op| is_disjoint(op).map(drop))
}
