//! Replaces functions of std and libstdc++ that neither the instrumentation nor an import shows us.

use super::detours::jump;
use super::imports::Thunks;
use crate::debug::Symbols;
use crate::hooks::{self, Hook};
use crate::memory::layout::Address;

/// Parts of mangled names, to spare demangling all the others.
const CLUES: [&str; 11] = [
    "Make_ready",
    "count_is_zero",
    "waiter_pool_base",
    "fetch_m",
    "exchange_weak",
    "_print",
    "_eprint",
    "lang_start_internal",
    "_mm_pause",
    "random_device",
    "__rust_",
];
/// An allocator that is written in C gets its memory behind our back.
const FOREIGN_ALLOCATORS: [&str; 5] = ["mi_malloc", "_rjem_", "je_malloc", "sn_rust_", "tc_malloc"];

pub(super) fn apply(symbols: &Symbols, thunks: &mut Thunks) {
    let has_foreign_allocator = symbols
        .functions()
        .any(|it| FOREIGN_ALLOCATORS.iter().any(|&name| it.mangled.starts_with(name)));
    for function in
        symbols.functions().filter(|it| CLUES.iter().any(|&clue| it.mangled.contains(clue)))
    {
        let name = function.name();
        let replacement = match name.as_str() {
            // These hold a lock of the real std while they run the guest's `Display`.
            "std::io::stdio::_print" => symbols.address_of("riffle_print"),
            "std::io::stdio::_eprint" => symbols.address_of("riffle_eprint"),
            "std::rt::lang_start_internal" => symbols.address_of("riffle_start_rust"),
            // Each guard of a lock asks this, and the thread's own count gives the same answer without an atomic.
            "std::panicking::panic_count::count_is_zero" => symbols
                .functions()
                .find(|it| it.mangled.ends_with("11panic_count17is_zero_slow_path"))
                .map(|it| it.range.start),
            "core::core_arch::x86::sse2::_mm_pause" => thunks.find("sched_yield"),
            // libstdc++ skips a wake-up if it counts no waiter, and lacks the fence that this would need.
            _ if name.starts_with("std::__detail::__waiter_pool_base::_M_waiting") => {
                thunks.find("riffle_yes")
            }
            "std::__detail::__waiter_pool_base::_M_enter_wait()"
            | "std::__detail::__waiter_pool_base::_M_leave_wait()" => thunks.find("riffle_nothing"),
            // It comes compiled, and stores to atomics that the program loads.
            "std::__future_base::_State_baseV2::_Make_ready::_S_run(void*)" => {
                symbols.address_of("riffle_make_ready")
            }
            "std::random_device::_M_getval()" => thunks.find("arc4random"),
            _ if name.starts_with("std::random_device::_M_init")
                || name == "std::random_device::_M_fini()" =>
            {
                thunks.find("riffle_nothing")
            }
            _ => match name.strip_prefix("__rustc::__rust_") {
                Some(job) if has_foreign_allocator => thunks.find(&format!("riffle_rust_{job}")),
                _ => hooks::atomics::replacement(&name)
                    .map(|hook| thunks.add(Hook::Registers(hook), None)),
            },
        };
        if let Some(target) = replacement {
            Address(function.range.start).write_bytes(&jump(function.range.start, target));
        }
    }
}
