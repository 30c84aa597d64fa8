//! What the `tensor`, `memref` and `affine` dialects share.

use super::prelude::*;
use crate::shapes::{self, Slice};
use crate::{Dim, Shaped};

/// How `memref.atomic_rmw` and the reductions of `affine.parallel` combine values.
pub(super) const COMBINING_KIND: AttrRule = AttrRule::I64Cases(ATOMIC_KINDS);
pub(crate) const ATOMIC_KINDS: &[&str] = &[
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxs", "maxu", "minimumf", "minnumf", "mins", "minu",
    "mulf", "muli", "ori", "xori",
];

/// Places the error of a type computation at `op`.
pub(super) fn at<T>(op: Op<'_>, result: Result<T>) -> Result<T> {
    result.map_err(|error| op.error(error))
}

pub(super) fn type_of<'m>(op: Op<'m>, name: &str) -> Result<&'m Type> {
    op.named(name).map(Value::ty)
}

pub(super) fn shaped_of<'m>(op: Op<'m>, name: &str) -> Result<&'m Shaped> {
    type_of(op, name)?.as_shaped().ok_or_else(|| op.error(format!("'{name}' must be shaped")))
}

pub(super) fn shape_of<'m>(op: Op<'m>, name: &str) -> Result<&'m [Dim]> {
    type_of(op, name)?.shape().ok_or_else(|| op.error(format!("'{name}' must be ranked")))
}

pub(super) fn verify_same_element(op: Op<'_>, first: &str, second: &str) -> Result<()> {
    let same = shaped_of(op, first)?.element == shaped_of(op, second)?.element;
    require!(op, same, "requires the same element type for '{first}' and '{second}'");
    Ok(())
}

pub(super) fn verify_compatible_shapes(op: Op<'_>, first: &str, second: &str) -> Result<()> {
    let (a, b) = (type_of(op, first)?, type_of(op, second)?);
    require!(op, a.is_compatible_shape(b), "requires compatible shapes, but got '{a}' and '{b}'");
    Ok(())
}

/// The group `indices` has one operand for each dimension of `subject`.
pub(super) fn verify_indices(op: Op<'_>, subject: &str, indices: &str) -> Result<()> {
    let (rank, count) = (shape_of(op, subject)?.len(), op.group_range(indices)?.len());
    require!(op, count == rank, "incorrect number of indices, expected {rank} but got {count}");
    Ok(())
}

/// The group `sizes` has one operand for each dynamic dimension of `subject`.
pub(super) fn verify_dynamic_sizes(op: Op<'_>, subject: &str, sizes: &str) -> Result<()> {
    let expected = shape_of(op, subject)?.iter().filter(|size| size.is_none()).count();
    let count = op.group_range(sizes)?.len();
    require!(op, count == expected, "incorrect number of dynamic sizes, has {count}, expected {expected}");
    Ok(())
}

pub(super) fn dim(name: &'static str, source: TypeSet) -> OpDef {
    OpDef::new(name)
        .operand("source", source)
        .operand("index", TypeSet::INDEX)
        .result("result", TypeSet::INDEX)
        .no_effects()
        .speculatable_if(|op| {
            let index = op.named("index").ok().and_then(Value::constant_i64).and_then(|at| usize::try_from(at).ok());
            index.zip(shape_of(op, "source").ok()).is_some_and(|(index, shape)| index < shape.len())
        })
        .format("attr-dict $source `,` $index `:` type($source)")
        .verify(|op| {
            require!(op, type_of(op, "source")?.rank() != Some(0), "'source' must not have rank 0");
            Ok(())
        })
}

pub(super) fn cast(name: &'static str, types: TypeSet) -> OpDef {
    OpDef::new(name)
        .operand("source", types)
        .result("dest", types)
        .pure()
        .format("$source attr-dict `:` type($source) `to` type($dest)")
        .verify(|op| verify_compatible_shapes(op, "source", "dest"))
}

/// An op that takes its result's shape from an operand.
pub(super) fn reshape(name: &'static str, types: TypeSet, shape: Containers) -> OpDef {
    OpDef::new(name)
        .operand("source", types)
        .operand("shape", Elements::SIGNLESS_OR_INDEX.within(shape))
        .result("result", types)
        .pure()
        .format("$source `(` $shape `)` attr-dict `:` functional-type(operands, results)")
        .verify(|op| {
            let [length] = shape_of(op, "shape")? else { return Err(op.error("'shape' must have rank 1")) };
            let rank = type_of(op, "result")?.rank();
            let fits = rank.is_none() || rank == length.and_then(|length| usize::try_from(length).ok());
            require!(op, fits, "length of shape operand differs from the result's rank");
            verify_same_element(op, "source", "result")
        })
}

fn reassociating(name: &'static str, types: TypeSet) -> OpDef {
    OpDef::new(name).operand("src", types).attr("reassociation", AttrRule::Array).result("result", types).pure()
}

/// A tensor's encoding may change along with its shape.
fn verify_result_is(op: Op<'_>, expected: Result<Type>) -> Result<()> {
    let (expected, result) = (at(op, expected)?, shaped_of(op, "result")?);
    let with_encoding = |shaped: &Shaped| Shaped { encoding: result.encoding.clone(), ..shaped.clone() };
    let same = expected.as_shaped().map(with_encoding).as_ref() == Some(result);
    require!(op, same, "expected the result type to be '{expected}', but got '{}'", type_of(op, "result")?);
    Ok(())
}

pub(super) fn collapse_shape(name: &'static str, types: TypeSet) -> OpDef {
    reassociating(name, types)
        .format("$src $reassociation attr-dict `:` type($src) `into` type($result)")
        .verify(|op| verify_result_is(op, shapes::collapsed_type(type_of(op, "src")?, &shapes::reassociation(op)?)))
}

pub(super) fn expand_shape(name: &'static str, types: TypeSet) -> OpDef {
    reassociating(name, types)
        .operands("output_shape", TypeSet::INDEX)
        .attr("static_output_shape", AttrRule::I64Array)
        .format(
            "$src $reassociation `output_shape` ` ` indices($output_shape, $static_output_shape) attr-dict
             `:` type($src) `into` type($result)",
        )
        .verify(|op| {
            let (shape, stated) = (shape_of(op, "result")?, shapes::mixed(op, "output_shape", "static_output_shape")?);
            require!(op, stated.len() == shape.len(), "expected an output shape of rank {}", shape.len());
            verify_result_is(op, shapes::expanded_type(type_of(op, "src")?, shape, &shapes::reassociation(op)?))
        })
}

/// The format of an op with offsets, sizes and strides, from what comes before and after them.
macro_rules! slice_format {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " indices($offsets, $static_offsets) ` ` indices($sizes, $static_sizes) ` `",
            " indices($strides, $static_strides) attr-dict `:` type($source) ",
            $after
        )
    };
}

pub(super) use slice_format;

/// Adds offsets, sizes and strides.
pub(super) fn sliced(def: OpDef) -> OpDef {
    def.operands("offsets", TypeSet::INDEX)
        .operands("sizes", TypeSet::INDEX)
        .operands("strides", TypeSet::INDEX)
        .attr("static_offsets", AttrRule::I64Array)
        .attr("static_sizes", AttrRule::I64Array)
        .attr("static_strides", AttrRule::I64Array)
        .traits(Traits::SEGMENTED)
        .verify(|op| {
            let Slice { offsets, sizes, .. } = Slice::of(op)?;
            let negative = offsets.iter().chain(&sizes).flatten().any(|value| *value < 0);
            require!(op, !negative, "expected offsets and sizes to be non-negative");
            Ok(())
        })
}

/// `part` has the type of the op's slice of `whole`, with or without its unit dimensions.
pub(super) fn verify_slice(op: Op<'_>, whole: &str, part: &str) -> Result<()> {
    let full = at(op, Slice::of(op)?.result_type(type_of(op, whole)?))?;
    at(op, shapes::kept_dims(&full, type_of(op, part)?)).map(drop)
}

/// An op that reads a slice of its source.
pub(super) fn slice(name: &'static str, types: TypeSet) -> OpDef {
    sliced(OpDef::new(name).operand("source", types))
        .result("result", types)
        .pure()
        .format(slice_format!("$source", "`to` type($result)"))
        .verify(|op| verify_slice(op, "source", "result"))
}

/// For syntax that has no place for attributes beyond the `spelled` ones: with more, the op prints in generic form.
pub(super) fn check_no_other_attrs(op: Op<'_>, spelled: usize) -> Result<()> {
    require!(op, op.significant_attrs().count() == spelled, "has no custom syntax for its attributes");
    Ok(())
}

/// Adds the hints of a prefetch, which its format places with `custom<hints>`.
pub(super) fn with_prefetch_hints(def: OpDef) -> OpDef {
    def.attr("isWrite", AttrRule::Bool)
        .attr("localityHint", AttrRule::Int(Elements::I32))
        .attr("isDataCache", AttrRule::Bool)
        .directive("hints", parse_hints, print_hints)
        .verify(|op| {
            let locality = op.attr_as("localityHint", Attribute::as_i64)?;
            require!(op, (0..=3).contains(&locality), "locality must be from 0 to 3");
            Ok(())
        })
}

fn parse_choice(p: &mut OpParser<'_, '_>, attribute: &str, [no, yes]: [&str; 2]) -> Result<()> {
    let chosen = p.eat(yes);
    if !chosen && !p.eat(no) {
        return Err(p.expected(&format!("'{no}' or '{yes}'")));
    }
    p.set_attr(attribute, Attribute::bool(chosen));
    Ok(())
}

fn parse_hints(p: &mut OpParser<'_, '_>) -> Result<()> {
    parse_choice(p, "isWrite", ["read", "write"])?;
    [",", "locality", "<"].into_iter().try_for_each(|token| p.expect(token))?;
    p.attr_of("localityHint")?;
    [">", ","].into_iter().try_for_each(|token| p.expect(token))?;
    parse_choice(p, "isDataCache", ["instr", "data"])
}

fn print_hints(p: &mut OpPrinter<'_, '_>) -> Result<()> {
    let op = p.op();
    p.token(if op.attr_as("isWrite", Attribute::as_bool)? { "write" } else { "read" });
    p.token(",").token("locality").token("<").attr_of("localityHint")?.token(">").token(",");
    p.token(if op.attr_as("isDataCache", Attribute::as_bool)? { "data" } else { "instr" });
    Ok(())
}

/// The operands of a `dma_start` or `affine.dma_wait`: buffers with their subscripts, then counts.
pub(super) struct Transfer<'m> {
    pub(super) buffers: Vec<(Value<'m>, Vec<Value<'m>>)>,
    pub(super) rest: std::vec::IntoIter<Value<'m>>,
    op: Op<'m>,
}

impl<'m> Transfer<'m> {
    pub(super) fn of(op: Op<'m>) -> Self {
        Self { buffers: Vec::new(), rest: op.operands().collect::<Vec<_>>().into_iter(), op }
    }

    pub(super) fn indices(&mut self, count: usize) -> Result<Vec<Value<'m>>> {
        let values: Vec<_> = self.rest.by_ref().take(count).collect();
        require!(self.op, values.len() == count, "has too few operands");
        require!(self.op, values.iter().all(|value| value.ty().is_index()), "expected operands of index type");
        Ok(values)
    }

    /// Takes a buffer, and as many subscripts as its rank unless `subscripts` says otherwise.
    pub(super) fn buffer(&mut self, subscripts: Option<usize>) -> Result<()> {
        let buffer = self.rest.next().filter(|value| TypeSet::RANKED_MEMREF.contains(value.ty()));
        let found = buffer.and_then(|buffer| Some((buffer, subscripts.or(buffer.ty().rank())?)));
        let (buffer, count) = found.ok_or_else(|| self.op.error("expected an operand of memref type"))?;
        let indices = self.indices(count)?;
        self.buffers.push((buffer, indices));
        Ok(())
    }

    /// Takes the stride and the number of elements in each, which may both be absent.
    pub(super) fn stride(&mut self) -> Result<Vec<Value<'m>>> {
        require!(self.op, matches!(self.rest.len(), 0 | 2), "incorrect number of operands");
        self.indices(self.rest.len())
    }
}

/// Reads the types of a transfer's buffers. `runs` holds each buffer with the operands up to the next one.
pub(super) fn finish_transfer<'s>(p: &mut OpParser<'_, 's>, runs: Vec<Vec<Operand<'s>>>) -> Result<()> {
    p.expect(":")?;
    let types = p.types()?;
    if types.len() != runs.len() {
        return Err(p.error(format!("expected {} types", runs.len())));
    }
    for (run, ty) in runs.into_iter().zip(types) {
        p.add_types("operands", std::iter::once(ty).chain(std::iter::repeat(Type::index())).take(run.len()))?;
        p.add_operands("operands", run)?;
    }
    Ok(())
}
