//! Guesses about failures that show only in what the target prints, for many candidates in a few runs.

use anyhow::Result;
use shakedown_fuzz::oracle::{Baseline, first_change};
use shakedown_ir::Module;

use super::{Answer, Interest};
use crate::reduce::pack;
use crate::reduce::spelling::GENERIC;
use crate::target::{Case, TO_GENERIC, with_flags};

type Texts = Vec<Option<String>>;

impl Interest<'_> {
    /// Up to the first candidate whose results change, since interpreting costs more than running the target.
    pub(super) fn guess_wrong_code(&self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let inputs: Texts = cases.iter().map(|case| Some(case.input.clone())).collect();
        let after = self.print(&inputs, &with_flags(&cases[0].args, &[GENERIC]))?;
        let before = self.in_generic_form(&inputs)?;
        let is_miscompiled = |(before, after): (&Option<String>, &Option<String>)| {
            let after = parse(after.as_ref().filter(|_| after != before))?;
            Baseline::of(&parse(before.as_ref())?).check(&after)
        };
        let first = before.iter().zip(&after).position(|pair| is_miscompiled(pair).is_some());
        let judged = first.map_or(cases.len(), |first| first + 1);
        Ok((0..judged).map(|index| Answer::from(Some(index) == first)).collect())
    }

    pub(super) fn guess_round_trips(&self, cases: &[&Case]) -> Result<Vec<Answer>> {
        let inputs: Texts = cases.iter().map(|case| Some(case.input.clone())).collect();
        let expected = self.in_generic_form(&self.print(&inputs, &with_flags(&cases[0].args, &[GENERIC]))?)?;
        let read_back = self.in_generic_form(&self.print(&inputs, &with_flags(&cases[0].args, &[]))?)?;
        let is_changed = |(expected, read_back): (&Option<String>, &Option<String>)| {
            let modules = || parse(expected.as_ref()).zip(parse(read_back.as_ref()));
            expected.is_some()
                && expected != read_back
                && modules().is_none_or(|(expected, read_back)| first_change(&expected, &read_back).is_some())
        };
        Ok(expected.iter().zip(&read_back).map(is_changed).map(Answer::from).collect())
    }

    fn in_generic_form(&self, texts: &Texts) -> Result<Texts> {
        self.print(texts, &TO_GENERIC)
    }

    /// What the target prints for each text that there is.
    fn print(&self, texts: &Texts, flags: &[&str]) -> Result<Texts> {
        let cases: Vec<Case> =
            texts.iter().flatten().map(|text| Case { input: text.clone(), args: Vec::new() }).collect();
        let flags: Vec<String> = flags.iter().map(ToString::to_string).collect();
        let mut printed = pack::print_each(&self.target, &Vec::from_iter(&cases), &flags)?.texts.into_iter();
        Ok(texts.iter().map(|text| text.as_ref().and_then(|_| printed.next()?)).collect())
    }
}

fn parse(text: Option<&String>) -> Option<Module> {
    Module::parse(text?).ok()
}
