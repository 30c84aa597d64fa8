//! Properties that a newer MLIR gives to a declared op unasked. With that value, the op means what it meant before.

use std::sync::RwLock;

use crate::{Attribute, Module, Name, Op};

/// The op, the property and its value. They hold for the whole process, as declarations do.
static LEARNED: RwLock<Vec<(String, Name, Attribute)>> = RwLock::new(Vec::new());

/// Takes note of the undeclared properties that a tool added when it read `given` and `printed` it.
#[doc(hidden)]
pub fn learn_defaults(given: &Module, printed: &Module) {
    if !given.walk().map(Op::name).eq(printed.walk().map(Op::name)) {
        return;
    }
    for (before, after) in given.walk().zip(printed.walk()) {
        for (name, value) in after.properties().entries() {
            let is_undeclared = after.def().is_some_and(|def| !def.is_inherent(name));
            if is_undeclared
                && before.attr(name).is_none()
                && !after.is_learned_default(name, value)
                && let Ok(mut learned) = LEARNED.write()
            {
                learned.push((after.name().to_owned(), name.clone(), value.clone()));
            }
        }
    }
}

impl Op<'_> {
    pub(super) fn is_learned_default(self, name: &str, value: &Attribute) -> bool {
        let is_it =
            |(op, own, default): &(String, Name, Attribute)| op == self.name() && **own == *name && default == value;
        LEARNED.read().is_ok_and(|learned| learned.iter().any(is_it))
    }
}

impl Module {
    /// A copy in which the declared ops have only their declared properties.
    #[doc(hidden)]
    pub fn without_undeclared(&self) -> Self {
        let mut copy = self.clone();
        for op in self.walk() {
            let names = op.properties().entries().iter().map(|(name, _)| name);
            for name in names.filter(|name| !name.is_empty() && op.def().is_some_and(|def| !def.is_inherent(name))) {
                // A copy has the same handles.
                let _ = copy.remove_attr(op.id(), name);
            }
        }
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_that_a_tool_filled_in_is_harmless() {
        let with =
            |properties: &str| Module::parse(&format!("%0 = \"index.sizeof\"() {properties} : () -> index")).unwrap();
        let is_known = |module: Module| module.walk().all(|op| op.undeclared_attr().is_none());
        assert!(!is_known(with("<{mode = 0}>")));
        learn_defaults(&with("<{mode = 1}>"), &with("<{mode = 1}>"));
        learn_defaults(&with("<{mode = 1}>").without_undeclared(), &with("<{mode = 0}>"));
        assert!(is_known(with("<{mode = 0}>")) && !is_known(with("<{mode = 1}>")));
    }
}
