//! The buckets that wait to be minimized.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::Duration;

use super::sync::lock;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Priority {
    /// It goes before more fuzzing, so that a campaign which is cut short leaves findings that can be used.
    First,
    /// Its first try was cut short. This and the next get only spare time.
    SecondTry,
    /// No pass that the campaign is aimed at is to blame, or it is slow to minimize.
    Aside,
}

#[derive(Default)]
pub(super) struct Backlog(Mutex<Waiting>);

#[derive(Default)]
struct Waiting {
    buckets: VecDeque<(String, Priority)>,
    spare_time_spent: Duration,
}

impl Backlog {
    pub(super) fn push(&self, id: &str, priority: Priority) {
        lock(&self.0).buckets.push_back((id.to_owned(), priority));
    }

    /// The most urgent, given all the spare time that there has been.
    pub(super) fn pop(&self, spare_time: Duration) -> Option<(String, Priority)> {
        let mut waiting = lock(&self.0);
        let (position, &(_, priority)) =
            waiting.buckets.iter().enumerate().min_by_key(|(_, (_, priority))| *priority)?;
        (priority == Priority::First || waiting.spare_time_spent <= spare_time).then_some(())?;
        waiting.buckets.remove(position)
    }

    pub(super) fn charge(&self, priority: Priority, time: Duration) {
        if priority != Priority::First {
            lock(&self.0).spare_time_spent += time;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_finding_goes_first_and_the_others_wait_for_spare_time() {
        let (backlog, second) = (Backlog::default(), Duration::from_secs(1));
        backlog.push("aside", Priority::Aside);
        backlog.push("new", Priority::First);
        backlog.charge(Priority::SecondTry, second * 2);
        let next = |spare| backlog.pop(spare).map(|(id, _)| id);
        assert_eq!([next(second), next(second), next(second * 2)], [Some("new".into()), None, Some("aside".into())]);
    }
}
