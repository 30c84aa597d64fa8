//! The patterns that a tool tries. Since MLIR 17 every build logs them on request, and can skip all after the first few.

use lazy_regex::regex;

use crate::exec::Run;

/// The log goes to standard output.
pub(crate) const LOG_ACTIONS: &str = "--log-actions-to=-";
pub(super) const PRINT_COUNTERS: &str = "--mlir-print-debug-counter";
/// The greedy driver gives up after this iteration, unless its pass says otherwise.
pub(crate) const LAST_ITERATION: usize = 10;

/// The flag under which no pattern matches after so many tries.
pub(crate) fn stop_patterns_after(tries: usize) -> String {
    format!("--mlir-debug-counter=apply-pattern-count={tries}")
}

/// How many tries a run with [`PRINT_COUNTERS`] made or skipped.
pub(super) fn tries_counted(run: &Run) -> Option<usize> {
    regex!(r"(?m)^apply-pattern *: \{(\d+),").captures_iter(&run.stderr).last()?[1].parse().ok()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action<'a> {
    /// A pass begins. This is the name of its class.
    Pass(&'a str),
    /// The greedy driver begins to go over all ops, for the first time or again.
    Iteration(usize),
    IterationEnd,
    Try(Try<'a>),
}

impl Action<'_> {
    pub(crate) fn pattern(&self) -> Option<String> {
        if let Self::Try(tried) = self { Some(tried.pattern()) } else { None }
    }
}

/// A pattern is given an op. The log does not say whether it matched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Try<'a> {
    class: &'a str,
    op: &'a str,
}

impl Try<'_> {
    /// Without namespaces and template arguments.
    pub(super) fn pattern(&self) -> String {
        let plain = self.class.split('<').next().unwrap_or_default().rsplit("::").next().unwrap_or_default();
        if regex!(r"^\w+$").is_match(plain) && !self.class.ends_with("FnPattern") {
            return plain.to_owned();
        }
        let op = regex!(r#"^(?:%[^=]*= )?"?([\w.]+)"#).captures(self.op);
        format!("pattern on {}", op.as_ref().map_or("an op", |op| &op[1]))
    }

    /// The op without the names of values, which change as ops are replaced.
    pub(super) fn op(&self) -> String {
        regex!(r"[%^][\w$.#-]+").replace_all(self.op, "%").into_owned()
    }
}

/// Those in the part of a log that has no gap.
pub(crate) fn actions(log: &str) -> impl Iterator<Item = Action<'_>> {
    log.lines().take_while(|line| *line != "[output cut here]").filter_map(|line| {
        let Some((_, action)) = line.split_once("] begins (no breakpoint) Action ") else {
            return line.ends_with("] completed `GreedyPatternRewriteIteration`").then_some(Action::IterationEnd);
        };
        if let Some(rest) = action.strip_prefix("`apply-pattern pattern: ") {
            let start = regex!(r#" \((?:[%"]|[a-z_][\w.]*(?:[^\w. ]| [^n]| n[^a]))"#).find(rest)?.start();
            return Some(Action::Try(Try { class: &rest[..start], op: rest[start + 2..].strip_suffix(")`")? }));
        }
        if let Some(rest) = action.strip_prefix("GreedyPatternRewriteIteration(") {
            return rest.split(')').next()?.parse().ok().map(Action::Iteration);
        }
        action.strip_prefix("`pass-execution` running `")?.split('`').next().map(Action::Pass)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_named_however_the_compiler_spells_its_class() {
        let named = |text: &str| {
            let line = format!("[thread opt] begins (no breakpoint) Action `apply-pattern pattern: {text})`");
            let Some(Action::Try(tried)) = actions(&line).next() else { panic!("{line}") };
            (tried.pattern(), tried.op())
        };
        let expected = ("Merge".to_owned(), "% = toy.add %, % : i8".to_owned());
        for class in ["{anonymous}::Merge", "(anonymous namespace)::Merge<a::B, (anonymous namespace)::C>", "Merge"] {
            assert_eq!(named(&format!("{class} (%sum_1 = toy.add %0#1, %arg0 : i8")), expected);
        }
        assert_eq!(named("Set::add(Result (*)(Op))::FnPattern (toy.print %0 : i8").0, "pattern on toy.print");
        assert_eq!(named(" (%0:2 = \"toy.pair\"() : () -> (i8, i8)").0, "pattern on toy.pair");
    }
}
