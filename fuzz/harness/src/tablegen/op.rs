//! The declaration of one op.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::predicate::{Compiler, TypeConstraint};
use super::record::{Record, Records, unqualified};

pub(crate) struct OpDeclaration {
    pub(crate) name: String,
    pub(crate) operands: Vec<ValueGroup>,
    pub(crate) results: Vec<ValueGroup>,
    pub(crate) attributes: Vec<AttributeSlot>,
    pub(crate) regions: usize,
    pub(crate) successors: usize,
    /// One of these ops must be right around it, if there are any.
    pub(crate) parents: Vec<String>,
    /// The op that must end its regions.
    pub(crate) terminator: Option<String>,
    /// Traits and interfaces, by their C++ names.
    traits: BTreeSet<String>,
}

impl OpDeclaration {
    pub(crate) fn has_trait(&self, name: &str) -> bool {
        self.traits.contains(name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    One,
    Optional,
    Variadic,
}

/// Operands or results that have one name.
#[derive(Clone)]
pub(crate) struct ValueGroup {
    pub(crate) name: String,
    pub(crate) count: Count,
    pub(crate) constraint: Arc<TypeConstraint>,
    /// The attribute that cuts the group into smaller ones.
    pub(crate) sizes: Option<String>,
}

pub(crate) struct AttributeSlot {
    pub(crate) name: String,
    pub(crate) is_optional: bool,
    pub(crate) constraint: AttributeConstraint,
}

pub(crate) enum AttributeConstraint {
    /// An attribute of a dialect, by its [`super::value_name`].
    Named(String),
    /// The cases of an enum that is stored as a number.
    Cases(Vec<String>),
    ArrayOf(Box<Self>),
    AnyOf(Vec<Self>),
    /// The verifier's words for it.
    Described(String),
}

pub(super) struct Reader<'r> {
    compiler: Compiler<'r>,
    constraints: BTreeMap<&'r str, Arc<TypeConstraint>>,
    /// The names of ops, by their dialect and their C++ class.
    ops: BTreeMap<(&'r str, &'r str), String>,
}

impl<'r> Reader<'r> {
    pub(super) fn new(records: &'r Records) -> Self {
        let class = |op: Record<'r>| op.name().split_once('_').map_or(op.name(), |(_, class)| class);
        let ops = records.of_class("Op").map(|op| ((dialect_of(op), class(op)), name_of(op))).collect();
        Self { compiler: Compiler::new(records), constraints: BTreeMap::new(), ops }
    }

    pub(super) fn op(&mut self, op: Record<'r>) -> OpDeclaration {
        let mut traits = BTreeSet::new();
        add_traits(op, &mut traits);
        let ops_in = |name: &str| -> Vec<String> {
            let lists = traits.iter().filter_map(|own| own.strip_prefix(name)?.strip_prefix('<')?.split('>').next());
            let classes = lists.flat_map(|list| list.split(',')).map(unqualified);
            classes.filter_map(|class| self.ops.get(&(dialect_of(op), class)).cloned()).collect()
        };
        let (parents, terminator) = (ops_in("HasParent"), ops_in("SingleBlockImplicitTerminator").pop());
        let attributes = variables(op, "arguments").filter(|(_, record)| record.is("Attr"));
        let slot = |(name, record): (&str, Record<'_>)| AttributeSlot {
            name: name.to_owned(),
            is_optional: record.number("isOptional") == Some(1) || !record.text("defaultValue").is_empty(),
            constraint: attribute_constraint(record, record.text("summary")),
        };
        OpDeclaration {
            name: name_of(op),
            operands: self.groups(op, "arguments"),
            results: self.groups(op, "results"),
            attributes: attributes.map(slot).collect(),
            regions: op.arguments("regions").count(),
            successors: op.arguments("successors").filter(|(_, it)| !it.is("VariadicSuccessor")).count(),
            parents,
            terminator,
            traits,
        }
    }

    fn groups(&mut self, op: Record<'r>, field: &str) -> Vec<ValueGroup> {
        let group = |(name, record): (&str, Record<'r>)| {
            let classes = [("Optional", Count::Optional), ("Variadic", Count::Variadic)];
            let count = classes.into_iter().find(|(class, _)| record.is(class)).map_or(Count::One, |(_, count)| count);
            let base = if count == Count::One { record } else { record.link("baseType") };
            let constraint = self.constraints.entry(base.name());
            let constraint = Arc::clone(constraint.or_insert_with(|| Arc::new(self.compiler.constraint(base))));
            let sizes = Some(record.text("segmentAttrName").to_owned()).filter(|name| !name.is_empty());
            ValueGroup { name: name.to_owned(), count, constraint, sizes }
        };
        variables(op, field).filter(|(_, record)| record.is("TypeConstraint")).map(group).collect()
    }
}

fn dialect_of(op: Record<'_>) -> &str {
    op.link("opDialect").text("name")
}

fn name_of(op: Record<'_>) -> String {
    format!("{}.{}", dialect_of(op), op.text("opName"))
}

/// The constraints of arguments or results, without the `Arg` or `Res` around some.
fn variables<'r>(op: Record<'r>, field: &str) -> impl Iterator<Item = (&'r str, Record<'r>)> + use<'r> {
    op.arguments(field).map(|(name, it)| (name, if it.is("OpVariable") { it.link("constraint") } else { it }))
}

fn add_traits(holder: Record<'_>, traits: &mut BTreeSet<String>) {
    for record in holder.links("traits").chain(holder.links("baseInterfaces")) {
        traits.insert(record.text("trait").trim_end_matches("::Trait").to_owned());
        add_traits(record, traits);
    }
}

/// `summary` is that of the outermost constraint, which says the most.
fn attribute_constraint(record: Record<'_>, summary: &str) -> AttributeConstraint {
    let inner = |record: Record<'_>| attribute_constraint(record, record.text("summary"));
    let dialect = record.link("dialect").text("name");
    if record.link("baseAttr").exists() {
        attribute_constraint(record.link("baseAttr"), summary)
    } else if record.is("AttrDef") && dialect != "builtin" {
        AttributeConstraint::Named(format!("{dialect}.{}", record.text("mnemonic")))
    } else if record.links("enumerants").next().is_some() {
        let width = record.link("baseAttrClass").link("valueType").number("bitwidth").unwrap_or(32);
        let case = |case: Record<'_>| Some(format!("{} : i{width}", case.number("value")?));
        AttributeConstraint::Cases(record.links("enumerants").filter_map(case).collect())
    } else if record.link("elementAttr").exists() {
        AttributeConstraint::ArrayOf(Box::new(inner(record.link("elementAttr"))))
    } else if record.is("AnyAttrOf") && record.links("allowedAttributes").next().is_some() {
        AttributeConstraint::AnyOf(record.links("allowedAttributes").map(inner).collect())
    } else {
        AttributeConstraint::Described(summary.to_owned())
    }
}
