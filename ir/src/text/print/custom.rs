//! What an op's custom syntax is written with. It spaces the tokens as MLIR does.

use super::Printer;
use super::ops::{Elided, OpWriter};
use crate::declare::{AttrRule, OLD_SEGMENT_SIZES, SEGMENT_SIZES};
use crate::text::FUNCTION_DIALECT;
use crate::{AffineExpr, AffineKind, Attribute, Block, DYNAMIC, Dictionary, Name, Op, Result, Traits, Type, Value};

/// An error from a hook makes the op come out in generic form.
pub(crate) struct OpPrinter<'p, 'm> {
    writer: &'p mut OpWriter,
    op: Op<'m>,
    /// Where the op's name ends. A bracket there stands apart from it.
    name_end: usize,
}

impl<'p, 'm> OpPrinter<'p, 'm> {
    /// Writes `op` in its custom syntax, or writes nothing and gives false.
    pub(super) fn write(writer: &'p mut OpWriter, op: Op<'m>) -> bool {
        let Some(Ok(Some(elements))) = op.def().map(|def| def.elements()) else { return false };
        let start = writer.printer.out.len();
        writer.printer.push(short_name(op));
        // The syntax may name a region's arguments before the region.
        for region in op.regions() {
            writer.names.name_region(region, writer.counters);
        }
        let mut printer = Self { name_end: writer.printer.out.len(), writer, op };
        let written = printer.elements(elements).is_ok();
        if !written {
            printer.writer.printer.out.truncate(start);
        }
        written
    }

    pub(crate) fn op(&self) -> Op<'m> {
        self.op
    }

    /// The printer, after a space unless a bracket has just opened.
    fn spaced(&mut self) -> &mut Printer {
        let printer = &mut self.writer.printer;
        if !printer.out.ends_with(['(', '[', '<', ' ', '\n']) {
            printer.push(" ");
        }
        printer
    }

    /// A keyword or punctuation. An opening bracket clings to the word before it, unless `" "` comes between.
    pub(crate) fn token(&mut self, token: &str) -> &mut Self {
        let out = &self.writer.printer.out;
        let after_word = out.ends_with(|c: char| !":,=".contains(c)) && !out.ends_with("->");
        match token {
            " " => drop(self.spaced()),
            ")" | "]" | ">" | "," => self.writer.printer.push(token),
            "(" | "[" | "<" if after_word => self.writer.printer.push(token),
            _ => self.spaced().push(token),
        }
        self
    }

    /// Text with no space before it.
    pub(crate) fn attach(&mut self, text: &str) -> &mut Self {
        self.writer.printer.push(text);
        self
    }

    /// A new line, `extra` levels deeper than the op.
    pub(crate) fn newline(&mut self, extra: usize) -> &mut Self {
        self.writer.newline();
        (0..extra).for_each(|_| self.writer.printer.push("  "));
        self
    }

    pub(crate) fn integer(&mut self, value: i64) -> &mut Self {
        self.spaced().number(value);
        self
    }

    pub(crate) fn value(&mut self, value: Value<'_>) -> &mut Self {
        self.spaced();
        self.writer.names.value(&mut self.writer.printer, value);
        self
    }

    /// `%name: type`, then attributes if there are any, then the location.
    pub(crate) fn argument(&mut self, value: Value<'_>, attributes: Option<&Dictionary>) -> &mut Self {
        self.value(value).attach(":").ty(value.ty()).dictionary(attributes);
        self.writer.location(value.location());
        self
    }

    pub(crate) fn block(&mut self, block: Block<'_>) -> &mut Self {
        self.spaced();
        self.writer.names.block(&mut self.writer.printer, block);
        self
    }

    pub(crate) fn ty(&mut self, ty: &Type) -> &mut Self {
        self.spaced().ty(ty);
        self
    }

    pub(crate) fn attribute(&mut self, attribute: &Attribute) -> &mut Self {
        self.spaced().attribute(attribute);
        self
    }

    /// `dense<...>` or its like, where the op's syntax implies the type.
    pub(crate) fn untyped_elements(&mut self, attribute: &Attribute) -> &mut Self {
        match attribute.kind() {
            crate::AttrKind::Dense(elements) => self.spaced().dense(elements),
            crate::AttrKind::Opaque(opaque, _) if !opaque.name().starts_with('#') => self.spaced().opaque(opaque),
            _ => self.spaced().attribute(attribute),
        }
        self
    }

    /// `(d0) -> (d0)`, without `affine_map<...>` around it.
    pub(crate) fn bare_map(&mut self, map: &crate::AffineMap) -> &mut Self {
        self.spaced().bare_map(map);
        self
    }

    pub(crate) fn symbol_name(&mut self, name: &str) -> &mut Self {
        self.spaced().symbol_name(name);
        self
    }

    /// Nothing, if the dictionary is absent or empty.
    pub(crate) fn dictionary(&mut self, dictionary: Option<&Dictionary>) -> &mut Self {
        if let Some(dictionary) = dictionary.filter(|dictionary| !dictionary.is_empty()) {
            self.spaced().dictionary(dictionary.entries());
        }
        self
    }

    /// Writes each item, with commas between. What `item` returns is dropped.
    pub(crate) fn commas<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut item: impl for<'a> FnMut(&'a mut Self, T) -> &'a mut Self,
    ) -> &mut Self {
        for (position, value) in items.into_iter().enumerate() {
            if position > 0 {
                self.token(",");
            }
            item(self, value);
        }
        self
    }

    pub(crate) fn values<'v>(&mut self, values: impl IntoIterator<Item = Value<'v>>) -> &mut Self {
        self.commas(values, |p, value| p.value(value))
    }

    pub(crate) fn types<'t>(&mut self, types: impl IntoIterator<Item = &'t Type>) -> &mut Self {
        self.commas(types, |p, ty| p.ty(ty))
    }

    /// `%a, %b : type, type`; nothing for no values.
    pub(crate) fn typed_values(&mut self, values: &[Value<'_>]) -> &mut Self {
        if values.is_empty() {
            return self;
        }
        self.values(values.iter().copied()).token(":").types(values.iter().map(|value| value.ty()))
    }

    /// `(%a = %b, ...)`
    pub(crate) fn assignments<'v>(&mut self, pairs: impl IntoIterator<Item = (Value<'v>, Value<'v>)>) -> &mut Self {
        self.token("(").commas(pairs, |p, (name, value)| p.value(name).token("=").value(value)).token(")")
    }

    pub(crate) fn function_type<'t>(
        &mut self,
        inputs: impl IntoIterator<Item = &'t Type>,
        results: impl Iterator<Item = &'t Type> + Clone,
    ) -> &mut Self {
        self.spaced().function_type(inputs, results);
        self
    }

    /// `-> types`; nothing for no types.
    pub(crate) fn arrow_types<'t>(&mut self, types: impl Iterator<Item = &'t Type> + Clone) -> &mut Self {
        if types.clone().next().is_some() {
            self.token("->").spaced().result_types(types);
        }
        self
    }

    /// The op's result types as `-> (types)`, always in parentheses; nothing for no results.
    pub(crate) fn result_list(&mut self) -> &mut Self {
        let op = self.op;
        if op.result_count() == 0 { self } else { self.token("->").token("(").types(op.result_types()).token(")") }
    }

    /// An affine expression with operands in place of its dimensions and symbols, as in `%i + symbol(%n)`.
    pub(crate) fn affine_expr(&mut self, expr: &AffineExpr, dims: &[Value<'_>], symbols: &[Value<'_>]) -> &mut Self {
        self.spaced();
        let OpWriter { printer, names, .. } = &mut *self.writer;
        printer.affine_expr(expr, &|printer, kind| match kind {
            AffineKind::Dim(position) => dims.get(*position).into_iter().for_each(|value| names.value(printer, *value)),
            AffineKind::Symbol(position) => {
                printer.list(["symbol(", ")"], symbols.get(*position), |p, value| names.value(p, *value));
            }
            _ => {}
        });
        self
    }

    /// `[%a, 4]`, from a group of operands and an array with [`DYNAMIC`] in their places.
    pub(crate) fn indices(&mut self, [open, close]: [&str; 2], group: &str, attribute: &str) -> Result<&mut Self> {
        let (entries, values) = (self.op.attr_as(attribute, Attribute::as_int_array)?, self.op.group(group)?);
        if entries.iter().filter(|entry| **entry == DYNAMIC).count() != values.len() {
            return Err(self.op.error(format!("has '{attribute}' that do not fit its operands")));
        }
        let mut values = values.into_iter();
        self.token(open).commas(entries, |p, entry| match (*entry == DYNAMIC).then(|| values.next()).flatten() {
            Some(value) => p.value(value),
            None => p.integer(*entry),
        });
        Ok(self.token(close))
    }

    /// A declared attribute, or its default, as its rule spells it.
    pub(crate) fn attr_of(&mut self, name: &str) -> Result<&mut Self> {
        let rule = self.op.def().and_then(|def| def.attribute(name)).map(|declared| declared.rule);
        let found = rule.zip(self.op.attr_or_default(name));
        let (rule, attribute) = found.ok_or_else(|| self.op.error(format!("requires attribute '{name}'")))?;
        Ok(self.spelled(rule, attribute))
    }

    /// An attribute as custom syntax spells one of this rule.
    pub(crate) fn spelled(&mut self, rule: AttrRule, attribute: &Attribute) -> &mut Self {
        use crate::AttrKind::{IntArray, Integer, Opaque, String};
        match (rule, attribute.kind(), rule.keyword(attribute)) {
            (AttrRule::Unit, ..) => self,
            (AttrRule::Bracketed { .. } | AttrRule::Flags { .. }, Opaque(opaque, _), _) => {
                if self.writer.printer.out.len() == self.name_end {
                    self.token(" ");
                }
                self.token("<").commas(opaque.words(), |p, word| p.token(word)).token(">")
            }
            (_, _, Some(keyword)) => self.token(keyword),
            (AttrRule::SymbolName, String(name, _), _) => self.symbol_name(name),
            (AttrRule::Int(elements), Integer(integer), _) if elements.only().is_some() => {
                self.spaced().integer(integer);
                self
            }
            (AttrRule::I64Array | AttrRule::I32Array | AttrRule::BoolArray, IntArray(ty, values), _) => {
                self.spaced().list(["[", "]"], values, |p, value| p.array_integer(ty, *value));
                self
            }
            _ => self.attribute(attribute),
        }
    }

    fn remaining(&self, elided: &[&str]) -> Vec<&'m (Name, Attribute)> {
        let segmented = self.op.has(Traits::SEGMENTED);
        let implied = |name: &str| name.is_empty() || (segmented && [SEGMENT_SIZES, OLD_SEGMENT_SIZES].contains(&name));
        let mut entries: Vec<_> = self.op.significant_attrs().collect();
        entries.retain(|(name, _)| !implied(name) && !elided.contains(&&**name));
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        entries
    }

    /// `{...}` with the properties and attributes that are not `elided` and do not just state their default.
    pub(crate) fn attr_dict(&mut self, elided: &[&str]) -> &mut Self {
        let entries = self.remaining(elided);
        if !entries.is_empty() {
            self.spaced().dictionary(entries);
        }
        self
    }

    pub(crate) fn attr_dict_with_keyword(&mut self, elided: &[&str]) -> &mut Self {
        if self.remaining(elided).is_empty() { self } else { self.token("attributes").attr_dict(elided) }
    }

    /// The region at `position`, with its entry block's arguments in a label.
    pub(crate) fn region(&mut self, position: usize) -> Result<&mut Self> {
        self.write_region(position, false)
    }

    /// The region at `position`, whose entry block's arguments the syntax has named already.
    pub(crate) fn body(&mut self, position: usize) -> Result<&mut Self> {
        self.write_region(position, true)
    }

    /// The region at `position` with its terminator, for an op where MLIR's parser does not add one.
    pub(crate) fn region_in_full(&mut self, position: usize) -> Result<&mut Self> {
        let region = self.op.region(position)?;
        self.spaced();
        self.writer.region(region, Elided { entry_arguments: false, terminator: false, empty_label: false });
        Ok(self)
    }

    fn write_region(&mut self, position: usize, entry_arguments: bool) -> Result<&mut Self> {
        let region = self.op.region(position)?;
        let implicit = self.op.def().and_then(|def| def.region_at(position)?.terminator);
        let last = region.single_block().and_then(Block::last).filter(|last| Some(last.name()) == implicit);
        let terminator = last.is_some_and(|last| is_bare(last, self.writer.options.locations));
        self.spaced();
        self.writer.region(region, Elided { entry_arguments, terminator, empty_label: entry_arguments });
        Ok(self)
    }
}

/// Whether the parser would make the same terminator on its own.
fn is_bare(op: Op<'_>, locations: bool) -> bool {
    let plain = op.operand_count() == 0 && op.significant_attrs().next().is_none() && op.children().next().is_none();
    plain && !(locations && op.location().is_some())
}

fn short_name(op: Op<'_>) -> &str {
    let implied = match op.parent() {
        Some(parent) if parent.name() == "func.func" => FUNCTION_DIALECT,
        Some(parent) if parent.name() != "builtin.module" => return op.name(),
        _ => "builtin",
    };
    op.name().split_once('.').filter(|(dialect, _)| *dialect == implied).map_or(op.name(), |(_, name)| name)
}
