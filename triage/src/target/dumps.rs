//! The IR that a tool prints before or after each pass.

use crate::signature::pattern;

/// With these, each dump is a whole program that reads back.
pub(super) const WHOLE_PROGRAMS: [&str; 3] =
    ["--mlir-print-op-generic", "--mlir-print-ir-module-scope", "--mlir-disable-threading"];

#[derive(Clone, Copy)]
pub(super) struct Dump<'a> {
    pub(super) pass: &'a str,
    pub(super) program: &'a str,
    /// The log from the end of the dump. All from its header, if it was cut short.
    pub(super) rest: &'a str,
}

pub(super) fn dumps(log: &str) -> impl Iterator<Item = Dump<'_>> {
    let header = pattern!(
        r"(?m)^// -----// IR Dump (?:Before|After) .*?(?:\(([a-z][\w.-]*)\)|: ([a-z][\w.-]*)\S*)(?: \(.*\))? //----- //$"
    );
    header.captures_iter(log).filter_map(|header| {
        let (line, pass) = (header.get(0)?, header.get(1).or(header.get(2))?.as_str());
        let body = &log[line.end()..];
        let (program, rest) = match pattern!(r"\n\n|(// -----//)").captures(body) {
            Some(end) => {
                (&body[..end.get(0)?.start()], &body[end.get(1).map_or(end.get(0)?.end(), |next| next.start())..])
            }
            None => (body, &log[line.start()..]),
        };
        Some(Dump { pass, program, rest })
    })
}
