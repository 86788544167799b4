//! The accesses that compiled functions of Rust's std and of libstdc++ make to their callers' data.
//!
//! No instrumentation shows them, so they are checked as each such function is entered.

use crate::debug::Symbol;
use crate::memory::access::touch;
use crate::memory::layout::{Address, Area, area_of};
use crate::memory::shadow::Kind;

/// Each names its first argument, counted from 0. A result that is returned in memory counts as one.
#[derive(Clone, Copy)]
pub enum Effect {
    /// It points to so many bytes.
    Value(usize, u64, Kind),
    /// It points to text, whose length is the next.
    Text(usize),
    /// It points to a `String`, which is read.
    String(usize),
}

/// One such function.
pub struct Entry {
    pub effect: Effect,
    /// Where its own code goes on.
    pub code: u64,
}

/// Parts of mangled names, to spare demangling all the others.
const RUST_CLUES: [&str; 3] = ["3fmt", "3str", "6string"];

pub fn effect_of(function: &Symbol) -> Option<Effect> {
    let may_be_rust = RUST_CLUES.iter().any(|&it| function.mangled.contains(it));
    in_cpp(function.mangled).or_else(|| may_be_rust.then(|| in_rust(&function.name()))?)
}

fn in_rust(name: &str) -> Option<Effect> {
    Some(match name {
        "<str as core::fmt::Display>::fmt"
        | "<str as core::fmt::Debug>::fmt"
        | "core::str::count::do_count_chars"
        | "core::str::count::char_count_general_case" => Effect::Text(0),
        "<core::fmt::Formatter>::pad"
        | "<core::fmt::Formatter>::write_str"
        | "<core::fmt::Formatter as core::fmt::Write>::write_str"
        | "<core::str::pattern::StrSearcher>::new"
        | "<alloc::string::String>::from_utf8_lossy"
        | "<str>::to_lowercase"
        | "<str>::to_uppercase"
        | "core::str::converts::from_utf8" => Effect::Text(1),
        "<alloc::string::String as core::clone::Clone>::clone"
        | "<alloc::string::String as core::clone::Clone>::clone_from" => Effect::String(1),
        _ => {
            let (of_type, style) = name.strip_suffix(">::fmt")?.split_once(" as core::fmt::")?;
            let bytes = match of_type.strip_prefix('<')? {
                "core::time::Duration" => 12,
                "char" | "f32" => 4,
                "f64" => 8,
                // That is compiled with the program, and calls one of the others.
                _ if style == "Debug" => return None,
                "bool" => 1,
                "usize" | "isize" => 8,
                integer => integer.strip_prefix(['u', 'i'])?.parse::<u64>().ok()? / 8,
            };
            Effect::Value(0, bytes, Kind::Read)
        }
    })
}

/// Input, into a number, a character or a string. Output is copied, which is seen anyway.
fn in_cpp(mangled: &str) -> Option<Effect> {
    const INTO_A_STRING: [&str; 2] =
        ["_ZStrsIcSt11char_traitsIcESaIcEE", "_ZSt7getlineIcSt11char_traitsIcESaIcEE"];
    let bytes = match mangled {
        "_ZStrsIcSt11char_traitsIcEERSt13basic_istreamIT_T0_ES6_RS3_" | "_ZNSi3getERc" => 1,
        // Its pointer and its length.
        _ if INTO_A_STRING.iter().any(|it| mangled.starts_with(it)) => 16,
        _ => {
            let of_type =
                mangled.strip_prefix("_ZNSirsER").or(mangled.strip_prefix("_ZNSi10_M_extractI"))?;
            match of_type.chars().next()? {
                'b' => 1,
                's' | 't' => 2,
                'i' | 'j' | 'f' => 4,
                _ => 8,
            }
        }
    };
    Some(Effect::Value(1, bytes, Kind::Write))
}

/// Gives where the function goes on.
pub extern "C" fn enter(entry: &Entry, arguments: &[u64; 6]) -> u64 {
    match entry.effect {
        Effect::Value(index, bytes, kind) => touch(Address(arguments[index]), bytes, kind),
        Effect::Text(index) => touch(Address(arguments[index]), arguments[index + 1], Kind::Read),
        Effect::String(index) => {
            let string = Address(arguments[index]);
            touch(string, size_of::<[u64; 3]>() as u64, Kind::Read);
            // Whatever the order of the fields, the length is the least, and the pointer the greatest.
            let mut fields = string.read::<[u64; 3]>();
            fields.sort_unstable();
            if area_of(fields[2]) != Area::Outside {
                touch(Address(fields[2]), fields[0], Kind::Read);
            }
        }
    }
    entry.code
}
