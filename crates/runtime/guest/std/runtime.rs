//! The hooks of riffle's runtime. A primitive is known by its address.

use std::any::Any;
use std::time::Duration;

pub const NO_LIMIT: u64 = u64::MAX;

#[repr(C)]
pub struct Spawn {
    pub function: extern "C" fn(*mut ()) -> usize,
    pub packet: *mut (),
    pub packet_bytes: usize,
    /// The closure, or null if no other thread can stand for this one.
    pub code: *const u8,
    pub code_bytes: usize,
    pub name: *const u8,
    pub name_bytes: usize,
    pub scope: usize,
    pub stack_bytes: usize,
}

// A hook that is safe only keeps state about the address, or follows a reference.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub safe fn riffle_lock(word: &Word);
    pub safe fn riffle_try_lock(word: &Word) -> i32;
    pub safe fn riffle_unlock(word: &Word);
    pub safe fn riffle_peek(flag: &std::sync::atomic::AtomicBool) -> bool;
    pub safe fn riffle_wait(condvar: &Word, mutex: &Word, nanos: u64) -> bool;
    pub safe fn riffle_poisons();
    pub safe fn riffle_need_panic_hook();
    pub safe fn riffle_has_panic_hook() -> bool;
    pub safe fn riffle_use_environment(changes: bool);
    pub safe fn riffle_notify_one(condvar: &Word);
    pub safe fn riffle_notify_all(condvar: &Word);
    pub safe fn riffle_read(lock: &Word);
    pub safe fn riffle_try_read(lock: &Word) -> bool;
    pub safe fn riffle_write(lock: &Word);
    pub safe fn riffle_try_write(lock: &Word) -> bool;
    pub safe fn riffle_unlock_shared(lock: &Word, writes: bool);
    pub safe fn riffle_downgrade(lock: &Word);
    pub safe fn riffle_meet(barrier: &Word, parties: usize) -> u8;
    pub safe fn riffle_need_leaders();
    pub safe fn riffle_begin_once(word: &Word) -> u32;
    pub safe fn riffle_end_once(word: &Word, state: u32);
    pub safe fn riffle_is_complete(word: &Word) -> bool;
    pub safe fn riffle_await_once(word: &Word, poison_ends_it: bool) -> u32;
    pub safe fn riffle_open_channel(is_bounded: bool, capacity: usize) -> usize;
    pub safe fn riffle_clone_sender(channel: usize, sender: usize) -> usize;
    pub safe fn riffle_drop_sender(channel: usize, sender: usize);
    pub safe fn riffle_send(channel: usize, message: usize, may_wait: bool) -> usize;
    pub safe fn riffle_receive(channel: usize, may_wait: bool, nanos: u64) -> usize;
    pub safe fn riffle_drop_receiver(channel: usize) -> *const usize;
    pub fn riffle_spawn(spawn: &Spawn) -> usize;
    pub safe fn riffle_returned(has_panicked: bool, has_destructors_left: bool);
    pub safe fn riffle_has_farewells() -> bool;
    pub safe fn riffle_depend_on_the_thread();
    pub safe fn riffle_join(thread: usize) -> bool;
    pub safe fn riffle_join_scope(scope: usize) -> bool;
    pub safe fn riffle_is_finished(thread: usize) -> bool;
    pub safe fn riffle_observe(thread: usize);
    pub safe fn riffle_park(nanos: u64);
    pub safe fn riffle_unpark(thread: usize);
    pub safe fn pthread_self() -> usize;
    pub safe fn riffle_need_stream_locks();
    pub safe fn riffle_has_stream_locks() -> bool;
    pub fn riffle_output(text: *const u8, bytes: usize);
    pub fn riffle_note_panic(text: *const u8, bytes: usize);
    fn riffle_fail(text: *const u8, bytes: usize, is_fatal: bool);
    pub safe fn riffle_chosen_test() -> usize;
    pub fn riffle_list_test(name: *const u8, bytes: usize, is_ignored: bool, should_panic: bool);
    pub safe fn riffle_has_own_check() -> bool;
}

/// The state of a primitive, which only the runtime changes.
#[repr(transparent)]
pub struct Word(std::sync::atomic::AtomicU32);

impl Word {
    pub const fn new(value: u32) -> Self {
        Self(std::sync::atomic::AtomicU32::new(value))
    }

    pub fn get_mut(&mut self) -> &mut u32 {
        self.0.get_mut()
    }
}

pub fn nanos(limit: Duration) -> u64 {
    limit.as_nanos().try_into().unwrap_or(NO_LIMIT)
}

pub fn text_of(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("")
}

/// Gives the reason why the running thread has failed. If that `is_fatal`, the run ends.
pub fn fail(message: &str, is_fatal: bool) {
    // SAFETY: the pointer and the length are those of the message.
    unsafe { riffle_fail(message.as_ptr(), message.len(), is_fatal) }
}
