//! The migration of evidence from the stores of the first release, which kept it only as the words of a log.

use lazy_regex::regex_captures;

use super::{Depth, Evidence, RealRun, RealRuns};

impl Evidence {
    pub(crate) fn in_released_log(log: &str) -> Option<Self> {
        let (_, pass, how, report, why) = regex_captures!(
            r"\A(?:pass '(.*)'|the pipeline) changes what the program computes(.*)\n((?s).*?)\n(?:Confirmed by real execution|Not confirmed by real execution: (.*))\.\n",
            log
        )?;
        let section = |heading: &str| {
            let mut lines = log.lines();
            lines.find(|line| line.strip_suffix(':') == Some(heading))?;
            Some(lines.map_while(|line| line.strip_prefix("  ")).collect::<Vec<_>>().join("\n"))
        };
        let words = |heading| Some(section(heading)?.lines().map(str::to_owned).collect());
        let run = |lowering, output| Some(RealRun { lowering: words(lowering)?, output: section(output)? });
        let runs = || {
            Some(RealRuns {
                program: section("runnable program")?,
                expected: section("it should print")?,
                after: run("lowered after the passes with", "after the passes it prints")?,
                reference: run("lowered without them with", "without them it prints"),
                innocent_passes: words("but with the innocent passes").unwrap_or_default(),
                runner_flags: words("run with")?,
                libraries: words("libraries")?,
            })
        };
        Some(Self {
            pass: Some(pass.to_owned()).filter(|pass| !pass.is_empty()),
            depth: match how {
                "" => Depth::Interpreted,
                ", as a caller sees it" => Depth::Called,
                _ => Depth::Executed,
            },
            report: report.to_owned(),
            runs: runs().ok_or_else(|| why.to_owned()),
            output: section("the passes make of the input"),
            typed_ops: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_log_keeps_its_evidence_whatever_the_program_prints() {
        let log = "pass 'p' changes what the program computes, as a real run shows\nit differs\n\
            Confirmed by real execution.\nit should print:\n  1\nafter the passes it prints:\n  run with:\n  2\n\
            without them it prints:\n  1\nlowered without them with:\n  --a\n  --b=c d\nlowered after the passes with:\n\
            run with:\n  -e=main\nlibraries:\n  utils\nrunnable program:\n  module {\n  }\n\
            the passes make of the input:\n  wrong\n";
        let evidence = Evidence::in_released_log(log).unwrap();
        let runs = evidence.real_runs().unwrap();
        assert_eq!((&*runs.after.output, &runs.runner_flags[..]), ("run with:\n2", &["-e=main".to_owned()][..]));
        assert_eq!(runs.reference.as_ref().unwrap().lowering, ["--a", "--b=c d"]);
        assert_eq!((evidence.depth, evidence.output.as_deref()), (Depth::Executed, Some("wrong")));
        let log = "the pipeline changes what the program computes\na\nb\nNot confirmed by real execution: no runner.\n";
        let evidence = Evidence::in_released_log(log).unwrap();
        assert_eq!((evidence.pass, &*evidence.report, evidence.runs), (None, "a\nb", Err("no runner".to_owned())));
    }
}
