//! Replaces a type by a simpler one, everywhere or for one value.

use indexmap::IndexSet;
use shakedown_fuzz::generic;
use shakedown_ir::{Op, Shaped, Type, TypeKind, Value};

use super::Program;
use super::draft::Draft;
use crate::reduce::edits::Edits;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let types = types(program);
    edits.draft(program, (0, 0), |draft| retype(draft, &mut |ty| Some(ty.as_shaped()?.element.clone())));
    edits.draft(program, (0, 0), |draft| {
        retype(draft, &mut |ty| Shaped { layout: None, ..ty.as_shaped()?.clone() }.into_type().ok())
    });
    for (position, ty) in types.iter().enumerate() {
        let others = types.iter().filter(|other| is_alike(ty, other)).take(4).cloned();
        for simpler in simpler(ty).into_iter().chain(others) {
            let ty = ty.clone();
            edits.draft(program, (1, position), move |draft| {
                retype(draft, &mut |other| (*other == ty).then(|| simpler.clone()))
            });
        }
    }
    for (position, value) in values(program).enumerate().filter(|(_, value)| !is_one_word(value.ty())) {
        for simpler in simpler(value.ty()) {
            edits.draft(program, (2, position), move |draft| {
                let returns = value.users().filter(|user| generic::is_return(*user)).filter_map(Op::parent);
                returns.chain(value.argument_of().and_then(|block| block.parent())).for_each(|op| draft.changed(op));
                draft.module.set_type(value.id(), simpler).ok()
            });
        }
    }
}

fn values(program: &Program) -> impl Iterator<Item = Value<'_>> {
    program.ops().flat_map(generic::definitions)
}

/// Every type of the program, those inside others included.
pub(super) fn types(program: &Program) -> IndexSet<Type> {
    let mut types = IndexSet::new();
    let mut note = |ty: &Type| {
        types.insert(ty.clone());
        None
    };
    // Nothing is replaced, so nothing can fail.
    values(program).for_each(|value| drop(value.ty().replace_types(&mut note)));
    program.ops().flat_map(generic::attributes).for_each(|(_, value)| drop(value.replace_types(&mut note)));
    types.retain(|ty| ty.as_function().is_none());
    types
}

/// It is no failure if no type changes, since an edit may go on to change something else.
pub(super) fn retype(draft: &mut Draft<'_>, replace: &mut dyn FnMut(&Type) -> Option<Type>) -> Option<()> {
    if generic::retype(&mut draft.module, replace).is_some() {
        // A dialect's own function type is text, which does not follow.
        draft.program.ops().filter(|op| generic::signature(*op).is_none()).for_each(|op| draft.changed(op));
    }
    Some(())
}

fn is_one_word(ty: &Type) -> bool {
    ty.is_integer() || ty.is_index() || ty.is_float()
}

/// Making two such types one may let their values become one.
fn is_alike(ty: &Type, other: &Type) -> bool {
    let container = |ty: &Type| ty.as_shaped().map(|shaped| shaped.container);
    ty != other && container(ty).is_some() && container(ty) == container(other)
}

fn simpler(ty: &Type) -> Vec<Type> {
    match ty.kind() {
        TypeKind::Index | TypeKind::None => Vec::new(),
        // Narrower types than the usual ones would only look as if they mattered.
        TypeKind::Integer(width, _) => {
            (*width >= 32 || *width == 0).then(Type::i32).into_iter().chain([Type::index()]).collect()
        }
        TypeKind::Float(_) => Vec::from_iter((ty.to_string().len() > 3 || ty.bit_width() > Some(32)).then(Type::f32)),
        TypeKind::Complex(part) => vec![part.clone()],
        TypeKind::Tuple(types) => types.iter().cloned().chain([Type::i32()]).collect(),
        TypeKind::Shaped(shaped) => {
            let plain = Shaped::new(shaped.container, shaped.shape.clone(), shaped.element.clone());
            let variants = [
                Shaped { shape: Some(Vec::new()), ..plain.clone() },
                Shaped { shape: Some(vec![Some(1)]), ..plain.clone() },
                plain,
                Shaped { layout: None, ..shaped.clone() },
                Shaped { memory_space: None, ..shaped.clone() },
            ];
            [shaped.element.clone()]
                .into_iter()
                .chain(variants.into_iter().filter_map(|shaped| shaped.into_type().ok()))
                .collect()
        }
        _ => vec![Type::i32(), Type::f32(), Type::index()],
    }
}
