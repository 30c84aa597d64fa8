//! Follows a carried tensor through a loop's body, from its argument to its yield.

use shakedown_ir::{Op, Use, Value};

use super::subset::Subset;
use super::{Carried, inits_group};

/// Every access is compared with every other, so a longer chain is left alone.
const MOST_ACCESSES: usize = 2048;

/// The operand that an extraction reads, and the one that its insertion updates.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub source: Use,
    pub destination: Use,
}

struct Access<'m> {
    op: Op<'m>,
    place: Use,
    inserts: bool,
    /// `None` if it could touch any element.
    subset: Option<Subset<'m>>,
    /// Whether it belongs to an inner loop that carries the tensor on.
    nested: bool,
}

/// Everything that reads or updates the tensor. Those that read one version come before the one that updates it.
pub(super) struct Chain<'m>(Vec<Access<'m>>);

impl<'m> Chain<'m> {
    /// `None` unless only extractions and one line of insertions use the tensor, and the last version is yielded.
    pub fn follow(carried: Carried<'m>) -> Option<Self> {
        let mut chain = Self(Vec::new());
        chain.extend(carried, false).map(|()| chain)
    }

    fn extend(&mut self, carried: Carried<'m>, nested: bool) -> Option<()> {
        let mut version = carried.argument;
        while !version.uses().eq([carried.yielded]) {
            let mut updates = Vec::new();
            for place in version.uses() {
                let op = version.module().op(place.op).ok()?;
                if place.index == 0 && matches!(op.name(), "tensor.extract_slice" | "vector.transfer_read") {
                    self.0.push(Access { op, place, inserts: false, subset: Subset::of(op), nested });
                } else {
                    updates.push((op, place));
                }
            }
            let [(op, place)] = updates[..] else { return None };
            version = self.update(op, place, nested).filter(|_| self.0.len() <= MOST_ACCESSES)?;
        }
        Some(())
    }

    /// Records an op that takes the tensor at `place`, and gives the version that it makes.
    fn update(&mut self, op: Op<'m>, place: Use, nested: bool) -> Option<Value<'m>> {
        if let Some(group) = inits_group(op) {
            let inner = Carried::of(op, place.index.checked_sub(op.group_range(group).ok()?.start)?)?;
            return self.extend(inner, true).map(|()| inner.result);
        }
        let destination = op.destinations().ok()?.into_iter().find(|destination| destination.place == place)?;
        self.0.push(Access { op, place, inserts: true, subset: Subset::of(op), nested });
        // A buffer is updated in place. It has no next version, and the chain ends.
        destination.tied_result
    }

    /// The pairs that touch the same elements in every iteration, which nothing else touches.
    pub fn hoistable(&self, host: Op<'m>) -> Vec<Pair> {
        let extractions = self.0.iter().enumerate().filter(|(_, access)| !access.inserts);
        let pairs = extractions.filter_map(|(position, extraction)| {
            let subset = extraction.subset.as_ref()?;
            let touches = |access: &Access<'m>| access.subset.as_ref().is_none_or(|other| !subset.is_disjoint(other));
            let mut others = self.0.iter().enumerate().filter(|(at, access)| *at != position && touches(access));
            let (at, insertion) = others.next().filter(|_| others.next().is_none())?;
            let matches = at > position
                && insertion.inserts
                && insertion.subset.as_ref() == Some(subset)
                && extraction.op.result_types().eq(insertion.op.operand_types().take(1));
            (matches && extraction.can_leave(host) && insertion.can_leave(host))
                .then_some(Pair { source: extraction.place, destination: insertion.place })
        });
        let mut pairs: Vec<Pair> = pairs.collect();
        // Uses come in no particular order, and the output should not depend on it.
        pairs.sort_by_key(|pair| self.0.iter().position(|access| access.place == pair.destination));
        pairs
    }
}

impl<'m> Access<'m> {
    /// Whether everything but the tensor, and the part that is inserted, comes from outside the loop.
    fn can_leave(&self, host: Op<'m>) -> bool {
        let mut others = self.op.operands().skip(self.place.index.saturating_add(1));
        !self.nested && self.op.is_speculatable() && others.all(|value| !value.is_defined_inside(host))
    }
}
