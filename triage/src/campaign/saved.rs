//! What a campaign leaves in the store for the next one on the same tool.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::corpus::Testcase;
use super::feedback::{CommonModel, LearnedPass, Models, Refusals};
use super::limits::TESTCASES_A_SAVE;
use super::sync::{lock, read};
use crate::store::Workspace;
use crate::tool::PassInfo;

/// The number changes with the form of the file, and with the meaning of a feature's hash.
const LEARNED: &str = "learned-3";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Learned {
    /// What the tool's `--version` printed.
    version: String,
    common: CommonModel,
    refusals: Refusals,
    passes: BTreeMap<String, LearnedPass>,
}

impl Learned {
    pub(super) fn into_models(self, passes: &[PassInfo], dialects: &[String]) -> Models {
        Models::new(passes.iter().map(|pass| &*pass.name), dialects, self.passes, self.common, self.refusals)
    }
}

pub(super) struct SavedState {
    workspace: Workspace,
    version: String,
    /// With each one's worth.
    unsaved: Mutex<Vec<(f32, Arc<Testcase>)>>,
    /// Stored programs that show nothing which others do not.
    redundant: Mutex<Vec<String>>,
}

impl SavedState {
    pub(super) fn new(workspace: Workspace, version: &str) -> Self {
        Self { workspace, version: version.to_owned(), unsaved: Mutex::default(), redundant: Mutex::default() }
    }

    /// `None` for another version of the tool, whose bugs and syntax may differ.
    pub(super) fn learned(&self) -> Option<Learned> {
        let learned: Learned = serde_json::from_slice(&self.workspace.cached(LEARNED)?).ok()?;
        (learned.version == self.version).then_some(learned)
    }

    /// Largest first. The last is read first, so that the small ones make the large redundant.
    pub(super) fn corpus(&self) -> Result<Vec<String>> {
        let mut corpus = self.workspace.corpus()?;
        corpus.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Ok(corpus)
    }

    pub(super) fn offer(&self, program: &Arc<Testcase>, new_features: usize) {
        let mut unsaved = lock(&self.unsaved);
        unsaved.push((new_features as f32 / program.text.len() as f32, Arc::clone(program)));
        if unsaved.len() >= 2 * TESTCASES_A_SAVE {
            keep_the_best(&mut unsaved);
        }
    }

    pub(super) fn forget(&self, program: &Testcase) {
        lock(&self.redundant).push(program.text.clone());
    }

    pub(super) fn save(&self, models: &Models) -> Result<()> {
        let mut unsaved = std::mem::take(&mut *lock(&self.unsaved));
        keep_the_best(&mut unsaved);
        let texts: Vec<_> = unsaved.iter().map(|(_, program)| program.text.clone()).collect();
        self.workspace.change_corpus(&texts, &std::mem::take(&mut *lock(&self.redundant)))?;
        // What is known of passes that were not fuzzed this time stays.
        let mut passes = self.learned().unwrap_or_default().passes;
        passes.extend(models.learned());
        let common = read(&models.common).clone();
        let refusals = lock(&models.refusals).clone();
        let learned = Learned { version: self.version.clone(), common, refusals, passes };
        self.workspace.cache(LEARNED, &serde_json::to_vec(&learned)?)
    }
}

fn keep_the_best(programs: &mut Vec<(f32, Arc<Testcase>)>) {
    programs.sort_by(|a, b| b.0.total_cmp(&a.0));
    programs.truncate(TESTCASES_A_SAVE);
}
