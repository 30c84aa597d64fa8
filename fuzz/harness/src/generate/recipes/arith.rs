//! Casts, selects and repeats, and what makes a sampled op safe to run.

use shakedown_ir::declare::{Containers, Elements, TypeSet};
use shakedown_ir::{NewOp, Result, Type, ValueId};

use crate::generate::builder::{Builder, Emit, op};
use crate::generate::types::ARITHMETIC;

/// What an executable program casts. MLIR lowers arithmetic on tensors by another way.
const LANES: TypeSet = ARITHMETIC.within(Containers::SCALAR.union(Containers::VECTOR));

/// What an op's second operand goes through before the op is defined for every input.
#[derive(Clone, Copy)]
pub(in crate::generate) enum Guard {
    None,
    UnsignedDivisor,
    SignedDivisor,
    ShiftAmount,
}

/// `None` for an op that executable programs leave out: its result is approximate, or may depend on the sign or
/// payload of a NaN or on the order of two zeros, or MLIR 22
/// cannot lower it, or it has a recipe.
pub(in crate::generate) fn guard_of(name: &str) -> Option<Guard> {
    Some(match name.split_once('.')? {
        (_, "divui" | "remui" | "ceildivui" | "divu" | "remu" | "ceildivu") => Guard::UnsignedDivisor,
        (_, "divsi" | "remsi" | "ceildivsi" | "floordivsi") => Guard::SignedDivisor,
        ("index", "divs" | "rems" | "ceildivs" | "floordivs") => Guard::SignedDivisor,
        (_, "shli" | "shrsi" | "shrui" | "shl" | "shrs" | "shru") => Guard::ShiftAmount,
        (
            "arith",
            "addi" | "subi" | "muli" | "andi" | "ori" | "xori" | "maxsi" | "maxui" | "minsi" | "minui" | "cmpi",
        )
        | ("arith", "mulsi_extended" | "mului_extended")
        | ("arith", "addf" | "subf" | "mulf" | "divf" | "remf" | "negf" | "maximumf" | "minimumf" | "cmpf")
        | ("index", "add" | "sub" | "mul" | "and" | "or" | "xor" | "maxs" | "maxu" | "mins" | "minu" | "cmp")
        | ("index", "constant" | "bool.constant")
        | ("math", "absi" | "ctlz" | "cttz" | "ctpop" | "absf" | "ceil" | "floor" | "trunc" | "round" | "roundeven")
        | ("math", "sqrt" | "isnan" | "isfinite") => Guard::None,
        _ => return None,
    })
}

/// MLIR 22 lowers the others only on vectors of one row.
pub(in crate::generate) fn is_lowered_in_any_rank(name: &str) -> bool {
    !name.ends_with("_extended")
        && !matches!(name, "math.absi" | "math.ctlz" | "math.cttz" | "math.isnan" | "math.isfinite")
}

impl Guard {
    pub(in crate::generate) fn apply(self, b: &mut Builder<'_>, operands: &mut [ValueId]) -> Result<()> {
        let [left, right] = operands else { return Ok(()) };
        let value = b.module.value(*right)?;
        let (ty, constant) = (value.ty().clone(), value.constant_i64());
        let width = i64::from(ty.element_or_self().integer_width().unwrap_or(0));
        *right = match self {
            Self::None => *right,
            // The only divisor of one bit is -1, which overflows with any dividend but 0.
            Self::SignedDivisor if width == 1 => {
                *left = b.number(0, &ty)?;
                b.number(1, &ty)?
            }
            Self::UnsignedDivisor | Self::SignedDivisor if constant.is_some_and(|by| by != 0 && by != -1) => *right,
            Self::UnsignedDivisor | Self::SignedDivisor if width > 4 && b.pick.one_in(2) => {
                let by = b.pick.among(&[2, 4, 3, 8, -2, 7]);
                b.number(by, &ty)?
            }
            Self::UnsignedDivisor => {
                let one = b.number(1, &ty)?;
                b.binary("arith.maxui", *right, one)?
            }
            Self::SignedDivisor => {
                let one = b.number(1, &ty)?;
                let next = b.binary("arith.addi", *right, one)?;
                let is_zero_or_minus_one = b.compare("arith.cmpi", "ule", next, one)?;
                b.select(is_zero_or_minus_one, one, *right)?
            }
            Self::ShiftAmount if constant.is_some_and(|amount| (0..width).contains(&amount)) => *right,
            Self::ShiftAmount => {
                let most = b.number(width - 1, &ty)?;
                b.binary("arith.andi", *right, most)?
            }
        };
        Ok(())
    }
}

pub(super) fn cast(b: &mut Builder<'_>) -> Result<()> {
    let from = if b.is_executable() { b.type_in(LANES)? } else { b.type_in(ARITHMETIC.like())? };
    let from = if from.as_shaped().is_some() && from.rank().is_none() { from.element_or_self().clone() } else { from };
    let (value, to) = (b.value(&from)?, b.new_element(ARITHMETIC)?);
    convert(b, value, &to).map(drop)
}

/// `value` with elements of type `to`, through as many casts as that takes.
pub(in crate::generate) fn convert(b: &mut Builder<'_>, mut value: ValueId, to: &Type) -> Result<ValueId> {
    let whole = b.module.value(value)?.ty().clone();
    let from = whole.element_or_self();
    let widens = from.bit_width() < to.bit_width();
    let same_width = from.bit_width() == to.bit_width();
    let names: &[&str] = match (from.is_float(), to.is_float()) {
        _ if from == to => return Ok(value),
        (true, _) | (_, true) if from.is_index() || to.is_index() => return through_i32(b, value, to),
        _ if from.is_index() || to.is_index() => match whole.as_shaped() {
            None => &["arith.index_cast", "arith.index_castui", "arith.index_cast", "index.casts", "index.castu"],
            Some(_) => &["arith.index_cast", "arith.index_castui"],
        },
        (false, false) if widens => &["arith.extsi", "arith.extui"],
        (false, false) => &["arith.trunci"],
        (true, true) if same_width => &["arith.bitcast"],
        (true, true) if widens => &["arith.extf"],
        (true, true) => &["arith.truncf"],
        _ if same_width && b.dares(3) => &["arith.bitcast"],
        (false, true) => &["arith.sitofp", "arith.uitofp"],
        (true, false) if !b.is_executable() => &["arith.fptosi", "arith.fptoui"],
        (true, false) if to.bit_width() < Some(8) => return through_i32(b, value, to),
        (true, false) => {
            value = within_a_byte(b, value, &whole)?;
            &["arith.fptosi"]
        }
    };
    op(b.pick.among(names)).operand(value).value(&whole.with_element(to.clone())?, b)
}

fn through_i32(b: &mut Builder<'_>, value: ValueId, to: &Type) -> Result<ValueId> {
    let halfway = convert(b, value, &Type::i32())?;
    convert(b, halfway, to)
}

/// A float that is out of range, or NaN, would convert to poison.
fn within_a_byte(b: &mut Builder<'_>, value: ValueId, ty: &Type) -> Result<ValueId> {
    let (size, limit) = (op("math.absf").operand(value).value(ty, b)?, b.number(127, ty)?);
    let fits = b.compare("arith.cmpf", "olt", size, limit)?;
    b.select(fits, value, limit)
}

pub(super) fn select(b: &mut Builder<'_>) -> Result<()> {
    let ty = if b.is_executable() || b.place.is_scalar { b.type_in(ARITHMETIC.scalar())? } else { b.any_type()? };
    let (condition, yes, no) = (b.condition()?, b.value(&ty)?, b.value(&ty)?);
    b.select(condition, yes, no).map(drop)
}

/// An earlier op again, perhaps with its operands swapped or another predicate: work for CSE, and for folds of related values.
pub(super) fn repeat(b: &mut Builder<'_>) -> Result<()> {
    let Some(known) = b.find(|known| Elements::NUMBER.admits(&known.ty)) else { return Ok(()) };
    let swaps = b.pick.one_in(2);
    let is_plain = |op: &shakedown_ir::Op<'_>| op.region_count() == 0 && op.symbol_uses().is_empty();
    let earlier = b.module.value(known.id)?.defining_op().filter(is_plain);
    let Some(earlier) = earlier.filter(|op| matches!(op.dialect(), "arith" | "math" | "index" | "memref")) else {
        return Ok(());
    };
    let mut again = NewOp::like(earlier);
    if swaps && earlier.operand_count() == 2 && matches!(guard_of(earlier.name()), Some(Guard::None)) {
        again.operands.reverse();
    }
    if let Some(rule) = earlier.def().and_then(|def| def.attribute("predicate")).map(|predicate| predicate.rule)
        && let Some(predicate) = rule.case(b.pick.among(rule.cases()))
    {
        again = again.attr("predicate", predicate);
    }
    again.add(b)
}

/// Joins two numbers of one type. For integers the order of a chain of these does not matter.
pub(super) fn combine(b: &mut Builder<'_>, left: ValueId, right: ValueId) -> Result<ValueId> {
    let name = match b.module.value(left)?.ty().element_or_self().is_float() {
        true => b.pick.among(&["arith.addf", "arith.mulf", "arith.maximumf"]),
        false => b.pick.among(&["arith.addi", "arith.xori", "arith.muli", "arith.maxsi"]),
    };
    b.binary(name, left, right)
}

/// The elements that may be reduced in any order: in an executable program, no float.
pub(super) fn reducible(b: &Builder<'_>) -> Elements {
    if b.is_executable() { Elements::SIGNLESS } else { Elements::SIGNLESS | Elements::FLOAT }
}
