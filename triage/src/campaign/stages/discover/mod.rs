//! Programs for what no seed shows: other ops, and other cases of enums.
//!
//! Ops are known from the user's `.td` files, or only by the names in the tool's own. Either way a draft of a program
//! is changed as the verifier's complaints ask, until the target accepts it.

mod agenda;
mod ask;
mod cases;
mod draft;
mod example;
mod guess;
mod names;
mod repair;
mod search;
mod sketch;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;

use super::{Queues, Stage, State};
use crate::campaign::corpus::features::Describer;
use crate::campaign::sync::lock;
use agenda::{Priority, Topic};
pub(super) use names::names_in;
use search::Search;
pub(super) use vocabulary::Vocabulary;

/// Beside the other stages. The topic at hand sets a lower limit.
pub(in crate::campaign) const WEIGHT: f32 = 2.0;

#[derive(Default)]
pub(in crate::campaign) struct Discover {
    describer: Describer,
    work: Option<(Priority, Work)>,
    spent: Duration,
}

enum Work {
    Ops(Box<Search>),
    Cases(Vec<cases::Site>),
}

impl Stage for Discover {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        // The seeds come first: they show what types look like, and which ops need no search.
        if !state.packer.packs() || !lock(&state.sources).is_empty() {
            return Ok(false);
        }
        let start = state.campaign.now();
        if self.work.is_none() {
            self.work = agenda::next(state, rng).map(|(priority, topic)| match topic {
                Topic::Ops(dialect, ops) => (priority, Work::Ops(Box::new(Search::new(state, dialect, ops, priority)))),
                Topic::Cases(sites) => (priority, Work::Cases(sites)),
            });
        }
        let has_time = |priority: Priority| self.spent <= state.campaign.now().mul_f64(priority.share());
        let Some((priority, work)) = self.work.as_mut().filter(|(priority, _)| has_time(*priority)) else {
            return Ok(false);
        };
        let (is_free, mut asker) = (*priority == Priority::Declared, ask::Asker::new(state, &mut self.describer));
        let goes_on = match work {
            Work::Ops(search) => search.step(&mut asker, rng),
            Work::Cases(sites) => cases::vary(sites, &mut asker, rng).map(|()| false),
        };
        if !is_free {
            self.spent += (state.campaign.now() - start).saturating_sub(asker.reporting);
        }
        self.work.take_if(|_| !matches!(goes_on, Ok(true)));
        goes_on.map(|_| true)
    }
}

fn dialect(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// Letters and digits in lower case, so that `AddIOp`, `add_i` and "add I" compare.
fn squeezed(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}
