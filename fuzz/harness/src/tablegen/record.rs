//! The records that `llvm-tblgen --dump-json` prints. A field that a record lacks reads as an empty one, since
//! classes gain and lose fields from one MLIR to the next.

use serde_json::Value;

pub(super) struct Records(pub(super) Value);

#[derive(Clone, Copy)]
pub(super) struct Record<'r> {
    all: &'r Value,
    own: &'r Value,
}

impl Records {
    pub(super) fn of_class(&self, class: &str) -> impl Iterator<Item = Record<'_>> + use<'_> {
        let names = self.0["!instanceof"][class].as_array().into_iter().flatten().filter_map(Value::as_str);
        names.map(|name| Record { all: &self.0, own: &self.0[name] })
    }
}

impl<'r> Record<'r> {
    pub(super) fn exists(self) -> bool {
        !self.own.is_null()
    }

    pub(super) fn name(self) -> &'r str {
        self.text("!name")
    }

    pub(super) fn is(self, class: &str) -> bool {
        self.own["!superclasses"].as_array().is_some_and(|classes| classes.iter().any(|name| name == class))
    }

    pub(super) fn text(self, field: &str) -> &'r str {
        self.own[field].as_str().unwrap_or_default().trim()
    }

    pub(super) fn number(self, field: &str) -> Option<i64> {
        self.own[field].as_i64()
    }

    /// The C++ class of a type, an attribute or a parameter, which may be given as a plain string.
    pub(super) fn cpp_type(self) -> &'r str {
        self.own.as_str().unwrap_or_else(|| self.text("cppType"))
    }

    pub(super) fn link(self, field: &str) -> Self {
        self.follow(&self.own[field])
    }

    pub(super) fn links(self, field: &str) -> impl Iterator<Item = Self> + use<'r> {
        self.own[field].as_array().into_iter().flatten().map(move |link| self.follow(link))
    }

    /// The arguments of a DAG, with their names.
    pub(super) fn arguments(self, field: &str) -> impl Iterator<Item = (&'r str, Self)> + use<'r> {
        let arguments = self.own[field]["args"].as_array().into_iter().flatten();
        arguments.map(move |pair| (pair[1].as_str().unwrap_or_default(), self.follow(&pair[0])))
    }

    fn follow(self, link: &'r Value) -> Self {
        Self { own: link["def"].as_str().map_or(link, |name| &self.all[name]), ..self }
    }
}

/// A C++ name without its namespaces.
pub(super) fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name).trim()
}
