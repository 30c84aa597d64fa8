//! Reads the names of MLIR's objects from a stopped process.
//!
//! Layouts differ between versions, so a name is looked for among an object's first words, and checked.

use std::sync::Arc;

use iced_x86::{Decoder, DecoderOptions, Mnemonic};
use lazy_regex::regex;
use rustc_hash::FxHashMap;

use super::{Place, Rewriter};
use crate::exec::binary::{AddressSpace, Binary};
use crate::exec::coverage::EntryKind;
use crate::exec::demangle;

const WORD: u64 = 8;
/// `Operation::name` follows two links, the block, the location and four counts.
const NAME_IN_OP: u64 = 6 * WORD;
/// After the two destructors come `Pass::getName` and `OperationName::Impl::foldHook`.
const FIRST_METHOD: usize = 2;
const MOST_METHODS: u64 = 24;
const WORDS_OF_A_PATTERN: u64 = 16;
const LONGEST_NAME: u64 = 2048;

/// What has been named so far. The keys hold for every process of one build.
#[derive(Default)]
pub(in crate::exec) struct Objects {
    /// By the address of the virtual table in its file, and what else tells two of a class apart.
    rewriters: FxHashMap<(Option<u64>, String), Arc<Rewriter>>,
}

/// Reads a word of the process.
type Peek<'a> = &'a dyn Fn(u64) -> Option<u64>;

impl Objects {
    pub(in crate::exec) fn op_name(peek: Peek<'_>, op: u64) -> Option<Arc<str>> {
        let name = peek(peek(op.wrapping_add(NAME_IN_OP))?.wrapping_add(WORD))?;
        strings(peek, name, 4).find(|name| regex!(r"^\w+\.[\w.$]+$").is_match(name)).map(Into::into)
    }

    pub(in crate::exec) fn pass(&mut self, peek: Peek<'_>, space: &AddressSpace, pass: u64) -> Arc<Rewriter> {
        self.named(peek, space, pass, EntryKind::Pass, String::new(), |methods| {
            let class = |place| Some(symbol(place)?.strip_suffix("::runOnOperation()")?.to_owned());
            methods.iter().find_map(class).or_else(|| returned_text(methods.get(FIRST_METHOD)?))
        })
    }

    pub(in crate::exec) fn fold(&mut self, peek: Peek<'_>, space: &AddressSpace, op: u64) -> Arc<Rewriter> {
        let model = peek(op.wrapping_add(NAME_IN_OP)).unwrap_or(0);
        let name = Self::op_name(peek, op).unwrap_or_default();
        self.named(peek, space, model, EntryKind::Fold, name.to_string(), |methods| {
            let class = |symbol: String| Some(regex!(r"Model<(.+?) ?>::").captures(&symbol)?[1].to_owned());
            let class = methods.iter().skip(FIRST_METHOD).take(1).filter_map(symbol).find_map(class);
            let class = class.or_else(|| folding_class(&methods.first()?.0, &name));
            Some(class.map_or_else(|| format!("fold of {name}"), |class| format!("{class}::fold")))
        })
    }

    /// For a `Pattern`, which follows the virtual table of its `RewritePattern`.
    pub(in crate::exec) fn pattern(&mut self, peek: Peek<'_>, space: &AddressSpace, pattern: u64) -> Arc<Rewriter> {
        // A pattern that was given no name may have strings of its own, such as the prefix of its ops.
        let is_class = |text: &String| text.contains(|c: char| c.is_ascii_uppercase()) && !text.ends_with('.');
        let debug_name = strings(peek, pattern, WORDS_OF_A_PATTERN).find(is_class).unwrap_or_default();
        // A pattern that is made of a function holds a pointer to it.
        let words = (0..WORDS_OF_A_PATTERN).filter_map(|index| peek(pattern.wrapping_add(index * WORD)));
        let is_wrapper = debug_name.is_empty() || debug_name.contains("FnPattern");
        let function = words.take_while(|_| is_wrapper).find_map(|word| function_at(space, word));
        let function = function.as_ref().and_then(symbol).map(|name| without_parameters(&name).to_owned());
        let name = function.unwrap_or(debug_name);
        self.named(peek, space, pattern.wrapping_sub(WORD), EntryKind::Pattern, name.clone(), |methods| {
            let class = |place| Some(symbol(place)?.split_once("::matchAndRewrite(")?.0.to_owned());
            if name.is_empty() { methods.iter().rev().find_map(class) } else { Some(name) }
        })
    }

    fn named(
        &mut self,
        peek: Peek<'_>,
        space: &AddressSpace,
        object: u64,
        kind: EntryKind,
        key: String,
        name: impl FnOnce(&[Place]) -> Option<String>,
    ) -> Arc<Rewriter> {
        let table = peek(object).unwrap_or(0);
        let key = (space.locate(table).in_binary.map(|(_, address)| address), key);
        let read = || {
            let slots = (0..MOST_METHODS).map_while(|index| peek(table.wrapping_add(index * WORD)));
            let methods: Vec<Place> = slots.map_while(|address| function_at(space, address)).collect();
            Arc::new(Rewriter { kind, name: plain(&name(&methods).unwrap_or_default()), methods })
        };
        Arc::clone(self.rewriters.entry(key).or_insert_with(read))
    }
}

/// A stripped library has lost the hook's name, but exports the fold of a class that is named like the op.
fn folding_class(binary: &Binary, op: &str) -> Option<String> {
    let letters = |name: &str| name.replace(['.', '_', ':'], "").to_lowercase();
    let (own, whole) = (letters(op.split_once('.')?.1) + "op4fold", letters(op) + "op");
    let folds = binary.symbols().map(|(_, symbol)| symbol).filter(|symbol| symbol.contains("Op4foldE"));
    let folds = folds.filter(|symbol| letters(symbol).contains(&own)).map(demangle);
    folds
        .filter_map(|fold| Some(fold.split_once("::fold(")?.0.to_owned()))
        .find(|class| letters(class).ends_with(&whole))
}

/// Each `StringRef` among an object's first words.
fn strings(peek: Peek<'_>, object: u64, words: u64) -> impl Iterator<Item = String> {
    (0..words).filter_map(move |index| {
        let field = object.wrapping_add(index * WORD);
        let length = peek(field.wrapping_add(WORD)).filter(|length| (3..=LONGEST_NAME).contains(length))?;
        let start = peek(field)?;
        let words = (0..length.div_ceil(WORD)).map(|index| peek(start.wrapping_add(index * WORD)));
        let bytes: Vec<u8> = words.collect::<Option<Vec<_>>>()?.into_iter().flat_map(u64::to_le_bytes).collect();
        text(&bytes[..length as usize])
    })
}

fn text(bytes: &[u8]) -> Option<String> {
    bytes.iter().all(|byte| (b' '..=b'~').contains(byte)).then(|| String::from_utf8_lossy(bytes).into_owned())
}

fn function_at(space: &AddressSpace, address: u64) -> Option<Place> {
    space.locate(address).in_binary.filter(|(binary, address)| binary.function_start(*address).is_some())
}

fn symbol((binary, address): &Place) -> Option<String> {
    binary.symbol_name(*address).map(demangle)
}

/// The literal that a function returns as a `StringRef`, if it does no more than that.
fn returned_text((binary, address): &Place) -> Option<String> {
    let decoder = Decoder::with_ip(64, binary.read(*address..address + 32)?, *address, DecoderOptions::NONE);
    let body: Vec<_> = decoder.into_iter().take_while(|it| it.mnemonic() != Mnemonic::Ret).collect();
    let start = body.iter().find(|it| it.mnemonic() == Mnemonic::Lea)?.memory_displacement64();
    let length = body.iter().filter(|it| it.mnemonic() == Mnemonic::Mov).find_map(|it| it.try_immediate(1).ok())?;
    text(binary.read(start..start.checked_add(length)?)?)
}

/// Without what every name has.
pub(super) fn plain(name: &str) -> String {
    regex!(r"\(anonymous namespace\)::|\{anonymous\}::|\bmlir::").replace_all(name, "").replace(" >", ">")
}

fn without_parameters(name: &str) -> &str {
    regex!(r"[\w>]\(").find(name).map_or(name, |found| &name[..found.end() - 1])
}
