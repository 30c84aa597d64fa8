//! Consistent replacement of types inside types and attributes.

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use crate::error::bail;
use crate::{AttrKind, Attribute, Float, Integer, Result, Type, TypeKind};

/// Gives the replacement of a type, or `None` to look inside it.
type Replace<'a> = &'a mut dyn FnMut(&Type) -> Option<Type>;

fn replace_all(types: &[Type], replace: Replace<'_>) -> Result<Vec<Type>> {
    types.iter().map(|ty| ty.replace_types(replace)).collect()
}

impl Type {
    /// Offers this type to `replace`, and if it declines, each type inside. The text of a dialect's type is kept.
    pub fn replace_types(&self, replace: Replace<'_>) -> Result<Type> {
        if let Some(replacement) = replace(self) {
            return Ok(replacement);
        }
        match self.kind() {
            TypeKind::Complex(part) => Type::new(TypeKind::Complex(part.replace_types(replace)?)),
            TypeKind::Tuple(types) => Type::new(TypeKind::Tuple(replace_all(types, replace)?)),
            TypeKind::Function(f) => {
                Type::function(replace_all(&f.inputs, replace)?, replace_all(&f.results, replace)?)
            }
            TypeKind::Shaped(shaped) => self.with_element(shaped.element.replace_types(replace)?),
            _ => Ok(self.clone()),
        }
    }
}

impl Attribute {
    /// Replaces the types inside as [`Type::replace_types`] does, and converts constants to their new type.
    pub fn replace_types(&self, replace: Replace<'_>) -> Result<Attribute> {
        match self.kind() {
            AttrKind::Type(ty) => Attribute::of_type(ty.replace_types(replace)?),
            AttrKind::Array(items) => {
                Attribute::array(items.iter().map(|item| item.replace_types(replace)).collect::<Result<_>>()?)
            }
            AttrKind::Dictionary(dictionary) => {
                let entries = dictionary.entries().iter().map(|(k, v)| Ok((k.clone(), v.replace_types(replace)?)));
                Attribute::new(AttrKind::Dictionary(entries.collect::<Result<_>>()?))
            }
            _ => match self.ty() {
                Some(ty) => self.convert(&ty.replace_types(replace)?),
                None => Ok(self.clone()),
            },
        }
    }

    /// The nearest constant of type `ty`: numbers wrap or round, and elements are cut off or repeated.
    pub fn convert(&self, ty: &Type) -> Result<Attribute> {
        /// Converting more elements than this gives a splat of the first.
        const MOST_ELEMENTS: usize = 4096;
        match (self.kind(), ty.kind()) {
            _ if self.ty().as_ref() == Some(ty) => Ok(self.clone()),
            (AttrKind::Opaque(opaque, _), _) => Attribute::new(AttrKind::Opaque(opaque.clone(), Some(ty.clone()))),
            (AttrKind::String(text, _), _) => Attribute::new(AttrKind::String(text.clone(), Some(ty.clone()))),
            (AttrKind::Dense(dense), TypeKind::Shaped(shaped)) if dense.count() > 0 => {
                let listed = !dense.is_splat() && shaped.scalable.is_empty();
                let count = shaped.element_count().filter(|count| listed && *count <= MOST_ELEMENTS).unwrap_or(1);
                let elements = (0..dense.count()).cycle().take(count).filter_map(|position| dense.get(position));
                let elements = elements.map(|element| element.convert(&shaped.element)).collect::<Result<Vec<_>>>()?;
                Attribute::dense(ty.clone(), &elements)
            }
            (AttrKind::Dense(dense), _) => dense.get(0).map_or_else(|| Attribute::number(0, ty), |e| e.convert(ty)),
            (_, TypeKind::Shaped(shaped)) => Attribute::dense(ty.clone(), &[self.convert(&shaped.element)?]),
            (AttrKind::Array(parts), TypeKind::Complex(part)) => {
                Attribute::array(parts.iter().map(|value| value.convert(part)).collect::<Result<_>>()?)
            }
            (AttrKind::Float(float), TypeKind::Float(kind)) => Ok(Float::from_f64(*kind, float.to_f64()).into()),
            (AttrKind::Float(float), _) => match BigInt::from_f64(float.to_f64()) {
                Some(value) => Integer::new(value, ty.clone()).map(Attribute::from),
                None => Attribute::number(0, ty),
            },
            (AttrKind::Integer(integer), TypeKind::Float(_)) => match integer.to_i64() {
                Some(value) => Attribute::number(value, ty),
                None => bail!("'{self}' is too large to convert to '{ty}'"),
            },
            (AttrKind::Integer(integer), _) => Integer::new(integer.value(), ty.clone()).map(Attribute::from),
            _ => bail!("'{self}' is not a constant that converts to '{ty}'"),
        }
    }
}
