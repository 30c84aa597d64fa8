use shakedown_ir::{Mapping, Module, NewOp, Op, OpId, Position, PrintOptions, Type};

use crate::{find, valid};

const LOOP: &str = "func.func @f(%n: index, %x: i32) -> i32 {
  %zero = arith.constant 0 : index
  %sum = scf.for %i = %zero to %n step %n iter_args(%a = %x) -> (i32) {
    %b = arith.addi %a, %a : i32
    scf.yield %b : i32
  }
  return %sum : i32
}";

#[test]
fn a_stale_handle_never_finds_the_op_that_took_its_place() {
    let mut module = Module::new();
    let end = Position::End(module.body().unwrap());
    let old = module.insert(end, NewOp::new("a.old").result(Type::i1())).unwrap();
    let value = module.op(old).unwrap().result_ids()[0];
    module.erase_op(old).unwrap();
    module.insert(end, NewOp::new("a.new").result(Type::i1())).unwrap();
    assert!(module.op(old).is_err() && module.value(value).is_err() && module.erase_op(old).is_err());
    assert!(module.insert(end, NewOp::new("a.user").operand(value)).is_err());
    assert_eq!(module.op_count(), 2);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let mut module = valid(LOOP);
    let before = module.print(PrintOptions::GENERIC);
    let (scf, add) = (find(&module, "scf.for").id(), find(&module, "arith.addi"));
    let (inner, body, add) = (add.result_ids()[0], add.block().unwrap().id(), add.id());
    let refusals = [
        module.erase_op(scf),
        module.erase_op(module.root()),
        module.erase_values(&[inner]),
        module.replace_op(scf, &[inner]),
        module.replace_op(add, &[]),
        module.move_op(scf, Position::Before(add)),
        module.move_op(add, Position::After(module.root())),
        module.inline_block(body, Position::Before(scf), &[]),
    ];
    assert!(refusals.iter().all(Result::is_err));
    assert_eq!(module.print(PrintOptions::GENERIC), before);
}

#[test]
fn use_lists_follow_replacement() {
    let mut module = valid(LOOP);
    let add = find(&module, "arith.addi");
    let (carried, add) = (add.operand_ids()[0], add.id());
    assert_eq!(module.value(carried).unwrap().use_count(), 2);
    module.replace_op(add, &[carried]).unwrap();
    assert_eq!(module.value(carried).unwrap().users().map(Op::name).collect::<Vec<_>>(), ["scf.yield"]);
    module.verify().unwrap();
}

#[test]
fn an_imported_op_must_bring_or_map_what_it_uses() {
    let (source, mut module) = (valid(LOOP), Module::new());
    let end = Position::End(module.body().unwrap());
    assert!(module.import_op(find(&source, "scf.for"), end, &mut Mapping::default()).is_err());
    module.import_op(find(&source, "func.func"), end, &mut Mapping::default()).unwrap();
    assert_eq!(module.to_string(), source.to_string());
}

#[test]
fn order_holds_however_ops_are_inserted() {
    let (mut module, mut rng) = (Module::new(), fastrand::Rng::with_seed(3));
    let body = module.body().unwrap();
    let mut ops: Vec<OpId> = vec![module.insert(Position::End(body), NewOp::new("a.b")).unwrap()];
    for _ in 0..5000 {
        let near = if rng.bool() { ops[0] } else { *ops.last().unwrap() };
        let position = [Position::Start(body), Position::Before(near), Position::After(near)][rng.usize(..3)];
        ops.push(module.insert(position, NewOp::new("a.b")).unwrap());
    }
    let block = module.block(body).unwrap();
    assert!(block.ops().zip(block.ops().skip(1)).all(|(a, b)| a.is_before(b) && !b.is_before(a)));
}
