//! Whether a program comes through printing and parsing unchanged.

use std::fmt;

use rustc_hash::FxHashMap;
use shakedown_ir::{Attribute, Block, BlockId, Module, Op, PrintOptions, Region, ValueId};

/// What differs between two programs. It names an op and a part of it, and nothing else of the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change(String);

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Prints a module in generic form, and in custom form if it is valid, and reads each back.
pub fn round_trip(module: &Module) -> Option<Change> {
    [PrintOptions::GENERIC, PrintOptions::default()].into_iter().find_map(|options| {
        match Module::parse(&module.print(options)) {
            Ok(read) => first_change(module, &read),
            Err(error) => Some(Change(format!("the printed text is refused: {error}"))),
        }
    })
}

/// The position of each value and block in a walk, which is what two modules can be compared by.
#[derive(Default)]
struct Numbering {
    values: FxHashMap<ValueId, usize>,
    blocks: FxHashMap<BlockId, usize>,
}

impl Numbering {
    fn of(module: &Module) -> Self {
        let mut numbering = Self::default();
        for op in module.walk() {
            let blocks = || op.regions().flat_map(Region::blocks);
            for value in op.result_ids().iter().chain(blocks().flat_map(Block::argument_ids)) {
                numbering.values.insert(*value, numbering.values.len());
            }
            for block in blocks() {
                numbering.blocks.insert(block.id(), numbering.blocks.len());
            }
        }
        numbering
    }

    fn edges(&self, op: Op<'_>) -> Vec<Option<&usize>> {
        let operands = op.operands().map(|value| self.values.get(&value.id()));
        operands.chain(op.successor_ids().iter().map(|block| self.blocks.get(block))).collect()
    }
}

/// Flags may be spaced in more than one way.
fn is_same_attribute(a: &Attribute, b: &Attribute) -> bool {
    let spelled_alike = |(a, b): (&shakedown_ir::Opaque, &shakedown_ir::Opaque)| {
        a.name() == b.name() && a.text().is_some() && b.text().is_some() && a.words().eq(b.words())
    };
    a == b || (a.ty() == b.ty() && a.as_opaque().zip(b.as_opaque()).is_some_and(spelled_alike))
}

/// Argument attributes that are all empty say nothing.
fn is_vacuous(name: &str, value: &Attribute) -> bool {
    let all_empty = |items: &[Attribute]| items.iter().all(|item| item.as_dictionary().is_some_and(|d| d.is_empty()));
    name.is_empty() || (matches!(name, "arg_attrs" | "res_attrs") && value.as_array().is_some_and(all_empty))
}

fn changed_attribute<'m>(a: Op<'m>, b: Op<'m>) -> Option<&'m str> {
    let is_kept = |name: &str, value| b.attr(name).is_some_and(|other| is_same_attribute(value, other));
    let lost = a.significant_attrs().find(|(name, value)| !is_vacuous(name, value) && !is_kept(name, value));
    // A parser that fills in a value where there was none writes out its default. A flag has no such value.
    let gained = || b.significant_attrs().find(|(name, value)| *value == Attribute::unit() && a.attr(name).is_none());
    lost.or_else(gained).map(|(name, _)| &**name)
}

fn has_same_blocks(a: Op<'_>, b: Op<'_>) -> bool {
    let outline = |op: Op<'_>| -> Vec<Vec<_>> {
        let block = |block: Block<'_>| (block.argument_types().cloned().collect::<Vec<_>>(), block.ops().count());
        op.regions().map(|region| region.blocks().map(block).collect()).collect()
    };
    outline(a) == outline(b)
}

/// The first op in which two modules differ, apart from names, locations and attributes that state their default.
pub fn first_change(before: &Module, after: &Module) -> Option<Change> {
    let (left, right) = (Numbering::of(before), Numbering::of(after));
    before.walk().zip(after.walk()).find_map(|(a, b)| {
        // The syntax of these ops merges equal operands and simplifies the map, by design.
        let is_normalized = a.dialect() == "affine";
        let part = if a.name() != b.name() {
            "name".to_owned()
        } else if !a.result_types().eq(b.result_types()) {
            "result types".to_owned()
        } else if !has_same_blocks(a, b) {
            "regions".to_owned()
        } else if is_normalized {
            return None;
        } else if left.edges(a) != right.edges(b) {
            "operands".to_owned()
        } else {
            changed_attribute(a, b)?.to_owned()
        };
        Some(Change(format!("{} changes in its {part}", a.name())))
    })
}
