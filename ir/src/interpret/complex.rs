//! The ops that make a complex number and take it apart, which is all that lowering its arithmetic leaves.

use super::machine::{Datum, Machine};
use super::{Scalar, Step, Stop};
use crate::{Attribute, Op};

pub(super) const OPS: [&str; 4] = ["complex.create", "complex.constant", "complex.re", "complex.im"];

pub(super) fn run(machine: &Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let result = match (op.name(), &machine.all(op.operands())?[..]) {
        ("complex.create", [Datum::Scalar(real), Datum::Scalar(imaginary)]) => Datum::Complex(*real, *imaginary),
        ("complex.re", [Datum::Complex(part, _)]) | ("complex.im", [Datum::Complex(_, part)]) => Datum::Scalar(*part),
        ("complex.constant", []) => match op.attr_as("value", Attribute::as_array)? {
            [real, imaginary] => Datum::Complex(Scalar::of(real)?, Scalar::of(imaginary)?),
            _ => return Err(Stop::unsupported(op)),
        },
        _ => return Err(Stop::unsupported(op)),
    };
    Ok(vec![result])
}
