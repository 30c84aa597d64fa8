//! No flag lists a tool's ops, but each one's name is a string in the executable or in a library of it. The names of
//! C++ classes, from RTTI or from symbols, show more of them, and which ones a pattern rewrites.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use lazy_regex::regex;
use lazy_regex::{BytesRegex, Lazy, bytes_lazy_regex};

use super::{dialect, squeezed};

/// Strings lie near the start of a file, before any debugging information.
const MOST_BYTES_A_FILE: u64 = 512 << 20;
const BLOCK_BYTES: u64 = 1 << 20;
const LONGEST_NAME: usize = 200;
/// LLVM's thousands of intrinsics look like ops of the `llvm` dialect. The real ones have shorter names.
const MOST_A_DIALECT: usize = 500;

static NAME: Lazy<BytesRegex> = bytes_lazy_regex!(r"(?-u)[a-z][a-z0-9_]*\.[A-Za-z][\w.]*\x00");

/// An op's class as the argument of a template, mangled.
static CLASS: Lazy<BytesRegex> = bytes_lazy_regex!(r"(?-u)(Pattern|5Model)IN(?:S\w?_|4mlir)?(\d\w+?Op)E");

#[derive(Default)]
pub struct Names {
    /// Sorted. Some are the names of types or attributes, or of nothing.
    pub(super) all: Vec<String>,
    /// The tool has no `func.func` to put an op into.
    pub(super) lacks_func: bool,
    /// The ops that patterns are for, as `spellings` gives them.
    rewritten: BTreeSet<(String, String)>,
}

impl Names {
    pub fn of_dialect<'n>(&'n self, name: &'n str) -> impl Iterator<Item = &'n String> {
        let from = &self.all[self.all.partition_point(|other| **other < *name)..];
        from.iter().take_while(move |other| other.starts_with(name)).filter(move |other| dialect(other) == name)
    }

    /// True of every op where the files do not tell.
    pub(super) fn is_rewritten(&self, op: &str) -> bool {
        self.rewritten.is_empty() || spellings(op).iter().any(|spelling| self.rewritten.contains(spelling))
    }
}

/// The namespace and the class that an op may have: `llvm.intr.sin` is `LLVM::SinOp`.
fn spellings(op: &str) -> [(String, String); 2] {
    let own = [op.split_once('.'), op.rsplit_once('.')];
    own.map(|own| (squeezed(dialect(op)), squeezed(own.map_or("", |(_, own)| own))))
}

#[derive(Default)]
struct Found<'d> {
    /// By dialect.
    strings: BTreeMap<&'d str, BTreeSet<String>>,
    /// The namespace and the class, without `Op`, and whether a pattern is for it.
    classes: BTreeSet<(String, String, bool)>,
}

pub fn names_in<'f>(files: impl Iterator<Item = &'f Path>, dialects: &[String], is_over: fn() -> bool) -> Names {
    let wanted = dialects.iter().filter(|dialect| *dialect != "builtin" && !dialect.contains("test"));
    let mut found = Found { strings: wanted.map(|name| (&**name, BTreeSet::new())).collect(), ..Found::default() };
    for path in files.filter(|path| !path.to_string_lossy().contains("/libLLVM")) {
        if let Err(error) = File::open(path).and_then(|file| found.scan(file.take(MOST_BYTES_A_FILE), is_over)) {
            tracing::debug!("no op names from {}: {error}", path.display());
        }
    }
    found.into_names()
}

impl Found<'_> {
    fn scan(&mut self, mut file: impl Read, is_over: fn() -> bool) -> io::Result<()> {
        let mut block = Vec::new();
        while file.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? > 0 && !is_over() {
            for name in NAME.find_iter(&block) {
                let name = String::from_utf8_lossy(&name.as_bytes()[..name.len() - 1]);
                if let Some(names) = self.strings.get_mut(dialect(&name)) {
                    names.insert(name.into_owned());
                }
            }
            for found in CLASS.captures_iter(&block) {
                let class = last_two(&String::from_utf8_lossy(&found[2]));
                self.classes.extend(class.map(|(space, class)| (space, class, &found[1] == b"Pattern")));
            }
            // A name may go on in the next block.
            let unfinished = block.iter().rev().take(LONGEST_NAME).take_while(|&&byte| byte != 0).count();
            block.drain(..block.len() - unfinished);
        }
        Ok(())
    }

    fn into_names(self) -> Names {
        let (mut all, lacks_func) = (BTreeSet::new(), !self.strings.contains_key("func"));
        for (dialect, names) in self.strings {
            let (space, spelled) = (squeezed(dialect), BTreeSet::from_iter(names.iter().flat_map(|it| spellings(it))));
            // A compiler may merge a short string into another, or into the code.
            let classes = self.classes.iter().filter(|(own, ..)| *own == space).map(|(_, class, _)| class);
            let unspelled = classes.filter(|class| !spelled.contains(&(space.clone(), squeezed(class))));
            all.extend(unspelled.map(|class| format!("{dialect}.{}", snake_case(class))));
            let mut names = Vec::from_iter(names);
            names.sort_by_key(String::len);
            all.extend(names.into_iter().take(MOST_A_DIALECT));
        }
        let rewritten = self.classes.into_iter().filter(|&(.., has_pattern)| has_pattern);
        let rewritten = rewritten.map(|(space, class, _)| (space, squeezed(&class))).collect();
        Names { all: Vec::from_iter(all), lacks_func, rewritten }
    }
}

/// `("modarith", "Add")` for `4heir9mod_arith5AddOp`.
fn last_two(mut mangled: &str) -> Option<(String, String)> {
    let mut last = ["", ""];
    while !mangled.is_empty() {
        let (length, rest) = mangled.split_at(mangled.find(|c: char| !c.is_ascii_digit())?);
        let (name, rest) = rest.split_at_checked(length.parse().ok()?)?;
        (last, mangled) = ([last[1], name], rest);
    }
    Some((squeezed(last[0]), last[1].strip_suffix("Op")?.to_owned()))
}

fn snake_case(class: &str) -> String {
    regex!(r"([a-z0-9])([A-Z])").replace_all(class, "${1}_$2").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_classes_of_listed_dialects_are_found_across_blocks() {
        let mut bytes = vec![0; BLOCK_BYTES as usize - 5];
        bytes.extend(b"math.sincos\0other.op\0math.h is missing\0aftermath.x\0\xffmath.abs\0");
        bytes.extend(b"N4mlir16OpRewritePatternINS_4math8SinCosOpEEE\0N4mlir5ModelINS_2my4math9IsPrimeOpEEE\0");
        let mut found = Found { strings: BTreeMap::from([("math", BTreeSet::new())]), ..Found::default() };
        found.scan(&bytes[..], || false).unwrap();
        let names = found.into_names();
        assert_eq!(names.all, ["math.abs", "math.is_prime", "math.sincos"]);
        assert_eq!(Vec::from_iter(names.all.iter().filter(|name| names.is_rewritten(name))), ["math.sincos"]);
    }
}
