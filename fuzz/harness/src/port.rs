//! Rewrites a program of the MLIR that we declare for a newer one. The newer tool's complaints say what has changed.

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex;
use shakedown_ir::dialects::linalg::spell_as_elementwise;
use shakedown_ir::{Attribute, Module, Op, OpId};

use crate::generic::{SEGMENTS, attributes, segments};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Port {
    /// `linalg.add` and its kin have become kinds of `linalg.elementwise`.
    has_only_elementwise: bool,
    /// Ops that have gained optional operands, with their number of groups.
    groups: BTreeMap<String, usize>,
    /// The starts of enums, such as `#gpu<dim `, that are now written as `#gpu.dim<x>` is.
    enums: BTreeSet<String>,
}

impl Port {
    /// The one change that MLIR 22 reads as well.
    pub fn to_elementwise() -> Self {
        Self { has_only_elementwise: true, ..Self::default() }
    }

    /// Takes note of the tool's log for a program that it refused.
    pub fn learn(&mut self, log: &str) {
        let is_gone = regex!(r"'linalg\.yield' op expected parent|(?:unregistered operation|custom op) 'linalg\.");
        self.has_only_elementwise |= is_gone.is_match(log);
        if let Some(found) =
            regex!(r"for op ([\w.]+):.*size mismatch in attribute conversion: \d+ vs (\d{1,2})\b").captures(log)
        {
            self.groups.extend(found[2].parse().ok().map(|count| (found[1].to_owned(), count)));
        }
        // The caret stands after the enum's name.
        if let Some(found) = regex!(r"error: expected '<'\n(.*)\n( *)\^").captures(log) {
            let starts = regex!(r"#\w+<\w+ ").find_iter(&found[1]).filter(|it| it.start() <= found[2].len());
            self.enums.extend(starts.last().map(|start| start.as_str().to_owned()));
        }
    }

    /// What cannot be rewritten stays, for the tool to refuse.
    pub fn apply(&self, mut module: Module) -> Module {
        if *self != Self::default() {
            for op in Vec::from_iter(module.walk().map(Op::id)) {
                self.rewrite(&mut module, op);
            }
        }
        module
    }

    fn rewrite(&self, module: &mut Module, id: OpId) -> Option<()> {
        let op = module.op(id).ok()?;
        let respelled = |(name, value): (&str, &Attribute)| {
            let text = value.as_opaque().map(|_| value.to_string())?;
            let start = self.enums.iter().find(|start| text.starts_with(&**start))?;
            let new = format!("{}<{}", start.trim_end().replace('<', "."), &text[start.len()..]);
            Some((name.to_owned(), new.parse().ok()?))
        };
        let mut changed: Vec<(String, Attribute)> = attributes(op).filter_map(respelled).collect();
        if let Some((&count, groups)) = self.groups.get(op.name()).zip(segments(op)) {
            let sizes = (0..count.max(groups.len())).map(|at| groups.get(at).map_or(0, |group| group.len() as i32));
            changed.push((SEGMENTS.to_owned(), Attribute::i32_array(sizes)));
        }
        changed.into_iter().try_for_each(|(name, value)| module.set_attr(id, &name, value)).ok()?;
        self.has_only_elementwise.then(|| spell_as_elementwise(module, id).ok())?
    }
}

#[cfg(test)]
mod tests {
    use shakedown_ir::PrintOptions;

    use super::*;

    #[test]
    fn each_complaint_leads_to_the_newer_form() {
        let mut port = Port::default();
        port.learn("-:1:1: error: 'linalg.yield' op expected parent op with LinalgOp interface");
        port.learn("error: invalid properties {} for op x.op: for `operandSegmentSizes`: size mismatch in attribute conversion: 1 vs 2");
        port.learn("-:1:1: error: expected '<'\n{a = #x<old y>, b = #x<dim z>}\n                          ^\n");
        let text = r#"func.func @f(%t: tensor<2xi8>) {
            "x.op"(%t) <{a = #x<old y>, b = #x<dim z>, operandSegmentSizes = array<i32: 1>}> : (tensor<2xi8>) -> ()
            %0 = linalg.max ins(%t, %t : tensor<2xi8>, tensor<2xi8>) outs(%t : tensor<2xi8>) -> tensor<2xi8>
            return }"#;
        let module = port.apply(Module::parse(text).unwrap());
        module.verify().unwrap();
        let text = module.print(PrintOptions::GENERIC);
        assert!(text.contains("{a = #x<old y>, b = #x.dim<z>, operandSegmentSizes = array<i32: 1, 0>}"), "{text}");
        assert!(text.contains("elementwise_kind<max_signed>") && !text.contains("linalg.max"), "{text}");
    }
}
