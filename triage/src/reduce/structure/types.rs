//! Replaces a type by a simpler one, everywhere or for one value.

use indexmap::IndexSet;
use shakedown_ir::{Op, Shaped, Type, TypeKind, Value};

use super::draft::Draft;
use super::{Program, query};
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
                let returns = value.users().filter(|user| query::is_return(*user)).filter_map(Op::parent);
                returns.chain(value.argument_of().and_then(|block| block.parent())).for_each(|op| draft.changed(op));
                draft.module.set_type(value.id(), simpler).ok()
            });
        }
    }
}

fn values(program: &Program) -> impl Iterator<Item = Value<'_>> {
    let arguments = |op| Op::regions(op).flat_map(|region| region.blocks()).flat_map(|block| block.arguments());
    program.ops().flat_map(move |op| op.results().chain(arguments(op)))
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
    program.ops().flat_map(query::attributes).for_each(|(_, value)| drop(value.replace_types(&mut note)));
    types.retain(|ty| ty.as_function().is_none());
    types
}

/// Replaces types in all values and attributes. An attribute that cannot follow stays as it is.
pub(super) fn retype(draft: &mut Draft<'_>, replace: &mut dyn FnMut(&Type) -> Option<Type>) -> Option<()> {
    for value in values(draft.program) {
        draft.module.set_type(value.id(), value.ty().replace_types(replace).ok()?).ok()?;
    }
    for op in draft.program.ops() {
        // The type of a number that configures an op is part of the op's definition.
        let follows = |(_, value): &(&str, &shakedown_ir::Attribute)| {
            query::is_constant(op) || value.as_integer().is_none() && value.as_array().is_none()
        };
        for (name, value) in query::attributes(op).filter(follows) {
            if let Some(changed) = value.replace_types(replace).ok().filter(|changed| changed != value) {
                draft.module.set_attr(op.id(), name, changed).ok()?;
            }
        }
        if op.attr(query::FUNCTION_TYPE).and_then(|ty| ty.as_type()).is_some_and(|ty| ty.as_opaque().is_some()) {
            draft.changed(op);
        }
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
