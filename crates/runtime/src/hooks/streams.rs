//! The streams of stdio. `library.c` has the functions that take a format.

use super::allocator::{free, malloc};
use super::outside::{self, Use};
use super::{Table, files, note_change};
use crate::call::Call;
use crate::fault;
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use libc::{FILE, c_int};
use riffle_check::primitives::{Caller, Topic, mutex};
use riffle_check::program::{Detail, Variable};

/// Until a program calls `flockfile`, no thread can be found inside the lock of a stream.
const FILE_LOCKS: Detail = Topic::Own.of(10);
const LOCK_BYTES: u64 = 4;

unsafe extern "C" {
    fn __fpending(stream: *mut FILE) -> usize;
}

pub fn table() -> Table {
    hooks! {
        "fopen" | "fopen64" => open,
        "fdopen" => open_descriptor,
        "fclose" => close,
        "fileno" => descriptor_of,
        "setvbuf" => set_buffering,
        "setbuf" | "setbuffer" => set_buffer,
        "setlinebuf" => buffer_lines,
        "flockfile" => lock,
        "funlockfile" => unlock,
        "puts" => put_line,
        "fputs" => put_string,
        "fwrite" => write,
        "fgets" => get_line,
        "fread" => read,
    }
}

pub fn input() -> *mut FILE {
    // SAFETY: the process has one real thread.
    unsafe { files::stdin }
}

pub fn output() -> *mut FILE {
    // SAFETY: the process has one real thread.
    unsafe { files::stdout }
}

fn is_open_file(stream: *mut FILE) -> bool {
    with_world(|world| world.files.streams.contains(&stream))
}

fn block_of(stream: *mut FILE) -> Option<Address> {
    with_world(|world| world.files.stream_blocks.get(&stream).copied())
}

extern "C" fn open(path: Address, mode: Address) -> *mut FILE {
    let usage = match mode.string().to_bytes() {
        [b'w' | b'a', rest @ ..] if !rest.contains(&b'x') => Use::Change,
        [b'r', rest @ ..] if !rest.contains(&b'+') => Use::Look,
        _ => Use::LookAndChange,
    };
    let path = files::real(libc::AT_FDCWD, path, usage);
    if files::is_random(&path) {
        fault::refuse("it reads random bytes through a FILE, which riffle does not model");
    }
    // SAFETY: both are C strings.
    adopt(unsafe { libc::fopen(path.as_ptr(), mode.string().as_ptr()) })
}

extern "C" fn open_descriptor(descriptor: c_int, mode: Address) -> *mut FILE {
    let opened = with_world(|world| world.files.descriptors.get(&descriptor).copied());
    if opened != Some(files::Opened::File) {
        fault::refuse("it calls fdopen for what is not a file, which riffle does not model");
    }
    // SAFETY: the descriptor is the guest's, and the mode is a C string.
    let stream = unsafe { libc::fdopen(descriptor, mode.string().as_ptr()) };
    if !stream.is_null() {
        with_world(|world| world.files.descriptors.remove(&descriptor));
    }
    adopt(stream)
}

fn adopt(stream: *mut FILE) -> *mut FILE {
    if !stream.is_null() {
        let block = malloc(LOCK_BYTES);
        with_world(|world| {
            world.files.streams.push(stream);
            world.files.stream_blocks.insert(stream, block);
        });
    }
    stream
}

extern "C" fn close(stream: *mut FILE) -> c_int {
    // SAFETY: the stream is open.
    if is_open_file(stream) && unsafe { __fpending(stream) } > 0 {
        outside::use_files(Use::Change);
    }
    let Some(block) = block_of(stream) else { return 0 };
    // This ends the run if the stream has been closed already.
    free(block);
    outside::note_closed(stream as u64);
    with_world(|world| world.files.streams.retain(|&it| it != stream));
    // SAFETY: the stream is open, and is closed only once.
    unsafe { libc::fclose(stream) }
}

/// Checks a use of the stream, and gives it its place unless nobody could tell that.
pub fn use_stream(stream: *mut FILE, reads: bool) {
    if with_world(|world| world.tables.details.contains(&FILE_LOCKS)) {
        lock(stream);
        unlock(stream);
    }
    let block = block_of(stream);
    if block.is_some() || stream == input() && with_world(|world| world.files.has_input) {
        if reads { outside::read_from(stream as u64) } else { outside::use_files(Use::Change) }
    }
    // Last, since another thread may have closed it in the meantime.
    block.into_iter().for_each(|it| touch(it, 1, Kind::Read));
}

fn lock_of(call: Call, stream: *mut FILE) -> Variable {
    let name = if stream == input() { "lock_of_stdin" } else { "lock_of_stdout" };
    let standard = || with_world(|world| world.image.symbols.address_of_static(name)).map(Address);
    call.variable(block_of(stream).or_else(standard).expect("library.c has both"), LOCK_BYTES)
}

extern "C" fn lock(stream: *mut FILE) {
    let call = Call::new();
    call.need(FILE_LOCKS);
    let holder = with_world(|world| world.files.stream_holders.get(&stream).map(|it| it.0));
    if holder != Some(call.thread()) {
        mutex::lock(call, lock_of(call, stream));
    }
    with_world(|world| {
        world.files.stream_holders.entry(stream).or_insert((call.thread(), 0)).1 += 1
    });
}

extern "C" fn unlock(stream: *mut FILE) {
    let call = Call::new();
    let is_last = with_world(|world| {
        let holders = &mut world.files.stream_holders;
        let (_, times) = holders.get_mut(&stream).filter(|it| it.0 == call.thread())?;
        *times -= 1;
        (*times == 0).then(|| holders.remove(&stream))
    });
    if is_last.is_some() {
        mutex::unlock(call, lock_of(call, stream));
    }
}

extern "C" fn descriptor_of(stream: *mut FILE) -> c_int {
    block_of(stream).into_iter().for_each(|it| touch(it, 1, Kind::Read));
    // SAFETY: the pointer is the guest's own, as for `Address`.
    if stream == output() { 1 } else { unsafe { libc::fileno(stream) } }
}

/// The standard streams stay as they are, and libc keeps a buffer of its own.
extern "C" fn set_buffering(stream: *mut FILE, _buffer: Address, mode: c_int) -> c_int {
    if !is_open_file(stream) {
        return 0;
    }
    // SAFETY: the stream is open.
    unsafe { libc::setvbuf(stream, std::ptr::null_mut(), mode, 0) }
}

extern "C" fn set_buffer(stream: *mut FILE, buffer: Address) {
    set_buffering(stream, buffer, if buffer.is_null() { libc::_IONBF } else { libc::_IOFBF });
}

extern "C" fn buffer_lines(stream: *mut FILE) {
    set_buffering(stream, Address(0), libc::_IOLBF);
}

fn touch_string(text: Address, kind: Kind) -> *const libc::c_char {
    note_change();
    touch(text, text.string().count_bytes() as u64 + 1, kind);
    text.string().as_ptr()
}

extern "C" fn put_line(text: Address) -> c_int {
    let text = touch_string(text, Kind::Read);
    use_stream(output(), false);
    // SAFETY: it is a C string.
    unsafe { libc::puts(text) }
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
