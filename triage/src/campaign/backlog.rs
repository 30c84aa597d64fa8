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

    /// The most urgent, if it is at least as urgent as `lowest`.
    pub(super) fn pop(&self, lowest: Priority) -> Option<(String, Priority)> {
        let mut waiting = lock(&self.0);
        let (position, &(_, priority)) = waiting.iter().enumerate().min_by_key(|(_, (_, priority))| *priority)?;
        (priority <= lowest).then_some(())?;
        waiting.remove(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_finding_goes_first_and_the_others_wait_for_spare_time() {
        let backlog = Backlog::default();
        backlog.push("aside", Priority::Aside);
        backlog.push("new", Priority::First);

        let next = |lowest| backlog.pop(lowest).map(|(id, _)| id);
        assert_eq!(
            [Priority::First, Priority::SecondTry, Priority::Aside].map(next),
            [Some("new".into()), None, Some("aside".into())]
        );
    }
}
