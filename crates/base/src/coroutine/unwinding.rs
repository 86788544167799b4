//! Adjusts std's count of the panics that are under way on this thread.
//!
//! std counts a panic on its thread from when it begins until it is caught. Coroutines share a
//! thread, so one that is suspended in a destructor makes all others seem to be `panicking`, and one
//! that is stranded there would do so for good. std has no call that changes the count. But catching
//! a panic that began on another thread lowers it, and beginning one that is caught later raises it.

/// No code nests its panics deeper than this before std aborts.
const MOST_NESTED_PANICS: usize = 16;

/// Elsewhere an unwinder keeps state in the thread, or there is no unwinding.
pub const CAN_HIDE_PANICS: bool = cfg!(all(unix, panic = "unwind"));

/// Takes every panic off this thread's count, if that [can be done](CAN_HIDE_PANICS). Gives how many.
#[cold]
pub fn hide_panics() -> usize {
    let mut hidden = 0;
    while CAN_HIDE_PANICS && hidden < MOST_NESTED_PANICS && std::thread::panicking() {
        travellers::lower_count();
        hidden += 1;
    }
    hidden
}

/// Undoes [`hide_panics`].
#[cold]
pub fn restore_panics(hidden: usize) {
    for _ in 0..hidden {
        travellers::raise_count();
    }
}

mod travellers {
    use crate::unpoisoned;
    use corosensei::{Coroutine, Yielder};
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::sync::Mutex;

    /// A coroutine that begins a panic at one resumption, and catches it at the next.
    struct Traveller(Coroutine<(), (), ()>);

    // SAFETY: while it is suspended, its stack holds at most a guard and a panic with no payload,
    // and neither refers to a thread. It is used only on Unix, where an unwinder keeps no state in
    // the thread.
    unsafe impl Send for Traveller {}

    // They are kept, since a thread to start one on takes far longer than a switch.
    static UNWINDING: Mutex<Vec<Traveller>> = Mutex::new(Vec::new());
    static IDLE: Mutex<Vec<Traveller>> = Mutex::new(Vec::new());

    struct SuspendOnDrop<'a>(&'a Yielder<(), ()>);

    impl Drop for SuspendOnDrop<'_> {
        fn drop(&mut self) {
            self.0.suspend(());
        }
    }

    fn travel(yielder: &Yielder<(), ()>, (): ()) {
        loop {
            let _ = catch_unwind(AssertUnwindSafe(|| {
                let _halfway = SuspendOnDrop(yielder);
                resume_unwind(Box::new(()));
            }));
            yielder.suspend(());
        }
    }

    fn begin_panic() -> Traveller {
        let idle = unpoisoned(IDLE.lock()).pop();
        let mut traveller = idle.unwrap_or_else(|| Traveller(Coroutine::new(travel)));
        traveller.0.resume(());
        traveller
    }

    pub fn raise_count() {
        let traveller = begin_panic();
        unpoisoned(UNWINDING.lock()).push(traveller);
    }

    pub fn lower_count() {
        let unwinding = unpoisoned(UNWINDING.lock()).pop();
        let from_another_thread = || std::thread::spawn(begin_panic).join();
        let mut traveller =
            unwinding.unwrap_or_else(|| from_another_thread().expect("its panic is not let out"));
        traveller.0.resume(());
        unpoisoned(IDLE.lock()).push(traveller);
    }
}
