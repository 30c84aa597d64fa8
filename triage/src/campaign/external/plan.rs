//! Which pass goes next, with which programs, options and further passes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use fastrand::Rng;
use shakedown_passes::syntax::{PassCall, Pipeline};

use super::arm::{Arm, Common, Hint, Lessons, OVERHEAD_BYTES, PRICE_OF_RISK, Room, setting_keys};
use super::corpus::Corpus;
use super::features::OpKey;
use super::learn::Leaning;
use super::program::Program;

use super::turns::Turns;
use super::{Shared, read};
use crate::campaign::{Idea, Shard, lock};
use crate::tool::pack::{NestedPass, Packer};

/// Loading the dialects for a batch costs as much as thirty programs.
const ROOM: Room = Room { programs: 120, bytes: 120 << 10 };
const LONGEST_PIPELINE: usize = 10;
/// Lowered outputs become programs of their own, so most pipelines can be one pass that chose its input.
const ANOTHER_PASS: f32 = 0.25;
const MOST_HINTS: usize = 64;
const MOST_WAITING: usize = 4000;
/// A rough guess, which each pass's slowness corrects.
const SECONDS_PER_BYTE: f32 = 1.5e-7;
/// The weight of a pass that belongs to another shard.
const FOREIGN: f32 = 0.002;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct HintId {
    pass: usize,
    position: usize,
}

/// Programs that share a pipeline. Its first pass chose them.
#[derive(Clone)]
pub(super) struct Batch {
    pub(super) stages: Vec<NestedPass>,
    pub(super) programs: Vec<Arc<Program>>,
}

pub(super) struct Planner {
    arms: Vec<Mutex<Arm>>,
    pub(super) common: RwLock<Common>,
    schedule: Mutex<Schedule>,
}

struct Schedule {
    turns: Turns,
    standings: Vec<Standing>,
}

struct Standing {
    ownership: f32,
    /// How much that is new the latest batches held.
    promise: f32,
    /// New bugs, fading with every batch.
    luck: f32,
    slowness: f32,
}

impl Planner {
    pub(super) fn new(
        tool: &Packer<'_>,
        dialects: &[String],
        shard: Shard,
        common: Common,
        mut lessons: impl FnMut(&str) -> Lessons,
    ) -> Self {
        let arm = |name: &str| Mutex::new(Arm::new(Leaning::of(name, dialects), lessons(name)));
        let arms: Vec<_> = tool.passes.iter().map(|pass| &*pass.name).map(arm).collect();
        let ownership = |pass| if shard.owns(pass) { 1.0 } else { FOREIGN };
        let standing = |pass| Standing { ownership: ownership(pass), promise: 1.0, luck: 0.0, slowness: 1.0 };
        let mut turns = Turns::new((0..arms.len()).map(ownership));
        (0..arms.len()).for_each(|pass| turns.charge(pass, 0.01));
        let schedule = Schedule { turns, standings: (0..arms.len()).map(standing).collect() };
        Self { arms, common: RwLock::new(common), schedule: Mutex::new(schedule) }
    }

    /// Take `common` first, if both are needed.
    pub(super) fn arm(&self, pass: usize) -> MutexGuard<'_, Arm> {
        lock(&self.arms[pass])
    }

    /// Charges a pass for a crash or a stall.
    pub(super) fn charge(&self, pass: usize, seconds: f32) {
        lock(&self.schedule).turns.charge(pass, seconds);
    }

    pub(super) fn reward(&self, pass: usize) {
        lock(&self.schedule).standings[pass].luck += 1.0;
    }

    /// A run's time is known only as a whole. Each batch's first pass takes its share of the surprise.
    pub(super) fn time(&self, batches: &[(usize, f32)], seconds: f32) {
        let mut schedule = lock(&self.schedule);
        let expected: Vec<f32> = batches.iter().map(|&(pass, work)| work * schedule.standings[pass].slowness).collect();
        let total: f32 = expected.iter().sum();
        for (&(pass, _), expected) in batches.iter().zip(expected).filter(|_| total > 0.0 && seconds > 0.05) {
            let slowness = &mut schedule.standings[pass].slowness;
            *slowness = (*slowness * (seconds / total).powf(expected / total)).clamp(0.2, 100.0);
        }
    }

    /// Remembers the pipeline of a `RUN:` line, without the passes that are not fuzzed.
    pub(super) fn hint(&self, tool: &Packer<'_>, flags: &[String]) -> Option<HintId> {
        let calls = flags.iter().flat_map(|flag| match flag.trim_start_matches('-').strip_prefix("pass-pipeline=") {
            Some(text) => Pipeline::parse(text).iter().flat_map(Pipeline::passes).cloned().collect(),
            None => Vec::from_iter(PassCall::from_flag(flag).ok()),
        });
        let stage = |mut call: PassCall| {
            let pass = tool.passes.iter().position(|pass| pass.name == call.name)?;
            call.options.retain(|option| tool.passes[pass].has_option(&option.name));
            Some(tool.nested(pass, call))
        };
        let stages: Vec<_> = calls.filter_map(stage).take(LONGEST_PIPELINE).collect();
        let pass = stages.first()?.pass;
        let hints = &mut self.arm(pass).hints;
        let position = hints.iter().position(|hint| hint.stages == stages).unwrap_or(hints.len());
        if position == hints.len() && position < MOST_HINTS {
            hints.push(Hint { stages, waiting: VecDeque::new() });
        }
        (position < MOST_HINTS).then_some(HintId { pass, position })
    }

    /// A queue that seldom has its turn would keep alive the programs that the corpus has dropped.
    pub(super) fn forget_retired(&self) {
        for arm in &self.arms {
            lock(arm).hints.iter_mut().for_each(|hint| hint.waiting.retain(|program| !program.is_retired()));
        }
    }

    /// Queues a new program for the pipelines of its test file.
    pub(super) fn offer(&self, program: &Arc<Program>) {
        for hint in program.hints.iter() {
            let waiting = &mut self.arm(hint.pass).hints[hint.position].waiting;
            if waiting.len() >= MOST_WAITING {
                waiting.pop_front();
            }
            waiting.push_back(Arc::clone(program));
        }
    }
}

impl Batch {
    pub(super) fn part(&self) -> (&[NestedPass], Vec<&str>) {
        (&self.stages, self.programs.iter().map(|program| &*program.text).collect())
    }

    /// The expected seconds for its first `programs`, with a pass of ordinary speed.
    pub(super) fn work(&self, programs: usize) -> f32 {
        let bytes: f32 = self.programs.iter().take(programs).map(|p| OVERHEAD_BYTES + p.text.len() as f32).sum();
        0.005 + bytes * SECONDS_PER_BYTE * (1 + self.stages.len()) as f32 / 2.0
    }
}

impl Shared<'_> {
    pub(super) fn plan(&self, rng: &mut Rng) -> Option<Batch> {
        let (corpus, common) = (read(&self.corpus), read(&self.planner.common));
        let pass = self.next_pass(rng);
        let room = if self.tool.packs() { ROOM } else { Room { programs: 1, ..ROOM } };
        let mut arm = self.planner.arm(pass);
        let (mut batch, gain) = match hinted(&mut arm, &common, room, rng) {
            Some(batch) => (batch, None),
            None => {
                let (programs, gain) = self.programs_for(&mut arm, &corpus, &common, room, rng);
                (Batch { stages: vec![self.stage(pass, &arm, rng)], programs }, Some(gain))
            }
        };
        // A pass that crashes on everything may still have a second bug.
        if batch.programs.is_empty() && gain.is_some() {
            batch.programs.extend(corpus.any(rng).cloned());
        }
        let breadth = arm.lessons.effects.rewritten().filter(|&op| arm.interest(op, &common) > 0.2).count();
        let backlog: usize = arm.hints.iter().map(|hint| hint.waiting.len()).sum();
        let mut present: Vec<OpKey> = arm.lessons.effects.created().collect();
        drop(arm);
        present.extend(
            batch.programs.iter().take(8).flat_map(|program| program.features.iter().step_by(16).map(|f| f.op)),
        );
        if gain.is_some() {
            self.extend(&mut batch.stages, present, &common, rng);
        }
        self.account(&batch, gain, breadth, backlog);
        Some(batch).filter(|batch| !batch.programs.is_empty())
    }

    fn next_pass(&self, rng: &mut Rng) -> usize {
        let mut schedule = lock(&self.planner.schedule);
        let pass = schedule.turns.next(rng.usize(..self.tool.passes.len()));
        // Keeps other workers from taking the same turn.
        schedule.turns.charge(pass, 0.002);
        pass
    }

    fn account(&self, batch: &Batch, gain: Option<f32>, breadth: usize, backlog: usize) {
        let pass = batch.stages[0].pass;
        let Schedule { turns, standings } = &mut *lock(&self.planner.schedule);
        let standing = &mut standings[pass];
        standing.promise = gain.map_or(standing.promise, |gain| (standing.promise + gain) / 2.0);
        standing.luck *= 0.97;
        if self.uses(Idea::Feedback) {
            let reach = (1.0 + breadth as f32).powf(0.3) + (backlog as f32).sqrt() / 10.0;
            turns.set_weight(
                pass,
                standing.ownership * (0.2 + standing.promise.sqrt()) * reach * (1.0 + standing.luck).sqrt(),
            );
        }
        turns.charge(pass, batch.work(usize::MAX) * standing.slowness);
    }

    fn programs_for(
        &self,
        arm: &mut Arm,
        corpus: &Corpus,
        common: &Common,
        mut room: Room,
        rng: &mut Rng,
    ) -> (Vec<Arc<Program>>, f32) {
        if self.uses(Idea::Feedback) {
            return arm.choose(corpus, common, room, rng);
        }
        let any = (0..room.programs).filter_map(|_| corpus.any(rng).filter(|program| arm.dares(program, common, rng)));
        (any.take_while(|program| room.take(program)).cloned().collect(), 1.0)
    }

    /// The pass, often with options, and now and then on each op of the module instead of on the module.
    fn stage(&self, pass: usize, arm: &Arm, rng: &mut Rng) -> NestedPass {
        let info = &self.tool.passes[pass];
        let plain = self.tool.nested(pass, PassCall::new(&info.name));
        let mut stage = plain.clone();
        match rng.u8(..8) {
            _ if !self.uses(Idea::Options) => {}
            0..=3 => stage.call = crate::campaign::schedule::passes::sample(info, rng),
            4..=5 => stage.call = rng.choice(&arm.hints).map_or(stage.call, |hint| hint.stages[0].call.clone()),
            _ => {}
        }
        let is_deep = |anchor: &String| anchor != "any" && anchor != "func.func" && !anchor.ends_with("module");
        if self.tool.packs()
            && (stage.anchors.first().is_some_and(is_deep) && rng.bool()
                || stage.anchors.is_empty() && rng.u8(..24) == 0)
        {
            stage.anchors.insert(0, "any".to_owned());
        }
        let risk = arm.lessons.blame.risk(setting_keys(&stage));
        if rng.f32() * (1.0 + PRICE_OF_RISK * risk * risk) < 1.0 { stage } else { plain }
    }

    /// Adds passes that care about the ops that will be `present`, and that seldom waste a batch.
    fn extend(&self, stages: &mut Vec<NestedPass>, mut present: Vec<OpKey>, common: &Common, rng: &mut Rng) {
        while stages.len() < LONGEST_PIPELINE && rng.f32() < if stages.len() == 1 { ANOTHER_PASS } else { 0.5 } {
            let sample: Vec<OpKey> = (0..12).filter_map(|_| rng.choice(&present).copied()).collect();
            let fitness = |pass: usize| {
                let arm = self.planner.arm(pass);
                let interest: f32 = sample.iter().map(|&op| arm.interest(op, common)).sum();
                (if self.uses(Idea::Feedback) { interest * arm.reliability() } else { 1.0 }, pass)
            };
            let rivals = (0..10).map(|_| fitness(rng.usize(..self.tool.passes.len())));
            let Some((_, pass)) = rivals.max_by(|a, b| a.0.total_cmp(&b.0)) else { return };
            let arm = self.planner.arm(pass);
            stages.push(self.stage(pass, &arm, rng));
            present.extend(arm.lessons.effects.created());
        }
    }
}

fn hinted(arm: &mut Arm, common: &Common, mut room: Room, rng: &mut Rng) -> Option<Batch> {
    let position = (0..arm.hints.len()).max_by_key(|&position| arm.hints[position].waiting.len())?;
    let chance = arm.hints[position].waiting.len() as f32 / 30.0;
    if rng.f32() >= chance.min(0.7) {
        return None;
    }
    let mut programs = Vec::new();
    while let Some(program) = arm.hints[position].waiting.pop_front() {
        if !program.is_retired() && arm.dares(&program, common, rng) {
            arm.send(&program);
            room.take(&program);
            programs.push(program);
        }
        if room.programs == 0 || room.bytes == 0 {
            break;
        }
    }
    Some(Batch { stages: arm.hints[position].stages.clone(), programs })
}
