//! An attempt at a program for one op: the op, what is around it, and the symbol that it refers to.

use shakedown_ir::{Attribute, Block, BlockId, Mapping, Module, NewOp, Op, Position, Type};

use super::guess::SYMBOL;
use super::sketch::{Side, Sketch, Sources};
use super::vocabulary::Specimen;
use crate::generic::{SYMBOL_NAME, mend_signatures, new_function};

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
        let is_top_level = op.has_trait("SymbolOpInterface") || from.vocabulary.names.lacks_func;
        let place = place.unwrap_or(if is_top_level { Place::Module } else { Place::Function });
        Some(Self { is_last: op.has_trait("IsTerminator"), op, place, symbol: None })
    }

    pub(super) fn refers_to_symbol(&self) -> bool {
        let mut refers = false;
        self.op.attributes.entries().iter().for_each(|(_, value)| value.for_each_symbol(&mut |_| refers = true));
        refers
    }

    pub(super) fn module(&self) -> Option<Module> {
        let (mut module, block) = self.surroundings()?;
        let view = module.block(block).ok()?;
        let (arguments, end) =
            (view.argument_ids().to_vec(), view.last().filter(|it| it.result_count() == 0).map(Op::id));
        let op = self.op.build(&mut module, end.map_or(Position::End(block), Position::Before), &arguments).ok()?;
        match end {
            Some(end) if self.op.successors > 0 => {
                let next = module.split_block(end).ok()?;
                module.set_successors(op, &vec![next; self.op.successors]).ok()?;
            }
            Some(end) if self.is_last => module.erase_op(end).ok()?,
            // Most passes would only erase an op whose results are not returned.
            Some(end) if matches!(self.place, Place::Function) => {
                let results = module.op(op).ok()?.result_ids().to_vec();
                module.set_operands(end, &results).ok()?;
                mend_signatures(&mut module);
            }
            _ => {}
        }
        if self.refers_to_symbol() {
            let (start, private) = (Position::Start(module.body().ok()?), Attribute::string("private"));
            let symbol = match &self.symbol {
                Some((other, op)) => module.import_op(other.op(*op).ok()?, start, &mut Mapping::default()),
                None => module.insert(start, new_function(SYMBOL, vec![], vec![])?.attr("sym_visibility", private)),
            };
            module.set_attr(symbol.ok()?, SYMBOL_NAME, Attribute::string(SYMBOL)).ok()?;
        }
        Some(module)
    }

    /// The program without the op, and the block that it belongs in.
    fn surroundings(&self) -> Option<(Module, BlockId)> {
        let mut module = Module::new();
        let block = match &self.place {
            Place::Module => module.body(),
            Place::Function => {
                let (inputs, end) = (self.op.types(Side::Operands), Position::End(module.body().ok()?));
                let function = module.insert(end, new_function("f", inputs.clone(), Vec::new())?).ok()?;
                let block = module.add_body(function, 0, inputs).ok()?;
                module.insert(Position::End(block), NewOp::new("func.return")).map(|_| block)
            }
            Place::Inside((host, parent), region) => {
                module = Module::clone(host);
                let entry = module.op(*parent).and_then(|op| op.body(*region)).map(Block::id);
                entry.or_else(|_| module.add_body(*parent, *region, []))
            }
        };
        Some((module, block.ok()?))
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
