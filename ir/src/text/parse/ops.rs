//! Files, regions, blocks and ops in generic form.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cursor::{Reads, commas, list};
use super::locations::{Trailing, check_location};
use super::scopes::{Labels, Values};
use super::{Argument, OpParser, Operand, Parser};
use crate::declare::OpDef;
use crate::error::ensure;
use crate::storage::OpName;
use crate::text::FUNCTION_DIALECT;
use crate::{BlockId, Dictionary, Error, LIMITS, Module, OpId, RegionId, Result, Traits, Type, ValueId, dialects};

#[derive(Clone, Copy)]
enum Located {
    Op(OpId),
    Argument(ValueId),
}

/// Builds a module from text.
pub(super) struct OpReader<'s> {
    pub(super) parser: Parser<'s>,
    pub(super) module: Module,
    pub(super) values: Values<'s>,
    labels: Vec<Labels<'s>>,
    op_names: FxHashMap<Cow<'s, str>, OpName>,
    deferred_locations: Vec<(Located, &'s str, usize)>,
    /// Where a region is one level too deep, unless the text brings its own `module`.
    deepest: Option<usize>,
}

impl<'s> Reads<'s> for OpReader<'s> {
    fn parser(&mut self) -> &mut Parser<'s> {
        &mut self.parser
    }
}

fn too_deep(offset: usize) -> Error {
    Error::new(format!("regions nest deeper than the limit of {}", LIMITS.nesting)).at(offset)
}

impl<'s> OpReader<'s> {
    pub(super) fn new(parser: Parser<'s>) -> Self {
        Self {
            parser,
            module: Module::new(),
            values: Values::default(),
            labels: Vec::new(),
            op_names: FxHashMap::default(),
            deferred_locations: Vec::new(),
            deepest: None,
        }
    }

    pub(super) fn file(mut self) -> Result<Module> {
        let (wrapper, body) = (self.module.root(), self.module.body()?);
        while let Some(next) = self.parser.peek() {
            match next {
                b'#' | b'!' => self.parser.alias_definition()?,
                b'{' if self.parser.at("{-#") => self.module.trailers.push(self.parser.trailer()?.into()),
                _ => self.op(body)?,
            }
        }
        std::mem::take(&mut self.values).finish()?;
        for (located, name, offset) in std::mem::take(&mut self.deferred_locations) {
            let alias = self.parser.attribute_aliases.get(name).cloned();
            let location = alias.ok_or_else(|| Error::new("operation location alias was never defined"));
            let location = location.and_then(check_location).map_err(|error| error.at(offset))?;
            self.locate(located, Some(Trailing::Known(location)))?;
        }
        self.module.unwrap_root()?;
        match self.deepest {
            Some(offset) if self.module.root() == wrapper => Err(too_deep(offset)),
            _ => Ok(self.module),
        }
    }

    fn locate(&mut self, located: Located, location: Option<Trailing<'s>>) -> Result<()> {
        match (location, located) {
            (None, _) => {}
            (Some(Trailing::Deferred(name, offset)), _) => self.deferred_locations.push((located, name, offset)),
            (Some(Trailing::Known(location)), Located::Op(op)) => self.module.op_mut(op)?.location = Some(location),
            (Some(Trailing::Known(location)), Located::Argument(value)) => {
                self.module.value_mut(value)?.location = Some(location);
            }
        }
        Ok(())
    }

    /// `%a, %b:2 =`: each name, and how many results it stands for.
    fn result_names(&mut self) -> Result<Vec<(Operand<'s>, u32)>> {
        if !self.parser.at_operand() {
            return Ok(Vec::new());
        }
        let names = self.parser.commas(|p| {
            let name = Operand { offset: p.offset(), name: p.sigil_name('%', "an SSA value")?, number: 0 };
            let count = if p.eat(":") { p.decimal()? } else { 1 };
            if count == 0 { Err(name.error("expected at least 1 result for")) } else { Ok((name, count)) }
        })?;
        self.parser.expect("=")?;
        Ok(names)
    }

    fn op(&mut self, block: BlockId) -> Result<()> {
        let names = self.result_names()?;
        let start = self.parser.offset();
        let op = if self.parser.at("\"") { self.generic_op(block) } else { self.custom_op(block) };
        op.and_then(|op| self.finish_op(op, &names, start)).map_err(|error| error.at(start))
    }

    fn finish_op(&mut self, op: OpId, names: &[(Operand<'s>, u32)], start: usize) -> Result<()> {
        self.module.op_mut(op)?.offset = u32::try_from(start).ok();
        let location = self.parser.trailing_location()?;
        self.locate(Located::Op(op), location)?;
        let count = self.module.op(op)?.result_count();
        let named = names.iter().fold(0usize, |sum, (_, count)| sum.saturating_add(*count as usize));
        ensure!(named == count || named == 0, "operation defines {count} results but was provided {named} to bind");
        let each = names.iter().flat_map(|(name, count)| (0..*count).map(|number| Operand { number, ..*name }));
        for (index, name) in each.enumerate() {
            let value = self.module.op(op)?.result(index)?.id();
            self.values.define(&mut self.module, name, value)?;
        }
        Ok(())
    }

    fn generic_name(&mut self) -> Result<OpName> {
        let text = self.parser.string()?;
        if let Some(name) = self.op_names.get(&text) {
            return Ok(name.clone());
        }
        ensure!(!text.is_empty() && !text.contains('\0'), "an operation name cannot be empty or hold a null character");
        let name = OpName::new(&text);
        self.op_names.insert(text, name.clone());
        Ok(name)
    }

    fn generic_op(&mut self, block: BlockId) -> Result<OpId> {
        let name = self.generic_name()?;
        self.module.read_generic_form = true;
        let op = self.module.insert_bare(name, block, None)?;
        let operands = self.generic_head(op)?;
        if self.parser.eat("(") {
            commas(self, |reader| reader.region(op, &[], false))?;
            self.parser.expect(")")?;
        }
        self.generic_tail(op, &operands).map(|()| op)
    }

    /// Operands, successors and properties.
    fn generic_head(&mut self, op: OpId) -> Result<Vec<Operand<'s>>> {
        let operands = self.parser.list(["(", ")"], Parser::operand)?;
        if self.parser.at("[") {
            let successors = list(self, ["[", "]"], Self::successor)?;
            self.module.set_successors(op, &successors)?;
        }
        if self.parser.at("<") {
            let properties = self.parser.angled(Parser::attribute)?;
            self.module.op_mut(op)?.properties = match properties.as_dictionary() {
                Some(dictionary) if !dictionary.is_empty() => dictionary.clone(),
                _ => Dictionary::default().with("", properties),
            };
        }
        Ok(operands)
    }

    /// Attributes and types.
    fn generic_tail(&mut self, op: OpId, operands: &[Operand<'s>]) -> Result<()> {
        self.module.op_mut(op)?.attributes = self.parser.optional_dictionary()?;
        self.parser.expect(":")?;
        let ty = self.parser.function_type()?;
        self.add_operands(op, operands, &ty.inputs)?;
        ty.results.into_iter().try_for_each(|ty| self.module.add_result(op, ty).map(drop))
    }

    pub(super) fn add_operands(&mut self, op: OpId, operands: &[Operand<'s>], types: &[Type]) -> Result<()> {
        ensure!(operands.len() == types.len(), "expected {} operand types but had {}", operands.len(), types.len());
        for (operand, ty) in operands.iter().zip(types) {
            let value = self.values.resolve(&mut self.module, *operand, ty)?;
            self.module.push_operand(op, value)?;
        }
        Ok(())
    }

    fn custom_name(&mut self, block: BlockId) -> Result<&'static OpDef> {
        let word = self.parser.word().map_err(|_| self.parser.expected("an operation name"))?;
        let in_function = self.module.block(block)?.parent().is_some_and(|parent| parent.has(Traits::FUNCTION));
        let implied = [in_function.then_some(FUNCTION_DIALECT), Some("builtin")];
        let found = dialects::find(word)
            .or_else(|| implied.into_iter().flatten().find_map(|dialect| dialects::find(&format!("{dialect}.{word}"))));
        found.ok_or_else(|| {
            Error::new(format!("custom op '{word}' is unknown; `mlir-opt --mlir-print-op-generic` makes it readable"))
        })
    }

    fn custom_op(&mut self, block: BlockId) -> Result<OpId> {
        let def = self.custom_name(block)?;
        let op = self.module.insert_bare(OpName::Declared(def), block, None)?;
        OpParser::read(self, op, def).map(|()| op)
    }

    pub(super) fn successor(&mut self) -> Result<BlockId> {
        let offset = self.parser.offset();
        let name = self.parser.sigil_name('^', "a block name")?;
        let labels = self.labels.last_mut().ok_or_else(|| Error::new("reference to an undefined block").at(offset))?;
        labels.refer(&mut self.module, name, offset)
    }

    /// Appends a region to `op`, if the nesting limit allows it.
    pub(super) fn add_region(&mut self, op: OpId) -> Result<RegionId> {
        // The wrapper's region is the first level, and the new one is another.
        match self.labels.len().saturating_add(1).cmp(&LIMITS.nesting) {
            std::cmp::Ordering::Less => {}
            std::cmp::Ordering::Equal => self.deepest = Some(self.parser.offset()),
            std::cmp::Ordering::Greater => return Err(too_deep(self.parser.offset())),
        }
        self.module.push_region(op)
    }

    /// Reads `{ ... }` as the next region of `op`. In an isolated one, outer names may be defined again.
    pub(super) fn region(&mut self, op: OpId, arguments: &[Argument<'s>], isolated: bool) -> Result<RegionId> {
        let region = self.add_region(op)?;
        self.parser.expect("{")?;
        let outer = isolated.then(|| Box::new(std::mem::take(&mut self.values)));
        let mark = self.values.mark();
        self.labels.push(Labels::new(region));
        let mut block = self.entry_block(region, arguments)?;
        while !self.parser.eat("}") {
            match block {
                Some(block) if !self.parser.at("^") => self.op(block)?,
                _ => block = Some(self.labelled_block()?),
            }
        }
        self.leave_region(mark, outer).map(|()| region)
    }

    fn leave_region(&mut self, mark: usize, outer: Option<Box<Values<'s>>>) -> Result<()> {
        self.labels.pop().map(Labels::finish).transpose()?;
        self.values.unwind(mark);
        outer.map_or(Ok(()), |outer| std::mem::replace(&mut self.values, *outer).finish())
    }

    /// The first block, unless it has a label or the region is empty.
    fn entry_block(&mut self, region: RegionId, arguments: &[Argument<'s>]) -> Result<Option<BlockId>> {
        if arguments.is_empty() && (self.parser.at("^") || self.parser.at("}")) {
            return Ok(None);
        }
        if self.parser.at("^") {
            return Err(self.parser.error("invalid block name in region with named arguments"));
        }
        let block = self.module.add_block(region, [])?;
        self.add_arguments(block, arguments).map(|()| Some(block))
    }

    fn labelled_block(&mut self) -> Result<BlockId> {
        let offset = self.parser.offset();
        let name = self.parser.sigil_name('^', "a block name")?;
        let labels = self.labels.last_mut().ok_or_else(|| Error::new("a block must be in a region").at(offset))?;
        let block = labels.define(&mut self.module, name, offset)?;
        if self.parser.at("(") {
            let arguments = self.parser.list(["(", ")"], Parser::argument)?;
            self.add_arguments(block, &arguments)?;
        }
        self.parser.expect(":").map(|()| block)
    }

    fn add_arguments(&mut self, block: BlockId, arguments: &[Argument<'s>]) -> Result<()> {
        for argument in arguments {
            let value = self.module.add_argument(block, argument.ty.clone())?;
            self.values.define(&mut self.module, argument.name, value)?;
            self.locate(Located::Argument(value), argument.location.clone())?;
        }
        Ok(())
    }
}
