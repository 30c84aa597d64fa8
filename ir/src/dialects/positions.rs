//! Lists of dimensions in attributes.

/// The entries as positions, if they are distinct and each is below `bound`.
pub(crate) fn distinct_below(entries: &[i64], bound: usize) -> Option<Vec<usize>> {
    let mut seen = vec![false; bound];
    let position = |entry: &i64| {
        let position = usize::try_from(*entry).ok()?;
        (!std::mem::replace(seen.get_mut(position)?, true)).then_some(position)
    };
    entries.iter().map(position).collect()
}
