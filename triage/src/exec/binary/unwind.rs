//! Walks an x86-64 stack by `.eh_frame`, which even a stripped binary has.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex};

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameHdr, EndianSlice, EvaluationResult, FrameDescriptionEntry,
    LittleEndian, Register, RegisterRule, UnwindContext, UnwindExpression, UnwindSection, Value, X86_64,
};
use object::read::elf::ElfFile64;
use rustc_hash::FxHashMap;
use rustix::process::Pid;

use super::{AddressSpace, Binary, Location, PAGE, Section, section};
use crate::exec::trouble::if_present;
use crate::exec::{lock, procfs};

/// By their numbers in DWARF. The last is the instruction pointer.
pub(in crate::exec) type DwarfRegisters = [u64; 17];
type Bytes<'a> = EndianSlice<'a, LittleEndian>;

const RSP: usize = X86_64::RSP.0 as usize;
const RIP: usize = X86_64::RA.0 as usize;

pub(super) struct Tables {
    frames: Section,
    index: Option<Section>,
    bases: BaseAddresses,
    rows: Mutex<FxHashMap<u64, Option<Arc<Row>>>>,
}

/// How to find the caller's registers at one address.
struct Row {
    cfa: CfaRule<usize>,
    registers: Vec<(Register, RegisterRule<usize>)>,
    returns_from_signal: bool,
}

impl Tables {
    pub(super) fn of(elf: &ElfFile64<'_>) -> Option<Self> {
        let (frames, index) = (section(elf, ".eh_frame")?, section(elf, ".eh_frame_hdr"));
        let bases = BaseAddresses::default().set_eh_frame(frames.address);
        let bases = bases.set_eh_frame_hdr(index.as_ref().map_or(0, |index| index.address));
        Some(Self { frames, index, bases, rows: Mutex::default() })
    }
}

impl Binary {
    /// Where the function around `address` starts.
    pub(in crate::exec) fn function_start(&self, address: u64) -> Option<u64> {
        Some(self.function_bounds(address)?.start)
    }

    pub(in crate::exec) fn function_bounds(&self, address: u64) -> Option<Range<u64>> {
        self.description(address).map(|function| function.initial_address()..function.end_address())
    }

    /// The bounds of every function.
    pub(in crate::exec) fn functions(&self) -> Vec<Range<u64>> {
        let Some((tables, frames)) = self.eh_frame() else { return Vec::new() };
        let (mut entries, mut functions) = (frames.entries(&tables.bases), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(entry) = entry
                && let Ok(function) = entry.parse(EhFrame::cie_from_offset)
            {
                functions.push(function.initial_address()..function.end_address());
            }
        }
        functions
    }

    fn eh_frame(&self) -> Option<(&Tables, EhFrame<Bytes<'_>>)> {
        let tables = self.tables.as_ref()?;
        Some((tables, EhFrame::new(&self.bytes[tables.frames.in_file.clone()], LittleEndian)))
    }

    fn description(&self, address: u64) -> Option<FrameDescriptionEntry<Bytes<'_>>> {
        let (Tables { index, bases, .. }, frames) = self.eh_frame()?;
        let Some(index) = index else { return frames.fde_for_address(bases, address, EhFrame::cie_from_offset).ok() };
        let index = EhFrameHdr::new(&self.bytes[index.in_file.clone()], LittleEndian).parse(bases, 8).ok()?;
        index.table()?.fde_for_address(&frames, bases, address, EhFrame::cie_from_offset).ok()
    }

    fn row(&self, address: u64) -> Option<Arc<Row>> {
        let (tables, frames) = self.eh_frame()?;
        let read = || {
            let (function, mut context) = (self.description(address)?, UnwindContext::new());
            let row = function.unwind_info_for_address(&frames, &tables.bases, &mut context, address).ok()?;
            let (cfa, registers) = (row.cfa().clone(), row.registers().cloned().collect());
            Some(Arc::new(Row { cfa, registers, returns_from_signal: function.is_signal_trampoline() }))
        };
        lock(&tables.rows).entry(address).or_insert_with(read).clone()
    }
}

pub(in crate::exec) struct Unwound {
    /// Innermost first: the instruction pointer, and then return addresses.
    pub(in crate::exec) frames: Vec<Location>,
    pub(in crate::exec) is_in_a_handler: bool,
}

/// The stack of a stopped thread, up to `most` frames.
pub(in crate::exec) fn unwind(
    thread: Pid,
    space: &AddressSpace,
    mut registers: DwarfRegisters,
    most: usize,
) -> Unwound {
    let mut memory = Memory { file: if_present(File::open(procfs::path(thread, "mem"))), pages: FxHashMap::default() };
    let mut stack = Unwound { frames: Vec::new(), is_in_a_handler: false };
    let mut was_interrupted = true;
    while stack.frames.len() < most {
        let location = space.locate(registers[RIP]);
        // A call may be the last instruction of its function.
        let rule = location.in_binary.as_ref().and_then(|(binary, address)| {
            Some((binary, binary.row(address.wrapping_sub(u64::from(!was_interrupted)))?))
        });
        let caller = match &rule {
            Some((binary, row)) => memory.caller(binary, row, &registers),
            None if was_interrupted => memory.caller_of_wild_jump(registers),
            None => None,
        };
        was_interrupted = rule.is_some_and(|(_, row)| row.returns_from_signal);
        stack.is_in_a_handler |= was_interrupted;
        stack.frames.push(location);
        match caller {
            Some(caller) if was_interrupted || caller[RIP] != 0 && caller[RSP] > registers[RSP] => registers = caller,
            _ => break,
        }
    }
    stack
}

struct Memory {
    file: Option<File>,
    pages: FxHashMap<u64, Option<Vec<u8>>>,
}

impl Memory {
    fn word(&mut self, address: u64) -> Option<u64> {
        let page = self.pages.entry(address / PAGE).or_insert_with(|| {
            let mut page = vec![0; PAGE as usize];
            self.file.as_ref()?.read_exact_at(&mut page, address / PAGE * PAGE).ok().map(|()| page)
        });
        Some(u64::from_le_bytes(*page.as_ref()?[(address % PAGE) as usize..].first_chunk()?))
    }

    /// A call through a bad pointer has pushed its return address, and nothing else.
    fn caller_of_wild_jump(&mut self, mut registers: DwarfRegisters) -> Option<DwarfRegisters> {
        registers[RIP] = self.word(registers[RSP])?;
        registers[RSP] = registers[RSP].wrapping_add(8);
        Some(registers)
    }

    fn caller(&mut self, binary: &Binary, row: &Row, registers: &DwarfRegisters) -> Option<DwarfRegisters> {
        let cfa = match &row.cfa {
            CfaRule::RegisterAndOffset { register, offset } => {
                registers.get(usize::from(register.0))?.wrapping_add_signed(*offset)
            }
            CfaRule::Expression(expression) => self.evaluate(binary, expression, registers, None)?,
        };
        let mut caller = *registers;
        (caller[RSP], caller[RIP]) = (cfa, 0);
        for (register, rule) in &row.registers {
            let value = match rule {
                RegisterRule::Offset(offset) => self.word(cfa.wrapping_add_signed(*offset)),
                RegisterRule::ValOffset(offset) => Some(cfa.wrapping_add_signed(*offset)),
                RegisterRule::Register(other) => registers.get(usize::from(other.0)).copied(),
                RegisterRule::Expression(address) => {
                    self.evaluate(binary, address, registers, Some(cfa)).and_then(|address| self.word(address))
                }
                RegisterRule::ValExpression(value) => self.evaluate(binary, value, registers, Some(cfa)),
                _ => None,
            };
            if let Some((slot, value)) = caller.get_mut(usize::from(register.0)).zip(value) {
                *slot = value;
            }
        }
        Some(caller)
    }

    fn evaluate(
        &mut self,
        binary: &Binary,
        expression: &UnwindExpression<usize>,
        registers: &DwarfRegisters,
        cfa: Option<u64>,
    ) -> Option<u64> {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 4 };
        let mut evaluation = expression.get(&binary.eh_frame()?.1).ok()?.evaluation(encoding);
        evaluation.set_max_iterations(100);
        cfa.into_iter().for_each(|cfa| evaluation.set_initial_value(cfa));
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresMemory { address, .. } => {
                    evaluation.resume_with_memory(Value::Generic(self.word(address)?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(*registers.get(usize::from(register.0))?))
                }
                _ => return None,
            };
        }
        match evaluation.as_result().first()?.location {
            gimli::Location::Address { address } => Some(address),
            _ => None,
        }
    }
}
