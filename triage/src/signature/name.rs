//! One name for a function, whichever compiler, demangler or debugger spelled it.

use std::borrow::Cow;

use lazy_regex::regex;

use super::message;
use crate::exec::demangle;

/// Longer symbols are cut: what identifies a function comes early.
const MAX_SYMBOL_BYTES: usize = 8192;

/// A symbol, demangled and without the decorations that differ between compilers.
pub(crate) fn readable(symbol: &str) -> String {
    let end = (0..=symbol.len().min(MAX_SYMBOL_BYTES)).rfind(|&end| symbol.is_char_boundary(end)).unwrap_or(0);
    let noise = regex!(
        r"(?x)
        \(anonymous\ namespace\)::|\{anonymous\}::|`anonymous.namespace'::|\[abi:[a-z0-9]+\]|\[clone\ [^\]]*\]
        |\ ?\(\.[A-Za-z0-9_.]+\)|\.(?:cold|part|constprop|isra|localalias|llvm|lto_priv)(?:\.[0-9]+)?
        |::h[0-9a-f]{16}|::\{\{closure\}\}|::\{closure\#[0-9]+\}|decltype\ ?\(auto\)\ |^(?:non-)?virtual\ thunk\ to\ 
        |(?-u:\b)(?:class|struct|enum|__cdecl)\ "
    );
    noise.replace_all(&demangled(symbol[..end].trim()), "").into_owned()
}

fn demangled(symbol: &str) -> Cow<'_, str> {
    if !["_Z", "__Z", "_R"].iter().any(|start| symbol.starts_with(start)) {
        return symbol.into();
    }
    let word = symbol.split([' ', '.', '(']).next().unwrap_or_default();
    // Rust's symbols have dots of their own.
    let mut whole = [symbol.split(' ').next().unwrap_or_default(), word].into_iter();
    let readable = whole.find_map(|mangled| Some(demangle(mangled)).filter(|readable| readable != mangled));
    readable.or_else(|| leading_names(word)).map_or(symbol.into(), Cow::Owned)
}

/// The qualified name at the start of a symbol that is too long, too new or too damaged to demangle.
fn leading_names(mangled: &str) -> Option<String> {
    let mut rest = mangled.trim_start_matches(['_', 'Z', 'N', 'K', 'L']);
    let mut names = Vec::new();
    if let Some(after) = rest.strip_prefix("St") {
        names.push("std");
        rest = after;
    }
    loop {
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let length = rest[..digits].parse::<usize>().ok();
        let Some((name, after)) = length.and_then(|length| rest[digits..].split_at_checked(length)) else { break };
        names.extend(Some(name).filter(|name| !name.starts_with("_GLOBAL__N")));
        rest = after;
    }
    (!names.is_empty()).then(|| names.join("::"))
}

/// The qualified name in a readable symbol: no return type, template arguments or parameters, and no leading `mlir::`.
/// A lambda takes the name of the function that it is written in.
pub(crate) fn qualified(symbol: &str) -> String {
    let symbol = regex!(r"^<(?:impl )?([A-Za-z0-9_:]+)(?:<.*>)?(?: as .*)?>::").replace(symbol, "$1::");
    let symbol = regex!(r"(?-u:\b)operator ?(\(\)|\[\]|[-+*/<>=!&|^%]+| [a-z]+)").replace_all(&symbol, "operator");
    let mut outside = String::new();
    let mut nesting = Nesting::default();
    for c in symbol.replace(" < ", " ").chars() {
        let at_top = nesting.is_top();
        if at_top && (c == '\'' || c == '(' && !outside.trim_end().ends_with("decltype")) {
            break;
        }
        nesting.step(c);
        if at_top && nesting.is_top() && c != '`' {
            outside.push(c);
        }
    }
    let name = outside.split_whitespace().rfind(|word| *word != "const").unwrap_or_default();
    let name = name.trim_start_matches(['*', '&']).split("::$_").next().unwrap_or_default().trim_matches(':');
    let name = name.replace("::::", "::").replace("::__1::", "::").replace("::__cxx11::", "::");
    message::shortened(&message::one_line(name.strip_prefix("mlir::").unwrap_or(&name)))
}

/// The functions that were inlined into a piece of glue, as far as its template arguments tell.
pub(super) fn hidden_in(symbol: &str) -> Vec<String> {
    let mut names: Vec<String> = modelled(symbol).into_iter().collect();
    let lambda = regex!(r"\)(?: const)?(?: &+)?::(?:\$_[0-9]|'lambda|\{lambda|<lambda)");
    names.extend(lambda.find_iter(symbol).take(16).map(|found| qualified(ending_call(&symbol[..=found.start()]))));
    names
}

/// `Model<Op>::method` and its like stand for `Op::method`.
fn modelled(symbol: &str) -> Option<String> {
    let wrapper = regex!(
        r"(?x)
        (?:Model|::Op|(?P<pattern>Pattern|PatternBase))<(?P<subject>[A-Za-z0-9_:]+)
        |(?P<dispatch>dispatchTo1To1)<[A-Za-z0-9_:]+<(?P<op>[A-Za-z0-9_:]+)"
    );
    let found = wrapper.captures(symbol)?;
    let subject = qualified(found.name("subject").or(found.name("op"))?.as_str());
    let outer = qualified(symbol);
    let method = outer.rsplit("::").next()?;
    if found.name("dispatch").is_some() || found.name("pattern").is_some() {
        return matches!(method, "matchAndRewrite" | "dispatchTo1To1").then(|| format!("pattern on {subject}"));
    }
    let method = match method {
        "foldHook" | "foldSingleResultHook" => "fold",
        "verifyInvariants" => "verify",
        "verifyRegionInvariants" => "verifyRegions",
        "printAssembly" => "print",
        "CallImpl" if symbol.contains("getFoldHookFn") => "fold",
        _ if outer.ends_with(&format!("Model::{method}")) => method,
        _ => return None,
    };
    Some(format!("{subject}::{method}"))
}

/// The `name<...>(...)` with which `text` ends.
fn ending_call(text: &str) -> &str {
    let mut depth = 0_usize;
    for (at, c) in text.char_indices().rev() {
        match c {
            ')' | '>' => depth += 1,
            '(' | '<' if depth > 0 => depth -= 1,
            '(' | '<' | ',' | ' ' if depth == 0 => return &text[at + 1..],
            _ => {}
        }
    }
    text
}

/// How deep a scan is in brackets. Between other brackets, `<` and `>` may be comparisons.
#[derive(Default)]
struct Nesting {
    round: usize,
    angle: usize,
    previous: char,
}

impl Nesting {
    fn is_top(&self) -> bool {
        self.round == 0 && self.angle == 0
    }

    fn step(&mut self, c: char) {
        match c {
            '(' | '[' | '{' => self.round += 1,
            ')' | ']' | '}' => self.round = self.round.saturating_sub(1),
            '<' if self.round == 0 => self.angle += 1,
            '>' if self.round == 0 && self.previous != '-' => self.angle = self.angle.saturating_sub(1),
            _ => {}
        }
        self.previous = c;
    }
}
