//! The op that makes an operand, and the one that takes the result. Most patterns look at such a pair.

use shakedown_ir::{Attribute, Container, Dim, NewOp, Op, Position, Shaped, Type, Use, ValueId};

use super::Sweep;
use crate::generic::{CAST, SEGMENTS};
use crate::mutate::edit::{Edit, pick};

/// Makes a value of the same type as one that is given, just before the op.
type Source = fn(&mut Edit<'_>, ValueId, &Type) -> Option<ValueId>;

const SOURCES: [(&str, Source); 6] = [
    ("from a static cast", |edit, _, ty| cast_from(edit, resized(ty, |size| size.or(Some(4)))?, ty)),
    ("from a dynamic cast", |edit, _, ty| cast_from(edit, resized(ty, |_| None)?, ty)),
    ("from a new value", |edit, _, ty| fresh(edit, ty)),
    ("from a scalar", |edit, _, ty| spread(edit, ty)),
    ("from a decided condition", decided),
    ("from another dialect", |edit, _, ty| {
        let foreign = edit.unknown(&Type::i64(), edit.op)?;
        before(edit, NewOp::new(CAST).operand(foreign).result(ty.clone()))
    }),
];

pub(super) fn sweep(sweep: &mut Sweep<'_>, op: Op<'_>) {
    let is_shaped = |ty: &Type| ty.as_shaped().is_some();
    let has_shapes = op.operand_types().any(is_shaped);
    let operands: Vec<_> = op.operands().enumerate().filter(|(_, it)| !has_shapes || is_shaped(it.ty())).collect();
    for (name, source) in SOURCES {
        let Some(&(index, old)) = sweep.rng.choice(&operands) else { break };
        sweep.vary(name, 0, |edit| {
            let value = source(edit, old.id(), old.ty())?;
            edit.module.set_operand(Use { op: edit.op, index }, value).ok()
        });
    }
    let Some(result) = pick(sweep.rng, op.results().filter(|result| is_shaped(result.ty()))) else { return };
    let (result, ty) = (result.id(), result.ty());
    for (name, size) in [("into a static cast", Some(4)), ("into a dynamic cast", None)] {
        sweep.vary(name, 0, |edit| {
            let cast = resized(ty, |old| size.map(|size| old.unwrap_or(size)))?;
            after(edit, own_op(ty, "cast")?.operand(result).result(cast))
        });
    }
    sweep.frame("into a size", if ty.as_memref().is_some() { "memref.dim" } else { "tensor.dim" }, |edit| {
        let dimension = edit.rng.choice(0..ty.rank().unwrap_or(1))?;
        let dimension = edit.constant_of(Attribute::index(dimension as i64), &Type::index(), edit.op)?;
        after(edit, own_op(ty, "dim")?.operand(result).operand(dimension).result(Type::index()))
    });
}

/// An op of the dialect that owns tensors or buffers.
fn own_op(ty: &Type, name: &str) -> Option<NewOp> {
    match ty.as_shaped()?.container {
        Container::Tensor => Some(NewOp::new(&format!("tensor.{name}"))),
        Container::MemRef => Some(NewOp::new(&format!("memref.{name}"))),
        Container::Vector => None,
    }
}

fn resized(ty: &Type, size: impl Fn(Dim) -> Dim) -> Option<Type> {
    let shape = Some(ty.shape()?.iter().copied().map(size).collect());
    Shaped { shape, ..ty.as_shaped()?.clone() }.into_type().ok().filter(|new| new != ty)
}

fn before(edit: &mut Edit<'_>, new: NewOp) -> Option<ValueId> {
    edit.module.insert_value(Position::Before(edit.op), new).ok()
}

fn after(edit: &mut Edit<'_>, new: NewOp) -> Option<()> {
    let user = edit.module.insert(Position::After(edit.op), new).ok()?;
    edit.keep_alive(user)
}

fn cast_from(edit: &mut Edit<'_>, source: Type, ty: &Type) -> Option<ValueId> {
    let cast = own_op(ty, "cast")?;
    let source = edit.unknown(&source, edit.op)?;
    before(edit, cast.operand(source).result(ty.clone()))
}

fn dynamic_sizes(edit: &mut Edit<'_>, ty: &Type) -> Option<Vec<ValueId>> {
    ty.shape()?.iter().filter(|size| size.is_none()).map(|_| edit.obtain(&Type::index(), edit.op)).collect()
}

fn fresh(edit: &mut Edit<'_>, ty: &Type) -> Option<ValueId> {
    let sizes = dynamic_sizes(edit, ty)?;
    let new = match ty.as_memref() {
        Some(_) => own_op(ty, edit.rng.choice(["alloc", "alloca"])?)?
            .attr(SEGMENTS, Attribute::i32_array([sizes.len() as i32, 0])),
        None => own_op(ty, "empty")?,
    };
    before(edit, new.group(sizes).result(ty.clone()))
}

fn spread(edit: &mut Edit<'_>, ty: &Type) -> Option<ValueId> {
    let name = match ty.as_shaped()?.container {
        Container::Tensor => "tensor.splat",
        Container::Vector => "vector.broadcast",
        Container::MemRef => return None,
    };
    let (scalar, sizes) = (edit.obtain(ty.element_or_self(), edit.op)?, dynamic_sizes(edit, ty)?);
    before(edit, NewOp::new(name).operand(scalar).group(sizes).result(ty.clone()))
}

/// The condition folds away in the middle of a pass, and leaves its analyses stale.
fn decided(edit: &mut Edit<'_>, old: ValueId, ty: &Type) -> Option<ValueId> {
    let truth = Attribute::number(edit.rng.i64(0..2), &Type::i1()).ok()?;
    let condition = edit.constant_of(truth, &Type::i1(), edit.op)?;
    let other = fresh(edit, ty).or_else(|| edit.obtain(ty, edit.op))?;
    let choice = NewOp::new("scf.if").regions(2).operand(condition).result(ty.clone());
    let choice = edit.module.insert(Position::Before(edit.op), choice).ok()?;
    for (region, value) in [old, other].into_iter().enumerate() {
        let body = edit.module.add_body(choice, region, []).ok()?;
        edit.module.insert(Position::End(body), NewOp::new("scf.yield").operand(value)).ok()?;
    }
    edit.module.op(choice).ok()?.result_ids().first().copied()
}
