//! Products, reductions, masking and printing.

use super::{Extent, MASK, extents, same_element, vector_of};
use crate::dialects::combining::{KINDS, verify_kind};
use crate::dialects::prelude::*;
use crate::{Dictionary, NewOp, Position};

const VECTOR: TypeSet = TypeSet::VECTOR;
const KIND: AttrRule = AttrRule::Bracketed { name: "#vector.kind", cases: KINDS };
const ITERATOR: AttrRule = AttrRule::Bracketed { name: "#vector.iterator_type", cases: &["parallel", "reduction"] };
const PUNCTUATION: AttrRule = AttrRule::Bracketed {
    name: "#vector.punctuation",
    cases: &["newline", "no_punctuation", "comma", "open", "close"],
};

/// The attributes of `vector.contract` that stand before its operands.
const LEADING: [&str; 3] = ["indexing_maps", "iterator_types", "kind"];

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("vector.fma")
            .operand("lhs", Elements::FLOAT.within(Containers::VECTOR))
            .operand("rhs", SameAs("lhs"))
            .operand("acc", SameAs("lhs"))
            .result("result", SameAs("lhs"))
            .traits(Traits::ELEMENTWISE)
            .pure()
            .format("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)")
            .evaluate(crate::dialects::math::fused_multiply_add),
        OpDef::new("vector.reduction")
            .attr("kind", KIND)
            .operand("vector", VECTOR)
            .optional_operand("acc", ElementOf("vector"))
            .default_case("fastmath", crate::dialects::arith::FASTMATH)
            .result("dest", ElementOf("vector"))
            .pure()
            .format(
                "$kind `,` $vector (`,` $acc^)? (`fastmath` $fastmath^)? attr-dict `:` type($vector) `into` type($dest)",
            )
            .verify(|op| {
                require!(op, op.operand(0)?.ty().rank() <= Some(1), "requires a vector of rank 0 or 1");
                verify_kind(op, "kind", op.result(0)?.ty())
            }),
        OpDef::new("vector.multi_reduction")
            .attr("kind", KIND)
            .operand("source", VECTOR)
            .operand("acc", TypeSet::ANY)
            .attr("reduction_dims", AttrRule::I64Array)
            .result("dest", SameAs("acc"))
            .pure()
            .format("$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)")
            .verify(same_element)
            .verify(verify_multi_reduction),
        OpDef::new("vector.outerproduct")
            .operand("lhs", VECTOR)
            .operand("rhs", TypeSet::ANY)
            .optional_operand("acc", SameAs("result"))
            .default_case("kind", KIND)
            .result("result", VECTOR)
            .pure()
            .format("$lhs `,` $rhs (`,` $acc^)? attr-dict `:` type($lhs) `,` type($rhs) custom<result>")
            .directive("result", parse_outer_result, |p| verify_outer_product(p.op()))
            .verify(verify_outer_product),
        OpDef::new("vector.contract")
            .operand("lhs", VECTOR)
            .operand("rhs", VECTOR)
            .operand("acc", TypeSet::ANY)
            .attr("indexing_maps", AttrRule::Array)
            .attr("iterator_types", AttrRule::Array)
            .default_case("kind", KIND)
            .result("result", SameAs("acc"))
            .pure()
            .format(
                "custom<loops>($indexing_maps, $iterator_types, $kind) $lhs `,` $rhs `,` $acc attr-dict \
                 `:` type($lhs) `,` type($rhs) `into` type($acc)",
            )
            .directive("loops", |p| p.leading_dictionary(ITERATOR), print_loops)
            .verify(verify_contract),
        OpDef::new("vector.mask")
            .operand("mask", MASK)
            .optional_operand("passthru", SameAs("results"))
            .results("results", TypeSet::ANY)
            .region("maskRegion", Blocks::One)
            .recursive_effects()
            .syntax(parse_mask, print_mask)
            .verify(verify_mask),
        OpDef::new("vector.yield")
            .operands("operands", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .pure()
            .format("attr-dict ($operands^ `:` type($operands))?"),
        OpDef::new("vector.print")
            .optional_operand("source", Elements::all().within(Containers::SCALAR | Containers::VECTOR))
            .default_case("punctuation", PUNCTUATION)
            .optional_attr("stringLiteral", AttrRule::String)
            .effect(EffectKind::Write, None)
            .format(
                "($source^ `:` type($source))? (`str` $stringLiteral^)? (`punctuation` ` ` $punctuation^)? \
                 custom<something> attr-dict",
            )
            .directive("something", |_| Ok(()), print_something)
            .verify(|op| {
                let plain = op.operand_count() == 0 && op.keyword("punctuation")? == "newline";
                require!(op, plain || op.attr("stringLiteral").is_none(), "prints a string with nothing else");
                Ok(())
            }),
    ]
}

/// A bare `vector.print` would read the next op's result as its operand.
fn print_something(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    if op.operand_count() == 0 && op.attr("stringLiteral").is_none() && op.keyword("punctuation")? == "newline" {
        p.token("punctuation <newline>");
    }
    Ok(())
}

fn verify_multi_reduction(op: Op<'_>) -> Result<()> {
    let source = extents(op.operand(0)?.ty());
    let reduced: rustc_hash::FxHashSet<_> = op.attr_as("reduction_dims", Attribute::as_int_array)?.iter().collect();
    let kept = (0..).zip(source).filter(|(position, _)| !reduced.contains(position)).map(|(_, extent)| extent);
    require!(op, kept.eq(extents(op.result(0)?.ty())), "requires a result with the dimensions that are not reduced");
    Ok(())
}

fn outer_product(lhs: &Type, rhs: &Type) -> Result<Type> {
    vector_of(&[extents(lhs), extents(rhs)].concat(), lhs.element_or_self())
}

fn parse_outer_result(p: &mut OpParser<'_, '_>) -> Result<()> {
    let ty = |group| p.types_of(group).and_then(<[Type]>::first).ok_or_else(|| p.expected("a type"));
    let result = outer_product(ty("lhs")?, ty("rhs")?)?;
    p.add_types("result", [result])
}

fn verify_outer_product(op: Op<'_>) -> Result<()> {
    let (lhs, rhs, result) = (op.operand(0)?.ty(), op.operand(1)?.ty(), op.result(0)?.ty());
    let flat = lhs.rank() == Some(1) && rhs.rank().is_none_or(|rank| rank == 1);
    require!(op, flat && lhs.element_or_self() == rhs.element_or_self(), "requires operands of rank 1 and one element");
    require!(op, outer_product(lhs, rhs)? == *result, "requires a result with the dimensions of both operands");
    verify_kind(op, "kind", result)
}

fn print_loops(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    let leading: Dictionary = op.significant_attrs().filter(|(name, _)| LEADING.contains(&&**name)).cloned().collect();
    p.dictionary(Some(&leading.with("iterator_types", ITERATOR.as_strings(op, "iterator_types")?)));
    Ok(())
}

fn verify_contract(op: Op<'_>) -> Result<()> {
    let iterators = ITERATOR.keywords(op, "iterator_types")?;
    let maps = op.attr_as("indexing_maps", Attribute::as_array)?;
    require!(op, maps.len() == 3, "expected an indexing map for each operand");
    require!(op, iterators.contains(&"reduction"), "expected at least one contracting dimension");
    let mut sizes: Vec<Option<i64>> = vec![None; iterators.len()];
    for (position, (map, ty)) in maps.iter().zip(op.operand_types()).enumerate() {
        let (map, extents): (_, Vec<Extent>) = (map.as_affine_map().filter(|map| map.dims == sizes.len()), extents(ty));
        let loops =
            map.and_then(crate::AffineMap::as_projected_permutation).filter(|loops| loops.len() == extents.len());
        let loops =
            loops.ok_or_else(|| op.error(format!("expected map #{position} to pick a loop for each dimension")))?;
        for (at, (size, _)) in loops.into_iter().zip(extents) {
            let agrees = sizes.get_mut(at).is_some_and(|known| *known.get_or_insert(size) == size);
            require!(op, agrees, "has operands that disagree on the size of loop {at}");
        }
    }
    verify_kind(op, "kind", op.result(0)?.ty())
}

fn parse_mask(p: &mut OpParser<'_, '_>) -> Result<()> {
    p.operand_of("mask")?;
    if p.eat(",") {
        p.operand_of("passthru")?;
    }
    let region = p.region(&[])?;
    let module = p.module();
    let block = match module.region(region)?.entry() {
        Some(block) => block.id(),
        None => module.add_block(region, [])?,
    };
    // The terminator that the text leaves out passes on what the masked op gives.
    let last = module.block(block)?.last();
    if last.is_none_or(|last| last.name() != "vector.yield") {
        let results = last.into_iter().flat_map(Op::result_ids).copied();
        module.insert(Position::End(block), NewOp::new("vector.yield").group(results.collect::<Vec<_>>()))?;
    }
    p.attr_dict()?;
    let (mask, results) = (p.colon_type()?, p.arrow_types()?);
    p.add_types("mask", [mask])?;
    p.set_result_types(results)
}

fn print_mask(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    verify_mask(op)?;
    p.values(op.operands()).region(0)?.attr_dict(&[]).token(":").ty(op.operand(0)?.ty()).arrow_types(op.result_types());
    Ok(())
}

fn verify_mask(op: Op<'_>) -> Result<()> {
    let body = op.body(0)?;
    require!(op, body.argument_ids().is_empty() && body.ops().nth(2).is_none(), "expects only one operation to mask");
    let last = body.last().filter(|last| last.name() == "vector.yield");
    let passes_on = last.is_some_and(|last| {
        let masked = last.previous().is_none_or(|masked| last.operand_ids() == masked.result_ids());
        masked && last.operand_types().eq(op.result_types())
    });
    require!(op, passes_on, "expects to yield the results of the masked operation as its own");
    Ok(())
}
