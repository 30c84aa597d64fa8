//! Types.

use super::{Parser, share};
use crate::{AttrKind, Container, Dim, FloatKind, FunctionType, Result, Shaped, Signedness, Type, TypeKind};

fn integer_type(word: &str) -> Option<(&str, Signedness)> {
    let prefixes = [("i", Signedness::Signless), ("si", Signedness::Signed), ("ui", Signedness::Unsigned)];
    let (digits, signedness) = prefixes.into_iter().find_map(|(p, sign)| Some((word.strip_prefix(p)?, sign)))?;
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some((digits, signedness))
}

impl Parser<'_> {
    pub(crate) fn at_type(&self) -> bool {
        let is_keyword = |word| {
            matches!(word, "index" | "none" | "complex" | "tuple" | "vector" | "tensor" | "memref")
                || integer_type(word).is_some()
                || FloatKind::from_name(word).is_some()
        };
        self.at("!") || self.at("(") || self.peek_word().is_some_and(is_keyword)
    }

    pub(crate) fn ty(&mut self) -> Result<Type> {
        self.nested(|p| match p.peek() {
            Some(b'(') => {
                let function = Type::new(TypeKind::Function(p.function_type()?))?;
                Ok(share(&mut p.types, function))
            }
            Some(b'!') => p.dialect_type(),
            _ => p.builtin_type(),
        })
    }

    fn builtin_type(&mut self) -> Result<Type> {
        let before = self.rest;
        let kind = match self.word().map_err(|_| self.expected("a type"))? {
            "index" => return Ok(Type::index()),
            "f32" => return Ok(Type::f32()),
            "i32" => return Ok(Type::i32()),
            "i64" => return Ok(Type::i64()),
            "i1" => return Ok(Type::i1()),
            "none" => return Ok(Type::none()),
            "vector" => TypeKind::Shaped(self.shaped(Container::Vector)?),
            "tensor" => TypeKind::Shaped(self.shaped(Container::Tensor)?),
            "memref" => TypeKind::Shaped(self.shaped(Container::MemRef)?),
            "tuple" => TypeKind::Tuple(self.list(["<", ">"], Self::ty)?),
            "complex" => TypeKind::Complex(self.angled(Self::ty)?),
            word => match (integer_type(word), FloatKind::from_name(word)) {
                (Some((digits, signedness)), _) => {
                    let width = digits.parse().map_err(|_| crate::Error::new("invalid integer width"))?;
                    TypeKind::Integer(width, signedness)
                }
                (_, Some(kind)) => TypeKind::Float(kind),
                _ => {
                    self.rest = before;
                    return Err(self.expected("a type"));
                }
            },
        };
        Ok(share(&mut self.types, Type::new(kind)?))
    }

    pub(super) fn angled<T>(&mut self, inside: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("<")?;
        let value = inside(self)?;
        self.expect(">")?;
        Ok(value)
    }

    /// `(inputs) -> results`, or an alias of such a type.
    pub(crate) fn function_type(&mut self) -> Result<FunctionType> {
        if !self.at("(") {
            let error = self.expected("a function type");
            return self.ty()?.as_function().cloned().ok_or(error);
        }
        let inputs = self.list(["(", ")"], Self::ty)?;
        self.expect("->")?;
        Ok(FunctionType { inputs, results: self.result_types()? })
    }

    /// One type, or any number in parentheses.
    pub(crate) fn result_types(&mut self) -> Result<Vec<Type>> {
        if self.at("(") { self.list(["(", ")"], Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    /// `-> types`, if there is an arrow.
    pub(crate) fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if self.eat("->") { self.result_types() } else { Ok(Vec::new()) }
    }

    pub(crate) fn colon_type(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.ty()
    }

    pub(crate) fn types(&mut self) -> Result<Vec<Type>> {
        self.commas(Self::ty)
    }

    fn times(&mut self) -> Result<()> {
        let rest = self.rest.strip_prefix('x').ok_or_else(|| self.expected("'x' in dimension list"))?;
        self.resume(rest);
        Ok(())
    }

    fn dimensions(&mut self, scalable: &mut Vec<usize>) -> Result<Option<Vec<Dim>>> {
        if self.eat("*") {
            return self.times().map(|()| None);
        }
        let mut shape = Vec::new();
        loop {
            if self.eat("?") {
                shape.push(None);
            } else if self.eat("[") {
                scalable.push(shape.len());
                shape.push(Some(self.decimal()?));
                self.expect("]")?;
            } else if self.peek().is_some_and(|byte| byte.is_ascii_digit()) {
                shape.push(Some(self.decimal()?));
            } else {
                return Ok(Some(shape));
            }
            self.times()?;
        }
    }

    fn shaped(&mut self, container: Container) -> Result<Shaped> {
        self.expect("<")?;
        let mut scalable = Vec::new();
        let shape = self.dimensions(&mut scalable)?;
        let mut shaped = Shaped { scalable, ..Shaped::new(container, shape, self.ty()?) };
        if self.eat(",") {
            self.shaped_attributes(&mut shaped)?;
        }
        self.expect(">")?;
        Ok(shaped)
    }

    fn shaped_attributes(&mut self, shaped: &mut Shaped) -> Result<()> {
        let first = self.attribute()?;
        if shaped.container != Container::MemRef {
            shaped.encoding = Some(first);
        } else if self.eat(",") {
            (shaped.layout, shaped.memory_space) = (Some(first), Some(self.attribute()?));
        } else if matches!(first.kind(), AttrKind::AffineMap(_) | AttrKind::Strided(_)) {
            shaped.layout = Some(first);
        } else {
            shaped.memory_space = Some(first);
        }
        Ok(())
    }
}
