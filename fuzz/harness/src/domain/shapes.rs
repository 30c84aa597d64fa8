//! The shapes of one op in a test. A verifier that does not check them leaves us to guess which others would be right.

use rustc_hash::FxHashMap;
use shakedown_ir::Dim;

#[derive(PartialEq)]
pub(super) struct Shapes {
    pub(super) operands: Vec<Option<Vec<Dim>>>,
    pub(super) results: Vec<Option<Vec<Dim>>>,
    /// In its attributes and constant operands.
    pub(super) numbers: Vec<i64>,
}

impl Shapes {
    fn all(&self) -> impl Iterator<Item = &Option<Vec<Dim>>> + Clone {
        self.operands.iter().chain(&self.results)
    }

    fn is_elementwise(&self) -> bool {
        let mut shapes = self.all().flatten();
        shapes.next().is_none_or(|first| shapes.all(|shape| shape == first))
    }

    /// A size of a result is computed, or one of the numbers may be a size.
    fn is_rigid(&self) -> bool {
        let given = || self.operands.iter().flatten().flatten().flatten();
        let mut sizes = self.results.iter().flatten().flatten().flatten().filter(|&&size| size != 1);
        sizes.any(|size| !given().any(|other| other == size) || self.numbers.contains(size))
    }

    /// Whether `other` is this test with other sizes: those that are equal here are equal there.
    pub(super) fn allows(&self, other: &Self) -> bool {
        if !self.all().map(Option::is_some).eq(other.all().map(Option::is_some)) {
            return false;
        } else if self.is_elementwise() && self.all().flatten().count() > self.results.len() {
            return other.is_elementwise();
        }
        let rank = |shape: &Option<Vec<Dim>>| shape.as_ref().map(Vec::len);
        let (mut images, is_rigid) = (FxHashMap::default(), self.is_rigid());
        let keeps = |(old, new): (&Dim, &Dim)| match old {
            Some(size) if is_rigid || *size == 1 => old == new,
            Some(_) => images.entry(old.to_owned()).or_insert(*new) == new,
            // Nothing tells which unknown sizes are equal.
            None => new.is_none(),
        };
        let has_shape = self.all().flatten().next().is_some();
        self.all().map(rank).eq(other.all().map(rank))
            && (self.numbers == other.numbers || !has_shape || self.operands.is_empty())
            && self.all().flatten().flatten().zip(other.all().flatten().flatten()).all(keeps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shapes(operands: &[&[i64]], result: &[i64], numbers: &[i64]) -> Shapes {
        let shape = |sizes: &&[i64]| Some(sizes.iter().copied().map(Some).collect());
        Shapes {
            operands: operands.iter().map(shape).collect(),
            results: vec![shape(&result)],
            numbers: numbers.into(),
        }
    }

    #[test]
    fn sizes_may_change_together_unless_one_is_computed() {
        let product = shapes(&[&[2, 3], &[3, 4]], &[2, 4], &[]);
        assert!(product.allows(&shapes(&[&[5, 7], &[7, 5]], &[5, 5], &[])));
        assert!(!product.allows(&shapes(&[&[5, 7], &[6, 5]], &[5, 5], &[])));
        let pooling = shapes(&[&[8, 8]], &[4, 4], &[2]);
        assert!(
            !pooling.allows(&shapes(&[&[6, 6]], &[4, 4], &[2])) && !pooling.allows(&shapes(&[&[8, 8]], &[4, 4], &[3]))
        );
        assert!(shapes(&[&[2]], &[2], &[1]).allows(&shapes(&[&[3, 5]], &[3, 5], &[9])));
    }
}
