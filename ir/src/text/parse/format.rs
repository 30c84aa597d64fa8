//! Reads custom syntax by an op's format.

use super::{OpParser, Parser};
use crate::declare::format::{Element, Typed};
use crate::declare::{Arity, AttrRule};
use crate::{Attribute, Result, Type};

impl OpParser<'_, '_> {
    pub(super) fn elements(&mut self, elements: &[Element]) -> Result<()> {
        for element in elements {
            // Regions and directives recurse, so they stay out of the large frame below.
            match element {
                Element::Custom(parse, _) => parse(self)?,
                Element::Region(_) => drop(self.region(&[])?),
                Element::Optional { elements, .. } if self.starts(elements)? => self.elements(elements)?,
                _ => self.flat_element(element)?,
            }
        }
        Ok(())
    }

    fn flat_element(&mut self, element: &Element) -> Result<()> {
        match element {
            Element::Literal(" ") | Element::Custom(..) | Element::Region(_) | Element::Optional { .. } => Ok(()),
            Element::Literal(token) => self.expect(token),
            Element::Operands(name) => match self.group(name)?.arity {
                Arity::Optional if !self.at_operand() => Ok(()),
                Arity::One | Arity::Optional => self.operand_of(name),
                Arity::Many => self.operands().and_then(|operands| self.add_operands(name, operands)),
            },
            Element::Attribute(name) => self.attr_of(name),
            Element::Successor(_) => self.successor(),
            Element::Types(typed) => {
                let arity = if let Typed::Group(name) = typed { self.group(name)?.arity } else { Arity::Many };
                let types = match arity {
                    Arity::Optional | Arity::Many if !self.at_type() => Vec::new(),
                    Arity::One | Arity::Optional => vec![self.ty()?],
                    Arity::Many => self.types()?,
                };
                self.set_types(*typed, types)
            }
            Element::FunctionalType(inputs, results) => {
                let ty = self.function_type()?;
                self.set_types(*inputs, ty.inputs)?;
                self.set_types(*results, ty.results)
            }
            Element::Indices { group, attribute } => self.indices(["[", "]"], group, attribute).map(drop),
            Element::AttrDict { keyword: true, .. } => self.attr_dict_with_keyword(),
            Element::AttrDict { keyword: false, .. } => self.attr_dict(),
        }
    }

    fn set_types(&mut self, typed: Typed, types: Vec<Type>) -> Result<()> {
        match typed {
            Typed::Group(name) => self.add_types(name, types),
            Typed::Operands => self.set_operand_types(types),
            Typed::Results => self.set_result_types(types),
        }
    }

    /// Whether an optional group comes next.
    fn starts(&self, elements: &[Element]) -> Result<bool> {
        Ok(match elements.iter().find(|element| !matches!(element, Element::Literal(" "))) {
            Some(Element::Literal(token)) => self.at(token),
            Some(Element::Operands(_)) => self.at_operand(),
            Some(Element::Attribute(name)) => self.at_spelled(self.rule_of(name)?),
            Some(Element::Region(_)) => self.at("{"),
            Some(Element::Types(_)) => self.at_type(),
            Some(Element::Indices { .. }) => self.at("["),
            _ => false,
        })
    }
}

impl Parser<'_> {
    fn at_spelled(&self, rule: AttrRule) -> bool {
        match rule {
            AttrRule::SymbolName | AttrRule::FlatSymbol | AttrRule::Symbol => self.at("@"),
            AttrRule::String => self.at("\""),
            AttrRule::Int(_) => self.at_number(),
            AttrRule::Bool => self.at("true") || self.at("false"),
            AttrRule::Array | AttrRule::I64Array | AttrRule::I32Array | AttrRule::BoolArray => self.at("["),
            AttrRule::Bracketed { .. } | AttrRule::Flags { .. } => self.at("<"),
            AttrRule::Type | AttrRule::FunctionType => self.at_type(),
            _ => rule.cases().iter().any(|case| self.at(case)),
        }
    }

    fn case(&mut self, rule: AttrRule) -> Result<Attribute> {
        let error = self.expected(&format!("one of {}", rule.cases().join(", ")));
        self.word_or_string().ok().and_then(|word| rule.case(&word)).ok_or(error)
    }

    fn bare_array(&mut self, ty: Type) -> Result<Attribute> {
        let values = self.list(["[", "]"], |p| p.number_of(&ty))?;
        Self::array_of(ty, &values)
    }

    /// An attribute as custom syntax spells one of this rule.
    pub(crate) fn spelled(&mut self, rule: AttrRule) -> Result<Attribute> {
        match rule {
            AttrRule::Unit => Ok(Attribute::unit()),
            _ if self.at("#") && !matches!(rule, AttrRule::Any | AttrRule::Typed) => self.untyped_attribute(),
            AttrRule::Int(elements) => match elements.only() {
                Some(ty) => self.number_of(&ty),
                None => self.attribute(),
            },
            AttrRule::String => Ok(Attribute::string(&self.string()?)),
            AttrRule::SymbolName => Ok(Attribute::string(&self.symbol_name()?)),
            AttrRule::I64Array if self.at("[") => self.bare_array(Type::i64()),
            AttrRule::I32Array if self.at("[") => self.bare_array(Type::i32()),
            AttrRule::BoolArray if self.at("[") => self.bare_array(Type::i1()),
            AttrRule::I64Cases(_) | AttrRule::I32Cases(_) | AttrRule::Keyword { .. } => self.case(rule),
            AttrRule::Bracketed { .. } => self.angled(|p| p.case(rule)),
            AttrRule::Flags { name, .. } => {
                Ok(Attribute::dialect(name, self.angled(|p| p.commas(Self::word))?.join(", ")))
            }
            _ => self.attribute(),
        }
    }
}
