//! One op of a foreign dialect as a function of its own, so that a route lowers it with nothing to fold it into.

use shakedown_fuzz::generic::{inputs, is_constant};
use shakedown_ir::{AttrKind, Attribute, BlockId, Mapping, Module, NewOp, Op, Position, Type, Value, ValueId};

use crate::project::routes::dialect_of;

pub(super) const UNIT: &str = "unit";
const MOST_OPS: usize = 200;

/// The name and the value of the attribute that holds a constant's numbers.
pub(super) fn numbers_of(op: Op<'_>) -> Option<(&str, &Attribute)> {
    let is_numeric =
        |it: &Attribute| matches!(it.kind(), AttrKind::Integer(_) | AttrKind::Float(_) | AttrKind::Dense(_));
    let mut entries = op.properties().entries().iter().chain(op.attributes().entries());
    entries.find(|(_, value)| is_constant(op) && is_numeric(value)).map(|(name, value)| (&**name, value))
}

/// Which constant operands become arguments. A route may need to know one, such as an axis.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifted {
    /// Those of built-in types, and those with many elements.
    Data,
    All,
    None,
}

pub(super) struct Outlined {
    pub(super) module: Module,
    /// The values that the function's arguments stand for.
    pub(super) inputs: Vec<ValueId>,
}

/// A module with the attributes of `like`, and a function that has no ops yet.
fn with_function(like: Option<Op<'_>>) -> Option<(Module, BlockId)> {
    let mut module = Module::new();
    let attributes = like.map(|root| root.attributes().without("sym_name")).unwrap_or_default();
    module.set_dictionaries(module.root(), Default::default(), attributes).ok()?;
    let function = NewOp::new("func.func").attr("sym_name", Attribute::string(UNIT));
    let function = module.insert(Position::End(module.body().ok()?), function).ok()?;
    let body = module.add_body(function, 0, []).ok()?;
    Some((module, body))
}

fn returning(mut module: Module, body: BlockId, results: Vec<ValueId>) -> Option<Module> {
    let end = module.insert(Position::End(body), NewOp::new("func.return").group(results)).ok()?;
    let (block, end) = (module.block(body).ok()?, module.op(end).ok()?);
    let ty = Type::function(block.argument_types().cloned().collect(), end.operand_types().cloned().collect()).ok()?;
    module.set_attr(block.parent()?.id(), "function_type", Attribute::of_type(ty).ok()?).ok()?;
    Some(module)
}

/// The function that returns its argument. What a route makes of it tells how values of the type are held.
pub(super) fn identity(ty: &Type) -> Option<Module> {
    let (mut module, body) = with_function(None)?;
    let argument = module.add_argument(body, ty.clone()).ok()?;
    returning(module, body, vec![argument])
}

/// An operand whose type `is_data` is an argument. Any other, such as a list, is made inside as it is in the program.
pub(super) fn outline(op: Op<'_>, lifted: Lifted, is_data: &dyn Fn(&Type) -> bool) -> Option<Outlined> {
    let (module, body) = with_function(op.ancestors().last())?;
    let mut outliner = Outliner { outlined: Outlined { module, inputs: Vec::new() }, body, is_data };
    let results = outliner.copy(op, lifted)?;
    let Outlined { module, inputs } = outliner.outlined;
    Some(Outlined { module: returning(module, body, results)?, inputs })
}

struct Outliner<'a> {
    outlined: Outlined,
    body: BlockId,
    is_data: &'a dyn Fn(&Type) -> bool,
}

impl Outliner<'_> {
    fn copy(&mut self, op: Op<'_>, lifted: Lifted) -> Option<Vec<ValueId>> {
        let (mut mapping, mut operands) = (Mapping::default(), Vec::new());
        // Each use gets a value of its own, since an op may fold where two operands are the same.
        for value in inputs(op) {
            let own = self.provide(value, lifted)?;
            mapping.values.insert(value.id(), own);
            operands.push(own);
        }
        let module = &mut self.outlined.module;
        let copy = module.import_op(op, Position::End(self.body), &mut mapping).ok()?;
        module.set_operands(copy, operands.get(..op.operand_count())?).ok()?;
        Some(module.op(copy).ok()?.result_ids().to_vec())
    }

    fn provide(&mut self, value: Value<'_>, lifted: Lifted) -> Option<ValueId> {
        let is_kept = |constant: Op<'_>| match lifted {
            Lifted::Data => {
                dialect_of(value.ty()).is_some() && numbers_of(constant).is_none_or(|(_, it)| it.as_dense().is_none())
            }
            Lifted::All => false,
            Lifted::None => true,
        };
        if (self.is_data)(value.ty()) && !value.defining_op().is_some_and(|op| is_constant(op) && is_kept(op)) {
            self.outlined.inputs.push(value.id());
            return self.outlined.module.add_argument(self.body, value.ty().clone()).ok();
        }
        // Each use gets a copy, so a long chain of these would double with every link.
        let has_room = self.outlined.module.op_count() < MOST_OPS;
        let producer = value.defining_op().filter(|op| has_room && op.region_count() == 0)?;
        self.copy(producer, if lifted == Lifted::All { Lifted::Data } else { lifted })?.get(value.index()).copied()
    }
}
