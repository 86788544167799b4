//! Traps the instructions by which a guest would get past the instrumentation, as inline assembly can.
//! Fences and system calls are modelled, and any other is refused.

use crate::debug::{Lines, Origin, Symbols};
use crate::memory::layout::Address;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use rustc_hash::FxHashMap;

const BREAKPOINT: u8 = 0xcc;
const NO_OPERATION: u8 = 0x90;
const LOCK: u8 = 0xf0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trap {
    Fence,
    /// Programs lock a dummy on their stack, since that is faster than `mfence`. This is the register that
    /// points to it, as an index of a signal's.
    FenceIfOnTheStack(i32),
    SystemCall,
    /// A loop with nothing in it.
    Idle,
    Unmodelled,
}

/// By the address after each breakpoint, where the guest can go on.
pub type Traps = FxHashMap<u64, Trap>;

fn trap_for(instruction: &Instruction) -> Option<Trap> {
    use libc::{
        REG_R8, REG_R9, REG_RAX, REG_RBP, REG_RBX, REG_RCX, REG_RDI, REG_RDX, REG_RSI, REG_RSP,
    };
    const BASES: [i32; 10] =
        [REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9];
    let has_memory = [instruction.op0_kind(), instruction.op1_kind()].contains(&OpKind::Memory);
    let begins_with_a_lock = Address(instruction.ip()).read::<u8>() == LOCK;
    let base = (instruction.memory_base() as usize).wrapping_sub(Register::RAX as usize);
    let comes_straight_back = |target: u64| {
        target == instruction.ip()
            || target + 1 == instruction.ip() && Address(target).read::<u8>() == NO_OPERATION
    };
    Some(match instruction.mnemonic() {
        Mnemonic::Syscall => Trap::SystemCall,
        Mnemonic::Mfence => Trap::Fence,
        Mnemonic::Or | Mnemonic::Add
            if begins_with_a_lock && instruction.try_immediate(1).is_ok_and(|it| it == 0) =>
        {
            Trap::Fence
        }
        Mnemonic::Not if begins_with_a_lock && base < BASES.len() => {
            Trap::FenceIfOnTheStack(BASES[base])
        }
        Mnemonic::Jmp if comes_straight_back(instruction.near_branch_target()) => Trap::Idle,
        Mnemonic::Rdrand | Mnemonic::Rdseed => Trap::Unmodelled,
        Mnemonic::Xchg if has_memory => Trap::Unmodelled,
        _ if instruction.has_lock_prefix() => Trap::Unmodelled,
        _ => return None,
    })
}

/// The standard libraries come compiled, and what they guard in this way is their own.
pub(super) fn trap(symbols: &Symbols, lines: &Lines) -> Traps {
    let mut traps = Traps::default();
    for function in symbols.functions() {
        let (start, length) = (function.range.start, function.range.end - function.range.start);
        let decoder =
            Decoder::with_ip(64, Address(start).bytes(length), start, DecoderOptions::NONE);
        let found: Vec<(Instruction, Trap)> =
            decoder.into_iter().filter_map(|it| Some((it, trap_for(&it)?))).collect();
        for (instruction, trap) in
            found.into_iter().filter(|_| !function.is_of_a_standard_library())
        {
            let start = Address(instruction.ip());
            if lines.at(start.0).first().is_some_and(|it| it.origin != Origin::Standard) {
                // Without its prefix, a locked instruction still does its work.
                if !instruction.has_lock_prefix() {
                    start.fill(NO_OPERATION, instruction.len() as u64);
                }
                start.write(BREAKPOINT);
                traps.insert(start.0 + 1, trap);
            }
        }
    }
    traps
}
