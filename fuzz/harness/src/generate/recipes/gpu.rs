//! Launches.

use shakedown_ir::{Attribute, NewOp, Result};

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
