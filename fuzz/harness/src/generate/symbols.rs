//! What stands in a module: functions, declarations, globals, kernels and other modules.

use shakedown_ir::{Attribute, Container, FunctionType, OpId, Result, SymbolRef, Type, ValueId};

use super::builder::{Builder, Emit, Known, Place, op};
use super::constants;
use super::features::Features;
use super::recipes::func::call_to;
use super::recipes::vector::{is_addressable, read_whole};
use super::types::{ARITHMETIC, ranked};

const DEEPEST_MODULE: usize = 2;
/// How many elements of a tensor or buffer an executable function reads back.
const OBSERVED_ELEMENTS: usize = 2;

/// The symbols that the current module holds so far.
#[derive(Default)]
pub(super) struct Table {
    pub(super) functions: Vec<Callee>,
    pub(super) globals: Vec<(String, Type)>,
    pub(super) kernels: Vec<(SymbolRef, Vec<Type>)>,
    /// Symbols in the modules inside.
    pub(super) nested: Vec<SymbolRef>,
    names: usize,
}

#[derive(Clone)]
pub(super) struct Callee {
    pub(super) name: String,
    pub(super) ty: FunctionType,
}

impl Table {
    fn new_name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }
}

pub(super) fn fill_root(b: &mut Builder<'_>) -> Result<()> {
    let root = b.module.root();
    if b.sometimes(Features::MODULES, 3) {
        b.module.set_attr(root, "sym_name", Attribute::string("root"))?;
    }
    fill_module(b, root, 0, usize::MAX)?;
    if b.is_executable() { entry_function(b) } else { Ok(()) }
}

fn fill_module(b: &mut Builder<'_>, module: OpId, depth: usize, most: usize) -> Result<()> {
    for _ in 0..most {
        if b.pick.is_used_up() {
            break;
        }
        b.pick.enter_record();
        if b.has(Features::CALLS) && b.dares(3) {
            declaration(b)?;
        }
        if b.sometimes(Features::MEMREF, 4) {
            global(b)?;
        }
        if depth < DEEPEST_MODULE && b.sometimes(Features::MODULES, 2) {
            nested_module(b, depth + 1)?;
        } else if b.sometimes(Features::GPU, 4) {
            b.module.set_attr(module, "gpu.container_module", Attribute::unit())?;
            kernel(b)?;
        } else {
            function(b)?;
        }
    }
    Ok(())
}

fn nested_module(b: &mut Builder<'_>, depth: usize) -> Result<()> {
    let (module, name) = (op("builtin.module").start(b)?, b.table.new_name("m"));
    let (body, most, is_named) = (b.module.add_body(module, 0, [])?, b.pick.among(&[1, 2, 0]), !b.pick.one_in(3));
    let outer = std::mem::take(&mut b.table);
    b.within(body, |b, _| fill_module(b, module, depth, most))?;
    let inner = std::mem::replace(&mut b.table, outer);
    if is_named {
        b.module.set_attr(module, "sym_name", Attribute::string(&name))?;
        b.table.nested.extend(inner.functions.iter().map(|function| nested_reference(&name, &function.name)));
    }
    Ok(())
}

fn nested_reference(root: &str, leaf: &str) -> SymbolRef {
    SymbolRef { root: root.into(), nested: vec![leaf.into()] }
}

fn type_attribute(ty: &FunctionType) -> Result<Attribute> {
    Attribute::of_type(Type::function(ty.inputs.clone(), ty.results.clone())?)
}

fn declaration(b: &mut Builder<'_>) -> Result<()> {
    let ty = FunctionType { inputs: b.some(3, Builder::any_type)?, results: b.some(2, Builder::any_type)? };
    let name = b.table.new_name("external");
    let declared = op("func.func").attr("sym_name", Attribute::string(&name));
    declared.attr("function_type", type_attribute(&ty)?).attr("sym_visibility", Attribute::string("private")).add(b)?;
    b.table.functions.push(Callee { name, ty });
    Ok(())
}

fn global(b: &mut Builder<'_>) -> Result<()> {
    let shape: Vec<_> = b.shape().into_iter().map(|size| size.or(Some(2))).collect();
    let (name, element) = (b.table.new_name("global"), b.element(ARITHMETIC)?);
    let ty = ranked(Container::MemRef, &shape, &element)?;
    let mut global = op("memref.global").attr("sym_name", Attribute::string(&name));
    global = global.attr("type", Attribute::of_type(ty.clone())?).attr("sym_visibility", Attribute::string("private"));
    if !b.dares(4) {
        let contents = constants::of_type(&mut b.pick, &ranked(Container::Tensor, &shape, &element)?)?;
        global = global.attr("initial_value", if b.dares(4) { Attribute::unit() } else { contents });
    }
    if b.dares(2) {
        global = global.attr("constant", Attribute::unit());
    }
    b.table.globals.push((name, ty));
    global.add(b)
}

/// Builds the body of a function-like op.
fn body<T>(
    b: &mut Builder<'_>,
    op: OpId,
    inputs: &[Type],
    fill: impl FnOnce(&mut Builder<'_>) -> Result<T>,
) -> Result<T> {
    let entry = b.module.add_body(op, 0, inputs.to_vec())?;
    b.place = Place { allows_branches: true, ..Place::default() };
    b.within(entry, |b, _| fill(b))
}

fn function(b: &mut Builder<'_>) -> Result<()> {
    let name = b.table.new_name("f");
    let inputs = (0..b.pick.among(&[2, 3, 1, 4, 2, 3, 0])).map(|_| b.any_type()).collect::<Result<Vec<_>>>()?;
    let function = op("func.func").attr("sym_name", Attribute::string(&name)).start(b)?;
    if b.sometimes(Features::CALLS, 2) {
        let visibility = if b.sometimes(Features::MODULES, 4) { "nested" } else { "private" };
        b.module.set_attr(function, "sym_visibility", Attribute::string(visibility))?;
    }
    // A function that can call itself has its type before its body. Any other returns what it has not used.
    let fixed_results = if b.has(Features::CALLS) && b.dares(4) { Some(b.some(2, Builder::any_type)?) } else { None };
    let known = b.table.functions.len();
    if let Some(results) = fixed_results.clone() {
        b.table.functions.push(Callee { name: name.clone(), ty: FunctionType { inputs: inputs.clone(), results } });
    }
    let results = body(b, function, &inputs, |b| {
        b.statements_up_to(usize::MAX)?;
        match fixed_results {
            Some(results) => b.terminate("func.return", &results).map(|()| results),
            None => return_unused(b, inputs.len()),
        }
    })?;
    let ty = FunctionType { inputs, results };
    b.module.set_attr(function, "function_type", type_attribute(&ty)?)?;
    b.table.functions.truncate(known);
    b.table.functions.push(Callee { name, ty });
    Ok(())
}

fn return_unused(b: &mut Builder<'_>, arguments: usize) -> Result<Vec<Type>> {
    if b.is_executable() {
        let buffers: Vec<Known> = b.scope.iter().filter(|known| known.ty.as_memref().is_some()).cloned().collect();
        buffers.iter().try_for_each(|buffer| read_back(b, buffer, "memref.load"))?;
    }
    let may_leave = |known: &&Known| b.is_unused(known) && !(b.is_executable() && known.ty.as_memref().is_some());
    let unused: Vec<Known> = b.scope[arguments..].iter().filter(may_leave).cloned().collect();
    return_values(b, &unused)
}

fn return_values(b: &mut Builder<'_>, values: &[Known]) -> Result<Vec<Type>> {
    let ids: Vec<ValueId> = values.iter().map(|known| known.id).collect();
    op("func.return").group(ids).add(b)?;
    Ok(values.iter().map(|known| known.ty.clone()).collect())
}

fn read_back(b: &mut Builder<'_>, shaped: &Known, reader: &str) -> Result<()> {
    let count = shaped.ty.as_shaped().and_then(|shaped| shaped.element_count()).unwrap_or(0);
    (0..count.min(OBSERVED_ELEMENTS)).try_for_each(|_| {
        op(reader).operand(shaped.id).group(b.position_in(&shaped.ty)?).value(shaped.ty.element_or_self(), b).map(drop)
    })
}

/// `@main`: calls every function, and prints what comes back or returns it as scalars.
fn entry_function(b: &mut Builder<'_>) -> Result<()> {
    let main = op("func.func").attr("sym_name", Attribute::string("main")).start(b)?;
    let results = body(b, main, &[], |b| {
        let mut observed = Vec::new();
        for callee in b.table.functions.clone() {
            call_to(b, &callee)?;
            let results = b.scope[b.scope.len() - callee.ty.results.len()..].to_vec();
            for result in results {
                if result.ty.as_vector().is_some() {
                    op("vector.print").operand(result.id).add(b)?;
                    continue;
                }
                if (b.has(Features::VECTOR) || b.has(Features::TOSA)) && is_addressable(&result.ty) {
                    op("vector.print").operand(read_whole(b, &result)?).add(b)?;
                    continue;
                }
                if result.ty.as_tensor().is_none() {
                    observed.push(result);
                    continue;
                }
                let before = b.scope.len();
                read_back(b, &result, "tensor.extract")?;
                observed.extend(b.scope[before..].iter().filter(|known| b.is_unused(known)).cloned());
            }
        }
        return_values(b, &observed)
    })?;
    b.module.set_attr(main, "function_type", type_attribute(&FunctionType { inputs: Vec::new(), results })?)
}

/// A `gpu.module` with one kernel.
fn kernel(b: &mut Builder<'_>) -> Result<()> {
    let (name, inputs) = (b.table.new_name("kernels"), b.some(3, Builder::any_type)?);
    let module = op("gpu.module").attr("sym_name", Attribute::string(&name)).start(b)?;
    let (block, outer) = (b.module.add_body(module, 0, [])?, std::mem::take(&mut b.table));
    b.within(block, |b, _| {
        let ty = type_attribute(&FunctionType { inputs: inputs.clone(), results: Vec::new() })?;
        let kernel = op("gpu.func").attr("sym_name", Attribute::string("kernel")).attr("function_type", ty);
        let kernel = kernel.attr("gpu.kernel", Attribute::unit()).start(b)?;
        body(b, kernel, &inputs, |b| b.statements().and_then(|()| op("gpu.return").add(b)))
    })?;
    b.table = outer;
    b.table.kernels.push((nested_reference(&name, "kernel"), inputs));
    Ok(())
}
