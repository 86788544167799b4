//! System calls by number: through `syscall`, or by an instruction that has been trapped.

use super::{Table, atomics, clock, counts, descriptors, errno, failing, files, futex};
use super::{process, random, threads, timers};
use crate::fault;
use crate::image::Trap;
use crate::memory::layout::Address;
use crate::world::with_world;

pub fn table() -> Table {
    hooks! {
        "syscall" => syscall,
        "riffle_emulate" => emulate,
    }
}

extern "C" fn syscall(
    number: i64,
    first: u64,
    second: u64,
    third: u64,
    fourth: u64,
    fifth: u64,
) -> i64 {
    let descriptor = first as i32;
    match number {
        libc::SYS_futex => {
            futex::futex(Address(first), second as i32, third as u32, Address(fourth))
        }
        libc::SYS_getrandom => random::fill(Address(first), second) as i64,
        libc::SYS_gettid => threads::own_handle() as i64,
        libc::SYS_getpid | libc::SYS_getppid => process::process_id(),
        libc::SYS_sched_yield => threads::give_way().into(),
        // Unlike libc's function, it gives the size of the set.
        libc::SYS_sched_getaffinity => match process::affinity(first, second, Address(third)) {
            0 => second as i64,
            failure => failure,
        },
        libc::SYS_clock_gettime => clock::get_time(first as i32, Address(second)).into(),
        libc::SYS_nanosleep => clock::sleep_for(Address(first)),
        libc::SYS_open => {
            files::open_at(libc::AT_FDCWD, Address(first), second as i32, third as u32).into()
        }
        libc::SYS_openat => {
            files::open_at(descriptor, Address(second), third as i32, fourth as u32).into()
        }
        libc::SYS_unlinkat => files::remove_at(descriptor, Address(second)).into(),
        libc::SYS_statx => {
            files::statx(descriptor, Address(second), third as i32, fourth as u32, Address(fifth))
        }
        libc::SYS_renameat => {
            files::rename_at(descriptor, Address(second), third as i32, Address(fourth)).into()
        }
        libc::SYS_read => descriptors::read(descriptor, Address(second), third),
        libc::SYS_write => descriptors::write(descriptor, Address(second), third),
        libc::SYS_close => descriptors::close(descriptor),
        libc::SYS_fcntl => descriptors::control(descriptor, second as i32, third),
        libc::SYS_ioctl => descriptors::control_device(descriptor, second, Address(third)),
        libc::SYS_eventfd2 => descriptors::eventfd(first as u32, second as i32),
        libc::SYS_pipe2 => descriptors::pipe_with_flags(Address(first), second as i32).into(),
        libc::SYS_epoll_create1 => descriptors::create_epoll(),
        libc::SYS_epoll_ctl => {
            descriptors::change_epoll(descriptor, second as i32, third as i32, fourth as *mut _)
        }
        libc::SYS_epoll_wait | libc::SYS_epoll_pwait => {
            descriptors::wait_for_epoll(descriptor, second as *mut _, third as i32, fourth as i32)
        }
        libc::SYS_timerfd_create => timers::create(descriptor, second as i32),
        libc::SYS_timerfd_settime => {
            timers::set(descriptor, second as i32, Address(third), Address(fourth))
        }
        // Callers do without these.
        libc::SYS_membarrier
        | libc::SYS_copy_file_range
        | libc::SYS_getcpu
        | libc::SYS_pidfd_open => failing(libc::ENOSYS),
        libc::SYS_socket => {
            fault::refuse("it makes the system call socket, which uses the network")
        }
        _ => fault::refuse(&format!("it makes system call {number}, which riffle does not model")),
    }
}

/// What `riffle_stand_in_for_a_trap` has saved below its frame pointer.
#[derive(Clone, Copy)]
#[repr(C)]
struct Saved {
    r11: u64,
    r10: u64,
    r9: u64,
    r8: u64,
    rdi: u64,
    rsi: u64,
    rdx: u64,
    rcx: u64,
    rax: i64,
    flags: u64,
}

extern "C" fn emulate(frame: Address) {
    const SEQ_CST: u32 = 5;
    match with_world(|world| world.image.traps[&frame.plus(8).read()]) {
        Trap::SystemCall => {}
        Trap::Release { .. } => {
            return counts::order_a_compiled_release(with_world(|world| {
                world.thread().trapped_count
            }));
        }
        _ => return atomics::fence(SEQ_CST),
    }
    let place = Address(frame.0 - size_of::<Saved>() as u64);
    let saved: Saved = place.read();
    let result = syscall(saved.rax, saved.rdi, saved.rsi, saved.rdx, saved.r10, saved.r8);
    place.write(Saved { rax: if result == -1 { -i64::from(errno()) } else { result }, ..saved });
}
