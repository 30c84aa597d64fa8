//! What the stages of all workers share.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, RwLock};

use anyhow::Result;
use fastrand::Rng;
use shakedown_fuzz::domain::vocabulary;
use shakedown_fuzz::oracle::{Baseline, keeps_meaning, observable};
use shakedown_ir::{Module, Op};

use super::confirm::Confirmer;
use super::discover::Vocabulary;
use super::samples::Samples;
use super::translations::{Translations, is_lowering};
use super::unread::Unread;
use crate::campaign::context::Campaign;
use crate::campaign::corpus::features::{Describer, Feature, Key, OpKey, key};
use crate::campaign::corpus::script::{self, Script};
use crate::campaign::corpus::{Corpus, Dialects, Exemplars, HintId, Origin, Sweeps, Testcase};
use crate::campaign::feedback::{
    Avoidance, CommonModel, Counts, Feedback, Models, NewCoverage, Outcomes, PassModel, UnenteredPatterns,
};
use crate::campaign::known::ObservedFailure;
use crate::campaign::saved::SavedState;
use crate::campaign::schedule::Scheduler;
use crate::campaign::sync::{lock, read, write};
use crate::campaign::technique::Technique;
use crate::campaign::tuning::TUNING;
use crate::exec::is_confined;
use crate::issue::scripts_unsafe_pass;
use crate::project::{self, GENERAL_PASSES};
use crate::tool::pack::{NestedPass, Packer, parse};
use crate::verdict::Oracle;

/// Locks are taken in the order of the fields.
pub(crate) struct State<'c> {
    pub(in crate::campaign) campaign: &'c Campaign,
    pub(in crate::campaign) packer: Packer<'c>,
    pub(super) sources: Mutex<Vec<Unread>>,
    /// How many workers hold seeds that they have yet to admit.
    pub(super) seed_readers: AtomicUsize,
    pub(super) has_read_seeds: AtomicBool,
    /// Programs share them.
    vocabularies: Mutex<HashSet<Arc<project::Vocabulary>>>,
    pub(in crate::campaign) corpus: RwLock<Corpus>,
    pub(in crate::campaign) dialects: RwLock<Dialects>,
    pub(in crate::campaign) sweeps: Mutex<Sweeps>,
    pub(in crate::campaign) exemplars: Mutex<Exemplars>,
    pub(super) vocabulary: Mutex<Vocabulary>,
    pub(in crate::campaign) models: Models,
    unentered: UnenteredPatterns,
    pub(in crate::campaign) feedbacks: Vec<Box<dyn Feedback + 'c>>,
    pub(in crate::campaign) scheduler: Scheduler<'c>,
    pub(super) translations: Translations,
    pub(in crate::campaign) confirmer: Confirmer<'c>,
    pub(in crate::campaign) samples: Samples,
    pub(in crate::campaign) saved: SavedState,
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
        if settings.uses(Technique::CoverageFeedback) {
            feedbacks.push(Box::new(NewCoverage));
        }
        let (help, may_pack) = (scope.reader.help()?, settings.uses(Technique::Packing));
        let packer = if target.is_opt() {
            Packer::new(target, scope.passes.clone(), &scope.fixed.options, may_pack)?
        } else {
            let lowerings = help.passes.iter().filter(|pass| is_lowering(&pass.name));
            Packer::new(&scope.reader, lowerings.cloned().collect(), &[], may_pack)?
        };
        let fixed = scope.fixed.passes.iter().filter_map(|(call, anchors)| {
            let usual = packer.nested(packer.passes.iter().position(|pass| pass.name == call.name)?, call.clone());
            Some(NestedPass { anchors: anchors.clone().unwrap_or(usual.anchors), ..usual })
        });
        Ok(Self {
            sources: Mutex::new(Unread::all(campaign, &saved.corpus()?, learned.is_some())),
            seed_readers: AtomicUsize::new(0),
            has_read_seeds: AtomicBool::new(false),
            vocabularies: Mutex::default(),
            corpus: RwLock::default(),
            dialects: RwLock::new(Dialects::new(&help.dialects, scope.project.dialects())),
            sweeps: Mutex::default(),
            exemplars: Mutex::default(),
            vocabulary: Mutex::default(),
            models: learned.unwrap_or_default().into_models(&packer.passes, &help.dialects),
            scheduler: Scheduler::new(campaign, &packer, fixed.collect()),
            translations: Translations::new(if target.is_opt() { &[] } else { &scope.passes }),
            confirmer: Confirmer::new(campaign),
            unentered: UnenteredPatterns::new(
                target.executor().coverage().filter(|_| settings.uses(Technique::Patterns)),
            ),
            samples: Samples::default(),
            packer,
            feedbacks,
            campaign,
            saved,
        })
    }

    pub(in crate::campaign) fn uses(&self, technique: Technique) -> bool {
        self.campaign.settings.uses(technique)
    }

    pub(in crate::campaign) fn watches(&self, oracle: Oracle) -> bool {
        self.campaign.settings.watches(oracle)
    }

    /// Only programs that can be interpreted are of any use.
    pub(in crate::campaign) fn wants_only_wrong_code(&self) -> bool {
        self.campaign.settings.oracles == Oracle::WrongCode && !self.campaign.scope.project.is_downstream()
    }

    /// Every program that a pass may get is made here. `None` for one that cannot be packed, or must not run.
    pub(in crate::campaign) fn testcase(
        &self,
        module: Module,
        features: Box<[Feature]>,
        hints: &Arc<[HintId]>,
        origin: Origin,
    ) -> Option<Testcase> {
        let project = &self.campaign.scope.project;
        let (mut is_unusual, mut words) = (false, Arc::default());
        if project.is_downstream() {
            is_unusual = read(&self.campaign.domains).oddity(project, &module).is_some();
            let has_own_op = module.walk().any(|op| project.owns_dialect(op.dialect()));
            let is_lucky = key(&features) as f32 / Key::MAX as f32 <= TUNING.exploration;
            (!is_unusual || has_own_op && (is_lucky || !origin.is_candidate())).then_some(())?;
            let (own, mut known) = (vocabulary(&module), lock(&self.vocabularies));
            words = known.get(&own).cloned().unwrap_or_else(|| Arc::new(own));
            known.insert(Arc::clone(&words));
        }
        let text = self.write(module)?;
        if origin == Origin::Seed {
            write(&self.dialects).note_seed(&text);
        }
        let mut program =
            read(&self.dialects).allow(&text).then(|| Testcase::new(text, features, Arc::clone(hints), origin))?;
        (program.is_unusual, program.vocabulary) = (is_unusual, words);
        Some(program)
    }

    /// Whether the project's tests have shown all that they can of what is realistic.
    pub(in crate::campaign) fn has_read_seeds(&self) -> bool {
        self.has_read_seeds.load(Relaxed)
    }

    /// Whether a project's tests or pipelines give the first of `passes` programs like this one. On MLIR itself, and
    /// with no tests, every program is.
    pub(in crate::campaign) fn is_realistic(&self, program: &Testcase, passes: &[NestedPass]) -> bool {
        let first = passes.iter().find(|pass| !GENERAL_PASSES.contains(&&*pass.call.name));
        !self.campaign.scope.project.is_downstream()
            || !program.is_unusual
                && first.is_none_or(|it| read(&self.campaign.domains).takes(&it.call.name, &program.vocabulary))
    }

    /// One of `ops`, the likelier the more the pass of this model rewrites it.
    pub(in crate::campaign) fn rewritten_op<'m>(
        &self,
        model: usize,
        ops: impl Iterator<Item = Op<'m>>,
        rng: &mut Rng,
    ) -> Option<Op<'m>> {
        let (common, model) = (read(&self.models.common), self.models.pass(model));
        let own = |op: Op<'_>| f32::from(self.campaign.scope.project.owns_dialect(op.dialect()));
        let weight = |op: Op<'_>| TUNING.exploration + own(op) + model.interest(OpKey::of(op.name()), &common);
        // The greatest of these draws falls to each op in proportion to its weight.
        ops.map(|op| (op, rng.f32().ln() / weight(op))).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(op, _)| op)
    }

    fn write(&self, module: Module) -> Option<String> {
        self.packer.syntax.write(module).filter(|text| is_confined() || !scripts_unsafe_pass(text))
    }

    /// How much of the time for changing programs an op deserves.
    pub(in crate::campaign) fn worth(&self, op: OpKey, dialects: &Dialects, common: &CommonModel) -> f32 {
        let unentered = (1.0 + self.unentered.on(op) as f32).cbrt();
        unentered
            * match self.campaign.scope.is_aimed {
                true => self.models.most_interest(op, common).powi(2),
                false => dialects.weight(op) * (TUNING.vague_interest + common.effects.rate(op)),
            }
    }

    /// Gives the scheduler the transforms of an accepted program that are wanted. Each joins the corpus too, where
    /// mutation varies and chains it.
    pub(in crate::campaign) fn add_scripts(
        &self,
        module: &Module,
        is_wanted: impl Fn(&str) -> bool,
        origin: Origin,
        rng: &mut Rng,
    ) {
        let slices = if self.scheduler.runs_scripts() { script::slices(module, is_wanted) } else { Vec::new() };
        let is_test = matches!(origin, Origin::Seed | Origin::BuiltIn);
        let payload = (is_test && !slices.is_empty()).then(|| script::payload(module)).flatten();
        let mut describer = Describer::default();
        for slice in slices.into_iter().filter(|it| !self.wants_only_wrong_code() || keeps_meaning(&it.module)) {
            let features = describer.features(&slice.module);
            let likely_ops = if is_test { slice.likely_ops(payload.as_ref()) } else { Vec::new() };
            let likely_ops = Vec::from_iter(likely_ops.into_iter().map(OpKey::of));
            if is_test
                && let Some(alone) = self.testcase(slice.module.clone(), features.clone(), &Arc::default(), origin)
            {
                write(&self.corpus).add(&Arc::new(alone), rng);
            }
            if let Some(script) = Script::new(slice.module, |module| self.write(module)) {
                self.scheduler.add_script(&slice.name, (script, features), &likely_ops, &self.models, rng);
            }
        }
    }

    /// A program that takes the place of `parent`, and has much the same ops.
    pub(in crate::campaign) fn variant(&self, parent: &Testcase, module: Module) -> Option<Arc<Testcase>> {
        Some(Arc::new(parent.with_text(self.write(module)?)))
    }

    /// The form of a program whose results can be compared, if it has one, and what those are.
    pub(in crate::campaign) fn with_baseline(&self, program: &Arc<Testcase>) -> Option<(Arc<Testcase>, Baseline)> {
        let module = parse(&program.text)?;
        let observed = observable(&module);
        let baseline = Some(Baseline::quick(observed.as_ref().unwrap_or(&module))).filter(|it| !it.is_empty())?;
        Some((observed.map_or(Some(Arc::clone(program)), |module| self.variant(program, module))?, baseline))
    }

    /// Adds a testcase that the target has accepted.
    pub(in crate::campaign) fn admit(&self, program: Testcase, rng: &mut Rng) {
        let mut program = Arc::new(program);
        if self.wants_only_wrong_code() {
            let Some((observed, _)) = self.with_baseline(&program).filter(|_| !self.campaign.is_over()) else { return };
            program = observed;
        }
        let is_counted = program.origin.is_candidate();
        self.campaign.yields.of_program(program.origin, |it| {
            (it.programs, it.accepted) = (it.programs + u64::from(!is_counted), it.accepted + 1);
        });
        if let Origin::Swept(op) = program.origin {
            for &(model, share) in lock(&self.sweeps).accept(op, &program, rng) {
                if rng.f32() < share {
                    self.scheduler.waiting.offer_to(model, &program, rng);
                }
            }
        }
        let mut corpus = write(&self.corpus);
        match program.origin {
            Origin::Stored if corpus.unseen(&program.features).is_empty() => return self.saved.forget(&program),
            Origin::Swept(_) | Origin::Varied | Origin::Grown | Origin::Neighbour
                if corpus.unseen(&program.features).is_empty() =>
            {
                drop(corpus);
                if !matches!(program.origin, Origin::Swept(_))
                    || self.is_new_to_its_test(&program.features, &program.hints)
                {
                    self.scheduler.waiting.offer(&program, rng);
                }
                return;
            }
            _ => {}
        }
        let before = corpus.len();
        let new_features = corpus.add(&program, rng);
        let after = corpus.len();
        drop(corpus);
        self.campaign.corpus_size.store(after, Relaxed);
        if after < before {
            self.scheduler.waiting.forget_retired();
        }
        self.scheduler.waiting.offer(&program, rng);
        self.translations.offer(&program, rng);
        self.save_later(&program, new_features);
    }

    /// Keeps a program that showed something new in `passes`.
    pub(in crate::campaign) fn keep_exemplar(&self, program: &Arc<Testcase>, passes: &[NestedPass]) {
        self.save_later(program, program.features.len());
        let hint = self.uses(Technique::Exemplars).then(|| self.scheduler.waiting.add_pipeline(passes)).flatten();
        if let Some(hint) = hint {
            lock(&self.exemplars).add(passes[0].model, Arc::new(program.with_hints([hint].into())));
        }
    }

    /// Whether a pass of the test that a program descends from has yet to meet one of its features.
    pub(in crate::campaign) fn is_new_to_its_test(&self, features: &[Feature], hints: &[HintId]) -> bool {
        let is_new_to = |model: &PassModel| features.iter().any(|feature| !model.has_met(feature.key));
        hints.iter().any(|hint| is_new_to(&self.models.pass(hint.pass)))
    }

    /// Offers a testcase for the stored corpus, unless a later campaign has it anyway.
    pub(in crate::campaign) fn save_later(&self, program: &Arc<Testcase>, novelty: usize) {
        if novelty > 0 && !matches!(program.origin, Origin::Seed | Origin::BuiltIn | Origin::Stored) {
            self.saved.offer(program, novelty);
        }
    }

    /// Reports a failure of the parser or the verifier, and says whether it is new. Those of a translator's opt tool
    /// are not the target's.
    pub(in crate::campaign) fn report_without_passes(&self, failure: &ObservedFailure, program: &str) -> Result<bool> {
        Ok(self.campaign.target.is_opt() && self.confirmer.report(failure, self.packer.case(program, &[]), true)?)
    }
}
