//! The language of custom syntax, after MLIR's assembly formats.
//!
//! | Element | Meaning |
//! |---|---|
//! | `` `text` `` | A keyword or punctuation; `` ` ` `` forces a space |
//! | `$name` | An operand group, attribute, region or successor |
//! | `type(X)` | The types of `$group`, `operands` or `results`. Types that the rules imply may be left out |
//! | `functional-type(X, X)` | `(types) -> types` |
//! | `indices($group, $attr)` | `[%a, 4]`: an `i64` array, whose dynamic entries are the operands |
//! | `attr-dict`, `attr-dict-with-keyword` | The attributes that no element names |
//! | `(... X^ ...)?` | Printed if `X` is present, and read if the first element is |
//! | `custom<name>` | A directive of the op. Attributes that it prints are listed: `custom<name>($a, $b)` |

use super::{OpDef, ParseFn, PrintFn};
use crate::error::{bail, ensure};
use crate::{Error, Result};

/// Whose types an element stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Typed {
    Group(&'static str),
    Operands,
    Results,
}

#[derive(Clone, Debug)]
pub(crate) enum Element {
    Literal(&'static str),
    Operands(&'static str),
    Attribute(&'static str),
    /// By position.
    Region(usize),
    Successor(usize),
    Types(Typed),
    FunctionalType(Typed, Typed),
    Indices {
        group: &'static str,
        attribute: &'static str,
    },
    AttrDict {
        keyword: bool,
        elided: Vec<&'static str>,
    },
    Optional {
        elements: Vec<Element>,
        anchor: Box<Element>,
    },
    Custom(ParseFn, PrintFn),
}

struct Compiler<'d> {
    def: &'d OpDef,
    rest: &'static str,
    named_attributes: Vec<&'static str>,
}

pub(super) fn compile(def: &OpDef, format: &'static str) -> Result<Vec<Element>> {
    let mut compiler = Compiler { def, rest: format, named_attributes: Vec::new() };
    let mut elements = Vec::new();
    while !compiler.rest.trim().is_empty() {
        let element = compiler.element();
        elements.push(element.map_err(|error| Error::new(format!("in the format of '{}': {error}", def.name)))?);
    }
    for element in &mut elements {
        if let Element::AttrDict { elided, .. } = element {
            elided.clone_from(&compiler.named_attributes);
        }
    }
    Ok(elements)
}

impl Compiler<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.eat(token), "expected '{token}' at '{}'", self.rest);
        Ok(())
    }

    fn until(&mut self, end: char) -> Result<&'static str> {
        let Some((text, rest)) = self.rest.split_once(end) else { bail!("expected '{end}' after '{}'", self.rest) };
        self.rest = rest;
        Ok(text)
    }

    fn variable(&mut self) -> Result<&'static str> {
        self.expect("$")?;
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let Some(name) = self.rest.strip_suffix(rest) else { bail!("expected a name") };
        self.rest = rest;
        if self.def.attribute(name).is_some() {
            self.named_attributes.push(name);
        }
        Ok(name)
    }

    fn typed(&mut self, then: &str) -> Result<Typed> {
        let typed = if self.eat("operands") {
            Typed::Operands
        } else if self.eat("results") {
            Typed::Results
        } else {
            let name = self.variable()?;
            let known = self.def.operand_position(name).or(self.def.result_position(name)).is_some();
            ensure!(known, "'{name}' has no type");
            Typed::Group(name)
        };
        self.expect(then)?;
        Ok(typed)
    }

    fn element(&mut self) -> Result<Element> {
        if self.eat("`") {
            self.until('`').map(Element::Literal)
        } else if self.eat("type(") {
            self.typed(")").map(Element::Types)
        } else if self.eat("functional-type(") {
            Ok(Element::FunctionalType(self.typed(",")?, self.typed(")")?))
        } else if self.eat("indices(") {
            let group = self.variable()?;
            self.expect(",")?;
            let attribute = self.variable()?;
            self.expect(")")?;
            Ok(Element::Indices { group, attribute })
        } else if self.eat("attr-dict") {
            Ok(Element::AttrDict { keyword: self.eat("-with-keyword"), elided: Vec::new() })
        } else if self.eat("custom<") {
            self.custom()
        } else if self.eat("(") {
            self.optional()
        } else {
            let name = self.variable()?;
            self.resolve(name).ok_or_else(|| Error::new(format!("'{name}' is not declared")))
        }
    }

    fn resolve(&self, name: &'static str) -> Option<Element> {
        let def = self.def;
        (def.operand_position(name).map(|_| Element::Operands(name)))
            .or_else(|| def.attribute(name).map(|_| Element::Attribute(name)))
            .or_else(|| def.regions.iter().position(|region| region.name == name).map(Element::Region))
            .or_else(|| def.successors.iter().position(|successor| successor.name == name).map(Element::Successor))
    }

    fn custom(&mut self) -> Result<Element> {
        let name = self.until('>')?;
        if self.rest.starts_with('(') {
            while self.eat("(") || self.eat(",") {
                self.variable()?;
            }
            self.expect(")")?;
        }
        match self.def.directives.iter().find(|directive| directive.0 == name) {
            Some((_, parse, print)) => Ok(Element::Custom(*parse, *print)),
            None => bail!("there is no directive '{name}'"),
        }
    }

    fn optional(&mut self) -> Result<Element> {
        let (mut elements, mut anchor) = (Vec::new(), None);
        while !self.eat(")?") {
            let element = self.element()?;
            if self.eat("^") {
                anchor = Some(Box::new(element.clone()));
            }
            elements.push(element);
        }
        let Some(anchor) = anchor else { bail!("an optional group needs an anchor") };
        Ok(Element::Optional { elements, anchor })
    }
}
