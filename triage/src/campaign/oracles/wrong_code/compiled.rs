//! Has a compiler driver compile small programs on tensors, and runs what it makes.

use anyhow::Result;
use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakedown_fuzz::generate::{self, Mode};
use shakedown_fuzz::generic::is_constant;
use shakedown_fuzz::oracle::{Answer, FloatRange, exposing_arguments, slice};
use shakedown_ir::{Module, Op, Value};

use super::routes::count;
use crate::campaign::stages::State;
use crate::campaign::sync::read;
use crate::exec::RunOptions;
use crate::signature::Kind;
use crate::tool::pack::parse;
use crate::tool::{Case, ModuleRunner};
use crate::verdict::routes::functions;
use crate::verdict::{Failure, Judge, Verdict};

/// Compiling costs as much as making hundreds of programs, so the most novel of some is taken.
const RIVALS: usize = 6;
const MOST_TRIES: usize = 200;
const MOST_OPS: usize = 40;
/// What did not compile once mostly does not compile again.
const TURNS_FOR_NO_RESULT: u32 = 4;

#[derive(Default)]
pub(super) struct Compiled {
    /// How often each op has been compiled with each producer of its operands.
    pairs: FxHashMap<(String, String), u32>,
}

impl Compiled {
    pub(super) fn step(&mut self, state: &State<'_>, rng: &mut Rng) -> Result<bool> {
        let target = &state.campaign.target;
        let rivals = (0..MOST_TRIES)
            .filter_map(|_| tensor_program(state, rng))
            .take(RIVALS)
            .take_while(|_| !state.campaign.is_over());
        let novelty = |module: &Module| {
            pairs(module).map(|pair| 1.0 / (1.0 + f64::from(*self.pairs.get(&pair).unwrap_or(&0)))).sum::<f64>()
        };
        let Some(module) = rivals.max_by(|a, b| novelty(a).total_cmp(&novelty(b))) else { return Ok(false) };
        let pairs = Vec::from_iter(pairs(&module));
        let module = target.port()?.apply(module);
        let Some(input) = state.packer.syntax.write(module) else { return Ok(true) };
        let case = Case { input, args: state.campaign.scope.fixed.options.clone() };
        state.campaign.count_programs(1);
        let verdict =
            Judge::expecting(target, Kind::WrongCode).with_options(RunOptions::unsymbolized()).judge(&case)?;
        let unchecked = match &verdict {
            Verdict::Accepted { checked, .. } => checked.uncompared(),
            Verdict::Refused { .. } => Some("it does not compile"),
            Verdict::Failed(it) => (it.signature.kind() != Kind::WrongCode).then_some("the compiler fails on it"),
        };
        count(state, unchecked);
        let turns = if unchecked.is_some() { TURNS_FOR_NO_RESULT } else { 1 };
        pairs.into_iter().for_each(|pair| *self.pairs.entry(pair).or_default() += turns);
        if let Some(Failure { signature, .. }) = verdict.failure() {
            state.confirmer.defer(signature.kind(), &signature.id(), Case { args: Vec::new(), ..case });
        }
        Ok(true)
    }
}

fn pairs(module: &Module) -> impl Iterator<Item = (String, String)> {
    let on_tensors = module.walk().filter(|&op| gives_tensor(op));
    on_tensors.flat_map(|op| {
        let producers = op.operands().filter_map(Value::defining_op).filter(|&it| gives_tensor(it) && !is_constant(it));
        producers.map(Op::name).chain([""]).map(move |producer| (op.name().to_owned(), producer.to_owned()))
    })
}

fn gives_tensor(op: Op<'_>) -> bool {
    op.result_types().any(|ty| ty.as_tensor().is_some())
}

/// What one op of a testcase or of a generated program needs, with arguments for most constant tensors.
fn tensor_program(state: &State<'_>, rng: &mut Rng) -> Option<Module> {
    let whole = match rng.u8(0..4) {
        0 => parse(&read(&state.corpus).any(rng)?.text)?,
        _ => generate::from_seed(rng.u64(..), Mode::Executable).ok()?,
    };
    let is_taken = |op: Op<'_>| {
        matches!(op.dialect(), "arith" | "math" | "tensor" | "linalg" | "tosa")
            && op
                .operand_types()
                .chain(op.result_types())
                .all(|ty| ty.as_shaped().is_none() || ty.as_tensor().is_some())
    };
    let is_root = |op: &Op<'_>| gives_tensor(*op) && !is_constant(*op) && op.walk().all(is_taken);
    let roots: Vec<_> = whole.walk().filter(is_root).collect();
    // A later op has more before it.
    let root = *roots.get((0..2).filter_map(|_| rng.choice(0..roots.len())).max()?)?;
    let is_data = |value: Value<'_>| {
        value.ty().as_tensor().is_some_and(|it| it.element_count() > Some(1)) && value.constant().is_some()
    };
    let module = slice(root, |value| {
        !value.defining_op().is_some_and(|op| op.walk().all(is_taken)) || is_data(value) && rng.u8(0..4) > 0
    })?;
    let function =
        functions(&module).next().filter(|it| ModuleRunner::can_call(it.ty()) && !it.ty().inputs.is_empty())?;
    let first = exposing_arguments(&function.ty().inputs, &[], FloatRange::Moderate).into_iter().next()?;
    let is_fixed =
        matches!(Answer::of(function, &first), Answer::Returned(it) if !it.has_poison() && !it.has_unknown());
    (is_fixed && module.op_count() <= MOST_OPS).then_some(module)
}
