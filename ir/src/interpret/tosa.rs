//! The `tosa` dialect. What its elementwise ops compute is declared with them.

use super::combining::{self, apply};
use super::machine::{Datum, Machine, Tensor};
use super::view::{pick, points, shifted};
use super::{EvalFn, Scalar, Step, Stop, elementwise, tensor};
use crate::dialects::tosa_shape;
use crate::{Attribute, Op, Signedness, Type, TypeKind};

pub(super) fn run(machine: &mut Machine, op: Op<'_>, evaluate: Option<EvalFn>) -> Step<Vec<Datum>> {
    let is_unsigned = |ty: &&Type| matches!(ty.element_or_self().kind(), TypeKind::Integer(_, Signedness::Unsigned));
    let is_quantized = |ty: &&Type| ty.as_tensor().is_some_and(|tensor| tensor.element.as_opaque().is_some());
    if let Some(ty) = op.operand_types().chain(op.result_types()).find(|ty| is_unsigned(ty) || is_quantized(ty)) {
        return Err(Stop::unsupported_type(ty));
    }
    if let Some(evaluate) = evaluate {
        let operands = broadcast(machine, op)?;
        return elementwise::on(machine, op, evaluate, &operands);
    }
    let result = match op.name() {
        "tosa.const" => {
            let values = op.attr_as("values", Attribute::as_dense)?;
            return Ok(vec![machine.constant(op, op.attr("values"), values.ty())?]);
        }
        // A shape is read from this op by those that use it.
        "tosa.const_shape" => return Ok(vec![Datum::Scalar(Scalar::Unknown)]),
        "tosa.concat" => tensor::concatenate(machine, op, axis(op)?)?,
        "tosa.gather" => gather(machine, op)?,
        "tosa.matmul" => matmul(machine, op)?,
        "tosa.conv2d" | "tosa.depthwise_conv2d" => convolve(machine, op)?,
        "tosa.max_pool2d" => max_pool(machine, op)?,
        _ if op.named("input").is_ok() => reduce(machine, op)?,
        _ => rearrange(machine, op)?,
    };
    Ok(vec![result.into()])
}

fn misfit(op: Op<'_>) -> Stop {
    Stop::misuse(op, "has operands whose sizes do not fit")
}

fn axis(op: Op<'_>) -> Step<usize> {
    Ok(op.attr_as("axis", |axis| usize::try_from(axis.as_i64()?).ok())?)
}

fn element(op: Op<'_>) -> Step<&Type> {
    Ok(op.result(0)?.ty().element_or_self())
}

/// The operands at one shape. A shift or a zero point is one number, whatever the rank.
fn broadcast(machine: &mut Machine, op: Op<'_>) -> Step<Vec<Datum>> {
    let operands = machine.all(op.operands())?;
    let mut shape = operands.first().ok_or_else(|| Stop::unsupported(op))?.shape().to_vec();
    for operand in &operands {
        shape.iter_mut().zip(operand.shape()).filter(|(size, _)| **size == 1).for_each(|(size, other)| *size = *other);
    }
    let stretch = |operand: &Datum| match operand {
        Datum::Tensor(tensor) if tensor.shape == shape => Ok(operand.clone()),
        Datum::Tensor(tensor) => match tensor.elements[..] {
            [only] => Ok(Datum::Scalar(only)),
            _ if tensor.shape.len() == shape.len() => machine.broadcast(op, tensor, shape.clone()).map(Datum::from),
            _ => Err(misfit(op)),
        },
        _ => Err(Stop::unsupported(op)),
    };
    operands.iter().map(stretch).collect()
}

/// The one element of an operand.
fn single(machine: &Machine, op: Op<'_>, name: &str) -> Step<Scalar> {
    if let [only] = machine.tensor(op, name)?.elements[..] { Ok(only) } else { Err(misfit(op)) }
}

fn rearrange(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let input = machine.operand(op, "input1")?;
    let list = |name| tosa_shape(op.named(name)?).ok_or_else(|| Stop::unsupported(op));
    let pairwise = |left: &[i64], right: &[i64], combine: fn(i64, i64) -> Option<i64>| {
        let entries: Option<Vec<i64>> = left.iter().zip(right).map(|(a, b)| combine(*a, *b)).collect();
        entries.filter(|_| left.len() == right.len()).ok_or_else(|| misfit(op))
    };
    match op.name() {
        "tosa.transpose" => input.transposed(op, op.attr_as("perms", Attribute::as_int_array)?),
        "tosa.reshape" => {
            let mut shape = list("shape")?;
            // -1 stands for what the other sizes leave.
            let mut stated = shape.iter().filter(|size| **size != -1);
            let rest = stated.try_fold(input.elements.len() as i64, |rest, size| rest.checked_div(*size));
            let rest = rest.ok_or_else(|| misfit(op))?;
            shape.iter_mut().filter(|size| **size == -1).for_each(|size| *size = rest);
            Tensor::new(op, shape, input.elements.clone())
        }
        "tosa.reverse" => {
            let axis = axis(op)?;
            let last = input.shape.get(axis).and_then(|size| size.checked_sub(1)).ok_or_else(|| misfit(op))?;
            machine.tabulate(op, input.shape.clone(), |point| {
                let mirrored = point.get(axis).and_then(|index| last.checked_sub(*index)).ok_or_else(|| misfit(op))?;
                input.get(op, &with(point, axis, mirrored))
            })
        }
        "tosa.slice" => {
            let shape = list("size")?;
            let elements = input.copy(op, &input.window(op, &list("start")?, &shape)?)?;
            Tensor::new(op, shape, elements)
        }
        "tosa.tile" => {
            let shape = pairwise(&input.shape, &list("multiples")?, i64::checked_mul)?;
            machine.tabulate(op, shape, |point| input.get(op, &pairwise(point, &input.shape, i64::checked_rem)?))
        }
        "tosa.pad" => {
            let (before, after): (Vec<i64>, Vec<i64>) =
                list("padding")?.as_chunks().0.iter().map(|[a, b]| (*a, *b)).unzip();
            let shape = pairwise(&pairwise(&input.shape, &before, i64::checked_add)?, &after, i64::checked_add)?;
            let padding = single(machine, op, "pad_const")?;
            let mut padded = machine.tabulate(op, shape, |_| Ok(padding))?;
            padded.paste(op, &padded.window(op, &before, &input.shape)?, &input.elements).map(|()| padded)
        }
        _ => Err(Stop::unsupported(op)),
    }
}

/// `list`, with another entry at `position`.
fn with(list: &[i64], position: usize, entry: i64) -> Vec<i64> {
    list.iter().enumerate().map(|(at, own)| if at == position { entry } else { *own }).collect()
}

fn reduce(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let (input, axis, ty) = (machine.operand(op, "input")?, axis(op)?, op.operand(0)?.ty().element_or_self());
    let length = *input.shape.get(axis).ok_or_else(|| misfit(op))?;
    let mut result = machine.tabulate(op, with(&input.shape, axis, 1), |point| {
        let terms: Vec<Scalar> = (0..length).map(|at| input.get(op, &with(point, axis, at))).collect::<Step<_>>()?;
        match op.name() {
            "tosa.reduce_all" => combining::fold(op, "tosa.logical_and", ty, &terms),
            "tosa.reduce_any" => combining::fold(op, "tosa.logical_or", ty, &terms),
            _ if ty.signless_width() == Some(1) => Err(Stop::unsupported(op)),
            _ if terms.iter().any(|term| elementwise::may_be_flushed(op, *term, ty)) => Ok(Scalar::Unknown),
            "tosa.reduce_sum" if !ty.is_float() => combining::fold(op, "tosa.add", ty, &terms),
            "tosa.reduce_sum" => combining::reduce(op, "add", ty, &terms),
            "tosa.reduce_product" => combining::reduce(op, "mul", ty, &terms),
            "tosa.reduce_max" => combining::fold(op, "tosa.maximum", ty, &terms),
            "tosa.reduce_min" => combining::fold(op, "tosa.minimum", ty, &terms),
            "tosa.argmax" if element(op)?.signless_width() >= Some(32) => {
                let largest = combining::fold(op, "tosa.maximum", ty, &terms)?;
                let is_fixed = matches!(largest, Scalar::Int(_) | Scalar::Float(_));
                let first =
                    terms.iter().zip(0..).find(|(term, _)| is_fixed && term.if_same(largest) != Scalar::Unknown);
                Ok(first.map_or(Scalar::Unknown, |(_, position)| Scalar::Int(position)))
            }
            _ => Err(Stop::unsupported(op)),
        }
    })?;
    if op.name() == "tosa.argmax" {
        result.shape =
            result.shape.into_iter().enumerate().filter(|(at, _)| *at != axis).map(|(_, size)| size).collect();
    }
    Ok(result)
}

fn dimensions<const RANK: usize>(op: Op<'_>, list: &[i64]) -> Step<[i64; RANK]> {
    list.try_into().map_err(|_| misfit(op))
}

fn gather(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let (values, indices) = (machine.tensor(op, "values")?, machine.tensor(op, "indices")?);
    let ([_, _, channels], [batches, count]) = (dimensions(op, &values.shape)?, dimensions(op, &indices.shape)?);
    machine.tabulate(op, vec![batches, count, channels], |point| {
        let [batch, position, channel] = dimensions(op, point)?;
        let Scalar::Int(index) = indices.get(op, &[batch, position])? else { return Err(Stop::unknown(op)) };
        values.get(op, &[batch, index, channel])
    })
}

/// An operand less its zero point, in the type of the result.
fn centred(machine: &mut Machine, op: Op<'_>, name: &str) -> Step<Tensor> {
    let (operand, zero, ty) = (machine.operand(op, name)?, single(machine, op, &format!("{name}_zp"))?, element(op)?);
    let from = op.named(name)?.ty().element_or_self();
    let elements = match zero {
        // The specification has no products of booleans.
        _ if from.signless_width() == Some(1) => return Err(Stop::unsupported(op)),
        _ if from != ty && (from.is_float() != ty.is_float() || from.bit_width() >= ty.bit_width()) => {
            return Err(Stop::unsupported(op));
        }
        Scalar::Int(0) | Scalar::Float(0.0) => operand.elements.clone(),
        Scalar::Int(_) if from.signless_width() == Some(8) => {
            operand.elements.iter().map(|value| apply(op, "arith.subi", ty, [*value, zero])).collect::<Step<_>>()?
        }
        _ => return Err(Stop::Misused(op.error("has a zero point, which only i8 may have"))),
    };
    Tensor::new(op, operand.shape.clone(), elements)
}

fn zero(ty: &Type) -> Scalar {
    if ty.is_float() { Scalar::Float(0.0) } else { Scalar::Int(0) }
}

fn matmul(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let (a, b, ty) = (centred(machine, op, "a")?, centred(machine, op, "b")?, element(op)?);
    let ([batches, rows, length], [_, _, columns]) = (dimensions(op, &a.shape)?, dimensions(op, &b.shape)?);
    if b.shape != [batches, length, columns] {
        return Err(misfit(op));
    }
    machine.afford(op, &[batches, rows, columns, length])?;
    machine.tabulate(op, vec![batches, rows, columns], |point| {
        let [batch, row, column] = dimensions(op, point)?;
        let pair = |at| Ok([a.get(op, &[batch, row, at])?, b.get(op, &[batch, at, column])?]);
        combining::dot(op, ty, zero(ty), &(0..length).map(pair).collect::<Step<Vec<_>>>()?)
    })
}

/// How a kernel moves over the height and width of an input whose dimensions are batch, height, width and channel.
struct Sliding {
    kernel: [i64; 2],
    stride: [i64; 2],
    dilation: [i64; 2],
    /// The place of the first window, which padding makes negative.
    origin: [i64; 2],
    /// The batches, height and width of the result.
    steps: [i64; 3],
}

impl Sliding {
    fn new(op: Op<'_>, input: &Tensor, kernel: [i64; 2]) -> Step<Self> {
        let list = |name| op.attr_as(name, Attribute::as_int_array);
        let ([batches, height, width, _], [top, bottom, left, right]) =
            (dimensions(op, &input.shape)?, dimensions(op, list("pad")?)?);
        let stride: [i64; 2] = dimensions(op, list("stride")?)?;
        let dilation = if op.attr("dilation").is_some() { dimensions(op, list("dilation")?)? } else { [1, 1] };
        let steps = |[size, before, after]: [i64; 3], kernel: i64, stride: i64, dilation: i64| {
            let reach = kernel.checked_sub(1)?.checked_mul(dilation)?.checked_add(1)?;
            let room = size.checked_add(before)?.checked_add(after)?.checked_sub(reach)?;
            let fits = before.min(after).min(room) >= 0 && stride.min(dilation) > 0 && room.checked_rem(stride)? == 0;
            Some((before.checked_neg()?, room.checked_div(stride)?.checked_add(1)?)).filter(|_| fits)
        };
        let down = steps([height, top, bottom], kernel[0], stride[0], dilation[0]);
        let across = steps([width, left, right], kernel[1], stride[1], dilation[1]);
        let ((y, rows), (x, columns)) = down.zip(across).ok_or_else(|| misfit(op))?;
        Ok(Self { kernel, stride, dilation, origin: [y, x], steps: [batches, rows, columns] })
    }

    /// Each place in the kernel, with the element of `channel` under it for the result at `point`; none in the padding.
    fn window(&self, op: Op<'_>, input: &Tensor, point: &[i64], channel: i64) -> Step<Vec<([i64; 2], Option<Scalar>)>> {
        let [batch, row, column, _] = dimensions(op, point)?;
        let scaled = |[y, x]: [i64; 2], [down, across]: [i64; 2]| Some([y.checked_mul(down)?, x.checked_mul(across)?]);
        let under = |at: Vec<i64>| {
            let at = dimensions(op, &at)?;
            let corner = scaled([row, column], self.stride).and_then(|moved| shifted(&self.origin, &moved));
            let place = corner.zip(scaled(at, self.dilation)).and_then(|(corner, offset)| shifted(&corner, &offset));
            let [y, x] = dimensions(op, &place.ok_or_else(|| misfit(op))?)?;
            Ok((at, input.get(op, &[batch, y, x, channel]).ok()))
        };
        points(&self.kernel).map(under).collect()
    }
}

fn convolve(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let (input, weight, ty) = (centred(machine, op, "input")?, centred(machine, op, "weight")?, element(op)?);
    let (bias, is_depthwise) = (machine.tensor(op, "bias")?, op.name() == "tosa.depthwise_conv2d");
    let order = if is_depthwise { [0, 1, 2, 3] } else { [1, 2, 3, 0] };
    let [height, width, channels, filters] = dimensions(op, &pick(&weight.shape, &order).ok_or_else(|| misfit(op))?)?;
    let outputs = filters.checked_mul(if is_depthwise { channels } else { 1 }).ok_or_else(|| misfit(op))?;
    if input.shape.last() != Some(&channels) || (bias.shape != [1] && bias.shape != [outputs]) {
        return Err(misfit(op));
    }
    if op.named("bias")?.ty().element_or_self() != ty
        || op.attr_as("acc_type", Attribute::as_type)?.bit_width() < ty.bit_width()
    {
        return Err(Stop::unsupported(op));
    }
    let sliding = Sliding::new(op, &input, [height, width])?;
    machine.afford(op, &[&sliding.steps[..], &weight.shape].concat())?;
    machine.tabulate(op, [&sliding.steps[..], &[outputs]].concat(), |point| {
        let [_, _, _, output] = dimensions(op, point)?;
        let (own, filter) = output.checked_div(filters).zip(output.checked_rem(filters)).ok_or_else(|| misfit(op))?;
        let mut pairs = Vec::new();
        for channel in if is_depthwise { own..=own } else { 0..=channels }.take_while(|channel| *channel < channels) {
            for ([y, x], value) in sliding.window(op, &input, point, channel)? {
                let place = if is_depthwise { [y, x, channel, filter] } else { [filter, y, x, channel] };
                pairs.push([value.unwrap_or(zero(ty)), weight.get(op, &place)?]);
            }
        }
        combining::dot(op, ty, bias.get(op, &[if bias.shape == [1] { 0 } else { output }])?, &pairs)
    })
}

fn max_pool(machine: &mut Machine, op: Op<'_>) -> Step<Tensor> {
    let input = machine.tensor(op, "input")?;
    let [_, _, _, channels] = dimensions(op, &input.shape)?;
    let sliding = Sliding::new(op, &input, dimensions(op, op.attr_as("kernel", Attribute::as_int_array)?)?)?;
    let shape = [&sliding.steps[..], &[channels]].concat();
    machine.afford(op, &[&shape[..], &sliding.kernel].concat())?;
    machine.tabulate(op, shape, |point| {
        let [_, _, _, channel] = dimensions(op, point)?;
        let terms: Vec<Scalar> =
            sliding.window(op, &input, point, channel)?.into_iter().filter_map(|(_, value)| value).collect();
        combining::fold(op, "tosa.maximum", element(op)?, &terms)
    })
}
