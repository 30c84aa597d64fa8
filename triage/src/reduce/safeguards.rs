//! The options that make a rewrite legal to ask for. Without them the results may still change, but by the user's fault.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_passes::syntax::{PassOption, Pipeline};

use super::search::Search;
use crate::signature::Kind;
use crate::tool::Case;

/// Whether an option asks for a check, or withholds a liberty. One that has its `default` value does neither.
pub(super) fn is_safeguard(name: &str, value: Option<&str>, default: Option<&str>) -> bool {
    let switch = |value: &str| match value.to_lowercase().as_str() {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    };
    let value = value.unwrap_or("true");
    let asks_for_care = regex!(
        r"(?:^|[-_])(?:check|valid|verif|legal|safe|strict|conservative|preserve|precise|respect|ieee|no-fast|nan)"
    );
    match (switch(value), default) {
        (is_on, Some(default)) if default == value || is_on.is_some() && is_on == switch(default) => false,
        (Some(false), default) => default.is_none_or(|default| default == "true"),
        _ => asks_for_care.is_match(name),
    }
}

impl Search<'_> {
    pub(super) fn holds_wrong_code(&self) -> bool {
        self.test.failure().is_some_and(|failure| failure.signature.kind() == Kind::WrongCode)
    }

    /// The options that have to stay, each with the name of its pass.
    pub(super) fn safeguards(&self, case: &Case) -> Result<Vec<(String, PassOption)>> {
        let flags = self.flags(case);
        let options =
            flags.passes().into_iter().flat_map(|call| call.options.iter().map(|it| (call.name.clone(), it.clone())));
        let mut kept: Vec<_> = options.filter(|(_, option)| is_safeguard(&option.name, option.text(), None)).collect();
        if kept.is_empty() || !self.holds_wrong_code() {
            return Ok(Vec::new());
        }
        let plain = flags.retain_settings(|_| false).retain_passes(|_, call| {
            call.options.clear();
            true
        });
        let defaults = self.test.pipeline(&plain.to_args())?.and_then(|text| Pipeline::parse(&text).ok());
        let defaults = defaults.as_ref().map(Pipeline::passes).unwrap_or_default();
        kept.retain(|(pass, option)| {
            let mut own = defaults.iter().filter(|call| call.name == *pass).flat_map(|call| &call.options);
            is_safeguard(&option.name, option.text(), own.find(|it| it.name == option.name).and_then(PassOption::text))
        });
        Ok(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::is_safeguard;

    #[test]
    fn a_check_that_is_asked_for_and_a_liberty_that_is_withheld_are_safeguards() {
        assert!(is_safeguard("check-bounds", None, Some("false")) && is_safeguard("be-strict", Some("1"), None));
        assert!(is_safeguard("narrow-indices", Some("0"), Some("true")));
        assert!(!is_safeguard("check-bounds", Some("1"), Some("true")), "it is the default");
        assert!(!is_safeguard("depth", Some("0"), Some("4")) && !is_safeguard("unsafe-math", None, Some("false")));
    }
}
