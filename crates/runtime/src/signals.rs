//! Turns a crash of the guest into a fault, and ends a step that never comes to an operation.

use crate::fault::{self, Fault};
use crate::hooks::threads;
use crate::image::Trap;
use crate::machine;
use crate::memory::layout::{self, Area, area_of};
use crate::memory::stacks;
use crate::world::{World, with_world};
use libc::{REG_RBP, REG_RDI, REG_RIP, REG_RSI, REG_RSP, c_int, siginfo_t, ucontext_t};
use riffle_base::phrase::phrase;
use std::sync::Mutex;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(20);
/// After that, the thread's accesses to its own stack are looked at too.
const PATIENCE_ON_A_PRIVATE_STACK: Duration = Duration::from_millis(200);
const SIGNAL_STACK_BYTES: usize = 256 << 10;
/// Stand for signals in `on_fault`.
const NEVER_ENDS: u64 = 100;
const TAKES_TOO_LONG: u64 = 101;
const IDLES: u64 = 102;

/// What the ticks have seen of the present step.
struct Watch {
    resumptions: u64,
    ticks: u32,
    /// Hashes of the guest's state.
    states: [u64; 16],
}

static WATCH: Mutex<Watch> = Mutex::new(Watch { resumptions: 0, ticks: 0, states: [0; 16] });

/// A forked process must call it again, since it inherits no timer.
pub fn install(has_watchdog: bool) {
    let stack = vec![0_u8; SIGNAL_STACK_BYTES].leak();
    let interval = libc::timeval {
        tv_sec: 0,
        tv_usec: if has_watchdog { TICK.as_micros() as i64 } else { 0 },
    };
    // SAFETY: the stack is never freed, all zeros is a valid `sigaction`, and the handler has the signature
    // that `SA_SIGINFO` calls for.
    unsafe {
        libc::sigaltstack(
            &libc::stack_t { ss_sp: stack.as_mut_ptr().cast(), ss_flags: 0, ss_size: stack.len() },
            std::ptr::null_mut(),
        );
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = machine::enter_signal as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigfillset(&mut action.sa_mask);
        for signal in [
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGILL,
            libc::SIGTRAP,
            libc::SIGVTALRM,
        ] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
        libc::setitimer(
            libc::ITIMER_VIRTUAL,
            &libc::itimerval { it_interval: interval, it_value: interval },
            std::ptr::null_mut(),
        );
    }
}

/// True if the interrupted code has been given up.
pub extern "C" fn on_signal(signal: c_int, info: &siginfo_t, interrupted: &mut ucontext_t) -> bool {
    let registers = &mut interrupted.uc_mcontext.gregs;
    let [code, stack, frame] = [REG_RIP, REG_RSP, REG_RBP].map(|it| registers[it as usize] as u64);
    let is_in_guest = matches!(area_of(stack), Area::Stack(_));
    let cause = match signal {
        libc::SIGTRAP if machine::is_running() && divert(registers) => return false,
        libc::SIGTRAP if with_world(|world| world.image.traps.get(&code)) == Some(&Trap::Idle) => {
            IDLES
        }
        libc::SIGVTALRM if !machine::is_running() => return false,
        libc::SIGVTALRM => {
            match tick(&registers[..=REG_RIP as usize], stack, area_of(code) == Area::Image) {
                Some(cause) => cause,
                None => return false,
            }
        }
        _ if machine::is_running() => signal as u64,
        _ => {
            // SAFETY: the default action is always valid. The instruction then faults again.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
            return false;
        }
    };
    // SAFETY: the system passes an address with each signal for which it is used.
    let address = unsafe { info.si_addr() } as i64;
    let top = with_world(|world| {
        let lowest = layout::stack_of(world.running).start;
        let context = &mut world.thread().context;
        if is_in_guest {
            // As if the instruction had called out of the guest.
            (context.stack_pointer, context.registers[0]) = ((stack - 8).max(lowest), frame);
            layout::Address(context.stack_pointer).write(code + u64::from(cause != IDLES));
        }
        context.top_of_host_stack
    });
    for (register, value) in [
        (REG_RIP, on_fault as *const () as i64),
        (REG_RSP, top as i64 - 8),
        (REG_RDI, cause as i64),
        (REG_RSI, address),
    ] {
        registers[register as usize] = value;
    }
    true
}

/// If the instruction at the breakpoint is modelled, has the guest call its stand-in from there.
fn divert(registers: &mut [i64]) -> bool {
    const RED_ZONE_BYTES: u64 = 128;
    let [code, stack] = [REG_RIP, REG_RSP].map(|it| registers[it as usize] as u64);
    let (image, me) = with_world(|world| (world.image, world.running));
    let is_modelled = match image.traps.get(&code) {
        Some(Trap::Fence | Trap::SystemCall) => true,
        Some(&Trap::Release { base, offset }) => {
            let count = (registers[base as usize] as u64).wrapping_add(offset);
            with_world(|world| world.thread().trapped_count = count);
            true
        }
        Some(&Trap::FenceIfOnTheStack(register)) => {
            area_of(registers[register as usize] as u64) == Area::Stack(me)
        }
        _ => false,
    };
    if is_modelled {
        let return_slot = layout::Address(stack - RED_ZONE_BYTES - 8);
        return_slot.write(code);
        (registers[REG_RIP as usize], registers[REG_RSP as usize]) =
            (image.stand_in_for_a_trap as i64, return_slot.0 as i64);
    }
    is_modelled
}

/// The host may be in the middle of anything, so only the guest's own code is looked at or given up.
fn tick(registers: &[i64], stack: u64, is_in_guest: bool) -> Option<u64> {
    use std::hash::BuildHasher;
    let mut watch = WATCH.try_lock().ok()?;
    watch.ticks += 1;
    if !is_in_guest {
        return None;
    }
    with_world(|world| {
        if std::mem::replace(&mut watch.resumptions, world.resumptions) != world.resumptions {
            (watch.ticks, watch.states) = (0, [0; 16]);
        }
        let top = layout::stack_of(world.running).end;
        let thread = world.thread();
        let bytes = layout::Address(stack).bytes(top.saturating_sub(stack));
        let state = rustc_hash::FxBuildHasher.hash_one((
            registers,
            bytes,
            thread.context.changes,
            thread.accesses,
        ));
        let slot = watch.ticks as usize % watch.states.len();
        let is_repeated = watch.states.contains(&state);
        watch.states[slot] = state;
        let is_private = stack < thread.context.shared_from && world.started > 1;
        let patience =
            if is_private { PATIENCE_ON_A_PRIVATE_STACK } else { world.invocation.patience };
        if is_repeated {
            Some(NEVER_ENDS)
        } else {
            (TICK * watch.ticks > patience).then_some(TAKES_TOO_LONG)
        }
    })
}

extern "C" fn on_fault(cause: u64, address: u64) -> ! {
    let (me, patience) = with_world(|world| (world.running, world.invocation.patience));
    if [NEVER_ENDS, TAKES_TOO_LONG].contains(&cause) {
        stacks::share_own();
    }
    if cause == IDLES {
        threads::idle_if_main();
    }
    let is_overflow = area_of(address) == Area::Stack(me) && address < layout::stack_of(me).start;
    let (wanted, given) = (
        with_world(|world| world.thread().life.birth.stack_bytes),
        layout::STACK.end - layout::STACK.start,
    );
    // One large frame may reach far below the stack.
    let is_below_the_stack = (layout::stack_of(me).end - wanted.min(1 << 32)
        ..layout::stack_of(me).start)
        .contains(&address);
    fault::fail_by(match cause as c_int {
        libc::SIGSEGV if is_below_the_stack => fault::refuse(&format!(
            "a thread asks for more than {} MiB of stack, and needs it",
            given >> 20
        )),
        _ if cause == NEVER_ENDS || cause == IDLES => {
            fault::fail(Fault::Endless(with_world(World::site)))
        }
        _ if cause == TAKES_TOO_LONG => fault::refuse(&format!(
            "it has run for {patience:?} without using a lock, an atomic or a thread, so it may be in an endless loop, or want more input than --stdin gives"
        )),
        libc::SIGTRAP => fault::refuse(
            "it has an atomic or random instruction in assembly, which riffle cannot see",
        ),
        libc::SIGFPE => phrase!("divides by zero, or overflows in a division"),
        libc::SIGILL => phrase!("comes to an illegal instruction"),
        _ if is_overflow => phrase!("overflows its stack"),
        _ if address < layout::PAGE => phrase!("crashes on a null pointer"),
        _ => phrase!("crashes with a segmentation fault"),
    })
}
