//! A campaign in `--json` output.

use std::path::Path;

use serde_json::{Value, json};

use super::change;
use crate::campaign::{CoverageOutcome, Outcome, PassTally};
use crate::store::Age;

const REASONS_SHOWN: usize = 5;

pub(crate) fn campaign_json(outcome: &Outcome, seed: u64) -> Value {
    let pass = |(name, PassTally { figures, .. }): &(String, PassTally)| {
        json!({
            "name": name,
            "programs": figures.programs,
            "changed": figures.changed,
            "refused": figures.refused,
            "options": figures.options,
        })
    };
    let ids = |age| outcome.of_age(age).map(|bucket| &bucket.id).collect::<Vec<_>>();
    let seeds = &outcome.seeds;
    let reasons = seeds.reasons.commonest(REASONS_SHOWN).into_iter().map(|reason| {
        let file = reason.file.as_deref().map(Path::to_string_lossy);
        json!({"count": reason.count, "message": reason.message, "file": file})
    });
    json!({
        "programs": outcome.programs,
        "buckets": outcome.buckets.len() + outcome.unrelated.len(),
        "new_buckets": outcome.new_buckets,
        "unrelated_buckets": outcome.unrelated.iter().map(|bucket| &bucket.id).collect::<Vec<_>>(),
        "baseline": outcome.baseline.as_ref().map(|target| json!({
            "target": target,
            "regressions": ids(Age::Regression),
            "new_code": ids(Age::NewCode),
            "not_tried": ids(Age::NotTried),
            "old": ids(Age::Old),
        })),
        "unconfirmed": outcome.unconfirmed,
        "incomplete": outcome.incomplete,
        "seconds": outcome.elapsed.as_secs_f64(),
        "seed": seed,
        "coverage": outcome.coverage.as_ref().map(|CoverageOutcome { blocks, total, patterns }| {
            json!({"blocks": blocks, "total": total, "patterns": patterns})
        }),
        "change": outcome.change.as_ref().map(change::json),
        "passes": outcome.passes.iter().map(pass).collect::<Vec<_>>(),
        "yield": super::yields::json(&outcome.yields),
        "seeds": {
            "accepted": seeds.accepted,
            "refused": seeds.refused,
            "invalid_on_purpose": seeds.invalid_on_purpose,
            "reasons": reasons.collect::<Vec<_>>(),
        },
    })
}
