//! How much of the target a campaign has reached, over time, and which patterns its named passes have entered.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::sync::lock;
use crate::exec::Run;
use crate::exec::coverage::{Block, Coverage, EntryKind};
use crate::replay;
use crate::store::{CoverageSample, Workspace};
use crate::tool::{Kind, Target};

/// A sample is taken each time that the campaign has run this much longer, and at most one a second.
const SAMPLE_GROWTH: f64 = 1.02;

pub(super) struct CoverageObserver {
    coverage: Arc<Coverage>,
    samples: Mutex<Vec<CoverageSample>>,
    patterns: Mutex<Patterns>,
}

#[derive(Default)]
struct Patterns {
    /// By their first blocks.
    unentered: FxHashMap<Block, String>,
    entered: Vec<String>,
    has_symbols: bool,
}

pub(crate) struct CoverageOutcome {
    pub(crate) blocks: usize,
    pub(crate) total: usize,
    /// Those that the named passes entered. `None` if none were named, or the build has no symbols for patterns.
    pub(crate) patterns: Option<Vec<String>>,
}

impl CoverageObserver {
    /// `None` where the target cannot be observed.
    pub(super) fn start(target: &Target, follows_patterns: bool) -> Result<Option<Self>> {
        let observed = match target.kind() {
            Kind::Compiler => {
                Err("a driver would spend much of a campaign on the breakpoints of its first compile".into())
            }
            _ => target.executor().observe_coverage()?,
        };
        let Ok(coverage) = observed.inspect_err(|why| tracing::info!("coverage is not measured: {why}")) else {
            return Ok(None);
        };
        let mut patterns = Patterns::default();
        let entries = if follows_patterns { coverage.entry_points() } else { Vec::new() };
        // Passes are local classes, as most patterns are. A stripped build names only the few that it exports.
        patterns.has_symbols = entries.iter().any(|it| it.kind == EntryKind::Pass && it.name.contains("Canonicalizer"));
        for entry in entries.into_iter().filter(|entry| entry.kind == EntryKind::Pattern && !entry.is_entered) {
            patterns.unentered.extend(entry.blocks.iter().map(|&block| (block, entry.name.clone())));
        }
        Ok(Some(Self { coverage, samples: Mutex::default(), patterns: Mutex::new(patterns) }))
    }

    pub(super) fn blocks(&self) -> usize {
        self.coverage.blocks()
    }

    /// For `shakedown coverage`.
    pub(super) fn save(&self, workspace: &Workspace) -> Result<()> {
        replay::coverage::save(&self.coverage, workspace)
    }

    pub(super) fn sample(&self, elapsed: Duration, programs: u64) {
        let mut samples = lock(&self.samples);
        if elapsed.as_secs() as f64 > samples.last().map_or(0.0, |last| last.seconds as f64 * SAMPLE_GROWTH) {
            samples.push(self.now(elapsed, programs));
        }
    }

    /// The samples so far, and the present.
    pub(super) fn series(&self, elapsed: Duration, programs: u64) -> Vec<CoverageSample> {
        let samples = lock(&self.samples);
        let earlier = samples.iter().filter(|sample| sample.seconds < elapsed.as_secs());
        earlier.copied().chain([self.now(elapsed, programs)]).collect()
    }

    fn now(&self, elapsed: Duration, programs: u64) -> CoverageSample {
        let (blocks, total) = (self.blocks() as u64, self.coverage.total() as u64);
        CoverageSample { seconds: elapsed.as_secs(), programs, blocks, total }
    }

    /// Notes the patterns that a run of the fuzzed passes has entered.
    pub(super) fn observe(&self, run: &Run) {
        let Patterns { unentered, entered, .. } = &mut *lock(&self.patterns);
        if !unentered.is_empty() {
            entered.extend(run.new_blocks.iter().flat_map(|new| &new.blocks).filter_map(|it| unentered.remove(it)));
        }
    }

    /// A reduction runs other passes too. The patterns that it entered must show again if a named pass enters them.
    pub(super) fn forget_other_patterns(&self) {
        self.coverage.forget(&lock(&self.patterns).unentered.keys().copied().collect::<Vec<_>>());
    }

    pub(super) fn outcome(&self) -> CoverageOutcome {
        let patterns = lock(&self.patterns);
        let mut entered = patterns.entered.clone();
        entered.sort();
        entered.dedup();
        CoverageOutcome {
            blocks: self.blocks(),
            total: self.coverage.total(),
            patterns: patterns.has_symbols.then_some(entered),
        }
    }
}
