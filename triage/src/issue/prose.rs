//! What the sentences of a report say, where it has no log or no command.

use std::collections::HashSet;

use lazy_regex::regex;

use crate::signature::Kind;
use crate::tool::Help;

/// The kind of failure that they describe, if it is one that only some oracles or builds show.
pub(super) fn alleged(prose: &str) -> Option<Kind> {
    let wrong_code = regex!(
        r"(?x)
        (?i)mis-?compil|wrong[-\ ]code|(?:wrong|incorrect|different|inconsistent)\ (?:result|output|value|answer)
        |(?:result|output)s?\ (?:changes?|differs?|(?:is|are)\ (?:wrong|incorrect|different|inconsistent))"
    );
    let kinds = [
        (wrong_code, Kind::WrongCode),
        (regex!(r"(?i)round[- ]?trip|(?:read|parsed?) back|re-?pars"), Kind::RoundTrip),
        (regex!(r"(?i)\bassert(?:ion|s)\b"), Kind::Assertion),
    ];
    kinds.into_iter().find(|(words, _)| words.is_match(prose)).map(|(_, kind)| kind)
}

/// Whether they say that the failure comes without any pass.
pub(super) fn needs_no_pass(prose: &str) -> bool {
    let words = regex!(
        r"(?xi)
        \bno\ (?:\w+\ )?(?:pass(?:es)?|flags?|options?|pipeline)\b[^.\n]{0,24}(?:needed|required|necessary|involved|at\ all)
        |(?:without(?:\ running)?(?:\ any|\ a)?|(?:with|needs?|requires?)\ no|\(no|n[o']t\ (?:need|require)\ (?:any|a))
        \ (?:pass(?:es)?|flags|options)\b
        |(?:just|only|merely|simply)\ (?:by\ )?(?:pars|verify|print)ing|(?:pars|verify|print)ing\ (?:it\ )?(?:alone|is\ enough)"
    );
    // "It prints 1 without passes" describes the baseline of a comparison.
    words.is_match(prose) && alleged(prose) != Some(Kind::WrongCode)
}

/// The flag of a pass without options, with those of its options that they give on their own, as in "with `size=4`".
pub(super) fn with_lone_options(flag: String, prose: &str, help: &Help) -> String {
    let Some(pass) = help.passes.iter().find(|pass| flag.strip_prefix("--") == Some(&pass.name)) else { return flag };
    let mut named = HashSet::new();
    let quoted = regex!(r"`(([a-z][a-z0-9-]*)(?:=[\w,.-]+)?)`").captures_iter(prose);
    let is_switch = |name: &str| pass.options.iter().any(|it| it.name == name && it.placeholder.is_empty());
    let own = quoted.filter(|found| pass.has_option(&found[2]) && (found[1] != found[2] || is_switch(&found[2])));
    let own: Vec<_> = own.filter(|found| named.insert(found[2].to_owned())).map(|found| found[1].to_owned()).collect();
    if own.is_empty() { flag } else { format!("{flag}={}", own.join(" ")) }
}

/// Those of `passes` that they name, as in `loop-hoisting`, `LoopHoistingPass` or "the loop hoisting pass", in order.
pub(super) fn passes<'p>(prose: &str, passes: impl Iterator<Item = &'p str>) -> Vec<&'p str> {
    let spaced = regex!(r"([a-z0-9])([A-Z])").replace_all(prose, "$1 $2").to_lowercase();
    let words = format!(" {} ", regex!(r"[^a-z0-9]+").replace_all(&spaced, " "));
    let place = |pass: &'p str| {
        // One word alone may be no more than a word.
        let endings: &[&str] =
            if pass.contains('-') || pass.starts_with("canonicaliz") { &[" ", "r "] } else { &[" pass ", "r pass "] };
        let start = endings.iter().find_map(|end| words.find(&format!(" {}{end}", pass.replace('-', " "))))?;
        Some((start..start + pass.len(), pass))
    };
    let mut found: Vec<_> = passes.filter_map(place).collect();
    found.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    // A name inside a longer one is no mention of its own.
    found.dedup_by(|inner, outer| inner.0.end <= outer.0.end);
    found.into_iter().map(|(_, pass)| pass).collect()
}
