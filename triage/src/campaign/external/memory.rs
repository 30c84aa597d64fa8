//! What a campaign leaves in the store for the next one on the same tool.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::arm::{Common, Lessons};
use super::breed::Refusals;
use super::program::Program;
use super::{Shared, read};
use crate::campaign::{Campaign, lock};
use crate::store::Workspace;

/// The number changes with the meaning of a feature's hash.
const LEARNED: &str = "learned-1";
/// Each save keeps the programs that showed most that was new, for their size.
const PROGRAMS_A_SAVE: usize = 2000;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Learned {
    /// What the tool's `--version` printed.
    version: String,
    pub(super) common: Common,
    pub(super) refusals: Refusals,
    pub(super) passes: BTreeMap<String, Lessons>,
}

pub(super) struct Memory {
    workspace: Workspace,
    /// With each one's worth.
    unsaved: Mutex<Vec<(f32, Arc<Program>)>>,
    /// Stored programs that show nothing which others do not.
    redundant: Mutex<Vec<String>>,
}

impl Memory {
    pub(super) fn open(campaign: &Campaign) -> Self {
        let name = campaign.target.name().rsplit('/').next().unwrap_or_default();
        Self { workspace: campaign.store.workspace(name), unsaved: Mutex::default(), redundant: Mutex::default() }
    }

    /// `None` for another version of the tool, whose bugs and syntax may differ.
    pub(super) fn learned(&self, version: &str) -> Option<Learned> {
        serde_json::from_slice(&self.workspace.cached(LEARNED)?)
            .ok()
            .filter(|learned: &Learned| learned.version == version)
    }

    /// Largest first. The last is read first, so that the small ones make the large redundant.
    pub(super) fn corpus(&self) -> Result<Vec<String>> {
        let mut corpus = self.workspace.corpus()?;
        corpus.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Ok(corpus)
    }

    pub(super) fn offer(&self, program: &Arc<Program>, new_features: usize) {
        let mut unsaved = lock(&self.unsaved);
        unsaved.push((new_features as f32 / program.text.len() as f32, Arc::clone(program)));
        if unsaved.len() >= 2 * PROGRAMS_A_SAVE {
            keep_the_best(&mut unsaved);
        }
    }

    pub(super) fn forget(&self, program: &Program) {
        lock(&self.redundant).push(program.text.clone());
    }

    pub(super) fn save(&self, shared: &Shared<'_>) -> Result<()> {
        let mut unsaved = std::mem::take(&mut *lock(&self.unsaved));
        keep_the_best(&mut unsaved);
        let texts: Vec<_> = unsaved.iter().map(|(_, program)| program.text.clone()).collect();
        self.workspace.change_corpus(&texts, &std::mem::take(&mut *lock(&self.redundant)))?;
        let version = shared.campaign.target.version();
        // Passes that were not fuzzed this time keep their lessons.
        let mut passes = self.learned(version).unwrap_or_default().passes;
        for (position, pass) in shared.tool.passes.iter().enumerate() {
            passes.insert(pass.name.clone(), shared.planner.arm(position).lessons.clone());
        }
        let common = read(&shared.planner.common).clone();
        let refusals = lock(&shared.refusals).clone();
        self.workspace
            .cache(LEARNED, &serde_json::to_vec(&Learned { version: version.to_owned(), common, refusals, passes })?)
    }
}

fn keep_the_best(programs: &mut Vec<(f32, Arc<Program>)>) {
    programs.sort_by(|a, b| b.0.total_cmp(&a.0));
    programs.truncate(PROGRAMS_A_SAVE);
}
