//! The bodies that the names of ops imply. Custom syntax leaves them out, and generic form has them.

use super::{element_of, named};
use crate::dialects::prelude::*;
use crate::error::{bail, ensure};
use crate::{Block, BlockId, Module, NewOp, OpId, Position, TypeKind, ValueId};

/// What a body computes. The words are those of `#linalg.elementwise_kind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Formula {
    /// `out = cast(a)`
    Copy,
    /// `out = f(a, ...)`
    Apply(&'static str),
    /// `out += cast(a) * cast(b)`
    MultiplyAdd,
    /// `out += (cast(a) - cast(a_zero)) * (cast(b) - cast(b_zero))`
    QuantizedMultiplyAdd,
    /// `out = f(out, cast(a))`
    Pool(&'static str),
}

/// The op that computes a function of two floats, integers, booleans and complex numbers; empty where there is none.
const BINARY: &[(&str, [&str; 4])] = &[
    ("add", ["arith.addf", "arith.addi", "arith.ori", "complex.add"]),
    ("sub", ["arith.subf", "arith.subi", "", "complex.sub"]),
    ("mul", ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"]),
    ("div", ["arith.divf", "arith.divsi", "", "complex.div"]),
    ("div_unsigned", ["", "arith.divui", "", ""]),
    ("max_signed", ["arith.maximumf", "arith.maxsi", "arith.maxsi", ""]),
    ("min_signed", ["arith.minimumf", "arith.minsi", "arith.minsi", ""]),
    ("max_unsigned", ["arith.maximumf", "arith.maxui", "arith.maxui", ""]),
    ("min_unsigned", ["arith.minimumf", "arith.minui", "arith.minui", ""]),
    ("powf", ["math.powf", "", "", ""]),
];

#[derive(Clone)]
struct Step {
    name: String,
    /// Positions among the block's arguments, which the results of the steps follow.
    operands: Vec<usize>,
    constant: Option<Attribute>,
}

/// A body as data, so that it can be built, or compared with one that exists.
pub(super) struct Recipe {
    arguments: usize,
    /// Those of the arguments, then those of the steps.
    types: Vec<Type>,
    steps: Vec<Step>,
    result: usize,
}

impl Recipe {
    pub(super) fn new(formula: Formula, arguments: Vec<Type>, unsigned: bool) -> Result<Self> {
        let mut recipe = Self { arguments: arguments.len(), types: arguments, steps: Vec::new(), result: 0 };
        recipe.result = match (formula, recipe.arguments) {
            (Formula::Copy, 2) => recipe.cast(0, unsigned)?,
            (Formula::Apply("select"), 4) => recipe.step("arith.select", &[0, 1, 2], 1)?,
            (Formula::Apply(function), 3) => recipe.binary(function, 0, 1)?,
            (Formula::Apply(function), 2) => recipe.unary(function)?,
            (Formula::MultiplyAdd, 3) => {
                let (a, b) = (recipe.cast(0, unsigned)?, recipe.cast(1, unsigned)?);
                recipe.multiply_add(2, a, b)?
            }
            (Formula::QuantizedMultiplyAdd, 5) => {
                let (a, b) = (recipe.shifted(0, 2)?, recipe.shifted(1, 3)?);
                recipe.multiply_add(4, a, b)?
            }
            (Formula::Pool(function), 3) => {
                let a = recipe.cast(0, function.ends_with("unsigned"))?;
                recipe.binary(function, 2, a)?
            }
            (_, count) => bail!("this structured op cannot have {count} operands"),
        };
        Ok(recipe)
    }

    fn ty(&self, value: usize) -> Result<Type> {
        self.types.get(value).cloned().ok_or_else(|| crate::Error::new("the body lacks an argument"))
    }

    /// Appends an op whose result has the type of the value `like`.
    fn step(&mut self, name: &str, operands: &[usize], like: usize) -> Result<usize> {
        let position = self.types.len();
        self.types.push(self.ty(like)?);
        self.steps.push(Step { name: name.into(), operands: operands.to_vec(), constant: None });
        Ok(position)
    }

    /// Converts to the element type of the output. A value that no op converts stays, for the verifier to refuse.
    fn cast(&mut self, value: usize, unsigned: bool) -> Result<usize> {
        let output = self.arguments.saturating_sub(1);
        let (from, to) = (self.ty(value)?, self.ty(output)?);
        let by_sign = |signed_name, unsigned_name| if unsigned { unsigned_name } else { signed_name };
        let name = match (from.kind(), to.kind(), from.bit_width().cmp(&to.bit_width())) {
            (TypeKind::Index, TypeKind::Integer(..), _) => "arith.index_cast",
            (TypeKind::Float(_), TypeKind::Integer(..), _) => by_sign("arith.fptosi", "arith.fptoui"),
            (TypeKind::Integer(..), TypeKind::Float(_), _) => by_sign("arith.sitofp", "arith.uitofp"),
            (TypeKind::Integer(..), TypeKind::Integer(..), order) if order.is_lt() => {
                by_sign("arith.extsi", "arith.extui")
            }
            (TypeKind::Integer(..), TypeKind::Integer(..), order) if order.is_gt() => "arith.trunci",
            (TypeKind::Float(_), TypeKind::Float(_), order) if order.is_lt() => "arith.extf",
            (TypeKind::Float(_), TypeKind::Float(_), order) if order.is_gt() => "arith.truncf",
            _ => return Ok(value),
        };
        self.step(name, &[value], output)
    }

    fn unary(&mut self, function: &str) -> Result<usize> {
        let ty = self.ty(0)?;
        ensure!(!BINARY.iter().any(|(name, _)| *name == function) && function != "select", "too few operands");
        ensure!(ty.is_float(), "'{function}' is not defined on '{ty}'");
        match function {
            "negf" => self.step("arith.negf", &[0], 0),
            "abs" => self.step("math.absf", &[0], 0),
            "square" => self.step("arith.mulf", &[0, 0], 0),
            "reciprocal" => {
                let one = self.step("arith.constant", &[], 0)?;
                if let Some(step) = self.steps.last_mut() {
                    step.constant = Some(Attribute::number(1, &ty)?);
                }
                self.step("arith.divf", &[one, 0], 0)
            }
            _ => self.step(&format!("math.{function}"), &[0], 0),
        }
    }

    fn binary(&mut self, function: &str, a: usize, b: usize) -> Result<usize> {
        let ty = self.ty(a)?;
        let names = BINARY.iter().find(|(name, _)| *name == function).map(|(_, names)| *names);
        let name = names.and_then(|[float, integer, boolean, complex]| match ty.kind() {
            TypeKind::Float(_) => Some(float),
            TypeKind::Integer(1, _) => Some(boolean),
            TypeKind::Integer(..) => Some(integer),
            TypeKind::Complex(_) => Some(complex),
            _ => None,
        });
        match name {
            None | Some("") => bail!("'{function}' is not defined on two values of type '{ty}'"),
            Some(name) => self.step(name, &[a, b], a),
        }
    }

    fn shifted(&mut self, value: usize, zero_point: usize) -> Result<usize> {
        let (value, zero_point) = (self.cast(value, false)?, self.cast(zero_point, false)?);
        self.binary("sub", value, zero_point)
    }

    fn multiply_add(&mut self, sum: usize, a: usize, b: usize) -> Result<usize> {
        let product = self.binary("mul", a, b)?;
        self.binary("add", sum, product)
    }

    /// Fills the first region of `op`.
    pub(super) fn build(&self, module: &mut Module, op: OpId) -> Result<BlockId> {
        let block = module.add_body(op, 0, self.types.iter().take(self.arguments).cloned())?;
        let mut values = module.block(block)?.argument_ids().to_vec();
        for (step, ty) in self.steps.iter().zip(self.types.iter().skip(self.arguments)) {
            let mut new = NewOp::new(&step.name).group(pick(&values, &step.operands)).result(ty.clone());
            if let Some(constant) = &step.constant {
                new = new.attr("value", constant.clone());
            }
            values.push(module.insert_value(Position::End(block), new)?);
        }
        module.insert(Position::End(block), NewOp::new("linalg.yield").group(pick(&values, &[self.result])))?;
        Ok(block)
    }

    /// Whether [`Recipe::build`] would make this very block.
    pub(super) fn matches(&self, block: Block<'_>) -> bool {
        let values: Vec<Value<'_>> = block.arguments().chain(block.ops().flat_map(Op::results)).collect();
        let ids: Vec<ValueId> = values.iter().map(|value| value.id()).collect();
        let last = Step { name: "linalg.yield".into(), operands: vec![self.result], constant: None };
        let same = |(op, step): (Op<'_>, &Step)| {
            op.name() == step.name
                && op.operand_ids() == pick(&ids, &step.operands)
                && op.significant_attrs().map(|(_, value)| value).eq(&step.constant)
                && op.region_count() == 0
        };
        values.iter().map(|value| value.ty()).eq(&self.types)
            && block.ops().count() > self.steps.len()
            && block.ops().zip(self.steps.iter().chain([&last])).all(same)
    }

    /// The body that the name, operands and attributes of `op` imply.
    pub(super) fn of(op: Op<'_>) -> Result<Self> {
        let arguments = op.operand_types().map(element_of).cloned().collect();
        match named::find(op.name()) {
            Some(named) => named.recipe(arguments, op.attr("kind"), op.attr("cast")),
            None if matches!(op.name(), "linalg.transpose" | "linalg.broadcast") => {
                Self::new(Formula::Copy, arguments, false)
            }
            None => Err(op.error("has no implied body")),
        }
    }

    /// Fails unless custom syntax, which leaves out the body, loses nothing.
    pub(super) fn check_implied(op: Op<'_>) -> Result<()> {
        let implied = op.region(0)?.single_block().zip(Self::of(op).ok()).is_some_and(|(body, r)| r.matches(body));
        require!(op, implied, "has a body that its name does not imply");
        Ok(())
    }
}

fn pick(values: &[ValueId], positions: &[usize]) -> Vec<ValueId> {
    positions.iter().filter_map(|position| values.get(*position)).copied().collect()
}

impl Module {
    /// Gives a named structured op, such as `linalg.matmul`, the body that its name and operands imply, and the
    /// default maps if it has none.
    pub fn build_implied_body(&mut self, op: OpId) -> Result<BlockId> {
        let view = self.op(op)?;
        require!(view, view.region(0)?.is_empty(), "has a body already");
        let recipe = Recipe::of(view)?;
        if let Some(maps) = named::default_maps(view).filter(|_| view.attr("indexing_maps").is_none()) {
            self.set_attr(op, "indexing_maps", maps)?;
        }
        recipe.build(self, op)
    }
}
