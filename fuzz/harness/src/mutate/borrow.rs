//! Takes an attribute from a like op of another program, which reaches a dialect's enums and optional attributes.

use shakedown_ir::{Dictionary, Op};

use super::edit::{Edit, pick};
use crate::generic::is_structural;

pub(super) fn apply(edit: &mut Edit<'_>) -> Option<()> {
    let op = edit.module.op(edit.op).ok()?;
    let (mut properties, mut attributes) = (op.properties().clone(), op.attributes().clone());
    let is_property = edit.rng.u8(..4) > 0;
    let offered =
        |other: Op<'_>| -> Dictionary { if is_property { other.properties() } else { other.attributes() }.clone() };
    let offers = edit.donor.walk().flat_map(|other| {
        let fits = |name: &str| !is_structural(name) && (other.name() == op.name() || op.attr(name).is_some());
        let entries = offered(other).entries().to_vec();
        entries.into_iter().filter(|(name, value)| fits(name) && op.attr(name) != Some(value)).collect::<Vec<_>>()
    });
    let (name, value) = pick(edit.rng, offers)?;
    let dictionary = if is_property { &mut properties } else { &mut attributes };
    *dictionary = dictionary.with(&name, value);
    edit.module.set_dictionaries(edit.op, properties, attributes).ok()
}
