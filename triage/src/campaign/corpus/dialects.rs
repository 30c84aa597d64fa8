//! The dialects that programs may use, and how much of the time each deserves.

use lazy_regex::regex;
use rustc_hash::FxHashSet;

use super::features::{Key, OpKey};
use crate::campaign::tuning::TUNING;

#[derive(Default)]
pub(crate) struct Dialects {
    /// Empty if the target does not list them.
    registered: FxHashSet<Key>,
    own: FxHashSet<Key>,
    /// Those in the user's seeds, which may be unregistered on purpose.
    seeded: FxHashSet<Key>,
    /// The seeds use a project's own dialect.
    is_downstream: bool,
}

impl Dialects {
    pub(crate) fn new<'a>(registered: &[String], own: impl Iterator<Item = &'a str>) -> Self {
        let key = |name: &str| OpKey::of(name).dialect();
        let (own, registered) = (own.map(key).collect(), registered.iter().map(|name| key(name)).collect());
        Self { registered, own, ..Self::default() }
    }

    pub(crate) fn note_seed(&mut self, text: &str) {
        self.seeded.extend(used_in(text));
        self.is_downstream = !self.own.is_disjoint(&self.seeded);
    }

    /// A crash on an op that the target does not know is of little use to its maintainers.
    pub(crate) fn allow(&self, text: &str) -> bool {
        self.registered.is_empty() || used_in(text).all(|it| self.registered.contains(&it) || self.seeded.contains(&it))
    }

    pub(crate) fn is_own(&self, op: OpKey) -> bool {
        self.own.contains(&op.dialect())
    }

    pub(crate) fn weight(&self, op: OpKey) -> f32 {
        let dialect = op.dialect();
        let is_unknown = !self.registered.is_empty() && !self.registered.contains(&dialect);
        let is_foreign = is_unknown || self.is_downstream && !self.is_own(op);
        if is_foreign { TUNING.foreign_weight } else { 1.0 }
    }
}

/// The dialects of the ops, types and attributes of a program in generic form.
fn used_in(text: &str) -> impl Iterator<Item = Key> {
    let found = regex!(r#"(?-u)[!#][a-z_]\w*[.<]|"[a-z_]\w*\.[\w.$]*"\("#).find_iter(text);
    found.map(|it| OpKey::of(it.as_str()[1..].trim_end_matches('<')).dialect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_may_use_the_dialects_of_the_target_and_of_the_seeds() {
        let mut dialects = Dialects::new(&["arith", "scf", "mine"].map(str::to_owned), ["mine"].into_iter());
        let programs = [r#""arith.a"() {b = "c.d"}"#, r#""gpu.a"()"#, r#""arith.a"() : !llvm.ptr"#, "#gpu<a>"];
        assert_eq!(programs.map(|text| dialects.allow(text)), [true, false, false, false]);
        dialects.note_seed(r#""gpu.b"() "arith.b"()"#);
        assert_eq!(programs.map(|text| dialects.allow(text)), [true, true, false, true]);
    }

    #[test]
    fn a_projects_own_dialects_come_first_once_its_seeds_use_them() {
        let mut dialects = Dialects::new(&["arith", "scf", "mine"].map(str::to_owned), ["mine"].into_iter());
        let weights = |dialects: &Dialects| ["mine.a", "arith.a", "scf.a"].map(|op| dialects.weight(OpKey::of(op)));
        assert_eq!(weights(&dialects), [1.0; 3]);
        dialects.note_seed(r#""mine.b"() "arith.b"()"#);
        assert_eq!(weights(&dialects), [1.0, TUNING.foreign_weight, TUNING.foreign_weight]);
    }
}
