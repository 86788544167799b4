//! Traps the instructions by which a guest would get past the instrumentation, as inline assembly can.
//! Fences and system calls are modelled, and any other is refused. The counts of references
//! in compiled libstdc++ are modelled too, since they guard what the program reads, such as an exception.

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
    /// It gives up a reference, whose count lies at an offset from a register.
    Release {
        base: i32,
        offset: u64,
    },
    /// A loop with nothing in it.
    Idle,
    Unmodelled,
}

/// By the address after each breakpoint, where the guest can go on.
pub type Traps = FxHashMap<u64, Trap>;

/// The register that the instruction's operand in memory begins with, as an index of a signal's.
fn base_of(instruction: &Instruction) -> Option<i32> {
    const BASES: [i32; 16] = [
        libc::REG_RAX,
        libc::REG_RCX,
        libc::REG_RDX,
        libc::REG_RBX,
        libc::REG_RSP,
        libc::REG_RBP,
        libc::REG_RSI,
        libc::REG_RDI,
        libc::REG_R8,
        libc::REG_R9,
        libc::REG_R10,
        libc::REG_R11,
        libc::REG_R12,
        libc::REG_R13,
        libc::REG_R14,
        libc::REG_R15,
    ];
    BASES.get((instruction.memory_base() as usize).wrapping_sub(Register::RAX as usize)).copied()
}

/// Taking a reference orders nothing, so only what may give one up is trapped.
fn release_in_cpp(instruction: &Instruction) -> Option<Trap> {
    let may_subtract =
        matches!(instruction.mnemonic(), Mnemonic::Xadd | Mnemonic::Sub | Mnemonic::Dec);
    let base = base_of(instruction).filter(|_| may_subtract && begins_with_a_lock(instruction))?;
    Some(Trap::Release { base, offset: instruction.memory_displacement64() })
}

fn begins_with_a_lock(instruction: &Instruction) -> bool {
    Address(instruction.ip()).read::<u8>() == LOCK
}

fn trap_for(instruction: &Instruction) -> Option<Trap> {
    let has_memory = [instruction.op0_kind(), instruction.op1_kind()].contains(&OpKind::Memory);
    let begins_with_a_lock = begins_with_a_lock(instruction);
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
        Mnemonic::Not if begins_with_a_lock => {
            base_of(instruction).map_or(Trap::Unmodelled, Trap::FenceIfOnTheStack)
        }
        Mnemonic::Jmp if comes_straight_back(instruction.near_branch_target()) => Trap::Idle,
        Mnemonic::Rdrand | Mnemonic::Rdseed => Trap::Unmodelled,
        Mnemonic::Xchg if has_memory => Trap::Unmodelled,
        _ if instruction.has_lock_prefix() => Trap::Unmodelled,
        _ => return None,
    })
}

/// The standard libraries come compiled, and the rest of what they guard in this way is their own.
pub(super) fn trap(symbols: &Symbols, lines: &Lines) -> Traps {
    let mut traps = Traps::default();
    for function in symbols.functions() {
        let (start, length) = (function.range.start, function.range.end - function.range.start);
        let decoder =
            Decoder::with_ip(64, Address(start).bytes(length), start, DecoderOptions::NONE);
        let found: Vec<(Instruction, Trap)> =
            decoder.into_iter().filter_map(|it| Some((it, trap_for(&it)?))).collect();
        for (instruction, trap) in found {
            let start = Address(instruction.ip());
            let is_standard = function.is_of_a_standard_library()
                || lines.at(start.0).first().is_none_or(|it| it.origin == Origin::Standard);
            let trap = match is_standard {
                false => Some(trap),
                true if function.is_of_libstdcxx() => release_in_cpp(&instruction),
                true => None,
            };
            let Some(trap) = trap else { continue };
            // Without its prefix, a locked instruction still does its work.
            if !instruction.has_lock_prefix() {
                start.fill(NO_OPERATION, instruction.len() as u64);
            }
            start.write(BREAKPOINT);
            traps.insert(start.0 + 1, trap);
        }
    }
    traps
}
