//! Transform scripts, which are passes written as programs. Each is cut down to one transform, with holes for the
//! names of the ops that it matches, so that it fits any payload.

use lazy_regex::regex;
use rustc_hash::FxHashSet;
use shakedown_ir::{Attribute, Mapping, Module, Op, OpId, Position};

use crate::generic::module_of;

pub const SEQUENCE: &str = "transform.named_sequence";
const ENTRY: &str = "__transform_main";
const MATCH: &str = "transform.structured.match";
const PATTERNS: &str = "transform.apply_patterns";
const HOLE: &str = "shakedown_hole";
const WITH_SEQUENCES: &str = "transform.with_named_sequence";
/// These hold what a script works on, so matching one says nothing about the ops that it rewrites.
const HOLDERS: [&str; 3] = ["builtin.module", "func.func", "gpu.module"];

/// One transform of a script, with all that it needs.
pub struct Slice {
    /// The transform op, or the one set of patterns that it applies.
    pub name: String,
    /// A script with no payload.
    pub module: Module,
}

pub struct Script {
    /// The text around the holes.
    pieces: Vec<String>,
    /// For each hole, the ops that the test matched there.
    usual: Vec<Vec<String>>,
}

fn is_script(op: Op<'_>) -> bool {
    op.dialect() == "transform" || op.name() == "builtin.module" && op.children().any(|op| op.name() == SEQUENCE)
}

/// The program without its script. `None` if it has none.
pub fn payload(module: &Module) -> Option<Module> {
    let root = module.op(module.root()).ok()?;
    root.children().any(is_script).then_some(())?;
    let mut payload = module_of(root, root.children().filter(|&op| !is_script(op)))?;
    payload.remove_attr(payload.root(), WITH_SEQUENCES).ok()?;
    Some(payload)
}

/// A slice for each transform of the program's script that `is_wanted`.
pub fn slices(module: &Module, is_wanted: impl Fn(&str) -> bool) -> Vec<Slice> {
    let Some(entry) = module.walk().find(|op| op.name() == SEQUENCE && op.symbol_name() == Some(ENTRY)) else {
        return Vec::new();
    };
    let mut slices = Vec::new();
    for op in entry.children().filter(|op| op.name() != MATCH && op.next().is_some()) {
        let sets: Vec<_> = op.children().filter(|_| op.name() == PATTERNS).collect();
        if op.walk().any(|inner| is_wanted(inner.name())) {
            slices.extend(slice(entry, op, None).filter(|_| sets.len() != 1));
        }
        slices.extend(sets.into_iter().filter(|it| is_wanted(it.name())).filter_map(|set| slice(entry, op, Some(set))));
    }
    slices
}

fn slice(entry: Op<'_>, transform: Op<'_>, only_set: Option<Op<'_>>) -> Option<Slice> {
    let mut needed = FxHashSet::from_iter([transform.id()]);
    for op in std::iter::successors(Some(transform), |op| op.previous()) {
        if needed.contains(&op.id()) {
            needed.extend(op.walk().flat_map(Op::operands).filter_map(|value| Some(value.defining_op()?.id())));
        }
    }
    let kept = entry.children().filter(|op| needed.contains(&op.id()));
    let calls = kept.flat_map(Op::walk).any(|op| !op.symbol_uses().is_empty());
    let mut module = Module::new();
    module.set_attr(module.root(), WITH_SEQUENCES, Attribute::unit()).ok()?;
    let (end, mut spare) = (Position::End(module.body().ok()?), Vec::<OpId>::new());
    for sequence in entry.parent()?.children().filter(|&op| op == entry || calls && op.name() == SEQUENCE) {
        let copy = module.import_op(sequence, end, &mut Mapping::default()).ok()?;
        let pairs = sequence.walk().zip(module.op(copy).ok()?.walk());
        let is_spare = |op: Op<'_>| match op.parent() {
            Some(parent) if parent == entry => !needed.contains(&op.id()) && op.next().is_some(),
            parent => parent == Some(transform) && only_set.is_some_and(|set| set != op),
        };
        spare.extend(pairs.filter(|&(op, _)| is_spare(op)).map(|(_, copy)| copy.id()));
    }
    module.erase_ops(&spare).ok()?;
    Some(Slice { name: only_set.unwrap_or(transform).name().to_owned(), module })
}

impl Script {
    /// `write` gives a module's text, or nothing if it must not run.
    pub fn new(mut module: Module, write: impl FnOnce(Module) -> Option<String>) -> Option<Self> {
        let (matches, mut usual) = (module.walk().filter(|op| op.name() == MATCH).map(Op::id), Vec::new());
        for id in matches.collect::<Vec<_>>() {
            let op = module.op(id).ok()?;
            let listed = op.attr("ops").and_then(Attribute::as_array).unwrap_or_default();
            let names: Vec<_> = listed.iter().filter_map(Attribute::as_str).map(str::to_owned).collect();
            // A typed handle holds only the op that its type names.
            let is_fixed = op.attr("interface").is_some() || op.result_types().any(|ty| ty.to_string().contains('"'));
            for filter in ["op_attrs", "filter_result_type", "filter_operand_types"] {
                module.remove_attr(id, filter).ok()?;
            }
            if !is_fixed {
                module.set_attr(id, "ops", Attribute::array(vec![Attribute::string(HOLE)]).ok()?).ok()?;
                usual.push(names);
            }
        }
        // Its values must not take the names of the payload's.
        let text = write(module)?.replace('%', "%script");
        let pieces: Vec<_> = text.split(HOLE).map(str::to_owned).collect();
        (pieces.len() == usual.len() + 1).then_some(Self { pieces, usual })
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.pieces == other.pieces && self.usual == other.usual
    }

    /// `payload` with this script in it. `choose` is given the ops that a hole had, and those that the payload has.
    pub fn around<'p>(
        &'p self,
        payload: &'p str,
        mut choose: impl FnMut(&[String], &[&'p str]) -> Option<&'p str>,
    ) -> Option<String> {
        let (body, end) = payload.trim_end().rsplit_once('\n')?;
        let names = regex!(r#""[\w$]+\.[\w$.]+"\("#).find_iter(body).skip(1);
        let present: Vec<_> = names.map(|name| &body[name.start() + 1..name.end() - 2]).collect();
        let mut text = format!("{body}\n{}", self.pieces[0]);
        for (usual, piece) in self.usual.iter().zip(&self.pieces[1..]) {
            text.extend([choose(usual, &present)?, piece]);
        }
        Some(text + end)
    }
}

impl Slice {
    /// The ops that it is likely to rewrite: those that it matches, or else those of the payload that it came with.
    pub fn likely_ops<'m>(&'m self, payload: Option<&'m Module>) -> Vec<&'m str> {
        let lists = self.module.walk().filter_map(|op| op.attr("ops")?.as_array());
        let named = lists.flatten().filter_map(Attribute::as_str).filter(|name| !HOLDERS.contains(name));
        let named: Vec<_> = named.collect();
        let is_everywhere = |op: &Op<'_>| matches!(op.dialect(), "builtin" | "func" | "arith");
        let others = payload.into_iter().flat_map(Module::walk).filter(|op| !is_everywhere(op));
        if named.is_empty() { others.map(Op::name).collect() } else { named }
    }
}

/// A script that applies one set of patterns to every function, in the syntax of a test.
pub fn applying(set: &str) -> Option<String> {
    set.strip_prefix(PATTERNS)?.strip_prefix('.')?;
    Some(format!(
        r#"module attributes {{{WITH_SEQUENCES}}} {{
  {SEQUENCE} @{ENTRY}(%root: !transform.any_op {{transform.readonly}}) {{
    %0 = {MATCH} ops{{["func.func"]}} in %root : (!transform.any_op) -> !transform.any_op
    {PATTERNS} to %0 {{ "{set}"() : () -> () }} : !transform.any_op
    transform.yield
  }}
}}
"#
    ))
}

#[cfg(test)]
mod tests {
    use shakedown_ir::PrintOptions;

    use super::*;

    const TEST: &str = r#"
      func.func @f() { "a.old"() : () -> ()  return }
      module attributes {transform.with_named_sequence} {
        "transform.named_sequence"() ({ ^bb0(%root: !transform.any_op):
          %0 = "transform.structured.match"(%root) {ops = ["a.old"], op_attrs = {x}} : (!transform.any_op) -> !transform.any_op
          %1 = "transform.tile"(%0) : (!transform.any_op) -> !transform.any_op
          "transform.unroll"(%1) : (!transform.any_op) -> ()
          "transform.apply_patterns"(%root) ({
            "transform.apply_patterns.one"() : () -> ()
            "transform.apply_patterns.two"() : () -> ()
          }) : (!transform.any_op) -> ()
          "transform.yield"() : () -> ()
        }) {sym_name = "__transform_main"} : () -> ()
      }"#;

    fn names(module: &Module) -> Vec<&str> {
        module.walk().skip(2).filter_map(|op| op.name().rsplit('.').next()).collect()
    }

    #[test]
    fn each_transform_and_each_set_of_patterns_leaves_with_what_it_needs() {
        let slices = slices(&Module::parse(TEST).unwrap(), |_| true);
        let expected: [&[&str]; 5] = [
            &["match", "tile", "yield"],
            &["match", "tile", "unroll", "yield"],
            &["apply_patterns", "one", "two", "yield"],
            &["apply_patterns", "one", "yield"],
            &["apply_patterns", "two", "yield"],
        ];
        assert_eq!(slices.iter().map(|slice| names(&slice.module)).collect::<Vec<_>>(), expected);
        assert_eq!(slices[4].name, "transform.apply_patterns.two");
    }

    #[test]
    fn a_script_is_retargeted_to_another_payload_and_comes_off_again() {
        let write = |module: Module| Some(module.print(PrintOptions::GENERIC));
        let slice = slices(&Module::parse(TEST).unwrap(), |name| name == "transform.tile").remove(0);
        assert_eq!(slice.likely_ops(None), ["a.old"]);
        let script = Script::new(slice.module, write).unwrap();
        let other = write(Module::parse(r#"%0 = "b.new"() : () -> i1"#).unwrap()).unwrap();
        let text = script.around(&other, |usual, present| {
            assert_eq!((usual, present), (&["a.old".to_owned()][..], &["b.new"][..]));
            Some(present[0])
        });
        let text = text.unwrap();
        assert!(text.contains(r#"{ops = ["b.new"]}"#), "{text}");
        assert_eq!(payload(&Module::parse(&text).unwrap()).and_then(write), Some(other));
    }
}
