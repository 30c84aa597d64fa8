//! Programs that differ from one in a single property, each with the words for it.

use std::rc::Rc;

use indexmap::IndexSet;
use lazy_regex::{Captures, regex};
use shakedown_fuzz::generic::{self, CAST};
use shakedown_ir::{AttrKind, Attribute, Dim, Module, NewOp, Op, Position, Shaped, Type, Use, Value, ValueId};

/// In a larger program, the others are left as they are.
const MOST_OPS: usize = 8;
const MOST_ITEMS: usize = 4;
const INTEGERS: [&str; 7] = ["i32", "i8", "i16", "i64", "i1", "index", "f32"];
const FLOATS: [&str; 4] = ["f32", "f64", "f16", "i32"];

/// Something about a program that could be otherwise.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Property {
    pub(super) subject: String,
    pub(super) value: String,
    pub(super) family: Option<String>,
}

pub(super) struct Variant {
    pub(super) property: Rc<Property>,
    /// What the property is now.
    pub(super) value: String,
    pub(super) module: Module,
}

struct Variants<'m> {
    module: &'m Module,
    /// Some that the program has, since it often matters how two of them compare.
    numbers: Vec<i64>,
    /// Those of each property.
    lists: Vec<Vec<Variant>>,
}

/// Each property's first variant comes before any second one, and the ops named `focus` before others. Many are invalid.
pub(super) fn of(module: &Module, focus: Option<&str>) -> Vec<Variant> {
    let numbers: IndexSet<i64> =
        module.walk().flat_map(generic::attributes).filter_map(|(_, it)| it.as_i64()).collect();
    let mut variants = Variants { module, numbers: numbers.into_iter().take(MOST_ITEMS).collect(), lists: Vec::new() };
    let mut ops: Vec<Op<'_>> =
        module.walk().filter(|&op| !generic::is_symbol(op) && !generic::is_terminator(op)).collect();
    let namesakes = ops.clone();
    ops.sort_by_key(|op| Some(op.name()) != focus);
    ops.truncate(MOST_OPS);
    let name = |op: Op<'_>| {
        let alike: Vec<_> = namesakes.iter().filter(|other| other.name() == op.name()).collect();
        let position = alike.iter().position(|other| other.id() == op.id()).filter(|_| alike.len() > 1);
        format!("`{}`{}", op.name(), position.map(|at| format!(" #{}", at + 1)).unwrap_or_default())
    };
    ops.iter().for_each(|&op| variants.attributes(op, &name(op)));
    let types: IndexSet<Type> = module.walk().flat_map(generic::types_around).collect();
    variants.sizes(&types);
    variants.elements(&types);
    variants.parameters(&types);
    variants.ranks(&types);
    ops.iter().for_each(|&op| variants.operands(op, &name(op)));
    let mut all: Vec<_> = variants.lists.into_iter().flat_map(|list| list.into_iter().enumerate()).collect();
    all.sort_by_key(|(round, _)| *round);
    all.into_iter().map(|(_, variant)| variant).collect()
}

impl Variants<'_> {
    /// `change` gives the property each of the `others` values in turn.
    fn add<T>(
        &mut self,
        property: Property,
        others: impl IntoIterator<Item = (String, T)>,
        change: impl Fn(&mut Module, T) -> Option<()>,
    ) {
        let property = Rc::new(property);
        let mut seen = IndexSet::from([property.value.clone()]);
        let variants =
            others.into_iter().filter(|(value, _)| seen.insert(value.clone())).filter_map(|(value, other)| {
                let mut module = self.module.clone();
                change(&mut module, other)?;
                generic::mend_signatures(&mut module);
                Some(Variant { property: Rc::clone(&property), value, module })
            });
        let variants = variants.collect();
        self.lists.push(variants);
    }

    fn attributes(&mut self, op: Op<'_>, op_name: &str) {
        for (name, old) in generic::attributes(op).filter(|(name, _)| !generic::is_structural(name)) {
            let subject = if generic::is_constant(op) && name == "value" {
                op_name.to_owned()
            } else {
                format!("`{name}` of {op_name}")
            };
            let others = other_attributes(old, &self.numbers).into_iter().map(|new| (words(&new), new));
            let others: Vec<_> = others.collect();
            self.add(Property { subject, value: words(old), family: None }, others, |module, new| {
                module.set_attr(op.id(), name, new).ok()
            });
        }
    }

    fn sizes(&mut self, types: &IndexSet<Type>) {
        let shapes: IndexSet<&[Dim]> = types.iter().filter_map(Type::shape).collect();
        let sizes: IndexSet<Dim> = shapes.iter().copied().flatten().copied().collect();
        let word = |size: Dim| size.map_or("dynamic".to_owned(), |size| size.to_string());
        let others = |old: Dim| {
            let near =
                [old.and_then(|it| it.checked_sub(1)), old.and_then(|it| it.checked_add(1))].into_iter().flatten();
            let others = near
                .chain([4, 2, 1, 0])
                .filter(|&size| size >= 0)
                .map(Some)
                .chain(sizes.iter().copied().take(MOST_ITEMS));
            others.chain([None]).map(|new| (word(new), new))
        };
        let property = |subject: String, old: Dim| {
            let family = matches!(old, None | Some(0 | 1)).then(|| format!("a size is {}", word(old)));
            Property { subject, value: word(old), family }
        };
        for &old in sizes.iter().take(MOST_ITEMS) {
            let subject = if sizes.len() == 1 { "every size" } else { "a size" }.to_owned();
            self.add(property(subject, old), others(old), |module, new| {
                reshape(module, |shape| Some(shape.iter().map(|&size| if size == old { new } else { size }).collect()))
            });
        }
        // Where a size repeats in a shape, it may matter that the two are equal.
        for &shape in shapes.iter().take(MOST_ITEMS) {
            let repeats = |&(_, size): &(usize, &Dim)| shape.iter().filter(|other| *other == size).count() > 1;
            for (at, &old) in shape.iter().enumerate().filter(repeats).take(MOST_ITEMS) {
                let name =
                    shape.iter().map(|size| size.map_or("?".into(), |it| it.to_string())).collect::<Vec<_>>().join("x");
                self.add(property(format!("dimension {at} of {name}"), old), others(old).take(2), |module, new| {
                    reshape(module, |other| (other == shape).then(|| [&shape[..at], &[new], &shape[at + 1..]].concat()))
                });
            }
        }
    }

    fn elements(&mut self, types: &IndexSet<Type>) {
        let elements =
            types.iter().map(Type::element_or_self).filter(|ty| ty.is_float() || ty.integer_width().is_some());
        for old in elements.collect::<IndexSet<_>>().into_iter().take(MOST_ITEMS) {
            let value = format!("`{old}`");
            let is_usual = ["i8", "i16", "i32", "i64", "f32", "f64"].contains(&&*old.to_string());
            let property =
                Property { subject: "a type".into(), family: (!is_usual).then(|| format!("a type is {value}")), value };
            let names = if old.is_float() { &FLOATS[..] } else { &INTEGERS };
            let others = names.iter().filter_map(|name| Some((format!("`{name}`"), name.parse::<Type>().ok()?)));
            self.add(property, others, |module, new| generic::retype(module, |ty| (ty == old).then(|| new.clone())));
        }
    }

    /// The numbers and the scalar types in the text of a dialect's own types.
    fn parameters(&mut self, types: &IndexSet<Type>) {
        let word = regex!(r"\?|\b(?:[su]?i|b?f)?\d+\b");
        let texts: Vec<String> = types.iter().filter(|ty| ty.as_opaque().is_some()).map(Type::to_string).collect();
        let words: IndexSet<&str> = texts.iter().flat_map(|text| word.find_iter(text)).map(|it| it.as_str()).collect();
        for old in words.into_iter().take(2 * MOST_ITEMS) {
            let others: Vec<String> = match (old.parse::<i64>(), old.trim_end_matches(|c: char| c.is_ascii_digit())) {
                (Ok(number), _) => [number - 1, number.saturating_add(1), 1, 0]
                    .iter()
                    .map(i64::to_string)
                    .chain(["?".into()])
                    .collect(),
                (_, "?") => vec!["4".into(), "1".into()],
                (_, "f" | "bf") => ["f32", "f64", "f16", "si32", "i32"].map(String::from).into(),
                (_, sign) => [32, 8, 64]
                    .iter()
                    .map(|width| format!("{sign}{width}"))
                    .chain(["f32".into(), "i1".into()])
                    .collect(),
            };
            let holder = texts.iter().find(|text| word.find_iter(text).any(|it| it.as_str() == old));
            let subject = format!("a parameter of `{}`", crate::text::one_line(holder.map_or("", String::as_str), 60));
            let family = matches!(old, "?" | "0" | "i1").then(|| format!("a parameter of a type is `{old}`"));
            let property = Property { subject, value: format!("`{old}`"), family };
            self.add(property, others.iter().map(|new| (format!("`{new}`"), new)), |module, new| {
                let replace = |found: &Captures<'_>| if &found[0] == old { new.clone() } else { found[0].to_owned() };
                generic::retype(module, |ty| {
                    ty.as_opaque().and_then(|_| word.replace_all(&ty.to_string(), replace).parse().ok())
                })
            });
        }
    }

    fn ranks(&mut self, types: &IndexSet<Type>) {
        let ranks: IndexSet<Option<usize>> =
            types.iter().filter(|ty| ty.as_shaped().is_some()).map(Type::rank).collect();
        for rank in ranks {
            let Some(rank) = rank else {
                let property = Property {
                    subject: "the rank".into(),
                    value: "unknown".into(),
                    family: Some("a type is unranked".into()),
                };
                self.add(property, [1, 2].map(|rank| (rank.to_string(), rank)), |module, rank| {
                    let ranked =
                        |shaped: &Shaped| Shaped { shape: Some(vec![None; rank]), ..shaped.clone() }.into_type().ok();
                    generic::retype(module, |ty| ty.as_shaped().filter(|it| it.shape.is_none()).and_then(ranked))
                });
                continue;
            };
            let property = Property {
                subject: "the rank".into(),
                value: rank.to_string(),
                family: (rank == 0).then(|| "a rank is 0".into()),
            };
            type Change = fn(&[Dim]) -> Option<Vec<Dim>>;
            let others: [(String, Change); 4] = [
                (format!("{} (new first)", rank + 1), |shape| Some([&[Some(2)], shape].concat())),
                (format!("{} (new last)", rank + 1), |shape| Some([shape, &[Some(2)]].concat())),
                (format!("{} (without the last)", rank.saturating_sub(1)), |shape| {
                    Some(shape.split_last()?.1.to_vec())
                }),
                (format!("{} (without the first)", rank.saturating_sub(1)), |shape| {
                    Some(shape.split_first()?.1.to_vec())
                }),
            ];
            self.add(property, others, |module, change| {
                reshape(module, |shape| change(shape).filter(|_| shape.len() == rank))
            });
        }
    }

    fn operands(&mut self, op: Op<'_>, op_name: &str) {
        for (index, old) in op.operands().enumerate().take(MOST_ITEMS) {
            let twin = op.operands().take(index).position(|other| other == old);
            let value = twin.map_or_else(|| source_of(old), |twin| format!("operand {twin}"));
            let is_poison =
                old.defining_op().is_some_and(|op| op.name().ends_with("poison") || op.name().ends_with("undef"));
            let family = if twin.is_some() {
                Some("an op has one value as two operands".into())
            } else {
                is_poison.then(|| format!("an operand is {value}"))
            };
            let mut others = vec![
                (ARGUMENT.to_owned(), Source::Argument),
                (CONSTANT.to_owned(), Source::Constant),
                ("the result of another op".to_owned(), Source::Op(CAST)),
                ("`ub.poison`".to_owned(), Source::Op("ub.poison")),
            ];
            let copied = old.defining_op().filter(|_| twin.is_some());
            others.extend(copied.map(|source| (format!("a copy of {value}"), Source::Copy(source))));
            let alike = op.operands().enumerate().filter(|&(_, other)| other != old && other.ty() == old.ty());
            others.extend(alike.take(1).map(|(at, other)| (format!("operand {at}"), Source::Value(other.id()))));
            self.add(
                Property { subject: format!("operand {index} of {op_name}"), value, family },
                others,
                |module, source| {
                    let new = source.make(module, old.ty(), op)?;
                    module.set_operand(Use { op: op.id(), index }, new).ok()?;
                    // Code that is dead now would show in the diff, and may fail by itself.
                    if let Some(source) = old.defining_op().filter(|it| module.op(it.id()).is_ok_and(Op::is_unused)) {
                        module.erase_op(source.id()).ok()?;
                    }
                    Some(())
                },
            );
        }
        if let [first, second] = op.operands().collect::<Vec<_>>()[..]
            && first != second
            && first.ty() == second.ty()
        {
            let property = Property {
                subject: format!("the order of the operands of {op_name}"),
                value: "as given".into(),
                family: None,
            };
            self.add(property, [("the other".to_owned(), ())], |module, ()| {
                module.set_operands(op.id(), &[second.id(), first.id()]).ok()
            });
        }
    }
}

const ARGUMENT: &str = "an argument";
const CONSTANT: &str = "a constant";

fn source_of(value: Value<'_>) -> String {
    match value.defining_op() {
        None => ARGUMENT.to_owned(),
        Some(op) if generic::is_constant(op) && op.attr("value").is_some_and(|it| it.ty().is_some()) => {
            CONSTANT.to_owned()
        }
        Some(op) if generic::is_constant(op) => format!("`{}`", op.name()),
        Some(op) => format!("the result of `{}`", op.name()),
    }
}

/// Where an operand comes from.
enum Source<'m> {
    Argument,
    Constant,
    /// An op of this name without operands.
    Op(&'static str),
    Copy(Op<'m>),
    Value(ValueId),
}

impl Source<'_> {
    fn make(self, module: &mut Module, ty: &Type, user: Op<'_>) -> Option<ValueId> {
        let new = match self {
            Self::Value(value) => return Some(value),
            Self::Argument => {
                let function = generic::function_around(user).filter(|&function| generic::can_grow(function))?;
                return module.add_argument(function.body(0).ok()?.id(), ty.clone()).ok();
            }
            Self::Constant => {
                NewOp::new("arith.constant").attr("value", Attribute::number(1, ty).ok()?).result(ty.clone())
            }
            Self::Op(name) => NewOp::new(name).result(ty.clone()),
            Self::Copy(op) => NewOp::like(op),
        };
        module.insert_value(Position::Before(user.id()), new).ok()
    }
}

/// Changes the shapes of all types.
fn reshape(module: &mut Module, change: impl Fn(&[Dim]) -> Option<Vec<Dim>>) -> Option<()> {
    generic::retype(module, |ty| {
        Shaped { shape: Some(change(ty.shape()?)?), ..ty.as_shaped()?.clone() }.into_type().ok()
    })
}

/// A number also takes the `usual` values.
fn other_attributes(old: &Attribute, usual: &[i64]) -> Vec<Attribute> {
    let numbers = |near: Option<i64>| {
        let Some(ty) = old.ty() else { return Vec::new() };
        let unused = 64 - ty.element_or_self().integer_width().unwrap_or(8).clamp(1, 64);
        let numbers =
            near.into_iter().flat_map(other_numbers).chain(usual.iter().copied()).chain([0, 1, -1, i64::MAX >> unused]);
        numbers.filter_map(|number| Attribute::number(number, &ty).ok()).collect()
    };
    let kinds = match old.kind() {
        AttrKind::Integer(_) => return numbers(old.as_i64()),
        AttrKind::Float(_) => return numbers(Some(2)),
        AttrKind::Dense(dense) => return numbers(dense.get(0).and_then(|first| first.as_i64())),
        AttrKind::IntArray(ty, items) => {
            let lists = other_lists(items, |&item| other_numbers(item).into_iter().take(2).collect());
            lists.into_iter().map(|items| AttrKind::IntArray(ty.clone(), items)).collect()
        }
        AttrKind::Array(items) => other_lists(items, |item| other_attributes(item, &[]).into_iter().take(2).collect())
            .into_iter()
            .map(AttrKind::Array)
            .collect(),
        _ => Vec::new(),
    };
    kinds.into_iter().filter_map(|kind| Attribute::new(kind).ok()).collect()
}

fn other_numbers(old: i64) -> [i64; 5] {
    [old.wrapping_sub(1), old.wrapping_add(1), old.wrapping_neg(), old.wrapping_mul(2), old / 2]
}

/// The list in other orders, and with one item changed.
fn other_lists<T: Clone>(items: &[T], others: impl Fn(&T) -> Vec<T>) -> Vec<Vec<T>> {
    let mut lists = Vec::new();
    for at in 1..items.len().min(MOST_ITEMS) {
        let mut swapped = items.to_vec();
        swapped.swap(at - 1, at);
        lists.extend([[&items[at..], &items[..at]].concat(), swapped]);
    }
    lists.push(items.iter().rev().cloned().collect());
    for (at, item) in items.iter().enumerate().take(MOST_ITEMS) {
        lists.extend(others(item).into_iter().map(|other| [&items[..at], &[other], &items[at + 1..]].concat()));
    }
    lists
}

/// An attribute without its type.
fn words(attribute: &Attribute) -> String {
    match attribute.kind() {
        // The least number stands for a dynamic size.
        AttrKind::IntArray(_, items) => format!("{items:?}").replace(&i64::MIN.to_string(), "?"),
        AttrKind::Array(items) => format!("[{}]", items.iter().map(words).collect::<Vec<_>>().join(", ")),
        _ => crate::text::one_line(attribute.to_string().split(" : ").next().unwrap_or_default(), 40),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parameters_of_a_dialects_type_change_throughout() {
        let program =
            r#"func.func @f(%a: !toy.list<[6],si64>) -> !toy.list<[6],si64> { return %a : !toy.list<[6],si64> }"#;
        let texts: Vec<_> = of(&Module::parse(program).unwrap(), None).iter().map(|it| it.module.to_string()).collect();
        for ty in ["!toy.list<[5],si64>", "!toy.list<[?],si64>", "!toy.list<[6],si8>"] {
            assert!(texts.iter().any(|text| text.matches(ty).count() == 3), "{ty}: {texts:?}");
        }
    }

    #[test]
    fn each_variant_does_what_its_words_say() {
        let program = r#"func.func @f() -> tensor<0xi8> {
          %p = "ub.poison"() : () -> i32
          %c = arith.constant dense<> : tensor<0xi8>
          %r = "toy.roll"(%c, %p) {order = array<i64: 0, 1>} : (tensor<0xi8>, i32) -> tensor<0xi8>
          return %r : tensor<0xi8>
        }"#;
        let variants = of(&Module::parse(program).unwrap(), None);
        for (subject, value, text) in [
            ("every size", "1", "dense<0> : tensor<1xi8>"),
            ("the rank", "2 (new first)", "() -> tensor<2x0xi8>"),
            ("a type", "`i16`", "dense<> : tensor<0xi16>"),
            ("`order` of `toy.roll`", "[1, 0]", "array<i64: 1, 0>"),
            ("operand 1 of `toy.roll`", "an argument", "@f(%arg0: i32)"),
        ] {
            let variant =
                variants.iter().find(|it| it.property.subject == subject && it.value == value).expect(subject);
            assert!(variant.module.verify().is_ok() && variant.module.to_string().contains(text), "{}", variant.module);
        }
        let families: IndexSet<_> = variants.iter().filter_map(|it| it.property.family.as_deref()).collect();
        assert_eq!(Vec::from_iter(families), ["a size is 0", "an operand is `ub.poison`"]);
    }
}
