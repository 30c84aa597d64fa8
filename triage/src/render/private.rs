//! Takes the user's folders out of what is meant for others: issues, tests and the page.

use std::sync::LazyLock;

use anyhow::Result;
use lazy_regex::regex;
use regex::{Captures, Regex};

use super::program_text;
use crate::store::Bucket;
use crate::tool::Identity;
use crate::verdict::Evidence;

/// One name in a path.
const NAME: &str = r#"[^/\\\s"'`()<>\[\]{}:;,=|]+"#;

/// A bucket's best example, fit to be published.
pub(super) struct Published {
    pub(super) program: String,
    /// The same if it is valid, in generic form where the store has that.
    pub(super) generic: Option<String>,
    pub(super) args: Vec<String>,
    pub(super) log: String,
    pub(super) evidence: Option<Evidence>,
    pub(super) target: Identity,
}

impl Published {
    pub(super) fn of(bucket: &Bucket) -> Result<Self> {
        let best = bucket.best();
        let input = bucket.case(best)?.input;
        // Other strings may only look like paths, as the names of a model's layers do.
        let program = regex!(r#""[^"\n]*/([^"\n/]*":[0-9])"#).replace_all(program_text(&input), "\"$1");
        Ok(Self {
            generic: (!best.marks.invalid_input).then(|| without_homes(best.generic.as_deref().unwrap_or(&program))),
            program: without_homes(&program),
            args: best.args.iter().map(|arg| without_folders(arg)).collect(),
            log: without_folders(&bucket.log(best)?),
            evidence: bucket.evidence(best)?.map(|evidence| evidence.with_texts(without_folders)),
            target: identity(&best.target),
        })
    }

    /// The words that start the tool, if it has this name.
    pub(super) fn tool(&self, name: &str) -> Vec<String> {
        let words = self.target.words();
        let name = if self.target.executable.is_some() && self.target.python.is_none() { name } else { "shakedown" };
        [name.to_owned()].into_iter().chain(words.into_iter().skip(1)).collect()
    }
}

/// The bucket's explanation. It names the suspect lines, and leaves out their text, which may be secret.
pub(super) fn explanation(bucket: &Bucket) -> Option<String> {
    let mut explanation = bucket.explanation.clone()?;
    explanation.lines.iter_mut().for_each(|line| line.text = None);
    let text = without_folders(&super::explanation::screen(&explanation));
    Some(text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")).filter(|text| !text.is_empty())
}

pub(super) fn identity(target: &Identity) -> Identity {
    let mut target = target.clone();
    target.executable = target.executable.map(|path| path.rsplit('/').next().unwrap_or_default().to_owned());
    if let Some(python) = &mut target.python {
        python.module = python.module.rsplit('/').next().unwrap_or_default().to_owned();
    }
    target.version = without_folders(&target.version);
    target
}

/// With every path outside the system's folders cut to its end. A home may be anywhere, in a store from elsewhere.
pub(super) fn without_folders(text: &str) -> String {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        let path = format!(r#"(^|[\s"'`(<\[{{=,;:]|file://)((?:\.\./)*(?:\.\.)?(?:/{NAME})(?:/+{NAME})+)"#);
        Regex::new(&path).expect("a pattern in the source is valid")
    });
    let cut = |found: &Captures<'_>| {
        let is_system = regex!(r"^/(?:usr/(?:lib|include|bin|share)|lib|bin|dev|proc|etc)\w*/").is_match(&found[2]);
        format!("{}{}", &found[1], if is_system { &found[2] } else { end_of(&found[2]) })
    };
    PATH.replace_all(&without_homes(text), cut).into_owned()
}

/// With every path into a home cut to its end, wherever in a word it starts.
fn without_homes(text: &str) -> String {
    static IN_HOME: LazyLock<Regex> = LazyLock::new(|| in_home(&std::env::var("HOME").unwrap_or_default()));
    cut_homes(text, &IN_HOME)
}

fn in_home(own: &str) -> Regex {
    let own = Some(own.trim_end_matches('/')).filter(|own| own.len() > 1).map_or("/root".to_owned(), regex::escape);
    // A name may have a space in it, if the path goes on after it.
    let below = format!(r"(?:(?:[/\\]+{NAME}(?: \w{NAME})?)*[/\\]+{NAME})");
    let above = format!(r"(?:[A-Z]:|(?:/+{NAME})*)");
    let homes = format!(r"{above}[/\\]+(?:home|Users)(?:[/\\]+{NAME} \w{NAME}({below})|[/\\]+{NAME}({below})?)");
    Regex::new(&format!(r"(?:{own}|/root)(?:({below})|(?-u:\b))|{homes}")).expect("the home is escaped")
}

fn cut_homes(text: &str, in_home: &Regex) -> String {
    let cut = |found: &Captures<'_>| {
        found.iter().skip(1).flatten().next().map_or("~", |below| end_of(below.as_str())).to_owned()
    };
    in_home.replace_all(text, cut).into_owned()
}

/// The part inside LLVM's sources or the C++ library, which tells a maintainer where to look, or else the file's name.
fn end_of(path: &str) -> &str {
    let known = regex!(r"^.*/((?:mlir|llvm|flang|clang)/(?:lib|include|tools|test)/[A-Za-z-]+/.*|include/c\+\+/.*)$");
    let within = known.captures(path).and_then(|found| found.get(1));
    within.map_or_else(|| path.rsplit(['/', '\\']).next().unwrap_or_default(), |within| within.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_cut_to_what_a_maintainer_needs() {
        let cases = [
            ("opt: /home/ann/llvm-project/mlir/lib/IR/Types.cpp:7: f()", "opt: mlir/lib/IR/Types.cpp:7: f()"),
            ("(/nfs/u/ann/build/bin/../lib/libMLIR.so+0x1f)", "(libMLIR.so+0x1f)"),
            ("-I/Users/Ann Lee/my work/inc -o /home/ann", "-Iinc -o ~"),
            (r"C:\Users\ann\src\A.cpp and /usr/local/x/home/ann/b.mlir", "A.cpp and b.mlir"),
            ("--load-pass-plugin=../../ann/p.so", "--load-pass-plugin=p.so"),
        ];
        cases.iter().for_each(|(text, cut)| assert_eq!(without_folders(text), *cut));
        for kept in ["(/lib/x86_64-linux-gnu/libc.so.6+0x3c)", "https://llvm.org/docs/a.html", "a / b // c", "/rooted"]
        {
            assert_eq!(without_folders(kept), kept);
        }
        let program = r#"a = "/data/ann lee/x/w.bin", b = "/model/layer/Conv""#;
        assert_eq!(cut_homes(program, &in_home("/data/ann lee/")), r#"a = "w.bin", b = "/model/layer/Conv""#);
    }
}
