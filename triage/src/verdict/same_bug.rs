//! Whether a failure is the one that was claimed for the same case.

use crate::signature::{Kind, Relation, Signature};

/// Equal signatures are one bug. So are those that differ only in what one side cannot show: a report may lack the
/// message or the trace, and another build moves nameless code, or has no assertions.
///
/// This holds for one program and command. Among unrelated failures only equal signatures may share a bucket.
pub(crate) fn is_same_bug(claimed: &Signature, seen: &Signature) -> bool {
    let is_same_kind = claimed.kind() == seen.kind();
    let has_moved = claimed.tied_to_build()
        && seen.tied_to_build()
        && (claimed.function(), claimed.message()) == (seen.function(), seen.message());
    // An error that a report quotes may be the verifier's after a pass, or the parser's on what was printed.
    let is_same_error = claimed.kind() == Kind::Error
        && matches!(seen.kind(), Kind::Error | Kind::InvalidOutput | Kind::RoundTrip)
        && !claimed.message().is_empty()
        && seen.message().ends_with(claimed.message());
    // One log may end at a helper, or have been read by coarser rules.
    let coarse = |signature: &Signature| signature.coarser().unwrap_or_else(|| signature.clone());
    let (coarse_claimed, coarse_seen) = (coarse(claimed), coarse(seen));
    let is_coarser = coarse_claimed == coarse_seen
        && (claimed.coarser().is_none() || seen.coarser().is_none() || claimed.tied_to_build() || seen.tied_to_build());
    // A tool that cannot print its trace does not say that its stack ran out, either.
    let lacked_trace = claimed.is_anonymous() && claimed.kind() == Kind::Signal && seen.kind() == Kind::StackOverflow;
    claimed == seen
        || is_same_kind && (has_moved || claimed.is_anonymous() || seen.is_anonymous())
        || is_same_error
        || is_coarser
        || lacked_trace
        || coarse_claimed.related(&coarse_seen) == Some(Relation::ReleaseBuild)
        || matches!(
            claimed.related(seen),
            Some(Relation::ReleaseBuild | Relation::MessageMissing | Relation::TraceMissing)
        )
}

/// Whether `seen`, which is the same bug as `stored`, is what a bucket should be found under from now on. What a build
/// without assertions or a lost trace makes of it is not: other bugs look like that too.
pub(crate) fn is_newer_name(stored: &Signature, seen: &Signature) -> bool {
    let says_less = seen.is_anonymous() || stored.coarser().is_some_and(|coarser| coarser == *seen);
    stored != seen && (stored.kind() == seen.kind() || stored.is_anonymous()) && !says_less
}
