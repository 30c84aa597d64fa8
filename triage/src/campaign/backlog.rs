//! The buckets that wait to be minimized.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::sync::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// It goes before more fuzzing, so that a campaign which is cut short leaves findings that can be used.
    First,
    /// Its first try was cut short.
    SecondTry,
    /// No pass that the campaign is aimed at is to blame, or it is slow to minimize.
    Aside,
}

#[derive(Default)]
pub(super) struct Backlog(Mutex<VecDeque<(String, Priority)>>);

impl Backlog {
    pub(super) fn push(&self, id: &str, priority: Priority) {
        lock(&self.0).push_back((id.to_owned(), priority));
    }

    /// The most urgent of those that there is time for.
    pub(super) fn pop(&self, has_time: impl Fn(Priority) -> bool) -> Option<(String, Priority)> {
        let mut waiting = lock(&self.0);
        let position = (0..waiting.len()).filter(|&at| has_time(waiting[at].1)).min_by_key(|&at| waiting[at].1)?;
        waiting.remove(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_finding_goes_first_and_one_that_must_wait_holds_up_no_other() {
        let backlog = Backlog::default();
        backlog.push("aside", Priority::Aside);
        backlog.push("again", Priority::SecondTry);
        backlog.push("new", Priority::First);

        let next = |()| backlog.pop(|priority| priority != Priority::SecondTry).map(|(id, _)| id);
        assert_eq!([(); 3].map(next), [Some("new".into()), Some("aside".into()), None]);
    }
}
