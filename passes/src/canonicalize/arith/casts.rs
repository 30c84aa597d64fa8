//! Casts of constants, and chains of casts.

use shakedown_ir::{Attribute, Float, Integer, Op, Type};

use crate::canonicalize::floats;
use crate::canonicalize::integers::{Reading, fold_unary};
use crate::canonicalize::matching::{has_fastmath, made_by, result_type, source};
use crate::rewrite::{Fold, Rewrite, Rule, RuleTable, Term, constant_int, replace};

const CASTS: &str = "arith.extsi arith.extui arith.trunci arith.extf arith.truncf \
    arith.index_cast arith.index_castui arith.bitcast";

pub(super) const RULES: RuleTable = &[
    ("arith.bitcast", Rule::Fold(|fold| fold.forward(0))),
    (CASTS, Rule::Fold(|fold| round_trip(fold).filter(|_| !fold.op.name().starts_with("arith.index_cast")))),
    // A pattern in MLIR, so passes that only fold leave such a pair alone.
    ("arith.index_cast arith.index_castui", Rule::Pattern(|op| replace(round_trip(&Fold::new(op))?))),
    ("arith.extsi arith.trunci arith.index_cast", Rule::Fold(|fold| fold_unary(fold, |a| Some(a.signed().clone())))),
    ("arith.extui arith.index_castui", Rule::Fold(|fold| fold_unary(fold, |a| Some(a.unsigned().into())))),
    ("arith.extf arith.truncf", Rule::Fold(float_to_float)),
    ("arith.sitofp", Rule::Fold(|fold| integer_to_float(fold, Reading::Signed))),
    ("arith.uitofp", Rule::Fold(|fold| integer_to_float(fold, Reading::Unsigned))),
    ("arith.fptosi", Rule::Fold(|fold| float_to_integer(fold, Reading::Signed))),
    ("arith.fptoui", Rule::Fold(|fold| float_to_integer(fold, Reading::Unsigned))),
    ("arith.bitcast", Rule::Fold(|fold| fold.elementwise(|inputs, ty| same_bits(inputs.first()?, ty)))),
    (CASTS, Rule::Pattern(join_casts)),
    ("arith.trunci", Rule::Pattern(truncate_signed_shift)),
];

fn float_to_float(fold: &Fold<'_>) -> Option<Term> {
    fold.elementwise(|inputs, ty| Some(floats::convert_exactly(*inputs.first()?.as_float()?, ty.as_float()?)?.into()))
}

fn integer_to_float(fold: &Fold<'_>, reading: Reading) -> Option<Term> {
    fold.elementwise(|inputs, ty| {
        Some(floats::from_integer(&reading.of(inputs.first()?.as_integer()?), ty.as_float()?)?.into())
    })
}

fn float_to_integer(fold: &Fold<'_>, reading: Reading) -> Option<Term> {
    fold.elementwise(|inputs, ty| Some(reading.exact(&floats::to_integer(*inputs.first()?.as_float()?)?, ty)?.into()))
}

fn same_bits(value: &Attribute, ty: &Type) -> Option<Attribute> {
    let bits = value.as_float().map(|float| float.bits().into()).or(value.as_integer().map(Integer::unsigned))?;
    Some(match ty.as_float() {
        Some(kind) => Float::from_bits(kind, bits.try_into().ok()?).ok()?.into(),
        None => Integer::new(bits, ty.clone()).ok()?.into(),
    })
}

fn width(ty: &Type) -> Option<u32> {
    ty.element_or_self().integer_width().or(ty.element_or_self().bit_width())
}

/// A cast back to the type that another cast started from, where the first lost nothing.
fn round_trip(fold: &Fold<'_>) -> Option<Term> {
    let middle = fold.operand(0)?;
    let first = middle.defining_op()?;
    let original = source(first)?;
    let undoes = match (first.name(), fold.op.name()) {
        ("arith.extsi" | "arith.extui", "arith.trunci") | ("arith.extf", "arith.truncf") => true,
        ("arith.index_cast", "arith.index_cast")
        | ("arith.index_castui", "arith.index_castui")
        | ("arith.bitcast", "arith.bitcast") => width(middle.ty())? >= width(original.ty())?,
        ("arith.truncf", "arith.extf") => [first, fold.op].iter().all(|op| has_fastmath(*op, "contract")),
        _ => false,
    };
    undoes.then(|| original.into())
}

/// Two casts that do the work of one.
fn join_casts(op: Op<'_>) -> Option<Rewrite> {
    let first = source(op)?.defining_op()?;
    let (original, ty) = (source(first)?, result_type(op)?);
    let widens = width(original.ty())? < width(ty)?;
    let joined = match (first.name().strip_prefix("arith.")?, op.name().strip_prefix("arith.")?) {
        ("extsi" | "extui", "extsi") | ("extui", "extui") | ("trunci", "trunci") | ("bitcast", "bitcast") => first,
        ("extsi" | "extui", "trunci") if widens => first,
        ("extsi" | "extui", "trunci") | ("extsi", "index_cast") | ("extui", "index_castui") => op,
        ("extf", "truncf") if width(original.ty())? > width(ty)? => op,

        _ => return None,
    };
    let cast = Term::op(joined.name(), ty, [original.into()]);
    replace(if joined.name() == "arith.truncf" {
        cast.attr_of("roundingmode", op).attr_of("fastmath", op)
    } else {
        cast
    })
}

/// A shift whose copies of the sign bit are all cut off need not be signed.
fn truncate_signed_shift(op: Op<'_>) -> Option<Rewrite> {
    let (shifted, ty) = (source(op)?, result_type(op)?);
    let [value, amount] = made_by(shifted, "arith.shrsi")?;
    let cut = width(value.ty())?.checked_sub(width(ty)?)?;
    let unsigned = (constant_int(amount)? == i64::from(cut))
        .then(|| Term::op("arith.shrui", value.ty(), [value.into(), amount.into()]))?;
    replace(Term::op("arith.trunci", ty, [unsigned]))
}
