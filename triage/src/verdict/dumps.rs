//! The IR that a tool prints before or after each pass.

use lazy_regex::regex;

use crate::tool::flags::{GENERIC, NO_THREADS};

/// With these, each dump is a whole program that reads back.
pub(super) const WHOLE_PROGRAMS: [&str; 3] = [GENERIC, "--mlir-print-ir-module-scope", NO_THREADS];

pub(super) const DUMP_AFTER_EACH_PASS: &str = "--mlir-print-ir-after-all";

#[derive(Clone, Copy)]
pub(super) struct Dump<'a> {
    pub(super) header: &'a str,
    pub(super) pass: &'a str,
    pub(super) program: &'a str,
    /// The pass gave up or left invalid IR, so the program means nothing.
    pub(super) has_failed: bool,
    /// The log from the end of the dump. All from its header, if it was cut short.
    pub(super) rest: &'a str,
}

pub(super) fn dumps(log: &str) -> impl Iterator<Item = Dump<'_>> {
    // The pass's flag stands in brackets, or from LLVM 23 on after a colon and with its options.
    let header = regex!(
        r"(?m)^// -----// IR Dump (?:Before|After) .*?(?: \(([a-z][\w.-]*)\)|: ([a-z][\w.-]*))(?:[{ ].*)? //----- //$"
    );
    header.captures_iter(log).filter_map(|header| {
        let (line, pass) = (header.get(0)?, header.get(1).or(header.get(2))?.as_str());
        let body = &log[line.end()..];
        let (program, rest) = match regex!(r"\n\n|(// -----//)").captures(body) {
            Some(end) => {
                (&body[..end.get(0)?.start()], &body[end.get(1).map_or(end.get(0)?.end(), |next| next.start())..])
            }
            None => (body, &log[line.start()..]),
        };
        Some(Dump {
            header: line.as_str(),
            pass,
            program,
            has_failed: regex!(r" Failed[ :]").is_match(line.as_str()),
            rest,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_header_names_its_pass_and_ends_the_dump_before() {
        let log = "\
// -----// IR Dump After Tiling (tile) ('func.func' operation: @f) //----- //\nfirst\n\n\
// -----// IR Dump After a::Canon Failed: canonicalize{a=1    b=any(cse) } //----- //\nsecond\n\
// -----// IR Dump Before CSEPass: cse ('builtin.module' operation) //----- //\nthird\n\n";
        let found: Vec<_> = dumps(log).map(|dump| (dump.pass, dump.program.trim())).collect();
        assert_eq!(found, [("tile", "first"), ("canonicalize", "second"), ("cse", "third")]);
        assert_eq!(dumps(log).map(|dump| dump.has_failed).collect::<Vec<_>>(), [false, true, false]);
    }
}
