//! Many reports at once, as `gh issue list --json` prints them.

use serde::Deserialize;

use super::{Report, envelope};

#[derive(Deserialize)]
pub(crate) struct Issue {
    #[serde(default)]
    title: String,
    body: Option<String>,
    /// GitHub's API gives their number here.
    #[serde(default)]
    comments: serde_json::Value,
    url: Option<String>,
    html_url: Option<String>,
    #[serde(default)]
    state: String,
}

impl Issue {
    /// `None` for anything but a JSON list of issues.
    pub(crate) fn list(text: &str) -> Option<Vec<Self>> {
        serde_json::from_str(text).ok()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state.eq_ignore_ascii_case("closed")
    }

    pub(crate) fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub(crate) fn report(&self) -> Report {
        let comments = self.comments.as_array().into_iter().flatten().filter_map(|comment| comment["body"].as_str());
        let texts = [self.title.as_str()].into_iter().chain(self.body.as_deref()).chain(comments);
        let url = self.html_url.clone().or(self.url.clone()).filter(|url| url.starts_with("https://"));
        Report { url, ..Report::parse(&texts.map(envelope::with_fences_closed).collect::<Vec<_>>().join("\n\n")) }
    }
}
