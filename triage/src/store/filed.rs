//! Reports that somebody has filed, so that the bucket of each is known from its first hit.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use lazy_regex::regex;

use super::disk::{self, Writer};
use super::{Bucket, Standing, Store};
use crate::text::one_line;

impl Bucket {
    /// `filed as #N`, or with the whole address where that ends in no number.
    pub(crate) fn filed_as(&self) -> Option<String> {
        let url = self.url()?;
        Some(match regex!(r"/(?:issues|pull|merge_requests)/([0-9]{1,12})/?(?:[#?].*)?$").captures(url) {
            Some(found) => format!("filed as #{}", &found[1]),
            None => format!("filed as {}", one_line(url, 200)),
        })
    }

    /// Marks it as known by a report's address, or else by the name of its file. What a person decided stays.
    pub(crate) fn note_filed(&mut self, report: &str, is_address: bool) {
        let is_open = self.needs_attention() && self.fix.is_none();
        if is_open || self.status() == super::Status::Known && is_address && self.url().is_none() {
            let note = (!is_address).then(|| format!("reported in {report}"));
            self.decide(Standing::Known, is_address.then_some(report), note.as_deref());
        }
    }
}

impl Store {
    /// Keeps the address of the issue for each of some ids. Of two, the lesser stays, so merging needs no order.
    pub(crate) fn remember_filed(&self, issues: impl IntoIterator<Item = (String, String)>) -> Result<()> {
        let writer = Writer::lock(&self.root)?;
        let before = self.filed()?;
        let mut filed = before.clone();
        for (id, url) in issues {
            filed.entry(id).and_modify(|kept| *kept = url.clone().min(kept.clone())).or_insert(url);
        }
        if filed == before { Ok(()) } else { writer.write_json(&self.filed_path(), &filed) }
    }

    /// No bucket that is found later gets one of these addresses.
    pub(crate) fn forget_filed(&self, urls: &HashSet<String>) -> Result<()> {
        let writer = Writer::lock(&self.root)?;
        let mut filed = self.filed()?;
        let before = filed.len();
        filed.retain(|_, url| !urls.contains(url));
        if filed.len() == before { Ok(()) } else { writer.write_json(&self.filed_path(), &filed) }
    }

    /// Addresses by id.
    pub(super) fn filed(&self) -> Result<BTreeMap<String, String>> {
        Ok(disk::read_json(&self.filed_path())?.unwrap_or_default())
    }

    fn filed_path(&self) -> PathBuf {
        self.root.join("filed.json")
    }
}
