//! Inside this crate, a module imports only from those below it, and no files import each other in a circle. See
//! docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

use lazy_regex::regex;

const LAYERS: [&str; 16] = [
    "text",
    "files",
    "interrupt",
    "exec",
    "signature",
    "tool",
    "project",
    "verdict",
    "store",
    "issue",
    "reduce",
    "explain",
    "replay",
    "campaign",
    "render",
    "cli",
];

/// The files that each file imports from, all by their module's path.
type Imports = BTreeMap<String, BTreeSet<String>>;

struct Source {
    /// The paths in its `use` declarations, each with whether it is exported again.
    uses: Vec<(String, bool)>,
    /// Without those declarations, comments and tests.
    code: String,
}

impl Source {
    fn read(text: &str) -> Self {
        // A test may drive the layers above the one that it tests.
        let text = regex!(r"(?m)^\s*//.*|(?s:#\[cfg\(test\)\]\n(?:pub\S* )?mod tests \{.*)").replace_all(text, "");
        let declaration = regex!(r"(?m)^\s*(pub\S* )?use ([^;]+);");
        let mut uses = Vec::new();
        for found in declaration.captures_iter(&text) {
            let mut tree = regex!(r" as \w+|\s").replace_all(&found[2], "").into_owned();
            while let Some(list) = regex!(r"([\w:]+::)\{([^{}]*?),?\}").captures(&tree) {
                let paths: Vec<_> = list[2].split(',').map(|rest| format!("{}{rest}", &list[1])).collect();
                tree.replace_range(list.get_match().range(), &paths.join(","));
            }
            uses.extend(tree.split(',').map(|path| (path.replace("::self", ""), found.get(1).is_some())));
        }
        Self { uses, code: declaration.replace_all(&text, "").into_owned() }
    }

    /// The paths that it names, without those that it only exports again.
    fn paths(&self) -> impl Iterator<Item = &str> {
        let words: BTreeSet<_> = regex!(r"\w+").find_iter(&self.code).map(|word| word.as_str()).collect();
        let used = self.uses.iter().filter(move |(path, is_export)| !is_export || words.contains(last(path)));
        let inline = regex!(r"\b[a-z_]+(?:::\w+)+").find_iter(&self.code).map(|path| path.as_str());
        used.map(|(path, _)| path.as_str()).chain(inline)
    }
}

fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap()
}

/// The module that defines what `path` names in module `from`. `None` for another crate's.
fn definer(sources: &BTreeMap<String, Source>, from: &str, path: &str) -> Option<String> {
    let (mut module, names) = (from.to_owned(), path.split("::").collect::<Vec<_>>());
    for (position, &name) in names.iter().enumerate() {
        let child = format!("{module}::{name}");
        module = match name {
            "crate" => "crate".to_owned(),
            "super" => module.rsplit_once("::")?.0.to_owned(),
            _ if sources.contains_key(&child) => child,
            _ => {
                let mut uses = sources.get(&module)?.uses.iter().map(|(used, _)| used);
                let Some(used) = uses.find(|used| last(used) == name && used.split("::").next() != Some(name)) else {
                    return (position > 0).then_some(module);
                };
                return definer(sources, &module, &[&[used.as_str()], &names[position + 1..]].concat().join("::"));
            }
        };
    }
    Some(module)
}

/// A file may use what the modules around it define, as a part of them.
fn imports(files: impl IntoIterator<Item = (String, String)>) -> Imports {
    let module = |name: &str| format!("crate::{}", regex!(r"(?:/mod)?\.rs$").replace(name, "").replace('/', "::"));
    let sources: BTreeMap<_, _> = files.into_iter().map(|(name, text)| (module(&name), Source::read(&text))).collect();
    let imported = |(own, source): (&String, &Source)| {
        let definers = source.paths().filter_map(|path| definer(&sources, own, path));
        (own.clone(), definers.filter(|other| !format!("{own}::").starts_with(&format!("{other}::"))).collect())
    };
    sources.iter().map(imported).collect()
}

fn own_imports() -> Imports {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&source).into_iter().filter_map(|entry| {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&source).unwrap().to_str().unwrap().to_owned();
        let is_product = name.ends_with(".rs") && !regex!(r"\btests\b|^(?:lib|main)\.rs$").is_match(&name);
        is_product.then(|| (name, std::fs::read_to_string(&path).unwrap()))
    });
    imports(files)
}

fn upward(imports: &Imports) -> Vec<String> {
    let height = |module: &str| {
        let layer = module.split("::").nth(1);
        LAYERS.iter().position(|&it| Some(it) == layer).unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let pairs = imports.iter().flat_map(|(own, others)| others.iter().map(move |other| (own, other)));
    pairs.filter(|(own, other)| height(other) > height(own)).map(|(own, other)| format!("{own} -> {other}")).collect()
}

/// The shortest circle through each file that is in one, written from its first file by name.
fn circles(imports: &Imports) -> BTreeSet<String> {
    let through = |start: &String| {
        let (mut ways, mut seen) = (VecDeque::from([vec![start.as_str()]]), BTreeSet::new());
        while let Some(mut way) = ways.pop_front() {
            let next = &imports[*way.last()?];
            if next.contains(start) {
                let first = (0..way.len()).min_by_key(|&position| way[position])?;
                way.rotate_left(first);
                return Some(format!("{} -> {}", way.join(" -> "), way[0]).replace("crate::", ""));
            }
            ways.extend(next.iter().filter(|&next| seen.insert(next)).map(|next| [&way[..], &[next]].concat()));
        }
        None
    };
    imports.keys().filter_map(through).collect()
}

#[test]
fn no_module_imports_from_one_above_it() {
    assert_eq!(upward(&own_imports()), [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = circles(&own_imports());
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn imports_are_followed_through_lists_exports_and_inline_paths() {
    let files = [
        ("tool/mod.rs", "pub(crate) use a::A;\npub(crate) use b::B;\nstruct Shared(A);"),
        ("tool/a.rs", "use super::{B as Other, Shared};\nstruct A;"),
        ("tool/b.rs", "use crate::tool::{\n    c::{self, C},\n};\nstruct B;"),
        ("tool/c.rs", "struct C(super::A, crate::cli::Cli);"),
        ("tool/d.rs", "use super::Shared;\n// crate::cli::Cli\n#[cfg(test)]\nmod tests {\nuse crate::cli::Cli;\n}"),
        ("cli.rs", "struct Cli;"),
    ];
    let imports = imports(files.map(|(name, text)| (name.to_owned(), text.to_owned())));
    assert_eq!(Vec::from_iter(circles(&imports)), ["tool::a -> tool::b -> tool::c -> tool::a"]);
    assert_eq!(upward(&imports), ["crate::tool::c -> crate::cli"]);
}
