//! An attempt at a program for one op: the op, what is around it, and the symbol that it refers to.

use shakedown_ir::{Attribute, BlockId, Mapping, Module, NewOp, Op, OpId, Position, Result, Type};

use super::guess::SYMBOL;
use super::sketch::{Side, Sketch, Sources};
use super::vocabulary::Specimen;

#[derive(Clone)]
pub(super) enum Place {
    /// A function whose arguments are the operands.
    Function,
    Module,
    /// That region of another op.
    Inside(Specimen, usize),
}

#[derive(Clone)]
pub(super) struct Draft {
    pub(super) op: Sketch,
    pub(super) place: Place,
    /// It takes the place of its block's terminator.
    pub(super) is_last: bool,
    /// What references lead to. Without one it is a function.
    pub(super) symbol: Option<Specimen>,
}

impl Draft {
    /// `None` if the op needs a parent for which there is no program yet.
    pub(super) fn new(name: &str, from: &mut Sources<'_>) -> Option<Self> {
        let parents = from.declared.and_then(|declared| declared.ops.get(name)).map_or(&[][..], |op| &op.parents);
        let place = match parents {
            [] => None,
            _ => Some(Place::inside_one_of(parents.iter().map(String::as_str), from)?),
        };
        let op = Sketch::new(name, &place.as_ref().map(Place::types).unwrap_or_default(), from);
        let place = place.unwrap_or(if op.has_trait("SymbolOpInterface") { Place::Module } else { Place::Function });
        Some(Self { is_last: op.has_trait("IsTerminator"), op, place, symbol: None })
    }

    pub(super) fn refers_to_symbol(&self) -> bool {
        let mut refers = false;
        self.op.attributes.entries().iter().for_each(|(_, value)| value.for_each_symbol(&mut |_| refers = true));
        refers
    }

    pub(super) fn module(&self) -> Result<Module> {
        let (mut module, block) = self.surroundings()?;
        let arguments = module.block(block)?.argument_ids().to_vec();
        let end = module.block(block)?.last().filter(|last| last.result_count() == 0).map(Op::id);
        let op = self.op.build(&mut module, end.map_or(Position::End(block), Position::Before), &arguments)?;
        match end {
            Some(end) if self.op.successors > 0 => {
                let next = module.split_block(end)?;
                module.set_successors(op, &vec![next; self.op.successors])?;
            }
            Some(end) if self.is_last => module.erase_op(end)?,
            Some(end) if matches!(self.place, Place::Function) => return_results(&mut module, op, end)?,
            _ => {}
        }
        if self.refers_to_symbol() {
            let start = Position::Start(module.body()?);
            let symbol = match &self.symbol {
                Some((other, op)) => module.import_op(other.op(*op)?, start, &mut Mapping::default())?,
                None => {
                    module.insert(start, function(&[], &[])?.attr("sym_visibility", Attribute::string("private")))?
                }
            };
            module.set_attr(symbol, "sym_name", Attribute::string(SYMBOL))?;
        }
        Ok(module)
    }

    /// The program without the op, and the block that it belongs in.
    fn surroundings(&self) -> Result<(Module, BlockId)> {
        let mut module = Module::new();
        let block = match &self.place {
            Place::Module => module.body()?,
            Place::Function => {
                let inputs = self.op.types(Side::Operands);
                let function = module.insert(Position::End(module.body()?), function(&inputs, &[])?)?;
                let block = module.add_body(function, 0, inputs)?;
                module.insert(Position::End(block), NewOp::new("func.return"))?;
                block
            }
            Place::Inside((host, parent), region) => {
                module = Module::clone(host);
                match module.op(*parent)?.region(*region)?.entry() {
                    Some(entry) => entry.id(),
                    None => module.add_body(*parent, *region, [])?,
                }
            }
        };
        Ok((module, block))
    }
}

impl Place {
    pub(super) fn inside_one_of<'n>(names: impl Iterator<Item = &'n str>, from: &mut Sources<'_>) -> Option<Self> {
        let place = |name| match name {
            "builtin.module" => Some(Self::Module),
            "func.func" => Some(Self::Function),
            _ => Self::inside(from.vocabulary.specimen(name)?, from),
        };
        let places = Vec::from_iter(names.filter_map(place));
        from.rng.choice(places)
    }

    pub(super) fn inside((host, parent): Specimen, from: &mut Sources<'_>) -> Option<Self> {
        let region = from.rng.choice(0..host.op(parent).ok()?.region_count())?;
        Some(Self::Inside((host, parent), region))
    }

    /// Those that an op there is likely to need.
    pub(super) fn types(&self) -> Vec<Type> {
        let Self::Inside((host, parent), region) = self else { return Vec::new() };
        let Ok(parent) = host.op(*parent) else { return Vec::new() };
        let arguments = parent.body(*region).into_iter().flat_map(|block| block.argument_types());
        parent.result_types().chain(arguments).cloned().collect()
    }
}

fn signature(inputs: &[Type], results: &[Type]) -> Result<Attribute> {
    Attribute::of_type(Type::function(inputs.to_vec(), results.to_vec())?)
}

fn function(inputs: &[Type], results: &[Type]) -> Result<NewOp> {
    Ok(NewOp::new("func.func")
        .attr("sym_name", Attribute::string("f"))
        .attr("function_type", signature(inputs, results)?))
}

/// Otherwise most passes would only erase the op.
fn return_results(module: &mut Module, op: OpId, end: OpId) -> Result<()> {
    let view = module.op(op)?;
    let types = [Vec::from_iter(view.operand_types().cloned()), Vec::from_iter(view.result_types().cloned())];
    let (results, function) = (view.result_ids().to_vec(), view.parent().map(Op::id));
    module.set_operands(end, &results)?;
    function.into_iter().try_for_each(|it| module.set_attr(it, "function_type", signature(&types[0], &types[1])?))
}
