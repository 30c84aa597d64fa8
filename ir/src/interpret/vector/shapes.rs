//! Ops that make vectors, take them apart, and rearrange them.

use super::{result, result_sizes};
use crate::interpret::machine::{Datum, Machine, Tensor};
use crate::interpret::scalar::{from_bits, to_bits};
use crate::interpret::view::{View, element_count};
use crate::interpret::{Scalar, Step, Stop};
use crate::{Attribute, Op};

/// The position, or the entry of a shuffle's mask, that gives poison.
const POISON: i64 = -1;

pub(super) fn run(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    if op.name() == "vector.to_elements" {
        return Ok(machine.operand(op, "source")?.elements.iter().copied().map(Datum::Scalar).collect());
    }
    let shape = result_sizes(op)?;
    let count = machine.afford(op, &shape)?;
    let elements = match op.name() {
        "vector.step" => (0..).map(Scalar::Int).take(count).collect(),
        "vector.create_mask" => mask(machine, op, shape, &machine.ints(op, "operands")?)?,
        "vector.constant_mask" => mask(machine, op, shape, op.attr_as("mask_dim_sizes", Attribute::as_int_array)?)?,
        "vector.from_elements" => machine.all(op.operands())?.iter().map(|one| one.scalar(op)).collect::<Step<_>>()?,
        "vector.broadcast" => {
            let source = machine.operand(op, "source")?;
            machine.broadcast(op, &source, shape)?.elements
        }
        "vector.shape_cast" => machine.operand(op, "source")?.elements.clone(),
        "vector.bitcast" => bitcast(op, &*machine.operand(op, "source")?)?,
        "vector.transpose" => {
            machine.operand(op, "vector")?.transposed(op, op.attr_as("permutation", Attribute::as_int_array)?)?.elements
        }
        "vector.shuffle" => shuffle(machine, op)?,
        "vector.interleave" => {
            let (lhs, rhs) = (machine.operand(op, "lhs")?, machine.operand(op, "rhs")?);
            lhs.elements.iter().zip(&rhs.elements).flat_map(|(even, odd)| [*even, *odd]).collect()
        }
        "vector.deinterleave" => {
            let source = machine.operand(op, "source")?;
            let half = |first| result(op, source.elements.iter().copied().skip(first).step_by(2).collect());
            return (0..2).map(half).collect();
        }
        "vector.extract" | "vector.extract_strided_slice" => {
            let source = machine.tensor(op, "source")?;
            part(machine, op, &source, &shape)?
                .map_or(Ok(vec![Scalar::Poison; count]), |part| source.copy(op, &part))?
        }
        "vector.insert" | "vector.insert_strided_slice" => {
            let (value, mut dest) =
                (machine.operand(op, "valueToStore")?, Tensor::clone(&*machine.tensor(op, "dest")?));
            match part(machine, op, &dest, &value.shape)? {
                Some(part) => dest.paste(op, &part, &value.elements).map(|()| dest.elements)?,
                None => vec![Scalar::Poison; count],
            }
        }
        _ => return Err(Stop::unsupported(op)),
    };
    Ok(vec![result(op, elements)?])
}

fn mask(machine: &mut Machine, op: Op<'_>, shape: Vec<i64>, bounds: &[i64]) -> Step<Vec<Scalar>> {
    // A mask of rank 0 has one bound.
    let is_inside = |point: &[i64]| point.iter().chain(&[0]).zip(bounds).all(|(index, bound)| index < bound);
    Ok(machine.tabulate(op, shape, |point| Ok(Scalar::Int(if is_inside(point) { -1 } else { 0 })))?.elements)
}

/// The place in `whole` of a part of this shape; `None` for the position of poison.
fn part(machine: &Machine, op: Op<'_>, whole: &Tensor, shape: &[i64]) -> Step<Option<View>> {
    let is_slice = op.attr("offsets").is_some();
    let mut offsets = match is_slice {
        true => op.attr_as("offsets", |list| list.as_array()?.iter().map(Attribute::as_i64).collect())?,
        false => machine.mixed(op, "dynamic_position", "static_position")?,
    };
    if offsets.contains(&POISON) {
        return Ok(None);
    }
    let inner = if is_slice { shape } else { whole.shape.get(offsets.len()..).ok_or_else(|| Stop::unsupported(op))? };
    let mut sizes: Vec<i64> = inner.iter().rev().copied().collect();
    sizes.resize(whole.shape.len(), 1);
    sizes.reverse();
    offsets.resize(whole.shape.len(), 0);
    whole.window(op, &offsets, &sizes).map(Some)
}

/// `vector.shuffle` and `llvm.shufflevector`.
pub(in crate::interpret) fn shuffle(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Scalar>> {
    let shape = result_sizes(op)?;
    machine.afford(op, &shape)?;
    let length = shape.get(1..).and_then(element_count).filter(|length| *length > 0);
    let length = length.ok_or_else(|| Stop::unsupported(op))?;
    let [first, second] = &machine.all(op.operands())?[..] else { return Err(Stop::unsupported(op)) };
    let (first, second) = (machine.elements_of(op, first)?, machine.elements_of(op, second)?);
    let rows: Vec<&[Scalar]> = first.elements.chunks(length).chain(second.elements.chunks(length)).collect();
    let poison = vec![Scalar::Poison; length];
    let row = |at: &i64| if *at == POISON { Some(&poison[..]) } else { rows.get(usize::try_from(*at).ok()?).copied() };
    let chosen: Option<Vec<_>> = op.attr_as("mask", Attribute::as_int_array)?.iter().map(row).collect();
    Ok(chosen.ok_or_else(|| Stop::unsupported(op))?.concat())
}

/// The first element holds the lowest bits, as on every little-endian machine.
fn bitcast(op: Op<'_>, source: &Tensor) -> Step<Vec<Scalar>> {
    let (from, to) = (op.operand(0)?.ty().element_or_self(), op.result(0)?.ty().element_or_self());
    let width = |ty: &crate::Type| {
        ty.integer_width()
            .or(ty.bit_width())
            .filter(|width| (1..=64).contains(width))
            .ok_or_else(|| Stop::unsupported_type(ty))
    };
    let mut bits: Vec<Result<bool, Scalar>> = Vec::new();
    for element in &source.elements {
        let lacking = if *element == Scalar::Poison { Scalar::Poison } else { Scalar::Unknown };
        let word = to_bits(*element, from)?.ok_or(lacking);
        bits.extend((0..width(from)?).map(|position| word.map(|word| word.wrapping_shr(position) & 1 == 1)));
    }
    let element = |bits: &[Result<bool, Scalar>]| {
        match bits.iter().rev().try_fold(0u128, |word, bit| bit.map(|bit| word << 1 | u128::from(bit))) {
            Ok(word) => from_bits(word, to),
            // A lowering may carry lanes that were never written through a wider type, and drop them later.
            Err(_) if bits.iter().any(|bit| *bit != Err(Scalar::Poison)) => Ok(Scalar::Unknown),
            Err(_) => Ok(Scalar::Poison),
        }
    };
    bits.chunks(width(to)? as usize).map(element).collect()
}
