//! Gives the seeds' ops the cases of enums that no seed gives them.

use crate::mutate::parameter::{dialect_values, tokens};
use anyhow::Result;
use fastrand::Rng;
use indexmap::IndexMap;
use lazy_regex::regex;
use rustc_hash::FxBuildHasher;
use shakedown_ir::Type;

use super::Tool;
use super::ask::{WRONG_CASE, listed_cases, read_values};

const MOST_SITES: usize = 2000;
const MOST_OPS_A_SITE: usize = 32;
const MOST_CASES_AN_OP: usize = 8;

/// A word of a dialect's type or attribute that may be the case of an enum.
#[derive(Clone)]
pub struct Site {
    word: String,
    /// Ops that have it, each with the text of its value before and after the word.
    pub(super) uses: Vec<(String, [String; 2])>,
}

/// By the word and its role.
#[derive(Default)]
pub(super) struct Sites(IndexMap<(String, String), Site, FxBuildHasher>);

impl Sites {
    /// `text` is a type or an attribute of `op`.
    pub(super) fn note(&mut self, op: &str, text: &str) {
        let values: Vec<_> = dialect_values(text).collect();
        for token in tokens(text) {
            let is_word = regex!(r"^[A-Za-z_]\w*$").is_match(token.text) && !text[..token.start].contains('"');
            let is_plain = regex!(r"^[ds]\d+$").is_match(token.text) || text[token.range().end..].starts_with('<');
            if !is_word || is_plain || token.text != "none" && token.text.parse::<Type>().is_ok() {
                continue;
            }
            let Some(value) = values.iter().rfind(|value| value.contains(&token.start)) else { continue };
            let key = (token.role.to_owned(), token.text.to_owned());
            if self.0.len() < MOST_SITES || self.0.contains_key(&key) {
                let site = self.0.entry(key).or_insert_with(|| Site { word: token.text.to_owned(), uses: Vec::new() });
                if site.uses.len() < MOST_OPS_A_SITE && site.uses.iter().all(|(known, _)| known != op) {
                    let around = [&text[value.start..token.start], &text[token.range().end..value.end]];
                    site.uses.push((op.to_owned(), around.map(str::to_owned)));
                }
            }
        }
    }

    /// An op is varied once for each role, whichever of its cases the seeds have.
    pub(super) fn take(&mut self) -> Vec<Site> {
        let mut seen = rustc_hash::FxHashSet::default();
        let sites = std::mem::take(&mut self.0).into_iter().map(|((role, _), mut site)| {
            site.uses.retain(|(op, [before, _])| {
                seen.insert((role.clone(), op.clone(), before.matches([' ', ',']).count()))
            });
            site
        });
        sites.filter(|site| !site.uses.is_empty()).collect()
    }
}

/// A value that an op has in some program, and others to put in its place.
pub struct Replacement {
    pub op: String,
    pub old: String,
    pub new: Vec<String>,
}

pub fn replacements(sites: &[Site], tool: &dyn Tool, rng: &mut Rng) -> Result<Vec<Replacement>> {
    let sites = sites.iter().filter(|site| !site.uses.is_empty());
    let questions = Vec::from_iter(sites.clone().map(|site| site.uses[0].1.join(WRONG_CASE)));
    let mut replacements = Vec::new();
    for (site, answer) in sites.zip(read_values(tool, &questions)?) {
        let cases = answer.err().map(|complaint| listed_cases(&complaint)).unwrap_or_default();
        for (op, around) in site.uses.iter().filter(|_| !cases.is_empty()) {
            let others = rng.choose_multiple(cases.iter().filter(|case| **case != site.word), MOST_CASES_AN_OP);
            let new = others.into_iter().map(|case| around.join(case)).collect();
            replacements.push(Replacement { op: op.clone(), old: around.join(&site.word), new });
        }
    }
    Ok(replacements)
}
