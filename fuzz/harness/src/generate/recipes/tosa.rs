//! TOSA, on static tensors of the types that its profiles have. Operands are first brought into the range in which the
//! specification fixes the result.

use shakedown_ir::{AttrKind, Attribute, NewOp, Result, Type, ValueId};

use crate::generate::builder::{Builder, Emit, op};
use crate::generate::constants;
use crate::generate::features::Features;
use crate::generate::types::{dims, sizes};
use crate::generate::values::keyword;

/// A tensor is not grown past this.
const MOST_ELEMENTS: i64 = 64;

/// A value with its sizes and its element type.
#[derive(Clone)]
struct Tensor {
    id: ValueId,
    shape: Vec<i64>,
    element: Type,
}

fn tensor_type(shape: &[i64], element: &Type) -> Result<Type> {
    Type::tensor(&shape.iter().copied().map(Some).collect::<Vec<_>>(), element.clone())
}

fn numbers(b: &Builder<'_>) -> Vec<Type> {
    let floats = if b.has(Features::FLOATS) { 2 } else { 0 };
    [vec![Type::i32(), Type::i8(), Type::i32(), Type::i16()], vec![Type::f32(); floats]].concat()
}

fn emit(b: &mut Builder<'_>, new: NewOp, shape: &[i64], element: &Type) -> Result<Tensor> {
    Ok(Tensor { id: new.value(&tensor_type(shape, element)?, b)?, shape: shape.to_vec(), element: element.clone() })
}

fn splat(b: &mut Builder<'_>, number: i64, shape: &[i64], element: &Type) -> Result<ValueId> {
    let ty = tensor_type(shape, element)?;
    op("tosa.const").attr("values", Attribute::number(number, &ty)?).hidden(&ty, b)
}

fn shape_value(b: &mut Builder<'_>, entries: &[i64]) -> Result<ValueId> {
    let list = tensor_type(&[entries.len() as i64], &Type::index())?;
    let values = Attribute::dense(list, &entries.iter().copied().map(Attribute::index).collect::<Vec<_>>())?;
    op("tosa.const_shape").attr("values", values).hidden(&format!("!tosa.shape<{}>", entries.len()).parse()?, b)
}

/// TOSA may flush a subnormal float to zero, and another dialect's tensor may hold one.
fn is_normal(b: &Builder<'_>, value: ValueId) -> bool {
    b.module.value(value).is_ok_and(|value| {
        !value.ty().element_or_self().is_float() || value.defining_op().is_some_and(|op| op.dialect() == "tosa")
    })
}

/// Neither the elements nor their products are subnormal.
fn without_tiny_floats(values: Attribute, ty: &Type) -> Result<Attribute> {
    let Some(dense) = values.as_dense().filter(|_| ty.element_or_self().is_float()) else { return Ok(values) };
    let is_tiny = |element: &Attribute| matches!(element.kind(), AttrKind::Float(it) if it.to_f64() != 0.0 && it.to_f64().abs() < 1e-6);
    let element = |own: Attribute| if is_tiny(&own) { Attribute::number(1, ty.element_or_self()) } else { Ok(own) };
    let elements = (0..dense.count()).filter_map(|position| dense.get(position)).map(element);
    Attribute::dense(ty.clone(), &elements.collect::<Result<Vec<_>>>()?)
}

fn of_shape(b: &mut Builder<'_>, shape: &[i64], element: &Type) -> Result<Tensor> {
    let ty = tensor_type(shape, element)?;
    match b.find(|known| known.ty == ty) {
        Some(known) if !b.pick.one_in(4) && is_normal(b, known.id) => {
            Ok(Tensor { id: known.id, shape: shape.to_vec(), element: element.clone() })
        }
        _ => {
            let values = without_tiny_floats(constants::of_type(&mut b.pick, &ty)?, &ty)?;
            emit(b, op("tosa.const").attr("values", values), shape, element)
        }
    }
}

/// A tensor of rank 1 or more, with one of these elements.
fn any(b: &mut Builder<'_>, elements: &[Type]) -> Result<Tensor> {
    let fits = |ty: &Type| {
        let count = ty.as_tensor().and_then(|tensor| tensor.element_count()).unwrap_or(0);
        (1..=MOST_ELEMENTS).contains(&(count as i64)) && !dims(ty).is_empty() && elements.contains(ty.element_or_self())
    };
    match b.find(|known| fits(&known.ty)) {
        Some(known) if !b.pick.one_in(8) && is_normal(b, known.id) => {
            Ok(Tensor { id: known.id, shape: sizes(&known.ty), element: known.ty.element_or_self().clone() })
        }
        _ => {
            let shape: Vec<i64> = (0..b.pick.within(1..=3)).map(|_| b.pick.among(&[2, 3, 1, 4])).collect();
            let element = b.pick.among(elements);
            of_shape(b, &shape, &element)
        }
    }
}

/// An operand that broadcasts to `other`.
fn beside(b: &mut Builder<'_>, other: &Tensor, element: &Type) -> Result<Tensor> {
    let stretches = b.pick.one_in(3);
    let shape: Vec<i64> =
        other.shape.iter().map(|size| if stretches && b.pick.one_in(2) { 1 } else { *size }).collect();
    of_shape(b, &shape, element)
}

impl Tensor {
    fn then(&self, b: &mut Builder<'_>, new: NewOp) -> Result<Self> {
        emit(b, new, &self.shape, &self.element)
    }

    fn clamped(&self, b: &mut Builder<'_>, low: i64, high: i64) -> Result<Self> {
        let new = op("tosa.clamp").operand(self.id).attr("min_val", Attribute::number(low, &self.element)?);
        self.then(b, new.attr("max_val", Attribute::number(high, &self.element)?))
    }

    /// Two of these can be added. Floats are left as they are.
    fn halved(&self, b: &mut Builder<'_>) -> Result<Self> {
        let Some(width) = self.element.signless_width() else { return Ok(self.clone()) };
        self.clamped(b, -(1 << (width - 2)) + 1, (1 << (width - 2)) - 1)
    }

    fn cast(&self, b: &mut Builder<'_>, to: &Type) -> Result<Self> {
        let mut source = self.id;
        if self.element.is_float() && !to.is_float() {
            let is_number = emit(b, op("tosa.equal").operand(source).operand(source), &self.shape, &Type::i1())?;
            let one = splat(b, 1, &self.shape, &self.element)?;
            source = self.then(b, op("tosa.select").operand(is_number.id).operand(source).operand(one))?.id;
        }
        emit(b, op("tosa.cast").operand(source), &self.shape, to)
    }

    /// Small whole numbers: no sum of them overflows or is rounded, and none is NaN or -0.
    fn small(&self, b: &mut Builder<'_>) -> Result<Self> {
        match self.element.is_float() {
            true => self.cast(b, &Type::i32())?.clamped(b, -9, 9)?.cast(b, &self.element),
            false => self.clamped(b, -9, 9),
        }
    }

    /// Values that have one order.
    fn ordered(&self, b: &mut Builder<'_>) -> Result<Self> {
        if self.element.is_float() { self.small(b) } else { Ok(self.clone()) }
    }
}

pub(super) fn unary(b: &mut Builder<'_>) -> Result<()> {
    let input = any(b, &numbers(b))?;
    let (is_float, element) = (input.element.is_float(), &input.element);
    let new = match b.pick.below(6) {
        0 => op("tosa.abs").operand(input.halved(b)?.id),
        1 if is_float => op(b.pick.among(&["tosa.ceil", "tosa.floor"])).operand(input.id),
        1 => op(if *element == Type::i32() && b.pick.one_in(2) { "tosa.clz" } else { "tosa.bitwise_not" })
            .operand(input.id),
        2 => {
            let mut new = op("tosa.negate").operand(input.halved(b)?.id);
            for _ in 0..2 {
                let zero_point = if *element == Type::i8() { b.pick.among(&[0, 3, -100, 127]) } else { 0 };
                new = new.operand(splat(b, zero_point, &[1], element)?);
            }
            new
        }
        3 => {
            // Neither bound is zero, whose sign is left open.
            let (low, high) = (b.pick.among(&[-5, 1, -128, -1]), b.pick.among(&[6, 127, 1]));
            let clamped = input.clamped(b, low, high)?;
            let clamp =
                b.module.value(clamped.id)?.defining_op().map(|op| op.id()).filter(|_| is_float && b.pick.one_in(2));
            return clamp.map_or(Ok(()), |clamp| {
                b.module.set_attr(clamp, "nan_mode", keyword("tosa.clamp", "nan_mode", "IGNORE")?)
            });
        }
        _ => {
            let to = b.pick.among(&[numbers(b), Vec::from_iter((!is_float).then(Type::i1))].concat());
            return input.cast(b, &to).map(drop);
        }
    };
    input.then(b, new).map(drop)
}

pub(super) fn binary(b: &mut Builder<'_>) -> Result<()> {
    let left = any(b, &numbers(b))?;
    let (right, element) = (beside(b, &left, &left.element)?, left.element.clone());
    let width = i64::from(element.bit_width().unwrap_or(1));
    let pair = |name: &str, left: &Tensor, right: &Tensor| op(name).operand(left.id).operand(right.id);
    let new = match b.pick.below(if element.is_float() { 3 } else { 6 }) {
        0 => pair(b.pick.among(&["tosa.add", "tosa.sub"]), &left.halved(b)?, &right.halved(b)?),
        1 => pair(b.pick.among(&["tosa.maximum", "tosa.minimum"]), &left.ordered(b)?, &right.ordered(b)?),
        2 => {
            let shift = if element == Type::i32() { b.pick.among(&[0, 0, 1, 5, 31]) } else { 0 };
            let (left, right) =
                if shift > 0 { (left.clamped(b, -9999, 9999)?, right.clamped(b, -9999, 9999)?) } else { (left, right) };
            let new = pair("tosa.mul", &left, &right).operand(splat(b, shift, &[1], &Type::i8())?);
            return emit(b, new, &left.shape, &if element.is_float() { element } else { Type::i32() }).map(drop);
        }
        3 if element == Type::i32() => {
            let (low, high) = b.pick.among(&[(1, 99), (-99, -2)]);
            pair("tosa.intdiv", &left, &right.clamped(b, low, high)?)
        }
        4 => match b.pick.among(&["tosa.logical_left_shift", "tosa.logical_right_shift", "", ""]) {
            "" => pair("tosa.arithmetic_right_shift", &left, &right.clamped(b, 0, width - 1)?)
                .attr("round", Attribute::bool(b.pick.one_in(2))),
            name => pair(name, &left, &right.clamped(b, 0, width - 1)?),
        },
        _ => pair(b.pick.among(&["tosa.bitwise_and", "tosa.bitwise_or", "tosa.bitwise_xor"]), &left, &right),
    };
    left.then(b, new).map(drop)
}

/// A comparison, and something that uses it.
pub(super) fn decide(b: &mut Builder<'_>) -> Result<()> {
    let left = any(b, &numbers(b))?;
    let (right, name) =
        (beside(b, &left, &left.element)?, b.pick.among(&["tosa.greater", "tosa.equal", "tosa.greater_equal"]));
    let truth = emit(b, op(name).operand(left.id).operand(right.id), &left.shape, &Type::i1())?;
    match b.pick.among(&["select", "logical_and", "select", "logical_or", "logical_xor", "logical_not", "cast"]) {
        "select" => left.then(b, op("tosa.select").operand(truth.id).operand(left.id).operand(right.id)),
        "cast" => truth.cast(b, &Type::i32()),
        "logical_not" => truth.then(b, op("tosa.logical_not").operand(truth.id)),
        name => beside(b, &truth, &Type::i1())
            .and_then(|other| truth.then(b, op(&format!("tosa.{name}")).operand(truth.id).operand(other.id))),
    }
    .map(drop)
}

pub(super) fn rearrange(b: &mut Builder<'_>) -> Result<()> {
    let input = any(b, &numbers(b))?;
    let (mut shape, axis) = (input.shape.clone(), b.pick.below(input.shape.len()));
    let (count, along) = (shape.iter().product::<i64>(), Attribute::i32(axis as i32));
    let new = match b.pick.below(if 2 * count <= MOST_ELEMENTS { 7 } else { 4 }) {
        0 => op("tosa.reverse").operand(input.id).attr("axis", along),
        1 => {
            let order = b.pick.permutation(shape.len());
            shape = order.iter().map(|at| shape[*at]).collect();
            op("tosa.transpose")
                .operand(input.id)
                .attr("perms", Attribute::i32_array(order.into_iter().map(|at| at as i32)))
        }
        2 => {
            shape = b.pick.among(&[
                vec![count],
                vec![shape[axis], count / shape[axis]],
                vec![count / shape[axis], 1, shape[axis]],
            ]);
            op("tosa.reshape").operand(input.id).operand(shape_value(b, &shape)?)
        }
        3 => {
            let start: Vec<i64> = shape.iter().map(|size| b.pick.within(0..=size - 1)).collect();
            shape = shape.iter().zip(&start).map(|(size, start)| b.pick.within(1..=size - start)).collect();
            op("tosa.slice").operand(input.id).operand(shape_value(b, &start)?).operand(shape_value(b, &shape)?)
        }
        4 => {
            let multiples: Vec<i64> = (0..shape.len()).map(|at| 1 + i64::from(at == axis)).collect();
            shape[axis] *= 2;
            op("tosa.tile").operand(input.id).operand(shape_value(b, &multiples)?)
        }
        5 => {
            let mut padding = vec![0; 2 * shape.len()];
            (padding[2 * axis], padding[2 * axis + 1]) = (b.pick.within(0..=2), b.pick.within(0..=1));
            shape[axis] += padding.iter().sum::<i64>();
            let filling = b.pick.within(-2..=5);
            op("tosa.pad").operand(input.id).operand(shape_value(b, &padding)?).operand(splat(
                b,
                filling,
                &[1],
                &input.element,
            )?)
        }
        _ => {
            let other = of_shape(b, &shape, &input.element)?;
            shape[axis] *= 2;
            op("tosa.concat").group([input.id, other.id]).attr("axis", along)
        }
    };
    emit(b, new, &shape, &input.element).map(drop)
}

pub(super) fn reduce(b: &mut Builder<'_>) -> Result<()> {
    let mut input = any(b, &[numbers(b), vec![Type::i1()]].concat())?;
    let name = match input.element.is_bool() {
        true => b.pick.among(&["tosa.reduce_all", "tosa.reduce_any"]),
        false => b.pick.among(&["tosa.reduce_sum", "tosa.reduce_max", "tosa.reduce_min", "tosa.argmax"]),
    };
    input = match name {
        "tosa.reduce_sum" if !input.element.is_float() => input.small(b)?.cast(b, &Type::i32())?,
        _ => input.ordered(b)?,
    };
    let (mut shape, axis) = (input.shape.clone(), b.pick.below(input.shape.len()));
    shape.splice(axis..=axis, (name != "tosa.argmax").then_some(1));
    let element = if name == "tosa.argmax" { Type::i32() } else { input.element };
    emit(b, op(name).operand(input.id).attr("axis", Attribute::i32(axis as i32)), &shape, &element).map(drop)
}

/// A matrix product, a convolution, a pool or a gather.
pub(super) fn layer(b: &mut Builder<'_>) -> Result<()> {
    let (element, sum) =
        if b.sometimes(Features::FLOATS, 2) { (Type::f32(), Type::f32()) } else { (Type::i8(), Type::i32()) };
    let [batches, rows, columns, channels, filters] = [2, 3, 3, 2, 2].map(|most| b.pick.within(1..=most));
    let factor = |b: &mut Builder<'_>, shape: &[i64]| of_shape(b, shape, &element)?.ordered(b).map(|tensor| tensor.id);
    let zero_points = |b: &mut Builder<'_>, new: NewOp| {
        let points = [(); 2].map(|()| if element.is_float() { 0 } else { b.pick.among(&[0, 0, 3, -128]) });
        points.into_iter().try_fold(new, |new, point| splat(b, point, &[1], &element).map(|point| new.operand(point)))
    };
    let name = b.pick.among(&["tosa.matmul", "tosa.conv2d", "tosa.depthwise_conv2d", "tosa.max_pool2d", "tosa.gather"]);
    if matches!(name, "tosa.matmul" | "tosa.gather") {
        let new = op(name).operand(factor(b, &[batches, rows, channels])?);
        if name == "tosa.gather" {
            let indices = of_shape(b, &[batches, columns], &Type::i32())?.clamped(b, 0, rows - 1)?;
            return emit(b, new.operand(indices.id), &[batches, columns, channels], &element).map(drop);
        }
        let new = new.operand(factor(b, &[batches, channels, columns])?);
        return zero_points(b, new).and_then(|new| emit(b, new, &[batches, rows, columns], &sum)).map(drop);
    }
    let is_pool = name == "tosa.max_pool2d";
    let [kernel, stride, dilation] =
        [2, 2, 2 - i64::from(is_pool)].map(|most| [(); 2].map(|()| b.pick.within(1..=most)));
    let (mut input, mut pad) = (vec![1], Vec::new());
    for (at, steps) in [rows, columns].into_iter().enumerate() {
        let padded = (steps - 1) * stride[at] + (kernel[at] - 1) * dilation[at] + 1;
        let before = b.pick.within(0..=kernel[at] - 1);
        let after = b.pick.within(0..=(kernel[at] - 1).min(padded - before - 1));
        input.push(padded - before - after);
        pad.extend([before, after]);
    }
    input.push(channels);
    let new = op(name).operand(factor(b, &input)?);
    let new = new.attr("pad", Attribute::i64_array(pad)).attr("stride", Attribute::i64_array(stride.to_vec()));
    if is_pool {
        return emit(
            b,
            new.attr("kernel", Attribute::i64_array(kernel.to_vec())),
            &[1, rows, columns, channels],
            &element,
        )
        .map(drop);
    }
    let (weight, outputs) = match name {
        "tosa.conv2d" => ([filters, kernel[0], kernel[1], channels], filters),
        _ => ([kernel[0], kernel[1], channels, filters], channels * filters),
    };
    let new = new.operand(factor(b, &weight)?).operand(of_shape(b, &[outputs], &sum)?.small(b)?.id);
    let new = zero_points(b, new)?.attr("dilation", Attribute::i64_array(dilation.to_vec()));
    emit(b, new.attr("acc_type", Attribute::of_type(sum.clone())?), &[1, rows, columns, outputs], &sum).map(drop)
}
