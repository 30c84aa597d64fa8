//! The state of a run, and the dispatch of ops.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::memory::{Buffer, Memory};
use super::view::{conforms, element_count};
use super::{
    Data, Outcome, Printout, Scalar, Step, Stop, affine, complex, control, elementwise, linalg, llvm, memref, tensor,
    tosa, vector,
};
use crate::{Attribute, DYNAMIC, Error, Function, Op, OpId, SymbolTables, Traits, Type, Value, ValueId};

/// A value at run time. A vector is held as a tensor.
#[derive(Clone, Debug)]
pub(super) enum Datum {
    Scalar(Scalar),
    Tensor(Rc<Tensor>),
    Buffer(Rc<Buffer>),
    Function(OpId),
    Complex(Scalar, Scalar),
}

#[derive(Clone, Debug)]
pub(super) struct Tensor {
    pub(super) shape: Vec<i64>,
    pub(super) elements: Vec<Scalar>,
}

impl From<Tensor> for Datum {
    fn from(tensor: Tensor) -> Self {
        Self::Tensor(Rc::new(tensor))
    }
}

impl Datum {
    pub(super) fn int(value: i64) -> Self {
        Self::Scalar(Scalar::Int(value))
    }

    pub(super) fn shape(&self) -> &[i64] {
        match self {
            Self::Tensor(tensor) => &tensor.shape,
            Self::Buffer(buffer) => &buffer.view.sizes,
            Self::Scalar(_) | Self::Function(_) | Self::Complex(..) => &[],
        }
    }

    pub(super) fn scalar(&self, op: Op<'_>) -> Step<Scalar> {
        if let Self::Scalar(scalar) = self { Ok(*scalar) } else { Err(Stop::unsupported(op)) }
    }

    /// Numbers of the same shape, of which nothing is known.
    fn unknown(&self) -> Option<Self> {
        match self {
            Self::Scalar(_) => Some(Self::Scalar(Scalar::Unknown)),
            Self::Tensor(tensor) => Some(
                Tensor { shape: tensor.shape.clone(), elements: vec![Scalar::Unknown; tensor.elements.len()] }.into(),
            ),
            Self::Buffer(_) | Self::Function(_) | Self::Complex(..) => None,
        }
    }
}

/// Another version of MLIR may give an op an attribute that changes its meaning, such as a rounding mode.
pub(super) fn require_declared(op: Op<'_>) -> Step<()> {
    op.undeclared_attr().map_or(Ok(()), |name| Err(Stop::undeclared(op, name)))
}

/// The order of iterations that may run in any.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    Forward,
    Backward,
}

pub(super) struct Machine {
    /// The values of the running call.
    pub(super) values: FxHashMap<ValueId, Datum>,
    pub(super) memory: Memory,
    pub(super) symbols: SymbolTables,
    pub(super) printed: Printout,
    /// Regions and calls that are running.
    pub(super) depth: usize,
    /// The indices of the running `linalg` op.
    pub(super) loop_point: Vec<i64>,
    pub(super) order_mattered: bool,
    order: Order,
    fuel: u64,
}

impl Machine {
    pub(super) fn new(order: Order, fuel: u64) -> Self {
        let (values, memory, symbols, printed) = Default::default();
        Self { values, memory, symbols, printed, depth: 0, loop_point: Vec::new(), order_mattered: false, order, fuel }
    }

    pub(super) fn spend(&mut self, amount: usize) -> Step<()> {
        self.fuel = self.fuel.checked_sub(amount as u64).ok_or(Stop::OutOfFuel)?;
        Ok(())
    }

    /// Pays for the elements of a shape, before they are made.
    pub(super) fn afford(&mut self, op: Op<'_>, shape: &[i64]) -> Step<usize> {
        if shape.iter().any(|size| *size < 0) {
            return Err(Stop::misuse(op, "has a negative size"));
        }
        let count = element_count(shape).filter(|count| *count <= crate::LIMITS.elements).ok_or(Stop::OutOfFuel)?;
        self.spend(count).map(|()| count)
    }

    /// The indices of a shape, in this run's order.
    pub(super) fn unordered_points(&mut self, op: Op<'_>, shape: &[i64]) -> Step<Vec<Vec<i64>>> {
        let count = self.afford(op, shape)?;
        self.spend(count.checked_mul(shape.len() / 8).ok_or(Stop::OutOfFuel)?)?;
        Ok(self.unordered(super::view::points(shape).collect()))
    }

    /// Things that may happen in any order, in this run's.
    pub(super) fn unordered<T>(&mut self, mut things: Vec<T>) -> Vec<T> {
        self.order_mattered |= things.len() > 1;
        if self.order == Order::Backward {
            things.reverse();
        }
        things
    }

    pub(super) fn get(&self, value: Value<'_>) -> Step<Datum> {
        self.values.get(&value.id()).cloned().ok_or_else(|| Error::new("a value is used before it is computed").into())
    }

    pub(super) fn all<'m>(&self, values: impl IntoIterator<Item = Value<'m>>) -> Step<Vec<Datum>> {
        values.into_iter().map(|value| self.get(value)).collect()
    }

    pub(super) fn scalar(&self, op: Op<'_>, name: &str) -> Step<Scalar> {
        self.get(op.named(name)?)?.scalar(op)
    }

    pub(super) fn tensor(&self, op: Op<'_>, name: &str) -> Step<Rc<Tensor>> {
        if let Datum::Tensor(tensor) = self.get(op.named(name)?)? { Ok(tensor) } else { Err(Stop::unsupported(op)) }
    }

    pub(super) fn buffer(&self, op: Op<'_>, name: &str) -> Step<Rc<Buffer>> {
        if let Datum::Buffer(buffer) = self.get(op.named(name)?)? { Ok(buffer) } else { Err(Stop::unsupported(op)) }
    }

    /// An integer that decides what `op` does, so it has to be a plain one.
    pub(super) fn int(&self, op: Op<'_>, value: Value<'_>) -> Step<i64> {
        match self.get(value)?.scalar(op)? {
            Scalar::Int(value) => Ok(value),
            Scalar::Poison if op.is_speculatable() && !op.has(Traits::TERMINATOR) && op.region_count() == 0 => {
                Err(Stop::Misused(op.error("is given poison")))
            }
            Scalar::Poison => Err(Stop::Undefined(op.error("depends on poison"))),
            _ => Err(Stop::unknown(op)),
        }
    }

    pub(super) fn ints(&self, op: Op<'_>, group: &str) -> Step<Vec<i64>> {
        op.group(group)?.into_iter().map(|value| self.int(op, value)).collect()
    }

    /// `declared`, with its gaps filled from an operand group.
    fn fill(&self, op: Op<'_>, group: &str, declared: impl Iterator<Item = Option<i64>>) -> Step<Vec<i64>> {
        let mut given = self.ints(op, group)?.into_iter();
        declared.map(|entry| entry.or_else(|| given.next()).ok_or_else(|| Stop::unsupported(op))).collect()
    }

    /// A list that is partly an attribute and partly operands.
    pub(super) fn mixed(&self, op: Op<'_>, group: &str, attribute: &str) -> Step<Vec<i64>> {
        let entries = op.attr_as(attribute, Attribute::as_int_array)?;
        self.fill(op, group, entries.iter().map(|entry| Some(*entry).filter(|entry| *entry != DYNAMIC)))
    }

    /// The shape of the op's result, with its dynamic sizes from an operand group.
    pub(super) fn result_shape(&self, op: Op<'_>, group: &str) -> Step<Vec<i64>> {
        self.fill(op, group, op.result(0)?.ty().shape().ok_or_else(|| Stop::unsupported(op))?.iter().copied())
    }

    /// Runs an op that is not a terminator.
    pub(super) fn execute(&mut self, op: Op<'_>) -> Step<()> {
        self.spend(1)?;
        let results = match require_declared(op) {
            Ok(()) => self.results(op)?,
            // What such an op gives is unknown, but it can do no more than give it.
            Err(stop) if op.is_effect_free() && op.region_count() == 0 => {
                let results = self.results(op).ok().and_then(|results| results.iter().map(Datum::unknown).collect());
                results.ok_or(stop)?
            }
            Err(stop) => return Err(stop),
        };
        self.define(op, op.results(), results)
    }

    fn results(&mut self, op: Op<'_>) -> Step<Vec<Datum>> {
        let Some(def) = op.def() else {
            return if op.dialect() == "complex" { complex::run(self, op) } else { llvm::run(self, op) };
        };
        match (def.evaluate, op.dialect()) {
            (evaluate, "tosa") => tosa::run(self, op, evaluate),
            (Some(evaluate), _) => elementwise::run(self, op, evaluate),
            (_, "func" | "cf" | "scf" | "builtin") => control::run(self, op),
            _ if def.traits.contains(Traits::CONSTANT) => {
                self.constant(op, op.attr_or_default("value"), op.result(0)?.ty()).map(|d| vec![d])
            }
            (_, "affine") => affine::run(self, op),
            (_, "memref") => memref::run(self, op),
            (_, "tensor") => tensor::run(self, op),
            (_, "linalg") => linalg::run(self, op),
            (_, "vector") => vector::run(self, op),
            _ => Err(Stop::unsupported(op)),
        }
    }

    pub(super) fn define<'m>(
        &mut self,
        op: Op<'_>,
        values: impl Iterator<Item = Value<'m>>,
        data: Vec<Datum>,
    ) -> Step<()> {
        for (value, datum) in values.zip(data) {
            if !conforms(datum.shape(), value.ty()) {
                return Err(Stop::misuse(op, "gives a value whose shape is not that of its type"));
            }
            self.values.insert(value.id(), datum);
        }
        Ok(())
    }

    /// The value of a constant attribute. An absent one is poison.
    pub(super) fn constant(&mut self, op: Op<'_>, attribute: Option<&Attribute>, ty: &Type) -> Step<Datum> {
        let attribute = attribute.filter(|attribute| **attribute != Attribute::poison());
        let Some(shaped) = ty.as_shaped() else {
            return attribute.map_or(Ok(Scalar::Poison), Scalar::of).map(Datum::Scalar);
        };
        let shape =
            shaped.static_shape().filter(|_| shaped.scalable.is_empty()).ok_or_else(|| Stop::unsupported_type(ty))?;
        let count = self.afford(op, &shape)?;
        let elements = match attribute.map(Attribute::as_dense) {
            None => vec![Scalar::Poison; count],
            Some(Some(dense)) => match dense.splat() {
                Some(value) => vec![Scalar::of(&value)?; count],
                None => dense.iter().map(|element| Scalar::of(&element)).collect::<Step<_>>()?,
            },
            Some(None) => return Err(Stop::unsupported(op)),
        };
        Ok(Tensor { shape, elements }.into())
    }

    fn admit(&mut self, op: Op<'_>, data: &Data, ty: &Type) -> Step<Datum> {
        if data.ty != *ty || self.afford(op, &data.shape)? != data.elements.len() {
            return Err(op.error(format!("expects an argument of type '{ty}'")).into());
        }
        let tensor = Tensor { shape: data.shape.clone(), elements: data.elements.clone() };
        match (ty.as_shaped(), data.elements.first()) {
            (Some(_), _) if ty.as_memref().is_some() => self.allocate_with(op, ty, &tensor).map(Datum::Buffer),
            (None, Some(scalar)) => Ok(Datum::Scalar(*scalar)),
            _ => Ok(tensor.into()),
        }
    }

    fn inspect(&mut self, op: Op<'_>, datum: &Datum, ty: &Type) -> Step<Data> {
        if let Datum::Function(_) = datum {
            return Err(Stop::unsupported_type(ty));
        }
        let Tensor { shape, elements } = Rc::unwrap_or_clone(self.elements_of(op, datum)?);
        Ok(Data { ty: ty.clone(), shape, elements })
    }

    pub(super) fn observe(&mut self, function: Function<'_>, arguments: &[Data]) -> Step<Outcome> {
        let (op, ty) = (function.op(), function.ty());
        if arguments.len() != ty.inputs.len() {
            return Err(op.error(format!("takes {} arguments, not {}", ty.inputs.len(), arguments.len())).into());
        }
        let inputs =
            arguments.iter().zip(&ty.inputs).map(|(data, ty)| self.admit(op, data, ty)).collect::<Step<Vec<_>>>()?;
        let results = self.call(function, inputs.clone())?;
        let mut seen: Vec<(String, Datum, Type)> = Vec::new();
        seen.extend(
            results
                .into_iter()
                .zip(&ty.results)
                .enumerate()
                .map(|(at, (d, ty))| (format!("result {at}"), d, ty.clone())),
        );
        for (at, (datum, ty)) in inputs.into_iter().zip(&ty.inputs).enumerate() {
            if matches!(&datum, Datum::Buffer(buffer) if self.memory.is_live(buffer)) {
                seen.push((format!("argument {at}"), datum, ty.clone()));
            }
        }
        seen.extend(self.memory.public_globals(op.module()));
        let observed = seen.into_iter().map(|(name, datum, ty)| Ok((name, self.inspect(op, &datum, &ty)?)));
        Ok(Outcome { observed: observed.collect::<Step<_>>()?, printed: std::mem::take(&mut self.printed) })
    }
}
