use super::node::Child;
use crate::{Attribute, Name, Type};

/// A type or attribute whose syntax its dialect defines: `#name<body>` or `!name<body>`.
///
/// The body is text, except that the aliases in it are resolved, so the value stands on its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    /// With its sigil, if it has one: `#arith.fastmath`, `!llvm.ptr`, `sparse`, `distinct[0]`.
    pub(crate) name: Name,
    pub(crate) body: Option<Vec<Piece>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    Text(String),
    Type(Type),
    Attribute(Attribute),
}

impl Opaque {
    /// What stands before the body, sigil included.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What stands between the angle brackets, if there is a body and it mentions no alias.
    pub fn text(&self) -> Option<&str> {
        match self.body.as_deref()? {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The words of the body: `nsw` and `nuw` for `#arith.overflow<nsw, nuw>`, `dim` and `x` for `#gpu<dim x>`.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let separator = |c: char| c == ',' || c == '|' || c.is_whitespace();
        self.texts().flat_map(move |text| text.split(separator)).filter(|word| !word.is_empty())
    }

    /// Each name that follows an `@` in the body.
    pub(super) fn symbol_names(&self) -> impl Iterator<Item = &str> {
        self.texts().flat_map(|text| text.split('@').skip(1)).filter_map(|rest| match rest.strip_prefix('"') {
            Some(quoted) => quoted.split('"').next(),
            None => rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_$.".contains(c)).next(),
        })
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.body.iter().flatten().filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None })
    }

    pub(super) fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(Child<'a>)) {
        for piece in self.body.iter().flatten() {
            match piece {
                Piece::Text(_) => {}
                Piece::Type(ty) => visit(Child::Type(ty)),
                Piece::Attribute(attribute) => visit(Child::Attribute(attribute)),
            }
        }
    }
}
