//! Types.

use super::Printer;
use crate::values::Piece;
use crate::{Container, Dim, Opaque, Shaped, Signedness, Type, TypeKind};

impl Printer {
    pub(super) fn ty(&mut self, ty: &Type) {
        if !self.type_alias(ty) {
            self.type_in_full(ty);
        }
    }

    pub(super) fn type_in_full(&mut self, ty: &Type) {
        match ty.kind() {
            TypeKind::Integer(width, signedness) => {
                self.push(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.number(*width);
            }
            TypeKind::Index => self.push("index"),
            TypeKind::Float(kind) => self.push(kind.name()),
            TypeKind::None => self.push("none"),
            TypeKind::Complex(part) => self.list(["complex<", ">"], [part], Self::ty),
            TypeKind::Tuple(types) => self.list(["tuple<", ">"], types, Self::ty),
            TypeKind::Function(function) => self.function_type(&function.inputs, function.results.iter()),
            TypeKind::Shaped(shaped) => self.shaped(shaped),
            TypeKind::Opaque(opaque) => self.opaque(opaque),
        }
    }

    pub(super) fn function_type<'t>(
        &mut self,
        inputs: impl IntoIterator<Item = &'t Type>,
        results: impl Iterator<Item = &'t Type> + Clone,
    ) {
        self.list(["(", ") -> "], inputs, Self::ty);
        self.result_types(results);
    }

    pub(super) fn result_types<'t>(&mut self, types: impl Iterator<Item = &'t Type> + Clone) {
        let mut probe = types.clone();
        match (probe.next(), probe.next()) {
            (Some(only), None) if only.as_function().is_none() => self.ty(only),
            _ => self.list(["(", ")"], types, Self::ty),
        }
    }

    pub(super) fn dim(&mut self, dim: &Dim) {
        match dim {
            Some(size) => self.number(*size),
            None => self.push("?"),
        }
    }

    fn shaped(&mut self, shaped: &Shaped) {
        self.push(match shaped.container {
            Container::Vector => "vector<",
            Container::Tensor => "tensor<",
            Container::MemRef => "memref<",
        });
        if shaped.shape.is_none() {
            self.push("*x");
        }
        for (position, dim) in shaped.shape.iter().flatten().enumerate() {
            let scalable = shaped.scalable.binary_search(&position).is_ok();
            self.list(if scalable { ["[", "]x"] } else { ["", "x"] }, [dim], Self::dim);
        }
        self.ty(&shaped.element);
        for attribute in [&shaped.encoding, &shaped.layout, &shaped.memory_space].into_iter().flatten() {
            self.push(", ");
            self.element(attribute);
        }
        self.push(">");
    }

    pub(super) fn opaque(&mut self, opaque: &Opaque) {
        self.push(opaque.name());
        let Some(body) = &opaque.body else { return };
        self.push("<");
        for piece in body {
            match piece {
                Piece::Text(text) => self.push(text),
                Piece::Type(ty) => self.ty(ty),
                Piece::Attribute(attribute) => self.attribute(attribute),
            }
        }
        self.push(">");
    }
}
