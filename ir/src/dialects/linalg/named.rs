//! Ops whose name implies their body, and mostly their maps too.

use super::body::{Formula, Recipe};
use super::syntax::{parse_operands, parse_results, print_operands};
use super::table::{ELEMENTWISE, Indexing, NAMED};
use super::view::{Loops, rank_of, reducing_into_last, stated_maps};
use super::{IteratorType, map_array, segmented, shape_of};
use crate::dialects::prelude::*;
use crate::{AffineExpr, AffineMap, AffineOp, Error, Module, NewOp, OpId, Position};

const CAST: AttrRule = AttrRule::Bracketed { name: "#linalg.type_fn", cases: &["cast_signed", "cast_unsigned"] };

#[rustfmt::skip]
const KIND: AttrRule = AttrRule::Bracketed {
    name: "#linalg.elementwise_kind",
    cases: &[
        "exp", "log", "abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square", "tanh", "erf",
        "add", "sub", "mul", "div", "div_unsigned", "max_signed", "min_signed", "max_unsigned", "min_unsigned", "powf",
        "select",
    ],
};

/// A cache that MLIR keeps on an op, and leaves out of its custom syntax.
pub(super) const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

#[derive(Clone, Copy)]
pub(super) struct Named {
    name: &'static str,
    formula: Formula,
    indexing: Indexing,
}

fn all() -> impl Iterator<Item = Named> {
    NAMED.iter().map(|&(name, formula, indexing)| Named { name, formula, indexing })
}

pub(super) fn find(name: &str) -> Option<Named> {
    all().find(|named| named.name == name)
}

pub(super) fn ops() -> impl Iterator<Item = OpDef> {
    all().map(Named::declare)
}

impl Named {
    fn declare(self) -> OpDef {
        let def = segmented(self.name).syntax(parse, print);
        match self.indexing {
            Indexing::Identity if self.name == "linalg.copy" => def.optional_attr("cast", CAST),
            Indexing::Identity if self.name == "linalg.fill" => def.verify(verify_fill),
            Indexing::Identity | Indexing::Fixed(_) => def,
            Indexing::Strided(_) => {
                def.optional_attr("strides", AttrRule::Typed).optional_attr("dilations", AttrRule::Typed)
            }
            Indexing::Stated if self.name == ELEMENTWISE => {
                def.attr("kind", KIND).attr("indexing_maps", AttrRule::Array)
            }
            Indexing::Stated => contraction(def.attr("indexing_maps", AttrRule::Array)),
            Indexing::Overridable(pattern) => contraction(match pattern_maps(pattern, &[], &[]).and_then(map_array) {
                Ok(default) => def.default_attr("indexing_maps", AttrRule::Array, default),
                Err(_) => def.attr("indexing_maps", AttrRule::Array),
            }),
        }
    }

    pub(super) fn recipe(self, types: Vec<Type>, kind: Option<&Attribute>, cast: Option<&Attribute>) -> Result<Recipe> {
        let kind = kind.filter(|_| self.name == ELEMENTWISE).and_then(|kind| KIND.keyword(kind));
        let takes_cast = crate::dialects::find(self.name).is_some_and(|def| def.attribute("cast").is_some());
        let unsigned = takes_cast && cast.and_then(|cast| CAST.keyword(cast)) == Some("cast_unsigned");
        Recipe::new(kind.map_or(self.formula, Formula::Apply), types, unsigned)
    }

    pub(super) fn loops(self, op: Op<'_>) -> Result<Loops> {
        let parallel = |maps| Ok((maps, vec![IteratorType::Parallel; rank_of(op, op.named("outputs")?)?]));
        match self.indexing {
            Indexing::Identity => parallel(identity_maps(op)?),
            Indexing::Stated if self.name == ELEMENTWISE => parallel(stated_maps(op)?),
            Indexing::Stated | Indexing::Overridable(_) => stated_maps(op).map(reducing_into_last),
            Indexing::Fixed(pattern) => pattern_maps(pattern, &[], &[]).map(reducing_into_last),
            Indexing::Strided(pattern) => {
                let windows = pattern.matches('+').count();
                let (strides, dilations) = (steps(op, "strides", windows)?, steps(op, "dilations", windows)?);
                pattern_maps(pattern, &strides, &dilations).map(reducing_into_last)
            }
        }
    }
}

/// Replaces an op such as `linalg.add` with the `linalg.elementwise` of that kind. Any other op stays.
pub fn spell_as_elementwise(module: &mut Module, id: OpId) -> Result<()> {
    let op = module.op(id)?;
    let Some(Named { formula: Formula::Apply(kind), .. }) = find(op.name()) else { return Ok(()) };
    let ids = |group| Ok::<_, Error>(Vec::from_iter(op.group(group)?.iter().map(|value| value.id())));
    let new = NewOp::new(ELEMENTWISE).group(ids("inputs")?).group(ids("outputs")?).results(op.result_types().cloned());
    let kind = KIND.case(kind).ok_or_else(|| op.error("is no kind of 'linalg.elementwise'"))?;
    let new = new.attr("kind", kind).attr("indexing_maps", map_array(identity_maps(op)?)?).located_at(op);
    let body = op.region(0)?.id();
    let new = module.insert(Position::Before(id), new)?;
    let (region, results) = (module.op(new)?.region(0)?.id(), module.op(new)?.result_ids().to_vec());
    module.move_blocks(body, region, None)?;
    module.replace_op(id, &results)
}

fn contraction(def: OpDef) -> OpDef {
    def.optional_attr("cast", CAST).verify(|op| {
        require!(op, op.group("inputs")?.len() == 2 && op.operand_count() == 3, "expected two inputs and one output");
        let projections = stated_maps(op)?.iter().flat_map(|map| &map.results).all(|expr| expr.as_dim().is_some());
        require!(op, projections || op.name() != "linalg.contract", "expected each map to be a projected permutation");
        Ok(())
    })
}

fn verify_fill(op: Op<'_>) -> Result<()> {
    require!(op, op.group("inputs")?.len() == 1 && op.operand_count() == 2, "expected one input and one output");
    let (value, output) = (op.operand(0)?.ty(), op.operand(1)?.ty());
    require!(op, value == output.element_or_self(), "expected a scalar of the output's element type");
    Ok(())
}

/// The identity for every operand but a scalar.
fn identity_maps(op: Op<'_>) -> Result<Vec<AffineMap>> {
    let identity = AffineMap::identity(rank_of(op, op.named("outputs")?)?)?;
    let scalar = AffineMap { results: Vec::new(), ..identity };
    op.operands().map(|operand| Ok(if rank_of(op, operand)? == 0 { &scalar } else { &identity }.clone())).collect()
}

/// One step for each window; none, if the attribute is absent.
fn steps(op: Op<'_>, name: &str, windows: usize) -> Result<Vec<i64>> {
    if op.attr(name).is_none() {
        return Ok(Vec::new());
    }
    op.attr_as(name, |attribute| {
        let steps = attribute.as_dense().filter(|steps| steps.count() == windows && steps.ty().rank() == Some(1))?;
        steps.iter().map(|step| step.as_i64().filter(|_| step.ty() == Some(Type::i64()))).collect()
    })
}

fn pattern_maps(pattern: &str, strides: &[i64], dilations: &[i64]) -> Result<Vec<AffineMap>> {
    let position = |letter: u8| usize::from(letter.saturating_sub(b'a'));
    let dims = pattern.bytes().filter(u8::is_ascii_lowercase).max().map_or(0, |last| position(last).saturating_add(1));
    let (mut strides, mut dilations) = (strides.iter(), dilations.iter());
    let scaled = |letter, step: Option<&i64>| match step {
        Some(step) => AffineExpr::binary(AffineOp::Mul, AffineExpr::dim(position(letter)), AffineExpr::constant(*step)),
        None => Ok(AffineExpr::dim(position(letter))),
    };
    let mut expr = |word: &str| match *word.as_bytes() {
        [letter] => scaled(letter, None),
        [outer, b'+', inner] => {
            AffineExpr::binary(AffineOp::Add, scaled(outer, strides.next())?, scaled(inner, dilations.next())?)
        }
        _ => Err(Error::new(format!("'{word}' is no index of a pattern"))),
    };
    let map = |operand: &str| {
        let results = operand.split_whitespace().filter(|word| *word != "_").map(&mut expr).collect::<Result<_>>()?;
        Ok(AffineMap { dims, symbols: 0, results })
    };
    pattern.split("->").flat_map(|side| side.split(',')).map(map).collect()
}

/// What `linalg.elementwise` has when its text gives no maps.
fn all_identities(output: Option<&Type>, operands: usize) -> Result<Attribute> {
    let rank = output.and_then(shape_of).ok_or_else(|| Error::new("expected a ranked output"))?.len();
    map_array(vec![AffineMap::identity(rank)?; operands])
}

/// Unlike other defaults these are written down, because MLIR does not fill them in when it reads generic form.
pub(super) fn default_maps(op: Op<'_>) -> Option<Attribute> {
    op.def()?.attribute("indexing_maps")?.default.clone()
}

fn parse(p: &mut OpParser<'_, '_>) -> Result<()> {
    let op = p.op();
    let named = find(p.module().op(op)?.name()).ok_or_else(|| Error::new("expected a named structured op"))?;
    // LLVM's main writes the kind alone, as `<add>`.
    if named.name == ELEMENTWISE && p.at("<") {
        p.attr_of("kind")?;
    }
    for name in ["kind", "indexing_maps"] {
        if p.eat(name) {
            p.expect("=")?;
            p.attr_of(name)?;
        }
    }
    if p.eat("<") {
        p.attr_dict()?;
        p.expect(">")?;
    }
    p.attr_dict()?;
    let elements = parse_operands(p, "inputs", "outputs")?;
    p.attr_dict()?;
    parse_results(p)?;
    if named.name == ELEMENTWISE && p.attr("indexing_maps").is_none() {
        let maps = all_identities(p.types_of("outputs").and_then(<[Type]>::first), elements.len())?;
        p.set_attr("indexing_maps", maps);
    }
    if let Some(maps) = default_maps(p.module().op(op)?).filter(|_| p.attr("indexing_maps").is_none()) {
        p.set_attr("indexing_maps", maps);
    }
    let recipe = named.recipe(elements, p.attr("kind"), p.attr("cast"))?;
    p.empty_region()?;
    recipe.build(p.module(), op).map(drop)
}

fn print(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    Recipe::check_implied(op)?;
    let mut elided = vec![MEMOIZED_MAPS];
    let mut implied_maps = default_maps(op);
    if op.name() == ELEMENTWISE {
        p.token("kind=").attach(&op.attr_as("kind", Some)?.to_string());
        elided.push("kind");
        implied_maps = Some(all_identities(Some(op.named("outputs")?.ty()), op.operand_count())?);
    }
    if op.def().is_some_and(|def| def.attribute("indexing_maps").is_some()) {
        if let Some(maps) = op.attr("indexing_maps").filter(|maps| Some(*maps) != implied_maps.as_ref()) {
            p.token("indexing_maps").token("=").attribute(maps);
        }
        elided.push("indexing_maps");
    }
    p.attr_dict(&elided);
    print_operands(p, "inputs", "outputs")?;
    p.arrow_types(op.result_types());
    Ok(())
}
