//! The code of a few rewriters: their functions, what those call, and the lines of each block.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic};
use indexmap::IndexSet;
use lazy_regex::regex;
use rustc_hash::FxHashSet;

use super::objects::plain;
use super::{Place, Rewriter};
use crate::exec::binary::Binary;
use crate::exec::coverage::{EntryKind, find_blocks};
use crate::exec::{Frame, demangle};

/// Calls are followed so far. Each block costs two system calls a run.
const MOST_CALLS: usize = 4;
const MOST_BLOCKS: usize = 20_000;

pub(crate) struct Code {
    /// Its blocks count only while one of these is the innermost rewrite, or always if there is none.
    pub(in crate::exec) rewriters: Vec<String>,
    blocks: Vec<Block>,
}

/// A call ends a block too, since it may not return.
struct Block {
    binary: Arc<Binary>,
    range: Range<u64>,
    /// How many calls lie between a rewriter and its function.
    depth: usize,
    ends_in_a_choice: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub(crate) file: String,
    pub(crate) number: u32,
}

impl Code {
    /// What the rewriters run, and the functions of some frames, which a virtual call may have hidden.
    pub(crate) fn of(rewriters: &[&Rewriter], frames: &[&Frame]) -> Self {
        let function = |frame: &&Frame| {
            let (binary, address) = frame.call()?;
            Some((Arc::clone(&binary), binary.function_start(address)?))
        };
        let roots = rewriters.iter().flat_map(|rewriter| rewriter.roots()).chain(frames.iter().filter_map(function));
        Self { rewriters: rewriters.iter().map(|it| it.name.clone()).collect(), blocks: blocks_from(roots) }
    }

    /// One of a rewriter's virtual methods, whenever it runs.
    pub(crate) fn of_method(rewriter: &Rewriter, method: &str) -> Self {
        let roots = rewriter
            .methods
            .iter()
            .filter(|(binary, at)| binary.symbol_name(*at).is_some_and(|it| it.contains(method)));
        Self { rewriters: Vec::new(), blocks: blocks_from(roots.cloned()) }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub(in crate::exec) fn starts(&self) -> impl Iterator<Item = (&Arc<Binary>, u64)> {
        self.blocks.iter().map(|block| (&block.binary, block.range.start))
    }

    pub(crate) fn depth(&self, block: usize) -> usize {
        self.blocks[block].depth
    }

    pub(crate) fn ends_in_a_choice(&self, block: usize) -> bool {
        self.blocks[block].ends_in_a_choice
    }

    pub(crate) fn function(&self, block: usize) -> Option<String> {
        let Block { binary, range, .. } = &self.blocks[block];
        own_name(&demangle(binary.symbol_name(range.start)?))
    }

    /// The lines that a block runs, in order. Code from a library's header counts for the line that uses it.
    pub(crate) fn lines(&self, block: usize) -> IndexSet<Line> {
        let Block { binary, range, .. } = &self.blocks[block];
        let mut addresses = Vec::new();
        binary.lines(range.clone(), |row, _, _| addresses.push(row.start.max(range.start)));
        addresses.into_iter().filter_map(|address| own_line(binary, address)).collect()
    }
}

impl Frame {
    /// An address within the instruction that it was running. One that was called has pushed the next one's.
    fn call(&self) -> Option<Place> {
        let (path, address) = self.module.as_ref()?;
        Some((Binary::open(Path::new(&**path))?, address.saturating_sub(1)))
    }

    pub(crate) fn is_in_libc(&self) -> bool {
        self.module.as_ref().is_some_and(|(path, _)| Binary::is_libc(Path::new(&**path)))
    }

    /// As [`Code::lines`] counts it.
    pub(crate) fn own_line(&self) -> Option<Line> {
        self.call().and_then(|(binary, address)| own_line(&binary, address))
    }

    /// Its function, unless that is nameless or part of a library.
    pub(crate) fn own_function(&self) -> Option<String> {
        self.function.as_deref().and_then(own_name)
    }
}

fn own_line(binary: &Binary, address: u64) -> Option<Line> {
    let calls = binary.sources_at(address);
    let is_header = |file: &str| regex!(r"\.(?:h|hh|hpp|inc|tcc|def)$|/c\+\+/").is_match(file);
    let is_foreign = |file: &str| regex!(r"\.inc$|/include/(?:c\+\+|llvm|mlir/(?:IR|Support))|^/usr/").is_match(file);
    let in_source = calls.iter().find(|(file, _)| !is_header(file));
    let (file, number) = in_source.or(calls.last().filter(|(file, _)| !is_foreign(file)))?.clone();
    (number > 0).then_some(Line { file, number })
}

impl Rewriter {
    /// Whether it is a pattern of dialect conversion, which keeps the old ops beside the new until it is done.
    pub(crate) fn converts(&self) -> bool {
        self.methods
            .iter()
            .any(|(binary, at)| binary.symbol_name(*at).is_some_and(|it| it.contains("ConversionPattern")))
    }

    /// The methods that do its work, and the functions that have its name: what those forward to, and their lambdas.
    fn roots(&self) -> Vec<Place> {
        let does_work =
            |symbol: &str| regex!("matchAndRewrite|[0-9](?:rewrite|match|runOnOperation)E").is_match(symbol);
        let methods = self.methods.iter().filter(|(binary, at)| binary.symbol_name(*at).is_some_and(does_work));
        let mut roots: Vec<Place> = methods.cloned().collect();
        let class = self.name.split('<').next().unwrap_or_default();
        let is_function = class.rsplit("::").next().is_some_and(|last| last.starts_with(char::is_lowercase));
        // The instances of a class template, and the other methods of a pass, are reached through the methods.
        if let Some((binary, _)) = self.methods.first().filter(|_| is_function && self.kind != EntryKind::Pass) {
            let mangled: String =
                class.rsplit("::").take(2).fold(String::new(), |rest, part| format!("{}{part}{rest}", part.len()));
            let named = binary.symbols().filter(|(_, symbol)| symbol.contains(&mangled));
            let named = named.filter(|(_, symbol)| plain(&demangle(symbol)).starts_with(&format!("{}(", self.name)));
            roots.extend(named.map(|(address, _)| (Arc::clone(binary), address)));
        }
        roots
    }
}

/// A demangled function's name, unless it is part of C++, of LLVM, of MLIR's core or of what TableGen writes for an op.
/// A library's template that calls a lambda has the name of the function in which the lambda is written.
fn own_name(function: &str) -> Option<String> {
    let function = regex!(r"\(anonymous namespace\)::|decltype ?\(auto\) ").replace_all(function, "");
    let library = regex!(
        r"(?x)^(?:std::|llvm::|__gnu_cxx::|operator|decltype|_|::|$)|^mlir::(?:detail::|OpTrait::|function_interface_impl::|m_)
        |^mlir::[A-Z]\w*(?:::~?\w+)?$|Op::(?:build|create|getODS\w+)$|Adaptor(?:Base)?::|::Model::"
    );
    let authors = regex!(r"([\w:]+)\([^()]*\)(?: const)?::(?:\{lambda|'lambda|\$_)").captures_iter(&function);
    let mut names = bare_name(&function).into_iter().chain(authors.map(|found| found[1].to_owned()));
    names.find(|name| !library.is_match(name)).map(|name| plain(&name))
}

/// Without the type that it returns, template arguments and parameters. `None` for a function of C.
fn bare_name(function: &str) -> Option<String> {
    let (mut depth, mut name) = (0_usize, String::new());
    for character in function.chars() {
        match (character, depth) {
            ('(', 0) => return Some(name),
            ('<', _) => depth += 1,
            ('>', _) => depth = depth.saturating_sub(1),
            (' ', 0) if !name.ends_with("operator") => name.clear(),
            (_, 0) => name.push(character),
            _ => {}
        }
    }
    None
}

fn blocks_from(roots: impl Iterator<Item = Place>) -> Vec<Block> {
    let mut pending: VecDeque<(Place, usize)> = roots.map(|root| (root, 0)).collect();
    let (mut seen, mut blocks) = (FxHashSet::default(), Vec::new());
    while let Some(((binary, start), depth)) = pending.pop_front().filter(|_| blocks.len() < MOST_BLOCKS) {
        let bounds = binary.function_bounds(start).filter(|bounds| bounds.start == start);
        let Some(bounds) = bounds.filter(|_| seen.insert((Arc::as_ptr(&binary), start))) else { continue };
        let Some(name) = binary.symbol_name(start).map(demangle) else { continue };
        let Some(bytes) = binary.read(bounds.clone()).filter(|_| depth == 0 || own_name(&name).is_some()) else {
            continue;
        };
        // A lambda or a cold part belongs to the function that uses it.
        let is_part = regex!(r"lambda|\$_[0-9]|\.cold").is_match(&name);
        let depth = depth.saturating_sub(usize::from(is_part));
        let leaders = find_blocks(bytes, start, std::slice::from_ref(&bounds));
        let mut previous = FlowControl::Next;
        for instruction in Decoder::with_ip(64, bytes, start, DecoderOptions::NONE) {
            let (address, flow) = (instruction.ip(), instruction.flow_control());
            let follows_call = matches!(previous, FlowControl::Call | FlowControl::IndirectCall);
            if leaders.binary_search(&((address - start) as u32)).is_ok() || follows_call {
                let range = address..address;
                blocks.push(Block { binary: Arc::clone(&binary), range, depth, ends_in_a_choice: false });
            }
            if let Some(block) = blocks.last_mut().filter(|block| block.range.end == address) {
                (block.range.end, block.ends_in_a_choice) =
                    (instruction.next_ip(), flow == FlowControl::ConditionalBranch);
            }
            let callee = target(&instruction).filter(|target| !bounds.contains(target) && depth < MOST_CALLS);
            pending.extend(callee.map(|callee| ((Arc::clone(&binary), callee), depth + 1)));
            previous = flow;
        }
    }
    blocks
}

/// Where it jumps, what it calls, or whose address it takes.
fn target(instruction: &Instruction) -> Option<u64> {
    match instruction.mnemonic() {
        Mnemonic::Lea => instruction.is_ip_rel_memory_operand().then(|| instruction.ip_rel_memory_address()),
        _ => Some(instruction.near_branch_target()).filter(|&target| target != 0),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lambda_belongs_to_its_author_and_not_to_the_library_that_calls_it() {
        let walk = "void llvm::function_ref<void (mlir::Operation*)>::callback_fn<mlir::detail::walk<\
                    (anonymous namespace)::A::run()::{lambda(mlir::Value)#1}>(int)::{lambda(int)#1}>(long)";
        let own = ["mlir::tosa::resize(int)", "mlir::Value helper<A<int, int> >(mlir::Value)", walk];
        assert_eq!(own.map(|name| super::own_name(name).unwrap()), ["tosa::resize", "helper", "A::run"]);
        let library =
            ["llvm::APInt::sext(unsigned)", "mlir::Value::getDefiningOp() const", "toy::AddOp::build(int)", "memcpy"];
        assert_eq!(library.map(super::own_name), [const { None }; 4]);
    }
}
