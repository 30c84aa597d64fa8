//! Lists of offsets, sizes, strides or bounds in which each entry is a number or a value.

use shakedown_ir::{Attribute, DYNAMIC, Dim, Op, Result, Value, ValueId};

use crate::rewrite::{Term, constant_int};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mixed {
    Static(i64),
    Dynamic(ValueId),
}

impl Mixed {
    /// A number, if `value` is a constant that an attribute can hold.
    pub fn of(value: Value<'_>) -> Self {
        constant_int(value).filter(|number| *number != DYNAMIC).map_or(Self::Dynamic(value.id()), Self::Static)
    }

    /// The entries that an op keeps in the attribute `numbers` and the operand group `values`.
    pub fn list(op: Op<'_>, numbers: &str, values: &str) -> Result<Vec<Self>> {
        let mut values = op.group(values)?.into_iter().map(|value| Self::Dynamic(value.id()));
        let entry = |number: &i64| if *number == DYNAMIC { values.next() } else { Some(Self::Static(*number)) };
        let entries = op.attr_as(numbers, Attribute::as_int_array)?.iter().map(entry).collect::<Option<_>>();
        entries.ok_or_else(|| op.error(format!("has too few operands for '{numbers}'")))
    }

    /// The attribute and the operands that hold `entries`.
    pub fn split(entries: &[Self]) -> (Attribute, Vec<ValueId>) {
        let numbers = entries.iter().map(|entry| entry.number().unwrap_or(DYNAMIC)).collect();
        (Attribute::i64_array(numbers), entries.iter().filter_map(|entry| entry.value()).collect())
    }

    pub fn number(self) -> Dim {
        if let Self::Static(number) = self { Some(number) } else { None }
    }

    pub fn value(self) -> Option<ValueId> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }

    /// The same entry, static if its value in the module of `op` is a constant.
    pub fn folded(self, op: Op<'_>) -> Self {
        self.value().and_then(|value| op.module().value(value).ok()).map_or(self, Self::of)
    }

    pub fn term(self) -> Term {
        match self {
            Self::Static(number) => Term::index(number),
            Self::Dynamic(value) => Term::Value(value),
        }
    }
}

/// The attribute and operand group of the lower bounds, upper bounds and steps of `scf.forall`.
pub(crate) const FORALL_BOUNDS: [(&str, &str); 3] = [
    ("staticLowerBound", "dynamicLowerBound"),
    ("staticUpperBound", "dynamicUpperBound"),
    ("staticStep", "dynamicStep"),
];

/// The lower bounds, upper bounds and steps of an `scf.parallel` or `scf.forall`.
pub(crate) fn loop_bounds(op: Op<'_>) -> Result<[Vec<Mixed>; 3]> {
    let [lower, upper, steps] = if op.name() == "scf.forall" {
        FORALL_BOUNDS.map(|(numbers, values)| Mixed::list(op, numbers, values))
    } else {
        let dynamic = |values: Vec<Value<'_>>| values.into_iter().map(|value| Mixed::Dynamic(value.id())).collect();
        ["lowerBound", "upperBound", "step"].map(|group| op.group(group).map(dynamic))
    };
    Ok([lower?, upper?, steps?])
}
