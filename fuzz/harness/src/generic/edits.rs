//! Edits that keep what belongs together in step. Each gives `None` where it does not apply.

use rustc_hash::FxHashMap;
use shakedown_ir::{AttrKind, Attribute, Dictionary, Mapping, Module, Name, NewOp, Op, OpId, Position, Type, ValueId};

use super::{
    FUNCTION_TYPE, SYMBOL_NAME, attributes, definitions, is_constant, is_function, is_segment_sizes, returns, segments,
    signature,
};

/// A module of its own with copies of `ops`, and the attributes of `like`.
pub fn module_of<'m>(like: Op<'m>, ops: impl IntoIterator<Item = Op<'m>>) -> Option<Module> {
    let (mut module, mut mapping) = (Module::new(), Mapping::default());
    module.set_dictionaries(module.root(), like.properties().clone(), like.attributes().clone()).ok()?;
    let end = Position::End(module.body().ok()?);
    ops.into_iter().try_for_each(|op| module.import_op(op, end, &mut mapping).map(drop)).ok()?;
    Some(module)
}

/// A `func.func` with an empty region.
pub fn new_function(name: &str, inputs: Vec<Type>, results: Vec<Type>) -> Option<NewOp> {
    let ty = Attribute::of_type(Type::function(inputs, results).ok()?).ok()?;
    Some(NewOp::new("func.func").regions(1).attr(SYMBOL_NAME, Attribute::string(name)).attr(FUNCTION_TYPE, ty))
}

/// The lists of attributes for arguments and results are cut or filled to match.
pub fn set_function_type(module: &mut Module, function: OpId, inputs: Vec<Type>, results: Vec<Type>) -> Option<()> {
    for (name, count) in [("arg_attrs", inputs.len()), ("res_attrs", results.len())] {
        if let Some(mut list) = module.op(function).ok()?.attr(name).and_then(Attribute::as_array).map(<[_]>::to_vec) {
            list.resize(count, Attribute::new(AttrKind::Dictionary(Dictionary::default())).ok()?);
            module.set_attr(function, name, Attribute::array(list).ok()?).ok()?;
        }
    }
    let ty = match module.op(function).ok()?.attr(FUNCTION_TYPE)?.as_type()?.as_opaque() {
        None => Type::function(inputs, results).ok()?,
        // The LLVM dialect's way: `!llvm.func<i32 (f32, f32)>`.
        Some(opaque) => {
            let result = results.first().map_or("void".to_owned(), Type::to_string);
            let inputs: Vec<String> = inputs.iter().map(Type::to_string).collect();
            format!("{}<{result} ({})>", opaque.name(), inputs.join(", ")).parse().ok()?
        }
    };
    module.set_attr(function, FUNCTION_TYPE, Attribute::of_type(ty).ok()?).ok()
}

/// Makes a function's type agree with its arguments and with what it returns. One without a body stays as it is.
pub fn mend_signature(module: &mut Module, id: OpId) -> Option<()> {
    let Some((function, body)) = module.op(id).ok().and_then(|op| Some((op, op.body(0).ok()?))) else {
        return Some(());
    };
    let (old_inputs, old_results) = signature(function).unwrap_or_default();
    let mut inputs: Vec<Type> = body.argument_types().cloned().collect();
    // Other arguments of a GPU function stand for its memory.
    if function.attr("workgroup_attributions").is_some() && inputs.starts_with(old_inputs) {
        inputs.truncate(old_inputs.len());
    }
    // Another dialect's return does not know the function.
    let exit = returns(function).find(|exit| exit.dialect() == function.dialect());
    let results = exit.map_or_else(|| old_results.to_vec(), |exit| exit.operand_types().cloned().collect());
    set_function_type(module, id, inputs, results)
}

/// Mends every function whose type is the builtin one. Another type may say more than a body shows.
pub fn mend_signatures(module: &mut Module) {
    let functions = module.walk().filter(|&op| is_function(op) && signature(op).is_some());
    for function in functions.map(Op::id).collect::<Vec<_>>() {
        // A type that is nested too deeply stays, and the target refuses the program.
        let _ = mend_signature(module, function);
    }
}

/// Sets the sizes of the groups of operands, if the op lists them.
pub fn set_segments(module: &mut Module, op: OpId, sizes: impl IntoIterator<Item = usize>) -> Option<()> {
    let name = attributes(module.op(op).ok()?).map(|(name, _)| name).find(|name| is_segment_sizes(name));
    let Some(name) = name.map(str::to_owned) else { return Some(()) };
    module.set_attr(op, &name, Attribute::i32_array(sizes.into_iter().map(|size| size as i32))).ok()
}

/// Drops the operands at some indices, and keeps the sizes of their groups right.
pub fn drop_operands(module: &mut Module, op: OpId, is_dropped: impl Fn(usize) -> bool) -> Option<()> {
    let view = module.op(op).ok()?;
    let kept: Vec<ValueId> = without(&view.operand_ids(), &is_dropped);
    if let Some(groups) = segments(view) {
        set_segments(module, op, groups.into_iter().map(|group| group.filter(|&index| !is_dropped(index)).count()))?;
    }
    module.set_operands(op, &kept).ok()
}

/// Drops the elements at some indices from an attribute that is a list, if the op has it.
pub fn drop_elements(module: &mut Module, op: Op<'_>, name: &str, is_dropped: impl Fn(usize) -> bool) -> Option<()> {
    let shorter = match op.attr(name).map(Attribute::kind) {
        Some(AttrKind::Array(items)) => AttrKind::Array(without(items, is_dropped)),
        Some(AttrKind::IntArray(ty, items)) => AttrKind::IntArray(ty.clone(), without(items, is_dropped)),
        _ => return Some(()),
    };
    module.set_attr(op.id(), name, Attribute::new(shorter).ok()?).ok()
}

pub fn without<T: Clone>(items: &[T], is_dropped: impl Fn(usize) -> bool) -> Vec<T> {
    items.iter().enumerate().filter(|(index, _)| !is_dropped(*index)).map(|(_, item)| item.clone()).collect()
}

/// Few of the dialects' types can be elements of a vector or a memref, and a parser's error is dear to a packed run.
pub fn may_parse(ty: &Type) -> bool {
    ty.as_vector().or(ty.as_memref()).is_none_or(|shaped| shaped.element.as_opaque().is_none())
}

/// Replaces types in all values and attributes. An attribute that cannot follow stays. `None` if nothing changed.
pub fn retype(module: &mut Module, mut replace: impl FnMut(&Type) -> Option<Type>) -> Option<()> {
    let mut known = FxHashMap::default();
    let mut replace = |ty: &Type| known.entry(ty.clone()).or_insert_with(|| replace(ty)).clone();
    let (mut values, mut ops) = (Vec::new(), Vec::new());
    for op in module.walk() {
        for value in definitions(op) {
            let ty = value.ty().replace_types(&mut replace).ok()?;
            (may_parse(&ty) || ty == *value.ty()).then_some(())?;
            values.extend((ty != *value.ty()).then_some((value.id(), ty)));
        }
        let mut replace_in = |dictionary: &Dictionary| -> Dictionary {
            let entry = |(name, value): &(Name, Attribute)| {
                // The type of a number that configures an op is part of the op's definition.
                let configures = matches!(value.kind(), AttrKind::Integer(_) | AttrKind::Float(_) | AttrKind::Array(_));
                let is_value = is_constant(op) && value.ty().is_some_and(|ty| op.result_types().eq([&ty]));
                let new = (!configures || is_value).then(|| value.replace_types(&mut replace).ok()).flatten();
                (name.clone(), new.unwrap_or_else(|| value.clone()))
            };
            dictionary.entries().iter().map(entry).collect()
        };
        let (properties, attributes) = (replace_in(op.properties()), replace_in(op.attributes()));
        if properties != *op.properties() || attributes != *op.attributes() {
            ops.push((op.id(), properties, attributes));
        }
    }
    if values.is_empty() && ops.is_empty() {
        return None;
    }
    values.into_iter().try_for_each(|(value, ty)| module.set_type(value, ty)).ok()?;
    ops.into_iter()
        .try_for_each(|(op, properties, attributes)| module.set_dictionaries(op, properties, attributes))
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mended_signature_keeps_the_attributes_of_its_arguments() {
        let mut module = Module::parse("func.func @f(%a: i32 {my.mark}) { return }").unwrap();
        let body = module.walk().find(|op| is_function(*op)).unwrap().body(0).unwrap().id();
        module.add_argument(body, Type::f32()).unwrap();
        mend_signatures(&mut module);
        module.verify().unwrap();
        assert!(module.to_string().contains("i32 {my.mark}, %arg1: f32)"), "{module}");
    }
}
