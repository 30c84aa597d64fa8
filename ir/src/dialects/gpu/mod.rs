//! Kernels, their launches, and the ops that ask where a thread is.

mod kernel;
mod launch;
mod launch_func;
mod tokens;

pub use launch::Launch;

use self::tokens::asynchronous;
use super::combining;
use super::memref::verify_layout_symbols;
use super::prelude::*;

const DIMENSION: AttrRule = AttrRule::Keyword { name: "#gpu", prefix: "dim", cases: &["x", "y", "z"] };

const SHUFFLE: AttrRule =
    AttrRule::Keyword { name: "#gpu", prefix: "shuffle_mode", cases: &["xor", "up", "down", "idx"] };

const REDUCTION: AttrRule = AttrRule::Keyword { name: "#gpu", prefix: "all_reduce_op", cases: combining::KINDS };

const ALONG_A_DIMENSION: [&str; 9] = [
    "gpu.thread_id",
    "gpu.block_id",
    "gpu.block_dim",
    "gpu.grid_dim",
    "gpu.global_id",
    "gpu.cluster_id",
    "gpu.cluster_dim",
    "gpu.cluster_block_id",
    "gpu.cluster_dim_blocks",
];

const ARITHMETIC: Elements = Elements::INTEGER.union(Elements::FLOAT);

pub(super) fn ops() -> Vec<OpDef> {
    let mut ops = vec![launch::declare(), launch_func::declare()];
    ops.extend(kernel::ops().into_iter().chain(positions()).chain(collectives()).chain(host_ops()));
    ops
}

fn positions() -> impl Iterator<Item = OpDef> {
    let position = |name| {
        OpDef::new(name)
            .optional_attr("upper_bound", AttrRule::Int(Elements::INDEX))
            .result("result", TypeSet::INDEX)
            .pure()
    };
    let along = ALONG_A_DIMENSION.map(|name| {
        position(name).attr("dimension", DIMENSION).format("$dimension (`upper_bound` $upper_bound^)? attr-dict")
    });
    let subgroups = ["gpu.subgroup_id", "gpu.num_subgroups", "gpu.subgroup_size"]
        .map(|name| position(name).format("(`upper_bound` $upper_bound^)? attr-dict `:` type($result)"));
    along
        .into_iter()
        .chain(subgroups)
        .chain([position("gpu.lane_id").format("(`upper_bound` $upper_bound^)? attr-dict")])
}

fn collectives() -> [OpDef; 7] {
    let lanes = ARITHMETIC.within(Containers::SCALAR | Containers::VECTOR);
    [
        OpDef::new("gpu.barrier").format("attr-dict"),
        OpDef::new("gpu.printf")
            .attr("format", AttrRule::String)
            .operands("args", Elements::NUMBER.scalar())
            .effect(EffectKind::Write, None)
            .format("$format attr-dict (`,` $args^ `:` type($args))?"),
        OpDef::new("gpu.shuffle")
            .operand("value", lanes)
            .operand("offset", TypeSet::I32)
            .operand("width", TypeSet::I32)
            .attr("mode", SHUFFLE)
            .result("shuffleResult", SameAs("value"))
            .result("valid", TypeSet::I1)
            .pure()
            .format("$mode $value `,` $offset `,` $width attr-dict `:` type($value)")
            .verify(verify_lanes),
        OpDef::new("gpu.all_reduce")
            .operand("value", ARITHMETIC.scalar())
            .optional_attr("op", REDUCTION)
            .optional_attr("uniform", AttrRule::Unit)
            .result("result", SameAs("value"))
            .region("body", Blocks::Any)
            .traits(Traits::ISOLATED)
            .format("($op^)? $value (`uniform` $uniform^)? $body attr-dict `:` functional-type(operands, results)")
            .verify(verify_all_reduce),
        OpDef::new("gpu.subgroup_reduce")
            .operand("value", lanes)
            .attr("op", REDUCTION)
            .optional_attr("uniform", AttrRule::Unit)
            .optional_attr("cluster_size", AttrRule::Int(Elements::I32))
            .default_attr("cluster_stride", AttrRule::Int(Elements::I32), Attribute::i32(1))
            .result("result", SameAs("value"))
            .format(
                "$op $value (`uniform` $uniform^)? \
                 (`cluster` `(` `size` `=` $cluster_size^ (`,` `stride` `=` $cluster_stride^)? `)`)? \
                 attr-dict `:` functional-type(operands, results)",
            )
            .verify(verify_lanes)
            .verify(verify_subgroup_reduce),
        OpDef::new("gpu.yield")
            .operands("values", TypeSet::ANY)
            .traits(Traits::TERMINATOR | Traits::RETURN_LIKE)
            .pure()
            .format("attr-dict ($values^ `:` type($values))?"),
        OpDef::new("gpu.dynamic_shared_memory")
            .result("resultMemref", Elements::I8.within(Containers::RANKED_MEMREF))
            .pure()
            .format("attr-dict `:` type($resultMemref)")
            .verify(|op| {
                let ty = op.result(0)?.ty();
                let shared = ty.shape() == Some(&[None]) && kernel::address_space(ty) == Some("workgroup");
                require!(op, shared, "must give a memref<?xi8, #gpu.address_space<workgroup>>");
                Ok(())
            }),
    ]
}

fn verify_subgroup_reduce(op: Op<'_>) -> Result<()> {
    for name in ["cluster_size", "cluster_stride"] {
        let count = op.attr(name).and_then(Attribute::as_i64).map(i64::unsigned_abs);
        require!(op, count.is_none_or(u64::is_power_of_two), "requires '{name}' to be a power of two");
    }
    let has_clusters = op.attr("cluster_size").is_some();
    let stride = op.attr("cluster_stride").and_then(Attribute::as_i64);
    require!(op, has_clusters || stride.is_none_or(|stride| stride == 1), "has a cluster stride but no cluster size");
    combining::verify_kind(op, "op", op.operand(0)?.ty())
}

fn verify_lanes(op: Op<'_>) -> Result<()> {
    let ty = op.operand(0)?.ty();
    let fits = ty.as_vector().is_none_or(|vector| vector.scalable.is_empty() && ty.rank() == Some(1));
    require!(op, fits, "requires a number, or a vector of rank 1 and fixed length");
    let element = ty.element_or_self();
    require!(op, element.is_float() || element.signless_width().is_some(), "requires floats or signless integers");
    Ok(())
}

fn verify_all_reduce(op: Op<'_>) -> Result<()> {
    let ty = op.operand(0)?.ty();
    let Some(entry) = op.region(0)?.entry() else { return combining::verify_kind(op, "op", ty) };
    require!(op, op.attr("op").is_none(), "expected either an op attribute or a non-empty body");
    require!(op, entry.argument_types().eq([ty, ty]), "expected two region arguments of type '{ty}'");
    let mut yields = op.children().filter(|child| child.name() == "gpu.yield").peekable();
    let yields_one = yields.peek().is_some() && yields.all(|yielded| yielded.operand_types().eq([ty]));
    require!(op, yields_one, "expected its region to yield one '{ty}'");
    Ok(())
}

fn host_ops() -> [OpDef; 6] {
    [
        OpDef::new("gpu.host_register")
            .operand("value", Elements::all().within(Containers::UNRANKED_MEMREF))
            .format("$value attr-dict `:` type($value)"),
        asynchronous(OpDef::new("gpu.wait")).format("custom<async> attr-dict"),
        asynchronous(OpDef::new("gpu.alloc").result("memref", TypeSet::RANKED_MEMREF))
            .operands("dynamicSizes", TypeSet::INDEX)
            .operands("symbolOperands", TypeSet::INDEX)
            .optional_attr("hostShared", AttrRule::Unit)
            .traits(Traits::SEGMENTED)
            .effect(EffectKind::Allocate, "memref")
            .format(
                "custom<async> (`host_shared` $hostShared^)? ` ` `(` $dynamicSizes `)` (`[` $symbolOperands^ `]`)? \
                 attr-dict `:` type($memref)",
            )
            .verify(|op| {
                let dynamic = op.result(0)?.ty().shape().into_iter().flatten().filter(|size| size.is_none()).count();
                require!(op, op.group_range("dynamicSizes")?.len() == dynamic, "expected {dynamic} dynamic sizes");
                verify_layout_symbols(op)
            }),
        asynchronous(OpDef::new("gpu.dealloc"))
            .operand("memref", TypeSet::RANKED_MEMREF)
            .effect(EffectKind::Free, "memref")
            .format("custom<async> $memref attr-dict `:` type($memref)"),
        asynchronous(OpDef::new("gpu.memcpy"))
            .operand("dst", TypeSet::RANKED_MEMREF)
            .operand("src", TypeSet::RANKED_MEMREF)
            .effect(EffectKind::Write, "dst")
            .effect(EffectKind::Read, "src")
            .format("custom<async> $dst `,` $src `:` type($dst) `,` type($src) attr-dict")
            .verify(|op| {
                let (dst, src) = (op.named("dst")?.ty(), op.named("src")?.ty());
                let alike = dst.element_or_self() == src.element_or_self() && dst.is_compatible_shape(src);
                require!(op, alike, "requires buffers of one shape and element type");
                Ok(())
            }),
        asynchronous(OpDef::new("gpu.memset"))
            .operand("dst", TypeSet::RANKED_MEMREF)
            .operand("value", TypeSet::ANY)
            .effect(EffectKind::Write, "dst")
            .format("custom<async> $dst `,` $value `:` type($dst) `,` type($value) attr-dict")
            .verify(|op| {
                let (dst, value) = (op.named("dst")?.ty(), op.named("value")?.ty());
                require!(op, dst.element_or_self() == value.element_or_self(), "requires one element type");
                Ok(())
            }),
    ]
}
