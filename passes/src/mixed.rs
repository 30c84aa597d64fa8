//! Lists of offsets, sizes, strides or bounds in which each entry is a number or a value.

use shakedown_ir::{Attribute, DYNAMIC, Dim, Op, Result, Value, ValueId, shapes};

use crate::rewrite::{Term, constant_int};

/// Unlike [`shapes::Mixed`] it borrows nothing, so it outlives an edit.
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
        let owned = |entry| match entry {
            shapes::Mixed::Static(number) => Self::Static(number),
            shapes::Mixed::Dynamic(value) => Self::Dynamic(value.id()),
        };
        Ok(shapes::mixed(op, values, numbers)?.into_iter().map(owned).collect())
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

    /// The entries with each constant of at least `least` made static.
    pub fn fold_all(entries: &[Self], op: Op<'_>, least: i64) -> Vec<Self> {
        let fold =
            |entry: &Self| Some(entry.folded(op)).filter(|folded| folded.number() >= Some(least)).unwrap_or(*entry);
        entries.iter().map(fold).collect()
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

/// The basis of `affine.delinearize_index` or `affine.linearize_index`, without the outermost extent, which is optional.
pub(crate) fn inner_extents(op: Op<'_>) -> Result<Vec<Mixed>> {
    let basis = Mixed::list(op, "static_basis", "dynamic_basis")?;
    let rank = if op.name() == "affine.linearize_index" { op.group("multi_index")?.len() } else { op.result_count() };
    let has_outermost = basis.len() == rank;
    Ok(basis.into_iter().skip(has_outermost.into()).collect())
}
