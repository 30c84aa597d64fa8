//! Several versions of one function, none of which is known to be right, and where they disagree.

use shakedown_ir::interpret::{Data, Outcome, Printed, Scalar, Stop, run};
use shakedown_ir::{Function, Type};

const FUEL: u64 = 50_000;

/// Rows of values, each with its type.
type Cells = Vec<Vec<(Scalar, Type)>>;

/// What one version makes of one call.
#[derive(Clone, Debug)]
pub enum Answer {
    /// It ran to its end.
    Returned(Outcome),
    /// The call may be outside the function's domain, so no other version is held to anything.
    Undefined,
    /// It says nothing, for this reason.
    Open(String),
}

impl Answer {
    /// The arguments may be of types that differ from the function's in what no value shows, such as signedness.
    pub fn of(function: Function<'_>, arguments: &[Data]) -> Self {
        let (types, mut arguments) = (&function.ty().inputs, arguments.to_vec());
        for (data, ty) in arguments.iter_mut().zip(types).filter(|(data, ty)| is_held_alike(&data.ty, ty)) {
            data.ty = ty.clone();
        }
        match run(function, &arguments, FUEL) {
            Ok(outcome) => Self::Returned(outcome),
            Err(Stop::Undefined(_) | Stop::Misused(_)) => Self::Undefined,
            Err(stop) => Self::Open(stop.to_string()),
        }
    }

    /// The answers to several calls. A version that cannot answer the first two is not asked again.
    pub fn to_all(function: Function<'_>, calls: &[Vec<Data>]) -> Vec<Self> {
        let mut answers: Vec<Self> = Vec::new();
        for arguments in calls {
            answers.push(match &answers[..] {
                [first @ Self::Open(_), Self::Open(_), ..] => first.clone(),
                _ => Self::of(function, arguments),
            });
        }
        answers
    }

    /// What it returned and printed, with each thing's sizes before its elements.
    fn cells(&self) -> Option<Cells> {
        let Self::Returned(outcome) = self else { return None };
        let observed = outcome.observed.iter().flat_map(|(_, data)| {
            let elements = data.elements.iter().map(|&value| (value, data.ty.element_or_self().clone()));
            [data.shape.iter().map(|&size| (Scalar::Int(size), Type::index())).collect(), elements.collect()]
        });
        let printed = outcome.printed.pieces.iter().filter_map(|piece| match piece {
            Printed::Number(value, ty) => Some((*value, ty.clone())),
            Printed::Text(_) => None,
        });
        Some(observed.chain([printed.collect()]).collect())
    }
}

fn is_held_alike(a: &Type, b: &Type) -> bool {
    let traits = |ty: &Type| (ty.rank(), ty.element_or_self().as_float(), ty.element_or_self().integer_width());
    traits(a) == traits(b)
}

/// One way in which the versions part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The first call that shows it.
    pub call: usize,
    /// The versions that agree with each other, by their positions. The largest group comes first.
    pub sides: Vec<Vec<usize>>,
}

impl Split {
    /// The version that stands alone against all the others, if those are at least two.
    pub fn outvoted(&self) -> Option<usize> {
        match &self.sides[..] {
            [majority, alone] if majority.len() > 1 && alone.len() == 1 => Some(alone[0]),
            _ => None,
        }
    }
}

/// The answers of several versions, weighed element by element.
#[derive(Clone, Debug, Default)]
pub struct Vote {
    /// The calls in which two versions fixed the value of some element.
    pub compared: usize,
    /// Each once.
    pub splits: Vec<Split>,
}

impl Vote {
    /// An element that is poison for any version proves nothing, and floats need agree only in half their digits.
    pub fn of(versions: &[&[Answer]]) -> Self {
        let mut vote = Self::default();
        for call in 0..versions.iter().map(|answers| answers.len()).min().unwrap_or(0) {
            if versions.iter().all(|answers| !matches!(answers[call], Answer::Undefined)) {
                let cells = versions.iter().enumerate().filter_map(|(at, answers)| Some((at, answers[call].cells()?)));
                vote.weigh(call, &cells.collect::<Vec<_>>());
            }
        }
        vote
    }

    fn weigh(&mut self, call: usize, versions: &[(usize, Cells)]) {
        let Some((_, first)) = versions.first() else { return };
        let mut is_compared = false;
        // Versions whose results differ in number, rank or type were not given a well-typed program.
        'rows: for (row, cells) in first.iter().enumerate() {
            let is_alike = |other: &Vec<Vec<_>>| other.len() == first.len() && other[row].len() == cells.len();
            if !versions.iter().all(|(_, other)| is_alike(other)) {
                break;
            }
            for (position, (_, ty)) in cells.iter().enumerate() {
                let values = || versions.iter().map(|(version, rows)| (*version, &rows[row][position]));
                if values().any(|(_, (_, other))| !is_held_alike(ty, other)) {
                    break 'rows;
                }
                if values().any(|(_, (value, _))| *value == Scalar::Poison) {
                    continue;
                }
                let mut sides: Vec<(Scalar, Vec<usize>)> = Vec::new();
                for (version, &(value, _)) in values().filter(|(_, (value, _))| *value != Scalar::Unknown) {
                    is_compared |= !sides.is_empty() && (row % 2 == 1 || row + 1 == first.len());
                    match sides.iter_mut().find(|(other, _)| !value.is_far_from(*other, ty)) {
                        Some((_, side)) => side.push(version),
                        None => sides.push((value, vec![version])),
                    }
                }
                let mut sides: Vec<_> = sides.into_iter().map(|(_, side)| side).collect();
                sides.sort_by_key(|side| std::cmp::Reverse(side.len()));
                if sides.len() > 1 && self.splits.iter().all(|split| split.sides != sides) {
                    self.splits.push(Split { call, sides });
                }
            }
        }
        self.compared += usize::from(is_compared);
    }
}

#[cfg(test)]
mod tests {
    use shakedown_ir::{Module, Op};

    use super::*;

    fn vote(ty: &str, argument: &str, bodies: &[&str]) -> Vote {
        let calls = [vec![Data::parse(argument, &ty.parse().unwrap()).unwrap()]];
        let answers = |body: &&str| {
            let text = format!("func.func @f(%a: {ty}) -> {ty} {{ {} \n return %r : {ty} }}", body.replace('T', ty));
            Answer::to_all(Module::parse(&text).unwrap().walk().find_map(Op::as_function).unwrap(), &calls)
        };
        let answers: Vec<_> = bodies.iter().map(answers).collect();
        Vote::of(&Vec::from_iter(answers.iter().map(Vec::as_slice)))
    }

    #[test]
    fn blame_needs_a_third_opinion() {
        let (sum, square) = ("%r = arith.addi %a, %a : T", "%r = arith.muli %a, %a : T");
        assert_eq!(vote("i8", "3", &[sum, square]).splits[0].outvoted(), None);
        assert_eq!(vote("i8", "3", &[square, sum, sum]).splits[0].outvoted(), Some(0));
        let same = vote("i8", "2", &[sum, square]);
        assert_eq!((same.compared, same.splits.len()), (1, 0));
    }

    #[test]
    fn what_one_version_leaves_undefined_proves_nothing_of_the_others() {
        for undefined in ["%r = arith.shli %a, %a : T", "%z = arith.subi %a, %a : T \n %r = arith.divsi %a, %z : T"] {
            let vote = vote("i8", "9", &["%r = arith.addi %a, %a : T", "%r = arith.muli %a, %a : T", undefined]);
            assert_eq!((vote.compared, vote.splits.len()), (0, 0));
        }
    }

    #[test]
    fn floats_may_differ_in_their_last_digits() {
        let scaled = |factor| format!("%c = arith.constant {factor} : T \n %r = arith.mulf %a, %c : T");
        assert!(vote("f32", "7", &[&scaled("1.0"), &scaled("1.000001")]).splits.is_empty());
        assert!(!vote("f32", "7", &[&scaled("1.0"), &scaled("1.01")]).splits.is_empty());
    }
}
