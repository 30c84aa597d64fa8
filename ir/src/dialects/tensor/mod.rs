mod building;
mod subsets;

use super::prelude::*;
use super::shaped::{self, shaped_of, verify_same_element};

const RANKED: TypeSet = TypeSet::RANKED_TENSOR;

pub(super) fn ops() -> Vec<OpDef> {
    let numbers = Elements::INTEGER.union(Elements::FLOAT).within(Containers::TENSOR);
    let mut ops = vec![
        shaped::cast("tensor.cast", TypeSet::TENSOR).verify(|op| verify_same_element(op, "source", "dest")),
        shaped::cast("tensor.bitcast", numbers).verify(|op| {
            let same = shaped_of(op, "source")?.element.bit_width() == shaped_of(op, "dest")?.element.bit_width();
            require!(op, same, "requires elements of the same width");
            Ok(())
        }),
        shaped::collapse_shape("tensor.collapse_shape", RANKED),
        shaped::expand_shape("tensor.expand_shape", RANKED),
        shaped::reshape("tensor.reshape", TypeSet::TENSOR, Containers::RANKED_TENSOR).verify(|op| {
            let counts = shaped_of(op, "source")?.element_count().zip(shaped_of(op, "result")?.element_count());
            require!(
                op,
                counts.is_none_or(|(a, b)| a == b),
                "source and result should have the same number of elements"
            );
            Ok(())
        }),
        shaped::dim("tensor.dim", TypeSet::TENSOR),
        OpDef::new("tensor.rank")
            .operand("tensor", TypeSet::TENSOR)
            .result("result", TypeSet::INDEX)
            .pure()
            .format("$tensor attr-dict `:` type($tensor)"),
    ];
    ops.extend(building::ops());
    ops.extend(subsets::ops());
    ops
}
