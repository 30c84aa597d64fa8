//! Issues in JSON, as `gh` and GitHub's APIs print them: one, a list, JSON Lines, or pages of any of these.

use anyhow::{Context, Result, bail, ensure};
use lazy_regex::regex;
use serde::Deserialize;
use serde_json::Value;

use super::{Report, envelope};

/// An object with one of these is an issue.
const FIELDS: [&str; 4] = ["title", "body", "html_url", "number"];
/// The search API and GraphQL put their results under these.
const WRAPPERS: [&str; 9] = ["items", "data", "repository", "search", "issues", "issue", "nodes", "edges", "node"];

#[derive(Deserialize)]
pub(crate) struct Issue {
    title: Option<String>,
    body: Option<String>,
    /// GitHub's API gives their number here.
    #[serde(default)]
    comments: Value,
    url: Option<String>,
    html_url: Option<String>,
    state: Option<String>,
    #[serde(alias = "closedAt")]
    closed_at: Option<String>,
    closed: Option<bool>,
}

impl Issue {
    /// `None` for a text that is one report. What may be several, and cannot be told apart, is an error: read as one,
    /// it would give the failure of one issue the address of another.
    pub(crate) fn list(text: &str) -> Result<Option<Vec<Self>>> {
        ensure!(text.matches("<th>Issue</th>").count() < 2, "it holds several mails; save each in a file of its own");
        let json = regex!(r"\A(?:\s|```[a-z]*|//.*)*|```\s*\z").replace_all(text, "");
        if !regex!(r#"\A[\s\[]*(?:\{\s*"|\[\s*(?:\]|\{?\s*\z))"#).is_match(&json) {
            return Ok(None);
        }
        let mut issues = Vec::new();
        let read = serde_json::Deserializer::from_str(&json)
            .into_iter()
            .try_for_each(|value| collect(value.context("its JSON is damaged or cut short")?, &mut issues));
        let is_from_tracker = || regex!(r#""(?:title|body|state|documentation_url|errors)"\s*:"#).is_match(&json);
        match read {
            Ok(()) => Ok(Some(issues)),
            Err(error) if is_from_tracker() => Err(error),
            Err(_) => Ok(None),
        }
    }

    pub(crate) fn is_closed(&self) -> bool {
        match &self.state {
            Some(state) => ["closed", "merged"].iter().any(|closed| state.eq_ignore_ascii_case(closed)),
            None => self.closed.unwrap_or(self.closed_at.is_some()),
        }
    }

    pub(crate) fn has_body(&self) -> bool {
        self.body.is_some()
    }

    pub(crate) fn report(&self) -> Report {
        let comments = self.comments.get("nodes").unwrap_or(&self.comments).as_array();
        let comments = comments.into_iter().flatten().filter_map(|comment| comment["body"].as_str());
        let texts = self.title.as_deref().into_iter().chain(self.body.as_deref()).chain(comments);
        let url = self.html_url.clone().or(self.url.clone()).filter(|url| url.starts_with("https://"));
        Report { url, ..Report::parse(&texts.map(envelope::with_fences_closed).collect::<Vec<_>>().join("\n\n")) }
    }
}

fn collect(mut value: Value, issues: &mut Vec<Issue>) -> Result<()> {
    if let Value::Array(items) = value {
        return items.into_iter().try_for_each(|item| collect(item, issues));
    }
    if let Some(message) = value["errors"][0]["message"].as_str().or(value["message"].as_str()) {
        bail!("it holds an error in place of issues: {message}");
    }
    if FIELDS.iter().any(|field| value.get(field).is_some()) {
        // GitHub's API lists pull requests among the issues. They quote failures that others have filed.
        if value["pull_request"].is_null() {
            issues.push(serde_json::from_value(value)?);
        }
        return Ok(());
    }
    let wrapper = WRAPPERS.iter().find(|wrapper| value.get(wrapper).is_some());
    collect(value[wrapper.context("its JSON holds something that is no issue")?].take(), issues)
}
