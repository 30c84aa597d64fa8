//! `affine.parallel`

use super::inputs::{MapReader, check_all_inputs_used, map_of, print_exprs, verify_input_count, verify_roles};
use crate::dialects::prelude::*;
use crate::dialects::shaped::COMBINING_KIND;
use crate::{AffineExpr, Error, Signedness, TypeKind};

/// The lower or the upper bounds: one map, whose results are grouped by loop.
struct Bounds {
    map: &'static str,
    groups: &'static str,
    keyword: &'static str,
}

const LOWER: Bounds = Bounds { map: "lowerBoundsMap", groups: "lowerBoundsGroups", keyword: "max" };
const UPPER: Bounds = Bounds { map: "upperBoundsMap", groups: "upperBoundsGroups", keyword: "min" };

pub(super) fn parallel() -> OpDef {
    OpDef::new("affine.parallel")
        .attr("reductions", AttrRule::Array)
        .attr(LOWER.map, AttrRule::AffineMap)
        .attr(LOWER.groups, AttrRule::Typed)
        .attr(UPPER.map, AttrRule::AffineMap)
        .attr(UPPER.groups, AttrRule::Typed)
        .attr("steps", AttrRule::Array)
        .operands("mapOperands", TypeSet::INDEX)
        .results("results", TypeSet::ANY)
        .region("region", Blocks::One)
        .terminated_by("affine.yield")
        .traits(Traits::ALLOCATION_SCOPE)
        .recursive_effects()
        .speculatable_if(|_| true)
        .syntax(parse, print)
        .verify(verify)
        .verify_affine(|op, scopes| {
            let verify =
                |(bounds, values): &(Bounds, Vec<_>)| verify_roles(op, values, map_of(op, bounds.map)?.dims, scopes);
            bounds_with_operands(op)?.iter().try_for_each(verify)
        })
}

fn bounds_with_operands(op: Op<'_>) -> Result<[(Bounds, Vec<Value<'_>>); 2]> {
    let count = map_of(op, LOWER.map)?.inputs();
    Ok([(LOWER, op.operands().take(count).collect()), (UPPER, op.operands().skip(count).collect())])
}

impl Bounds {
    /// The expressions of each loop.
    fn grouped<'m>(&self, op: Op<'m>) -> Result<Vec<&'m [AffineExpr]>> {
        let sizes = op.attr_as(self.groups, Attribute::as_dense)?;
        let fits = *sizes.ty().element_or_self() == Type::i32() && sizes.count() == op.body(0)?.argument_ids().len();
        require!(op, fits, "'{}' must have an i32 for each region argument", self.groups);
        let mut rest = map_of(op, self.map)?.results.as_slice();
        let take = |size: Attribute| {
            let group;
            (group, rest) = rest.split_at_checked(usize::try_from(size.as_i64()?).ok().filter(|size| *size > 0)?)?;
            Some(group)
        };
        let groups: Option<Vec<_>> = sizes.iter().map(take).collect();
        let error = || op.error(format!("'{}' must divide the results of '{}'", self.groups, self.map));
        groups.filter(|_| rest.is_empty()).ok_or_else(error)
    }

    fn parse(&self, p: &mut OpParser<'_, '_>) -> Result<()> {
        let mut reader = MapReader::default();
        let sizes = p.list(["(", ")"], |p| {
            reader.next_group();
            let size = match p.eat(self.keyword) {
                true => p.list(["(", ")"], |p| reader.expr(p))?.len(),
                false => reader.expr(p).map(|()| 1)?,
            };
            i32::try_from(size).map(Attribute::i32).map_err(|_| Error::new("too many bounds"))
        })?;
        let ty = Type::tensor(&[i64::try_from(sizes.len()).ok()], Type::i32())?;
        p.set_attr(self.groups, Attribute::dense(ty, &sizes)?);
        reader.finish(p, self.map).and_then(|operands| p.add_operands("mapOperands", operands))
    }

    fn print(&self, p: &mut OpPrinter<'_, '_>, operands: &[Value<'_>]) -> Result<()> {
        let map = map_of(p.op(), self.map)?;
        check_all_inputs_used(map)?;
        p.token(" ").token("(");
        for (position, group) in self.grouped(p.op())?.into_iter().enumerate() {
            if position > 0 {
                p.token(",");
            }
            if group.len() == 1 {
                print_exprs(p, group, map, operands)?;
            } else {
                print_exprs(p.token(self.keyword).token("("), group, map, operands)?;
                p.token(")");
            }
        }
        p.token(")");
        Ok(())
    }
}

fn steps(op: Op<'_>) -> Result<Vec<i64>> {
    let step = |step: &Attribute| step.as_i64().filter(|_| step.ty() == Some(Type::i64()));
    op.attr_as("steps", |steps| steps.as_array()?.iter().map(step).collect())
}

fn reductions(op: Op<'_>) -> Result<Vec<&'static str>> {
    let kind = |kind| COMBINING_KIND.keyword(kind).filter(|_| COMBINING_KIND.admits(kind));
    op.attr_as("reductions", |kinds| kinds.as_array()?.iter().map(kind).collect())
}

fn parse_step(p: &mut OpParser<'_, '_>) -> Result<Attribute> {
    let error = p.error("steps must be constant integers");
    p.affine_expr(&mut |_| Err(error.clone()))?.as_constant().map(Attribute::i64).ok_or(error)
}

fn parse_reduction(p: &mut OpParser<'_, '_>) -> Result<Attribute> {
    let error = p.error("invalid reduction value");
    COMBINING_KIND.case(&p.string()?).ok_or(error)
}

/// Everything before the body, apart so that nested loops take little stack.
fn parse_header<'s>(p: &mut OpParser<'_, 's>) -> Result<Vec<Argument<'s>>> {
    let arguments = p.list(["(", ")"], OpParser::counter)?;
    p.expect("=")?;
    LOWER.parse(p)?;
    p.expect("to")?;
    UPPER.parse(p)?;
    let steps = if p.eat("step") { p.list(["(", ")"], parse_step)? } else { vec![Attribute::i64(1); arguments.len()] };
    p.set_attr("steps", Attribute::array(steps)?);
    let reductions = if p.eat("reduce") { p.list(["(", ")"], parse_reduction)? } else { Vec::new() };
    p.set_attr("reductions", Attribute::array(reductions)?);
    p.arrow_results().map(|()| arguments)
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    let arguments = parse_header(p)?;
    p.region(&arguments)?;
    p.attr_dict()
}

fn print_header(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let (op, steps) = (p.op(), steps(p.op())?);
    p.token(" ").token("(").values(op.body(0)?.arguments()).token(")");
    for (token, (bounds, operands)) in ["=", "to"].into_iter().zip(bounds_with_operands(op)?) {
        bounds.print(p.token(token), &operands)?;
    }
    if steps.iter().any(|step| *step != 1) {
        p.token("step").token(" ").token("(").commas(steps, |p, step| p.integer(step)).token(")");
    }
    if op.result_count() > 0 {
        p.token("reduce").token(" ").token("(");
        p.commas(reductions(op)?, |p, kind| p.attribute(&Attribute::string(kind))).token(")");
        p.result_list();
    }
    Ok(())
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    print_header(p)?;
    p.body(0)?.attr_dict(&[LOWER.map, LOWER.groups, UPPER.map, UPPER.groups, "steps", "reductions"]);
    Ok(())
}

fn can_reduce(kind: &str, ty: &Type) -> bool {
    match kind {
        "assign" => true,
        "addf" | "mulf" | "minimumf" | "maximumf" => ty.is_float(),
        "addi" | "muli" | "andi" | "ori" => ty.is_integer(),
        "maxs" | "mins" => matches!(ty.kind(), TypeKind::Integer(_, Signedness::Signed)),
        "maxu" | "minu" => matches!(ty.kind(), TypeKind::Integer(_, Signedness::Unsigned)),
        _ => false,
    }
}

fn verify(op: Op<'_>) -> Result<()> {
    let body = op.body(0)?;
    require!(op, body.argument_types().all(Type::is_index), "expected the induction variables to be indices");
    require!(op, steps(op)?.len() == body.argument_ids().len(), "must have a step for each region argument");
    for (bounds, operands) in bounds_with_operands(op)? {
        bounds.grouped(op)?;
        verify_input_count(op, map_of(op, bounds.map)?.inputs(), operands.len())?;
    }
    let kinds = reductions(op)?;
    require!(op, kinds.len() == op.result_count(), "a reduction must be specified for each output");
    let fits = kinds.into_iter().zip(op.result_types()).all(|(kind, ty)| can_reduce(kind, ty));
    require!(op, fits, "result type cannot match reduction attribute");
    Ok(())
}
