//! Which transform scripts must keep the meaning of a program. Any other is obeyed whatever it does.

use std::borrow::Cow;

use shakedown_ir::{Attribute, Module, Op};

/// They find ops and pass handles on.
const HANDLING: &str = "named_sequence sequence yield include foreach cast split_handle merge_handles param.constant \
    structured.match get_parent_op get_producer_of_operand get_consumers_of_result get_defining_op get_result get_operand";
/// Left out are those that leave it to their user to know that they are legal, such as `loop.fuse_sibling`,
/// `loop.unroll_and_jam` and `structured.tile_using_forall`.
const PRESERVING: &str = "loop.unroll loop.peel loop.coalesce loop.forall_to_for loop.promote_if_one_iteration \
    structured.tile_using_for structured.fuse structured.fuse_into_containing_op structured.split \
    structured.interchange structured.generalize structured.vectorize structured.vectorize_children_and_apply_patterns \
    structured.specialize structured.decompose structured.scalarize structured.convert_to_loops structured.promote \
    structured.lower_pack structured.lower_unpack structured.flatten_elementwise structured.convert_conv2d_to_img2col \
    structured.transpose_matmul structured.transpose_conv2d structured.rewrite_in_destination_passing_style \
    structured.insert_slice_to_copy structured.linalg_copy_to_memref structured.hoist_redundant_vector_broadcasts \
    loop.outline loop.forall_to_parallel loop.parallel_for_to_nested_fors loop.hoist_loop_invariant_subsets \
    memref.erase_dead_alloc_and_stores affine.simplify_min_max_affine_ops apply_cse apply_dce apply_licm apply_patterns";
/// A rewrite pattern has to keep the meaning, as in a pass. Those for one processor may trade precision for speed.
const PATTERNS_OF: [&str; 6] = ["canonicalization", "linalg.", "memref.", "scf.", "tensor.", "vector."];

fn is_among(op: Op<'_>, names: &str) -> bool {
    op.name().strip_prefix("transform.").is_some_and(|own| names.split_whitespace().any(|name| name == own))
}

/// The ops of a program's script that change the program.
pub fn transforms(module: &Module) -> impl Iterator<Item = Op<'_>> {
    module.walk().filter(|&op| op.dialect() == "transform" && !is_among(op, HANDLING))
}

/// Without the attributes by which its script finds ops. The interpreter would take them for a meaning that it lacks.
pub(super) fn without_marks(module: &Module) -> Cow<'_, Module> {
    let matches = module.walk().filter(|op| op.name() == "transform.structured.match");
    let sought = matches.filter_map(|op| op.attr("op_attrs").and_then(Attribute::as_dictionary));
    let mut unmarked = Cow::Borrowed(module);
    for (name, _) in sought.flat_map(|attributes| attributes.entries()) {
        for op in module.walk().filter(|op| op.def().is_some() && op.attributes().get(name).is_some()) {
            _ = unmarked.to_mut().remove_attr(op.id(), name);
        }
    }
    unmarked
}

/// Whether the program has no script, or one that must leave its results as they are.
pub fn keeps_meaning(module: &Module) -> bool {
    let is_pattern_set = |op: Op<'_>| {
        let set = op.name().strip_prefix("transform.apply_patterns.");
        set.is_some_and(|set| PATTERNS_OF.iter().any(|start| set.starts_with(start)))
    };
    let is_dynamic = |op: Op<'_>| op.operand_types().any(|ty| ty.shape().is_some_and(|shape| shape.contains(&None)));
    // Its user vouches that the vectors are as long as the loops.
    let is_vouched_for = |op: Op<'_>| op.name() == "transform.structured.vectorize" && module.walk().any(is_dynamic);
    transforms(module).all(|op| is_among(op, PRESERVING) && !is_vouched_for(op) || is_pattern_set(op))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_that_needs_no_promise_must_keep_the_meaning() {
        let keeps = |transform: &str, ty: &str| {
            let text = format!(
                "func.func @f(%a: {ty}) -> {ty} {{ return %a : {ty} }}\n\"transform.{transform}\"() : () -> ()"
            );
            keeps_meaning(&Module::parse(&text).unwrap())
        };
        assert!(keeps("loop.unroll", "tensor<?xi8>") && keeps("structured.vectorize", "tensor<4xi8>"));
        assert!(!keeps("loop.fuse_sibling", "i8") && !keeps("structured.vectorize", "tensor<?xi8>"));
        assert!(keeps("apply_patterns.vector.lower_scan", "i8") && !keeps("apply_patterns.x86vector.to_fma", "i8"));
    }
}
