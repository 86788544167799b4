//! Traps the instructions by which a guest would get past the instrumentation, as inline assembly can.
//! Those that serve as fences are modelled, and any other is refused.

use crate::debug::{Lines, Origin, Symbols};
use crate::memory::layout::Address;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use rustc_hash::FxHashMap;

const BREAKPOINT: u8 = 0xcc;
const NO_OPERATION: u8 = 0x90;
const LOCK: u8 = 0xf0;

/// By the address after each breakpoint, where the rest of the instruction is still valid. One that has an
/// operand is a fence only if that register, given as an index of a signal's, points to the thread's stack.
pub type Fences = FxHashMap<u64, Option<i32>>;

/// Programs lock a dummy on their stack, since that is faster than `mfence`.
fn as_a_fence(instruction: &Instruction) -> Option<Option<i32>> {
    use libc::{
        REG_R8, REG_R9, REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RSI, REG_RSP,
    };
    let is_locked = Address(instruction.ip()).read::<u8>() == LOCK;
    let base = (instruction.memory_base() as usize).wrapping_sub(Register::RAX as usize);
    match instruction.mnemonic() {
        Mnemonic::Mfence => Some(None),
        Mnemonic::Or | Mnemonic::Add
            if is_locked && instruction.try_immediate(1).is_ok_and(|it| it == 0) =>
        {
            Some(None)
        }
        Mnemonic::Not if is_locked => {
            [REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9]
                .get(base)
                .map(|&it| Some(it))
        }
        _ => None,
    }
}

fn is_unseen(instruction: &Instruction) -> bool {
    let has_memory = [instruction.op0_kind(), instruction.op1_kind()].contains(&OpKind::Memory);
    match instruction.mnemonic() {
        Mnemonic::Syscall | Mnemonic::Mfence | Mnemonic::Rdrand | Mnemonic::Rdseed => true,
        Mnemonic::Xchg => has_memory,
        _ => instruction.has_lock_prefix(),
    }
}

/// The standard libraries come compiled, and what they guard in this way is their own.
pub(super) fn trap(symbols: &Symbols, lines: &Lines) -> Fences {
    let (mut instruction, mut fences) = (Instruction::default(), Fences::default());
    for function in symbols.functions() {
        let (start, length) = (function.range.start, function.range.end - function.range.start);
        let mut decoder =
            Decoder::with_ip(64, Address(start).bytes(length), start, DecoderOptions::NONE);
        let mut found = Vec::new();
        while decoder.can_decode() {
            decoder.decode_out(&mut instruction);
            found.extend(is_unseen(&instruction).then_some(instruction));
        }
        for unseen in found.iter().filter(|_| !function.is_of_a_standard_library()) {
            let start = Address(unseen.ip());
            if lines.at(start.0).first().is_some_and(|it| it.origin != Origin::Standard) {
                fences.extend(as_a_fence(unseen).map(|it| (start.0 + 1, it)));
                if unseen.mnemonic() == Mnemonic::Mfence {
                    start.fill(NO_OPERATION, unseen.len() as u64);
                }
                start.write(BREAKPOINT);
            }
        }
    }
    fences
}
