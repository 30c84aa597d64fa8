//! The work on a translator's importer of LLVM IR: the user's files, what the translator itself writes, and mutants.

use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;
use lazy_regex::regex;
use rustc_hash::FxHashSet;
use shakedown_fuzz::llvm_ir::mutate;

use super::translate::run_all;
use super::{Queues, Stage, State};
use crate::campaign::corpus::features::{Key, OpKey, key};
use crate::campaign::seeds;
use crate::campaign::sync::read;
use crate::tool::IMPORT_LLVM;
use crate::tool::flags::flag_name;
use crate::tool::pack::split;

const PROGRAMS_A_RUN: usize = 48;
const MOST_PARENTS: usize = 4000;
const MOST_BYTES: usize = 16 << 10;
/// One step in so many starts from the corpus of MLIR.
const EXPORT_EVERY: u8 = 6;

#[derive(Default)]
pub(in crate::campaign) struct Import {
    /// `None` until the first step.
    files: Option<Vec<PathBuf>>,
    waiting: Vec<String>,
    parents: Vec<String>,
    /// Pairs of neighbouring words in the parents.
    seen: FxHashSet<Key>,
}

impl Stage for Import {
    fn step(&mut self, state: &State<'_>, _: &mut Queues, rng: &mut Rng) -> Result<bool> {
        let campaign = state.campaign;
        let is_import = |pass: &crate::tool::PassInfo| pass.name == flag_name(IMPORT_LLVM);
        let Some(position) = campaign.scope.passes.iter().position(is_import) else { return Ok(false) };
        let is_seed = self.refill(state, rng)?;
        let mut texts = self.waiting.split_off(self.waiting.len().saturating_sub(PROGRAMS_A_RUN));
        if texts.is_empty() {
            return Ok(false);
        }
        let accepted = run_all(state, position, vec![IMPORT_LLVM.to_owned()], &texts)?;
        self.waiting.extend(texts.drain(accepted.len()..).filter(|_| !accepted.is_empty()));
        campaign.tally.seeds().accepted += accepted.iter().filter(|&&it| it && is_seed).count() as u64;
        for (text, _) in texts.into_iter().zip(accepted).filter(|(_, is_accepted)| *is_accepted) {
            let words = Vec::from_iter(regex!(r"(?:^|[ (\[<])([a-z][\w.]*|@llvm[\w.]*)").captures_iter(&text));
            let before = self.seen.len();
            self.seen.extend(words.windows(2).map(|pair| key((&pair[0][1], &pair[1][1]))));
            if self.seen.len() > before && text.len() <= MOST_BYTES {
                if self.parents.len() == MOST_PARENTS {
                    self.parents.swap_remove(rng.usize(..MOST_PARENTS));
                }
                self.parents.push(text);
            }
        }
        Ok(true)
    }
}

impl Import {
    /// Whether what waits is the user's.
    fn refill(&mut self, state: &State<'_>, rng: &mut Rng) -> Result<bool> {
        let campaign = state.campaign;
        let files = self.files.get_or_insert_with(|| seeds::llvm_ir_files(&campaign.settings.seeds));
        if !self.waiting.is_empty() {
            return Ok(false);
        }
        if let Some(file) = files.pop() {
            match seeds::read(&campaign.target, &file) {
                Ok(text) => self.waiting.extend(split::parts(&text, None).map(without_comments)),
                Err(_) => campaign.tally.seeds().refuse("the file cannot be read", &file),
            }
            return Ok(true);
        }
        if self.parents.is_empty() || rng.u8(..EXPORT_EVERY) == 0 {
            let corpus = read(&state.corpus);
            let programs =
                Vec::from_iter((0..PROGRAMS_A_RUN).filter_map(|_| corpus.with(OpKey::of("llvm.func"), rng).cloned()));
            drop(corpus);
            let texts = Vec::from_iter(programs.iter().map(|program| &*program.text));
            let runs = split::run_all(&campaign.target, &texts, &["--mlir-to-llvmir"], &state.packer.options(1))?;
            self.waiting.extend(runs.iter().filter_map(|run| run.output()).map(without_comments));
        }
        for _ in 0..PROGRAMS_A_RUN {
            let pair = rng.choice(&self.parents).zip(rng.choice(&self.parents));
            self.waiting.extend(pair.and_then(|(parent, donor)| mutate(parent, donor, rng)));
        }
        Ok(false)
    }
}

fn without_comments(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with(';'));
    lines.flat_map(|line| [line, "\n"]).collect()
}
