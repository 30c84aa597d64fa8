//! `tensor.extract_slice`, `tensor.insert_slice`, `memref.subview` and their kin.

use shakedown_ir::shapes::{Slice, kept_dims, strides_and_offset};
use shakedown_ir::{Dim, Op, Shaped, Strided, Type, Value};

use super::casts::more_static;
use super::splat_constant;
use crate::canonicalize::matching::{is_static, producer, result_type, source};
use crate::mixed::Mixed;
use crate::rewrite::{Fold, Rebuild, Rewrite, Rule, RuleTable, Term, replace};

const TAKING: &str = "tensor.extract_slice memref.subview";
const INSERTING: &str = "tensor.insert_slice tensor.parallel_insert_slice";

pub(super) const RULES: RuleTable = &[
    ("tensor.extract_slice", Rule::Fold(|fold| splat_constant(fold.constant(0)?, fold.ty()?))),
    ("tensor.extract_slice memref.subview tensor.insert_slice", Rule::Fold(whole)),
    ("tensor.extract_slice", Rule::Fold(just_inserted)),
    ("tensor.insert_slice", Rule::Fold(changes_nothing)),
    ("tensor.insert_slice", Rule::Update(overwrites_insertion)),
    (TAKING, Rule::Pattern(take_more_static)),
    ("memref.subview", Rule::Pattern(whole_in_other_layout)),
    (INSERTING, Rule::Pattern(insert_more_static)),
    ("memref.reinterpret_cast", Rule::Pattern(reinterpret_more_static)),
];

/// The offsets, sizes and strides of an op.
#[derive(Clone, PartialEq)]
struct Window([Vec<Mixed>; 3]);

const LISTS: [(&str, &str); 3] =
    [("static_offsets", "offsets"), ("static_sizes", "sizes"), ("static_strides", "strides")];

impl Window {
    fn of(op: Op<'_>) -> Option<Self> {
        let [offsets, sizes, strides] = LISTS.map(|(numbers, values)| Mixed::list(op, numbers, values).ok());
        Some(Self([offsets?, sizes?, strides?]))
    }

    /// With the constants that are valid there made static.
    fn folded(op: Op<'_>) -> Option<Self> {
        let Self([offsets, sizes, strides]) = Self::of(op)?;
        let strides = strides
            .iter()
            .map(|stride| Some(stride.folded(op)).filter(|folded| *folded != Mixed::Static(0)).unwrap_or(*stride));
        Some(Self([Mixed::fold_all(&offsets, op, 0), Mixed::fold_all(&sizes, op, 0), strides.collect()]))
    }

    fn slice(&self) -> Slice {
        let [offsets, sizes, strides] = self.0.each_ref().map(|list| list.iter().map(|entry| entry.number()).collect());
        Slice { offsets, sizes, strides }
    }

    fn rebuild(&self, op: Op<'_>) -> Option<Rebuild> {
        let lists = LISTS.into_iter().zip(&self.0);
        Some(lists.fold(Rebuild::of(op)?, |rebuild, ((numbers, values), list)| rebuild.mixed(numbers, values, list)))
    }

    /// The type of this window on `whole`, without the dimensions that `op` drops to get `part` from `old_whole`.
    fn part_type(&self, whole: &Type, op: Op<'_>, old_whole: &Type, part: &Type) -> Option<Type> {
        let kept = kept_dims(&Slice::of(op).ok()?.result_type(old_whole).ok()?, part).ok()?;
        let keep = |list: &[Dim]| kept.iter().map(|position| list.get(*position).copied()).collect::<Option<Vec<_>>>();
        let full = self.slice().result_type(whole).ok()?;
        let layout = match full.as_memref() {
            Some(_) => {
                strides_and_offset(&full).ok().and_then(|all| Some(Strided { strides: keep(&all.strides)?, ..all }))
            }
            None => None,
        };
        Shaped { shape: Some(keep(full.shape()?)?), layout: layout.map(Into::into), ..part.as_shaped()?.clone() }
            .into_type()
            .ok()
    }
}

/// A slice that covers all of a static shape. The types must be equal, which the driver checks.
fn whole(fold: &Fold<'_>) -> Option<Term> {
    let Slice { offsets, strides, .. } = Window::folded(fold.op)?.slice();
    let covers = offsets.iter().all(|offset| *offset == Some(0)) && strides.iter().all(|stride| *stride == Some(1));
    fold.forward(0).filter(|_| covers && fold.ty().is_some_and(is_static))
}

fn whole_in_other_layout(op: Op<'_>) -> Option<Rewrite> {
    let (from, ty) = (source(op)?, result_type(op)?);
    whole(&Fold::new(op)).filter(|_| {
        from.ty().shape() == ty.shape() && strides_and_offset(from.ty()).ok() == strides_and_offset(ty).ok()
    })?;
    replace(Term::cast(from, ty)?)
}

/// The op named `name` that defines `value`, if it has the window of `op`.
fn same_window<'m>(value: Value<'m>, name: &str, op: Op<'m>) -> Option<Op<'m>> {
    producer(value, name)
        .filter(|other| Window::folded(*other).is_some_and(|window| Some(window) == Window::folded(op)))
}

fn just_inserted(fold: &Fold<'_>) -> Option<Term> {
    source(same_window(fold.operand(0)?, "tensor.insert_slice", fold.op)?).map(Term::from)
}

/// Inserting nothing, or what was extracted from the same place.
fn changes_nothing(fold: &Fold<'_>) -> Option<Term> {
    let (part, destination) = (fold.operand(0)?, fold.operand(1)?);
    let came_from_there = same_window(part, "tensor.extract_slice", fold.op).and_then(source) == Some(destination);
    (came_from_there || Window::folded(fold.op)?.slice().sizes.contains(&Some(0))).then(|| destination.into())
}

fn overwrites_insertion(op: Op<'_>) -> Option<Rewrite> {
    let earlier = same_window(op.operand(1).ok()?, "tensor.insert_slice", op).filter(|earlier| *earlier != op)?;
    Rebuild::of(op)?.operand("dest", earlier.operand(1).ok()?).done()
}

fn take_more_static(op: Op<'_>) -> Option<Rewrite> {
    let (window, old) = (Window::folded(op)?, source(op)?);
    let whole = more_static(old).unwrap_or(old);
    (whole != old || window != Window::of(op)?).then_some(())?;
    let ty = window.part_type(whole.ty(), op, old.ty(), result_type(op)?)?;
    window.rebuild(op)?.operand("source", whole).results([ty]).done()
}

fn insert_more_static(op: Op<'_>) -> Option<Rewrite> {
    let (old_part, old_whole) = (op.operand(0).ok()?, op.operand(1).ok()?);
    let (part, whole) = (more_static(old_part).unwrap_or(old_part), more_static(old_whole).unwrap_or(old_whole));
    let mut window = Window::folded(op)?;
    let kept = kept_dims(&Slice::of(op).ok()?.result_type(old_whole.ty()).ok()?, old_part.ty()).ok()?;
    let Window([_, sizes, _]) = &mut window;
    for (position, known) in kept.into_iter().zip(part.ty().shape()?) {
        let size = sizes.get_mut(position)?;
        *size = size.number().or(*known).map_or(*size, Mixed::Static);
    }
    (whole != old_whole || window != Window::of(op)?).then_some(())?;
    let ty = window.part_type(whole.ty(), op, old_whole.ty(), old_part.ty())?;
    // Nothing but insertions may stand in `scf.forall.in_parallel`, so there is no place for a cast.
    (op.result_count() > 0 || *part.ty() == ty).then_some(())?;
    let rebuild = window.rebuild(op)?.operand("source", Term::cast(part, &ty)?).operand("dest", whole);
    rebuild.results(op.results().map(|_| whole.ty().clone())).done()
}

fn reinterpret_more_static(op: Op<'_>) -> Option<Rewrite> {
    let window = Window::folded(op).filter(|window| Some(window) != Window::of(op).as_ref())?;
    let Slice { offsets, sizes, strides } = window.slice();
    let layout = Strided { strides, offset: *offsets.first()? };
    let ty = Shaped { shape: Some(sizes), layout: Some(layout.into()), ..result_type(op)?.as_shaped()?.clone() };
    window.rebuild(op)?.results([ty.into_type().ok()?]).done()
}
