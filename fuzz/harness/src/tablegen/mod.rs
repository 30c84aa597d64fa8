//! What the user's `.td` files declare: ops, and the types and attributes that they need.

mod examples;
mod format;
mod op;
mod predicate;
mod record;

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub(crate) use op::{AttributeConstraint, Count, OpDeclaration, ValueGroup};
pub(crate) use predicate::TypeConstraint;
use record::Records;

/// By the name of the dialect.
pub type Declarations = BTreeMap<String, DialectDeclaration>;

#[derive(Default)]
pub struct DialectDeclaration {
    pub(crate) ops: BTreeMap<String, Arc<OpDeclaration>>,
    /// Types and attributes as they may be written. Only the target can tell which are right.
    pub(crate) values: IndexSet<String, FxBuildHasher>,
    /// Pieces of programs from the descriptions of ops, with the op of each. They use values that they do not define.
    pub(crate) examples: IndexSet<(String, String), FxBuildHasher>,
}

/// Adds the records that `llvm-tblgen --dump-json` printed.
pub fn add(declarations: &mut Declarations, json: &[u8]) -> serde_json::Result<()> {
    let records = &Records(serde_json::from_slice(json)?);
    let mut reader = op::Reader::new(records);
    let mut dialects = IndexSet::<_, FxBuildHasher>::default();
    for record in records.of_class("Op") {
        let (op, name) = (reader.op(record), record.link("opDialect").text("name"));
        let dialect = declarations.entry(name.to_owned()).or_default();
        let examples = examples::of_op(record.text("description"), &op.name);
        dialect.examples.extend(examples.into_iter().map(|text| (op.name.clone(), text)));
        dialect.values.extend(examples::values(record.text("description")));
        dialect.ops.insert(op.name.clone(), Arc::new(op));
        dialects.insert(name);
    }
    let values = format::samples(records);
    for name in dialects {
        declarations.entry(name.to_owned()).or_default().values.extend(values.iter().cloned());
    }
    Ok(())
}

/// `gpu.dim` for `#gpu<dim x>` and `llvm.ptr` for `!llvm.ptr<1>`, as TableGen names them.
pub(crate) fn value_name(text: &str) -> String {
    let mut words = text.get(1..).unwrap_or_default().split(|c: char| !c.is_ascii_alphanumeric() && !"_.".contains(c));
    match words.next().unwrap_or_default() {
        name if name.contains('.') => name.to_owned(),
        dialect => format!("{dialect}.{}", words.next().unwrap_or_default()),
    }
}
