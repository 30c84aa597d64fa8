//! Launches, and matrix instructions.

use shakedown_ir::{Attribute, FloatKind, NewOp, Result, Type};

use crate::generate::builder::{Body, Builder, Emit, op};
use crate::generate::types::indices;

/// The ids and sizes of the grid and of a block, in three dimensions.
const BODY_ARGUMENTS: usize = 12;

/// No dependencies, and six sizes.
fn with_sizes(b: &mut Builder<'_>, name: &str) -> Result<NewOp> {
    let (size, one) = (b.index_below(Some(8))?, b.index(1)?);
    Ok((0..6).fold(op(name).group([]), |new, _| new.operand(if b.pick.one_in(3) { size } else { one })))
}

pub(super) fn launch(b: &mut Builder<'_>) -> Result<()> {
    let launch = with_sizes(b, "gpu.launch")?.attr("workgroup_attributions", Attribute::i64(0)).start(b)?;
    b.region((launch, 0), Body::Branching, indices(BODY_ARGUMENTS), |b, _| {
        b.statements()?;
        op("gpu.terminator").add(b)
    })
}

pub(super) fn launch_func(b: &mut Builder<'_>) -> Result<()> {
    if b.table.kernels.is_empty() || b.place.hides_symbols {
        return op("gpu.barrier").add(b);
    }
    let (kernel, inputs) = b.pick.among(&b.table.kernels);
    // No cluster sizes, and no dynamic shared memory.
    let launch = (0..4).fold(with_sizes(b, "gpu.launch_func")?, |new, _| new.group([]));
    launch.group(b.values(&inputs)?).attr("kernel", kernel.into()).add(b)
}

/// `amdgpu.mfma`. Each of 64 lanes holds its share of the three matrices.
pub(super) fn matrix_multiply(b: &mut Builder<'_>) -> Result<()> {
    let (source, per_lane, sum) = match b.pick.below(3) {
        0 => (Type::f32(), 1, Type::f32()),
        1 => (Type::vector(&[4], Type::float(FloatKind::F16))?, 4, Type::f32()),
        _ => (Type::vector(&[4], Type::i8())?, 4, Type::i32()),
    };
    let side = b.pick.among(&[16, 32]);
    let sums = Type::vector(&[i64::from(side * side / 64)], sum)?;
    let new = op("amdgpu.mfma").operand(b.value(&source)?).operand(b.value(&source)?).operand(b.value(&sums)?);
    let sizes = [("m", side), ("n", side), ("k", per_lane * 64 / side)];
    sizes.into_iter().fold(new, |new, (name, size)| new.attr(name, Attribute::i32(size))).result(sums).add(b)
}
