//! The programs and passes that have reached each site.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::risk::RecentFailures;
use crate::campaign::corpus::features::Key;
use crate::campaign::known::ObservedFailure;
use crate::campaign::limits::MOST_RECORDS;
use crate::campaign::sync::lock;
use crate::campaign::tuning::TUNING;
use crate::signature::Site;

#[derive(Default)]
pub(crate) struct SiteHistories(Mutex<FxHashMap<Site, History>>);

#[derive(Default)]
struct History {
    hits: u32,
    first_pass: Option<usize>,
    has_several_passes: bool,
    recent: RecentFailures,
}

/// What is to blame for one failure.
pub(crate) struct Blame {
    pub(crate) shares: Vec<(Key, f32)>,
    pub(crate) weight: f32,
    pub(super) has_several_passes: bool,
}

impl SiteHistories {
    /// `survived` tells how often a feature came through.
    pub(crate) fn blame(
        &self,
        failure: &ObservedFailure,
        pass: Option<usize>,
        keys: Vec<Key>,
        survived: impl Fn(Key) -> u8,
    ) -> Blame {
        let mut sites = lock(&self.0);
        if sites.len() > MOST_RECORDS / 4 {
            sites.retain(|_, history| history.hits > 1);
        }
        let history = sites.entry(failure.site).or_default();
        history.hits += 1;
        history.first_pass = history.first_pass.or(pass);
        history.has_several_passes |= history.first_pass != pass;
        let most = TUNING.most_blame;
        let weight = if failure.kind.is_crash() { most.min(history.hits as f32 / 2.0) } else { most };
        Blame { shares: history.recent.shares(keys, survived), weight, has_several_passes: history.has_several_passes }
    }
}
