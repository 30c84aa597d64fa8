//! The op's types.

use fastrand::Rng;
use shakedown_ir::{Container, Dim, FloatKind, Op, Shaped, Strided, Type};

use super::Sweep;
use crate::generic::{SEGMENTS, retype, types_around};
use crate::mutate::edit::Edit;
use crate::mutate::shape::{Layout, encoding, layout_map};

/// So many of the op's types, and of their elements, are changed singly.
const MOST_PLACES: usize = 3;

const INTEGERS: &[&str] = &["i0", "i1", "i4", "i8", "i32", "i64", "i128", "index", "si32", "ui8", "f32"];
const FLOATS: &[&str] = &["f4E2M1FN", "f8E4M3FN", "f16", "bf16", "f32", "f64", "f80", "i1", "i32", "index"];
const AGGREGATES: &[&str] = &["complex<f32>", "vector<2xf32>"];

/// Each goes before a scalar type.
const WRAPPERS: &[&str] = &[
    "vector<",
    "vector<1x",
    "vector<5x",
    "vector<2x3x",
    "vector<[4]x",
    "vector<[2]x4x",
    "tensor<",
    "tensor<4x",
    "tensor<0x",
    "tensor<?x",
    "tensor<*x",
    "memref<4x",
];

/// These take the place of a scalar type in a dialect's type.
const PARAMETERS: &[&str] = &["i1", "index", "f16", "vector<4xf32>", "tensor<4xf32>", "memref<4xf32>", "complex<f32>"];

type Reshape = fn(&mut Shaped, &mut Rng) -> Option<()>;

const RESHAPES: &[(&str, Reshape)] = &[
    ("rank 0", |it, _| reshape(it, Some(Vec::new()))),
    ("unranked", |it, _| reshape(it, None)),
    ("lower rank", |it, _| reshape(it, Some(it.shape.as_ref()?.get(1..)?.to_vec()))),
    ("higher rank", |it, _| reshape(it, Some([&[Some(1)], &it.shape.as_ref()?[..]].concat()))),
    ("dynamic", |it, _| resize(it, |_| true, None)),
    ("first dynamic", |it, _| resize(it, |at| at == 0, None)),
    ("ones", |it, _| resize(it, |_| true, Some(1))),
    ("threes", |it, _| resize(it, |_| true, Some(3))),
    ("first one", |it, _| resize(it, |at| at == 0, Some(1))),
    ("empty", |it, _| resize(it, |at| at == 0, Some(0))),
    ("huge", |it, _| resize(it, |at| at == 0, Some(i64::MAX)).filter(|()| it.container != Container::Vector)),
    ("first scalable", |it, _| scale(it, 0)),
    ("last scalable", |it, _| scale(it, it.shape.as_ref()?.len().checked_sub(1)?)),
    ("scalable", |it, _| (0..it.shape.as_ref()?.len()).try_for_each(|at| scale(it, at))),
    ("tensor", |it, _| rehouse(it, Container::Tensor)),
    ("memref", |it, _| rehouse(it, Container::MemRef)),
    ("vector", |it, _| rehouse(it, Container::Vector)),
    ("numbered space", |it, _| space(it, "1")),
    ("named space", |it, _| space(it, "\"space\"")),
    ("workgroup", |it, _| space(it, "#gpu.address_space<workgroup>")),
    ("unknown strides", |it, _| stride(it, None)),
    ("wide strides", |it, _| stride(it, Some(2))),
    ("reversed", |it, _| map(it, Layout::Reversed)),
    ("tiled", |it, _| map(it, Layout::Tiled)),
    ("scaled", |it, _| map(it, Layout::Scaled)),
    ("encoded", |it, rng| {
        it.encoding = Some(encoding(it.shape.as_ref()?.len(), rng).filter(|_| it.container == Container::Tensor)?);
        Some(())
    }),
];

pub(super) fn sweep(sweep: &mut Sweep<'_>, op: Op<'_>) {
    let types = distinct(types_around(op));
    elements(sweep, &types);
    // A conversion that converts nothing folds away under a pass's feet.
    if let Some((from, to)) = op.operand_types().next().zip(op.result_types().next()).filter(|(from, to)| from != to) {
        sweep.vary("identity", 0, |edit| retype(&mut edit.module, |ty| (ty == to).then(|| from.clone())));
    }
    let shaped: Vec<_> = types.iter().filter(|ty| ty.as_shaped().is_some()).collect();
    for &(name, change) in RESHAPES {
        let choices = sweep.rng.fork();
        let changed = |ty: &Type| {
            let mut shaped = ty.as_shaped()?.clone();
            change(&mut shaped, &mut choices.clone())?;
            shaped.into_type().ok().filter(|new| new != ty)
        };
        let affected: Vec<_> = shaped.iter().filter(|ty| changed(ty).is_some()).collect();
        if !affected.is_empty() {
            sweep.vary(name, 0, |edit| retype_op(edit, changed));
        }
        for (place, &&one) in affected.iter().enumerate().take(if affected.len() > 1 { MOST_PLACES } else { 0 }) {
            sweep.vary(name, place + 1, |edit| retype_op(edit, |ty| changed(ty).filter(|_| ty == one)));
        }
    }
    let is_scalar = |ty: &Type| ty.as_shaped().is_none() && ty.as_opaque().is_none() && ty.as_function().is_none();
    for wrapper in WRAPPERS.iter().filter(|_| shaped.is_empty() && types.iter().any(is_scalar)) {
        let wrapped = |ty: &Type| is_scalar(ty).then(|| format!("{wrapper}{ty}>").parse().ok()).flatten();
        sweep.vary(wrapper, 0, |edit| retype(&mut edit.module, wrapped));
        // Lowerings widen or emulate narrow elements, on paths of their own.
        let narrow = |ty: &Type| match ty.signless_width() {
            Some(width @ 16..) => Type::integer(width / 4).ok(),
            _ => Some(if ty.is_float() { Type::float(FloatKind::F16) } else { ty.clone() }),
        };
        if sweep.rng.bool() {
            sweep.vary(wrapper, 1, |edit| retype(&mut edit.module, |ty| wrapped(&narrow(ty)?)));
        }
    }
    for (place, old) in types.iter().filter(|ty| ty.as_opaque().is_some()).enumerate().take(MOST_PLACES) {
        let text = old.to_string();
        let Some(scalar) = INTEGERS.iter().chain(FLOATS).map(|it| format!("<{it}")).find(|it| text.contains(it)) else {
            continue;
        };
        for parameter in PARAMETERS {
            let new: Option<Type> = text.replacen(&scalar, &format!("<{parameter}"), 1).parse().ok();
            let bare = |ty: &Type| (ty.to_string() == scalar[1..]).then(|| parameter.parse().ok()).flatten();
            sweep.vary(parameter, MOST_PLACES + 1 + place, |edit| {
                retype(&mut edit.module, |ty| if ty == old { new.clone() } else { bare(ty) })
            });
        }
    }
}

/// Each element type becomes another, and all become one.
fn elements(sweep: &mut Sweep<'_>, types: &[Type]) {
    let has_shapes = types.iter().any(|ty| ty.as_shaped().is_some());
    // Beside a shaped type, an index is a subscript.
    let is_subscript = |ty: &Type| has_shapes && ty.is_index();
    let elements = types.iter().filter(|ty| !is_subscript(ty)).map(|ty| ty.element_or_self().clone());
    let elements = distinct(elements.filter(|ty| ty.integer_width().is_some() || ty.is_float()));
    for (place, old) in elements.iter().enumerate().take(MOST_PLACES) {
        let family = if old.is_float() { FLOATS } else { INTEGERS };
        for name in family.iter().chain(AGGREGATES.iter().filter(|_| place == 0)) {
            let Some(new) = name.parse::<Type>().ok().filter(|new| new != old) else { continue };
            let changed = |ty: &Type| match ty.as_shaped() {
                Some(shaped) => ty.with_element(new.clone()).ok().filter(|_| shaped.element == *old),
                None => (ty == old && !is_subscript(ty)).then(|| new.clone()),
            };
            sweep.vary(name, place + 1, |edit| retype(&mut edit.module, changed));
        }
    }
}

fn distinct(types: impl IntoIterator<Item = Type>) -> Vec<Type> {
    let mut distinct = Vec::new();
    types.into_iter().for_each(|ty| distinct.extend((!distinct.contains(&ty)).then_some(ty)));
    distinct
}

/// An op that ends in one subscript for each dimension of an operand keeps doing so.
fn retype_op(edit: &mut Edit<'_>, changed: impl Fn(&Type) -> Option<Type>) -> Option<()> {
    let op = edit.op()?;
    let subscripts = op.operand_types().rev().take_while(|ty| ty.is_index()).count();
    let indexed = op.operand_types().find(|ty| ty.as_vector().is_none() && ty.rank() == Some(subscripts));
    let rank = indexed.filter(|_| op.attr(SEGMENTS).is_none()).and_then(|ty| changed(ty)?.rank());
    if let Some(rank) = rank.filter(|_| subscripts > 0) {
        let mut operands = op.operand_ids();
        operands.resize(operands.len() - subscripts + rank, *operands.last()?);
        edit.module.set_operands(edit.op, &operands).ok()?;
    }
    retype(&mut edit.module, changed)
}

fn reshape(shaped: &mut Shaped, shape: Option<Vec<Dim>>) -> Option<()> {
    *shaped = Shaped { shape, layout: None, encoding: None, scalable: Vec::new(), ..shaped.clone() };
    Some(())
}

fn resize(shaped: &mut Shaped, is_chosen: fn(usize) -> bool, new: Dim) -> Option<()> {
    let sizes = shaped.shape.as_mut()?.iter_mut().enumerate();
    sizes.filter(|&(at, _)| is_chosen(at)).for_each(|(_, size)| *size = new);
    Some(())
}

fn scale(shaped: &mut Shaped, dimension: usize) -> Option<()> {
    (shaped.container == Container::Vector).then_some(())?;
    if let Err(at) = shaped.scalable.binary_search(&dimension) {
        shaped.scalable.insert(at, dimension);
    }
    Some(())
}

fn rehouse(shaped: &mut Shaped, container: Container) -> Option<()> {
    (shaped.container != container)
        .then(|| *shaped = Shaped::new(container, shaped.shape.clone(), shaped.element.clone()))
}

fn space(shaped: &mut Shaped, text: &str) -> Option<()> {
    (shaped.container == Container::MemRef).then(|| shaped.memory_space = text.parse().ok())
}

fn stride(shaped: &mut Shaped, step: Dim) -> Option<()> {
    let strides = vec![step; shaped.shape.as_ref()?.len()];
    (shaped.container == Container::MemRef).then(|| shaped.layout = Some(Strided { strides, offset: step }.into()))
}

fn map(shaped: &mut Shaped, layout: Layout) -> Option<()> {
    let rank = shaped.shape.as_ref()?.len();
    (shaped.container == Container::MemRef).then(|| shaped.layout = layout_map(rank, layout))
}
