//! What discovery works on, and in which order.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::cases::Site;
use super::dialect;
use super::names::Names;
use super::search::Search;
use super::vocabulary::Vocabulary;
use crate::tablegen::Declarations;

/// Of a dialect's ops that no pattern names, those that one campaign tries. Most are intrinsics, which passes leave be.
const UNNAMED_OPS_A_DIALECT: usize = 24;
const SITES_A_TOPIC: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// The user asked for it with `--td`.
    Declared,
    /// In a dialect that the campaign favours, and what a pattern rewrites.
    High,
    /// One of those two.
    Low,
    Spare,
}

impl Priority {
    /// Such a topic waits while discovery has had more than this share of a worker's time.
    pub fn share(self) -> f64 {
        match self {
            Self::Declared => 1.0,
            Self::High => 0.04,
            Self::Low => 0.015,
            Self::Spare => 0.005,
        }
    }
}

pub enum Topic {
    /// Patterns are for all of its ops or for none, unless they are declared.
    Ops(Search),
    Cases(Vec<Site>),
}

#[derive(Default)]
pub(super) struct Agenda {
    topics: Vec<Topic>,
    /// How many of the dialects of `.td` files have been taken.
    declared: usize,
}

impl Agenda {
    pub(super) fn add(&mut self, names: &Names, sites: &[Site], rng: &mut Rng) {
        let mut ops = BTreeMap::<_, Vec<String>>::new();
        // A transform op does nothing outside a script.
        for name in names.all.iter().filter(|name| dialect(name) != "transform") {
            ops.entry((dialect(name), names.is_rewritten(name))).or_default().push(name.clone());
        }
        self.topics.extend(ops.into_iter().map(|((dialect, _), ops)| Topic::Ops(Search::new(dialect, ops, false))));
        self.topics.extend(sites.chunks(SITES_A_TOPIC).map(|sites| Topic::Cases(sites.into())));
        rng.shuffle(&mut self.topics);
    }
}

impl Topic {
    fn priority(&self, names: &Names, is_favoured: impl Fn(&str) -> bool) -> Priority {
        let Self::Ops(search) = self else { return Priority::High };
        match search.ops.first().map(|op| (names.is_rewritten(op), is_favoured(op))) {
            Some((true, true)) => Priority::High,
            Some((true, false) | (false, true)) => Priority::Low,
            _ => Priority::Spare,
        }
    }
}

impl Vocabulary {
    /// With an `aim`, only the ops that it accepts are worked on.
    pub fn next_topic(
        &mut self,
        declared: &Declarations,
        is_favoured: impl Fn(&str) -> bool,
        aim: Option<impl Fn(&str) -> bool>,
        rng: &mut Rng,
    ) -> Option<(Priority, Topic)> {
        if let Some((dialect, own)) = declared.iter().nth(self.agenda.declared) {
            self.agenda.declared += 1;
            own.values.iter().for_each(|value| self.ask_about(dialect, value.clone()));
            let search = Search::new(dialect, own.ops.keys().cloned().collect(), true);
            return Some((Priority::Declared, Topic::Ops(search)));
        }
        let topics = &mut self.agenda.topics;
        let (priority, position) = topics.iter().map(|it| it.priority(&self.names, &is_favoured)).zip(0..).min()?;
        let (mut topic, is_on_aim) = (topics.swap_remove(position), |op: &str| aim.as_ref().is_none_or(|aim| aim(op)));
        match &mut topic {
            Topic::Ops(search) => {
                let is_declared = |op: &str| declared.get(dialect(op)).is_some_and(|own| own.ops.contains_key(op));
                search.ops.retain(|op| !is_declared(op) && is_on_aim(op));
                if search.ops.first().is_some_and(|op| !self.names.is_rewritten(op)) && aim.is_none() {
                    rng.shuffle(&mut search.ops);
                    search.most_ops = UNNAMED_OPS_A_DIALECT;
                }
            }
            Topic::Cases(sites) => sites.iter_mut().for_each(|site| site.uses.retain(|(op, _)| is_on_aim(op))),
        }
        Some((priority, topic))
    }
}
