//! Reading and writing, and the pipes, event counters and epoll sets by which threads wake each other.
//!
//! Those *links* are the kernel's own, but never block. Each use of one follows an update of one word,
//! so the kernel sees the uses in the same order in every replay.

use super::files::{self, Opened};
use super::outside::{self, Use};
use super::{Table, errno, failing, random, timers};
use crate::call::Call;
use crate::fault;
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use libc::c_int;
use riffle_check::primitives::condvar::{Queue, Woken};
use riffle_check::primitives::{Caller, Part, time};
use riffle_check::program::Wording;
use std::sync::atomic::Ordering::AcqRel;
use std::time::Duration;

const ORDER: Part = Part::Own(2 << 32);
const WAITERS: Part = Part::Own(3 << 32);

pub fn table() -> Table {
    hooks! {
        "read" | "recv" => read,
        "write" | "send" => write,
        "readv" => read_parts,
        "writev" => write_parts,
        "close" => close,
        "fcntl" | "fcntl64" => control,
        "ioctl" => control_device,
        "isatty" => super::succeed,
        "tcgetattr" | "tcsetattr" | "tcflush" => no_terminal,
        "eventfd" => eventfd,
        "pipe" => pipe,
        "pipe2" => pipe_with_flags,
        "socketpair" => socket_pair,
        "epoll_create" | "epoll_create1" => create_epoll,
        "epoll_ctl" => change_epoll,
        "epoll_wait" => wait_for_epoll,
        "poll" => poll,
    }
}

fn opened(descriptor: c_int) -> Option<Opened> {
    super::note_change();
    with_world(|world| world.files.descriptors.get(&descriptor).copied())
}

fn add_link(descriptor: c_int, blocks: bool) -> i64 {
    if descriptor >= 0 {
        with_world(|world| world.files.descriptors.insert(descriptor, Opened::Link { blocks }));
    }
    descriptor.into()
}

pub fn in_order<T>(call: Call, system_call: impl FnOnce() -> T) -> T {
    call.add(call.part(None, ORDER), 0, AcqRel, Wording::SILENT);
    system_call()
}

pub fn wake_waiters(call: Call) {
    let error = errno();
    Queue::futex(call.part(None, WAITERS).object).notify(call, u32::MAX);
    super::set_errno(error);
}

/// Makes `attempt` until it no longer `must_wait`, or the time is up.
fn retry(
    limit: Option<Duration>,
    attempt: impl Fn() -> i64,
    must_wait: impl Fn(i64) -> bool,
) -> i64 {
    let call = Call::new();
    if limit == Some(Duration::ZERO) {
        timers::fire(call);
        return in_order(call, attempt);
    }
    let queue = Queue::futex(call.part(None, WAITERS).object);
    let deadline = limit.and_then(|it| time::deadline_after(call, it));
    let (mut result, mut is_over) = (0, false);
    while !is_over {
        let next_timer = timers::fire(call);
        let until = [deadline, next_timer].into_iter().flatten().min();
        let woken = queue.wait_without_spurious_wakes(call, until, || {
            // Another thread may have set a timer just now.
            let is_up_to_date = timers::fire(call) == next_timer;
            result = in_order(call, &attempt);
            is_over = !must_wait(result);
            !is_over && is_up_to_date
        });
        is_over |= woken == Woken::ByTheTime && next_timer != until;
    }
    result
}

fn transfer(descriptor: c_int, system_call: impl Fn() -> i64) -> i64 {
    let Some(Opened::Link { blocks }) = opened(descriptor) else { return system_call() };
    let result = retry((!blocks).then_some(Duration::ZERO), system_call, |it| {
        it < 0 && errno() == libc::EAGAIN
    });
    if result > 0 {
        wake_waiters(Call::new());
    }
    result
}

/// Links have an order of their own.
fn use_file(descriptor: c_int, usage: fn(u64)) {
    if !with_world(|world| world.files.is_open(descriptor)) {
        // It might have come before another thread's `close`.
        outside::use_files(Use::LookAndChange);
    } else if !matches!(opened(descriptor), Some(Opened::Link { .. })) {
        usage(descriptor as u64);
    }
}

pub extern "C" fn read(descriptor: c_int, buffer: Address, bytes: u64) -> i64 {
    if opened(descriptor) == Some(Opened::Random) {
        return random::fill(buffer, bytes) as i64;
    }
    if descriptor != 0 {
        use_file(descriptor, outside::read_from);
    } else if with_world(|world| world.files.has_input) {
        outside::read_from(0);
    }
    // SAFETY: the pointer is the guest's own, as for `Address`.
    let result = transfer(descriptor, || unsafe {
        libc::read(descriptor, buffer.0 as *mut _, bytes as usize)
    } as i64);
    touch(buffer, result.max(0) as u64, Kind::Write);
    result
}

pub extern "C" fn write(descriptor: c_int, buffer: Address, bytes: u64) -> i64 {
    touch(buffer, bytes, Kind::Read);
    if matches!(descriptor, 1 | 2) {
        files::print(buffer.bytes(bytes));
        return bytes as i64;
    }
    use_file(descriptor, outside::write_to);
    if !with_world(|world| world.files.is_open(descriptor)) {
        return failing(libc::EBADF);
    }
    // SAFETY: the pointer is the guest's own, as for `Address`.
    transfer(
        descriptor,
        || unsafe { libc::write(descriptor, buffer.0 as *const _, bytes as usize) } as i64,
    )
}

/// The start and the length of each `iovec`.
fn parts_at(parts: Address, count: c_int) -> impl Iterator<Item = [u64; 2]> {
    (0..count as u64).map(move |index| parts.plus(16 * index).read())
}

/// A read may be short, so one part is enough.
extern "C" fn read_parts(descriptor: c_int, parts: Address, count: c_int) -> i64 {
    let first = parts_at(parts, count).find(|it| it[1] > 0);
    first.map_or(0, |[start, bytes]| read(descriptor, Address(start), bytes))
}

extern "C" fn write_parts(descriptor: c_int, parts: Address, count: c_int) -> i64 {
    let all: Vec<u8> = parts_at(parts, count)
        .inspect(|&[start, bytes]| touch(Address(start), bytes, Kind::Read))
        .flat_map(|[start, bytes]| Address(start).bytes(bytes))
        .copied()
        .collect();
    write(descriptor, Address(all.as_ptr() as u64), all.len() as u64)
}

pub extern "C" fn close(descriptor: c_int) -> i64 {
    if opened(descriptor) == Some(Opened::File) {
        outside::close(descriptor as u64);
    }
    // SAFETY: it is called only on a descriptor of the guest's.
    let close = || unsafe { libc::close(descriptor) }.into();
    match with_world(|world| world.files.descriptors.remove(&descriptor)) {
        None => 0,
        Some(Opened::Link { .. }) => {
            let call = Call::new();
            let result = in_order(call, || {
                with_world(|world| world.files.timers.remove(&descriptor));
                close()
            });
            wake_waiters(call);
            result
        }
        Some(_) => close(),
    }
}

pub extern "C" fn control(descriptor: c_int, command: c_int, argument: u64) -> i64 {
    // SAFETY: each command below takes a number.
    let real = || unsafe { libc::fcntl(descriptor, command, argument) };
    match (command, opened(descriptor)) {
        (libc::F_DUPFD | libc::F_DUPFD_CLOEXEC, Some(kind)) => {
            let copy = real();
            [descriptor, copy].into_iter().for_each(|it| outside::note_duplicate(it as u64));
            with_world(|world| world.files.descriptors.extend((copy >= 0).then_some((copy, kind))));
            copy.into()
        }
        (libc::F_SETFL, Some(Opened::Link { .. })) => {
            add_link(descriptor, argument as c_int & libc::O_NONBLOCK == 0).min(0)
        }
        (libc::F_GETFL, Some(Opened::Link { blocks: true })) => (real() & !libc::O_NONBLOCK).into(),
        (libc::F_GETFD | libc::F_GETFL, _) => real().into(),
        (libc::F_SETFD | libc::F_SETFL, _) => 0,
        _ => fault::refuse(&format!(
            "it calls fcntl with command {command}, which riffle does not model"
        )),
    }
}

pub extern "C" fn control_device(descriptor: c_int, request: u64, argument: Address) -> i64 {
    match opened(descriptor) {
        Some(Opened::Link { .. }) if request == libc::FIONBIO => {
            add_link(descriptor, argument.read::<c_int>() == 0).min(0)
        }
        _ => failing(libc::ENOTTY),
    }
}

extern "C" fn no_terminal() -> i64 {
    failing(libc::ENOTTY)
}

pub extern "C" fn eventfd(value: u32, flags: c_int) -> i64 {
    // SAFETY: it takes any numbers.
    add_link(
        unsafe { libc::eventfd(value, flags | libc::EFD_NONBLOCK) },
        flags & libc::EFD_NONBLOCK == 0,
    )
}

fn add_pair(result: Address, blocks: bool, make: impl FnOnce(*mut c_int) -> c_int) -> c_int {
    let mut pair = [-1; 2];
    let status = make(pair.as_mut_ptr());
    result.write(pair.map(|it| add_link(it, blocks) as c_int));
    status
}

extern "C" fn pipe(result: Address) -> c_int {
    pipe_with_flags(result, 0)
}

pub extern "C" fn pipe_with_flags(result: Address, flags: c_int) -> c_int {
    // SAFETY: the pointer is to two descriptors.
    add_pair(result, flags & libc::O_NONBLOCK == 0, |pair| unsafe {
        libc::pipe2(pair, flags | libc::O_NONBLOCK)
    })
}

extern "C" fn socket_pair(domain: c_int, kind: c_int, protocol: c_int, result: Address) -> c_int {
    // SAFETY: the pointer is to two descriptors.
    add_pair(result, kind & libc::SOCK_NONBLOCK == 0, |pair| unsafe {
        libc::socketpair(domain, kind | libc::SOCK_NONBLOCK, protocol, pair)
    })
}

pub extern "C" fn create_epoll() -> i64 {
    // SAFETY: it takes a number.
    add_link(unsafe { libc::epoll_create1(0) }, false)
}

pub extern "C" fn change_epoll(
    epoll: c_int,
    operation: c_int,
    descriptor: c_int,
    event: *mut libc::epoll_event,
) -> i64 {
    let call = Call::new();
    // SAFETY: the pointer is the guest's own, as for `Address`.
    let result =
        in_order(call, || unsafe { libc::epoll_ctl(epoll, operation, descriptor, event) }.into());
    wake_waiters(call);
    result
}

fn limit_of(millis: c_int) -> Option<Duration> {
    millis.try_into().ok().map(Duration::from_millis)
}

pub extern "C" fn wait_for_epoll(
    epoll: c_int,
    events: *mut libc::epoll_event,
    most: c_int,
    millis: c_int,
) -> i64 {
    super::note_change();
    // SAFETY: the pointer is the guest's own, as for `Address`.
    retry(
        limit_of(millis),
        || unsafe { libc::epoll_wait(epoll, events, most, 0) }.into(),
        |it| it == 0,
    )
}

extern "C" fn poll(descriptors: *mut libc::pollfd, count: u64, millis: c_int) -> i64 {
    super::note_change();
    // SAFETY: the pointer is the guest's own, as for `Address`.
    retry(limit_of(millis), || unsafe { libc::poll(descriptors, count, 0) }.into(), |it| it == 0)
}
