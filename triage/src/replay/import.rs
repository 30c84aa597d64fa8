//! Matches a tracker's reports to the buckets of a store, so that nothing is filed twice.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{in_parallel, repro};
use crate::issue::{Issue, Report};
use crate::signature::{Relation, Signature};
use crate::store::{Bucket, Store};
use crate::tool::Target;
use crate::tool::flags::pass_names;
use crate::verdict::{Outcome, Reruns};
use crate::{files, text};

const MOST_NEAR_MATCHES: usize = 5;
/// GitHub's search gives no more, whatever limit was asked for.
const SEARCH_LIMIT: usize = 1000;

#[derive(Serialize)]
pub(crate) struct Match {
    /// The report's address, or else its file.
    pub(crate) report: String,
    pub(crate) bucket: String,
    pub(crate) title: String,
    /// What it rests on, or why it is only near.
    pub(crate) evidence: String,
    pub(crate) marked: bool,
}

#[derive(Default, Serialize)]
pub(crate) struct Imported {
    pub(crate) reports: usize,
    /// Those that show a failure which no bucket has yet. A campaign that meets it marks it.
    pub(crate) remembered: usize,
    pub(crate) matches: Vec<Match>,
}

/// What one report says fails.
struct Filed {
    name: String,
    url: Option<String>,
    is_closed: bool,
    /// Those that its command runs.
    passes: Vec<String>,
    /// Each with its evidence, and whether that is enough to mark a bucket.
    signatures: Vec<(Signature, &'static str, bool)>,
}

pub(crate) fn import(paths: &[PathBuf], store: &Store, target: Option<&Target>) -> Result<Imported> {
    let read: Vec<_> = in_parallel(paths, None, |path| read(path, target))?.into_iter().flatten().collect();
    ensure!(!read.is_empty(), "there is nothing to import: no file has any content");
    let mut filed: Vec<Filed> = read.into_iter().flatten().collect();
    // A copy that was saved while the issue was open counts as closed too.
    let closed: HashSet<_> = filed.iter().filter(|it| it.is_closed).filter_map(|it| it.url.clone()).collect();
    for it in filed.iter_mut().filter(|it| it.is_closed || closed.contains(&it.name)) {
        for (_, evidence, is_sure) in &mut it.signatures {
            (*evidence, *is_sure) = ("the issue is closed, so the bug may have come back", false);
        }
    }
    let (buckets, mut imported) = (store.buckets()?, Imported { reports: filed.len(), ..Imported::default() });
    let mut unmet = Vec::new();
    for Filed { name, url, passes, signatures, .. } in &filed {
        let mut row = |bucket: &Bucket, evidence: String, marked| {
            let (report, title) = (name.clone(), bucket.signature.title());
            imported.matches.push(Match { report, bucket: bucket.id.clone(), title, evidence, marked });
        };
        let (mut shown, before) = (Vec::new(), unmet.len());
        for (signature, evidence, is_sure) in signatures {
            match store.bucket_for(signature)? {
                Some(bucket) if shown.contains(&bucket.id) => {}
                Some(bucket) => {
                    if *is_sure {
                        store.update(&bucket.id, |bucket| bucket.note_filed(name, url.is_some()))?;
                    }
                    row(&bucket, (*evidence).to_owned(), *is_sure);
                    shown.push(bucket.id);
                }
                None => unmet.extend(url.clone().filter(|_| *is_sure).map(|url| (signature.id(), url))),
            }
        }
        let near = buckets.iter().filter(|_| shown.is_empty()).filter_map(|bucket| {
            let relation = signatures.iter().find_map(|(signature, ..)| bucket.signature.related(signature))?;
            // Dozens of bugs share a message such as `idx < size()`, so with no trace the pass has to agree too.
            let shares_pass = || pass_names(&bucket.best().args).iter().any(|pass| passes.contains(pass));
            (relation != Relation::TraceMissing || passes.is_empty() || shares_pass()).then_some((bucket, relation))
        });
        near.take(MOST_NEAR_MATCHES).for_each(|(bucket, relation)| row(bucket, relation.to_string(), false));
        imported.remembered += usize::from(shown.is_empty() && unmet.len() > before);
    }
    store.forget_filed(&closed)?;
    store.remember_filed(unmet)?;
    Ok(imported)
}

/// The reports of each file that is not blank.
fn read(path: &Path, target: Option<&Target>) -> Result<Vec<Vec<Filed>>> {
    let mut filed = Vec::new();
    for file in files::members(path)? {
        let text = text::decode(&file.bytes);
        if text.trim().is_empty() {
            ensure!(path.is_file(), "the pipe is empty; the command before it has failed, or has found no issue");
            continue;
        }
        let Some(issues) = Issue::list(&text).with_context(|| format!("cannot import {}", file.name))? else {
            filed.push(vec![examine(&file.name, &Report::from_bytes(&file.bytes), false, target)?]);
            continue;
        };
        if issues.len() == SEARCH_LIMIT {
            tracing::warn!("there are exactly {SEARCH_LIMIT} issues, where GitHub's search stops; see `import --help`");
        }
        let advice = "list them with `gh issue list --json title,body,url,state`";
        ensure!(
            issues.is_empty() || issues.iter().any(Issue::has_body),
            "the issues in {} have no body; {advice}",
            file.name
        );
        filed
            .push(in_parallel(&issues, None, |issue| examine(&file.name, &issue.report(), issue.is_closed(), target))?);
    }
    Ok(filed)
}

fn examine(file: &str, report: &Report, is_closed: bool, target: Option<&Target>) -> Result<Filed> {
    let trial = target.map(|target| repro::replay(report, target, Reruns::UntilFailure(1))).transpose()?.flatten();
    let ran = trial.and_then(|replay| match (replay.best.failure?.signature, replay.best.outcome) {
        (signature, Outcome::Different) => {
            Some((signature, "its program fails here, but it reports another failure", false))
        }
        (signature, _) => Some((signature, "its program fails here", true)),
    });
    let logged = report.signature.clone().map(|signature| (signature, "the same message and trace", true));
    let weighed = ran.into_iter().chain(logged).map(|(signature, evidence, is_sure)| match signature.function() {
        None if !signature.tied_to_build() => (signature, "the same failure, but no trace tells where", false),
        _ => (signature, evidence, is_sure),
    });
    let mut signatures: Vec<_> = weighed.collect();
    signatures.sort_by_key(|(.., is_sure)| !is_sure);
    let name = report.url.clone().unwrap_or_else(|| file.to_owned());
    Ok(Filed { name, url: report.url.clone(), is_closed, passes: pass_names(&report.args()), signatures })
}
