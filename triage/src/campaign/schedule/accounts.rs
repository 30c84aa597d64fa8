//! What each pass and transform has cost and found. Its time follows what it has found.

use crate::campaign::tuning::TUNING;

#[derive(Default)]
pub(super) struct Accounts(Vec<Account>);

struct Account {
    /// Small for a pass that the user did not come for.
    weight: f32,
    /// In new sites.
    found: f32,
    seconds: f32,
    /// Counted on from the size of its first batch.
    programs: usize,
}

impl Accounts {
    pub(super) fn open(&mut self, weight: f32, first_batch: usize) {
        self.0.push(Account { weight, found: TUNING.pass_credit, seconds: 0.0, programs: first_batch });
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn merit(&self, model: usize) -> f32 {
        self.0.get(model).map_or(0.0, |account| account.weight * account.found)
    }

    /// The one that has had least time for its merit and for the programs that wait for it. Among equals, the first
    /// after `start`.
    pub(super) fn next(&self, start: usize, backlog: impl Fn(usize) -> usize) -> usize {
        let had = |model: usize| {
            let batches = 1.0 + backlog(model) as f32 / TUNING.batch_programs as f32;
            ((self.0[model].seconds + TUNING.seconds_a_run as f32) / (self.merit(model) * batches), model)
        };
        let order = (0..self.len()).map(|offset| (start + offset) % self.len());
        order.map(had).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |(_, model)| model)
    }

    /// Some of a project's passes take a thousand times as long as others.
    pub(super) fn batch_size(&self, model: usize) -> usize {
        let Account { seconds, programs, .. } = self.0[model];
        let fitting = programs as f32 * TUNING.seconds_a_turn / (seconds + TUNING.seconds_a_turn);
        (fitting as usize).clamp(1, TUNING.batch_programs)
    }

    pub(super) fn credit(&mut self, model: usize, sites: f32) {
        self.0[model].found += sites;
    }

    /// The seconds may be negative, where more was charged beforehand than it took.
    pub(super) fn charge(&mut self, model: usize, programs: usize, seconds: f32) {
        let account = &mut self.0[model];
        (account.programs, account.seconds) = (account.programs + programs, (account.seconds + seconds).max(0.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_follows_what_was_found_and_what_waits_and_another_shards_pass_comes_last() {
        let mut accounts = Accounts::default();
        [0.002, 1.0, 1.0, 1.0].into_iter().for_each(|weight| accounts.open(weight, 1));
        accounts.credit(2, 3.0 * TUNING.pass_credit);
        let mut turns = [0; 4];
        for turn in 0..140 {
            let model = accounts.next(turn, |model| if model == 3 { TUNING.batch_programs } else { 0 });
            accounts.charge(model, 1, TUNING.seconds_a_run as f32);
            turns[model] += 1;
        }
        assert_eq!(turns, [0, 20, 80, 40]);
    }

    #[test]
    fn a_quick_pass_gets_ever_larger_batches_and_a_slow_one_single_programs() {
        let mut accounts = Accounts::default();
        (0..2).for_each(|_| accounts.open(1.0, 4));
        for (model, seconds) in [(0, 1e-4), (1, 0.5)].repeat(8) {
            let size = accounts.batch_size(model);
            accounts.charge(model, size, size as f32 * seconds);
        }
        assert_eq!([accounts.batch_size(0), accounts.batch_size(1)], [TUNING.batch_programs, 1]);
    }
}
