//! A user's crate: the same type is checked, and used in production.
#![forbid(unsafe_code)]

use riffle::sync::{Condvar, Mutex};

/// Opens once it has been counted down to zero.
pub struct Latch {
    left: Mutex<u32>,
    opened: Condvar,
}

impl Latch {
    pub fn new(count: u32) -> Self {
        Self { left: Mutex::named("count", count), opened: Condvar::named("zero") }
    }

    pub fn count_down(&self) {
        *self.left.lock() -= 1;
        self.opened.notify_all();
    }

    pub fn wait(&self) {
        drop(self.opened.wait_while(self.left.lock(), |&left| left > 0));
    }
}

#[cfg(test)]
mod tests {
    use super::Latch;
    use riffle::{Loom, Model, Simulator, System, Threads, verify};

    fn model(count: u32) -> Model {
        Model::new("latch", move || {
            let mut system = System::new(Latch::new(count));
            system.thread("waiter", Latch::wait);
            system.thread("Ada", Latch::count_down);
            system.thread("Ben", Latch::count_down);
            system
        })
    }

    #[test]
    fn it_opens_on_every_engine() {
        verify(&model(2)).assert_holds();
        let under_loom = Loom::new().run(&model(2)).unwrap();
        assert_eq!(under_loom.verdict(), riffle::Verdict::HoldsWithinBound);
        Simulator::new(42).run(&model(2)).unwrap().assert_finished();
        Threads::new().run(&model(2)).unwrap().assert_finished();
    }

    #[test]
    #[should_panic(expected = "no-deadlock is violated")]
    fn a_count_too_high_is_a_deadlock() {
        verify(&model(3)).assert_holds();
    }

    #[test]
    fn it_opens_on_std_threads() {
        let latch = Latch::new(1);
        std::thread::scope(|scope| {
            scope.spawn(|| latch.count_down());
            latch.wait();
            assert_eq!(*latch.left.lock(), 0);
        });
    }
}
