//! Whether a failure is the one that was claimed for the same case.

use lazy_regex::regex;

use super::Failure;
use crate::signature::{Kind, Side, Signature};

/// Equal signatures are one bug. So are those that differ only in what one side cannot show: a report may lack the
/// message or the trace, and another build moves nameless code, or has no assertions.
///
/// This holds for one program and command. Among unrelated failures only equal signatures may share a bucket.
pub(crate) fn is_same_bug(claimed: &Signature, seen: &Signature) -> bool {
    let keys = claimed.keys(Side::Claimed);
    seen.keys(Side::Seen).iter().any(|key| keys.contains(key)) || is_quoted_error(claimed, seen)
}

/// An error that a report quotes may be the verifier's after a pass, or the parser's on what was printed. Wording
/// changes by degrees, so no key stands for it.
fn is_quoted_error(claimed: &Signature, seen: &Signature) -> bool {
    claimed.kind() == Kind::Error
        && matches!(seen.kind(), Kind::Error | Kind::InvalidOutput | Kind::Refusal | Kind::RoundTrip)
        && !claimed.message().is_empty()
        && (seen.message().ends_with(claimed.message()) || is_reworded(claimed.message(), seen.message()))
}

/// Whether two messages are one diagnostic in two versions: they name the same things, and the shorter one's words
/// stand in the longer one, but for one in five.
fn is_reworded(one: &str, other: &str) -> bool {
    const FEWEST_WORDS: usize = 3;
    let token = regex!(r"['`][^'` ]+['`]|\b[a-z]+(?:[._]\w+)+|\b[A-Za-z][a-z]{2,}\b");
    let read = |message: &str| -> (Vec<String>, Vec<String>) {
        let tokens = token.find_iter(message).map(|token| token.as_str().to_lowercase());
        let (names, words): (Vec<_>, _) = tokens.partition(|token| token.contains(['\'', '`', '.', '_']));
        (names.iter().map(|name| name.trim_matches(['\'', '`']).to_owned()).collect(), words)
    };
    let mut both = [read(one), read(other)];
    both.sort_by_key(|(_, words)| words.len());
    let [(names, words), (other_names, other_words)] = &both;
    let within = |some: &[String], all: &[String]| some.iter().all(|name| all.contains(name));
    let lost = words.iter().filter(|word| !other_words.contains(word)).count();
    words.len() >= FEWEST_WORDS && lost <= words.len() / 5 && (within(names, other_names) || within(other_names, names))
}

/// Whether an error that a report quotes is any of those that were seen.
pub(super) fn is_among_errors(reported: &Signature, seen: &Failure) -> bool {
    let mut errors = seen.log.lines().filter_map(|line| Some(line.split_once("error: ")?.1));
    (reported.kind(), seen.signature.kind()) == (Kind::Error, Kind::Error)
        && errors.any(|error| is_same_bug(reported, &Signature::new(Kind::Error, None, error)))
}

/// Whether a report's log is the start of what was seen. One that is cut short ends at a helper inside the responsible
/// function, or at the error that precedes a crash.
pub(super) fn is_start_of(reported: &Signature, Failure { signature: seen, log, .. }: &Failure) -> bool {
    let place = |signature: &Signature| log.find(signature.function()?);
    if reported.kind() == Kind::Error {
        return seen.kind().is_crash() && !seen.message().is_empty() && reported.message().ends_with(seen.message());
    }
    (reported.kind(), reported.message()) == (seen.kind(), seen.message())
        && place(reported).zip(place(seen)).is_some_and(|(inner, outer)| inner < outer)
}

/// Whether `seen`, which is the same bug as `stored`, is what a bucket should be found under from now on. What a build
/// without assertions or a lost trace makes of it is not: other bugs look like that too.
pub(crate) fn is_newer_name(stored: &Signature, seen: &Signature) -> bool {
    let says_less = seen.is_anonymous() || stored.coarser().is_some_and(|coarser| coarser == *seen);
    stored != seen && (stored.kind() == seen.kind() || stored.is_anonymous()) && !says_less
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_same_in_other_words_but_not_about_another_thing() {
        let error = |message| Signature::new(Kind::Error, None, message);
        let same = |claimed, seen| is_same_bug(&error(claimed), &error(seen));
        let short = "failed to legalize operation 'toy.mul'";
        let long = "failed to legalize operation 'toy.mul' that was explicitly marked illegal";
        assert!(same(short, long) && same(long, short));
        assert!(same(
            "cannot find a layout for this buffer",
            "could not find any layout for this buffer, cannot go on"
        ));
        assert!(!same(long, "failed to legalize operation 'toy.add'"));
        assert!(!same("'toy.mul' op operand #0 must be ranked", "'toy.mul' op result #0 must be ranked"));
        assert!(!same(short, "'toy.mul' op is not supported for unranked operands"));
    }

    #[test]
    fn a_trace_that_is_cut_short_is_the_start_of_the_whole() {
        let failure = |functions: &[&str]| {
            let frame = |(number, name)| format!(" #{number} 0x00007f0000001000 mlir::{name}() (/bin/opt+0x1)\n");
            let log = "Stack dump:\n".to_owned() + &functions.iter().enumerate().map(frame).collect::<String>();
            Failure::new(Signature::of_crash(&log, 11), log)
        };
        let whole = failure(&["Type::getContext", "Lowering::matchAndRewrite", "Other::matchAndRewrite"]);
        let starts = |functions| is_start_of(&failure(functions).signature, &whole);
        assert!(starts(&["Type::getContext"]) && !starts(&["Value::getLoc"]) && !starts(&["Other::matchAndRewrite"]));
    }
}
