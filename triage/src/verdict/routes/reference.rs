//! What a program computes by one route, to hold a later program to.

use shakedown_fuzz::oracle::{Answer, Split, Vote};
use shakedown_ir::Module;
use shakedown_ir::interpret::Data;

use super::audit::report;
use super::meaning::{Meaning, functions};
use crate::project::routes::Routes;

/// The calls of one public function.
pub(crate) struct Calls {
    pub(crate) function: String,
    pub(crate) arguments: Vec<Vec<Data>>,
    pub(super) answers: Vec<Answer>,
}

pub(crate) struct Reference {
    /// An op that it does not lower takes another.
    pub(super) route: Option<String>,
    pub(crate) functions: Vec<Calls>,
    /// The program by the other routes.
    others: Vec<Module>,
}

pub(crate) enum Compared {
    Same,
    /// With the call and both results.
    Different(String),
    /// With the reason.
    Open(String),
}

impl Reference {
    /// Or else why there is none.
    pub(crate) fn of(routes: &Routes<'_>, meaning: &Meaning, route: Option<&str>) -> Result<Self, String> {
        let module = meaning.by(|unit| unit.preferring(route))?;
        let functions = functions(&module).map(|function| {
            let arguments = meaning.calls_of(routes, function);
            Calls { function: function.name().to_owned(), answers: Answer::to_all(function, &arguments), arguments }
        });
        let functions: Vec<_> = functions.collect();
        let answers = || functions.iter().flat_map(|calls| &calls.answers);
        if answers().any(|answer| matches!(answer, Answer::Returned(_))) {
            let others = meaning.routes().into_iter().filter(|other| Some(*other) != route);
            let others = others.filter_map(|other| meaning.by(|unit| unit.preferring(Some(other))).ok()).collect();
            return Ok(Self { route: route.map(str::to_owned), functions, others });
        }
        Err(match answers().next() {
            Some(Answer::Open(why)) => format!("its lowering is {why}"),
            Some(_) => "its lowering is undefined for all the arguments that were tried".to_owned(),
            None => "it has no public function for which arguments can be made".to_owned(),
        })
    }

    pub(crate) fn compare(&self, later: &Meaning) -> Compared {
        let module = match later.by(|unit| unit.preferring(self.route.as_deref())) {
            Ok(module) => module,
            Err(why) => return Compared::Open(format!("after the passes, {why}")),
        };
        let mut compared = Compared::Open("no result is fixed both before and after the passes".to_owned());
        for Calls { function: name, arguments, answers } in &self.functions {
            let Some(function) = functions(&module).find(|function| function.name() == name) else { continue };
            let after = Answer::to_all(function, arguments);
            let mut vote = Vote::of(&[answers, &after]);
            if !vote.splits.is_empty() {
                // Another route may leave undefined what these two happen to define.
                let others = self.others.iter().flat_map(functions).filter(|other| other.name() == name);
                let others: Vec<_> = others.map(|other| Answer::to_all(other, arguments)).collect();
                vote = Vote::of(&Vec::from_iter([answers, &after].into_iter().chain(&others).map(Vec::as_slice)));
            }
            let parts_them = |split: &&Split| {
                let side = |version| split.sides.iter().position(|side| side.contains(&version));
                side(0).zip(side(1)).is_some_and(|(before, after)| before != after)
            };
            if let Some(call) = vote.splits.iter().find(parts_them).map(|split| split.call) {
                let before = self.route.as_ref().map_or("before".to_owned(), |route| format!("before, by {route}"));
                let shown = [(before, &answers[call]), ("after".to_owned(), &after[call])];
                return Compared::Different(report(&format!("@{name}"), &arguments[call], &shown));
            }
            if vote.compared > 0 {
                compared = Compared::Same;
            }
        }
        compared
    }
}
