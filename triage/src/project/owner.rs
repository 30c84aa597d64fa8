//! Whose bug a failure is: the project's, or MLIR's.

use lazy_regex::regex;

use super::{Project, is_upstream_dialect};
use crate::signature::Signature;
use crate::tool::Case;
use crate::tool::flags::pass_names;

impl Project {
    /// It is exact only for a minimized case, which has no op and no pass that the failure does not need.
    pub(crate) fn is_upstream_bug(&self, case: &Case, signature: &Signature, log: &str) -> bool {
        if !self.is_downstream() {
            return false;
        }
        let has_own_ir = self.occurs_in(&case.input);
        let function = signature.function().filter(|_| signature.kind().is_crash() && !signature.tied_to_build());
        let is_in_mlir = function
            .is_some_and(|name| name.starts_with("llvm::") || log.contains(&format!("mlir::{name}")))
            && !self.has_frame_in(log);
        if self.has_pass_of(case) {
            // Any pass may run MLIR's folds on MLIR's ops.
            let folded = function.and_then(|name| regex!(r"^(\w+)::\w+::fold$").captures(name));
            return !has_own_ir && folded.is_some_and(|found| is_upstream_dialect(&found[1].to_lowercase()));
        }
        !has_own_ir || is_in_mlir
    }

    /// Whether a case has one of its passes, ops, types or attributes.
    pub(crate) fn is_needed_by(&self, case: &Case) -> bool {
        self.has_pass_of(case) || self.occurs_in(&case.input)
    }

    pub(crate) fn has_pass_of(&self, case: &Case) -> bool {
        pass_names(&case.args).iter().any(|pass| self.owns_pass(pass))
    }

    fn occurs_in(&self, program: &str) -> bool {
        let code = program.lines().map(|line| line.split("//").next().unwrap_or(line));
        let mut names = code.flat_map(|line| regex!(r"(?:^|[^\w@%.$-])([a-z_]\w*)[.<]").captures_iter(line));
        names.any(|found| self.owns_dialect(&found[1]))
    }

    /// A dialect's namespace is its name, but for case and underscores, or a part of that: `iree_gpu` is in `IREE::GPU`.
    fn has_frame_in(&self, log: &str) -> bool {
        let squeezed = log.to_lowercase().replace('_', "");
        let in_namespace = |name: &str| squeezed.contains(&format!("{}::", name.replace('_', "")));
        self.dialects().any(|name| in_namespace(name) || name.split('_').next().is_some_and(in_namespace))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::tests::toy;

    #[test]
    fn a_crash_is_the_projects_if_it_needs_its_pass_or_passes_through_its_code() {
        let is_upstream = |op: &str, pass: &str, functions: &[&str]| {
            let frame = |(number, name)| format!(" #{number} 0x00007f0000001000 {name}() (/bin/opt+0x1)\n");
            let log = "Stack dump:\n".to_owned() + &functions.iter().enumerate().map(frame).collect::<String>();
            let case = Case { input: format!("func.func @toy.f() {{ {op} }} // toy.x"), args: vec![pass.to_owned()] };
            toy().is_upstream_bug(&case, &Signature::of_crash(&log, 11), &log)
        };
        assert!(is_upstream("arith.addi", "--cse", &["mlir::arith::AddIOp::fold"]));
        assert!(is_upstream("arith.addi", "--toy-fold", &["mlir::arith::AddIOp::fold"]));
        assert!(is_upstream("toy.add", "--cse", &["mlir::Inliner::run"]));
        assert!(!is_upstream("toy.add", "--cse", &["mlir::toy::AddOp::fold"]));
        assert!(!is_upstream("toy.add", "--cse", &[]));
        assert!(!is_upstream("arith.addi", "--toy-fold", &["mlir::arith::AddIOp::build"]));
    }
}
