//! How far a case got before the target refused it.

use anyhow::Result;
use lazy_regex::regex;

use super::claim::Phase;
use super::{Claim, Judge, Outcome};
use crate::exec::Exit;
use crate::text::one_line;
use crate::tool::flags::{self, ALLOW_UNREGISTERED, SPLIT, UNVERIFIED, has_flag, pass_names, with_flags};
use crate::tool::{Case, first_error, usage_error};

const WIDTH: usize = 300;

impl Judge<'_> {
    /// What a refusal with this log says about the claim, and why.
    pub(super) fn weigh_refusal(&self, case: &Case, log: &str, claim: &Claim<'_>) -> Result<(Outcome, String)> {
        if let Some(complaint) = usage_error(log) {
            return Ok((Outcome::UnknownPass, one_line(&complaint.replace('\n', " "), WIDTH)));
        }
        let error = first_error(log).unwrap_or("it printed no reason");
        let shown = one_line(error, WIDTH);
        let phase = self.refusing_phase(case, error)?;
        if phase < Phase::Passes {
            let is_fix = self.is_fix(phase, error, claim);
            let what = if is_fix { "the input is now refused" } else { "the target cannot read the input" };
            return Ok((if is_fix { Outcome::Refused } else { Outcome::Unreadable }, format!("{what}: {shown}")));
        }
        if !self.target.is_opt() {
            return Ok((Outcome::Refused, shown));
        }
        let (passes, own) = (pass_names(&case.args), claim.signature.and_then(|signature| signature.function()));
        Ok(match self.failing_pass(case)? {
            None => {
                (Outcome::NotTried, format!("the target refuses the pipeline: {shown}; give other flags after `--`"))
            }
            // The passes inside a named pipeline are not listed.
            Some(pass) if passes.last() == Some(&pass) || own == Some(&pass) || passes.len() == 1 => {
                (Outcome::Refused, format!("`{pass}` refuses it: {shown}"))
            }
            Some(pass) => (
                Outcome::NotTried,
                format!("the passes after `{pass}` did not run, since it refuses the input: {shown}"),
            ),
        })
    }

    fn refusing_phase(&self, case: &Case, error: &str) -> Result<Phase> {
        if let Some(read) = self.target.read_llvm_ir(&case.input)? {
            return Ok(if read.output().is_some() { Phase::Passes } else { Phase::Parser });
        }
        let Some(reader) = self.target.reader()? else { return Ok(Phase::Passes) };
        let is_kept = |arg: &&String| flags::is_needed_to_read(arg) || has_flag(&[ALLOW_UNREGISTERED, SPLIT], arg);
        let settings: Vec<&String> = case.args.iter().filter(is_kept).collect();
        let reads = |more| {
            anyhow::Ok(reader.run(&case.input, &with_flags(&settings, more), &self.options)?.exit == Exit::Code(0))
        };
        Ok(match reads(&[])? {
            true => Phase::Passes,
            false if error.contains("' op ") || reads(&UNVERIFIED)? => Phase::Verifier,
            false => Phase::Parser,
        })
    }

    /// A diagnostic in place of a crash is a fix, and so is a stricter verifier. What only tells of another version's
    /// ops, types or syntax is not.
    fn is_fix(&self, phase: Phase, error: &str, claim: &Claim<'_>) -> bool {
        let Some(found_on) = claim.found_on else { return false };
        let is_unknown = regex!(r"(?i)unregistered|unknown|not found|not registered|provides no").is_match(error);
        let is_older = self.target.identity().llvm_version() < found_on.llvm_version();
        let is_about_form = regex!(
            r"(?x)
            requires\ attribute|[sS]egment_?[sS]izes|attribute\ '\w+'\ failed\ to\ satisfy\ constraint
            |op\ (?:requires|expected)\ (?:zero|one|a\ single|\d+)(?:\ or\ more)?\ (?:operand|result|region|successor)"
        );
        let is_stricter = phase == Phase::Verifier && !is_about_form.is_match(error);
        !is_unknown && !is_older && (phase >= claim.phase() || is_stricter)
    }
}
