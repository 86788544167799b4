//! `memcpy` and the string functions, which count as accesses.

use super::allocator::malloc;
use super::{Hook, Table};
use crate::image::Language;
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;

pub fn table(language: Language) -> Table {
    let mut table = hooks! {
        "__tsan_memset" | "memset" | "__memset_chk" => fill,
        "bzero" | "explicit_bzero" => zero,
        "memcmp" | "bcmp" => compare,
        "memchr" => find_byte,
        "strlen" => length,
        "strnlen" => length_within,
        "strcpy" => copy_string,
        "stpcpy" => copy_string_to_its_end,
        "strncpy" => copy_padded,
        "strcat" => append,
        "strncat" => append_at_most,
        "strcmp" => compare_strings,
        "strncmp" => compare_at_most,
        "strchr" => find_letter,
        "strrchr" => find_last_letter,
        "strstr" => find_string,
        "strdup" => duplicate,
        "strndup" => duplicate_at_most,
    };
    let copies =
        ["__tsan_memcpy", "__tsan_memmove", "memcpy", "memmove", "__memcpy_chk", "__memmove_chk"];
    table.extend(copies.map(|name| (name, Hook::Copy(copy as *const () as u64))));
    // Instrumented Rust calls the others. These come from the compiled std, under locks that we do not see.
    if language == Language::Rust {
        let unchecked = [
            ("memcpy", libc::memmove as *const ()),
            ("memmove", libc::memmove as _),
            ("memset", libc::memset as _),
        ];
        table.extend(unchecked.map(|(name, function)| (name, Hook::Leaf(function as u64))));
    }
    table
}

fn read<'a>(address: Address, bytes: u64) -> &'a [u8] {
    touch(address, bytes, Kind::Read);
    address.bytes(bytes)
}

/// Without its end, and at most so long.
fn string<'a>(address: Address, most: u64) -> &'a [u8] {
    let length = (0..most).find(|&it| address.plus(it).read::<u8>() == 0).unwrap_or(most);
    &read(address, most.min(length + 1))[..length as usize]
}

fn write(address: Address, text: &[u8]) -> Address {
    let length = text.len() as u64;
    touch(address, length + 1, Kind::Write);
    address.write_bytes(text);
    address.plus(length).write(0_u8);
    address
}

extern "C" fn copy(to: Address, from: Address, bytes: u64) -> Address {
    touch(from, bytes, Kind::Read);
    touch(to, bytes, Kind::Write);
    to.copy_from(from, bytes);
    to
}

extern "C" fn fill(to: Address, byte: u8, bytes: u64) -> Address {
    touch(to, bytes, Kind::Write);
    to.fill(byte, bytes);
    to
}

extern "C" fn zero(to: Address, bytes: u64) {
    fill(to, 0, bytes);
}

extern "C" fn compare(one: Address, other: Address, bytes: u64) -> i32 {
    read(one, bytes).cmp(read(other, bytes)) as i32
}

extern "C" fn find_byte(text: Address, byte: u8, most: u64) -> Address {
    let found = (0..most).find(|&it| text.plus(it).read::<u8>() == byte);
    read(text, found.map_or(most, |it| it + 1));
    found.map_or(Address(0), |it| text.plus(it))
}

extern "C" fn length(text: Address) -> u64 {
    length_within(text, u64::MAX)
}

extern "C" fn length_within(text: Address, most: u64) -> u64 {
    string(text, most).len() as u64
}

extern "C" fn copy_string(to: Address, from: Address) -> Address {
    write(to, string(from, u64::MAX))
}

extern "C" fn copy_string_to_its_end(to: Address, from: Address) -> Address {
    copy_string(to, from).plus(length(from))
}

extern "C" fn copy_padded(to: Address, from: Address, bytes: u64) -> Address {
    let text = string(from, bytes).to_vec();
    fill(to, 0, bytes).write_bytes(&text);
    to
}

extern "C" fn append(to: Address, from: Address) -> Address {
    append_at_most(to, from, u64::MAX)
}

extern "C" fn append_at_most(to: Address, from: Address, most: u64) -> Address {
    write(to.plus(length(to)), string(from, most));
    to
}

extern "C" fn compare_strings(one: Address, other: Address) -> i32 {
    compare_at_most(one, other, u64::MAX)
}

extern "C" fn compare_at_most(one: Address, other: Address, most: u64) -> i32 {
    string(one, most).cmp(string(other, most)) as i32
}

extern "C" fn find_letter(text: Address, letter: u8) -> Address {
    find_byte(text, letter, length(text) + 1)
}

extern "C" fn find_last_letter(text: Address, letter: u8) -> Address {
    read(text, length(text) + 1)
        .iter()
        .rposition(|&it| it == letter)
        .map_or(Address(0), |it| text.plus(it as u64))
}

extern "C" fn find_string(text: Address, wanted: Address) -> Address {
    let (all, wanted) = (string(text, u64::MAX), string(wanted, u64::MAX));
    (0..=all.len())
        .find(|&it| all[it..].starts_with(wanted))
        .map_or(Address(0), |it| text.plus(it as u64))
}

extern "C" fn duplicate(text: Address) -> Address {
    duplicate_at_most(text, u64::MAX)
}

extern "C" fn duplicate_at_most(text: Address, most: u64) -> Address {
    owned(string(text, most))
}

/// A copy on the guest's heap.
pub fn owned(text: &[u8]) -> Address {
    write(malloc(text.len() as u64 + 1), text)
}
