//! Writes custom syntax by an op's format.

use super::OpPrinter;
use crate::declare::format::{Element, Typed};
use crate::{Attribute, Op, Result, Type};

fn types_of<'m>(op: Op<'m>, typed: Typed) -> Result<Vec<&'m Type>> {
    Ok(match typed {
        Typed::Group(name) => op.group(name)?.into_iter().map(|value| value.ty()).collect(),
        Typed::Operands => op.operand_types().collect(),
        Typed::Results => op.result_types().collect(),
    })
}

fn is_present(op: Op<'_>, anchor: &Element) -> Result<bool> {
    Ok(match anchor {
        Element::Operands(name) => !op.group_range(name)?.is_empty(),
        Element::Attribute(name) => op.significant_attrs().any(|(key, _)| **key == **name),
        Element::Region(position) => !op.region(*position)?.is_empty(),
        Element::Types(typed) => !types_of(op, *typed)?.is_empty(),
        Element::Indices { attribute, .. } => !op.attr_as(attribute, Attribute::as_int_array)?.is_empty(),
        _ => true,
    })
}

impl OpPrinter<'_, '_> {
    pub(super) fn elements(&mut self, elements: &[Element]) -> Result<()> {
        for element in elements {
            // Regions and directives recurse, so they stay out of the large frame below.
            match element {
                Element::Custom(_, print) => print(self)?,
                Element::Region(position) => self.region(*position).map(drop)?,
                Element::Optional { elements, anchor } if is_present(self.op(), anchor)? => self.elements(elements)?,
                _ => self.flat_element(element).map(drop)?,
            }
        }
        Ok(())
    }

    fn flat_element(&mut self, element: &Element) -> Result<&mut Self> {
        let op = self.op();
        Ok(match element {
            Element::Custom(..) | Element::Region(_) | Element::Optional { .. } => self,
            Element::Literal(token) => self.token(token),
            Element::Operands(name) => self.values(op.group(name)?),
            Element::Attribute(name) => self.attr_of(name)?,
            Element::Successor(at) => {
                self.block(op.successors().nth(*at).ok_or_else(|| op.error("lacks a successor"))?)
            }
            Element::Types(typed) => self.types(types_of(op, *typed)?),
            Element::FunctionalType(inputs, results) => {
                self.function_type(types_of(op, *inputs)?, types_of(op, *results)?.into_iter())
            }
            Element::Indices { group, attribute } => self.indices(["[", "]"], group, attribute)?,
            Element::AttrDict { keyword: true, elided } => self.attr_dict_with_keyword(elided),
            Element::AttrDict { keyword: false, elided } => self.attr_dict(elided),
        })
    }
}
