//! Sends a case's passes along with its program, as a reproducer resource.
//!
//! Then one command line serves every pipeline, of this reduction and of the next, and a fork server that was started
//! for it runs them all.

use std::sync::Mutex;

use anyhow::Result;
use lazy_regex::regex;
use rustc_hash::FxHashMap;
use shakedown_passes::syntax::{PassCall, Pipeline, Step};

use crate::exec::RunOptions;
use crate::tool::flags::{ALLOW_UNREGISTERED, Flags, NO_ALIASES, NO_THREADS, SPLIT, flag_name, with_flags};
use crate::tool::pack::on_module;
use crate::tool::{Target, reproducer_resource};

const ALWAYS: [&str; 5] = [ALLOW_UNREGISTERED, NO_THREADS, NO_ALIASES, "--run-reproducer", SPLIT];

/// What stands in for some flags.
#[derive(Clone)]
pub(super) struct Carried {
    pub(super) args: Vec<String>,
    /// To follow the program.
    pub(super) resource: String,
    /// What that runs on the module. `None` if it is nothing, or is beyond our parser.
    pub(super) steps: Option<Vec<Step>>,
}

#[derive(Default)]
pub(super) struct Carrier {
    by_flags: Mutex<FxHashMap<Vec<String>, Carried>>,
    /// For each pass that was asked about, the op to which it is restricted.
    anchors: Mutex<FxHashMap<String, Option<String>>>,
}

impl Carrier {
    pub(super) fn carry(&self, target: &Target, flags: &[String]) -> Result<Carried> {
        if let Some(known) = self.by_flags.lock().ok().and_then(|known| known.get(flags).cloned()) {
            return Ok(known);
        }
        let parsed = Flags::parse(flags);
        let settings = parsed.settings();
        let args = with_flags(&settings, &ALWAYS);
        target.executor().expect_many_runs(&args);
        let args: Vec<String> = args.into_iter().map(str::to_owned).collect();
        let written = parsed.to_args().into_iter().find(|arg| matches!(flag_name(arg), "pass-pipeline" | "p"));
        let pipeline = match written.as_ref().and_then(|flag| flag.split_once('=')) {
            Some((_, pipeline)) => Some(pipeline.to_owned()),
            None if parsed.passes().is_empty() => None,
            None => {
                let steps = parsed.passes().into_iter().map(|call| self.nested(target, &args, call));
                Some(on_module(steps.collect::<Result<_>>()?).to_string())
            }
        };
        let steps = pipeline.as_deref().and_then(|text| Pipeline::parse(text).ok()).map(|pipeline| pipeline.steps);
        let carried =
            Carried { args, resource: pipeline.as_deref().map(reproducer_resource).unwrap_or_default(), steps };
        if let Ok(mut known) = self.by_flags.lock() {
            known.insert(flags.to_vec(), carried.clone());
        }
        Ok(carried)
    }

    /// A flag nests its pass by itself. In a pipeline the tool refuses it instead, and says where it belongs.
    fn nested(&self, target: &Target, args: &[String], call: &PassCall) -> Result<Step> {
        let step = Step::Pass(call.clone());
        let anchor = match self.anchors.lock().ok().and_then(|anchors| anchors.get(&call.name).cloned()) {
            Some(anchor) => anchor,
            None if call.name == crate::reduce::obvious::CANONICALIZE => None,
            None => {
                let run = target.run(
                    reproducer_resource(&on_module(vec![step.clone()]).to_string()),
                    args,
                    &RunOptions::unsymbolized(),
                )?;
                regex!(r"restricted to '([\w.]+)'").captures(&run.stderr).map(|found| found[1].to_owned())
            }
        };
        if let Ok(mut anchors) = self.anchors.lock() {
            anchors.insert(call.name.clone(), anchor.clone());
        }
        Ok(match anchor {
            Some(anchor) => Step::Nested(Pipeline { anchor, steps: vec![step] }),
            None => step,
        })
    }
}
