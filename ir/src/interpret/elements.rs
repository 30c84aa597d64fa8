//! The elements of a tensor or vector, and moving them about.

use std::rc::Rc;

use super::machine::{Datum, Machine, Tensor};
use super::view::{View, element_count, points};
use super::{Scalar, Step, Stop};
use crate::Op;

pub(super) fn out_of_bounds(op: Op<'_>) -> Stop {
    Stop::misuse(op, "is out of bounds")
}

impl Tensor {
    pub(super) fn new(op: Op<'_>, shape: Vec<i64>, elements: Vec<Scalar>) -> Step<Self> {
        let fits = element_count(&shape) == Some(elements.len());
        if fits { Ok(Self { shape, elements }) } else { Err(Stop::misuse(op, "changes the number of elements")) }
    }

    pub(super) fn view(&self) -> View {
        View::row_major(&self.shape)
    }

    fn position(&self, point: &[i64]) -> Option<usize> {
        let step = |position: i64, (index, size): (&i64, &i64)| {
            (0..*size).contains(index).then(|| position.checked_mul(*size)?.checked_add(*index))?
        };
        let position = point.iter().zip(&self.shape).try_fold(0, step).filter(|_| point.len() == self.shape.len());
        usize::try_from(position?).ok()
    }

    pub(super) fn cell(&mut self, op: Op<'_>, point: &[i64]) -> Step<&mut Scalar> {
        self.position(point).and_then(|at| self.elements.get_mut(at)).ok_or_else(|| out_of_bounds(op))
    }

    pub(super) fn get(&self, op: Op<'_>, point: &[i64]) -> Step<Scalar> {
        self.position(point).and_then(|at| self.elements.get(at).copied()).ok_or_else(|| out_of_bounds(op))
    }

    /// The box of these sizes whose first corner is `offsets`.
    pub(super) fn window(&self, op: Op<'_>, offsets: &[i64], sizes: &[i64]) -> Step<View> {
        self.view().slice(offsets, sizes, &vec![1; offsets.len()]).ok_or_else(|| out_of_bounds(op))
    }

    /// The elements at the places of `window`.
    pub(super) fn copy(&self, op: Op<'_>, window: &View) -> Step<Vec<Scalar>> {
        let elements: Option<_> = window.addresses().map(|address| self.elements.get(address?).copied()).collect();
        elements.ok_or_else(|| out_of_bounds(op))
    }

    /// Writes `elements` to the places of `window`.
    pub(super) fn paste(&mut self, op: Op<'_>, window: &View, elements: &[Scalar]) -> Step<()> {
        if element_count(&window.sizes) != Some(elements.len()) {
            return Err(Stop::misuse(op, "is given a tensor of another size than its slice"));
        }
        for (address, value) in window.addresses().zip(elements) {
            *address.and_then(|at| self.elements.get_mut(at)).ok_or_else(|| out_of_bounds(op))? = *value;
        }
        Ok(())
    }

    /// Dimension `i` of the result is dimension `order[i]` of this one.
    pub(super) fn transposed(&self, op: Op<'_>, order: &[i64]) -> Step<Self> {
        let order =
            crate::dialects::distinct_below(order, self.shape.len()).filter(|order| order.len() == self.shape.len());
        let view = order.and_then(|order| self.view().select(&order)).ok_or_else(|| Stop::unsupported(op))?;
        Ok(Self { elements: self.copy(op, &view)?, shape: view.sizes })
    }
}

impl Machine {
    /// The tensor with `element` at each index.
    pub(super) fn tabulate(
        &mut self,
        op: Op<'_>,
        shape: Vec<i64>,
        element: impl Fn(&[i64]) -> Step<Scalar>,
    ) -> Step<Tensor> {
        self.afford(op, &shape)?;
        let elements = points(&shape).map(|point| element(&point)).collect::<Step<_>>()?;
        Ok(Tensor { shape, elements })
    }

    /// Repeats `source` along its dimensions of size one, and along the leading ones that it lacks.
    pub(super) fn broadcast(&mut self, op: Op<'_>, source: &Tensor, shape: Vec<i64>) -> Step<Tensor> {
        let mut view = View { strides: vec![0; shape.len()], offset: 0, sizes: shape };
        let (own, wanted) = (source.view(), view.sizes.iter().zip(&mut view.strides).rev());
        for ((size, stride), (own_size, own_stride)) in wanted.zip(own.sizes.iter().zip(&own.strides).rev()) {
            match *own_size {
                1 => {}
                _ if own_size == size => *stride = *own_stride,
                _ => return Err(Stop::misuse(op, "has operands that do not broadcast")),
            }
        }
        self.afford(op, &view.sizes)?;
        Ok(Tensor { elements: source.copy(op, &view)?, shape: view.sizes })
    }

    /// All the elements of a value, which are paid for. A scalar has rank 0.
    pub(super) fn elements_of(&mut self, op: Op<'_>, datum: &Datum) -> Step<Rc<Tensor>> {
        match datum {
            Datum::Scalar(scalar) => Ok(Rc::new(Tensor { shape: Vec::new(), elements: vec![*scalar] })),
            Datum::Tensor(tensor) => self.spend(tensor.elements.len()).map(|()| tensor.clone()),
            Datum::Buffer(buffer) => self.contents(op, buffer).map(Rc::new),
            Datum::Function(_) | Datum::Complex(..) => Err(Stop::unsupported(op)),
        }
    }

    /// The same, of a named operand.
    pub(super) fn operand(&mut self, op: Op<'_>, name: &str) -> Step<Rc<Tensor>> {
        self.get(op.named(name)?).and_then(|datum| self.elements_of(op, &datum))
    }

    /// One element of a tensor or a buffer.
    pub(super) fn read(&mut self, op: Op<'_>, shaped: &Datum, place: &[i64]) -> Step<Scalar> {
        match shaped {
            Datum::Tensor(tensor) => tensor.get(op, place),
            Datum::Buffer(buffer) => self.memory.load(op, buffer, place),
            Datum::Scalar(_) | Datum::Function(_) | Datum::Complex(..) => Err(Stop::unsupported(op)),
        }
    }

    pub(super) fn write(&mut self, op: Op<'_>, shaped: &mut Datum, place: &[i64], value: Scalar) -> Step<()> {
        match shaped {
            Datum::Tensor(tensor) => Rc::make_mut(tensor).cell(op, place).map(|cell| *cell = value),
            Datum::Buffer(buffer) => self.memory.store(op, buffer, place, value),
            Datum::Scalar(_) | Datum::Function(_) | Datum::Complex(..) => Err(Stop::unsupported(op)),
        }
    }
}
