//! Lists that ops keep in attributes.

use crate::{Attribute, DYNAMIC, Dim, Error, Op, Result, Type, Value};

/// One entry of a list such as `[%offset, 4]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mixed<'m> {
    Static(i64),
    Dynamic(Value<'m>),
}

impl Mixed<'_> {
    /// The entry as a type states it: an operand is dynamic even when it is a constant.
    pub fn as_dim(self) -> Dim {
        if let Self::Static(value) = self { Some(value) } else { None }
    }
}

/// Joins an operand group with the array that marks its places, as `sizes` with `static_sizes`.
pub fn mixed<'m>(op: Op<'m>, group: &str, attribute: &str) -> Result<Vec<Mixed<'m>>> {
    let mut values = op.group(group)?.into_iter();
    let entry =
        |entry: &i64| if *entry == DYNAMIC { values.next().map(Mixed::Dynamic) } else { Some(Mixed::Static(*entry)) };
    let entries: Option<Vec<_>> = op.attr_as(attribute, Attribute::as_int_array)?.iter().map(entry).collect();
    entries
        .filter(|_| values.next().is_none())
        .ok_or_else(|| op.error(format!("expected as many '{group}' as there are dynamic entries in '{attribute}'")))
}

/// For each collapsed dimension of a `collapse_shape` or `expand_shape`, the expanded dimensions that make it up.
pub fn reassociation(op: Op<'_>) -> Result<Vec<Vec<usize>>> {
    let position = |entry: &Attribute| {
        usize::try_from(entry.as_integer().filter(|integer| *integer.ty() == Type::i64())?.to_i64()?).ok()
    };
    let group = |group: &Attribute| group.as_array()?.iter().map(position).collect();
    op.attr_as("reassociation", |groups| groups.as_array()?.iter().map(group).collect())
}

/// The inverse of [`reassociation`].
pub fn reassociation_attribute(groups: &[Vec<usize>]) -> Result<Attribute> {
    let position = |at: &usize| i64::try_from(*at).map(Attribute::i64).map_err(|_| Error::new("invalid dimension"));
    let group = |group: &Vec<usize>| Attribute::array(group.iter().map(position).collect::<Result<_>>()?);
    Attribute::array(groups.iter().map(group).collect::<Result<_>>()?)
}
