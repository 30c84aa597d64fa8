//! Ever larger programs that end in a given one.

use lazy_regex::regex;
use regex::Captures;
use rustc_hash::FxHashMap;
use shakedown_ir::{Attribute, Module, NewOp, Op, OpId, Position, PrintOptions, Type, ValueId};

use super::is_repeatable;
use crate::generic::visible;

const LEAST_REPEATS: usize = 4;
/// A smaller number is no size that could cost much.
const LEAST_SIZE: usize = 256;

/// Its programs are numbered from 0 to [`Self::last`].
pub struct Series(Members);

enum Members {
    /// Program `n` has the first `n` of these ops.
    Repeats(Box<Module>, Vec<OpId>),
    /// Each program has twice the number of the one before, wherever this one stands.
    Sizes(String, usize),
}

impl Series {
    /// One for each way in which the module is large.
    pub fn of(module: &Module) -> Vec<Self> {
        let mut groups: FxHashMap<&str, Vec<OpId>> = FxHashMap::default();
        module.walk().filter(|&op| is_repeatable(op)).for_each(|op| groups.entry(op.name()).or_default().push(op.id()));
        let is_repeat = |op: &Op<'_>| {
            groups.get(op.name()).is_some_and(|ops| ops.len() >= LEAST_REPEATS && ops[1..].contains(&op.id()))
        };
        let mut repeats: Vec<_> = module.walk().filter(is_repeat).map(Op::id).enumerate().collect();
        // Multiples of the golden ratio spread evenly, so each program is a thinner copy of the whole.
        repeats.sort_by_key(|&(position, _)| (position as u32).wrapping_mul(0x9e37_79b9));
        let repeats: Vec<_> = repeats.into_iter().map(|(_, op)| op).collect();
        let text = module.print(PrintOptions::GENERIC);
        let extents = regex!(r"([0-9]+)x|[\[,]([0-9]+)[\],]|([0-9]+) : index").captures_iter(&text);
        let size = extents.filter_map(|found| found.iter().skip(1).flatten().next()?.as_str().parse().ok()).max();
        let sizes = size.filter(|&size| size >= LEAST_SIZE).map(|size| Members::Sizes(text.clone(), size));
        let repeats = (!repeats.is_empty()).then(|| Members::Repeats(Box::new(module.clone()), repeats));
        repeats.into_iter().chain(sizes).map(Self).collect()
    }

    /// The number of the given program.
    pub fn last(&self) -> usize {
        match &self.0 {
            Members::Repeats(_, ops) => ops.len(),
            Members::Sizes(_, size) => size.ilog2() as usize - 1,
        }
    }

    /// What [`Self::size`] counts.
    pub fn measure(&self) -> &'static str {
        if self.grows_text() { "number of repeated ops" } else { "largest size" }
    }

    /// Whether a larger program is longer.
    pub fn grows_text(&self) -> bool {
        matches!(self.0, Members::Repeats(..))
    }

    /// How large a program is.
    pub fn size(&self, number: usize) -> usize {
        match &self.0 {
            Members::Repeats(..) => number + 1,
            Members::Sizes(_, size) => size >> (self.last() - number),
        }
    }

    /// In generic form.
    pub fn program(&self, number: usize) -> String {
        match &self.0 {
            Members::Repeats(module, ops) => {
                let mut module = Module::clone(module);
                // One that cannot go stays in all programs alike.
                ops[number..].iter().for_each(|&op| _ = dissolve(&mut module, op));
                module.print(PrintOptions::GENERIC)
            }
            Members::Sizes(text, size) => {
                let (old, new) = (size.to_string(), self.size(number).to_string());
                let scaled =
                    |found: &Captures<'_>| format!("{}{}", &found[1], if found[2] == old { &new } else { &found[2] });
                regex!(r"([<x\[, ])([0-9]+)").replace_all(text, scaled).into_owned()
            }
        }
    }
}

/// Takes an op out. One in a nest of its like leaves its body behind, and any other passes on an earlier value.
fn dissolve(module: &mut Module, id: OpId) -> Option<()> {
    let op = module.op(id).ok()?;
    let is_alike = |other: Op<'_>| other != op && other.name() == op.name();
    let body = op.region(0).ok().and_then(|region| region.single_block());
    let body = body.filter(|_| op.ancestors().any(is_alike) || op.walk().any(is_alike));
    let Some((body, end)) = body.and_then(|body| Some((body, body.last()?))) else {
        let values = op.result_types().map(|ty| earlier_value(op, ty)).collect::<Option<Vec<_>>>();
        return if let Some(values) = values { module.replace_op(id, &values).ok() } else { module.erase_op(id).ok() };
    };
    op.result_types().eq(end.operand_types()).then_some(())?;
    let arguments: Vec<_> = body.argument_types().map(|ty| (ty.clone(), earlier_value(op, ty))).collect();
    let (body, end) = (body.id(), end.id());
    let mut values = Vec::new();
    for (ty, value) in arguments {
        let zero = NewOp::new("arith.constant").attr("value", Attribute::index(0)).result(Type::index());
        values.push(match value {
            None if ty == Type::index() => module.insert_value(Position::Before(id), zero).ok()?,
            value => value?,
        });
    }
    module.inline_block(body, Position::Before(id), &values).ok()?;
    let yielded = module.op(end).ok()?.operand_ids();
    module.erase_op(end).and_then(|()| module.replace_op(id, &yielded)).ok()
}

/// An operand of this type, or else another value that the op may use.
fn earlier_value(op: Op<'_>, ty: &Type) -> Option<ValueId> {
    op.operands().chain(visible(op)).find(|value| value.ty() == ty).map(|value| value.id())
}
