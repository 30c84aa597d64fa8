//! How each complaint of the verifier changes a draft.

use lazy_regex::regex;
use shakedown_ir::{Op, Type};

use super::dialect;
use super::draft::{Draft, Place};
use super::sketch::{MOST_VALUES, Region, Side, Sketch, Sources};

/// What came of a complaint.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repair {
    /// The change that it asks for was made.
    Made,
    /// It does not say what to change.
    Unclear,
    /// No change to the draft can help, at least until other ops have programs.
    Hopeless,
}

/// The words for the constraint that a complaint is about, and the position of the value among the op's slots.
pub(super) fn unmet_constraint<'c>(op: &Sketch, complaint: &'c str) -> Option<(&'c str, usize)> {
    let found = regex!(r"(operand|result) #(\d+) must be (?:variadic of )?(.*), but got").captures(complaint)?;
    let before = if &found[1] == "result" { op.types(Side::Operands).len() } else { 0 };
    let position = found[2].parse::<usize>().ok()?.checked_add(before).filter(|&at| at < op.slots.len())?;
    Some((found.get(3)?.as_str(), position))
}

impl Draft {
    pub(super) fn repair(&mut self, complaint: &str, from: &mut Sources<'_>) -> Repair {
        let culprit = complaint.split('\'').nth(1).unwrap_or_default();
        if complaint.contains("unregistered operation") && culprit == self.op.name {
            return Repair::Hopeless;
        }
        if let Some(found) = regex!(r"expects parent op (?:to be one of )?'(.*)'").captures(complaint)
            && culprit == self.op.name
        {
            let place = Place::inside_one_of(found[1].split(", "), from);
            return place.map(|place| self.place = place).map_or(Repair::Hopeless, |()| Repair::Made);
        }
        if complaint.contains("must be the last operation") && culprit == self.op.name {
            return if std::mem::replace(&mut self.is_last, true) { Repair::Unclear } else { Repair::Made };
        }
        let mut ends = self.op.regions.iter_mut().filter_map(|region| region.end.as_mut());
        let repaired = match ends.find(|end| end.name == culprit) {
            Some(end) => end.repair(complaint, from),
            None => self.op.repair(complaint, from),
        };
        repaired.map_or(Repair::Unclear, |()| Repair::Made)
    }

    /// A change at random, for a complaint that is unclear.
    pub(super) fn shake(&mut self, complaint: &str, from: &mut Sources<'_>) {
        let is_of_place =
            regex!(r"parent|inside|within|nested|must appear|ancestor|enclos|contained").is_match(complaint);
        let is_of_symbol = regex!(r"@|'symbol'|symbol |referenc|undefined|callee").is_match(complaint);
        let name = &self.op.name;
        if from.rng.u8(..32) < if is_of_place { 28 } else { self.op.declaration.is_some().into() } {
            let named = regex!(r"\w+\.[\w.]*\w").find_iter(complaint).map(|found| found.as_str());
            let named =
                Place::inside_one_of(named.filter(|other| other != name), from).filter(|_| from.rng.u8(..4) > 0);
            let any = from.vocabulary.any_specimen(name, |op| op.region_count() > 0, from.rng);
            let any = any.filter(|_| from.rng.u8(..4) > 0).and_then(|host| Place::inside(host, from));
            self.place = named.or(any).unwrap_or(if from.rng.bool() { Place::Module } else { Place::Function });
        } else if is_of_symbol && self.refers_to_symbol() && from.rng.u8(..4) > 0 {
            self.symbol = from.vocabulary.any_specimen(name, |op: Op<'_>| op.symbol_name().is_some(), from.rng);
        } else {
            let culprit = complaint.split('\'').nth(1).filter(|_| from.rng.bool());
            let mut ends = self.op.regions.iter_mut().filter_map(|region| region.end.as_mut());
            let shaken = ends.find(|end| Some(&*end.name) == culprit).and_then(|end| end.shake(complaint, from));
            shaken.or_else(|| self.op.shake(complaint, from));
        }
    }
}

impl Sketch {
    fn repair(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        self.recount(complaint)
            .or_else(|| self.meet_constraint(complaint, from))
            .or_else(|| self.match_types(complaint, from))
            .or_else(|| self.mend_attribute(complaint, from))
            .or_else(|| self.mend_regions(complaint, from))
    }

    fn recount(&mut self, complaint: &str) -> Option<()> {
        let number = |digits: &str| digits.parse().ok().filter(|&count| count <= MOST_VALUES);
        if self.declaration.is_none() {
            if let Some(found) = regex!(r"conversion: \d+ vs (\d+)|segments must have (\d+)").captures(complaint) {
                self.segments = Some(number(found.get(1).or(found.get(2))?.as_str())?);
                self.resize(Side::Operands, self.segments?);
                return Some(());
            }
            if regex!("operandSegmentSizes|operand_segment_sizes").is_match(complaint) {
                return self.segments.replace(1).is_none().then_some(());
            }
        }
        let counted = regex!(
            r"op (?:requires|expected|expects) (zero|one|a single|\d+)(?: or more)? (operand|result|region|successor)s?(?:$|,| but)"
        );
        let found = counted.captures(complaint)?;
        let count = match &found[1] {
            "zero" => 0,
            "one" | "a single" => 1,
            digits => number(digits)?,
        };
        match &found[2] {
            "operand" => self.resize(Side::Operands, count),
            "result" => self.resize(Side::Results, count),
            "region" => self.regions.resize(count, Region::default()),
            _ => self.successors = count,
        }
        Some(())
    }

    fn meet_constraint(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        let (description, position) = unmet_constraint(self, complaint)?;
        let old = self.slots[position].ty.clone();
        from.vocabulary.note_fit(description, &old, false);
        let new = if self.declaration.is_some() && from.rng.u8(..4) > 0 {
            self.retype(position, from);
            self.slots[position].ty.clone()
        } else {
            from.vocabulary.guess_type(&self.name, description, from.rng)?
        };
        // The verifier goes in order, so later values have not been looked at, and often have the same type.
        self.spread(&new, |at, slot| at > position && slot.ty == old);
        self.slots[position].ty = new;
        Some(())
    }

    fn match_types(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        if let Some(found) = regex!(r"inferred type\(s\) (.*) are incompatible").captures(complaint) {
            let types: Vec<Type> =
                found[1].split('\'').skip(1).step_by(2).map(|it| it.parse().ok()).collect::<Option<_>>()?;
            self.resize(Side::Results, types.len());
            let results = self.slots.iter_mut().filter(|slot| slot.side == Side::Results);
            results.zip(types).for_each(|(slot, ty)| slot.ty = ty);
            return Some(());
        }
        let found = regex!(r"all of \{(.*)\} have same type|same type for all operands|operands to have the same type");
        let found = found.captures(complaint).filter(|_| from.rng.u8(..4) > 0)?;
        let is_meant = Vec::from_iter(self.slots.iter().map(|slot| match (found.get(1), self.group_of(slot)) {
            (Some(names), Some(group)) => names.as_str().split(", ").any(|name| name == group.name),
            _ => slot.side == Side::Operands || !complaint.contains("operands to have"),
        }));
        let model =
            from.rng.choice(Vec::from_iter(self.slots.iter().zip(&is_meant).filter(|(_, is_meant)| **is_meant)))?;
        let (model, before) = (model.0.ty.clone(), self.slots.clone());
        self.spread(&model, |at, _| is_meant[at]);
        self.slots.iter().zip(before).any(|(new, old)| new.ty != old.ty).then_some(())
    }

    fn mend_attribute(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        let found = regex!(r"requires attribute '(\w+)'|attribute '(\w+)' failed to satisfy constraint: (.*)");
        let found = found.captures(complaint)?;
        let (name, description) = (found.get(1).or(found.get(2))?.as_str(), found.get(3).map(|words| words.as_str()));
        let slots = self.declaration.iter().flat_map(|op| &op.attributes);
        if description.is_some() && slots.filter(|slot| slot.is_optional).any(|slot| slot.name == name) {
            self.attributes = self.attributes.without(name);
            return Some(());
        }
        // The target's answer about a name may bring a value.
        (self.set_attribute(name, description, from) || !from.vocabulary.questions(dialect(&self.name)).is_empty())
            .then_some(())
    }

    fn mend_regions(&mut self, complaint: &str, from: &mut Sources<'_>) -> Option<()> {
        if let Some(found) = regex!(r"to end with '([\w.]+)'").captures(complaint) {
            let end = Self::end(&found[1], &[], from);
            self.regions.iter_mut().for_each(|region| region.end = Some(end.clone()));
        } else if complaint.contains("block") && self.regions.iter().any(|region| !region.has_block) {
            self.regions = self.regions.iter().map(|_| Region { has_block: true, ..self.region(from) }).collect();
        } else {
            let found = regex!(r"(?:have|expected|expects) (?:exactly )?(no|one|two|\d) (?:block )?arguments?");
            let found = found.captures(complaint)?;
            let count = ["no", "one", "two"].iter().position(|word| **word == found[1]).or(found[1].parse().ok())?;
            let ty = from.rng.choice(&self.slots).map_or_else(Type::i32, |slot| slot.ty.element_or_self().clone());
            let wrong = Vec::from_iter(self.regions.iter_mut().filter(|region| region.arguments.len() != count));
            from.rng.choice(wrong)?.arguments.resize(count, ty);
        }
        Some(())
    }
}
