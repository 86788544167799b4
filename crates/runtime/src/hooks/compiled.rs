//! The accesses that compiled functions of Rust's std, libstdc++ and libc make to their callers' data.
//!
//! No instrumentation shows them, so they are checked as each such function is entered.

use super::outside::{self, Use};
use super::streams;
use crate::debug::Symbol;
use crate::memory::access::touch;
use crate::memory::layout::{Address, Area, area_of};
use crate::memory::shadow::Kind;
use crate::world::with_world;
use Effect::{CString, Reads, Stream, Text, Writes};

/// Each names its first argument, counted from 0. A result that is returned in memory counts as one.
#[derive(Clone, Copy)]
pub enum Effect {
    /// It points to so many bytes.
    Reads(usize, u64),
    /// Where the size depends on the call, the first byte stands for the rest.
    Writes(usize, u64),
    /// It points to text, whose length is the next.
    Text(usize),
    /// It points to a buffer that is written, whose length is the next.
    Fills(usize),
    CString(usize),
    /// It points to Rust's `String`, which is read.
    String(usize),
    /// It points to a stream of C++, in whose buffer the pointer at this offset moves on.
    Stream(usize, u64),
    /// The first points to the `basic_ios` of a stream of C++, whose flags for errors are used.
    StreamState(Kind),
    /// It points to a `FILE`, which is read.
    ReadsFile(usize),
    WritesFile(usize),
    ReadsInput,
    WritesOutput,
    /// The first is a descriptor, whose position moves.
    Seeks,
    UsesFiles(Use),
    Environment {
        changes: bool,
    },
}

/// One such function.
pub struct Entry {
    pub effects: Vec<Effect>,
    /// Where its own code goes on.
    pub code: u64,
}

/// Parts of mangled names, to spare demangling all the others.
const RUST_CLUES: [&str; 5] = ["3fmt", "3str", "6string", "4path", "4time"];
/// A `Duration`, or a point in time, without its padding.
const TIME_BYTES: u64 = 12;

pub fn effect_of(function: &Symbol) -> Option<Effect> {
    let may_be_rust = RUST_CLUES.iter().any(|&it| function.mangled.contains(it));
    in_cpp(function.mangled).or_else(|| may_be_rust.then(|| in_rust(&function.name()))?)
}

fn in_rust(name: &str) -> Option<Effect> {
    let (owner, method) = name.rsplit_once("::")?;
    Some(match (owner, method) {
        ("core::str::count", _) | ("<f32 as core::str::traits::FromStr>", _) => Text(0),
        ("<core::fmt::Formatter>", "pad" | "write_str")
        | ("<core::fmt::Formatter as core::fmt::Write>", "write_str")
        | ("<core::str::pattern::StrSearcher>", "new")
        | ("<f64 as core::str::traits::FromStr>", _)
        | ("<alloc::string::String>", "from_utf8_lossy")
        | ("<str>", "to_lowercase" | "to_uppercase")
        | ("core::str::converts", "from_utf8")
        | ("<std::path::Path>", "to_path_buf" | "_join" | "components") => Text(1),
        ("<alloc::string::String as core::clone::Clone>", _) => Effect::String(1),
        ("<std::path::PathBuf>", "_push" | "pop" | "_set_extension" | "_set_file_name") => {
            Writes(0, 24)
        }
        ("<std::time::Instant>", "elapsed" | "duration_since" | "saturating_duration_since")
        | ("<std::time::Instant>", "checked_duration_since" | "checked_add" | "checked_sub") => {
            Reads(0, TIME_BYTES)
        }
        ("<std::time::SystemTime>", "elapsed" | "duration_since") => Reads(1, TIME_BYTES),
        (_, "add_assign" | "sub_assign") if owner.starts_with("<std::time::") => {
            Writes(0, TIME_BYTES)
        }
        (_, "fmt") => return formatting(owner),
        _ => return None,
    })
}

/// `owner` is such as `<u8 as core::fmt::Display>`.
fn formatting(owner: &str) -> Option<Effect> {
    let (of_type, style) = owner.strip_prefix('<')?.split_once(" as core::fmt::")?;
    let bytes = match of_type {
        "str" => return Some(Text(0)),
        "core::time::Duration" => TIME_BYTES,
        "char" | "f32" => 4,
        "f64" => 8,
        // That is compiled with the program, and calls one of the others.
        _ if style == "Debug>" => return None,
        "bool" => 1,
        "usize" | "isize" => 8,
        integer => integer.strip_prefix(['u', 'i'])?.parse::<u64>().ok()? / 8,
    };
    Some(Reads(0, bytes))
}

fn in_cpp(mangled: &str) -> Option<Effect> {
    const INTO_A_STRING: [&str; 2] =
        ["_ZStrsIcSt11char_traitsIcESaIcEE", "_ZSt7getlineIcSt11char_traitsIcESaIcEE"];
    let bytes = match mangled {
        // Every input and output begins by making a sentry.
        "_ZNSi6sentryC1ERSib" => return Some(Stream(1, 16)),
        "_ZNSo6sentryC1ERSo" => return Some(Stream(1, 40)),
        "_ZNSt9basic_iosIcSt11char_traitsIcEE5clearESt12_Ios_Iostate" => {
            return Some(Effect::StreamState(Kind::Write));
        }
        _ if mangled.strip_prefix("_ZNKSt9basic_iosIcSt11char_traitsIcEE").is_some_and(|it| {
            ["3eofEv", "4failEv", "4goodEv", "3badEv", "cvbEv", "ntEv"].contains(&it)
        }) =>
        {
            return Some(Effect::StreamState(Kind::Read));
        }
        _ if mangled.starts_with("_ZNSt8__detail15_List_node_base10_M_reverse") => {
            return Some(Writes(0, 16));
        }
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
    Some(Writes(1, bytes))
}

/// For an import of a program in C. None of these has a floating argument, or a list of them.
pub fn in_libc(name: &str) -> &'static [Effect] {
    /// The numbers in a `struct tm`.
    const DATE: u64 = 36;
    match name.trim_start_matches("__isoc23_") {
        "atoi" | "atol" | "atoll" | "atof" | "perror" | "fopen" | "fopen64" => &[CString(0)],
        "strtol" | "strtoul" | "strtoll" | "strtoull" | "strtod" | "strtof" | "strtold" => {
            &[CString(0), Writes(1, 8)]
        }
        "strspn" | "strcspn" | "strpbrk" | "strcasecmp" | "strcoll" => &[CString(0), CString(1)],
        "getenv" | "secure_getenv" => &[CString(0), Effect::Environment { changes: false }],
        "setenv" | "unsetenv" => &[CString(0), Effect::Environment { changes: true }],
        "strtok_r" => &[Writes(0, 1), Writes(2, 8)],
        "strsep" | "time" => &[Writes(0, 8)],
        "vsnprintf" | "vsprintf" | "mbstowcs" | "wcstombs" | "wcscpy" => &[Writes(0, 1)],
        "strerror_r" | "__xpg_strerror_r" => &[Writes(1, 1)],
        "rand_r" => &[Writes(0, 4)],
        "erand48" | "nrand48" => &[Writes(0, 6)],
        "gettimeofday" | "timespec_get" => &[Writes(0, 16)],
        "clock_gettime" => &[Writes(1, 16)],
        "nanosleep" | "thrd_sleep" => &[Reads(0, 16)],
        "gmtime_r" | "localtime_r" => &[Reads(0, 8), Writes(1, DATE)],
        "mktime" | "timegm" => &[Writes(0, DATE)],
        "ctime_r" => &[Reads(0, 8), Writes(1, 26)],
        "asctime_r" => &[Reads(0, DATE), Writes(1, 26)],
        "strftime" => &[Reads(3, DATE), Writes(0, 1)],
        "stat" | "stat64" | "lstat" | "lstat64" => &[CString(0), Writes(1, 1)],
        "sem_getvalue" => &[Writes(1, 4)],
        _ => &[],
    }
}

/// For an import of any program. libc does the work, once the call has its place among the uses of files.
pub fn on_files(name: &str) -> &'static [Effect] {
    let name = name.trim_start_matches("__isoc23_").trim_start_matches("__isoc99_");
    match name.trim_end_matches("64") {
        "getc" | "fgetc" | "vfscanf" | "feof" | "ftell" | "ftello" => &[Effect::ReadsFile(0)],
        "getchar" | "vscanf" => &[Effect::ReadsInput],
        "putchar" | "vprintf" => &[Effect::WritesOutput],
        "vfprintf" | "fflush" | "fseek" | "fseeko" | "rewind" => &[Effect::WritesFile(0)],
        "putc" | "fputc" | "ungetc" => &[Effect::WritesFile(1)],
        "pread" => &[Effect::Fills(1), Effect::UsesFiles(Use::Look)],
        "pwrite" => &[Text(1), Effect::UsesFiles(Use::Change)],
        "fstat" => &[Writes(1, 1), Effect::UsesFiles(Use::Look)],
        "ftruncate" => &[Effect::UsesFiles(Use::Change)],
        "lseek" => &[Effect::Seeks],
        _ => &[],
    }
}

/// Gives where the function goes on.
pub extern "C" fn enter(entry: &Entry, arguments: &[u64; 6]) -> u64 {
    let pointer = |index: usize| Address(arguments[index]);
    for &effect in &entry.effects {
        match effect {
            Reads(index, bytes) => touch(pointer(index), bytes, Kind::Read),
            Writes(index, bytes) => touch(pointer(index), bytes, Kind::Write),
            Text(index) => touch(pointer(index), arguments[index + 1], Kind::Read),
            Effect::Fills(index) => touch(pointer(index), arguments[index + 1], Kind::Write),
            CString(index) if pointer(index).is_null() => {}
            CString(index) => {
                touch(pointer(index), pointer(index).string().count_bytes() as u64 + 1, Kind::Read)
            }
            Effect::String(index) => read_string(pointer(index)),
            Stream(index, offset) => use_buffer_of_stream(pointer(index), offset),
            Effect::ReadsFile(index) => streams::use_stream(arguments[index] as *mut _, true),
            Effect::WritesFile(index) => streams::use_stream(arguments[index] as *mut _, false),
            Effect::ReadsInput => streams::use_stream(streams::input(), true),
            Effect::WritesOutput => streams::use_stream(streams::output(), false),
            Effect::StreamState(kind) => use_state_of_stream(pointer(0), kind),
            Effect::Seeks => outside::read_from(u64::from(arguments[0] as u32)),
            Effect::Environment { changes } => outside::use_environment(changes),
            Effect::UsesFiles(usage) => outside::use_files(usage),
        }
    }
    entry.code
}

fn read_string(string: Address) {
    touch(string, size_of::<[u64; 3]>() as u64, Kind::Read);
    // Whatever the order of the fields, the length is the least, and the pointer the greatest.
    let mut fields = string.read::<[u64; 3]>();
    fields.sort_unstable();
    if area_of(fields[2]) != Area::Outside {
        touch(Address(fields[2]), fields[0], Kind::Read);
    }
}

fn use_buffer_of_stream(stream: Address, offset: u64) {
    const OFFSET_OF_BASE: u64 = 24;
    let base = stream.plus(Address(stream.read::<u64>() - OFFSET_OF_BASE).read());
    if let Some(buffer) = unsynchronised_buffer(base) {
        touch(buffer.plus(offset), 8, Kind::Write);
    }
}

fn use_state_of_stream(base: Address, kind: Kind) {
    const STATE: u64 = 32;
    if unsynchronised_buffer(base).is_some() {
        touch(base.plus(STATE), 4, kind);
    }
}

/// Threads may share `cout` and its like, unless `sync_with_stdio` is off. libstdc++'s layout is part of
/// its stable ABI.
fn unsynchronised_buffer(base: Address) -> Option<Address> {
    const BUFFER: u64 = 232;
    let buffer: Address = base.plus(BUFFER).read();
    let name = with_world(|world| world.image.symbols.static_at(buffer.0).map(|it| it.mangled));
    let is_shared = name.is_some_and(|it| it.contains("__gnu_internal") && it.contains("_sync"));
    (!is_shared).then_some(buffer)
}
