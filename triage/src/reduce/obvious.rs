//! Which pass a maintainer would expect in a test of a failure.

use std::cmp::Reverse;

use lazy_regex::regex;
use rustc_hash::FxHashSet;

use super::flaws::Statement;
use crate::tool::Help;
use crate::verdict::Failure;

pub(super) const CANONICALIZE: &str = "canonicalize";

/// The passes whose names fit the culprit and the program's dialects better than `present` does, the best first.
pub(super) fn own_passes<'h>(help: &'h Help, failure: &Failure, program: &str, present: &str) -> Vec<&'h str> {
    // The rest of the stack is left out, since it always names the pass that ran.
    let file = regex!(r"(?:\w+/){0,3}\w+\.cpp:\d+(?:: .*Assertion|!)").find(&failure.log);
    let file = file.and_then(|file| file.as_str().split('.').next());
    let culprit = words(&format!("{} {}", failure.signature.function().unwrap_or_default(), file.unwrap_or_default()));
    let ops = program.lines().filter_map(Statement::of).filter(|op| !op.is_function());
    let dialects: FxHashSet<String> = ops.filter_map(|op| op.name.split_once('.')).flat_map(|op| words(op.0)).collect();
    let fit = |pass: &str| -> isize {
        let worth = |word: &str| match word {
            "convert" | "to" => 0,
            "test" => -4,
            _ if culprit.iter().any(|known| known == word || word.len() > 2 && known.starts_with(word)) => 2,
            _ if dialects.contains(word) => 1,
            _ => -1,
        };
        pass.split('-').collect::<FxHashSet<_>>().into_iter().map(worth).sum()
    };
    let is_known = |word: &&str| matches!(*word, "convert" | "to") || fit(word) > 0;
    let least = fit(present).max(0);
    let names = help.passes.iter().filter(|pass| !pass.is_pipeline).map(|pass| pass.name.as_str());
    // Not every build has the test passes.
    let names = names.filter(|name| !name.starts_with("test-"));
    let names = names.filter(|name| name.split('-').filter(|word| !is_known(word)).count() <= 1);
    let mut better: Vec<(isize, &str)> = names.map(|name| (fit(name), name)).filter(|(fit, _)| *fit > least).collect();
    better.sort_by_key(|&(fit, name)| (Reverse(fit), name.len()));
    better.into_iter().map(|(_, name)| name).collect()
}

/// `vector`, `to` and `llvm` of `VectorToLLVM`.
fn words(text: &str) -> FxHashSet<String> {
    let spaced = regex!(r"([A-Z][a-z])").replace_all(text, " $1");
    regex!(r"[A-Z]?[a-z0-9]+|[A-Z]+").find_iter(&spaced).map(|word| word.as_str().to_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signature::{Kind, Signature};

    #[test]
    fn the_pass_of_the_culprits_file_comes_before_one_that_merely_includes_it() {
        let passes =
            ["convert-to-llvm", "convert-math-to-llvm", "convert-vector-to-llvm", "test-vector-to-llvm", "cse"];
        let listed: String = passes.iter().map(|name| format!("      --{name} - A pass\n")).collect();
        let help = Help::parse(&format!("Passes:\n{listed}"));
        let log = "opt: /lib/Conversion/VectorToLLVM/Lower.cpp:7: void f(): Assertion `n' failed.".to_owned();
        let failure = Failure::new(Signature::new(Kind::Assertion, Some("f"), "n"), log);
        assert_eq!(own_passes(&help, &failure, "vector.print %a", passes[0]), [passes[2]]);
        assert_eq!(own_passes(&help, &failure, "vector.print %a", passes[2]), [""; 0]);
    }
}
