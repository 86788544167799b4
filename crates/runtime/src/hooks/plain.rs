//! Plain accesses.

use super::{Hook, Table, succeed};
use crate::image::Language;
use crate::memory::access::{VOLATILE, WRITES, touch};
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;

pub fn table(language: Language) -> Table {
    let mut table = hooks! {
        "__tsan_init" | "__tsan_func_entry" | "__tsan_func_exit" | "__tsan_atomic_signal_fence" => succeed,
        "__tsan_ignore_thread_begin" | "__tsan_ignore_thread_end" | "__tsan_acquire" | "__tsan_release" => succeed,
        "__tsan_read_range" => read_range,
        "__tsan_write_range" => write_range,
        "__tsan_vptr_update" => update_vtable,
    };
    table.push(("__tsan_vptr_read", Hook::Access(8)));
    table.push(("riffle_move", Hook::Leaf(crate::machine::enter_move as *const () as u64)));
    // In C, a volatile flag is a race like any other.
    let volatile = if language == Language::Rust { VOLATILE } else { 0 };
    for (prefix, flags) in
        [("", 0), ("unaligned_", 0), ("volatile_", volatile), ("unaligned_volatile_", volatile)]
    {
        for (verb, writes) in [("read", 0), ("write", WRITES), ("read_write", WRITES)] {
            let kind = if flags == VOLATILE { Hook::Volatile } else { Hook::Access };
            let hook = |bytes| {
                (&*format!("__tsan_{prefix}{verb}{bytes}").leak(), kind(bytes | flags | writes))
            };
            table.extend([1, 2, 4, 8, 16].map(hook));
        }
    }
    table
}

extern "C" fn read_range(address: Address, bytes: u64) {
    touch(address, bytes, Kind::Read);
}

extern "C" fn write_range(address: Address, bytes: u64) {
    touch(address, bytes, Kind::Write);
}

/// A destructor begins by storing the pointer that is there already, and may go on to join a thread.
extern "C" fn update_vtable(address: Address, new: u64) {
    touch(address, 8, if address.read::<u64>() == new { Kind::Read } else { Kind::Write });
}
