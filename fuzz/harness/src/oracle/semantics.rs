//! Wrong code: a function's results before and after passes, by the reference interpreter.

use std::fmt;

use shakedown_ir::interpret::{Data, Outcome, Stop, run};
use shakedown_ir::{Function, FunctionType, Module, Name, Op, SymbolRef, SymbolTables, Visibility};

use super::inputs::corner_arguments;
use super::scripts::{keeps_meaning, without_marks};

/// Fuel for one run of the original. A pass may make a program longer, so its output gets more.
const FUEL: u64 = 50_000;
const GROWTH: u64 = 20;
/// The same in a screen. One program in ten takes more, and those would take nine tenths of the time.
const QUICK_FUEL: u64 = 4_000;
/// Sets of arguments tried on a function that takes any.
const SAMPLES: u64 = 3;
/// A few ops with no loop among them cost little, and their faults lie in rare values.
const SAMPLES_OF_A_SMALL_FUNCTION: u64 = 16;
const SMALL_FUNCTION: usize = 10;
/// One of so few ops, but for constants and the return, also gets the corner values.
const TINY_FUNCTION: usize = 2;

/// One call, and what it comes to.
#[derive(Clone, Debug)]
pub struct Sample {
    /// Its name, from the root.
    pub function: SymbolRef,
    /// Its type.
    pub ty: FunctionType,
    /// What it is given.
    pub arguments: Vec<Data>,
    /// What the interpreter observes.
    pub outcome: Outcome,
}

/// What a module's public functions compute on made-up arguments. A pass may specialize a private one to its callers.
pub struct Baseline {
    samples: Vec<Sample>,
    fuel_after: u64,
}

/// What came of making a baseline's calls on a later program.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The calls whose results the original defines.
    pub calls: usize,
    /// Those that came to a result in the later program too.
    pub compared: usize,
    /// The first that differs.
    pub miscompilation: Option<Miscompilation>,
}

/// A call whose result changed. `Display` shows the arguments and both results.
#[derive(Clone, Debug)]
pub struct Miscompilation {
    /// The position of the call among the baseline's samples.
    pub sample: usize,
    /// Undefined behaviour or poison has come in, which a real run may not show.
    pub is_undefined: bool,
    report: String,
}

impl fmt::Display for Miscompilation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

/// The reference to a public symbol from the root, if every table on the way has a name.
fn public_reference(op: Op<'_>) -> Option<SymbolRef> {
    let chain = std::iter::once(op).chain(op.ancestors()).filter(|op| op.parent().is_some());
    let name = |op: Op<'_>| op.symbol_name().filter(|_| op.visibility() == Visibility::Public).map(Name::from);
    let mut nested: Vec<Name> = chain.map(name).collect::<Option<_>>()?;
    let root = nested.pop()?;
    nested.reverse();
    Some(SymbolRef { root, nested })
}

/// Each call, or why it has no outcome.
fn calls_of(function: Function<'_>, fuel: u64) -> impl Iterator<Item = Result<Sample, Stop>> {
    let (reference, ty) = (public_reference(function.op()), function.ty());
    let is_plain = |op: Op<'_>| op.region_count() == 0 && op.successor_ids().is_empty() && op.symbol_uses().is_empty();
    let is_small = function.op().walk().skip(1).enumerate().all(|(count, op)| count < SMALL_FUNCTION && is_plain(op));
    let samples = if is_small { SAMPLES_OF_A_SMALL_FUNCTION } else { SAMPLES };
    let elements = ty.inputs.iter().filter_map(|ty| ty.as_shaped()?.element_count()).fold(0, usize::saturating_add);
    let computing = function.op().children().filter(|op| op.operand_count() > 0 && op.next().is_some());
    let has_corners = is_small && elements as u64 <= fuel && computing.count() <= TINY_FUNCTION;
    let random = (0..if ty.inputs.is_empty() { 1 } else { samples })
        .map(move |seed| if elements as u64 > fuel { Err(Stop::OutOfFuel) } else { Data::samples(&ty.inputs, seed) });
    let corners = has_corners.then_some(&ty.inputs).into_iter().flat_map(|types| corner_arguments(types));
    let call = move |name, arguments: Vec<Data>| {
        Ok(Sample { outcome: run(function, &arguments, fuel)?, function: name, ty: ty.clone(), arguments })
    };
    random.chain(corners.map(Ok)).map_while(move |arguments| {
        let name = reference.clone()?;
        Some(arguments.and_then(|arguments| call(name, arguments)))
    })
}

fn has_two_meanings(op: Op<'_>) -> bool {
    op.as_structured().is_some_and(|structured| structured.contradicts_its_name())
}

impl Baseline {
    /// Runs that are undefined or inconclusive are left out: they permit anything.
    pub fn of(module: &Module) -> Self {
        Self::of_calls(module, FUEL, |function| calls_of(function, FUEL).flatten().collect())
    }

    /// Some of the same calls, for a screen. A function is given up at its first call that is long or has an unknown op.
    pub fn quick(module: &Module) -> Self {
        let goes_on = |call: &Result<_, _>| matches!(call, Ok(_) | Err(Stop::Undefined(_)));
        Self::of_calls(module, QUICK_FUEL, |it| calls_of(it, QUICK_FUEL).take_while(goes_on).flatten().collect())
    }

    fn of_calls(module: &Module, fuel: u64, calls: impl Fn(Function<'_>) -> Vec<Sample>) -> Self {
        let has_meaning = !module.walk().any(has_two_meanings) && keeps_meaning(module);
        let module = without_marks(module);
        let functions = module.walk().filter(|op| has_meaning && op.name() == "func.func").filter_map(Op::as_function);
        Self { samples: functions.flat_map(calls).collect(), fuel_after: GROWTH * fuel }
    }

    /// For one function at the top of a module. It is larger than those that it calls, and gets more fuel.
    pub fn of_entry(module: &Module, name: &str) -> Self {
        let module = without_marks(module);
        let top = module.op(module.root()).into_iter().flat_map(Op::children);
        let entry = top.filter_map(Op::as_function).filter(|function| function.name() == name);
        let samples = entry.flat_map(|function| calls_of(function, GROWTH * FUEL / 4)).flatten().collect();
        Self { samples, fuel_after: GROWTH * FUEL }
    }

    /// The one call that showed a miscompilation.
    pub fn only(&self, miscompilation: &Miscompilation) -> Self {
        Self { samples: Vec::from_iter(self.samples.get(miscompilation.sample).cloned()), ..*self }
    }

    /// The calls that are compared.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Whether there is nothing to compare.
    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// The first call on which `later` is proved to differ.
    pub fn check(&self, later: &Module) -> Option<Miscompilation> {
        self.compare(later).miscompilation
    }

    /// Makes the same calls on `later`. A function that is gone, is no longer public or has another type proves nothing.
    pub fn compare(&self, later: &Module) -> Comparison {
        let mut comparison = Comparison { calls: self.samples.len(), compared: 0, miscompilation: None };
        let (later, mut tables) = (without_marks(later), SymbolTables::default());
        for (position, sample) in self.samples.iter().enumerate() {
            let found = later.op(later.root()).ok().and_then(|root| tables.find_in(root, &sample.function));
            let function = found.filter(|&op| public_reference(op).is_some()).and_then(Op::as_function);
            let Some(function) = function.filter(|function| *function.ty() == sample.ty) else { continue };
            let (report, is_undefined) = match run(function, &sample.arguments, self.fuel_after) {
                Ok(after) => {
                    (sample.outcome.difference(&after).map(|name| sample.report(name, &after)), after.has_poison())
                }
                Err(stop @ Stop::Undefined(_)) => (Some(sample.report("behaviour", &stop)), true),
                Err(_) => continue,
            };
            comparison.miscompilation = report.map(|report| Miscompilation { sample: position, is_undefined, report });
            comparison.compared += 1;
            if comparison.miscompilation.is_some() {
                break;
            }
        }
        comparison
    }
}

impl Sample {
    fn report(&self, what: &str, after: &dyn fmt::Display) -> String {
        let indented =
            |text: &dyn fmt::Display| text.to_string().lines().map(|line| format!("\n  {line}")).collect::<String>();
        let function = shakedown_ir::Attribute::from(self.function.clone());
        let arguments: Vec<String> = self.arguments.iter().map(Data::to_string).collect();
        let (arguments, before, after) = (arguments.join(", "), indented(&self.outcome), indented(after));
        format!("{function}({arguments}) differs in {what}\nbefore:{before}\nafter:{after}")
    }
}
