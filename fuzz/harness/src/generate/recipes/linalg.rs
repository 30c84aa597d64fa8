//! Structured ops, on tensors and on buffers. In generic form a named op spells out its body.

use std::sync::LazyLock;

use shakedown_ir::{Attribute, Container, Dim, NewOp, Result, Type, ValueId};

use super::arith::{combine, convert};
use crate::generate::builder::{Body, Builder, Emit, Known, Role, op};
use crate::generate::features::Features;
use crate::generate::maps::projection;
use crate::generate::types::{ARITHMETIC, SIZED, dims, ranked};

/// The loops of one op, and the kind of operand that it works on.
struct Nest {
    container: Container,
    sizes: Vec<Dim>,
    element: Type,
}

impl Nest {
    /// Loops over a value that is in sight, so that producers meet consumers.
    fn choose(b: &mut Builder<'_>) -> Result<Self> {
        let on_buffers = !b.has(Features::TENSOR) || b.sometimes(Features::MEMREF, 2);
        let container = if on_buffers { Container::MemRef } else { Container::Tensor };
        let ty = b.shaped(container)?.ty;
        let element = Some(ty.element_or_self().clone()).filter(|element| SIZED.admits(element) && !element.is_bool());
        Ok(Self { container, sizes: dims(&ty).to_vec(), element: element.unwrap_or_else(Type::i32) })
    }

    fn all(&self) -> Vec<usize> {
        (0..self.sizes.len()).collect()
    }

    fn type_over(&self, loops: &[usize], element: &Type) -> Result<Type> {
        ranked(self.container, &loops.iter().map(|position| self.sizes[*position]).collect::<Vec<_>>(), element)
    }

    fn input(&self, b: &mut Builder<'_>, loops: &[usize]) -> Result<ValueId> {
        b.value(&self.type_over(loops, &self.element)?)
    }

    /// In an executable program an output buffer is new, so that it overlaps no input.
    fn output(&self, b: &mut Builder<'_>, loops: &[usize]) -> Result<ValueId> {
        let ty = self.type_over(loops, &self.element)?;
        match self.container {
            Container::MemRef if b.is_executable() => b.new_buffer(&ty),
            Container::Tensor if b.dares(2) => b.empty_tensor(&ty),
            _ => b.value(&ty),
        }
    }
}

/// Completes `new` with its operands, its result if it works on tensors, and a body that yields what `compute` gives.
fn structured(
    b: &mut Builder<'_>,
    new: NewOp,
    (inputs, output): (Vec<ValueId>, ValueId),
    compute: impl FnOnce(&mut Builder<'_>, &[ValueId]) -> Result<ValueId>,
) -> Result<()> {
    let type_of = |value: &ValueId| Ok(b.module.value(*value)?.ty().clone());
    let types = inputs.iter().chain([&output]).map(type_of).collect::<Result<Vec<_>>>()?;
    let result = types.last().filter(|ty| ty.as_tensor().is_some()).cloned();
    let id = new.group(inputs).operand(output).results(result).start(b)?;
    b.region((id, 0), Body::Scalar, types.iter().map(|ty| ty.element_or_self().clone()), |b, arguments| {
        op("linalg.yield").operand(compute(b, arguments)?).add(b)
    })?;
    b.finish(id)
}

fn maps(rank: usize, accesses: &[impl AsRef<[usize]>]) -> Result<Attribute> {
    Attribute::array(accesses.iter().map(|loops| projection(rank, loops.as_ref())).collect::<Result<_>>()?)
}

fn iterator_type(is_parallel: bool) -> Result<Attribute> {
    static KINDS: LazyLock<[Result<Attribute>; 2]> =
        LazyLock::new(|| ["reduction", "parallel"].map(|kind| format!("#linalg.iterator_type<{kind}>").parse()));
    KINDS[usize::from(is_parallel)].clone()
}

pub(super) fn generic(b: &mut Builder<'_>) -> Result<()> {
    let nest = Nest::choose(b)?;
    let rank = nest.sizes.len();
    // Reductions over floats are left to outside executable programs, since their order is not fixed.
    let reduces = rank > 0 && b.pick.one_in(5) && !(b.is_executable() && nest.element.is_float());
    let written = if reduces { nest.all()[..rank - 1].to_vec() } else { nest.all() };
    let (mut inputs, mut accesses) = (Vec::new(), Vec::new());
    for position in 0..b.pick.among(&[1, 2, 1, 2, 3, usize::from(reduces)]) {
        let mut loops = if b.pick.one_in(3) { b.pick.permutation(rank) } else { nest.all() };
        // Some operand has to span every loop.
        if (position > 0 || !reduces) && b.pick.one_in(4) {
            loops.truncate(b.pick.below(rank));
        }
        let is_scalar = loops.is_empty() && b.pick.one_in(2);
        let element = if b.pick.one_in(4) { b.element(ARITHMETIC)? } else { nest.element.clone() };
        inputs.push(b.value(&if is_scalar { element.clone() } else { nest.type_over(&loops, &element)? })?);
        accesses.push(loops);
    }
    let kinds = (0..rank).map(|position| iterator_type(written.contains(&position))).collect::<Result<_>>()?;
    let output = nest.output(b, &written)?;
    accesses.push(written);
    let new = op("linalg.generic").attr("indexing_maps", maps(rank, &accesses)?);
    structured(b, new.attr("iterator_types", Attribute::array(kinds)?), (inputs, output), |b, arguments| {
        let old = arguments[arguments.len() - 1];
        // The old element is read only to accumulate, which keeps a reduction free of order.
        b.scope.pop();
        if rank > 0 && b.pick.one_in(4) {
            let position = b.pick.below(rank);
            let index = op("linalg.index").attr("dim", Attribute::i64(position as i64)).value(&Type::index(), b)?;
            b.refine(index, nest.sizes[position], Role::Nothing);
        }
        b.statements()?;
        let latest = b.scope.iter().rfind(|known| ARITHMETIC.admits(&known.ty)).map(|Known { id, .. }| *id);
        let new = convert(b, latest.unwrap_or(old), &nest.element)?;
        if reduces || b.pick.one_in(6) { combine(b, old, new) } else { Ok(new) }
    })
}

/// A named op, and the op in its body for integers and for floats.
type Named = (&'static str, Option<&'static str>, &'static str);

const BINARY: [Named; 6] = [
    ("linalg.add", Some("arith.addi"), "arith.addf"),
    ("linalg.sub", Some("arith.subi"), "arith.subf"),
    ("linalg.mul", Some("arith.muli"), "arith.mulf"),
    ("linalg.max", Some("arith.maxsi"), "arith.maximumf"),
    ("linalg.min", Some("arith.minsi"), "arith.minimumf"),
    ("linalg.div", None, "arith.divf"),
];

/// All but the last three are exact.
const UNARY: [Named; 9] = [
    ("linalg.abs", None, "math.absf"),
    ("linalg.negf", None, "arith.negf"),
    ("linalg.ceil", None, "math.ceil"),
    ("linalg.floor", None, "math.floor"),
    ("linalg.round", None, "math.round"),
    ("linalg.sqrt", None, "math.sqrt"),
    ("linalg.exp", None, "math.exp"),
    ("linalg.log", None, "math.log"),
    ("linalg.tanh", None, "math.tanh"),
];

pub(super) fn elementwise(b: &mut Builder<'_>) -> Result<()> {
    let nest = Nest::choose(b)?;
    let is_float = nest.element.is_float();
    let (table, arity) = match is_float && b.pick.one_in(2) {
        true if b.is_executable() => (&UNARY[..UNARY.len() - 3], 1),
        true => (&UNARY[..], 1),
        false => (&BINARY[..], 2),
    };
    let (name, on_integers, on_floats) = b.pick.among(table);
    // What has no named op here is written as a map.
    let (name, inner) = if is_float {
        (name, on_floats)
    } else {
        on_integers.map_or(("linalg.map", "arith.xori"), |inner| (name, inner))
    };
    let inputs = (0..arity).map(|_| nest.input(b, &nest.all())).collect::<Result<_>>()?;
    let output = nest.output(b, &nest.all())?;
    structured(b, op(name), (inputs, output), |b, arguments| {
        op(inner).group(arguments[..arity].to_vec()).value(&nest.element, b)
    })
}

pub(super) fn fill_or_copy(b: &mut Builder<'_>) -> Result<()> {
    let nest = Nest::choose(b)?;
    let (name, input) = match b.pick.one_in(2) {
        true => ("linalg.copy", nest.input(b, &nest.all())?),
        false => ("linalg.fill", b.value(&nest.element)?),
    };
    let output = nest.output(b, &nest.all())?;
    structured(b, op(name), (vec![input], output), |_, arguments| Ok(arguments[0]))
}

/// Copies something into `output`, a ranked tensor or buffer of numbers.
pub(super) fn copy_into(b: &mut Builder<'_>, output: ValueId, ty: &Type) -> Result<()> {
    let input = b.value(ty)?;
    structured(b, op("linalg.copy"), (vec![input], output), |_, arguments| Ok(arguments[0]))
}

/// Each with its number of loops, and the loops of its two inputs and its output.
const CONTRACTIONS: [(&str, usize, [&[usize]; 3]); 5] = [
    ("linalg.matmul", 3, [&[0, 2], &[2, 1], &[0, 1]]),
    ("linalg.matvec", 2, [&[0, 1], &[1], &[0]]),
    ("linalg.vecmat", 2, [&[1], &[1, 0], &[0]]),
    ("linalg.dot", 1, [&[0], &[0], &[]]),
    ("linalg.batch_matmul", 4, [&[0, 1, 3], &[0, 3, 2], &[0, 1, 2]]),
];

pub(super) fn contraction(b: &mut Builder<'_>) -> Result<()> {
    let (mut nest, (name, rank, accesses)) = (Nest::choose(b)?, b.pick.among(&CONTRACTIONS));
    nest.sizes.resize_with(rank, || b.size());
    if b.is_executable() && nest.element.is_float() {
        nest.element = Type::i32();
    }
    let operands = (vec![nest.input(b, accesses[0])?, nest.input(b, accesses[1])?], nest.output(b, accesses[2])?);
    let new = if name.ends_with("matmul") { op(name).attr("indexing_maps", maps(rank, &accesses)?) } else { op(name) };
    let [times, plus] =
        if nest.element.is_float() { ["arith.mulf", "arith.addf"] } else { ["arith.muli", "arith.addi"] };
    structured(b, new, operands, |b, arguments| {
        let product = b.binary(times, arguments[0], arguments[1])?;
        b.binary(plus, arguments[2], product)
    })
}

/// A transposition, a broadcast or a reduction.
pub(super) fn rearrange(b: &mut Builder<'_>) -> Result<()> {
    let nest = Nest::choose(b)?;
    let (all, order) = (nest.all(), b.pick.permutation(nest.sizes.len()));
    let (kept, others): (Vec<usize>, Vec<usize>) = all.iter().partition(|_| b.pick.one_in(2));
    let array = |loops: &[usize]| Attribute::i64_array(loops.iter().map(|position| *position as i64).collect());
    let may_reduce = !(b.is_executable() && nest.element.is_float());
    let (new, from, to, reduces) = match b.pick.below(2 + usize::from(may_reduce)) {
        // Transposing a scalar crashes the verifier of MLIR 22, which would hide every other bug.
        0 if all.is_empty() => return Ok(()),
        0 => (op("linalg.transpose").attr("permutation", array(&order)), &all, &order, false),
        1 => (op("linalg.broadcast").attr("dimensions", array(&others)), &kept, &all, false),
        _ => (op("linalg.reduce").attr("dimensions", array(&others)), &all, &kept, true),
    };
    let operands = (vec![nest.input(b, from)?], nest.output(b, to)?);
    structured(b, new, operands, |b, pair| if reduces { combine(b, pair[0], pair[1]) } else { Ok(pair[0]) })
}
