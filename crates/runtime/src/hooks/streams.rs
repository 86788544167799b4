//! The functions of stdio that use a buffer of the guest's. `library.c` has those with a format.

use super::files::use_stream;
use super::{Table, note_change};
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use libc::{FILE, c_int};

pub fn table() -> Table {
    hooks! {
        "puts" => put_line,
        "fputs" => put_string,
        "fwrite" => write,
        "fgets" => get_line,
        "fread" => read,
    }
}

fn touch_string(text: Address, kind: Kind) -> *const libc::c_char {
    note_change();
    touch(text, text.string().count_bytes() as u64 + 1, kind);
    text.string().as_ptr()
}

extern "C" fn put_line(text: Address) -> c_int {
    // SAFETY: it is a C string.
    unsafe { libc::puts(touch_string(text, Kind::Read)) }
}

extern "C" fn put_string(text: Address, stream: *mut FILE) -> c_int {
    let text = touch_string(text, Kind::Read);
    use_stream(stream, false);
    // SAFETY: the stream is the guest's own, as for `Address`.
    unsafe { libc::fputs(text, stream) }
}

extern "C" fn write(buffer: Address, size: usize, count: usize, stream: *mut FILE) -> usize {
    note_change();
    touch(buffer, size.saturating_mul(count) as u64, Kind::Read);
    use_stream(stream, false);
    // SAFETY: the pointers are the guest's own, as for `Address`.
    unsafe { libc::fwrite(buffer.0 as *const _, size, count, stream) }
}

extern "C" fn get_line(buffer: Address, room: c_int, stream: *mut FILE) -> *const libc::c_char {
    use_stream(stream, true);
    // SAFETY: the pointers are the guest's own, as for `Address`.
    let line = unsafe { libc::fgets(buffer.0 as *mut _, room, stream) };
    if line.is_null() { line } else { touch_string(buffer, Kind::Write) }
}

extern "C" fn read(buffer: Address, size: usize, count: usize, stream: *mut FILE) -> usize {
    note_change();
    use_stream(stream, true);
    // SAFETY: the pointers are the guest's own, as for `Address`.
    let filled = unsafe { libc::fread(buffer.0 as *mut _, size, count, stream) };
    touch(buffer, (filled * size) as u64, Kind::Write);
    filled
}
