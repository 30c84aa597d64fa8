//! Scales a program up around some of its ops.

use lazy_regex::regex;
use regex::Captures;
use shakedown_ir::{Mapping, Module, OpId, Position, PrintOptions, Use, ValueId};

/// A way in which a program can be large.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Each copy of an op uses the one before it, and with its other operands the one before that.
    Chain,
    /// Each copy uses the one before it in every operand.
    Diamonds,
    /// Each copy stands in the one before it.
    Nest,
    /// All copies use the same operands.
    FanOut,
    /// The extents of its types are large. This concerns all ops.
    Size,
}

/// The module with so many copies of each of `ops` along the axis. `None` if that suits none of them.
pub fn grow(module: &Module, ops: &[OpId], axis: Axis, count: usize) -> Option<Module> {
    let mut grown = module.clone();
    let mut step = |&op: &OpId| match axis {
        Axis::Chain | Axis::Diamonds => chain(&mut grown, op, count, axis == Axis::Diamonds),
        Axis::Nest => nest(&mut grown, op, count),
        Axis::FanOut => (0..count).try_for_each(|_| copy(&mut grown, op, Position::After(op)).map(drop)),
        Axis::Size => None,
    };
    if ops.iter().filter_map(&mut step).count() > 0 {
        return Some(grown);
    }
    let text = (axis == Axis::Size).then(|| module.print(PrintOptions::GENERIC))?;
    let widen = |shape: &Captures<'_>| {
        let extents =
            shape[1].split_terminator('x').map(|it| if it == "1" { "1x".into() } else { format!("{count}x") });
        format!("<{}", extents.collect::<String>())
    };
    Module::parse(&Some(regex!(r"<((?:[1-9][0-9]*x)+)").replace_all(&text, widen)).filter(|new| *new != text)?).ok()
}

fn copy(module: &mut Module, op: OpId, position: Position) -> Option<OpId> {
    module.clone_op(op, position, &mut Mapping::default()).ok()
}

fn chain(module: &mut Module, op: OpId, count: usize, is_doubled: bool) -> Option<()> {
    let view = module.op(op).ok()?;
    let result = view.results().find(|result| view.operand_types().any(|ty| ty == result.ty()))?;
    let slots = view.operand_types().enumerate().filter(|(_, ty)| *ty == result.ty());
    let (slots, users) = (Vec::from_iter(slots.map(|(index, _)| index)), Vec::from_iter(result.uses()));
    let (position, mut links, mut last) = (result.index(), [result.id(); 2], op);
    for _ in 0..count {
        last = copy(module, op, Position::After(last))?;
        for (number, &index) in slots.iter().enumerate() {
            module.set_operand(Use { op: last, index }, links[usize::from(number > 0 && !is_doubled)]).ok()?;
        }
        links = [*module.op(last).ok()?.result_ids().get(position)?, links[0]];
    }
    users.into_iter().try_for_each(|user| module.set_operand(user, links[0]).ok())
}

/// From the inside out, so that each copy is of the op alone.
fn nest(module: &mut Module, op: OpId, count: usize) -> Option<()> {
    module.op(op).ok()?.body(0).ok()?.last()?;
    let copies = (0..count).map(|_| copy(module, op, Position::After(op))).collect::<Option<Vec<_>>>()?;
    let levels = [vec![op], copies].concat();
    levels.windows(2).rev().try_for_each(|pair| put_inside(module, pair[1], pair[0]))
}

/// The values that `outer` carries go through `inner`.
fn put_inside(module: &mut Module, inner: OpId, outer: OpId) -> Option<()> {
    let (view, body) = (module.op(inner).ok()?, module.op(outer).ok()?.body(0).ok()?);
    let end = body.last()?;
    let is_carried = view.result_types().eq(end.operand_types());
    let (end, yielded, results) = (end.id(), end.operand_ids(), view.result_ids().to_vec());
    let operands: Vec<ValueId> = view.operand_ids();
    let starts = operands
        .len()
        .checked_sub(yielded.len())
        .filter(|&first| is_carried && view.operand_types().skip(first).eq(view.result_types()));
    module.move_op(inner, Position::Before(end)).ok()?;
    if let Some(first) = starts {
        module.set_operands(inner, &[&operands[..first], &yielded].concat()).ok()?;
    }
    if is_carried {
        module.set_operands(end, &results).ok()?;
    }
    Some(())
}
