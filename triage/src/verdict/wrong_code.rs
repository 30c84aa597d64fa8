//! Wrong code: the interpreter's results before the passes, against what the program comes to after them.

use anyhow::Result;
use lazy_regex::regex;
use shakedown_fuzz::oracle::{Baseline, Miscompilation};
use shakedown_ir::{Module, Op, Value};
use shakedown_passes::syntax::PassOption;

use super::dumps::{DUMP_AFTER_EACH_PASS, Dump, WHOLE_PROGRAMS, dumps};
use super::execution::{Depth, RealRuns};
use super::{Checked, Evidence, Failure, Floats, Judge, Oracle, Runnable};
use crate::exec::{RunOptions, Start};
use crate::signature::{Kind, Signature};
use crate::text::one_line;
use crate::tool::flags::{Flags, GENERIC, TO_GENERIC, pass_names, with_flags};
use crate::tool::pack::split;
use crate::tool::{Case, Settle};

/// A longer output is no help in a log.
const LONGEST_OUTPUT: usize = 16 << 10;

/// What a reducer's candidates have to keep of a finding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Search<'a> {
    depth: Depth,
    is_fold: bool,
    /// A plain real run shows it.
    is_shown: bool,
    pub(super) typed_ops: &'a [String],
}

pub(super) struct Finding {
    pub(super) signature: Signature,
    pub(super) pass: Option<String>,
    pub(super) report: String,
    pub(super) depth: Depth,
    /// Or why there are none.
    pub(super) runs: Result<RealRuns, String>,
    pub(super) typed_ops: Vec<String>,
}

impl Finding {
    /// `output` is what the target printed for the case.
    pub(super) fn into_failure(self, output: Option<&str>) -> Failure {
        let Self { signature, pass, report, depth, runs, typed_ops } = self;
        let output = output.filter(|output| output.len() <= LONGEST_OUTPUT).map(str::to_owned);
        let evidence = Evidence { pass, depth, report, runs, output, typed_ops };
        let log = evidence.to_string();
        Failure { evidence: Some(Box::new(evidence)), ..Failure::new(signature, log) }
    }
}

/// The first program of a pipeline whose results differ.
struct Divergence {
    pass: Option<String>,
    last_right: String,
    miscompilation: Miscompilation,
}

pub(super) fn rewrite_of(pass: Option<&str>, op: Option<&str>) -> Signature {
    Signature::new(Kind::WrongCode, pass, &op.map(|op| format!("rewrite of {op}")).unwrap_or_default())
}

/// Whether the pass is one that gives up range or precision, or takes `index` for narrower than the interpreter does.
fn narrows_by_design(pass: &str, signature: &Signature, case: &Case, input: Option<Module>) -> bool {
    let is_narrow = |option: &PassOption| option.name == "index-bitwidth" && !matches!(option.text(), Some("0" | "64"));
    regex!(r"-narrow-[if]64-to-").is_match(pass)
        || pass.contains("approximat") && !pass.starts_with("test-")
        || pass.contains("-expand") && signature.message().ends_with(" math.fma")
        || pass.ends_with("-emulate-wide-int") && case.input.contains("index_cast")
        || pass.ends_with("-to-spirv") && input.is_none_or(|input| input.walk().any(may_give_a_wide_index))
        || Flags::parse(&case.args).passes().iter().any(|call| call.options.iter().any(is_narrow))
}

/// The indices that a function is called with are small, and so are the counters between such bounds.
fn may_give_a_wide_index(op: Op<'_>) -> bool {
    let is_wide = |value: Value<'_>| value.constant_i64().is_none_or(|value| !(0..1 << 30).contains(&value));
    op.results().any(|value| value.ty().element_or_self().is_index() && is_wide(value))
}

impl<'t> Judge<'t> {
    /// For the candidates of a reduction. They get no more runs than it takes to tell that they fail like `original`.
    pub(crate) fn in_search_of(self, original: &'t Failure) -> Self {
        let evidence = original.evidence.as_deref();
        let search = Search {
            depth: evidence.map_or(Depth::Interpreted, |evidence| evidence.depth),
            is_fold: original.signature.is_fold(),
            is_shown: evidence.and_then(Evidence::real_runs).is_some_and(RealRuns::are_plain),
            typed_ops: evidence.map_or(&[], |evidence| &evidence.typed_ops),
        };
        // Judging wrong code runs a candidate more than once, and not to see whether it does the same.
        let start = if evidence.is_some() { Start::Fork } else { self.options.start };
        Self { search: Some(search), options: RunOptions { start, ..self.options }, ..self }
    }

    /// Whether the IR after each pass is all that is looked at.
    pub(super) fn needs_only_dumps(&self) -> bool {
        self.expected == Some(Kind::WrongCode) && !self.goes_to(Depth::Called)
    }

    fn goes_to(&self, depth: Depth) -> bool {
        self.search.is_none_or(|search| depth <= search.depth)
    }

    /// `printed` is the target's output for `case`, in custom and in generic form. With none, a pass has failed, and
    /// those before it are judged.
    pub(super) fn wrong_code(
        &self,
        case: &Case,
        printed: Option<(&str, &str)>,
        checked: &mut Checked,
    ) -> Result<Option<Failure>> {
        if !self.oracles.contains(Oracle::WrongCode) {
            return Ok(None);
        }
        let finding = self.find_wrong_code(case, printed.map(|(_, generic)| generic), checked)?;
        if let Some(Finding { pass: Some(pass), signature, .. }) = &finding
            && narrows_by_design(pass, signature, case, self.target.read_module(&case.input)?)
        {
            checked.oracles -= Oracle::WrongCode;
            checked.uncompared =
                Some(format!("`{}` changes them, but it gives up precision by design", one_line(pass, 100)));
            return Ok(None);
        }
        Ok(finding.map(|finding| finding.into_failure(printed.map(|(custom, _)| custom))))
    }

    fn find_wrong_code(&self, case: &Case, generic: Option<&str>, checked: &mut Checked) -> Result<Option<Finding>> {
        let module = self.target.read_module(&case.input)?;
        if self.goes_to(Depth::Routed) && module.as_ref().map_or(Ok(false), |module| self.may_route(module))? {
            match self.wrong_by_routes(case, generic).settle()? {
                Ok(None) => checked.oracles |= Oracle::WrongCode,
                Ok(finding) => return Ok(finding),
                Err(why) => checked.uncompared = Some(why),
            }
        }
        let Some(baseline) = module.map(|module| Baseline::of(&module)).filter(|baseline| !baseline.is_empty()) else {
            let unknown = "no public function of the input has results that the interpreter knows";
            checked.uncompared.get_or_insert_with(|| unknown.to_owned());
            return if self.is_alleged && generic.is_some() && !checked.oracles.contains(Oracle::WrongCode) {
                self.wrong_when_run(case, &[], checked)
            } else {
                Ok(None)
            };
        };
        if let Some(divergence) = self.divergence(case, generic, &baseline, checked)? {
            return self.explain(case, &baseline, divergence, Depth::Interpreted);
        }
        let is_open = |checked: &Checked| generic.is_some() && !checked.oracles.contains(Oracle::WrongCode);
        if is_open(checked)
            && self.goes_to(Depth::Called)
            && let Some(finding) = self.wrong_for_a_caller(case, &baseline, checked)?
        {
            return Ok(Some(finding));
        }
        match is_open(checked) && self.goes_to(Depth::Executed) {
            true => self.wrong_when_run(case, baseline.samples(), checked),
            false => Ok(None),
        }
    }

    fn wrong_for_a_caller(&self, case: &Case, baseline: &Baseline, checked: &mut Checked) -> Result<Option<Finding>> {
        if baseline.samples().iter().all(|sample| sample.ty.inputs.is_empty() && sample.ty.results.is_empty()) {
            return Ok(None);
        }
        let Some(generic) = self.in_generic_form(&case.input)? else { return Ok(None) };
        let runnable = Runnable::of(&generic, baseline.samples(), Floats::SixDigits);
        let Some(Runnable { text, baseline: Some(called), .. }) = runnable else { return Ok(None) };
        let (case, mut own) = (Case { input: text, args: case.args.clone() }, Checked::default());
        let run = self.rerun(&case, &[GENERIC])?;
        if let Some(divergence) = self.divergence(&case, run.output(), &called, &mut own)? {
            return self.explain(&case, &called, divergence, Depth::Called);
        }
        checked.oracles |= own.oracles;
        if own.compared_passes.len() > checked.compared_passes.len() {
            checked.compared_passes = own.compared_passes;
        }
        Ok(None)
    }

    fn divergence(
        &self,
        case: &Case,
        generic: Option<&str>,
        baseline: &Baseline,
        checked: &mut Checked,
    ) -> Result<Option<Divergence>> {
        let at_the_end = generic.and_then(|generic| Module::parse(generic).ok()).map(|after| baseline.compare(&after));
        if at_the_end.as_ref().is_some_and(|end| end.miscompilation.is_none() && end.compared == end.calls) {
            checked.oracles |= Oracle::WrongCode;
            return Ok(None);
        }
        checked.uncompared = Some("the interpreter cannot make the same calls on the output".into());
        let case = &match at_the_end.as_ref().and_then(|end| end.miscompilation.as_ref()) {
            Some(wrong) => self.narrowed(case.clone(), &baseline.only(wrong))?,
            None => case.clone(),
        };
        // Pass by pass, which finds the one at fault, also before a lowering that the interpreter cannot follow.
        let log = self.rerun(case, &[&WHOLE_PROGRAMS[..], &[DUMP_AFTER_EACH_PASS]].concat())?.stderr;
        let (mut last_right, mut is_complete) = (case.input.as_str(), true);
        let diverged = |pass: Option<&str>, last_right: &str, miscompilation| Divergence {
            pass: pass.map(str::to_owned),
            last_right: last_right.to_owned(),
            miscompilation,
        };
        for Dump { pass, program, .. } in dumps(&log).take_while(|dump| !dump.has_failed) {
            let comparison = Module::parse(program).ok().map(|module| baseline.compare(&module));
            is_complete &= comparison.as_ref().is_some_and(|comparison| comparison.compared == comparison.calls);
            if let Some(miscompilation) = comparison.and_then(|comparison| comparison.miscompilation) {
                return Ok(Some(diverged(Some(pass), last_right, miscompilation)));
            }
            last_right = program;
            checked.compared_passes.retain(|earlier| earlier != pass);
            checked.compared_passes.extend(is_complete.then(|| pass.to_owned()));
        }
        Ok(at_the_end.and_then(|end| end.miscompilation).map(|unexplained| diverged(None, last_right, unexplained)))
    }

    fn explain(
        &self,
        case: &Case,
        baseline: &Baseline,
        divergence: Divergence,
        depth: Depth,
    ) -> Result<Option<Finding>> {
        let Divergence { pass, last_right, miscompilation } = divergence;
        let args = Flags::parse(&case.args).retain_passes(|_, call| Some(&call.name) == pass.as_ref()).to_args();
        let (mut sample, baseline) =
            (baseline.samples()[miscompilation.sample].clone(), &baseline.only(&miscompilation));
        let alone = self.narrowed(Case { input: last_right, args }, baseline)?;
        let may_be_fold = self.search.is_none_or(|search| search.is_fold);
        let differs = |module| Ok(baseline.check(&module).is_some());
        let fold = if may_be_fold { self.folded_wrongly(&alone.input, &differs)? } else { None };
        let signature = match (fold, &pass) {
            (Some(op), _) => Signature::of_fold(op.as_deref()),
            (None, None) => rewrite_of(None, None),
            (None, Some(pass)) => {
                let op = self.wrongly_rewritten(&alone, baseline)?;
                match if op.is_none() { self.needed_setting(&alone, baseline)? } else { None } {
                    Some(setting) => Signature::new(Kind::WrongCode, Some(pass), &format!("with {setting}")),
                    None => rewrite_of(Some(pass), op.as_deref()),
                }
            }
        };
        let (report, is_undefined) = (miscompilation.to_string(), miscompilation.is_undefined);
        // A real run prints only the result that differs.
        if let Some(differing) =
            sample.outcome.observed.iter().find(|(name, _)| report.contains(&format!(" in {name}\n")))
        {
            sample.outcome.observed = vec![differing.clone()];
        }
        let sample = &sample;
        let runs = match self.search {
            None => self.confirm(case, sample, &signature, is_undefined).settle()?,
            // A wrong value shows in any run. Undefined behaviour shows only as long as something depends on it.
            Some(search) if search.is_shown && is_undefined && !self.shows(case, sample)? => return Ok(None),
            Some(_) => Err(String::new()),
        };
        Ok(Some(Finding { signature, pass, report, depth, runs, typed_ops: Vec::new() }))
    }

    /// The first of many programs whose results may change under `args`, in two runs. Interpreting costs more than
    /// running the target, so the rest are not looked at.
    pub(crate) fn first_miscompiled(&self, programs: &[&str], args: &[String]) -> Result<Option<usize>> {
        let after = split::run_all(self.target, programs, &with_flags(args, &[GENERIC]), &self.options)?;
        let before = split::run_all(self.target, programs, &TO_GENERIC, &self.options)?;
        let has_steps = pass_names(args).len() > 1;
        // Only a run alone can tell about a result that the interpreter cannot follow.
        let looks_further = has_steps || self.goes_to(Depth::Called);
        let is_routed = self.search.is_some_and(|search| search.depth == Depth::Routed);
        let differs = |before: &str, after: Option<&str>| {
            if is_routed {
                return Some(after.is_some());
            }
            let baseline = Baseline::of(&Module::parse(before).ok()?);
            let Some(after) = after else { return Some(has_steps && !baseline.is_empty()) };
            let comparison = baseline.compare(&Module::parse(after).ok()?);
            Some(comparison.miscompilation.is_some() || looks_further && comparison.compared < comparison.calls)
        };
        Ok(before.iter().zip(&after).position(|(before, after)| {
            let before = before.output().filter(|&before| Some(before) != after.output());
            before.and_then(|before| differs(before, after.output())) == Some(true)
        }))
    }
}
