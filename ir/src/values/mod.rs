//! Types and attributes: immutable, shared values that belong to no module.
//!
//! They compare by structure and are freed with their last user, so they move freely between modules and
//! nothing accumulates over a long campaign.

mod affine;
mod affine_rules;
mod attribute;
mod dictionary;
mod elements;
mod float;
mod integer;
mod location;
mod node;
mod opaque;
mod retype;
mod shaped;
mod types;

pub use affine::{AffineExpr, AffineKind, AffineMap, AffineOp, Constraint, IntegerSet};
pub use attribute::{AttrKind, Attribute, DYNAMIC, SymbolRef};
pub use dictionary::Dictionary;
pub use elements::DenseElements;
pub use float::{Float, FloatKind};
pub use integer::Integer;
pub use location::Location;
pub use opaque::Opaque;
pub(crate) use opaque::Piece;
pub use shaped::{Container, Dim, Shaped, Strided};
pub use types::{FunctionType, Signedness, Type, TypeKind};

/// A shared string: the name of an op, attribute or symbol.
pub type Name = std::sync::Arc<str>;
