//! Turns bytes into decisions.
//!
//! The input is a row of fixed-size records, one for each statement or symbol. A statement reads its own record and
//! no other, so a changed byte cannot shift the meaning of the bytes after it.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;
use fastrand::Rng;

pub(crate) const RECORD: usize = 16;
/// A record whose first byte is at least this starts a new symbol.
const NEW_SYMBOL: u8 = 236;

pub(crate) struct Choices<'a> {
    input: Unstructured<'a>,
    record: Record<'a>,
}

pub(crate) struct Record<'a> {
    bytes: Unstructured<'a>,
    /// Decides once the bytes are used up. It is seeded by them.
    overflow: Rng,
}

impl<'a> Record<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let seed = bytes.iter().fold(0u64, |seed, byte| seed.rotate_left(7) ^ u64::from(*byte));
        Self { bytes: Unstructured::new(bytes.get(1..).unwrap_or_default()), overflow: Rng::with_seed(seed) }
    }
}

impl<'a> Choices<'a> {
    /// Starts in the first record.
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        let mut choices = Self { input: Unstructured::new(bytes), record: Record::new(&[]) };
        choices.enter_record();
        choices
    }

    pub(crate) fn is_used_up(&self) -> bool {
        self.input.is_empty()
    }

    pub(crate) fn has_statement(&self) -> bool {
        self.input.peek_bytes(1).is_some_and(|first| first[0] < NEW_SYMBOL)
    }

    /// Moves on to the next record, and gives the one to [`resume`](Self::resume) afterwards.
    pub(crate) fn enter_record(&mut self) -> Record<'a> {
        let bytes = self.input.bytes(RECORD.min(self.input.len())).unwrap_or_default();
        std::mem::replace(&mut self.record, Record::new(bytes))
    }

    pub(crate) fn resume(&mut self, record: Record<'a>) {
        self.record = record;
    }

    fn byte(&mut self) -> u8 {
        match self.record.bytes.bytes(1) {
            Ok(&[byte]) => byte,
            _ => self.record.overflow.u8(..),
        }
    }

    pub(crate) fn bits(&mut self) -> u64 {
        self.record.overflow.u64(..) ^ u64::from(self.byte())
    }

    /// A number in `0..count`, or 0 if there is none.
    pub(crate) fn below(&mut self, count: usize) -> usize {
        match count {
            0 | 1 => 0,
            2..=64 => usize::from(self.byte()) % count,
            _ => usize::from(u16::from_le_bytes([self.byte(), self.byte()])) % count,
        }
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<i64>) -> i64 {
        range.start() + self.below((range.end() - range.start() + 1).max(0) as usize) as i64
    }

    /// False for a zero byte, so that shrinking the input leads away from rare things.
    pub(crate) fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub(crate) fn among<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(crate) fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        (0..length).for_each(|position| order.swap(position, position + self.below(length - position)));
        order
    }
}
