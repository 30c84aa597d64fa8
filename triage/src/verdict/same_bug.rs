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
    let names_no_op =
        claimed.kind() == Kind::WrongCode && claimed.message().is_empty() && claimed.function() == seen.function();
    claimed == seen
        || is_same_kind && (has_moved || names_no_op || claimed.is_anonymous() || seen.is_anonymous())
        || is_same_error
        || matches!(
            claimed.related(seen),
            Some(Relation::ReleaseBuild | Relation::MessageMissing | Relation::TraceMissing)
        )
}
