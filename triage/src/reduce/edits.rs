//! What the search works on: a subject, and families of edits that may make it smaller.

use std::ops::Range;

use super::Size;
use crate::tool::Case;

/// Where an edit stands among those of its family: a round, then a position. Unlike an index, it keeps its meaning
/// when the subject shrinks, so that the search can go on from where it last gained.
pub(super) type Place = (usize, usize);

/// Lists a family's edits. Nothing is built until the search asks for it.
pub(super) type Family<S> = for<'a> fn(&'a S, &mut Edits<'a, S>);

/// A case, seen as a pipeline, as IR or as text.
pub(super) trait Subject: Sized + 'static {
    /// From coarse to fine.
    const FAMILIES: &'static [(&'static str, Family<Self>)];

    fn case(&self) -> Case;

    /// The size to compare, given that of its text.
    fn adjust(&self, size: Size) -> Size {
        size
    }

    /// The subject to go on from, once it was found interesting in the spelling of `case`.
    fn taken_as(self, _case: &Case) -> Self {
        self
    }
}

type Build<'a, S> = Box<dyn FnOnce() -> Option<S> + 'a>;

pub(super) struct Edits<'a, S>(Vec<(Place, Build<'a, S>)>);

impl<'a, S> Edits<'a, S> {
    /// `build` gives `None` if the edit turns out not to apply.
    pub(super) fn add(&mut self, place: Place, build: impl FnOnce() -> Option<S> + 'a) {
        self.0.push((place, Box::new(build)));
    }
}

/// A family's index, and a place in it.
pub(super) type Cursor = (usize, Place);

pub(super) const START: Cursor = (0, (0, 0));

/// Every subject that one edit gives: from `cursor` to the end, and then those before it.
pub(super) fn candidates<S: Subject>(
    subject: &S,
    cursor: Cursor,
    is_stopped: impl Fn() -> bool,
) -> impl Iterator<Item = (Cursor, S)> {
    let families = |range: Range<usize>| {
        range.flat_map(move |family| {
            let mut edits = Edits(Vec::new());
            S::FAMILIES[family].1(subject, &mut edits);
            edits.0.sort_by_key(|edit| edit.0);
            edits.0.into_iter().map(move |(place, build)| ((family, place), build))
        })
    };
    let rest = families(cursor.0..S::FAMILIES.len()).filter(move |edit| edit.0 >= cursor);
    let wrapped = families(0..cursor.0 + 1).filter(move |edit| edit.0 < cursor);
    rest.chain(wrapped).take_while(move |_| !is_stopped()).filter_map(|(cursor, build)| Some((cursor, build()?)))
}

/// The subject after the next `most` edits of the cursor's family that each make it smaller, then after half of them,
/// and so on down to two. Each comes with its number of edits.
pub(super) fn leaps<S: Subject>(
    subject: &S,
    cursor: Cursor,
    most: usize,
    is_stopped: impl Fn() -> bool + Copy,
) -> impl Iterator<Item = (Cursor, S, usize)> {
    let size = |subject: &S| subject.adjust(Size::of(&subject.case()));
    let mut chain: Vec<(Cursor, S, usize)> = Vec::new();
    for edits in 1..=most {
        let (from, last) = chain.last().map_or((cursor, subject), |(at, last, _)| (*at, last));
        let (before, is_ahead) = (size(last), |(at, _): &(Cursor, S)| at.0 == from.0 && *at >= from);
        let next = candidates(last, from, is_stopped).take_while(is_ahead).find(|(_, next)| size(next) < before);
        let Some((at, next)) = next else { break };
        chain.push((at, next, edits));
    }
    let all = chain.len();
    chain.into_iter().skip(1).rev().filter(move |&(.., edits)| edits == all || edits.is_power_of_two())
}

/// Bisection of `0..count`: the whole, then halves, quarters and so on down to single items.
pub(super) fn chunks(count: usize) -> impl Iterator<Item = (Place, Range<usize>)> {
    let sizes = std::iter::successors(Some(count.next_power_of_two()), |size| (*size > 1).then_some(size / 2));
    sizes.flat_map(move |size| {
        let round = size.leading_zeros() as usize;
        let ranges = (0..count).step_by(size).map(move |start| start..count.min(start + size));
        // A short last chunk comes again in the round of its own size.
        ranges.filter(move |range| range.len() > size / 2).map(move |range| ((round, range.start), range))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_go_from_the_whole_to_single_items_without_repeats() {
        let ranges = |count| chunks(count).map(|chunk| chunk.1).collect::<Vec<_>>();
        assert_eq!(ranges(5), [0..5, 0..4, 0..2, 2..4, 0..1, 1..2, 2..3, 3..4, 4..5]);
        assert!(ranges(0).is_empty());
        assert!(chunks(100).is_sorted_by_key(|chunk| chunk.0));
    }
}
