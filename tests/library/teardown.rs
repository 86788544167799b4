//! Steps that an engine leaves half way: nothing leaks, dangles or aborts.

use crate::{assert_says, model, story};
use riffle::sync::{AtomicU8, Condvar, Mutex, Ordering::SeqCst, Prefer, RwLock, Semaphore};
use riffle::{Explorer, Hunt, Loom, Model, Simulator, Step, Threads, Verdict, verify};
use std::hint::black_box;
use std::process::Command;
use std::sync::Arc;
use std::thread::panicking;

struct OnDrop<F: Fn()>(F);

impl<F: Fn()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// In the test's own process this runs the test again in another, and gives how that ended and
/// what it printed. In that other process it gives `None`.
fn in_a_process_of_its_own() -> Option<(bool, String)> {
    const MARK: &str = "RIFFLE_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        return None;
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output = command.args([&test, "--exact", "--nocapture"]).env(MARK, "1").output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    Some((output.status.success(), String::from_utf8_lossy(&said).into_owned()))
}

#[test]
fn every_engine_frees_what_a_stuck_step_holds() {
    let witness = Arc::new(());
    let held = witness.clone();
    let shared =
        || (Semaphore::new(2), RwLock::new(0, Prefer::Readers), Mutex::new(()), Condvar::new());
    let stuck = model(shared, move |system| {
        for name in ["Ada", "Ben"] {
            let held = held.clone();
            system.thread(name, move |(permits, config, lock, never)| {
                let _buffer = held.clone();
                permits.acquire();
                let _permit = OnDrop(|| permits.release());
                let _config = config.read();
                drop(never.wait_while(lock.lock(), |()| true));
            });
        }
    });
    for model in [stuck.clone(), stuck.clone().trial_runs(0)] {
        assert_eq!(verify(&model).verdict(), Verdict::Violated);
    }
    assert_eq!(Simulator::new(1).run(&stuck).unwrap().violates(), Some("no-deadlock"));
    assert_eq!(Threads::new().run(&stuck).unwrap().violates(), Some("no-deadlock"));
    assert!(Hunt::new(1).run(&stuck).unwrap().catch.is_some());
    assert_eq!(Loom::new().run(&stuck).unwrap().verdict(), Verdict::Violated);
    drop(stuck);
    // A worker may still be on its way out.
    for _ in (0..5000).take_while(|_| Arc::strong_count(&witness) > 1) {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_scoped_thread_keeps_what_it_borrows() {
    let damaged = Arc::new(std::sync::atomic::AtomicBool::new(false));
    let report = damaged.clone();
    let program = model(Mutex::<u8>::default, move |system| {
        let report = report.clone();
        system.thread("Ada", move |count| {
            let numbers = [7u64; 4];
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    std::thread::sleep(std::time::Duration::from_millis(5));
                    report.fetch_or(*black_box(&numbers) != [7; 4], SeqCst);
                });
                *count.lock() += 1;
            });
        });
        system.thread("Ben", |count| {
            black_box([u64::MAX; 2000]);
            *count.lock() += 1;
        });
    });
    verify(&program.trial_runs(0)).assert_holds();
    std::thread::sleep(std::time::Duration::from_millis(20));
    assert!(!damaged.load(SeqCst));
}

/// It must be committed, and does not look whether the thread is panicking.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Transaction {
    is_committed: bool,
}

impl Transaction {
    fn commit(mut self) {
        self.is_committed = true;
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        assert!(self.is_committed, "dropped without a commit");
    }
}

fn transacts(expected: u8) -> Model {
    model(AtomicU8::default, move |system| {
        system.thread("Ada", move |data| {
            let transaction = Transaction { is_committed: false };
            assert_eq!(data.load(SeqCst), expected, "the first failure");
            transaction.commit();
        });
    })
}

#[test]
#[cfg(unix)]
fn a_destructor_that_asserts_aborts_nothing() {
    verify(&transacts(0)).assert_holds();
    // Without trials the step is left while its transaction is open.
    verify(&transacts(0).trial_runs(0)).assert_holds();
    assert_says(story("no-panic", &verify(&transacts(1))), &["the first failure", "teardown.rs:"]);
    assert_eq!(Simulator::new(1).run(&transacts(1)).unwrap().violates(), Some("no-panic"));
    assert!(!panicking());
    // The lock on the panic hook is not left held.
    std::panic::set_hook(std::panic::take_hook());
}

#[test]
#[cfg(unix)]
fn values_that_must_be_used_up_may_be_kept_between_steps() {
    let program = model(AtomicU8::default, |system| {
        system.process("Ada", Vec::new(), |count, open: &mut Vec<Transaction>| {
            if count.fetch_add(1, SeqCst) < 3 {
                open.extend([(); 2].map(|()| Transaction { is_committed: false }));
                return Step::Again;
            }
            open.drain(..).for_each(Transaction::commit);
            Step::Done
        });
    });
    verify(&program).assert_holds();
    Simulator::new(1).run(&program).unwrap().assert_finished();
}

#[test]
#[cfg(unix)]
fn shared_data_may_panic_twice_when_it_is_dropped() {
    let open = || [(); 2].map(|()| Transaction { is_committed: false });
    let program = model(open, |system| _ = system.thread("Ada", |_| {}));
    Simulator::new(1).run(&program).unwrap().assert_finished();
    assert!(!panicking());
}

#[test]
fn a_destructor_that_spins_for_ever_is_left() {
    let program = model(<(AtomicU8, Mutex<()>)>::default, |system| {
        system.thread("Ada", |(done, lock)| {
            let _wait = OnDrop(|| while done.load(SeqCst) == 0 {});
            let _twice = (lock.lock(), lock.lock());
        });
    });
    assert_eq!(Simulator::new(1).run(&program).unwrap().violates(), Some("no-deadlock"));
    assert!(!panicking());
}

fn use_stack(kibibytes: usize) -> u8 {
    fn descend(start: usize, bytes: usize) -> u8 {
        let frame = black_box([1u8; 512]);
        let is_deep = start - frame.as_ptr().addr() >= bytes;
        if is_deep { 0 } else { descend(start, bytes) ^ black_box(&frame)[0] }
    }
    let start = 0u8;
    descend((&raw const start).addr() + 4096, kibibytes << 10)
}

fn recurses(kibibytes: usize) -> Model {
    model(Mutex::<u8>::default, move |system| {
        system.thread("Ada", move |sum| *sum.lock() = use_stack(kibibytes));
    })
    .trial_runs(1)
}

#[test]
fn a_step_has_as_much_stack_as_a_thread_and_can_get_more() {
    verify(&recurses(2040)).assert_holds();
    verify(&recurses(8000).stack_size(8 << 20)).assert_holds();
}

#[test]
fn a_check_has_as_much_stack_as_a_step() {
    let deep_check = model(Mutex::<u8>::default, |system| {
        system.thread("Ada", |count| *count.lock() = 1);
        system.at_end("deep", |_| use_stack(12_000) < 2);
    });
    let roomy = deep_check.stack_size(16 << 20).trial_runs(1);
    verify(&roomy).assert_holds();
    assert_eq!(Loom::new().run(&roomy).unwrap().verdict(), Verdict::HoldsWithinBound);
    riffle::C11::new().run(&roomy).unwrap().assert_holds();
    assert!(Hunt::new(1).runs(2).run(&roomy).unwrap().catch.is_none());
}

#[test]
#[cfg(unix)]
fn an_overflow_under_the_lock_of_the_output_aborts_and_does_not_hang() {
    struct Endless;
    impl std::fmt::Display for Endless {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{}.", black_box(self))
        }
    }
    match in_a_process_of_its_own() {
        None => riffle::check(|| println!("{Endless}")),
        Some((_, said)) => {
            assert_says(&said, &["overflowed its stack"]);
            assert!(!said.contains("test result"), "{said}");
        }
    }
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
fn a_stack_overflow_is_an_error() {
    let too_deep = recurses(4096);
    let errors = [
        Explorer::new().run(&too_deep).unwrap_err(),
        Simulator::new(1).run(&too_deep).unwrap_err(),
        Loom::new().run(&too_deep.trial_runs(0)).unwrap_err(),
    ];
    for error in errors {
        assert_says(error, &["Ada", "overflowed its stack", "Model::stack_size"]);
    }
}

#[test]
fn a_panic_keeps_its_message_under_a_hook_that_was_set_later() {
    if let Some((has_passed, said)) = in_a_process_of_its_own() {
        assert!(has_passed && said.contains("1 passed"), "{said}");
        return;
    }
    let fails = model(Mutex::<u8>::default, |system| {
        system.thread("Ada", |count| {
            let count = count.lock();
            assert!(*count > 0, "the count is still zero");
        });
    });
    assert_says(verify(&fails), &["the count is still zero"]);
    std::panic::set_hook(Box::new(|_| {}));
    let findings = verify(&fails);
    drop(std::panic::take_hook());
    assert_says(findings, &["the count is still zero"]);
}

#[test]
fn a_step_that_catches_every_panic_and_tries_again_is_left() {
    let program = model(Mutex::<u8>::default, |system| {
        system.thread("Ada", |count| {
            let attempt = || {
                let count = count.lock();
                assert!(*count > 0, "not yet");
            };
            while std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).is_err() {}
        });
    });
    assert_says(story("no-panic", &verify(&program)), &["not yet"]);
}
