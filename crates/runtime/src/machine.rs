//! Switches between the guest and the host.
//!
//! The guest has its own stacks and its own thread pointer, so its thread-locals simply work. Each
//! call out of it moves to a second stack that belongs to its thread, and to the host's thread pointer.
//! A hook is thus ordinary Rust, and leaves nothing on the guest's stack, whose content must depend
//! only on the guest.

use std::arch::{asm, naked_asm};
use std::mem::offset_of;

/// So many words of arguments on the stack are passed on to a function of libc.
const STACK_ARGUMENTS: usize = 32;

/// One thread, as of its last call out of the guest.
#[derive(Default)]
#[repr(C)]
pub struct Context {
    /// It points to the return address.
    pub stack_pointer: u64,
    /// `rbp`, and then the other registers that a call keeps.
    pub registers: [u64; 6],
    /// No other thread uses its stack below this, so its own accesses there need no check.
    pub shared_from: u64,
    pub thread_pointer: u64,
    pub top_of_host_stack: u64,
    /// If it is set, the hook does not return, and this function of the guest runs in its place.
    pub diversion: u64,
    /// Counts whatever may have changed state outside the thread's stack.
    pub changes: u64,
    /// Where its host stack stands while it is suspended.
    pub suspended_at: u64,
}

/// Null unless a thread is running.
static mut RUNNING: *mut Context = std::ptr::null_mut();
static mut HOST_THREAD_POINTER: u64 = 0;
static mut ENGINE_SUSPENDED_AT: u64 = 0;

/// False if the processor or the kernel does not let a program set its thread pointer.
pub fn prepare() -> bool {
    const HWCAP2_FSGSBASE: u64 = 2;
    // SAFETY: the instruction is allowed if the kernel says so, and no other thread uses the static.
    unsafe {
        let is_allowed = libc::getauxval(libc::AT_HWCAP2) & HWCAP2_FSGSBASE != 0;
        if is_allowed {
            let pointer;
            asm!("rdfsbase {}", out(reg) pointer, options(nomem, nostack));
            HOST_THREAD_POINTER = pointer;
        }
        is_allowed
    }
}

pub fn is_running() -> bool {
    // SAFETY: the process has one thread.
    unsafe { !RUNNING.is_null() }
}

impl Context {
    /// Has the next [`resume`] call `function(first, second)` in the guest, on an empty `stack`.
    ///
    /// # Safety
    /// `stack` and `top_of_host_stack` must be the tops of writable stacks.
    pub unsafe fn begin(&mut self, stack: u64, function: u64, [first, second]: [u64; 2]) {
        // `switch` pops the first, and `start` the rest.
        let frame = [start as *const () as u64, first, second];
        self.suspended_at = self.top_of_host_stack - size_of_val(&frame) as u64;
        self.stack_pointer = stack - 8 * (STACK_ARGUMENTS as u64 + 1);
        (self.diversion, self.registers) = (function, [0; 6]);
        // SAFETY: the caller's promise.
        unsafe { (self.suspended_at as *mut [u64; 3]).write(frame) };
    }
}

/// Runs the thread until it calls [`suspend`].
///
/// # Safety
/// The thread must have begun or be suspended, and nothing may borrow what its hooks use.
#[inline(always)]
pub unsafe fn resume(context: *mut Context) {
    // SAFETY: the caller's promise.
    unsafe {
        RUNNING = context;
        switch(&raw mut ENGINE_SUSPENDED_AT, (*context).suspended_at);
        RUNNING = std::ptr::null_mut();
    }
}

/// Returns to the caller of [`resume`].
///
/// # Safety
/// Only a hook may call it, and it must not be borrowing the world.
#[inline(always)]
pub unsafe fn suspend() {
    // SAFETY: a hook runs inside `resume`, which has set both statics.
    unsafe { switch(&raw mut (*RUNNING).suspended_at, ENGINE_SUSPENDED_AT) }
}

/// It jumps, since a return to another stack would be mispredicted, and so would those after it.
///
/// # Safety
/// `load` must have been saved by this, or prepared by [`Context::begin`].
#[inline(always)]
unsafe fn switch(save: *mut u64, load: u64) {
    // SAFETY: the caller's promise. Each register is either restored here, or declared to be lost.
    unsafe {
        asm!(
            "push rbp; push rbx; lea rax, [rip + 2f]; push rax",
            "mov [rdi], rsp; mov rsp, rsi; pop rax; jmp rax",
            "2: pop rbx; pop rbp",
            in("rdi") save,
            in("rsi") load,
            out("r12") _, out("r13") _, out("r14") _, out("r15") _,
            clobber_abi("C"),
        );
    }
}

/// The guest may store the registers that a call keeps, so they must be the same in every run.
#[unsafe(naked)]
unsafe extern "C" fn start() {
    naked_asm!(
        "pop rdi; pop rsi; xor ebp, ebp; xor ebx, ebx",
        "xor r12d, r12d; xor r13d, r13d; xor r14d, r14d; xor r15d, r15d; jmp {}",
        sym leave
    )
}

/// Saves the guest's state, and moves to the host's stack and thread pointer. It leaves the context in `r10`.
macro_rules! entering {
    ($($rest:tt)*) => {
        naked_asm!(
            "mov r10, [rip + {host}]; wrfsbase r10",
            "mov r10, [rip + {running}]",
            "mov [r10 + {stack}], rsp",
            "mov [r10 + {saved}], rbp; mov [r10 + {saved} + 8], rbx; mov [r10 + {saved} + 16], r12",
            "mov [r10 + {saved} + 24], r13; mov [r10 + {saved} + 32], r14; mov [r10 + {saved} + 40], r15",
            "mov rsp, [r10 + {top}]",
            $($rest)*
            host = sym HOST_THREAD_POINTER,
            running = sym RUNNING,
            leave = sym leave,
            stack = const offset_of!(Context, stack_pointer),
            saved = const offset_of!(Context, registers),
            top = const offset_of!(Context, top_of_host_stack),
        )
    };
}

/// Calls the hook in `r11`, whose arguments must all be in registers.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_hook() {
    entering!("call r11; jmp {leave}",)
}

/// Calls the function in `r11` with any arguments, and counts that as a change.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_library() {
    entering!(
        "inc qword ptr [r10 + {changes}]; mov r10, [r10 + {stack}]",
        ".set riffle_word, {words}",
        ".rept {words}; push qword ptr [r10 + 8 * riffle_word]; .set riffle_word, riffle_word - 1; .endr",
        "call r11; jmp {leave}",
        changes = const offset_of!(Context, changes),
        words = const STACK_ARGUMENTS,
    )
}

/// For the [`Entry`](crate::hooks::compiled::Entry) in `r11`, whose function then runs with the same arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_compiled() {
    entering!(
        "push r9; push r8; push rcx; push rdx; push rsi; push rdi",
        "mov rdi, r11; mov rsi, rsp; call {hook}",
        "pop rdi; pop rsi; pop rdx; pop rcx; pop r8; pop r9",
        "mov r10, [rip + {running}]; mov [r10 + {diversion}], rax; jmp {leave}",
        hook = sym crate::hooks::compiled::enter,
        diversion = const offset_of!(Context, diversion),
    )
}

/// For a plain access at `rdi`, whose size and kind are in `r11`. Most are to the private part of the stack.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_access() {
    naked_asm!(
        "mov r10, [rip + {running}]; lea rax, [rdi + 16]",
        "cmp rdi, rsp; jb {rest}; cmp rax, [r10 + {shared}]; ja {rest}; ret",
        running = sym RUNNING,
        rest = sym enter_any_access,
        shared = const offset_of!(Context, shared_from),
    )
}

/// Like [`enter_access`], with no exception for the stack. Most need no switch of thread pointer.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_any_access() {
    naked_asm!(
        "mov r10, [rip + {running}]; mov [r10 + {stack}], rsp; mov rdx, [rsp]; mov rax, rsp",
        "mov rsp, [r10 + {top}]; push rax; push rdi; push r11; push r11; mov rsi, r11",
        "call {quick}",
        "pop rsi; pop rsi; pop rdi; pop rsp",
        "test al, al; jz 2f; ret",
        "2: lea r11, [rip + {slow}]; jmp {enter}",
        running = sym RUNNING,
        quick = sym crate::memory::access::quickly,
        slow = sym crate::memory::access::slowly,
        enter = sym enter_hook,
        stack = const offset_of!(Context, stack_pointer),
        top = const offset_of!(Context, top_of_host_stack),
    )
}

/// For a move at `r11`, whose shape lies in the instruction after the call. It keeps every other
/// register, and the flags.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_move() {
    static mut SAVED_R10: u64 = 0;
    naked_asm!(
        "mov [rip + {r10}], r10; mov r10, [rip + {running}]",
        "mov [r10 + {stack}], rsp; mov rsp, [r10 + {top}]; pushfq; push qword ptr [rip + {r10}]",
        "push rax; push rcx; mov rax, [r10 + {stack}]; mov rax, [rax]; mov eax, [rax + 3]",
        "test eax, {repeated}; jnz 2f",
        "lea rcx, [r11 + 16]; cmp r11, [r10 + {stack}]; jb 2f; cmp rcx, [r10 + {shared}]; jbe 3f",
        "2: push rdx; push rsi; push rdi; push r8; push r9; sub rsp, 264",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; movaps [rsp + 16 * \\n], xmm\\n; .endr",
        "mov [r10 + {saved}], rbp; mov [r10 + {saved} + 8], rbx; mov [r10 + {saved} + 16], r12",
        "mov [r10 + {saved} + 24], r13; mov [r10 + {saved} + 32], r14; mov [r10 + {saved} + 40], r15",
        "mov rdi, [rip + {host}]; wrfsbase rdi",
        "mov rdi, r11; mov rsi, rax; mov rdx, rcx; call {hook}",
        "mov r10, [rip + {running}]; mov rdi, [r10 + {pointer}]; wrfsbase rdi",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15; movaps xmm\\n, [rsp + 16 * \\n]; .endr",
        "add rsp, 264; pop r9; pop r8; pop rdi; pop rsi; pop rdx",
        "3: mov r11, [r10 + {stack}]; pop rcx; pop rax; pop r10; popfq; mov rsp, r11; ret",
        r10 = sym SAVED_R10,
        running = sym RUNNING,
        host = sym HOST_THREAD_POINTER,
        hook = sym crate::memory::access::moved,
        repeated = const crate::memory::access::REPEATED,
        stack = const offset_of!(Context, stack_pointer),
        saved = const offset_of!(Context, registers),
        shared = const offset_of!(Context, shared_from),
        pointer = const offset_of!(Context, thread_pointer),
        top = const offset_of!(Context, top_of_host_stack),
    )
}

/// For `memmove`, which unoptimised code calls for each large value. `r11` has its hook.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_copy() {
    naked_asm!(
        "mov r10, [rip + {running}]",
        "cmp rdi, rsp; jb 2f; cmp rsi, rsp; jb 2f",
        "lea rax, [rdi + rdx]; cmp rax, [r10 + {shared}]; ja 2f",
        "lea rax, [rsi + rdx]; cmp rax, [r10 + {shared}]; jbe {copy}@PLT",
        "2: mov [r10 + {stack}], rsp; mov rcx, [rsp]; mov rax, rsp",
        "mov rsp, [r10 + {top}]; push rax; push rdi; push rsi; push rdx; push r11; push r11",
        "call {quick}",
        "pop r11; pop r11; pop rdx; pop rsi; pop rdi; pop rsp",
        "test al, al; jz {enter}; jmp {copy}@PLT",
        running = sym RUNNING,
        copy = sym libc::memmove,
        quick = sym crate::memory::access::may_copy,
        enter = sym enter_hook,
        shared = const offset_of!(Context, shared_from),
        stack = const offset_of!(Context, stack_pointer),
        top = const offset_of!(Context, top_of_host_stack),
    )
}

#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!(
        "mov r10, [rip + {running}]; mov rsp, [r10 + {stack}]",
        "mov r11, [r10 + {pointer}]; wrfsbase r11",
        "mov r11, [r10 + {diversion}]; test r11, r11; jnz 2f; ret",
        "2: mov qword ptr [r10 + {diversion}], 0; jmp r11",
        running = sym RUNNING,
        stack = const offset_of!(Context, stack_pointer),
        pointer = const offset_of!(Context, thread_pointer),
        diversion = const offset_of!(Context, diversion),
    )
}

/// A signal handler that runs [`on_signal`](crate::signals::on_signal) under the host's thread pointer.
/// If that gives true, the interrupted code is not gone back to, and the pointer stays.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_signal() {
    naked_asm!(
        "rdfsbase rax; push rax; mov rax, [rip + {host}]; wrfsbase rax",
        "call {handler}",
        "pop rcx; test al, al; jnz 2f; wrfsbase rcx",
        "2: ret",
        host = sym HOST_THREAD_POINTER,
        handler = sym crate::signals::on_signal,
    )
}

/// Stops in a debugger, as if the thread's last call out of the guest had trapped.
///
/// # Safety
/// A debugger must be attached. If that goes on, the process dies.
#[unsafe(naked)]
pub unsafe extern "C" fn riffle_stops_at_the_fault(context: *const Context) -> ! {
    naked_asm!(
        ".cfi_startproc",
        "mov rsp, [rdi + {stack}]; mov rbp, [rdi + {saved}]; mov rax, [rdi + {pointer}]; wrfsbase rax",
        "int3; ud2",
        ".cfi_endproc",
        stack = const offset_of!(Context, stack_pointer),
        saved = const offset_of!(Context, registers),
        pointer = const offset_of!(Context, thread_pointer),
    )
}
