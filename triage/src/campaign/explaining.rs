//! Explains the highest findings in spare time.

use std::sync::Mutex;
use std::time::Duration;

use anyhow::Result;

use super::context::Campaign;
use super::spare_time::SpareTime;
use super::sync::lock;
use super::tuning::TUNING;
use super::yields::Part;
use crate::explain::explain_bucket;
use crate::store::{Bucket, Priority};

/// Of an explanation, roughly.
const COST: Duration = Duration::from_secs(1);
const TIME_FOR_NEIGHBOURS: Duration = Duration::from_millis(300);

pub(super) struct Explainer(Mutex<(Vec<(Priority, String)>, SpareTime)>);

impl Default for Explainer {
    fn default() -> Self {
        Self(Mutex::new((Vec::new(), SpareTime::new(TUNING.spare_share / 2.0))))
    }
}

impl Explainer {
    /// For a bucket that has just been minimized.
    pub(super) fn offer(&self, bucket: &Bucket) {
        if bucket.priority() <= Priority::UnusualInput && bucket.needs_attention() {
            lock(&self.0).0.push((bucket.priority(), bucket.id.clone()));
        }
    }

    /// Explains the most urgent, if there is time for it.
    pub(super) fn step(&self, campaign: &Campaign) -> Result<()> {
        let id = {
            let (waiting, spare_time) = &mut *lock(&self.0);
            let first = (0..waiting.len()).min_by_key(|&position| waiting[position].0);
            let Some(first) = first.filter(|_| !campaign.is_over() && spare_time.allows(COST, campaign)) else {
                return Ok(());
            };
            waiting.remove(first).1
        };
        let start = campaign.now();
        if let Some(bucket) = campaign.store.bucket(&id)? {
            explain_bucket(&campaign.target, &campaign.store, &bucket, TIME_FOR_NEIGHBOURS)?;
        }
        let seconds = campaign.seconds_since(start);
        campaign
            .yields
            .add(Part::Stage, "explain", |it| (it.programs, it.seconds) = (it.programs + 1, it.seconds + seconds));
        lock(&self.0).1.charge(Duration::from_secs_f64(seconds));
        Ok(())
    }
}
