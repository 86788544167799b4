//! The start and the end of the guest's process, and what it may ask about that.

use super::allocator::malloc;
use super::strings::owned;
use super::{Table, failing, succeed};
use crate::call::Call;
use crate::fault::{self, Fault};
use crate::image::{IMAGE_BASE, Language};
use crate::memory::layout::Address;
use crate::world::with_world;
use riffle_base::phrase::phrase;
use riffle_check::primitives::Caller;
use riffle_check::program::Op;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Programs size their pools by it.
const CORES: i64 = 2;
const PROCESS_ID: i64 = 4_242;

pub fn table() -> Table {
    hooks! {
        "riffle_arguments" => arguments,
        "_exit" | "_Exit" | "quick_exit" => exit,
        "abort" | "__stack_chk_fail" => abort,
        "raise" => raise,
        "__assert_fail" => fail_assertion,
        "system" => system,
        "riffle_nothing" | "__cxa_at_quick_exit" | "__cxa_finalize" => succeed,
        // No signal is ever delivered.
        "signal" | "__sysv_signal" | "sigaction" | "sigprocmask" | "pthread_sigmask" | "sigaltstack" | "prctl" => succeed,
        "sched_getcpu" => succeed,
        "riffle_yes" => yes,
        "riffle_is_main_void" => is_main_void,
        "setenv" => set_variable,
        "unsetenv" => unset_variable,
        "setlocale" => set_locale,
        "getpid" | "getppid" => process_id,
        "sysconf" => configuration,
        "getauxval" => auxiliary_value,
        "get_nprocs" | "get_nprocs_conf" => cores,
        "sched_getaffinity" | "pthread_getaffinity_np" => affinity,
        "dlsym" => look_up,
        "_dl_find_object" => find_object,
        "riffle_describe_image" => describe_image,
    }
}

extern "C" fn arguments(count: Address) -> Address {
    let arguments = with_world(|world| world.invocation.arguments.clone());
    count.write(arguments.len() as i32);
    let list = malloc(8 * (arguments.len() as u64 + 1));
    for (offset, argument) in (0..).step_by(8).zip(arguments) {
        list.plus(offset).write(owned(argument.as_bytes()));
    }
    list
}

pub extern "C" fn exit(status: i32) -> ! {
    // The frame of C's `main` is still there for as long as the process is.
    with_world(|world| world.thread().keeps_its_stack = world.image.language == Language::C);
    let call = Call::new();
    if status as u8 != 0 {
        fault::fail_by(phrase!("exits with status {status}", status = status.to_string()));
    }
    with_world(|world| world.thread().keeps_its_stack = true);
    call.ask(Op::Exit);
    unreachable!("a thread that has ended is not resumed")
}

extern "C" fn abort() -> ! {
    match with_world(|world| world.thread().life.message.take()) {
        Some(message) => {
            fault::fail(Fault::Message(format!("{message}, and then the program aborts")))
        }
        None => fault::fail_by(phrase!("aborts")),
    }
}

extern "C" fn raise(signal: i32) -> ! {
    match signal {
        libc::SIGABRT | libc::SIGSEGV | libc::SIGKILL | libc::SIGTRAP => abort(),
        _ => fault::refuse("it calls raise, and riffle does not model signals"),
    }
}

extern "C" fn fail_assertion(condition: Address) -> ! {
    fault::fail_by(phrase!(
        "fails the assertion {condition}",
        condition = condition.string().to_string_lossy().into_owned()
    ))
}

extern "C" fn system(command: Address) -> i32 {
    if !command.is_null()
        && !command
            .string()
            .to_string_lossy()
            .split(['|', '&', ';'])
            .all(|it| ["", "clear", "cls", "pause", "PAUSE"].contains(&it.trim()))
    {
        fault::refuse("it calls system, which starts a process");
    }
    0
}

extern "C" fn is_main_void() -> bool {
    with_world(|world| world.image.language == Language::C && world.names().is_main_void())
}

/// `None` unsets it. The next run finds it as it was.
fn change_variable(name: Address, value: Option<Address>) -> i64 {
    let text = |it: Address| OsStr::from_bytes(it.string().to_bytes());
    if text(name).is_empty() || text(name).as_bytes().contains(&b'=') {
        return failing(libc::EINVAL);
    }
    super::note_change();
    with_world(|world| {
        world.changed_variables.push((text(name).to_owned(), std::env::var_os(text(name))))
    });
    put_variable(text(name), value.map(text));
    0
}

pub fn put_variable(name: &OsStr, value: Option<&OsStr>) {
    // SAFETY: the process has one real thread.
    unsafe { value.map_or_else(|| std::env::remove_var(name), |it| std::env::set_var(name, it)) }
}

extern "C" fn set_variable(name: Address, value: Address, replaces: i32) -> i64 {
    let is_kept =
        replaces == 0 && std::env::var_os(OsStr::from_bytes(name.string().to_bytes())).is_some();
    if is_kept { 0 } else { change_variable(name, Some(value)) }
}

extern "C" fn unset_variable(name: Address) -> i64 {
    change_variable(name, None)
}

extern "C" fn yes() -> u64 {
    1
}

extern "C" fn set_locale() -> *const libc::c_char {
    c"C".as_ptr()
}

pub extern "C" fn process_id() -> i64 {
    PROCESS_ID
}

extern "C" fn cores() -> i64 {
    CORES
}

extern "C" fn configuration(name: i32) -> i64 {
    match name {
        libc::_SC_NPROCESSORS_CONF | libc::_SC_NPROCESSORS_ONLN => CORES,
        // SAFETY: it takes any number.
        _ => unsafe { libc::sysconf(name) },
    }
}

extern "C" fn auxiliary_value(kind: u64) -> u64 {
    match kind {
        // Through the kernel's shared object, the guest would read the real clock.
        libc::AT_SYSINFO_EHDR => 0,
        // SAFETY: it takes any number.
        _ => unsafe { libc::getauxval(kind) },
    }
}

pub extern "C" fn affinity(_process: u64, bytes: u64, set: Address) -> i64 {
    if bytes == 0 {
        return failing(libc::EINVAL);
    }
    set.fill(0, bytes);
    set.write((1_u8 << CORES) - 1);
    0
}

extern "C" fn look_up(_library: u64, name: Address) -> u64 {
    with_world(|world| world.image.thunks.find(&name.string().to_string_lossy())).unwrap_or(0)
}

/// Fills glibc's `struct dl_find_object`, for the guest's unwinder.
extern "C" fn find_object(address: u64, result: Address) -> i32 {
    let image = with_world(|world| world.image);
    result.write([
        0,
        image.extent.start,
        image.extent.end,
        0,
        image.segment(object::elf::PT_GNU_EH_FRAME),
    ]);
    if image.extent.contains(&address) { 0 } else { -1 }
}

/// Fills the start of a `struct dl_phdr_info`, for an older unwinder.
extern "C" fn describe_image(result: Address) {
    let headers = with_world(|world| world.image.elf.elf_program_headers());
    result.write([IMAGE_BASE, c"".as_ptr() as u64, headers.as_ptr() as u64, headers.len() as u64]);
}
