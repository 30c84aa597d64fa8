//! Changes sizes, ranks, layouts and containers, in the same way throughout the program.

use fastrand::Rng;
use shakedown_ir::{AttrKind, Attribute, Container, Dim, Shaped, Strided, Type};

use super::edit::{Edit, one_in, pick};
use crate::generic::{retype, types_around};

const SPACES: &[&str] = &["1", "3", "-1", "\"space\"", "#gpu.address_space<workgroup>", "#gpu.address_space<private>"];
const WRAPPERS: &[&str] = &[
    "vector<",
    "vector<1x",
    "vector<4x",
    "vector<2x3x",
    "vector<[4]x",
    "tensor<",
    "tensor<4x",
    "tensor<?x",
    "tensor<*x",
];

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let types = types_around(edit.op()?);
    let shaped = pick(edit.rng, types.iter().filter(|ty| ty.as_shaped().is_some()));
    let old = shaped.or_else(|| pick(edit.rng, &types))?.clone();
    let Some(shaped) = old.as_shaped() else {
        let new = other_than(&old, edit.rng)?;
        return retype(&mut edit.module, |ty| match ty.as_shaped() {
            Some(_) => Some(ty.clone()),
            None => (*ty == old).then(|| new.clone()),
        });
    };
    if one_in(edit.rng, 3) {
        return resize_everywhere(edit, shaped);
    }
    // Repeating the choices gives every type that follows the same change.
    let (choices, reach) = (edit.rng.fork(), edit.rng.u8(..4));
    let follows = |ty: &Type| match reach {
        0 => *ty == old,
        1 => ty.as_shaped().is_some_and(|other| other.container == shaped.container),
        _ => ty.as_shaped().is_some_and(|other| other.shape == shaped.shape),
    };
    retype(&mut edit.module, |ty| follows(ty).then(|| other_than(ty, &mut choices.clone())).flatten())
}

/// One size becomes another in every type, and in the lists of sizes that ops carry.
fn resize_everywhere(edit: &mut Edit<'_>, shaped: &Shaped) -> Option<()> {
    let old = *edit.rng.choice(shaped.shape.as_ref()?)?;
    let new = size(old, shaped.container, edit.rng);
    retype(&mut edit.module, |ty| {
        let mut shaped = ty.as_shaped()?.clone();
        shaped.shape.as_mut()?.iter_mut().filter(|size| **size == old).for_each(|size| *size = new);
        shaped.into_type().ok()
    })?;
    let (Some(old), Some(new)) = (old, new) else { return Some(()) };
    let mut lists = Vec::new();
    for op in edit.module.walk() {
        for (name, value) in op.properties().entries() {
            if let AttrKind::IntArray(ty, sizes) = value.kind()
                && (name.ends_with("sizes") || name.ends_with("shape"))
            {
                let sizes = sizes.iter().map(|&size| if size == old { new } else { size }).collect();
                lists.push((op.id(), name.clone(), Attribute::new(AttrKind::IntArray(ty.clone(), sizes)).ok()?));
            }
        }
    }
    lists.into_iter().try_for_each(|(op, name, sizes)| edit.module.set_attr(op, &name, sizes)).ok()
}

fn size(old: Dim, container: Container, rng: &mut Rng) -> Dim {
    let is_vector = container == Container::Vector;
    match rng.u8(..12) {
        0..=2 if !is_vector => Some(0),
        3..=5 if !is_vector && old.is_some() => None,
        6 if !is_vector => Some(if rng.bool() { i64::MAX } else { 1 << 32 }),
        0..=7 if old != Some(1) => Some(1),
        _ => Some(rng.i64(2..=9)),
    }
}

/// A type with the same elements as `old` and one other property.
pub(super) fn other_than(old: &Type, rng: &mut Rng) -> Option<Type> {
    let Some(shaped) = old.as_shaped() else {
        return format!("{}{old}>", rng.choice(WRAPPERS)?).parse().ok().filter(|_| old.as_opaque().is_none());
    };
    let (mut new, rank) = (shaped.clone(), old.rank().unwrap_or(0));
    let position = (rng.f32() * rank as f32) as usize;
    let reshaped = |shape| Shaped { shape, layout: None, scalable: Vec::new(), ..shaped.clone() };
    let sizes = shaped.shape.clone().unwrap_or_default();
    match (rng.u8(..16), shaped.container) {
        (0..=1, _) => new = reshaped(Some(Vec::new())),
        (2, _) => new = reshaped(Some(sizes.get(1..)?.to_vec())),
        (3..=4, _) => new = reshaped(Some([&[Some(rng.i64(1..=2))], &sizes[..]].concat())),
        (5, _) => return Some(shaped.element.clone()),
        (6..=7, old) => {
            let others = [Container::Tensor, Container::MemRef, Container::Vector].into_iter().filter(|&c| c != old);
            new = Shaped::new(pick(rng, others)?, shaped.shape.clone(), shaped.element.clone());
        }
        (8..=12, Container::Vector) if new.scalable.is_empty() => new.scalable = vec![position],
        (8..=12, Container::Vector) => new.scalable = if rng.bool() { Vec::new() } else { (0..rank).collect() },
        (8..=9, _) => new = reshaped(None),
        (10..=12, Container::MemRef) => new.layout = Some(layout(rank, rng)?),
        (13, Container::MemRef) => new.memory_space = Some(rng.choice(SPACES)?.parse().ok()?),
        (10..=11, Container::Tensor) => new.encoding = Some(encoding(rank, rng)?),
        (12, Container::Tensor) => new.shape = Some(vec![None; rank]),
        (_, container) => {
            let slot = new.shape.as_mut()?.get_mut(position)?;
            *slot = size(*slot, container, rng);
        }
    }
    new.into_type().ok().filter(|new| new != old)
}

fn dims(rank: usize) -> Vec<String> {
    (0..rank).map(|position| format!("d{position}")).collect()
}

fn layout(rank: usize, rng: &mut Rng) -> Option<Attribute> {
    if rng.bool() {
        let mut step = || [None, None, Some(1), Some(1), Some(2), Some(-1), Some(16)][rng.usize(..7)];
        return Some(Strided { strides: (0..rank).map(|_| step()).collect(), offset: step() }.into());
    }
    layout_map(rank, rng.choice([Layout::Reversed, Layout::Tiled, Layout::Scaled, Layout::Constant])?)
}

#[derive(Clone, Copy)]
pub(super) enum Layout {
    Reversed,
    Tiled,
    Scaled,
    Constant,
}

pub(super) fn layout_map(rank: usize, layout: Layout) -> Option<Attribute> {
    let mut results = dims(rank);
    let mut symbols = "";
    match layout {
        Layout::Reversed => results.reverse(),
        Layout::Tiled => {
            results = results.iter().flat_map(|d| [format!("{d} floordiv 2"), format!("{d} mod 2")]).collect();
        }
        Layout::Scaled => (symbols, results) = ("[s0]", results.iter().map(|d| format!("{d} * s0")).collect()),
        Layout::Constant => results = vec!["0".to_owned()],
    }
    format!("affine_map<({}){symbols} -> ({})>", dims(rank).join(", "), results.join(", ")).parse().ok()
}

pub(super) fn encoding(rank: usize, rng: &mut Rng) -> Option<Attribute> {
    if rank == 0 || one_in(rng, 4) {
        return Some(Attribute::string("encoding"));
    }
    let mut level = |dim: &String| format!("{dim} : {}", if one_in(rng, 3) { "dense" } else { "compressed" });
    let levels: Vec<_> = dims(rank).iter().map(&mut level).collect();
    format!("#sparse_tensor.encoding<{{ map = ({}) -> ({}) }}>", dims(rank).join(", "), levels.join(", ")).parse().ok()
}
