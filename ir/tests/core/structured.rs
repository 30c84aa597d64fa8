use shakedown_ir::dialects::linalg::IteratorType::{Parallel, Reduction};
use shakedown_ir::{Attribute, Op, PrintOptions};

use crate::{find, valid};

const CONVOLUTION: &str = "func.func @f(%in: memref<1x9x2xi8>, %filter: memref<2x2x5xi8>, %out: memref<1x?x5xi32>) {
  linalg.conv_1d_nwc_wcf {strides = dense<3> : tensor<1xi64>}
      ins(%in, %filter : memref<1x9x2xi8>, memref<2x2x5xi8>) outs(%out : memref<1x?x5xi32>)
  return
}";

#[test]
fn a_name_implies_maps_loops_and_body() {
    let module = valid(CONVOLUTION);
    let view = find(&module, "linalg.conv_1d_nwc_wcf").as_structured().unwrap();
    let input = Attribute::affine_map(view.maps[0].clone()).unwrap().to_string();
    assert_eq!(input, "affine_map<(d0, d1, d2, d3, d4) -> (d0, d1 * 3 + d3, d4)>");
    assert_eq!(view.iterators, [Parallel, Parallel, Parallel, Reduction, Reduction]);
    assert_eq!(view.loop_sizes().unwrap(), [Some(1), None, Some(5), Some(2), Some(2)]);
    let body: Vec<_> = view.body.ops().map(Op::name).collect();
    assert_eq!(body, ["arith.extsi", "arith.extsi", "arith.muli", "arith.addi", "linalg.yield"]);
    assert!(view.op.destinations().unwrap()[0].tied_result.is_none());
    assert!(find(&module, "func.return").as_structured().is_none());
}

#[test]
fn an_implied_body_can_be_built_again() {
    let mut module = valid(CONVOLUTION);
    let before = module.print(PrintOptions::GENERIC);
    let op = find(&module, "linalg.conv_1d_nwc_wcf");
    let (op, region) = (op.id(), op.region(0).unwrap().id());
    assert!(module.build_implied_body(op).is_err());
    module.clear_region(region).unwrap();
    module.build_implied_body(op).unwrap();
    assert_eq!(module.print(PrintOptions::GENERIC), before);
}

#[test]
fn a_body_that_the_name_does_not_imply_is_printed() {
    let changed = valid(CONVOLUTION).print(PrintOptions::GENERIC).replace("arith.addi", "arith.subi");
    assert!(valid(&changed).print(PrintOptions::default()).contains("arith.subi"));
}

#[test]
fn a_name_that_mlir_keeps_among_attributes_stays_there() {
    let module = valid("gpu.module @device { gpu.func @step() { gpu.return } }");
    assert!(find(&module, "gpu.func").attributes().get("sym_name").is_some());
}
