//! Finds the basic blocks of x86-64 code by a linear sweep of each function.

use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic};

use crate::exec::BREAKPOINT;

/// The offsets in `code`, which lies at `start`, at which blocks begin. Only `functions` are decoded, since what lies
/// between them may be data.
pub(in crate::exec) fn find(code: &[u8], start: u64, functions: &[Range<u64>]) -> Vec<u32> {
    let (mut instructions, mut leaders) = (Bits::new(code.len()), Bits::new(code.len()));
    let mut instruction = Instruction::default();
    for function in functions {
        let range = function.start.wrapping_sub(start) as usize..function.end.wrapping_sub(start) as usize;
        let Some(bytes) = code.get(range.clone()) else { continue };
        let mut decoder = Decoder::with_ip(64, bytes, range.start as u64, DecoderOptions::NONE);
        let mut leads = true;
        while decoder.can_decode() {
            decoder.decode_out(&mut instruction);
            let offset = instruction.ip() as usize;
            if instruction.is_invalid() {
                break;
            }
            // Padding, or a trap of the tool's own.
            if instruction.mnemonic() == Mnemonic::Nop || code[offset] == BREAKPOINT {
                continue;
            }
            instructions.set(offset);
            if leads {
                leaders.set(offset);
            }
            let flow = instruction.flow_control();
            leads = !matches!(flow, FlowControl::Next | FlowControl::Call | FlowControl::IndirectCall);
            if matches!(flow, FlowControl::ConditionalBranch | FlowControl::UnconditionalBranch) {
                leaders.set(instruction.near_branch_target() as usize);
            }
        }
    }
    let mut offsets = Vec::new();
    // A jump into the middle of an instruction, as over a prefix, gets no breakpoint.
    for ((leaders, instructions), first) in leaders.0.iter().zip(&instructions.0).zip((0..).step_by(64)) {
        let mut word = leaders & instructions;
        while word != 0 {
            offsets.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    offsets
}

struct Bits(Vec<u64>);

impl Bits {
    fn new(length: usize) -> Self {
        Self(vec![0; length.div_ceil(64)])
    }

    /// Does nothing beyond the end, where a jump to another section leads.
    fn set(&mut self, index: usize) {
        if let Some(word) = self.0.get_mut(index / 64) {
            *word |= 1 << (index % 64);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_begin_at_entries_targets_and_after_branches_but_never_in_data_padding_or_an_instruction() {
        let code = [
            0x74, 0x01, // 0: je 3, over the prefix
            0xf0, 0xff, 0x00, // 2: lock inc dword [rax]
            0xe8, 0, 0, 0, 0, // 5: call
            0x75, 0x04, // 10: jne 16
            0xc3, // 12: ret
            0x90, // 13: nop
            0x31, 0xc0, // 14: xor eax, eax
            0xc3, // 16: ret
            0x31, 0xc0, // 17: data
            0xc3, // 19: ret
        ];
        assert_eq!(super::find(&code, 0x1000, &[0x1000..0x1011, 0x1013..0x1014, 0..9]), [0, 2, 12, 14, 16, 19]);
    }
}
