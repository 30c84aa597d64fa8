//! Makes a program of an example from an op's description. The parser says what type each undefined value has.

use indexmap::IndexMap;
use lazy_regex::regex;
use rustc_hash::FxBuildHasher;

const MOST_VALUES: usize = 16;

pub(super) struct Example {
    pub(super) op: String,
    aliases: String,
    body: String,
    /// The values that the body may leave undefined, with their types once they are known.
    arguments: IndexMap<String, Option<String>, FxBuildHasher>,
    is_in_function: bool,
}

impl Example {
    pub(super) fn new(op: &str, text: &str) -> Option<Self> {
        let start = regex!(r#"(?m)^(?:%|"?[a-z]\w*\.\w)"#).find(text)?.start();
        let (aliases, body) = text.split_at(start);
        let names = |text: &str| Vec::from_iter(regex!(r"%\w+").find_iter(text).map(|name| name.as_str().to_owned()));
        let definitions = regex!(r"(?m)^%[\w%:, ]+=|^\^.*").find_iter(body);
        let defined: Vec<_> = definitions.flat_map(|definition| names(definition.as_str())).collect();
        let arguments = names(body).into_iter().filter(|name| !defined.contains(name)).map(|name| (name, None));
        let (op, aliases, body) = (op.to_owned(), aliases.to_owned(), body.to_owned());
        let example = Self { op, aliases, body, arguments: arguments.collect(), is_in_function: true };
        (example.arguments.len() <= MOST_VALUES).then_some(example)
    }

    pub(super) fn text(&self) -> String {
        let Self { aliases, body, .. } = self;
        if !self.is_in_function {
            return format!("{aliases}{body}");
        }
        let arguments = self.arguments.iter().map(|(name, ty)| format!("{name}: {}", ty.as_deref().unwrap_or("none")));
        format!("{aliases}func.func @example({}) {{\n{body}func.return\n}}", Vec::from_iter(arguments).join(", "))
    }

    /// The next attempt, or `None` to give up.
    pub(super) fn repaired(mut self, complaint: &str) -> Option<Self> {
        if let Some(found) = regex!(r"value '(%\w+)' expects different type .*: '(.*)' vs 'none'").captures(complaint) {
            self.arguments.get_mut(&found[1])?.replace(found[2].to_owned()).is_none().then_some(())?;
        } else if let Some(found) = regex!(r"(?:redefinition of SSA value|entry argument) '(%\w+)'").captures(complaint)
        {
            self.arguments.shift_remove(&found[1])?;
        } else {
            let is_misplaced = regex!(r"parent|symbol|module").is_match(complaint);
            (is_misplaced && std::mem::take(&mut self.is_in_function)).then_some(())?;
        }
        Some(self)
    }
}
