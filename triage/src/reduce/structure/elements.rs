//! Cuts a constant that lists its elements down to those that matter, together with its type.

use shakedown_fuzz::generic;
use shakedown_ir::{Attribute, DenseElements, Op, Shaped};

use super::Program;
use super::draft::Draft;
use super::types::retype;
use crate::reduce::edits::Edits;

/// A constant with no more elements is left to the edits of dimensions, which keep more of its shape.
const FEW: usize = 8;

pub(super) fn edits<'a>(program: &'a Program, edits: &mut Edits<'a, Program>) {
    let all = program.ops().flat_map(|op| generic::attributes(op).map(move |(name, value)| (op, name, value)));
    let listed = all.filter_map(|(op, name, value)| Some((op, name, value.as_dense()?)));
    for (position, (op, name, dense)) in listed.filter(|(.., dense)| !dense.is_splat()).enumerate() {
        let Some(shape) = shape(dense).filter(|_| dense.count() > FEW) else { continue };
        let last = shape.len() - 1;
        // Two that differ are the least that is no splat.
        edits.draft(program, (0, position), move |draft| {
            let first = dense.get(0)?;
            let other = dense.iter().position(|element| element != first)?;
            let pair: Vec<_> = (0..=last).map(|dimension| if dimension == last { 2 } else { 1 }).collect();
            keep(draft, op, name, &pair, [0, other].into_iter())
        });
        for (dimension, &size) in shape.iter().enumerate().filter(|(_, size)| **size > 1) {
            let (stride, mut halved) = (shape[dimension + 1..].iter().product::<usize>(), shape.clone());
            halved[dimension] = size.div_ceil(2);
            for half in [0..size.div_ceil(2), size / 2..size] {
                let halved = halved.clone();
                edits.draft(program, (1, position), move |draft| {
                    keep(draft, op, name, &halved, (0..dense.count()).filter(|at| half.contains(&(at / stride % size))))
                });
            }
        }
    }
}

fn shape(dense: &DenseElements) -> Option<Vec<usize>> {
    dense.ty().shape()?.iter().map(|&size| usize::try_from(size?).ok()).collect()
}

/// Leaves an attribute the elements at `positions`. Whatever had its shape gets the new one.
fn keep(
    draft: &mut Draft<'_>,
    op: Op<'_>,
    name: &str,
    shape: &[usize],
    positions: impl Iterator<Item = usize>,
) -> Option<()> {
    let dense = op.attr(name)?.as_dense()?;
    let shape: Vec<_> = shape.iter().map(|&size| i64::try_from(size).ok()).collect();
    let mut reshape = |ty: &shakedown_ir::Type| {
        let shaped = ty.as_shaped().filter(|_| ty.shape() == dense.ty().shape())?;
        Shaped { shape: Some(shape.clone()), ..shaped.clone() }.into_type().ok()
    };
    let elements = positions.map(|position| dense.get(position)).collect::<Option<Vec<_>>>()?;
    let kept = Attribute::dense(reshape(dense.ty())?, &elements).ok()?;
    retype(draft, &mut reshape)?;
    draft.module.set_attr(op.id(), name, kept).ok()
}

#[cfg(test)]
mod tests {
    use shakedown_ir::Module;

    use crate::reduce::in_process::reduce_counted;

    /// The elements that are left of a constant of 6,000, which are zero but for two.
    fn left(is_needed: impl Fn(&[i64]) -> bool + Sync) -> Vec<i64> {
        let byte = |position| if let 4321 | 4322 = position { position - 4250 } else { 0 };
        let digits: String = (0..6000).map(|position| format!("{:02x}", byte(position))).collect();
        let ty = "tensor<60x100xi8>";
        let input =
            format!("func.func @f() -> {ty} {{ %c = arith.constant dense<\"0x{digits}\"> : {ty} return %c : {ty} }}");
        let elements = |text: &str| {
            let module = Module::parse(text).ok().filter(|module| module.verify().is_ok())?;
            let dense = module.walk().find_map(|op| op.attr("value")?.as_dense())?;
            dense.iter().map(|element| element.as_i64()).collect::<Option<Vec<_>>>()
        };
        let is_interesting = |text: &str| elements(text).is_some_and(|elements| is_needed(&elements));
        elements(&reduce_counted(&input, &is_interesting, true, 1).unwrap().0).unwrap()
    }

    #[test]
    fn a_constant_in_hexadecimal_keeps_only_the_elements_that_matter() {
        assert_eq!(left(|elements| elements.iter().any(|&element| element != elements[0])).len(), 2);
        let kept = left(|elements| elements.contains(&71) && elements.contains(&72));
        assert!(kept.len() <= super::FEW, "{kept:?}");
    }
}
