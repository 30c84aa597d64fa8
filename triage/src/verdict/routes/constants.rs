//! Functions with constants in place of their arguments, and what folding alone makes of them.

use anyhow::Result;
use indexmap::IndexMap;
use shakedown_fuzz::generic::is_constant;
use shakedown_fuzz::oracle::Answer;
use shakedown_ir::interpret::{Data, knows_dialect_of};
use shakedown_ir::{Attribute, Function, Mapping, Module, NewOp, Op, OpId, Position, Type};

use super::meaning::functions;
use super::unit::numbers_of;
use crate::project::routes::{Routes, foreign_dialects};
use crate::tool::Generic;

const COPY: &str = "shakedown_call_";

/// By the name of a foreign type, an op that was seen to make a constant of it, and its attribute for the numbers.
#[derive(Default)]
pub(crate) struct Constants(IndexMap<String, (NewOp, String, Attribute)>);

impl Constants {
    pub(crate) fn learn(&mut self, module: &Module) {
        for op in module.walk() {
            if let Some(((name, value), ty)) = numbers_of(op).zip(op.result_types().find_map(Type::as_opaque)) {
                self.0.entry(ty.name().to_owned()).or_insert_with(|| (NewOp::like(op), name.to_owned(), value.clone()));
            }
        }
    }

    /// `data` is what a route makes of a value of type `ty`.
    fn make(&self, ty: &Type, data: &Data) -> Option<NewOp> {
        let is_static = data.ty.shape().unwrap_or_default().iter().all(Option::is_some);
        let Some(opaque) = ty.as_opaque() else {
            let is_plain = is_static && *ty == data.ty && ty.as_memref().is_none();
            return Some(
                NewOp::new("arith.constant")
                    .attr("value", data.to_attribute(ty).filter(|_| is_plain)?)
                    .result(ty.clone()),
            );
        };
        let (like, name, example) = self.0.get(opaque.name()).filter(|_| is_static)?;
        let held = match example.as_dense() {
            None => example.ty().filter(|own| data.shape.is_empty() && own.is_float() == data.ty.is_float())?,
            // A route drops the signedness that such a type spells out.
            Some(_) => {
                let (element, spelled) = (data.ty.element_or_self(), ty.to_string());
                let mut signed = ["s", "u"].into_iter().map(|sign| format!("{sign}{element}"));
                let signed = signed.find(|signed| spelled.contains(signed)).and_then(|signed| signed.parse().ok());
                Type::tensor(data.ty.shape()?, signed.unwrap_or(element.clone())).ok()?
            }
        };
        let mut op = like.clone().attr(name, data.to_attribute(&held)?);
        op.result_types = vec![ty.clone()];
        Some(op)
    }

    /// Has a function use constants where it can, in place of the arguments that are `wanted`. `None` if it cannot.
    pub(crate) fn fix_arguments(
        &self,
        module: &mut Module,
        function: OpId,
        arguments: &[Data],
        mut wanted: impl FnMut() -> bool,
    ) -> Option<()> {
        let entry = module.op(function).ok()?.as_function()?.entry()?;
        let fixed = entry.arguments().zip(arguments).filter(|_| wanted());
        let fixed: Vec<_> =
            fixed.filter_map(|(value, data)| Some((value.id(), self.make(value.ty(), data)?))).collect();
        let start = Position::Start(Some(entry.id()).filter(|_| !fixed.is_empty())?);
        fixed.into_iter().try_for_each(|(argument, constant)| {
            let constant = module.insert_value(start, constant).ok()?;
            module.replace_uses(argument, constant).ok()
        })
    }

    /// The program with one call's arguments as constants.
    pub(crate) fn one_call(&self, program: &Generic, function: &str, arguments: &[Data]) -> Option<Generic> {
        let function = functions(&program.module).find(|it| it.name() == function)?.op().id();
        let mut fixed = program.clone();
        self.fix_arguments(&mut fixed.module, function, arguments, || true).map(|()| fixed)
    }

    /// What a function answers to each call when the arguments are constants and the tool folds it. A call in which no
    /// foreign op folds is left open.
    pub(super) fn folded_answers(
        &self,
        routes: &Routes<'_>,
        program: &Generic,
        function: Function<'_>,
        calls: &[Vec<Data>],
    ) -> Result<Vec<Answer>> {
        let folded = match self.copies(program, function, calls) {
            Some(copies) => folded(routes, &copies, foreign_ops(function.op()))?,
            None => None,
        };
        let answer = |(call, arguments): (usize, &Vec<Data>)| {
            let copy = folded.iter().flat_map(functions).find(|copy| copy.name() == copy_name(call));
            copy.map_or_else(|| Answer::Open("it does not fold".to_owned()), |copy| Answer::of(copy, arguments))
        };
        Ok(calls.iter().enumerate().map(answer).collect())
    }

    fn copies(&self, program: &Generic, function: Function<'_>, calls: &[Vec<Data>]) -> Option<Generic> {
        let mut module = program.module.clone();
        for (call, arguments) in calls.iter().enumerate() {
            let copy = module
                .clone_op(function.op().id(), Position::End(module.body().ok()?), &mut Mapping::default())
                .ok()?;
            module.set_attr(copy, "sym_name", Attribute::string(&copy_name(call))).ok()?;
            self.fix_arguments(&mut module, copy, arguments, || true)?;
        }
        Some(program.with(module))
    }
}

fn copy_name(call: usize) -> String {
    format!("{COPY}{call}")
}

fn foreign_ops(function: Op<'_>) -> usize {
    function.walk().filter(|&op| !knows_dialect_of(op) && !is_constant(op)).count()
}

/// The copies that folding leaves with fewer foreign ops than `before`, for the interpreter.
fn folded(routes: &Routes<'_>, copies: &Generic, before: usize) -> Result<Option<Module>> {
    let run = routes.apply("canonicalize{enable-patterns=none}", &[&copies.text()])?.remove(0);
    let Some(mut output) = run.output().and_then(Generic::read) else { return Ok(None) };
    let is_folded = |it: &Function<'_>| it.name().starts_with(COPY) && foreign_ops(it.op()) < before;
    let (kept, others): (Vec<_>, Vec<_>) = functions(&output.module).partition(is_folded);
    let (is_vain, others) = (kept.is_empty(), Vec::from_iter(others.iter().map(|it| it.op().id())));
    if is_vain || output.module.erase_ops(&others).is_err() {
        return Ok(None);
    }
    if foreign_dialects(&output.module).is_empty() {
        Ok(Some(output.module))
    } else {
        routes.lower_once(&output.text())
    }
}
