//! What runs the output of a compiler driver: `iree-run-module`, or a script that is called in the same way.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use lazy_regex::regex;
use shakedown_ir::interpret::{Data, Scalar};
use shakedown_ir::{FloatKind, FunctionType, Type};

use crate::exec::{Executor, Exit, Limits, RunOptions, Start};
use crate::text::one_line;

/// The interpreter has made the same call, so it is short.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct ModuleRunner(Executor);

/// What came of calling a compiled function.
pub(crate) enum Called {
    /// The sizes and the elements of each result.
    Returned(Vec<(Vec<i64>, Vec<Scalar>)>),
    /// With the runner's words.
    Failed(String),
    /// It printed something else than results of these types.
    Unreadable,
}

impl ModuleRunner {
    pub(super) fn at(program: &Path, limits: Limits) -> Result<Self> {
        Ok(Self(Executor::external(std::path::absolute(program)?, limits)?.0.for_untrusted_code()))
    }

    /// Whether all that a function takes and gives can be written on a command line.
    pub(crate) fn can_call(function: &FunctionType) -> bool {
        !function.results.is_empty() && function.inputs.iter().chain(&function.results).all(can_pass)
    }

    /// The words that follow the runner's name.
    pub(crate) fn flags(function: &str, arguments: &[Data]) -> Vec<String> {
        let inputs = arguments.iter().map(|data| format!("--input={}", written(data)));
        ["--module=-".to_owned(), format!("--function={function}")].into_iter().chain(inputs).collect()
    }

    pub(crate) fn call(&self, compiled: &[u8], function: &str, arguments: &[Data], results: &[Type]) -> Result<Called> {
        let flags = Self::flags(function, arguments);
        let options = RunOptions { stall: Some(PATIENCE), start: Start::NewProcess, ..RunOptions::unsymbolized() };
        let run = self.0.run(compiled, &Vec::from_iter(flags.iter().map(String::as_str)), &options)?;
        Ok(match run.stderr.lines().find(|line| !line.trim().is_empty()) {
            _ if run.exit == Exit::Code(0) => read(&run.stdout, results).map_or(Called::Unreadable, Called::Returned),
            Some(words) => Called::Failed(format!("{}: {}", run.exit, one_line(words, 400))),
            None => Called::Failed(run.exit.to_string()),
        })
    }
}

/// A compiler may narrow `f64` and `index`, and widen a small scalar.
fn can_pass(ty: &Type) -> bool {
    let element = ty.element_or_self();
    match ty.as_tensor() {
        Some(tensor) if tensor.shape.is_some() && tensor.layout.is_none() => {
            matches!(element.signless_width(), Some(1 | 8 | 16 | 32 | 64))
                || matches!(element.as_float(), Some(FloatKind::F16 | FloatKind::F32))
        }
        _ => matches!(ty.signless_width(), Some(32 | 64)) || ty.as_float() == Some(FloatKind::F32),
    }
}

/// `2x3xi32=1 2 3 4 5 6`, or a bare number for a scalar. A tensor of `i1` has a byte for each element.
fn written(Data { ty, shape, elements, .. }: &Data) -> String {
    let element = ty.element_or_self();
    let word = |scalar: &Scalar| match *scalar {
        Scalar::Int(value) if element.is_bool() => (value & 1).to_string(),
        Scalar::Int(value) => value.to_string(),
        Scalar::Float(value) => format!("{value:?}"),
        _ => "0".to_owned(),
    };
    let words = elements.iter().map(word).collect::<Vec<_>>().join(" ");
    let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
    match ty.as_shaped() {
        Some(_) if element.is_bool() => format!("{sizes}i8={words}"),
        Some(_) => format!("{sizes}{element}={words}"),
        None => words,
    }
}

/// Each result ends a line, in the form of an argument with its type. Brackets and other lines are skipped.
fn read(output: &str, types: &[Type]) -> Option<Vec<(Vec<i64>, Vec<Scalar>)>> {
    let lines: Vec<_> = regex!(r"(?m)(?:^| )((?:[0-9]+x)*)[a-z]+[0-9]+=(.*)$").captures_iter(output).collect();
    let result = |(line, ty): (&regex::Captures<'_>, &Type)| {
        let shape: Vec<i64> = line[1].split_terminator('x').map(|size| size.parse().ok()).collect::<Option<_>>()?;
        let element = ty.element_or_self();
        let scalar = |word: &str| match element.is_float() {
            true => word.parse().ok().map(Scalar::Float),
            false => {
                word.parse().ok().map(|value: i64| Scalar::Int(if element.is_bool() { -(value & 1) } else { value }))
            }
        };
        let words = line[2].split(['[', ']', ' ', ',', '\r']).filter(|word| !word.is_empty());
        let elements: Vec<_> = words.map(scalar).collect::<Option<_>>()?;
        let count = shape.iter().try_fold(1i64, |count, size| count.checked_mul(*size))?;
        (usize::try_from(count) == Ok(elements.len())).then_some((shape, elements))
    };
    lines.iter().zip(types).map(result).collect::<Option<_>>().filter(|_| lines.len() == types.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_read_as_arguments_are_written() {
        let types = ["tensor<2x?xf32>", "i32", "tensor<i1>"].map(|ty| ty.parse::<Type>().unwrap());
        let values =
            ["[[1.5], [-inf]]", "-5", "true"].iter().zip(&types).map(|(text, ty)| Data::parse(text, ty).unwrap());
        let values: Vec<_> = values.collect();
        assert_eq!(Vec::from_iter(values.iter().map(written)), ["2x1xf32=1.5 -inf", "-5", "i8=1"]);
        let output = "EXEC @f\nresult[0]: hal.buffer_view\n2x1xf32=[1.5][-INF]\nresult[1]: i32=-5\r\ni8=1";
        let expected = values.into_iter().map(|data| (data.shape, data.elements)).collect();
        assert_eq!(read(output, &types), Some(expected));
        assert_eq!([read(output, &types[..2]), read("3xi32=1 2 ...", &types[1..2])], [None, None]);
    }
}
