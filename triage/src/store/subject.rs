//! What a bucket is about, as far as its best example tells: the pass, the op and the dialects.

use std::collections::BTreeSet;

use lazy_regex::regex;

use super::{Bucket, Explanation};
use crate::text::one_line;
use crate::tool::flags::pass_names;

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    /// Like the signature's title, but where that has only an offset it names the pass and the op.
    pub(crate) title: String,
    pub(crate) passes: Vec<String>,
    /// The op that it most likely fails on. Only a minimized example tells.
    pub(crate) op: Option<String>,
    pub(crate) dialects: BTreeSet<String>,
    /// The ops of a minimized example, without those that nearly every program has.
    pub(super) telling_ops: BTreeSet<String>,
}

impl Bucket {
    /// In a minimized pipeline the last pass is the one that fails. In any other it could be any.
    pub(crate) fn failing_pass(&self) -> Option<String> {
        let mut passes = pass_names(&self.best().args);
        passes.pop().filter(|_| (passes.is_empty() || self.best().marks.reduced) && !self.is_of_a_driver())
    }

    /// Its flags are options, and it runs passes without any.
    fn is_of_a_driver(&self) -> bool {
        crate::tool::Kind::of_name(self.best().target.name()) == Some(crate::tool::Kind::Compiler)
    }

    /// This reads the example's program. A damaged one tells nothing.
    pub(crate) fn subject(&self) -> Subject {
        let best = self.best();
        let program = self.case(best).map(|case| case.input).unwrap_or_default();
        let mut ops = op_names(&program);
        let dialects = ops.iter().filter_map(|op| Some(op.split_once('.')?.0.to_owned())).collect();
        ops.retain(|_| best.marks.reduced);
        let pass = self.failing_pass();
        // After a pass, a verifier trips over what the pass did to some other op.
        let function = self.signature.function().filter(|name| pass.is_none() || !name.contains("::verify"));
        let op = likeliest(&ops, function.unwrap_or_default(), pass.as_deref().unwrap_or_default());
        Subject {
            title: self.with_culprit(self.title_with(pass.as_deref(), op)),
            passes: pass_names(&best.args),
            op: op.map(str::to_owned),
            dialects,
            telling_ops: ops.into_iter().filter(|op| !is_scaffolding(op)).map(str::to_owned).collect(),
        }
    }

    /// The guilty rewrite goes first, where the frame or the pass of a title is not that already.
    fn with_culprit(&self, title: String) -> String {
        let culprit = self.explanation.as_ref().and_then(Explanation::guilty_rewrite);
        match culprit.filter(|culprit| !title.contains(culprit.split('<').next().unwrap_or(culprit))) {
            // The name of a pass says less.
            Some(culprit) if !self.signature.kind().is_crash() => {
                format!("`{}`: {}", one_line(culprit, 80), title.split_once("`: ").map_or(&*title, |(_, what)| what))
            }
            Some(culprit) => format!("`{}`, then {title}", one_line(culprit, 80)),
            None => title,
        }
    }

    fn title_with(&self, pass: Option<&str>, op: Option<&str>) -> String {
        let (signature, title) = (&self.signature, self.signature.title());
        let culprit = match (pass, op) {
            (Some(pass), Some(op)) => format!("`--{pass}` on `{op}`"),
            (Some(pass), None) => format!("`--{pass}`"),
            (None, Some(op)) if self.is_of_a_driver() => format!("`{op}`"),
            (None, Some(op)) => format!("`{op}` with no pass"),
            (None, None) => return title,
        };
        match (title.split_once(": ").filter(|_| signature.tied_to_build()), signature.function(), op) {
            (Some((_, what)), Some(caller), _) => format!("{culprit}: {what} under `{caller}`"),
            (Some((_, what)), None, _) => format!("{culprit}: {what}"),
            (None, _, Some(op)) if signature.is_anonymous() && !title.contains(op) => format!("`{op}`: {title}"),
            // One template may be the pattern for hundreds of ops.
            (None, Some(pattern), Some(op)) if pattern.contains("::matchAndRewrite") && !is_scaffolding(op) => {
                title.replacen("`: ", &format!("` on `{op}`: "), 1)
            }
            _ => title,
        }
    }
}

/// In their order. Custom syntax can be anything, so this goes by how a line starts.
fn op_names(program: &str) -> Vec<&str> {
    let op = regex!(r#"(?m)^[ \t]*(?:%[^=\n]+=[ \t]*)?(?:"([^"\\\s`]+)"\(|([a-z_][a-z0-9_]*\.[A-Za-z0-9_.]+))"#);
    op.captures_iter(program).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect()
}

/// Whether nearly every program has the op.
pub(crate) fn is_scaffolding(op: &str) -> bool {
    regex!(r"^builtin\.|^tensor\.empty$|[._](?:func|return|yield|terminator|constant|const|module|undef|poison)$")
        .is_match(op)
}

/// The op whose class the function belongs to, or else the last of those that share most words with the pass.
fn likeliest<'p>(ops: &[&'p str], function: &str, pass: &str) -> Option<&'p str> {
    let letters = |text: &str| text.replace(['.', '_', ':'], "").to_lowercase();
    let (function, pass_words) = (letters(function), pass.split('-').collect::<Vec<_>>());
    ops.iter().copied().max_by_key(|op| {
        let shared = op.split(['.', '_']).filter(|word| pass_words.contains(word)).count();
        let is_part = op.ends_with(".in_parallel") || op.ends_with(".condition");
        (function.contains(&format!("{}op", letters(op))), !is_scaffolding(op) && !is_part, shared, op.contains("func"))
    })
}
