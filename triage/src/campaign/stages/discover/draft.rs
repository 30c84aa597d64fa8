//! An attempt at a function with one op in it, and how each complaint of the verifier changes it.

use fastrand::Rng;
use shakedown_ir::{Attribute, Dictionary, Module, NewOp, Position, Type};

use super::{Vocabulary, dialect, remember};
use crate::campaign::tuning::TUNING;
use crate::text::pattern;

const MOST_VALUES: usize = 24;
const SEGMENTS: &str = "operandSegmentSizes";

pub(crate) struct Draft {
    name: String,
    operands: Vec<Type>,
    results: Vec<Type>,
    regions: usize,
    /// What ends the one block of each region, if they have one.
    terminator: Option<String>,
    /// The verifier describes a wrong attribute here, and not among the properties.
    attributes: Dictionary,
    segments: Option<usize>,
    /// The constraint that the last change tried to meet, and the type that it tried.
    pending: Option<(String, Type)>,
    tries: u8,
    blind_tries: u8,
}

impl Draft {
    pub(super) fn new(name: String, ty: Type) -> Self {
        Self {
            name,
            operands: vec![ty.clone()],
            results: vec![ty],
            regions: 0,
            terminator: None,
            attributes: Dictionary::default(),
            segments: None,
            pending: None,
            tries: 0,
            blind_tries: 0,
        }
    }

    pub(crate) fn module(&self) -> shakedown_ir::Result<Module> {
        let mut module = Module::new();
        let signature = Attribute::of_type(Type::function(self.operands.clone(), self.results.clone())?)?;
        let function =
            NewOp::new("func.func").attr("sym_name", Attribute::string("f")).attr("function_type", signature);
        let function = module.insert(Position::End(module.body()?), function)?;
        let body = module.add_body(function, 0, self.operands.iter().cloned())?;
        let mut op = NewOp::new(&self.name).results(self.results.iter().cloned()).regions(self.regions);
        op.operands = module.block(body)?.argument_ids().to_vec();
        let op = module.insert(Position::End(body), op)?;
        let sizes = self.segments.map(|count| (0..count).map(|group| i32::from(group < self.operands.len())));
        let properties = sizes.map(|sizes| Dictionary::default().with(SEGMENTS, Attribute::i32_array(sizes)));
        module.set_dictionaries(op, properties.unwrap_or_default(), self.attributes.clone())?;
        for (region, terminator) in (0..self.regions).zip(self.terminator.iter().cycle()) {
            let block = module.add_body(op, region, [])?;
            module.insert(Position::End(block), NewOp::new(terminator))?;
        }
        let results = module.op(op)?.result_ids().to_vec();
        module.insert(Position::End(body), NewOp::new("func.return").group(results))?;
        Ok(module)
    }

    /// The next attempt, or `None` to give up.
    pub(crate) fn repaired(mut self, message: &str, vocabulary: &mut Vocabulary, rng: &mut Rng) -> Option<Self> {
        self.tries += 1;
        let hopeless = pattern!(r"unregistered operation|parent|successor|last operation|must appear in|symbol");
        if let Some((constraint, ty)) = self.pending.take().filter(|(constraint, _)| !message.contains(&**constraint)) {
            // The verifier names the op, and the parser does not.
            message.starts_with('\'').then(|| remember(&mut vocabulary.fitting, &constraint, &ty));
        }
        if self.tries > TUNING.draft_tries {
            return None;
        }
        let repaired = self.recount(message).or_else(|| self.retype(message, vocabulary, rng));
        let repaired =
            repaired.or_else(|| self.set_attribute(message, vocabulary, rng)).or_else(|| self.end_blocks(message, rng));
        if repaired.is_none() {
            self.blind_tries += 1;
            (self.blind_tries <= TUNING.blind_draft_tries
                && !hopeless.is_match(message)
                && !message.contains("attribute '"))
            .then_some(())?;
            self.shake(message, vocabulary, rng)?;
        }
        Some(self)
    }

    fn recount(&mut self, message: &str) -> Option<()> {
        if let Some(found) = pattern!(r"conversion: \d+ vs (\d+)|segments must have (\d+)").captures(message) {
            let count = found.get(1).or(found.get(2))?.as_str().parse().ok().filter(|&count| count <= MOST_VALUES)?;
            self.segments = Some(count);
            resize(&mut self.operands, count);
            return Some(());
        }
        if message.contains(SEGMENTS) || message.contains("operand_segment_sizes") {
            return self.segments.replace(1).is_none().then_some(());
        }
        let counted =
            pattern!(r"op (?:requires|expected) (zero|one|a single|\d+)(?: or more)? (operand|result|region)s?(?:$|,)");
        let found = counted.captures(message)?;
        let count = match &found[1] {
            "zero" => 0,
            "one" | "a single" => 1,
            digits => digits.parse().ok().filter(|&count| count <= MOST_VALUES)?,
        };
        match &found[2] {
            "operand" => resize(&mut self.operands, count),
            "result" => resize(&mut self.results, count),
            _ => self.regions = count,
        }
        Some(())
    }

    fn retype(&mut self, message: &str, vocabulary: &Vocabulary, rng: &mut Rng) -> Option<()> {
        let found = pattern!(r"(operand|result) #(\d+) must be (?:variadic of )?(.*), but got").captures(message)?;
        let new = vocabulary.guess_type(dialect(&self.name), &found[3], rng)?;
        let position = found[2].parse::<usize>().ok()?;
        let position = if &found[1] == "result" { position.checked_add(self.operands.len())? } else { position };
        // The verifier goes in order, so later values have not been looked at, and often have the same type.
        let old = self.operands.iter().chain(&self.results).nth(position)?.clone();
        let later = self.operands.iter_mut().chain(&mut self.results).skip(position);
        later.filter(|ty| **ty == old).for_each(|ty| *ty = new.clone());
        self.pending = Some((found[3].to_owned(), new));
        Some(())
    }

    fn set_attribute(&mut self, message: &str, vocabulary: &mut Vocabulary, rng: &mut Rng) -> Option<()> {
        let found = pattern!(r"requires attribute '(\w+)'|attribute '(\w+)' failed to satisfy constraint: (.*)")
            .captures(message)?;
        let (name, description) = (found.get(1).or(found.get(2))?.as_str(), found.get(3).map(|words| words.as_str()));
        let value = vocabulary.guess_attribute(dialect(&self.name), name, description, rng)?;
        (self.attributes.get(name) != Some(&value)).then_some(())?;
        if description.is_some() {
            remember(&mut vocabulary.attributes, &format!("{}.{name}", dialect(&self.name)), &value);
        }
        self.attributes = self.attributes.with(name, value);
        Some(())
    }

    fn end_blocks(&mut self, message: &str, rng: &mut Rng) -> Option<()> {
        let named = pattern!(r"to end with '([\w.]+)'").captures(message).map(|found| found[1].to_owned());
        let wants_a_block = self.terminator.is_none() && self.regions > 0 && message.contains("block");
        let usual = || Some(format!("{}.{}", dialect(&self.name), rng.choice(["yield", "yield", "terminator"])?));
        self.terminator = Some(named.or_else(|| wants_a_block.then(usual).flatten())?);
        Some(())
    }

    /// For a complaint that says too little: types become alike, or one changes, or an operand comes or goes.
    fn shake(&mut self, message: &str, vocabulary: &Vocabulary, rng: &mut Rng) -> Option<()> {
        let all: Vec<Type> = self.operands.iter().chain(&self.results).cloned().collect();
        let (model, other) = (rng.choice(&all).cloned(), vocabulary.any_type(dialect(&self.name), rng)?);
        let mut values = self.operands.iter_mut().chain(&mut self.results);
        match rng.u8(..4) {
            _ if message.contains("same type") && self.blind_tries <= 2 => {
                let model = model?;
                values.for_each(|ty| *ty = model.clone());
            }
            0 => self.operands.push(model.unwrap_or(other)),
            1 => drop(self.operands.pop()),
            _ => {
                let ty = values.nth(rng.choice(0..all.len())?)?;
                *ty = if message.starts_with('\'') && rng.bool() { model? } else { other };
            }
        }
        Some(())
    }
}

fn resize(types: &mut Vec<Type>, count: usize) {
    types.resize(count, types.last().cloned().unwrap_or_else(Type::i32));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complaints_lead_to_an_op_that_has_what_they_ask_for() {
        let (mut vocabulary, mut rng) = (Vocabulary::default(), Rng::with_seed(1));
        let mut draft = Draft::new("x.op".to_owned(), Type::i32());
        for complaint in [
            "'x.op' op requires zero results",
            "'x.op' op expected 2 operands, but found 1",
            "'x.op' op requires attribute 'label'",
            "'x.op' op attribute 'label' failed to satisfy constraint: string attribute",
            "'x.op' op operand #1 must be 64-bit float, but got 'i32'",
        ] {
            draft = draft.repaired(complaint, &mut vocabulary, &mut rng).unwrap();
        }
        let text = draft.module().unwrap().print(shakedown_ir::PrintOptions::GENERIC);
        assert!(text.contains(r#"{label = "name"} : (i32, f64) -> ()"#), "{text}");
        assert!(draft.repaired("unregistered operation 'x.op' found in dialect", &mut vocabulary, &mut rng).is_none());
    }
}
