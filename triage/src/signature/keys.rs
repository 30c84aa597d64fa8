//! The keys of a failure. Two failures of one case are one bug if their sets of keys meet.

use super::{Kind, Signature};

/// One of the two failures that are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Claimed,
    Seen,
}

/// What a bug looks like in some log or on some build.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Form<'a> {
    Whole(Signature),
    /// In nameless code, which another build moves.
    Moved(Kind, Option<&'a str>, &'a str),
    /// With neither a message nor a trace.
    Anonymous(Kind),
    Traceless(Kind, String),
    Messageless(Kind, &'a str),
    /// A failed check in this function or place, on a build that has it compiled out.
    Unchecked(&'a str),
    /// This function reads freed memory, whether a sanitizer or poison shows that.
    Freed(&'a str),
}

/// A form, and the side that shows no more than it. Two failures that would both look like a third are not alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Key<'a>(Form<'a>, Side);

impl Signature {
    /// The forms that it has, and those that it could have on the other side.
    pub(crate) fn keys(&self, side: Side) -> Vec<Key<'_>> {
        let other = if side == Side::Claimed { Side::Seen } else { Side::Claimed };
        let (kind, message, culprit) = self.identity();
        let mut keys = Vec::new();
        let mut add = |form: Form<'static>, is_own: bool| {
            keys.extend(is_own.then(|| Key(form.clone(), side)));
            keys.push(Key(form, other));
        };
        add(Form::Whole(self.clone()), true);
        add(Form::Anonymous(kind), self.is_anonymous());
        // One log may end at a helper, or have been read by coarser rules.
        if let Some(coarser) = self.coarser() {
            add(Form::Whole(coarser), self.tied_to_build());
        }
        if !message.is_empty() {
            add(Form::Traceless(kind, message.clone()), culprit.is_none());
        }
        // A tool that cannot print its trace does not say that its stack ran out, either.
        if (kind, side) == (Kind::StackOverflow, Side::Seen) {
            add(Form::Anonymous(Kind::Signal), false);
        }
        if self.tied_to_build() {
            keys.push(Key(Form::Moved(kind, self.function(), &self.message), Side::Claimed));
        }
        keys.extend(culprit.filter(|_| self.is_use_after_free()).map(|it| Key(Form::Freed(it), Side::Claimed)));
        if let Some(culprit) = culprit.filter(|_| kind.is_check()) {
            keys.push(Key(Form::Messageless(kind, culprit), other));
            keys.extend(message.is_empty().then_some(Key(Form::Messageless(kind, culprit), side)));
        }
        if kind.is_check() || kind.is_unchecked() {
            let spots = [&self.place, &self.function, &self.passed_over].into_iter().flatten();
            keys.extend(spots.map(|spot| Key(Form::Unchecked(spot), if kind.is_check() { other } else { side })));
        }
        keys
    }
}
