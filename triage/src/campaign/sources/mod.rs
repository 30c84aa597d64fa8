//! Where new programs come from. Every [`Source`] feeds one queue, the target verifies that in bulk, and each source's
//! share of the time follows its yield.

mod generated;
mod growth;
mod mutants;
mod neighbours;
mod validate;
mod variants;

use anyhow::Result;
use fastrand::Rng;

use super::schedule::Turns;
use super::stages::{Queues, Stage, State};
use super::technique::Technique;
use super::tuning::TUNING;
use super::yields::Part;
use validate::{Candidate, Queue};

trait Source {
    /// As `Origin::source` names it.
    fn name(&self) -> &'static str;

    /// About `wanted` programs, or fewer if little that is new can be made.
    fn make(&mut self, state: &State<'_>, wanted: usize, rng: &mut Rng) -> Vec<Candidate>;
}

pub(super) struct Supply {
    /// Each with its share before anything is known of its yield.
    sources: Vec<(f32, Box<dyn Source>)>,
    turns: Turns,
    queue: Queue,
}

impl Supply {
    pub(super) fn new(state: &State<'_>) -> Self {
        // A program takes a process where the tool cannot pack, and variants come by the hundred.
        let varies = |technique| state.uses(technique) && state.campaign.target.is_opt() && state.packer.packs();
        let is_downstream = state.campaign.scope.project.is_downstream();
        let realistic = if is_downstream { TUNING.realistic_weight } else { 1.0 };
        let all: [(_, _, Box<dyn Source>); _] = [
            (state.uses(Technique::Mutation), 1.0, Box::<mutants::Mutants>::default()),
            (varies(Technique::Sweeps), 1.0, Box::<variants::Sweep>::default()),
            (varies(Technique::Exemplars), 1.0, Box::<variants::Vary>::default()),
            (varies(Technique::Growth), realistic, Box::<growth::Growth>::default()),
            (varies(Technique::Neighbours) && is_downstream, realistic, Box::<neighbours::Neighbours>::default()),
            (state.uses(Technique::Generation), TUNING.generation_weight, Box::<generated::Generated>::default()),
        ];
        let sources: Vec<_> = all.into_iter().filter(|it| it.0).map(|(_, share, source)| (share, source)).collect();
        Self { turns: Turns::new(sources.iter().map(|it| it.0)), sources, queue: Queue::default() }
    }
}

impl Stage for Supply {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let campaign = state.campaign;
        if campaign.scope.project.is_downstream() && !state.has_read_seeds() {
            return Ok(false);
        }
        let factors = campaign.yields.factors(Part::Source, self.sources.iter().map(|(_, source)| source.name()));
        for (turn, factor) in factors.into_iter().enumerate() {
            self.turns.set_weight(turn, self.sources[turn].0 * factor);
        }
        let most = if state.packer.packs() { TUNING.programs_a_run } else { TUNING.few / 2 };
        let (start, wanted) = (campaign.now(), most.saturating_sub(self.queue.len()));
        let turn = self.turns.offer(|turn| {
            let candidates = if wanted > 0 { self.sources[turn].1.make(state, wanted, rng) } else { Vec::new() };
            candidates.iter().for_each(|it| campaign.yields.of_program(it.program.origin, |it| it.programs += 1));
            let has_any = !candidates.is_empty();
            self.queue.extend(candidates);
            has_any
        });
        if self.queue.len() == 0 {
            return Ok(false);
        }
        campaign.count_work(self.queue.len());
        validate::validate(state, &mut self.queue, rng)?;
        if let Some(turn) = turn {
            let seconds = campaign.seconds_since(start);
            campaign.yields.add(Part::Source, self.sources[turn].1.name(), |it| it.seconds += seconds);
            self.turns.charge(turn, seconds as f32);
        }
        Ok(true)
    }
}

/// Calls `family` until there are enough candidates, or it has had its tries.
fn gather(state: &State<'_>, wanted: usize, mut family: impl FnMut() -> Option<Vec<Candidate>>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for _ in 0..wanted.min(TUNING.batch_programs) {
        if candidates.len() >= wanted || state.campaign.is_over() {
            break;
        }
        candidates.extend(family().into_iter().flatten());
    }
    candidates
}
