//! What a program means: itself, with each foreign op replaced by a call to what a route makes of that op alone.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use lazy_regex::regex;
use shakedown_fuzz::generic::{inputs, is_constant};
use shakedown_fuzz::oracle::{FloatRange, constants_in, exposing_arguments};
use shakedown_ir::interpret::{Data, Scalar, knows_dialect_of};
use shakedown_ir::{
    Attribute, Function, Mapping, Module, NewOp, Op, OpId, Position, SymbolRef, Type, ValueId, Visibility,
};

use super::unit::{Lifted, UNIT, identity, outline};
use crate::project::routes::{Routed, Routes, Wanted, dialect_of, types_in};
use crate::text::one_line;
use crate::tool::Generic;

/// A foreign op of a program, and its lowerings.
pub(crate) struct Unit {
    pub(crate) op: String,
    /// The function that holds it.
    pub(crate) program: Generic,
    pub(crate) text: String,
    pub(crate) lowerings: Arc<[Routed]>,
    /// It only makes a constant.
    pub(crate) is_constant: bool,
    place: OpId,
    inputs: Vec<ValueId>,
}

pub(crate) struct Meaning {
    pub(crate) program: Generic,
    pub(crate) units: Vec<Unit>,
    /// How the values of each foreign type are held.
    types: IndexMap<Type, Type>,
}

/// The public functions at the top of a module.
pub(crate) fn functions(module: &Module) -> impl Iterator<Item = Function<'_>> {
    let top = module.op(module.root()).into_iter().flat_map(Op::children);
    let public = top.filter(|op| op.name() == "func.func" && op.visibility() == Visibility::Public);
    public.filter_map(Op::as_function).filter(|function| function.entry().is_some())
}

/// Routes treat a position out of range each in their own way, and may not even call it undefined.
pub(super) fn arguments_for(units: &[Unit], types: &[Type], program: &Module, floats: FloatRange) -> Vec<Vec<Data>> {
    let is_indexing = |op: Op<'_>| match op.name() {
        "arith.index_cast" | "arith.index_castui" => op.result_types().any(|ty| ty.element_or_self().is_index()),
        name => name == "tosa.gather",
    };
    let mut lowerings = units.iter().filter(|unit| unit.lowerings.len() > 1).flat_map(|unit| unit.lowerings.iter());
    let mut calls = exposing_arguments(types, &constants_in(program), floats);
    if lowerings.any(|routed| routed.module.walk().any(is_indexing)) {
        let integers = calls.iter_mut().flatten().filter(|data| !data.ty.element_or_self().is_bool());
        for element in integers.flat_map(|data| &mut data.elements) {
            if let Scalar::Int(value) = element {
                *value &= 1;
            }
        }
    }
    calls
}

/// A route may draw the numbers as it compiles, so nothing but the name tells.
fn is_random(op: Op<'_>) -> bool {
    regex!(r"(?i)[._](?:rand(?:om|n|int|perm)?|rng|uniform|normal|bernoulli|multinomial|dropout|rrelu)(?:[._]|$)")
        .is_match(op.name())
}

fn outermost_foreign_ops(module: &Module) -> impl Iterator<Item = Op<'_>> {
    module.walk().filter(|&op| !knows_dialect_of(op) && op.ancestors().all(knows_dialect_of))
}

impl Meaning {
    /// For each program its meaning, or else why it has none. They share the runs of the tool.
    pub(crate) fn of_all(routes: &Routes<'_>, programs: Vec<Generic>) -> Result<Vec<Result<Self, String>>> {
        let types = held_types(routes, &programs)?;
        let is_data = |ty: &Type| is_data(&types, ty);
        let mut meanings: Vec<_> = programs.into_iter().map(|it| Self::outlined(it, &types)).collect();
        for is_last in [false, true] {
            let mut open = Vec::new();
            for Self { program, units, .. } in meanings.iter_mut().flatten() {
                for unit in units.iter_mut().filter(|unit| unit.lowerings.is_empty()) {
                    let op = program.module.op(unit.place).ok().filter(|_| is_last);
                    if let Some(whole) = op.and_then(|op| Unit::of(program, op, Lifted::None, &is_data)) {
                        *unit = whole;
                    }
                    open.push(unit);
                }
            }
            let lowerings = routes.lower(&Vec::from_iter(open.iter().map(|unit| &*unit.text)), Wanted::All)?;
            open.into_iter().zip(lowerings).for_each(|(unit, lowerings)| unit.lowerings = lowerings);
        }
        Ok(meanings)
    }

    pub(crate) fn of(routes: &Routes<'_>, program: Generic) -> Result<Result<Self, String>> {
        Ok(Self::of_all(routes, vec![program])?.remove(0))
    }

    /// The ops on foreign types, each with its types and settings. A verifier seldom checks how those must agree.
    pub(super) fn typed_ops(routes: &Routes<'_>, program: &Generic) -> Result<Vec<String>> {
        let types = held_types(routes, std::slice::from_ref(program))?;
        let is_typed = |module: &Module| module.walk().flat_map(types_in).any(|ty| dialect_of(ty).is_some());
        let units = Self::outlined(program.clone(), &types).into_iter().flat_map(|meaning| meaning.units);
        Ok(units.filter(|unit| !unit.is_constant && is_typed(&unit.program.module)).map(|unit| unit.text).collect())
    }

    fn outlined(program: Generic, types: &IndexMap<Type, Type>) -> Result<Self, String> {
        let is_data = &|ty: &Type| is_data(types, ty);
        let mut units = Vec::new();
        for op in outermost_foreign_ops(&program.module) {
            let cannot = || format!("'{}' cannot be lowered apart from the rest", one_line(op.name(), 100));
            let is_in_function = op.ancestors().any(|outer| outer.name() == "func.func") && op.next().is_some();
            let gives_data = op.result_types().all(is_data);
            // Such an op may change a list or an object, which a copy in each of its users would not show.
            let may_update = (op.result_count() == 0 || !gives_data && op.is_unused())
                && inputs(op).any(|value| !is_data(value.ty()) && !value.defining_op().is_some_and(is_constant));
            if is_random(op) {
                return Err(format!("'{}' may give other values each time", one_line(op.name(), 100)));
            }
            if !is_in_function || may_update {
                return Err(cannot());
            }
            if gives_data && !(is_constant(op) && op.is_unused()) {
                let unit = Unit::of(&program, op, Lifted::Data, is_data).ok_or_else(cannot)?;
                units.push(match unit.inputs.is_empty() {
                    true => Unit::of(&program, op, Lifted::All, is_data).ok_or_else(cannot)?,
                    false => unit,
                });
            }
        }
        let own = program.module.walk().flat_map(types_in).filter_map(|ty| Some((ty.clone(), types.get(ty)?.clone())));
        Ok(Self { types: own.collect(), program, units })
    }

    /// The names of the routes that lower any of its ops.
    pub(crate) fn routes(&self) -> BTreeSet<&str> {
        let ops = self.units.iter().filter(|unit| !unit.is_constant);
        ops.flat_map(|unit| unit.lowerings.iter()).map(|routed| &*routed.name).collect()
    }

    pub(crate) fn has_routes(&self) -> bool {
        self.units.iter().all(|unit| !unit.lowerings.is_empty())
    }

    /// Arguments for one of its functions, as routes hold them.
    pub(crate) fn calls_of(&self, routes: &Routes<'_>, function: Function<'_>) -> Vec<Vec<Data>> {
        let floats = match self.units.iter().filter(|unit| !unit.is_constant).collect::<Vec<_>>()[..] {
            [only] => only.float_range(routes),
            _ if routes.project().is_downstream() => FloatRange::Moderate,
            _ => FloatRange::Extreme,
        };
        let types: Vec<_> = function.ty().inputs.iter().map(|ty| self.types.get(ty).unwrap_or(ty).clone()).collect();
        arguments_for(&self.units, &types, &self.program.module, floats)
    }

    /// The program for the interpreter, by the lowering that `choose` takes for each op. Or else why there is none.
    pub(crate) fn by(&self, choose: impl Fn(&Unit) -> Option<&Routed>) -> Result<Module, String> {
        let mut calls = Vec::new();
        for unit in &self.units {
            let no_route = || format!("no route was found that lowers '{}'", one_line(&unit.op, 100));
            calls.push((unit, choose(unit).ok_or_else(no_route)?));
        }
        self.stitched(&calls).map_err(|_| "a value of a type that no route converts leaves its ops".to_owned())
    }

    fn stitched(&self, calls: &[(&Unit, &Routed)]) -> shakedown_ir::Result<Module> {
        let (mut module, mut results) = (self.program.module.clone(), Mapping::default());
        let end = Position::End(module.body()?);
        for (number, (unit, Routed { module: lowered, .. })) in calls.iter().enumerate() {
            let (name, op) = (format!("shakedown.{number}"), self.program.module.op(unit.place)?);
            let callee = module.import_op(lowered.op(lowered.root())?, end, &mut Mapping::default())?;
            module.set_attr(callee, "sym_name", Attribute::string(&name))?;
            let callee = SymbolRef { root: name.as_str().into(), nested: vec![UNIT.into()] };
            let call = NewOp::new("func.call").attr("callee", callee.into()).group(unit.inputs.iter().copied());
            let call = module.insert(Position::Before(unit.place), call.results(op.result_types().cloned()))?;
            results.values.extend(op.result_ids().iter().copied().zip(module.op(call)?.result_ids().iter().copied()));
        }
        results.values.into_iter().try_for_each(|(old, new)| module.replace_uses(old, new))?;
        module.erase_ops(&Vec::from_iter(outermost_foreign_ops(&module).map(Op::id)))?;
        self.retype(&mut module).map(|()| module)
    }

    fn retype(&self, module: &mut Module) -> shakedown_ir::Result<()> {
        let (mut values, mut signatures) = (Vec::new(), Vec::new());
        for op in module.walk() {
            let arguments = op.regions().flat_map(|region| region.blocks()).flat_map(|block| block.arguments());
            values.extend(op.results().chain(arguments).filter_map(|it| Some((it.id(), self.types.get(it.ty())?))));
            signatures.extend(op.attr("function_type").map(|ty| (op.id(), ty.clone())));
        }
        values.into_iter().try_for_each(|(value, ty)| module.set_type(value, ty.clone()))?;
        signatures.into_iter().try_for_each(|(function, ty)| {
            module.set_attr(function, "function_type", ty.replace_types(&mut |ty| self.types.get(ty).cloned())?)
        })
    }
}

impl Unit {
    fn of(program: &Generic, op: Op<'_>, lifted: Lifted, is_data: &dyn Fn(&Type) -> bool) -> Option<Self> {
        let outlined = outline(op, lifted, is_data)?;
        let program = program.with(outlined.module);
        Some(Self {
            op: op.name().to_owned(),
            text: program.text(),
            program,
            lowerings: Arc::default(),
            is_constant: is_constant(op),
            place: op.id(),
            inputs: outlined.inputs,
        })
    }

    /// A project's own formulas need not hold to the ends of the range, unless they leave the floats.
    pub(super) fn float_range(&self, routes: &Routes<'_>) -> FloatRange {
        let mut results = self.lowerings.iter().flat_map(|it| functions(&it.module)).flat_map(|it| &it.ty().results);
        let is_own = routes.project().owns_dialect(self.op.split('.').next().unwrap_or_default());
        let gives_floats = results.any(|ty| ty.element_or_self().is_float());
        if is_own && gives_floats { FloatRange::Moderate } else { FloatRange::Extreme }
    }

    /// The lowering by this route, or else by the first that has one.
    pub(crate) fn preferring(&self, route: Option<&str>) -> Option<&Routed> {
        self.lowerings.iter().find(|routed| Some(&*routed.name) == route).or(self.lowerings.first())
    }
}

fn is_data(held_types: &IndexMap<Type, Type>, ty: &Type) -> bool {
    dialect_of(ty).is_none() || held_types.contains_key(ty)
}

/// The foreign types that a route turns into one built-in type each.
fn held_types(routes: &Routes<'_>, programs: &[Generic]) -> Result<IndexMap<Type, Type>> {
    let types = programs.iter().flat_map(|program| program.module.walk()).flat_map(types_in);
    let types: IndexSet<_> = types.filter(|ty| dialect_of(ty).is_some()).collect();
    let asked: Vec<_> = types.into_iter().filter_map(|ty| Some((ty, programs[0].with(identity(ty)?).text()))).collect();
    let lowered = routes.lower(&Vec::from_iter(asked.iter().map(|(_, text)| &**text)), Wanted::Any)?;
    let held = |lowered: &[Routed]| match &functions(&lowered.first()?.module).next()?.ty().inputs[..] {
        [only] => Some(only.clone()),
        _ => None,
    };
    Ok(asked.iter().zip(&lowered).filter_map(|((ty, _), lowered)| Some(((*ty).clone(), held(lowered)?))).collect())
}
