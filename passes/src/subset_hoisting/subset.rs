//! The box of elements that an extraction or insertion touches.

use shakedown_ir::{AffineKind, AffineMap, AffineOp, Attribute, Op, Value, ValueId};

use crate::mixed::Mixed;

/// A number plus, perhaps, a value that is not known.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Index {
    base: Option<ValueId>,
    shift: i64,
}

impl Index {
    const ONE: Self = Self::number(1);

    const fn number(shift: i64) -> Self {
        Self { base: None, shift }
    }

    fn of(entry: Mixed, op: Op<'_>) -> Self {
        match entry.folded(op) {
            Mixed::Static(number) => Self::number(number),
            Mixed::Dynamic(value) => {
                op.module().value(value).ok().and_then(Self::sum).unwrap_or(Self { base: Some(value), shift: 0 })
            }
        }
    }

    /// For a value that is another plus a constant.
    fn sum(value: Value<'_>) -> Option<Self> {
        let op = value.defining_op()?;
        let shift = match op.name() {
            "arith.addi" => op.operand(1).ok()?.constant_i64()?,
            "affine.apply" if op.operand_count() == 1 => match op.attr("map")?.as_affine_map()?.results.first()?.kind()
            {
                AffineKind::Binary(AffineOp::Add, input, shift) => shift
                    .as_constant()
                    .filter(|_| matches!(input.kind(), AffineKind::Dim(_) | AffineKind::Symbol(_)))?,
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { base: Some(op.operand(0).ok()?.id()), shift })
    }

    fn as_number(self) -> Option<i64> {
        self.base.is_none().then_some(self.shift)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    offset: Index,
    size: Index,
    stride: Index,
}

impl Span {
    /// Whether this is known to lie wholly before `other`.
    fn precedes(self, other: Self) -> bool {
        let end = || {
            let stride = self.stride.as_number().filter(|stride| *stride > 0)?;
            self.size.as_number()?.checked_mul(stride)?.checked_add(self.offset.shift)
        };
        let ascends = other.stride.as_number().is_some_and(|stride| stride >= 0);
        self.offset.base == other.offset.base && ascends && end().is_some_and(|end| end <= other.offset.shift)
    }
}

#[derive(PartialEq, Eq)]
pub(super) struct Subset<'m> {
    spans: Vec<Span>,
    /// How a transfer arranges the elements in its vector.
    order: Option<&'m AffineMap>,
}

impl<'m> Subset<'m> {
    /// `None` for an op that could touch any element.
    pub fn of(op: Op<'m>) -> Option<Self> {
        match op.name() {
            "tensor.extract_slice" | "tensor.insert_slice" => Self::of_slice(op),
            "vector.transfer_read" => Self::of_transfer(op, op.result(0).ok()?),
            "vector.transfer_write" => Self::of_transfer(op, op.operand(0).ok()?),
            _ => None,
        }
    }

    fn of_slice(op: Op<'m>) -> Option<Self> {
        let list = |numbers, values| Some(Mixed::list(op, numbers, values).ok()?.into_iter().map(|e| Index::of(e, op)));
        let entries = list("static_offsets", "offsets")?.zip(list("static_sizes", "sizes")?);
        let spans = entries.zip(list("static_strides", "strides")?);
        Some(Self { spans: spans.map(|((offset, size), stride)| Span { offset, size, stride }).collect(), order: None })
    }

    fn of_transfer(op: Op<'m>, vector: Value<'m>) -> Option<Self> {
        // Masked lanes are neither read nor written, and a scalable vector has no known size.
        let masked = !op.group_range("mask").ok()?.is_empty() || op.parent()?.name() == "vector.mask";
        let sizes = vector.ty().as_vector().filter(|vector| !masked && vector.scalable.is_empty())?.static_shape()?;
        let map = op.attr("permutation_map").and_then(Attribute::as_affine_map)?;
        let span =
            |index: Value<'_>| Span { offset: Index::of(Mixed::of(index), op), size: Index::ONE, stride: Index::ONE };
        let mut spans: Vec<Span> = op.group("indices").ok()?.into_iter().map(span).collect();
        for (expr, size) in map.results.iter().zip(sizes) {
            if let Some(span) = expr.as_dim().and_then(|dimension| spans.get_mut(dimension)) {
                span.size = Index::number(size);
            }
        }
        Some(Self { spans, order: Some(map) })
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.spans.iter().zip(&other.spans).any(|(a, b)| a.precedes(*b) || b.precedes(*a))
    }
}
