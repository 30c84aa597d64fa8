//! Wrong code from a compiler driver: what it makes is run, and held to the interpreter's results.

use shakedown_fuzz::generic::{inputs, is_constant};
use shakedown_fuzz::oracle::{Answer, FloatRange, Vote, constants_in, exposing_arguments, slice};
use shakedown_ir::{Function, Module, Op};

use super::Judge;
use super::execution::Depth;
use super::routes::{functions, report};
use super::wrong_code::Finding;
use crate::exec::Exit;
use crate::signature::{Kind, Signature};
use crate::text::shell_command;
use crate::tool::{Attempt, Called, Case, Generic, Halt, ModuleRunner, Settle, not_tried};

/// Each takes a process.
const MOST_CALLS: usize = 6;
/// If this fails too, it is the runner or the flags that are at fault.
const CONTROL: &str = "func.func @f(%a: tensor<4xi32>) -> tensor<4xi32> {
  %0 = arith.muli %a, %a : tensor<4xi32>
  return %0 : tensor<4xi32>
}";

/// A call that goes wrong.
struct Fault {
    /// The runner gave no results.
    has_failed: bool,
    function: String,
    report: String,
}

impl Judge<'_> {
    /// `compiled` is what the driver made of the case.
    pub(super) fn wrong_when_compiled(&self, case: &Case, compiled: &[u8]) -> Attempt<Option<Finding>> {
        self.target.module_runner()?;
        let generic = self.in_generic_form(&case.input)?;
        let Some(program) = Generic::read(generic.as_ref().unwrap_or(&case.input)) else {
            return not_tried("the input cannot be read");
        };
        let Some(mut fault) = self.first_fault(&program.module, compiled)? else { return Ok(None) };
        if fault.has_failed
            && self.search.is_none()
            && self
                .compile_and_run(CONTROL, case)
                .optional()?
                .is_none_or(|control| control.is_some_and(|it| it.has_failed))
        {
            return not_tried(format!(
                "the runner fails on the simplest program too ({})",
                fault.report.lines().last().unwrap_or_default().trim()
            ));
        }
        let function = functions(&program.module).find(|function| function.name() == fault.function);
        let end = function.and_then(Function::entry).and_then(|block| block.last());
        let op = end.map(|end| self.first_wrong_op(&program, end, case, fault.has_failed)).transpose()?.flatten();
        let message = match (op.map(Op::name), fault.has_failed) {
            (Some(op), true) => format!("failure at run time with {op}"),
            (None, true) => "failure at run time".to_owned(),
            (Some(op), false) => format!("compilation of {op}"),
            (None, false) => String::new(),
        };
        Ok(Some(Finding {
            signature: Signature::new(Kind::WrongCode, Some(self.target.identity().common_name()), &message),
            pass: None,
            report: std::mem::take(&mut fault.report),
            depth: Depth::Compiled,
            runs: Err(String::new()),
            typed_ops: Vec::new(),
        }))
    }

    /// Goes up from `user` for as long as an operand goes wrong in the same way when it is returned.
    fn first_wrong_op<'m>(
        &self,
        program: &Generic,
        mut user: Op<'m>,
        case: &Case,
        has_failed: bool,
    ) -> Attempt<Option<Op<'m>>> {
        let mut culprit = None;
        'upwards: loop {
            let mut producers: Vec<_> = inputs(user).filter_map(|value| value.defining_op()).collect();
            producers.retain(|&producer| !is_constant(producer));
            producers.dedup();
            let is_sole_result = culprit.is_none() && producers.len() == 1;
            for producer in producers {
                let text = slice(producer, |_| false).map(|slice| program.with(slice).text());
                let fault = text.filter(|_| !is_sole_result).map(|text| self.compile_and_run(&text, case).optional());
                if is_sole_result
                    || fault.transpose()?.flatten().flatten().is_some_and(|it| it.has_failed == has_failed)
                {
                    (user, culprit) = (producer, Some(producer));
                    continue 'upwards;
                }
            }
            return Ok(culprit);
        }
    }

    fn compile_and_run(&self, text: &str, like: &Case) -> Attempt<Option<Fault>> {
        let run = self.target.run(text, &like.args, &self.options)?;
        match Module::parse(text) {
            Ok(module) if run.exit == Exit::Code(0) && !run.stdout_is_cut => self.first_fault(&module, run.bytes()),
            _ => not_tried("it does not compile"),
        }
    }

    fn first_fault(&self, module: &Module, compiled: &[u8]) -> Attempt<Option<Fault>> {
        let runner = self.target.module_runner()?;
        let mut obstacle =
            Some("no public function has results that the interpreter knows, and types that a runner takes");
        // Compilers narrow this type unless they are told not to.
        if module
            .walk()
            .flat_map(Op::result_types)
            .any(|ty| ty.element_or_self().bit_width() > Some(32) && ty.element_or_self().is_float())
        {
            return not_tried("it has floats of more than 32 bits, which a compiler may narrow");
        }
        for function in functions(module).filter(|function| ModuleRunner::can_call(function.ty())) {
            let calls = exposing_arguments(&function.ty().inputs, &constants_in(module), FloatRange::Moderate);
            for arguments in calls.iter().take(MOST_CALLS) {
                let expected = Answer::of(function, arguments);
                let Answer::Returned(mut outcome) = expected.clone() else { continue };
                let (has_failed, actual) =
                    match runner.call(compiled, function.name(), arguments, &function.ty().results)? {
                        Called::Returned(results) => {
                            for ((_, data), (shape, elements)) in outcome.observed.iter_mut().zip(results) {
                                (data.shape, data.elements) = (shape, elements);
                            }
                            (None, Answer::Returned(outcome))
                        }
                        Called::Failed(words) if !outcome.has_poison() && !outcome.has_unknown() => {
                            (Some(words), Answer::Undefined)
                        }
                        Called::Failed(_) => continue,
                        Called::Unreadable => {
                            return not_tried("what the runner prints cannot be read as the function's results");
                        }
                    };
                let vote = Vote::of(&[std::slice::from_ref(&expected), std::slice::from_ref(&actual)]);
                obstacle = obstacle.filter(|_| vote.compared == 0);
                if has_failed.is_some() || !vote.splits.is_empty() {
                    let shown = [("interpreted".to_owned(), &expected), ("compiled and run".to_owned(), &actual)];
                    let flags = shell_command(ModuleRunner::flags(function.name(), arguments));
                    let ending =
                        has_failed.as_ref().map(|words| format!("\nit ends with:\n  {words}")).unwrap_or_default();
                    let report = report(&format!("@{}", function.name()), arguments, &shown);
                    let report = format!("{report}\nthe runner's flags:\n  {flags}{ending}");
                    return Ok(Some(Fault {
                        has_failed: has_failed.is_some(),
                        function: function.name().to_owned(),
                        report,
                    }));
                }
            }
        }
        obstacle.map_or(Ok(None), |why| Err(Halt::NotTried(why.to_owned())))
    }
}
