//! Grows a shape of several ops around one: chains of producers and users, siblings, and loops that carry them.
//! Sizes, elements and constants vary in ways that keep the relations between types.

use std::collections::BTreeSet;

use fastrand::Rng;
use shakedown_ir::{Dim, Mapping, Module, Op, OpId, Position, Type, Use};

use super::edit::{Edit, one_in, pick};
use super::{attribute, carry, nest, rewire, splice};
use crate::domain::{Anatomy, Substitution, is_from_constants};
use crate::generic::{attributes, is_constant, retype, types_around};

/// What a shape is grown from.
pub struct Material<'a> {
    /// Programs whose ops may join it.
    pub donors: &'a [Module],
    /// Scalar types that may take each other's place.
    pub elements: &'a [String],
}

type Step = fn(&mut Edit<'_>, &Material<'_>) -> Option<()>;

/// Each with how often it is taken.
const STEPS: [(u8, Step); 12] = [
    (5, |edit, _| splice::feed(edit)),
    (5, |edit, _| splice::consume(edit)),
    (3, |edit, _| repeat(edit)),
    (2, |edit, _| match_sibling(edit)),
    (2, |edit, _| rewire::apply(edit)),
    (2, |edit, _| set_free(edit)),
    (4, |edit, _| make_constant(edit)),
    (5, |edit, _| vary_number(edit)),
    (4, |edit, _| resize(edit)),
    (4, change_element),
    (1, |edit, _| edit.rng.choice(["scf.for", "scf.for", "affine.for"]).and_then(|name| nest::in_a_loop(edit, name))),
    (1, |edit, _| carry::apply(edit)),
];

/// A copy of `module` after up to `steps` changes at `op` and its neighbours. `None` if none applies.
pub fn grow(module: &Module, op: OpId, steps: usize, material: &Material<'_>, rng: &mut Rng) -> Option<Module> {
    let mut edit = Edit { module: module.clone(), op, donor: module, rng };
    let mut done = 0;
    for _ in 0..3 * steps {
        edit.donor = edit.rng.choice(material.donors).filter(|_| !one_in(edit.rng, 5)).unwrap_or(module);
        let step = pick(edit.rng, STEPS.iter().flat_map(|&(often, step)| std::iter::repeat_n(step, often.into())))?;
        // A step that fails may leave its work half done.
        let before = edit.module.clone();
        match step(&mut edit, material) {
            Some(()) => done += 1,
            None => edit.module = before,
        }
        edit.mend_signatures();
        if done == steps {
            break;
        }
        let op = edit.module.op(edit.op).ok()?;
        let neighbours =
            op.operands().filter_map(|value| value.defining_op()).chain(op.results().flat_map(|it| it.users()));
        let neighbours = neighbours.filter(|other| other.operand_count() > 0 && other.result_count() > 0);
        edit.op = pick(edit.rng, neighbours.chain([op]))?.id();
    }
    (done > 0).then_some(edit.module)
}

/// A copy of `module` with sizes that are quick to compute with, and then up to `steps` other sizes, elements or
/// settings at `op`.
pub fn miniature(module: &Module, op: OpId, steps: usize, material: &Material<'_>, rng: &mut Rng) -> Module {
    let mut edit = Edit { module: module.clone(), op, donor: module, rng };
    let sizes = module.walk().flat_map(types_around).flat_map(|ty| Anatomy::of(&ty).sizes.clone()).flatten();
    let keeps_unknown = one_in(edit.rng, 3);
    let large: BTreeSet<Dim> = sizes.filter(|size| size.map_or(!keeps_unknown, |size| size > 4)).collect();
    let sizes = large.into_iter().map(|old| (old, Some(edit.rng.i64(2..=4)))).collect();
    let change = Substitution { sizes, ..Substitution::default() };
    retype(&mut edit.module, |ty| change.apply(ty));
    for _ in 0..steps {
        let before = edit.module.clone();
        let done = match edit.rng.u8(..5) {
            0 => resize(&mut edit),
            1 | 2 => vary_number(&mut edit),
            _ => change_element(&mut edit, material),
        };
        if done.is_none() {
            edit.module = before;
        }
    }
    edit.mend_signatures();
    edit.module
}

/// A copy of `module` in which one operand of `op` is a constant, or all are.
pub fn with_constants(module: &Module, op: OpId, rng: &mut Rng) -> Option<Module> {
    let mut edit = Edit { module: module.clone(), op, donor: &Module::new(), rng };
    make_constant(&mut edit).map(|()| edit.module)
}

/// The result of an op named `name` gets the type that its verifier asks for, and so do the values that follow it.
pub fn with_result_type(module: &Module, name: &str, ty: &Type, rng: &mut Rng) -> Option<Module> {
    let is_unrelated = |op: &Op<'_>| op.operand_types().chain(op.result_types()).all(|own| own != ty);
    let op = pick(rng, module.walk().filter(|op| op.name() == name && op.result_count() == 1).filter(is_unrelated))?;
    let (old, mut following) = (op.result(0).ok()?.ty(), vec![op.result(0).ok()?]);
    for user in std::iter::successors(op.next(), |op| op.next()) {
        if user.operands().any(|operand| following.contains(&operand)) {
            following.extend(user.results().filter(|result| result.ty() == old));
        }
    }
    let mut edit = Edit { module: module.clone(), op: op.id(), donor: module, rng };
    following.iter().try_for_each(|value| edit.module.set_type(value.id(), ty.clone())).ok()?;
    edit.mend_signatures();
    Some(edit.module)
}

/// A copy of the op, with constants of its own, takes its result.
fn repeat(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let (result, mut mapping) = (op.results().next()?, Mapping::default());
    let fed = pick(edit.rng, op.operands().filter(|it| it.ty() == result.ty() && !is_from_constants(*it)))?.id();
    let (result, uses) = (result.id(), Vec::from_iter(result.uses()));
    let leaves = op.operands().filter_map(|value| value.defining_op()).filter(|source| is_constant(*source));
    for leaf in leaves.map(Op::id).collect::<Vec<_>>() {
        edit.module.clone_op(leaf, Position::Before(edit.op), &mut mapping).ok()?;
    }
    mapping.values.insert(fed, result);
    let copy = edit.module.clone_op(edit.op, Position::After(edit.op), &mut mapping).ok()?;
    let new = *edit.module.op(copy).ok()?.result_ids().first()?;
    uses.into_iter().try_for_each(|slot| edit.module.set_operand(slot, new)).ok()?;
    edit.op = copy;
    if edit.rng.bool() {
        // Patterns that merge two alike ops go wrong where the two differ.
        let _ = vary_number(edit);
    }
    Some(())
}

/// Another operand comes from the same value as this one, or from a copy of its op.
fn match_sibling(edit: &mut Edit<'_>) -> Option<()> {
    let (slot, ty) = edit.operand()?;
    let op = edit.module.op(edit.op).ok()?;
    let (_, model) = pick(edit.rng, op.operands().enumerate().filter(|(at, it)| *at != slot.index && *it.ty() == ty))?;
    let (index, source) = (model.index(), model.defining_op().filter(|_| edit.rng.bool()).map(Op::id));
    let Some(source) = source else { return edit.module.set_operand(slot, model.id()).ok() };
    let copy = edit.module.clone_op(source, Position::Before(edit.op), &mut Mapping::default()).ok()?;
    edit.module.set_operand(slot, *edit.module.op(copy).ok()?.result_ids().get(index)?).ok()
}

/// An operand that was computed becomes an argument.
fn set_free(edit: &mut Edit<'_>) -> Option<()> {
    let (slot, ty) = edit.operand()?;
    edit.op()?.operand(slot.index).ok()?.defining_op()?;
    let value = edit.unknown(&ty, edit.op)?;
    edit.module.set_operand(slot, value).ok()
}

/// One operand becomes a constant, or all do.
fn make_constant(edit: &mut Edit<'_>) -> Option<()> {
    let (count, (only, _)) = (edit.op()?.operand_count(), edit.operand()?);
    let all = edit.rng.bool();
    for index in (0..count).filter(|&index| all || index == only.index) {
        let old = edit.op()?.operand(index).ok()?;
        if !all || !is_from_constants(old) {
            let ty = old.ty().clone();
            let value = splice::constant_of_donor(edit, &ty).or_else(|| edit.constant(&ty, edit.op))?;
            edit.module.set_operand(Use { op: edit.op, index }, value).ok()?;
        }
    }
    Some(())
}

/// An attribute of the op changes, or one of the constants that it takes.
fn vary_number(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let sources = op.operands().filter(|value| is_from_constants(*value)).filter_map(|value| value.defining_op());
    let sources = sources.flat_map(|source| source.operands().filter_map(|it| it.defining_op()).chain([source]));
    let has_attributes = |op: &Op<'_>| attributes(*op).next().is_some();
    let (own, holder) = (edit.op, pick(edit.rng, sources.chain([op]).filter(has_attributes))?.id());
    edit.op = holder;
    let varied = attribute::apply(edit);
    edit.op = own;
    varied
}

fn any_type(edit: &mut Edit<'_>, is_wanted: impl Fn(&Anatomy) -> bool) -> Option<std::rc::Rc<Anatomy>> {
    let types = types_around(edit.op()?);
    pick(edit.rng, types.iter().map(Anatomy::of).filter(|ty| is_wanted(ty)))
}

/// One size changes wherever it stands, or one shape changes in a size or in its rank.
fn resize(edit: &mut Edit<'_>) -> Option<()> {
    const SIZES: [Dim; 12] =
        [None, Some(0), Some(1), Some(1), Some(2), Some(3), Some(3), Some(4), Some(5), Some(6), Some(7), Some(8)];
    let old = any_type(edit, |ty| ty.sizes.is_some())?.sizes.clone()?;
    let (size, position, mut new) = (edit.rng.choice(SIZES)?, edit.rng.usize(..old.len().max(1)), old.clone());
    let mut change = Substitution::default();
    match edit.rng.u8(..8) {
        0 => new.insert(position, size),
        1 if !old.is_empty() => drop(new.remove(position)),
        2..=4 => *new.get_mut(position)? = size,
        _ => change.sizes.push((*old.get(position)?, size)),
    }
    change.shape = (new != old).then_some((old, new));
    retype(&mut edit.module, |ty| change.apply(ty))
}

fn change_element(edit: &mut Edit<'_>, material: &Material<'_>) -> Option<()> {
    let old = any_type(edit, |ty| !matches!(ty.class(), "opaque" | "index"))?;
    let is_kin = |name: &&String| name.parse().is_ok_and(|ty| Anatomy::of(&ty).class() == old.class());
    let keeps_class = !one_in(edit.rng, 3);
    let new = pick(
        edit.rng,
        material.elements.iter().filter(|name| **name != old.element && (!keeps_class || is_kin(name))),
    )?;
    let change = Substitution { element: Some((old.element.clone(), new.clone())), ..Substitution::default() };
    retype(&mut edit.module, |ty| change.apply(ty))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn function(op: &str, ty: &str) -> Module {
        let text =
            format!(r#"func.func @f(%a: {ty}) -> {ty} {{ %0 = "{op}"(%a) : ({ty}) -> {ty}  return %0 : {ty} }}"#);
        Module::parse(&text).unwrap()
    }

    fn own_op(module: &Module) -> OpId {
        module.walk().find(|op| op.dialect() == "my").unwrap().id()
    }

    #[test]
    fn ops_of_other_tests_join_in_chains_of_one_type() {
        let (host, donors) = (function("my.a", "!my.array<[2,3],f32>"), [function("my.b", "!my.array<[4],f64>")]);
        let (material, mut rng) = (Material { donors: &donors, elements: &["f16".to_owned()] }, Rng::with_seed(1));
        let grown: Vec<_> = (0..200).filter_map(|_| grow(&host, own_op(&host), 4, &material, &mut rng)).collect();
        let own = |module| Vec::from_iter(Module::walk(module).filter(|op| op.dialect() == "my"));
        assert!(grown.iter().flat_map(own).all(|op| op.operand_types().eq(op.result_types())));
        assert!(grown.iter().all(|module| module.verify().is_ok()));
        assert!(grown.iter().map(own).any(|ops| ops.len() > 3 && ops.iter().any(|op| op.name() == "my.b")));
    }

    #[test]
    fn a_result_takes_the_type_that_the_verifier_asks_for() {
        let (module, ty) = (function("my.a", "tensor<2xi8>"), "tensor<4xi8>".parse().unwrap());
        let mended = with_result_type(&module, "my.a", &ty, &mut Rng::with_seed(1)).unwrap();
        assert!(mended.verify().is_ok() && mended.op(own_op(&mended)).unwrap().result_types().eq([&ty]));
    }
}
