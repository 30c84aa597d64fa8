//! A `main` that makes the interpreter's calls and prints all that they leave, so that a real run can be compared.

use shakedown_fuzz::oracle::{Baseline, Sample};
use shakedown_ir::interpret::{Data, Printed, Printout, Scalar};
use shakedown_ir::shapes::strides_and_offset;
use shakedown_ir::{Attribute, Container, Float, Mapping, Module, Op, Position, Shaped, Type, ValueId};

use crate::tool::Generic;

const MOST_CALLS: usize = 6;
/// Of a function on scalars, whose faults lie in rare values.
const MOST_SMALL_CALLS: usize = 24;
const LONGEST_BUFFER: usize = 1 << 14;

/// How floats are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Floats {
    #[default]
    SixDigits,
    Bits,
}

/// A program with a function to start at, and what that should print.
pub(crate) struct Runnable {
    pub(crate) text: String,
    pub(super) entry: String,
    /// As `--entry-point-result` takes it.
    pub(super) result: String,
    pub(super) expected: Printout,
    /// The one call of the entry. `None` where a real run says what is expected.
    pub(crate) baseline: Option<Baseline>,
}

impl Runnable {
    /// `generic` is the program that the samples are of. `None` if none of them can be called from a `main`.
    pub(crate) fn of(generic: &str, samples: &[Sample], floats: Floats) -> Option<Self> {
        let mut program = Generic::read(generic)?;
        let is_free = |name: &&str| program.module.walk().all(|op| op.symbol_name() != Some(name));
        // The library prints these as characters.
        if !is_free(&"printMemrefI8") {
            return None;
        }
        let is_main = |sample: &Sample| {
            sample.function.as_flat() == Some("main")
                && sample.arguments.is_empty()
                && sample.outcome.observed.is_empty()
        };
        if let [only] = samples
            && is_main(only)
        {
            return Self::interpreted(generic.to_owned(), "main");
        }
        let entry = ["main", "entry", "shakedown_entry"].into_iter().find(is_free)?;
        let mut driver = Driver { floats, ..Driver::default() };
        // A call without arguments is one that the program's author chose.
        let (own, made_up): (Vec<_>, Vec<_>) = samples.iter().partition(|sample| sample.arguments.is_empty());
        let is_small = samples.iter().all(|sample| sample.arguments.iter().all(|data| data.elements.len() == 1));
        for sample in own.into_iter().chain(made_up).take(if is_small { MOST_SMALL_CALLS } else { MOST_CALLS }) {
            let before = (driver.globals.len(), driver.lines.len());
            if driver.call(sample).is_none() {
                driver.globals.truncate(before.0);
                driver.lines.truncate(before.1);
            }
        }
        let (globals, lines) = (driver.globals.join("\n"), driver.lines.join("\n"));
        let added = Module::parse(&format!("{globals}\nfunc.func @{entry}() {{\n{lines}\nreturn\n}}")).ok()?;
        let end = Position::End(program.module.body().ok().filter(|_| !lines.is_empty())?);
        for op in added.op(added.root()).ok()?.children() {
            program.module.import_op(op, end, &mut Mapping::default()).ok()?;
        }
        Self::interpreted(program.text(), entry)
    }

    pub(super) fn interpreted(text: String, entry: &str) -> Option<Self> {
        let baseline = Baseline::of_entry(&Module::parse(&text).ok()?, entry);
        let expected = baseline.samples().first()?.outcome.printed.clone();
        Some(Self { text, entry: entry.to_owned(), result: "void".to_owned(), expected, baseline: Some(baseline) })
    }

    /// For a program that the interpreter cannot run: its `main`, or else the last function that the runner can call.
    /// What is expected is yet to be said.
    pub(super) fn as_written(generic: &str) -> Option<Self> {
        let program = Generic::read(generic)?;
        let functions = program.module.op(program.module.root()).ok()?.children();
        let entries = functions.filter_map(|op| Some((op.symbol_name()?, entry_point_result(op)?)));
        let (entry, result) = entries.max_by_key(|(name, _)| *name == "main")?;
        let entry = entry.to_owned();
        Some(Self { text: generic.to_owned(), entry, result, expected: Printout::default(), baseline: None })
    }

    pub(super) fn expect(&mut self, output: &str) {
        self.expected.pieces = vec![Printed::Text(Printout::comparable(output))];
    }
}

/// What the runner calls the result of a function that it can start at.
fn entry_point_result(op: Op<'_>) -> Option<String> {
    let is_defined = matches!(op.name(), "func.func" | "llvm.func") && op.children().next().is_some();
    let ty = op.attr("function_type")?.as_type().filter(|_| is_defined)?;
    let result = match ty.as_function() {
        Some(ty) if !ty.inputs.is_empty() || ty.results.len() > 1 => return None,
        Some(ty) => ty.results.first().map_or("void".to_owned(), Type::to_string),
        None => ty.as_opaque()?.text()?.strip_suffix(" ()")?.to_owned(),
    };
    matches!(&*result, "void" | "i32" | "i64" | "f32").then_some(result)
}

/// Puts ops at `position` that print `value` between two texts. `None` if it has no type that is printed.
pub(super) fn insert_print(module: &mut Module, position: Position, value: ValueId, around: [&str; 2]) -> Option<()> {
    let (mut driver, ty) = (Driver::default(), module.value(value).ok()?.ty().clone());
    driver.print("%value", &ty)?;
    let [before, after] = around.map(|text| format!("vector.print str {}", Attribute::string(text)));
    let lines = driver.lines.join("\n");
    let ops = Module::parse(&format!("func.func @f(%value: {ty}) {{\n{before}\n{lines}\n{after}\nreturn\n}}")).ok()?;
    let body = ops.walk().find_map(Op::as_function)?.entry()?;
    let mut mapping = Mapping::default();
    mapping.values.insert(body.argument(0).ok()?.id(), value);
    let mut printing = body.ops().filter(|op| op.next().is_some());
    printing.try_for_each(|op| module.import_op(op, position, &mut mapping).map(drop)).ok()
}

/// New ops in custom syntax, one a line.
#[derive(Default)]
struct Driver {
    floats: Floats,
    globals: Vec<String>,
    lines: Vec<String>,
    names: usize,
}

impl Driver {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%driver{}", self.names)
    }

    fn value(&mut self, op: &str) -> String {
        let name = self.name();
        self.lines.push(format!("{name} = {op}"));
        name
    }

    fn index(&mut self, value: impl std::fmt::Display) -> String {
        self.value(&format!("arith.constant {value} : index"))
    }

    fn call(&mut self, Sample { function, ty, arguments, outcome }: &Sample) -> Option<()> {
        let callee = Attribute::symbol(function.as_flat()?);
        let values = arguments.iter().map(|data| self.argument(data)).collect::<Option<Vec<_>>>()?;
        let (results, signature) = (self.name(), Type::function(ty.inputs.clone(), ty.results.clone()).ok()?);
        let names = if ty.results.is_empty() { String::new() } else { format!("{results}:{} = ", ty.results.len()) };
        self.lines.push(format!("{names}func.call {callee}({}) : {signature}", values.join(", ")));
        for (name, data) in &outcome.observed {
            let value = match (name.strip_prefix('@'), name.split_once(' ')) {
                (Some(global), _) => {
                    self.value(&format!("memref.get_global {} : {}", Attribute::symbol(global), data.ty))
                }
                (_, Some(("result", position))) => format!("{results}#{position}"),
                (_, other) => values.get(other?.1.parse::<usize>().ok()?)?.clone(),
            };
            self.print(&value, &data.ty)?;
        }
        Some(())
    }

    fn argument(&mut self, data: &Data) -> Option<String> {
        let element = data.ty.element_or_self();
        let attribute = |scalar: &Scalar| match *scalar {
            Scalar::Int(value) if is_printable(element) => Attribute::number(value, element).ok(),
            Scalar::Float(value) => Some(Float::from_f64(element.as_float()?, value).into()),
            _ => None,
        };
        let elements = data.elements.iter().map(attribute).collect::<Option<Vec<Attribute>>>()?;
        let Some(shaped) = data.ty.as_shaped() else {
            return Some(self.value(&format!("arith.constant {}", elements.first()?)));
        };
        let sized =
            Shaped { shape: Some(data.shape.iter().copied().map(Some).collect()), layout: None, ..shaped.clone() };
        let (value, ty) = match shaped.container {
            Container::MemRef if shaped.layout.is_some() => self.strided(data, sized, &elements)?,
            Container::MemRef => self.buffer(sized, &elements)?,
            _ => {
                let ty = sized.into_type().ok()?;
                (self.value(&format!("arith.constant {}", Attribute::dense(ty.clone(), &elements).ok()?)), ty)
            }
        };
        let dialect = if shaped.container == Container::MemRef { "memref" } else { "tensor" };
        Some(if ty == data.ty { value } else { self.value(&format!("{dialect}.cast {value} : {ty} to {}", data.ty)) })
    }

    fn buffer(&mut self, shaped: Shaped, elements: &[Attribute]) -> Option<(String, Type)> {
        let contents = Type::tensor(shaped.shape.as_ref()?, shaped.element.clone()).ok()?;
        let (contents, ty) = (Attribute::dense(contents, elements).ok()?.to_string(), shaped.into_type().ok()?);
        let name = format!("@input_{}", self.globals.len());
        self.globals.push(format!("memref.global \"private\" {name} : {ty} = {}", contents.rsplit_once(" : ")?.0));
        Some((self.value(&format!("memref.get_global {name} : {ty}")), ty))
    }

    /// A view of a flat buffer. A stride that the type leaves open is that of dense rows, and such an offset is zero.
    fn strided(&mut self, data: &Data, sized: Shaped, elements: &[Attribute]) -> Option<(String, Type)> {
        let (declared, sizes) = (strides_and_offset(&data.ty).ok()?, &data.shape);
        let row = |axis: usize| sizes[axis + 1..].iter().product::<i64>();
        let strides: Vec<i64> = declared.strides.iter().enumerate().map(|(axis, it)| it.unwrap_or(row(axis))).collect();
        let offset = declared.offset.unwrap_or(0);
        let mut flat = vec![elements.first()?.clone()];
        for (position, element) in (0..).zip(elements) {
            let step = |axis: usize| strides[axis].checked_mul(position / row(axis) % sizes[axis]);
            let place = (0..sizes.len()).try_fold(offset, |place, axis| place.checked_add(step(axis)?))?;
            let place = usize::try_from(place).ok().filter(|&place| place < LONGEST_BUFFER)?;
            flat.resize(flat.len().max(place + 1), element.clone());
            flat[place] = element.clone();
        }
        let (whole, flat_ty) =
            self.buffer(Shaped { shape: Some(vec![Some(flat.len() as i64)]), ..sized.clone() }, &flat)?;
        let layout = Some(format!("strided<{strides:?}, offset: {offset}>").parse().ok()?);
        let ty = Shaped { layout, ..sized }.into_type().ok()?;
        let view = format!("offset: [{offset}], sizes: {sizes:?}, strides: {strides:?} : {flat_ty} to {ty}");
        Some((self.value(&format!("memref.reinterpret_cast {whole} to {view}")), ty))
    }

    /// A tensor or a buffer is printed one element a line, after the sizes that its type leaves open.
    fn print(&mut self, value: &str, ty: &Type) -> Option<()> {
        let element = Some(ty.element_or_self()).filter(|element| is_printable(element))?;
        let (dialect, read) = match ty.as_shaped().map(|shaped| shaped.container) {
            Some(Container::MemRef) => ("memref", "load"),
            Some(Container::Tensor) => ("tensor", "extract"),
            _ if self.floats == Floats::Bits && element.is_float() => {
                let bits = ty.with_element(Type::integer(element.bit_width()?).ok()?).ok()?;
                let value = self.value(&format!("arith.bitcast {value} : {ty} to {bits}"));
                return self.print(&value, &bits);
            }
            _ => {
                self.lines.push(format!("vector.print {value} : {ty}"));
                return Some(());
            }
        };
        let mut sizes = Vec::new();
        for (axis, size) in ty.shape()?.iter().enumerate() {
            let mut bound = self.index(size.unwrap_or(axis as i64));
            if size.is_none() {
                bound = self.value(&format!("{dialect}.dim {value}, {bound} : {ty}"));
                self.print(&bound, &Type::index())?;
            }
            sizes.push(bound);
        }
        let mut indices = Vec::new();
        if !sizes.is_empty() {
            let (zero, one) = (self.index(0), self.index(1));
            for size in &sizes {
                let index = self.name();
                self.lines.push(format!("scf.for {index} = {zero} to {size} step {one} {{"));
                indices.push(index);
            }
        }
        let one = self.value(&format!("{dialect}.{read} {value}[{}] : {ty}", indices.join(", ")));
        self.print(&one, element)?;
        self.lines.extend(sizes.iter().map(|_| "}".to_owned()));
        Some(())
    }
}

fn is_printable(element: &Type) -> bool {
    element.is_index()
        || element.signless_width().is_some_and(|width| (1..=64).contains(&width))
        || element.as_float().is_some_and(|kind| matches!(kind.name(), "f16" | "bf16" | "f32" | "f64"))
}

#[cfg(test)]
mod tests {
    use shakedown_ir::PrintOptions;

    use super::*;

    #[test]
    fn a_driver_prints_what_the_interpreter_observed() {
        let program = "func.func @main(%m: memref<2x?xi8, strided<[9, 2], offset: ?>>, %t: tensor<?xf32>, %b: i1)
            -> (tensor<?xf32>, i1) { return %t, %b : tensor<?xf32>, i1 }";
        let module = Module::parse(program).unwrap();
        let samples = &Baseline::of(&module).samples()[..1].to_vec();
        let runnable = Runnable::of(&module.print(PrintOptions::GENERIC), samples, Floats::SixDigits).unwrap();
        let number = |piece: &Printed| if let Printed::Number(value, _) = piece { Some(*value) } else { None };
        let printed: Vec<_> = runnable.expected.pieces.iter().filter_map(number).collect();
        let [tensor, flag, buffer] = [0, 1, 2].map(|position| &samples[0].outcome.observed[position].1.elements[..]);
        assert_eq!(printed, [&[Scalar::Int(4)], tensor, flag, &[Scalar::Int(4)], buffer].concat());
        assert_eq!(runnable.entry, "entry");
    }
}
