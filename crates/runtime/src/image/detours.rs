//! Has a hook run at the entry of each [compiled function](crate::hooks::compiled) that needs one.

use super::imports::Thunks;
use crate::debug::{Symbol, Symbols};
use crate::hooks::compiled;
use crate::memory::layout::Address;
use iced_x86::{Decoder, DecoderOptions};

const JUMP_BYTES: u64 = 5;

pub(super) fn jump(from: u64, to: u64) -> Vec<u8> {
    const JUMP: u8 = 0xe9;
    [&[JUMP][..], &(to.wrapping_sub(from + JUMP_BYTES) as i32).to_le_bytes()].concat()
}

pub(super) fn add(symbols: &Symbols, thunks: &mut Thunks) {
    for function in symbols.functions() {
        let Some(effect) = compiled::effect_of(function) else { continue };
        let Some(moved) = moved_beginning(function, thunks.next_address()) else { continue };
        let code = thunks.put(&moved);
        let thunk = thunks.add_entry(vec![effect], code);
        Address(function.range.start).write_bytes(&jump(function.range.start, thunk));
    }
}

/// The instructions that a jump would overwrite, as they must be at `target`, and a jump to the rest.
///
/// `None` if one of them jumps or is jumped to. Such a function only passes on to another, or is a
/// second name of one that has its detour already.
fn moved_beginning(function: &Symbol, target: u64) -> Option<Vec<u8>> {
    let start = function.range.start;
    let code = Address(start).bytes(function.range.end - start);
    let mut decoder = Decoder::with_ip(64, code, start, DecoderOptions::NONE);
    let mut moved = Vec::new();
    while decoder.ip() < start + JUMP_BYTES {
        let instruction = decoder.decode();
        if instruction.is_invalid() || instruction.near_branch_target() != 0 {
            return None;
        }
        let at = moved.len();
        moved.extend_from_slice(&code[at..at + instruction.len()]);
        if instruction.is_ip_rel_memory_operand() {
            let field = at + decoder.get_constant_offsets(&instruction).displacement_offset();
            let distance =
                instruction.ip_rel_memory_address().wrapping_sub(target + moved.len() as u64);
            moved[field..field + 4].copy_from_slice(&(distance as i32).to_le_bytes());
        }
    }
    let rest = decoder.ip();
    if decoder.iter().any(|it| (start + 1..rest).contains(&it.near_branch_target())) {
        return None;
    }
    moved.extend(jump(target + moved.len() as u64, rest));
    Some(moved)
}
