//! Reads a tool's orderly complaints.

/// The first error's message, without its place.
pub(crate) fn first_error(log: &str) -> Option<&str> {
    let message = log.lines().find_map(|line| Some(line.split_once("error: ")?.1));
    message.or_else(|| log.lines().find(|line| !line.trim().is_empty()))
}

/// The complaint in a log about an unknown flag, pass or option, with any suggestion.
pub(crate) fn usage_error(log: &str) -> Option<String> {
    const COMPLAINTS: [&str; 6] = [
        "Unknown command line argument",
        "does not refer to a registered pass",
        "no such option",
        "for the --",
        "unknown pass",
        "unknown option",
    ];
    let is_complaint = |line: &&str| COMPLAINTS.iter().any(|complaint| line.contains(complaint));
    let mut lines = log.lines().skip_while(|line| !is_complaint(line));
    let complaint = lines.next()?;
    Some(match lines.next().filter(|line| line.to_lowercase().contains("did you mean")) {
        Some(suggestion) => format!("{complaint}\n{suggestion}"),
        None => complaint.to_owned(),
    })
}
