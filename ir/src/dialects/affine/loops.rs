//! `affine.for`, `affine.if` and their terminator.

use super::inputs::{map_of, parse_applied, print_applied, verify_input_count, verify_roles};
use crate::dialects::prelude::*;
use crate::{AffineExpr, AffineKind, AffineMap};

/// One end of a loop.
struct Bound {
    map: &'static str,
    operands: &'static str,
    /// What picks among several results.
    keyword: &'static str,
}

const LOWER: Bound = Bound { map: "lowerBoundMap", operands: "lowerBoundOperands", keyword: "max" };
const UPPER: Bound = Bound { map: "upperBoundMap", operands: "upperBoundOperands", keyword: "min" };

pub(super) fn ops() -> Vec<OpDef> {
    vec![
        OpDef::new("affine.for")
            .operands(LOWER.operands, TypeSet::INDEX)
            .operands(UPPER.operands, TypeSet::INDEX)
            .operands("inits", TypeSet::ANY)
            .attr(LOWER.map, AttrRule::AffineMap)
            .attr(UPPER.map, AttrRule::AffineMap)
            .attr("step", AttrRule::Int(Elements::INDEX))
            .results("results", TypeSet::ANY)
            .region("region", Blocks::One)
            .terminated_by("affine.yield")
            .traits(Traits::SEGMENTED | Traits::ALLOCATION_SCOPE)
            .recursive_effects()
            // With a larger step the counter may wrap around, and the loop never end.
            .speculatable_if(|op| op.attr("step").and_then(Attribute::as_i64) == Some(1))
            .syntax(parse_for, print_for)
            .verify(verify_for)
            .verify_affine(|op, scopes| {
                let verify = |b: &Bound| verify_roles(op, &op.group(b.operands)?, map_of(op, b.map)?.dims, scopes);
                [LOWER, UPPER].iter().try_for_each(verify)
            }),
        OpDef::new("affine.if")
            .operands("operands", TypeSet::INDEX)
            .attr("condition", AttrRule::IntegerSet)
            .results("results", TypeSet::ANY)
            .region("thenRegion", Blocks::One)
            .region("elseRegion", Blocks::AtMostOne)
            .terminated_by("affine.yield")
            .recursive_effects()
            .speculatable_if(|_| true)
            .format("custom<condition>($condition) $thenRegion (`else` $elseRegion^)? attr-dict")
            .directive("condition", parse_condition, print_condition)
            .verify(verify_if)
            .verify_affine(|op, scopes| {
                let dims = op.attr_as("condition", Attribute::as_integer_set)?.dims;
                verify_roles(op, &op.group("operands")?, dims, scopes)
            }),
        OpDef::new("affine.yield")
            .operands("operands", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .parents(&["affine.for", "affine.if", "affine.parallel"])
            .pure()
            .format("attr-dict ($operands^ `:` type($operands))?")
            .verify(|op| {
                let matches = op.parent().is_some_and(|parent| parent.result_types().eq(op.operand_types()));
                require!(op, matches, "types mismatch between yield op and its parent");
                Ok(())
            }),
    ]
}

impl Bound {
    fn parse(&self, p: &mut OpParser<'_, '_>) -> Result<()> {
        let has_keyword = p.eat(self.keyword);
        let (symbols, result) = if p.at_operand() {
            p.operand_of(self.operands).map(|()| (1, AffineExpr::symbol(0)))?
        } else if p.at_number() {
            (0, AffineExpr::constant(p.integer()?))
        } else {
            let error = p.error(format!("a loop bound with multiple results requires '{}' prefix", self.keyword));
            parse_applied(p, self.map, self.operands)?;
            let several = p.attr(self.map).and_then(Attribute::as_affine_map).is_some_and(|map| map.results.len() > 1);
            return if several && !has_keyword { Err(error) } else { Ok(()) };
        };
        p.set_attr(self.map, Attribute::affine_map(AffineMap { dims: 0, symbols, results: vec![result] })?);
        Ok(())
    }

    fn print(&self, p: &mut OpPrinter<'_, '_>) -> Result<()> {
        let map = map_of(p.op(), self.map)?;
        let only = if let [expr] = map.results.as_slice() { Some(expr.kind()) } else { None };
        match (only, map.dims, map.symbols) {
            (Some(AffineKind::Constant(value)), 0, 0) => drop(p.integer(*value)),
            (Some(AffineKind::Symbol(_)), 0, 1) => drop(p.value(p.op().named(self.operands)?)),
            (Some(_), ..) => print_applied(p, self.map, self.operands)?,
            (None, ..) => print_applied(p.token(self.keyword), self.map, self.operands)?,
        }
        Ok(())
    }

    fn verify(&self, op: Op<'_>) -> Result<()> {
        let map = map_of(op, self.map)?;
        require!(op, !map.results.is_empty(), "expected '{}' to have at least one result", self.map);
        verify_input_count(op, map.inputs(), op.group_range(self.operands)?.len())
    }
}

/// Everything before the body, apart so that nested loops take little stack.
fn parse_header<'s>(p: &mut OpParser<'_, 's>) -> Result<Vec<Argument<'s>>> {
    let mut arguments = vec![p.counter()?];
    p.expect("=")?;
    LOWER.parse(p)?;
    p.expect("to")?;
    UPPER.parse(p)?;
    let step = if p.eat("step") { p.integer()? } else { 1 };
    if step < 0 {
        return Err(p.error("expected step to be representable as a positive signed integer"));
    }
    p.set_attr("step", Attribute::index(step));
    if p.eat("iter_args") {
        let names = p.assignments("inits")?;
        p.expect("->")?;
        let types = p.result_types()?;
        arguments.extend(p.typed(names, &types)?);
        p.add_types("inits", types.clone())?;
        p.set_result_types(types)?;
    }
    Ok(arguments)
}

fn parse_for(p: &mut OpParser<'_, '_>) -> Result<()> {
    let arguments = parse_header(p)?;
    p.region(&arguments)?;
    p.attr_dict()
}

fn print_header(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let (op, step) = (p.op(), p.op().attr_as("step", Attribute::as_i64)?);
    require!(op, step >= 0, "has no custom syntax for a negative step");
    LOWER.print(p.value(op.body(0)?.argument(0)?).token("="))?;
    UPPER.print(p.token("to"))?;
    if step != 1 {
        p.token("step").integer(step);
    }
    if op.result_count() > 0 {
        p.token("iter_args").assignments(op.body(0)?.arguments().skip(1).zip(op.group("inits")?));
        p.result_list();
    }
    Ok(())
}

fn print_for(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    print_header(p)?;
    p.body(0)?.attr_dict(&[LOWER.map, UPPER.map, "step"]);
    Ok(())
}

fn verify_for(op: Op<'_>) -> Result<()> {
    LOWER.verify(op)?;
    UPPER.verify(op)?;
    let mut arguments = op.body(0)?.argument_types();
    require!(op, arguments.next().is_some_and(Type::is_index), "expected an index argument for the induction variable");
    let inits = op.group("inits")?.into_iter().map(Value::ty);
    require!(op, inits.eq(op.result_types()), "mismatch between the loop-carried values and the results");
    require!(op, arguments.eq(op.result_types()), "mismatch between the block arguments and the results");
    Ok(())
}

fn parse_condition(p: &mut OpParser<'_, '_>) -> Result<()> {
    parse_applied(p, "condition", "operands")?;
    p.arrow_results()
}

fn print_condition(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    print_applied(p, "condition", "operands")?;
    p.arrow_types(p.op().result_types());
    Ok(())
}

fn verify_if(op: Op<'_>) -> Result<()> {
    let set = op.attr_as("condition", Attribute::as_integer_set)?;
    verify_input_count(op, set.dims.saturating_add(set.symbols), op.operand_count())?;
    let mut blocks = op.regions().filter_map(|region| region.entry());
    require!(op, blocks.all(|block| block.argument_ids().is_empty()), "regions should have no arguments");
    require!(op, op.result_count() == 0 || !op.region(1)?.is_empty(), "must have an else block if defining values");
    Ok(())
}
