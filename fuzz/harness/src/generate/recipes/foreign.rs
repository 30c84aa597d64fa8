//! Ops of a dialect that nothing has registered. A pass must assume the worst of them.

use shakedown_ir::{Attribute, NewOp, Result};

use crate::generate::builder::{Body, Builder, Emit, op};
use crate::generate::constants;
use crate::generate::types::ARITHMETIC;

fn foreign(b: &mut Builder<'_>, name: &str) -> Result<NewOp> {
    let inputs = b.some(2, Builder::any_type)?;
    let new = op(name).group(b.values(&inputs)?).results(b.some(2, Builder::any_type)?);
    Ok(match attribute(b)? {
        Some(value) => new.attr("note", value),
        None => new,
    })
}

fn attribute(b: &mut Builder<'_>) -> Result<Option<Attribute>> {
    Ok(match b.pick.below(6) {
        1 if !b.table.functions.is_empty() => Some(Attribute::symbol(&b.pick.among(&b.table.functions).name)),
        2 | 3 if !b.table.nested.is_empty() => Some(b.pick.among(&b.table.nested).into()),
        4 => {
            let ty = b.element(ARITHMETIC)?;
            Some(constants::of_type(&mut b.pick, &ty)?)
        }
        5 => Some(b.pick.among(&["#foreign.mode<fast>", "[unit, \"a\\0Ab\"]", "{depth = 2 : i8}"]).parse()?),
        _ => None,
    })
}

pub(super) fn plain(b: &mut Builder<'_>) -> Result<()> {
    foreign(b, "foreign.op")?.add(b)
}

/// A region may be empty, and a lone block may lack a terminator.
pub(super) fn with_regions(b: &mut Builder<'_>) -> Result<()> {
    let count = 1 + b.pick.below(2);
    let holder = foreign(b, "foreign.regions")?.regions(count).start(b)?;
    for position in 0..count {
        if b.pick.one_in(5) {
            continue;
        }
        let (arguments, is_terminated) = (b.some(1, Builder::any_type)?, !b.pick.one_in(3));
        let body = if is_terminated { Body::Branching } else { Body::OneBlock };
        b.region((holder, position), body, arguments, |b, _| {
            b.place.hides_symbols = true;
            let visible = b.scope.len();
            b.statements()?;
            if is_terminated { b.terminate("foreign.yield", &b.unused_types(visible, 1)) } else { Ok(()) }
        })?;
    }
    b.finish(holder)
}
