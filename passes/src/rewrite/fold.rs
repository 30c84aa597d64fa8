//! What a fold sees: an op, and which of its operands are known to be constant.

use shakedown_ir::{Attribute, Float, Integer, LIMITS, Op, Type, Value};
use smallvec::SmallVec;

use super::Term;

/// The most elements that a fold computes one by one. Splats have no limit.
const MAX_ELEMENTS: usize = 1 << 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Constant {
    Known(Attribute),
    Poison,
}

impl Constant {
    /// The constant that `value` is defined as.
    pub fn of(value: Value<'_>) -> Option<Self> {
        let op = value.defining_op()?;
        match op.name() {
            "arith.constant" | "index.constant" | "index.bool.constant" => op.attr("value").cloned().map(Self::Known),
            // A dialect's own kind of poison need not spread as the default one does.
            "ub.poison" => (value.constant()?.as_opaque()?.name() == "#ub.poison").then_some(Self::Poison),
            _ => None,
        }
        .filter(|_| value.ty().integer_width().is_none_or(|width| width <= LIMITS.constant_width))
    }

    pub fn attribute(&self) -> Option<&Attribute> {
        if let Self::Known(attribute) = self { Some(attribute) } else { None }
    }

    /// A scalar, or the element of a splat.
    pub fn scalar(&self) -> Option<Attribute> {
        let attribute = self.attribute()?;
        attribute.as_dense().map_or_else(|| Some(attribute.clone()), |dense| dense.splat())
    }

    /// The integer in a scalar or splat, read as signed.
    pub fn to_i64(&self) -> Option<i64> {
        self.scalar()?.as_integer()?.signed().try_into().ok()
    }

    pub fn into_term(self, ty: &Type) -> Term {
        match self {
            Self::Known(attribute) => Term::Constant(attribute),
            Self::Poison => Term::Poison(ty.clone()),
        }
    }
}

/// The integer, read as signed, that `value` is defined as, or is a splat of. `true` is -1.
pub(crate) fn constant_int(value: Value<'_>) -> Option<i64> {
    Constant::of(value)?.to_i64()
}

pub(crate) struct Fold<'m> {
    pub op: Op<'m>,
    constants: SmallVec<[Option<Constant>; 4]>,
}

impl<'m> Fold<'m> {
    pub fn new(op: Op<'m>) -> Self {
        Self::assuming(op, op.operands().map(Constant::of))
    }

    pub fn assuming(op: Op<'m>, constants: impl IntoIterator<Item = Option<Constant>>) -> Self {
        Self { op, constants: constants.into_iter().collect() }
    }

    pub fn operand(&self, index: usize) -> Option<Value<'m>> {
        self.op.operands().nth(index)
    }

    /// The operand, as the outcome of the fold.
    pub fn forward(&self, index: usize) -> Option<Term> {
        self.operand(index).map(Term::from)
    }

    /// The type of the first result.
    pub fn ty(&self) -> Option<&'m Type> {
        self.op.result_types().next()
    }

    /// `value` in the type of the first result.
    pub fn number(&self, value: i64) -> Option<Term> {
        Term::number(value, self.ty()?)
    }

    pub fn constant(&self, index: usize) -> Option<&Constant> {
        self.constants.get(index)?.as_ref()
    }

    pub fn attribute(&self, index: usize) -> Option<&Attribute> {
        self.constant(index)?.attribute()
    }

    pub fn is_poison(&self, index: usize) -> bool {
        self.constant(index) == Some(&Constant::Poison)
    }

    pub fn int(&self, index: usize) -> Option<i64> {
        self.constant(index)?.to_i64()
    }

    /// The operands from `start` on, if all are constant integers.
    pub fn ints_from(&self, start: usize) -> Option<Vec<i64>> {
        (start..self.constants.len()).map(|index| self.int(index)).collect()
    }

    /// A scalar or splat integer operand.
    pub fn integer(&self, index: usize) -> Option<Integer> {
        self.constant(index)?.scalar()?.as_integer().cloned()
    }

    /// A scalar or splat float operand.
    pub fn float(&self, index: usize) -> Option<Float> {
        self.constant(index)?.scalar()?.as_float().copied()
    }

    /// Whether the operand is 1, which in `i1` reads as -1.
    pub fn is_one(&self, index: usize) -> bool {
        self.integer(index).is_some_and(|integer| integer.to_i64() == Some(1))
    }

    /// Folds an elementwise op on constants. `compute` gets the operands' elements at one position and the result's
    /// element type. A poison operand makes the result poison.
    pub fn elementwise(&self, compute: impl Fn(&[Attribute], &Type) -> Option<Attribute>) -> Option<Term> {
        self.elementwise_to(self.ty()?, compute)
    }

    pub fn elementwise_to(
        &self,
        ty: &Type,
        compute: impl Fn(&[Attribute], &Type) -> Option<Attribute>,
    ) -> Option<Term> {
        if self.constants.contains(&Some(Constant::Poison)) {
            return Some(Term::Poison(ty.clone()));
        }
        let operands: SmallVec<[&Attribute; 4]> =
            self.constants.iter().map(|constant| constant.as_ref()?.attribute()).collect::<Option<_>>()?;
        let element = ty.element_or_self();
        if element.integer_width().is_some_and(|width| width > LIMITS.constant_width) {
            return None;
        }
        let at = |position| {
            let elements = operands.iter().map(|operand| match operand.as_dense() {
                Some(dense) => dense.get(position),
                None => Some((*operand).clone()),
            });
            compute(&elements.collect::<Option<SmallVec<[Attribute; 4]>>>()?, element)
        };
        if ty.as_shaped().is_none() {
            return at(0).map(Term::Constant);
        }
        let varied = operands.iter().filter_map(|operand| operand.as_dense()).find(|dense| !dense.is_splat());
        dense(ty, varied.map_or(1, |dense| dense.count()), at)
    }
}

/// A constant of type `ty` from `count` elements, where one element makes a splat.
pub(crate) fn dense(ty: &Type, count: usize, element_at: impl Fn(usize) -> Option<Attribute>) -> Option<Term> {
    let elements: Vec<Attribute> =
        (count <= MAX_ELEMENTS).then(|| (0..count).map(element_at).collect::<Option<_>>())??;
    Attribute::dense(ty.clone(), &elements).ok().map(Term::Constant)
}
