use super::*;
use crate::Module;

fn ty(text: &str) -> Type {
    text.parse().unwrap()
}

#[test]
fn strides_come_from_any_linear_layout() {
    let strides = |text| strides_and_offset(&ty(text)).map(|layout| (layout.strides, layout.offset)).ok();
    assert_eq!(strides("memref<2x?x5xf32>"), Some((vec![None, Some(5), Some(1)], Some(0))));
    let linear = "memref<4x4xf32, affine_map<(i, j)[n] -> ((i + 1) * 8 + j * n + i)>>";
    assert_eq!(strides(linear), Some((vec![Some(9), None], Some(8))));
    assert_eq!(strides("memref<4x4xf32, affine_map<(i, j) -> (j, i)>>"), None);
    assert_eq!(strides("tensor<4xf32>"), None);
}

#[test]
fn strides_tell_which_unit_dimension_was_dropped() {
    let kept = |full, reduced| kept_dims(&ty(full), &ty(reduced)).unwrap();
    assert_eq!(kept("tensor<1x1x4xf32>", "tensor<1x4xf32>"), [1, 2]);
    assert_eq!(kept("memref<1x1x4xf32, strided<[64, 8, 1]>>", "memref<1x4xf32, strided<[64, 1]>>"), [0, 2]);
}

#[test]
fn a_stride_that_overflows_is_dynamic() {
    let slice = Slice { offsets: vec![Some(0)], sizes: vec![None], strides: vec![Some(i64::MAX)] };
    assert_eq!(slice.result_type(&ty("memref<?xi8, strided<[2]>>")).unwrap(), ty("memref<?xi8, strided<[?]>>"));
}

/// Each value is used twice, so following every path would never end.
#[test]
fn a_long_chain_of_definitions_is_followed_once() {
    let step = |n: u32| format!("%{} = index.add %{n}, %{n}\n", n.saturating_add(1));
    let chain: String = (0..20_000).map(step).collect();
    let text = format!("func.func @f(%0: index) {{ affine.for %i = 0 to 4 {{ {chain} }} return }}");
    let module = Module::parse(&text).unwrap();
    let last = module.walk().filter(|op| op.name() == "index.add").last().unwrap();
    assert_eq!(AffineScopes::default().role(last.result(0).unwrap(), last), AffineRole::Symbol);
}

#[test]
fn only_the_verifier_trusts_unknown_ops() {
    let text = r#"func.func @f() { affine.for %i = 0 to 4 {
        %n = "some.size"() : () -> index
        affine.for %j = 0 to %n {}
    } return }"#;
    let module = Module::parse(text).unwrap();
    module.verify().unwrap();
    let size = module.walk().find(|op| op.def().is_none()).unwrap();
    assert_eq!(AffineScopes::default().role(size.result(0).unwrap(), size), AffineRole::Neither);
}
