//! What the stages of all workers share.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, RwLock};

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::oracle::Baseline;
use shakedown_ir::Module;

use super::confirm::Confirmer;
use super::discover::Vocabulary;
use super::seed::Source;
use crate::campaign::context::Campaign;
use crate::campaign::corpus::features::Feature;
use crate::campaign::corpus::{Corpus, HintId, Origin, Testcase};
use crate::campaign::feedback::{Avoidance, Counts, Feedback, Models, Outcomes};
use crate::campaign::saved::SavedState;
use crate::campaign::schedule::Scheduler;
use crate::campaign::settings::Technique;
use crate::campaign::sync::write;
use crate::exec::is_confined;
use crate::issue::scripts_unsafe_pass;
use crate::tool::pack::{Packer, parse};
use crate::verdict::Oracle;

/// Locks are taken in the order of the fields.
pub(crate) struct State<'c> {
    pub(super) campaign: &'c Campaign,
    pub(super) packer: Packer<'c>,
    pub(super) sources: Mutex<Vec<Source>>,
    pub(super) corpus: RwLock<Corpus>,
    pub(super) vocabulary: Mutex<Vocabulary>,
    pub(super) models: Models,
    pub(super) feedbacks: Vec<Box<dyn Feedback + 'c>>,
    pub(super) scheduler: Scheduler<'c>,
    pub(super) confirmer: Confirmer<'c>,
    pub(super) saved: SavedState,
}

impl<'c> State<'c> {
    pub(crate) fn new(campaign: &'c Campaign) -> Result<Self> {
        let Campaign { target, settings, scope, .. } = campaign;
        let saved = SavedState::new(campaign.workspace(), target.version());
        let learned = saved.learned();
        let mut feedbacks: Vec<Box<dyn Feedback>> = vec![Box::new(Outcomes), Box::new(Counts(&campaign.tally))];
        if settings.uses(Technique::Avoidance) {
            feedbacks.push(Box::new(Avoidance));
        }
        Ok(Self {
            packer: Packer::new(target, scope.passes.clone(), settings.uses(Technique::Packing))?,
            sources: Mutex::new(Source::all(campaign, &saved.corpus()?, learned.is_some())),
            corpus: RwLock::default(),
            vocabulary: Mutex::default(),
            models: learned.unwrap_or_default().into_models(&scope.passes, &target.help()?.dialects),
            scheduler: Scheduler::new(settings, scope.passes.len()),
            confirmer: Confirmer::new(campaign),
            feedbacks,
            campaign,
            saved,
        })
    }

    pub(super) fn uses(&self, technique: Technique) -> bool {
        self.campaign.settings.uses(technique)
    }

    pub(super) fn watches(&self, oracle: Oracle) -> bool {
        self.campaign.settings.watches(oracle)
    }

    /// Only programs that can be interpreted are of any use.
    pub(super) fn wants_only_wrong_code(&self) -> bool {
        self.campaign.settings.oracles == Oracle::WrongCode
    }

    /// Every program that a pass may get is made here. `None` for one that cannot be packed, or must not run.
    pub(super) fn testcase(
        &self,
        module: Module,
        features: Box<[Feature]>,
        hints: &Arc<[HintId]>,
        origin: Origin,
    ) -> Option<Testcase> {
        let text = self.packer.syntax.write(module).filter(|text| is_confined() || !scripts_unsafe_pass(text))?;
        Some(Testcase::new(text, features, Arc::clone(hints), origin))
    }

    /// Adds a testcase that the target has accepted.
    pub(super) fn admit(&self, program: Testcase, rng: &mut Rng) {
        let can_be_run = || parse(&program.text).is_some_and(|module| !Baseline::of(&module).is_empty());
        if self.wants_only_wrong_code() && (self.campaign.is_over() || !can_be_run()) {
            return;
        }
        let program = Arc::new(program);
        let mut corpus = write(&self.corpus);
        if program.origin == Origin::Stored && corpus.unseen(&program.features).is_empty() {
            return self.saved.forget(&program);
        }
        let before = corpus.len();
        let new_features = corpus.add(&program, rng);
        let after = corpus.len();
        drop(corpus);
        self.campaign.corpus_size.store(after, Relaxed);
        if after < before {
            self.scheduler.hints.forget_retired();
        }
        self.scheduler.hints.offer(&program);
        if new_features > 0 && !matches!(program.origin, Origin::Seed | Origin::BuiltIn | Origin::Stored) {
            self.saved.offer(&program, new_features);
        }
    }
}
