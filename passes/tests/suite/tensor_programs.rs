//! Fusion and subset hoisting on seeded random programs: the interpreter must see no change.

use fastrand::Rng;
use shakedown_ir::interpret::{Data, run};
use shakedown_ir::{Module, Op, PrintOptions};
use shakedown_passes::syntax::Pipeline;
use shakedown_passes::{PassManager, Registry};

const PROGRAMS: u64 = 150;

fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<usize>,
    /// Whether its type hides its sizes.
    dynamic: bool,
}

impl Tensor {
    fn ty(&self) -> String {
        let size = |size: &usize| if self.dynamic { "?x".to_owned() } else { format!("{size}x") };
        format!("tensor<{}i32>", self.shape.iter().map(size).collect::<String>())
    }

    fn typed(&self) -> String {
        format!("{} : {}", self.name, self.ty())
    }
}

struct Writer {
    rng: Rng,
    lines: Vec<String>,
}

impl Writer {
    fn define(&mut self, shape: &[usize], dynamic: bool, text: impl FnOnce(&str) -> String) -> Tensor {
        let tensor = Tensor { name: format!("%t{}", self.lines.len()), shape: shape.to_vec(), dynamic };
        self.lines.push(format!("{} = {}", tensor.name, text(&tensor.ty())));
        tensor
    }

    fn tensor(&mut self, shape: &[usize], depth: u32) -> Tensor {
        let Some(depth) = depth.checked_sub(1) else { return self.constant(shape) };
        match (self.rng.u8(..10), shape) {
            (0, _) => {
                let out = self.constant(shape);
                self.define(shape, false, |ty| format!("linalg.fill ins(%x : i32) outs({}) -> {ty}", out.typed()))
            }
            (1, [6]) => {
                let grid = self.static_tensor(&[2, 3], depth).typed();
                let grid = grid.replacen(" :", " [[0, 1]] :", 1);
                self.define(shape, false, |ty| format!("tensor.collapse_shape {grid} into {ty}"))
            }
            (1 | 2, [2, 3]) => {
                let flat = self.static_tensor(&[6], depth).name;
                let reshape = format!("tensor.expand_shape {flat} [[0, 1]] output_shape [2, 3] : tensor<6xi32>");
                self.define(shape, false, |ty| format!("{reshape} into {ty}"))
            }
            (3, [rows, columns]) => {
                let (input, out) = (self.static_tensor(&[*columns, *rows], depth), self.constant(shape));
                let operands = format!("ins({}) outs({})", input.typed(), out.typed());
                self.define(shape, false, |_| format!("linalg.transpose {operands} permutation = [1, 0]"))
            }
            (4, [_, ..]) => {
                let source = self.tensor(shape, depth);
                self.define(shape, true, |ty| format!("tensor.cast {} to {ty}", source.typed()))
            }
            _ => self.generic(shape, depth),
        }
    }

    fn static_tensor(&mut self, shape: &[usize], depth: u32) -> Tensor {
        let source = self.tensor(shape, depth);
        self.define(shape, false, |ty| format!("tensor.cast {} to {ty}", source.typed()))
    }

    fn constant(&mut self, shape: &[usize]) -> Tensor {
        fn elements(rng: &mut Rng, shape: &[usize]) -> String {
            let Some((size, inner)) = shape.split_first() else { return rng.i8(..).to_string() };
            format!("[{}]", joined((0..*size).map(|_| elements(rng, inner))))
        }
        let listed = if self.rng.u8(..3) == 0 { &[] } else { shape };
        let elements = elements(&mut self.rng, listed);
        self.define(shape, false, |ty| format!("arith.constant dense<{elements}> : {ty}"))
    }

    /// A generic with permuted and broadcast inputs, which may reduce, read its output and ask for its indices.
    fn generic(&mut self, shape: &[usize], depth: u32) -> Tensor {
        let reduces = shape.is_empty() || self.rng.u8(..5) == 0;
        let sizes: Vec<usize> = shape.iter().copied().chain(reduces.then(|| [2, 3, 6][self.rng.usize(..3)])).collect();
        let loops = joined((0..sizes.len()).map(|at| format!("d{at}")));
        let map =
            |dims: &[usize]| format!("affine_map<({loops}) -> ({})>", joined(dims.iter().map(|d| format!("d{d}"))));
        let (mut inputs, mut maps) = (Vec::new(), Vec::new());
        for position in 0..2 {
            let mut dims: Vec<usize> = (0..sizes.len()).collect();
            self.rng.shuffle(&mut dims);
            dims.retain(|at| (position == 0 && *at == shape.len()) || self.rng.u8(..4) > 0);
            inputs.push(self.tensor(&dims.iter().map(|at| sizes[*at]).collect::<Vec<_>>(), depth));
            maps.push(map(&dims));
        }
        maps.push(map(&(0..shape.len()).collect::<Vec<_>>()));
        let out = self.tensor(shape, depth / 2);
        let kinds = joined((0..sizes.len()).map(|at| if at < shape.len() { "\"parallel\"" } else { "\"reduction\"" }));
        let mut pick = || ["%a", "%b", "%a", "%b", "%old", "%at"][self.rng.usize(..6)];
        let (left, right, last) = (pick(), pick(), if reduces { "%old" } else { pick() });
        let (right, left) = if reduces { ("%a", "%b") } else { (right, left) };
        let result = ["%sum", "%sum", "%sum", last][self.rng.usize(..4)];
        let text = format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = [{kinds}]}} ins({} : {}) outs({}) {{
            ^bb0(%a: i32, %b: i32, %old: i32):
              %index = linalg.index {} : index
              %at = arith.index_cast %index : index to i32
              %difference = arith.subi {left}, {right} : i32
              %sum = arith.addi %difference, {last} : i32
              linalg.yield {result} : i32
            }}",
            joined(maps),
            joined(inputs.iter().map(|input| &input.name)),
            joined(inputs.iter().map(Tensor::ty)),
            out.typed(),
            self.rng.usize(..sizes.len()),
        );
        self.define(shape, out.dynamic, |ty| format!("{text} -> {ty}"))
    }
}

fn dataflow(rng: Rng) -> String {
    let mut writer = Writer { rng, lines: Vec::new() };
    let shape = [&[6][..], &[2, 3], &[3, 2]][writer.rng.usize(..3)];
    let result = writer.tensor(shape, 3);
    format!("func.func @f(%x: i32) -> {} {{\n{}\nreturn {}\n}}", result.ty(), writer.lines.join("\n"), result.typed())
}

/// A loop that extracts and inserts slices of the tensor that it carries, from any version and in any order.
fn sliced_loop(mut rng: Rng) -> String {
    const WHOLE: &str = "tensor<12xi32>";
    const PART: &str = "tensor<2xi32>";
    let slices = ["[0] [2] [1]", "[4] [2] [1]", "[8] [2] [1]", "[0] [2] [1]", "[1] [2] [3]", "[%i] [2] [1]"];
    let mut body = String::new();
    let count = rng.usize(1..4);
    for (at, next) in (0..count).zip(1..) {
        let slice = slices[rng.usize(..slices.len())];
        let target = if rng.u8(..6) == 0 { slices[rng.usize(..slices.len())] } else { slice };
        let (version, other) = (rng.usize(..=at), rng.usize(..=at));
        body += &format!(
            "%p{at} = tensor.extract_slice %v{version}{slice} : {WHOLE} to {PART}
            %n{at} = arith.addi %p{at}, %p{other} : {PART}
            %v{next} = tensor.insert_slice %n{at} into %v{at}{target} : {PART} into {WHOLE}\n"
        );
    }
    let trips = rng.usize(..4);
    format!(
        "func.func @f(%init: {WHOLE}) -> {WHOLE} {{
          %last = affine.for %i = 0 to {trips} iter_args(%v0 = %init) -> {WHOLE} {{
            {body} affine.yield %v{count} : {WHOLE}
          }}
          return %last : {WHOLE}
        }}"
    )
}

fn results(module: &Module) -> Vec<String> {
    let function = module.walk().find_map(Op::as_function).unwrap();
    let outcome = run(function, &Data::samples(&function.ty().inputs, 1).unwrap(), 1_000_000).unwrap();
    outcome.observed.iter().map(|(_, data)| data.to_string()).collect()
}

/// Gives the number of programs in which `progress` went down.
fn check(pass: &str, write: fn(Rng) -> String, progress: fn(&Module) -> usize) -> usize {
    let registry = Registry::standard();
    let manager = PassManager::new(&registry, &Pipeline::parse(&format!("builtin.module({pass})")).unwrap()).unwrap();
    let improved = (0..PROGRAMS).filter(|seed| {
        let text = write(Rng::with_seed(*seed));
        let before = Module::parse(&text).unwrap_or_else(|error| panic!("{}", error.render("seed", &text)));
        before.verify().unwrap_or_else(|error| panic!("{}", error.render("seed", &text)));
        let mut after = before.clone();
        manager.run(&mut after).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        assert_eq!(results(&before), results(&after), "seed {seed}:\n{text}\n{}", after.print(PrintOptions::default()));
        progress(&after) < progress(&before)
    });
    improved.count()
}

#[test]
fn fusion_keeps_results() {
    let generics = |module: &Module| module.walk().filter(|op| op.name() == "linalg.generic").count();
    assert!(check("linalg-fuse-elementwise-ops", dataflow, generics) > 75);
}

#[test]
fn subset_hoisting_keeps_results() {
    let in_loops =
        |module: &Module| module.walk().filter(|op| op.name() == "affine.for").flat_map(Op::children).count();
    assert!(check("loop-invariant-subset-hoisting", sliced_loop, in_loops) > 30);
}

#[test]
fn a_long_chain_is_fused_whole_and_in_order() {
    let link = |at: usize| {
        format!(
            r#"%t{next} = linalg.generic {{iterator_types = ["parallel"], indexing_maps = [#each, #each]}}
                ins(%t{at} : tensor<2xi32>) outs(%t0 : tensor<2xi32>) {{
              ^bb0(%x: i32, %old: i32):
                %square = arith.muli %x, %x : i32
                %y = arith.{op} %square, %k : i32
                linalg.yield %y : i32
              }} -> tensor<2xi32>"#,
            next = at.checked_add(1).unwrap(),
            op = ["addi", "xori", "subi"][at % 3],
        )
    };
    let links: Vec<String> = (0..300).map(link).collect();
    let mut module = Module::parse(&format!(
        "#each = affine_map<(i) -> (i)>
        func.func @f(%t0: tensor<2xi32>, %k: i32) -> tensor<2xi32> {{ {} return %t300 : tensor<2xi32> }}",
        links.join("\n")
    ))
    .unwrap();
    let body = |module: &Module| -> Vec<String> {
        module.walk().filter(|op| op.dialect() == "arith").map(|op| op.name().to_owned()).collect()
    };
    let (before, registry) = (body(&module), Registry::standard());
    let pipeline = Pipeline::parse("builtin.module(linalg-fuse-elementwise-ops)").unwrap();
    PassManager::new(&registry, &pipeline).unwrap().run(&mut module).unwrap();
    assert_eq!(module.walk().filter(|op| op.name() == "linalg.generic").count(), 1);
    assert_eq!(body(&module), before);
}
