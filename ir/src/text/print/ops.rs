//! Regions, blocks and ops in generic form, and the names of values and blocks.

use super::{OpPrinter, PrintOptions, Printer};
use crate::declare::{OLD_SEGMENT_SIZES, SEGMENT_SIZES};
use crate::{Attribute, Block, Dictionary, Module, Op, Region, Value};

#[derive(Clone, Copy)]
enum ValueName {
    Unnamed,
    Argument(u32),
    Numbered(u32),
    /// One of several results that share a number.
    Grouped(u32),
}

/// The next free numbers. A region goes on from the one round it, so a name never hides another.
#[derive(Clone, Copy, Default)]
pub(super) struct Counters {
    arguments: u32,
    values: u32,
}

fn take(counter: &mut u32) -> u32 {
    std::mem::replace(counter, counter.saturating_add(1))
}

/// The names of values and blocks, by their slots.
pub(super) struct Names {
    values: Vec<ValueName>,
    blocks: Vec<Option<u32>>,
}

impl Names {
    fn set(&mut self, value: Value<'_>, name: ValueName) {
        if let Some(slot) = self.values.get_mut(value.id().0.slot()) {
            *slot = name;
        }
    }

    fn name_results(&mut self, op: Op<'_>, counters: &mut Counters) {
        if op.result_count() > 0 {
            let number = take(&mut counters.values);
            let name = if op.result_count() == 1 { ValueName::Numbered(number) } else { ValueName::Grouped(number) };
            op.results().for_each(|result| self.set(result, name));
        }
    }

    /// Names what is directly in `region`, and gives the numbers that regions inside it go on from.
    pub(super) fn name_region(&mut self, region: Region<'_>, mut counters: Counters) -> Counters {
        for (block, number) in region.blocks().zip(0..) {
            if let Some(slot) = self.blocks.get_mut(block.id().0.slot()) {
                *slot = Some(number);
            }
            for argument in block.arguments() {
                let name = match number {
                    0 => ValueName::Argument(take(&mut counters.arguments)),
                    _ => ValueName::Numbered(take(&mut counters.values)),
                };
                self.set(argument, name);
            }
            block.ops().for_each(|op| self.name_results(op, &mut counters));
        }
        counters
    }

    pub(super) fn value(&self, printer: &mut Printer, value: Value<'_>) {
        self.value_group(printer, value);
        if let Some(ValueName::Grouped(_)) = self.values.get(value.id().0.slot()) {
            printer.push("#");
            printer.number(value.index());
        }
    }

    fn value_group(&self, printer: &mut Printer, value: Value<'_>) {
        let (prefix, number) = match self.values.get(value.id().0.slot()) {
            Some(ValueName::Argument(number)) => ("%arg", number),
            Some(ValueName::Numbered(number) | ValueName::Grouped(number)) => ("%", number),
            Some(ValueName::Unnamed) | None => return printer.push("%out_of_scope"),
        };
        printer.push(prefix);
        printer.number(*number);
    }

    pub(super) fn block(&self, printer: &mut Printer, block: Block<'_>) {
        match self.blocks.get(block.id().0.slot()) {
            Some(Some(number)) => printer.list(["^bb", ""], [*number], Printer::number),
            _ => printer.push("^out_of_scope"),
        }
    }
}

/// What custom syntax leaves out of a region.
#[derive(Clone, Copy, Default)]
pub(super) struct Elided {
    pub(super) entry_arguments: bool,
    pub(super) terminator: bool,
    /// The label that tells an empty block from no block.
    pub(super) empty_label: bool,
}

pub(super) struct OpWriter {
    pub(super) printer: Printer,
    pub(super) names: Names,
    pub(super) options: PrintOptions,
    pub(super) counters: Counters,
    pub(super) indent: usize,
}

impl OpWriter {
    pub(super) fn new(module: &Module, options: PrintOptions) -> Self {
        let names = Names {
            values: vec![ValueName::Unnamed; module.values.capacity()],
            blocks: vec![None; module.blocks.capacity()],
        };
        Self { printer: Printer::new(options.inline_aliases), names, options, counters: Counters::default(), indent: 0 }
    }

    pub(super) fn finish(mut self, op: Op<'_>) -> String {
        self.names.name_results(op, &mut self.counters);
        self.op(op);
        let Printer { mut out, aliases } = self.printer;
        out.push('\n');
        out.insert_str(0, &aliases.definitions);
        out
    }

    pub(super) fn newline(&mut self) {
        self.printer.push("\n");
        (0..self.indent).for_each(|_| self.printer.push("  "));
    }

    fn op(&mut self, op: Op<'_>) {
        if let Some(first) = op.results().next() {
            self.names.value_group(&mut self.printer, first);
            if op.result_count() > 1 {
                self.printer.push(":");
                self.printer.number(op.result_count());
            }
            self.printer.push(" = ");
        }
        if self.options.generic || !OpPrinter::write(self, op) {
            self.generic_head(op);
            for (position, region) in op.regions().enumerate() {
                self.printer.push(if position == 0 { " (" } else { ", " });
                self.region(region, Elided::default());
            }
            self.generic_tail(op);
        }
        self.location(op.location());
    }

    pub(super) fn location(&mut self, location: Option<&Attribute>) {
        if let Some(location) = location.filter(|_| self.options.locations) {
            self.printer.list([" loc(", ")"], [location], Printer::location);
        }
    }

    fn generic_head(&mut self, op: Op<'_>) {
        let Self { printer, names, .. } = self;
        printer.quoted(op.name());
        printer.list(["(", ")"], op.operands(), |p, value| names.value(p, value));
        if !op.successor_ids().is_empty() {
            printer.list(["[", "]"], op.successors(), |p, block| names.block(p, block));
        }
        if !op.properties().is_empty() && !self.options.before_properties {
            printer.push(" <");
            match op.properties().get("") {
                Some(only) => printer.attribute(only),
                None => printer.dictionary(op.properties().entries()),
            }
            printer.push(">");
        }
    }

    fn generic_tail(&mut self, op: Op<'_>) {
        if op.region_count() > 0 {
            self.printer.push(")");
        }
        let merged = self.options.before_properties.then(|| without_properties(op));
        let attributes = merged.as_ref().unwrap_or(op.attributes());
        if !attributes.is_empty() {
            self.printer.push(" ");
            self.printer.dictionary(attributes.entries());
        }
        self.printer.push(" : ");
        self.printer.function_type(op.operand_types(), op.result_types());
    }

    pub(super) fn region(&mut self, region: Region<'_>, elided: Elided) {
        let outer = self.counters;
        self.counters = self.names.name_region(region, outer);
        self.printer.push("{");
        for block in region.blocks() {
            self.label(block, elided);
            self.indent = self.indent.saturating_add(1);
            for op in block.ops().filter(|op| !elided.terminator || op.next().is_some()) {
                self.newline();
                self.op(op);
            }
            self.indent = self.indent.saturating_sub(1);
        }
        self.newline();
        self.printer.push("}");
        self.counters = outer;
    }

    fn label(&mut self, block: Block<'_>, elided: Elided) {
        let has_arguments = !block.argument_ids().is_empty();
        let needed = !block.is_entry()
            || block.branches().next().is_some()
            || (has_arguments && !elided.entry_arguments)
            || (!has_arguments && block.first().is_none() && !elided.empty_label);
        if !needed {
            return;
        }
        self.newline();
        self.names.block(&mut self.printer, block);
        for (position, argument) in block.arguments().enumerate() {
            self.printer.push(if position == 0 { "(" } else { ", " });
            self.names.value(&mut self.printer, argument);
            self.printer.push(": ");
            self.printer.ty(argument.ty());
            self.location(argument.location());
        }
        self.printer.push(if has_arguments { "):" } else { ":" });
    }
}

/// Properties and attributes together, as MLIR 16 spells them.
fn without_properties(op: Op<'_>) -> Dictionary {
    let entries = op.significant_attrs().filter(|(name, _)| !name.is_empty()).cloned();
    entries
        .map(|(name, value)| (if *name == *SEGMENT_SIZES { OLD_SEGMENT_SIZES.into() } else { name }, value))
        .collect()
}
