//! Small counts by feature, in fixed memory.

use crate::campaign::corpus::features::Key;

const SLOTS: usize = 1 << 17;
pub(crate) const MOST: u8 = 15;

/// Two counts a slot, four bits each: how often a feature was sent to a pass, and how often it came through.
#[derive(Default)]
pub(crate) struct Sketch {
    slots: Vec<u8>,
    used: usize,
}

impl Sketch {
    pub(crate) fn sent(&self, key: Key) -> u8 {
        self.get(key) & MOST
    }

    pub(crate) fn survived(&self, key: Key) -> u8 {
        self.get(key) >> 4
    }

    pub(crate) fn count_sent(&mut self, key: Key) {
        if self.sent(key) < MOST {
            *self.slot(key) += 1;
        }
    }

    pub(crate) fn count_survived(&mut self, key: Key) {
        if self.survived(key) < MOST {
            *self.slot(key) += 1 << 4;
        }
    }

    fn get(&self, key: Key) -> u8 {
        self.slots.get(key as usize % SLOTS).copied().unwrap_or(0)
    }

    fn slot(&mut self, key: Key) -> &mut u8 {
        self.slots.resize(SLOTS, 0);
        if self.used > SLOTS / 2 {
            self.halve();
        }
        let slot = &mut self.slots[key as usize % SLOTS];
        self.used += usize::from(*slot == 0);
        slot
    }

    /// Forgets rare features, which would otherwise fill every slot and make nothing look new.
    fn halve(&mut self) {
        self.slots.iter_mut().for_each(|slot| *slot = (*slot >> 1) & 0x77);
        self.used = self.slots.iter().filter(|&&slot| slot != 0).count();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_saturate_apart_and_a_full_sketch_forgets_rare_keys_first() {
        let mut sketch = Sketch::default();
        (0..40).for_each(|_| sketch.count_sent(0));
        sketch.count_survived(0);
        assert_eq!((sketch.sent(0), sketch.survived(0)), (15, 1));
        (1..100_000).for_each(|key| sketch.count_sent(key));
        assert_eq!((sketch.sent(0), sketch.sent(1)), (7, 0));
    }
}
