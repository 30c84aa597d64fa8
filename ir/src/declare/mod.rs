//! Op declarations. An op is declared once, and the verifier, parser, printer, generator and interpreter all read
//! that declaration. Constraints are data, so that they can be sampled as well as checked.

pub(crate) mod access;
mod attr_rule;
mod defaults;
pub(crate) mod format;
mod registered;
mod type_rule;

use std::sync::OnceLock;

pub use attr_rule::AttrRule;
pub use defaults::learn_defaults;
pub use registered::register;
pub(crate) use registered::registered_ops;
pub use type_rule::{Containers, Elements, TypeRule, TypeSet};

use self::format::Element;
use crate::effects::{EffectKind, Effects};
use crate::interpret::EvalFn;
use crate::shapes::AffineScopes;
use crate::text::{OpParser, OpPrinter};
use crate::{Attribute, Op, Result, SymbolTables};

pub(crate) const SEGMENT_SIZES: &str = "operandSegmentSizes";
/// The same attribute before MLIR 17.
pub(crate) const OLD_SEGMENT_SIZES: &str = "operand_segment_sizes";

bitflags::bitflags! {
    /// What general passes and the verifier may assume of an op.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// Its operands may be swapped.
        const COMMUTATIVE = 1;
        /// It ends a block.
        const TERMINATOR = 1 << 1;
        /// A terminator whose operands all leave the region.
        const RETURN_LIKE = 1 << 2;
        /// Its one result is its `value` attribute.
        const CONSTANT = 1 << 3;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 4;
        /// It has a `sym_name`.
        const SYMBOL = 1 << 5;
        /// The symbols directly inside it have distinct names.
        const SYMBOL_TABLE = 1 << 6;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 7;
        /// In its regions a use may come before its definition.
        const GRAPH_REGIONS = 1 << 8;
        /// A symbol with a `function_type`, and a body that may be absent.
        const FUNCTION = 1 << 9;
        /// It works on vectors and tensors element by element.
        const ELEMENTWISE = 1 << 10;
        /// The lengths of its operand groups are in `operandSegmentSizes`.
        const SEGMENTED = 1 << 11;
        /// Values at the top of its regions are valid affine symbols.
        const AFFINE_SCOPE = 1 << 12;
        /// Stack allocations in its regions end with them.
        const ALLOCATION_SCOPE = 1 << 13;
    }
}

/// How many values a group has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Many,
}

/// A named run of operands or results.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Group {
    /// By which formats and rules refer to it.
    pub name: &'static str,
    /// How many values it has.
    pub arity: Arity,
    /// What their types may be.
    pub rule: TypeRule,
}

/// A declared attribute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AttrDef {
    /// Its key among the op's properties.
    pub name: &'static str,
    /// What it may be.
    pub rule: AttrRule,
    /// Whether the verifier refuses an op without it.
    pub required: bool,
    /// What an absent attribute means. It is never filled in, so that text for an older MLIR stays readable there.
    pub default: Option<Attribute>,
}

/// How many blocks a region has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    /// Any number.
    Any,
    /// None or one.
    AtMostOne,
    /// Exactly one.
    One,
}

/// A declared region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegionDef {
    /// By which formats refer to it.
    pub name: &'static str,
    /// How many blocks it has.
    pub blocks: Blocks,
    /// Only the last may be variadic.
    pub variadic: bool,
    /// The op that must end the block. Custom syntax leaves it out when it has no operands.
    pub terminator: Option<&'static str>,
}

/// A declared successor block.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SuccessorDef {
    /// By which formats refer to it.
    pub name: &'static str,
    /// The operand group that is passed to it.
    pub operands: &'static str,
    /// For a variadic successor, the attribute that divides that group among the blocks.
    pub segments: Option<&'static str>,
}

pub(crate) type ParseFn = fn(&mut OpParser<'_, '_>) -> Result<()>;
pub(crate) type PrintFn = fn(&mut OpPrinter<'_, '_>) -> Result<()>;
pub(crate) type VerifyFn = fn(Op<'_>) -> Result<()>;
pub(crate) type VerifySymbolsFn = fn(Op<'_>, &mut SymbolTables) -> Result<()>;
pub(crate) type VerifyAffineFn = fn(Op<'_>, &mut AffineScopes) -> Result<()>;

/// The declaration of an op. Build one from [`OpDef::new`], and pass it to [`register`].
#[derive(Debug)]
pub struct OpDef {
    /// With its dialect, as in `arith.addi`.
    pub name: &'static str,
    /// In order.
    pub operands: Vec<Group>,
    /// In order.
    pub results: Vec<Group>,
    /// Those that are its own. It may carry any others.
    pub attributes: Vec<AttrDef>,
    /// In order.
    pub regions: Vec<RegionDef>,
    /// In order.
    pub successors: Vec<SuccessorDef>,
    /// What general passes may assume of it.
    pub traits: Traits,
    /// The ops that it may stand directly in; any, if empty.
    pub parents: &'static [&'static str],
    /// The operand group that it writes into, for an op in destination-passing style.
    pub destination: Option<&'static str>,
    /// Whether it came through [`register`], and is not built in.
    pub is_registered: bool,
    pub(crate) effects: Effects,
    pub(crate) speculatable: Option<fn(Op<'_>) -> bool>,
    pub(crate) verifiers: Vec<VerifyFn>,
    pub(crate) verify_symbols: Option<VerifySymbolsFn>,
    pub(crate) evaluate: Option<EvalFn>,
    computes: Option<fn(&[i128]) -> i128>,
    pub(crate) verify_affine: Option<VerifyAffineFn>,
    format: Option<&'static str>,
    compiled: OnceLock<Result<Vec<Element>>>,
    directives: Vec<(&'static str, ParseFn, PrintFn)>,
}

impl OpDef {
    /// An op with nothing declared: its effects are unknown, and it has only the generic form.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            operands: Vec::new(),
            results: Vec::new(),
            attributes: Vec::new(),
            regions: Vec::new(),
            successors: Vec::new(),
            traits: Traits::empty(),
            parents: &[],
            destination: None,
            is_registered: false,
            effects: Effects::Unknown,
            speculatable: None,
            verifiers: Vec::new(),
            verify_symbols: None,
            evaluate: None,
            computes: None,
            verify_affine: None,
            format: None,
            compiled: OnceLock::new(),
            directives: Vec::new(),
        }
    }

    fn operand_group(mut self, name: &'static str, arity: Arity, rule: TypeRule) -> Self {
        self.operands.push(Group { name, arity, rule });
        self
    }

    /// Adds one operand.
    pub fn operand(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.operand_group(name, Arity::One, rule.into())
    }

    pub(crate) fn optional_operand(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.operand_group(name, Arity::Optional, rule.into())
    }

    pub(crate) fn operands(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.operand_group(name, Arity::Many, rule.into())
    }

    fn result_group(mut self, name: &'static str, arity: Arity, rule: TypeRule) -> Self {
        self.results.push(Group { name, arity, rule });
        self
    }

    /// Adds one result.
    pub fn result(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.result_group(name, Arity::One, rule.into())
    }

    pub(crate) fn optional_result(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.result_group(name, Arity::Optional, rule.into())
    }

    /// Several variadic result groups have equal lengths.
    pub(crate) fn results(self, name: &'static str, rule: impl Into<TypeRule>) -> Self {
        self.result_group(name, Arity::Many, rule.into())
    }

    /// Adds a required attribute.
    pub fn attr(mut self, name: &'static str, rule: AttrRule) -> Self {
        self.attributes.push(AttrDef { name, rule, required: true, default: None });
        self
    }

    pub(crate) fn optional_attr(mut self, name: &'static str, rule: AttrRule) -> Self {
        self.attributes.push(AttrDef { name, rule, required: false, default: None });
        self
    }

    pub(crate) fn default_attr(mut self, name: &'static str, rule: AttrRule, default: Attribute) -> Self {
        self.attributes.push(AttrDef { name, rule, required: false, default: Some(default) });
        self
    }

    /// An enumeration that defaults to its first case.
    pub(crate) fn default_case(mut self, name: &'static str, rule: AttrRule) -> Self {
        let default = rule.cases().first().and_then(|case| rule.case(case));
        self.attributes.push(AttrDef { name, rule, required: false, default });
        self
    }

    pub(crate) fn region(mut self, name: &'static str, blocks: Blocks) -> Self {
        self.regions.push(RegionDef { name, blocks, variadic: false, terminator: None });
        self
    }

    pub(crate) fn regions(mut self, name: &'static str, blocks: Blocks) -> Self {
        self.regions.push(RegionDef { name, blocks, variadic: true, terminator: None });
        self
    }

    /// Names the implicit terminator of every region declared so far.
    pub(crate) fn terminated_by(mut self, terminator: &'static str) -> Self {
        self.regions.iter_mut().for_each(|region| region.terminator = Some(terminator));
        self
    }

    pub(crate) fn successor(mut self, name: &'static str, operands: &'static str) -> Self {
        self.successors.push(SuccessorDef { name, operands, segments: None });
        self
    }

    pub(crate) fn successors(mut self, name: &'static str, operands: &'static str, segments: &'static str) -> Self {
        self.successors.push(SuccessorDef { name, operands, segments: Some(segments) });
        self.attr(segments, AttrRule::I32Array)
    }

    /// Adds to its traits.
    pub fn traits(mut self, traits: Traits) -> Self {
        self.traits = self.traits.union(traits);
        self
    }

    pub(crate) fn parents(mut self, parents: &'static [&'static str]) -> Self {
        self.parents = parents;
        self
    }

    pub(crate) fn destination(mut self, group: &'static str) -> Self {
        self.destination = Some(group);
        self
    }

    /// No effect on memory, though running it may be undefined for some operands.
    pub(crate) fn no_effects(mut self) -> Self {
        self.effects = Effects::Listed(Vec::new());
        self
    }

    /// No effect on memory, and safe to run where it would not have run.
    pub fn pure(self) -> Self {
        self.no_effects().speculatable_if(|_| true)
    }

    /// The ops in its regions must be speculatable too.
    pub(crate) fn speculatable_if(mut self, test: fn(Op<'_>) -> bool) -> Self {
        self.speculatable = Some(test);
        self
    }

    /// Adds an effect on the buffers of an operand or result group; for `None`, on memory in general.
    pub(crate) fn effect(mut self, kind: EffectKind, group: impl Into<Option<&'static str>>) -> Self {
        match &mut self.effects {
            Effects::Listed(list) | Effects::Recursive(list) => list.push((kind, group.into())),
            Effects::Unknown => self.effects = Effects::Listed(vec![(kind, group.into())]),
        }
        self
    }

    /// It has the effects of the ops in its regions, and any that are added after this.
    pub(crate) fn recursive_effects(mut self) -> Self {
        self.effects = Effects::Recursive(Vec::new());
        self
    }

    /// Adds a check. It runs once the declared constraints hold, and the ops inside have been verified.
    pub fn verify(mut self, check: fn(Op<'_>) -> Result<()>) -> Self {
        self.verifiers.push(check);
        self
    }

    /// A check of the symbols that the op refers to. It runs once the whole module is otherwise valid.
    pub(crate) fn verify_symbols(mut self, check: VerifySymbolsFn) -> Self {
        self.verify_symbols = Some(check);
        self
    }

    /// How the interpreter computes one element of a result from one element of each operand.
    pub(crate) fn evaluate(mut self, evaluate: EvalFn) -> Self {
        self.evaluate = Some(evaluate);
        self
    }

    /// What an op on integers computes, for the interpreter. Operands are read as signed and have at most 64 bits, and
    /// the result is cut to its type's width.
    pub fn computes(mut self, function: fn(&[i128]) -> i128) -> Self {
        self.computes = Some(function);
        self.evaluate(|lane| {
            let function = lane.op.def().and_then(|def| def.computes);
            let function = function.ok_or_else(|| lane.op.error("does not say what it computes"))?;
            let operands = (0..lane.op.operand_count()).map(|index| lane.s(index));
            lane.int(function(&operands.collect::<Result<Vec<_>, _>>()?))
        })
    }

    /// A check that operands are valid affine dimensions and symbols. It runs after the op's other checks.
    pub(crate) fn verify_affine(mut self, check: VerifyAffineFn) -> Self {
        self.verify_affine = Some(check);
        self
    }

    /// The custom syntax, in a language like that of MLIR's assembly formats: ``"$lhs `,` $rhs attr-dict `:` type($lhs)"``.
    pub fn format(mut self, format: &'static str) -> Self {
        self.format = Some(format);
        self
    }

    /// What `custom<name>` means in this op's format.
    pub(crate) fn directive(mut self, name: &'static str, parse: ParseFn, print: PrintFn) -> Self {
        self.directives.push((name, parse, print));
        self
    }

    /// Makes `custom<results>` mean an optional `-> (types)`.
    pub(crate) fn arrow_results(self) -> Self {
        self.directive(
            "results",
            |p| p.arrow_results(),
            |p| {
                p.result_list();
                Ok(())
            },
        )
    }

    /// Custom syntax that is written by hand from start to end.
    pub(crate) fn syntax(self, parse: ParseFn, print: PrintFn) -> Self {
        self.format("custom<all>").directive("all", parse, print)
    }

    /// The compiled format; `None` if the op has only the generic form.
    pub(crate) fn elements(&self) -> Result<Option<&[Element]>> {
        let Some(format) = self.format else { return Ok(None) };
        self.compiled.get_or_init(|| format::compile(self, format)).as_deref().map(Some).map_err(Clone::clone)
    }

    /// The declaration of its attribute of this name.
    pub fn attribute(&self, name: &str) -> Option<&AttrDef> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    /// Whether it computes each element of a result from one element of each operand.
    pub fn is_evaluated(&self) -> bool {
        self.evaluate.is_some()
    }

    pub(crate) fn is_inherent(&self, name: &str) -> bool {
        self.attribute(name).is_some() || (name == SEGMENT_SIZES && self.traits.contains(Traits::SEGMENTED))
    }

    pub(crate) fn operand_position(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|group| group.name == name)
    }

    pub(crate) fn result_position(&self, name: &str) -> Option<usize> {
        self.results.iter().position(|group| group.name == name)
    }

    pub(crate) fn fixed_regions(&self) -> usize {
        self.regions.iter().filter(|region| !region.variadic).count()
    }

    pub(crate) fn region_at(&self, position: usize) -> Option<&RegionDef> {
        self.regions.get(position).or(self.regions.last().filter(|region| region.variadic))
    }
}
