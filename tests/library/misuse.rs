//! A model that breaks a rule gets an explanation, never a verdict.

use crate::*;
use riffle::sync::Ordering::SeqCst;
use riffle::sync::{AtomicBool, AtomicU64, Channel, Condvar, Mutex, Prefer, RwLock};
use riffle::{ErrorKind, Hunt, Loom, Simulator, Threads, retry, verify};
use std::sync::Arc;
use std::time::Duration;

type Test<S> = fn(&S) -> bool;

#[track_caller]
pub fn assert_explained<T>(result: riffle::Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("the misuse went unnoticed") };
    assert_eq!(error.kind(), ErrorKind::Misuse, "{error}");
    assert_says(error, parts);
}

#[track_caller]
fn assert_every_engine_explains(program: &Model, parts: &[&str]) {
    assert_explained(Explorer::new().run(program), parts);
    assert_explained(Loom::new().run(program), parts);
    assert_explained(Simulator::new(1).run(program), parts);
    assert_explained(Threads::new().run(program), parts);
    assert_explained(Hunt::new(1).runs(5).run(program), parts);
}

fn alone<S: Default + Send + Sync + 'static>(code: fn(&S)) -> Model {
    model(S::default, move |system| _ = system.thread("Ada", code))
}

#[test]
fn a_step_that_loops_over_sync_operations_is_told_how_to_loop() {
    let program = alone(|flag: &AtomicBool| while !flag.load(SeqCst) {});
    let parts = ["Ada", "a step never returns", "misuse.rs:", "spin_until"];
    assert_explained(Explorer::new().run(&program), &parts);
}

#[test]
#[ignore = "slow"]
fn a_loop_that_branches_in_every_round_is_explained_too() {
    let program = model(AtomicU64::default, |system| {
        forever(system, "Ben", |light| _ = light.fetch_xor(1, SeqCst));
        system.thread("Ada", |light| while light.load(SeqCst) != 2 {});
    });
    let findings = Explorer::new().run(&program).unwrap();
    assert_eq!(findings.verdict(), Verdict::Incomplete);
    assert_says(findings, &["a step of Ada keeps looping", "misuse.rs:", "spin_until"]);
}

#[test]
fn a_step_that_hangs_without_sync_operations_is_named() {
    let program = alone(|lock: &Mutex<()>| {
        let _guard = lock.lock();
        loop {
            std::thread::park();
        }
    });
    let explorer = Explorer::new().step_patience(Duration::from_millis(200));
    assert_explained(explorer.run(&program), &["Ada", "a step never returns"]);
}

#[test]
fn steps_and_retries_that_touch_nothing_shared_are_refused() {
    let idle = model(|| (), |system| _ = system.process("Ada", (), |(), ()| Step::Again));
    assert_explained(Explorer::new().run(&idle), &["Ada", "without a sync operation"]);
    let hopeless = alone(|(): &()| retry(|| None));
    assert_every_engine_explains(&hopeless, &["Ada", "retry loop would never end"]);
}

#[test]
fn state_in_a_std_primitive_is_noticed() {
    use std::sync::atomic::AtomicU64 as Hidden;
    let written = alone(|(seen, hidden): &(AtomicU64, Hidden)| {
        seen.store(hidden.fetch_add(1, SeqCst), SeqCst);
    });
    assert_explained(Explorer::new().run(&written), &["hidden state", "Ada", "std lock"]);

    let signalled = model(<(Mutex<u8>, Hidden)>::default, |system| {
        system.thread("Ada", |(lock, hidden)| {
            let mut seen = lock.lock();
            *seen = hidden.load(SeqCst) as u8;
        });
        system.thread("Ben", |(lock, hidden)| {
            let _guard = lock.lock();
            hidden.store(1, SeqCst);
        });
    });
    assert_explained(Explorer::new().run(&signalled), &["hidden state", "Ben"]);
}

#[test]
fn a_set_up_that_differs_each_time_is_noticed() {
    let calls = std::sync::atomic::AtomicU64::new(0);
    let program = model(
        move || Mutex::new(calls.fetch_add(1, SeqCst)),
        |system| _ = system.thread("Ada", |lock| drop(lock.lock())),
    );
    assert_explained(Explorer::new().run(&program), &["hidden state", "two different systems"]);
}

#[test]
fn a_primitive_made_outside_the_model_is_refused() {
    let outside = Arc::new((Mutex::new(0), AtomicBool::new(false), Condvar::new()));
    type Shared = (Mutex<u8>, AtomicBool, Condvar);
    let uses: [fn(&Shared); 4] = [
        |it| *it.0.lock() += 1,
        |it| drop(it.0.try_lock()),
        |it| it.1.store(true, SeqCst),
        |it| it.2.notify_all(),
    ];
    for code in uses {
        let outside = outside.clone();
        let program = model(
            move || outside.clone(),
            move |system| _ = system.thread("Ada", move |it| code(it)),
        );
        assert_every_engine_explains(&program, &["Ada", "Model::new", "misuse.rs:"]);
    }
}

#[test]
fn a_primitive_made_in_a_step_is_refused() {
    let program = alone(|(): &()| drop(Channel::<u8>::unbounded()));
    assert_every_engine_explains(&program, &["Ada", "created in a step", "misuse.rs:"]);
}

#[test]
fn a_guard_kept_past_its_step_is_refused() {
    let program = alone(|lock: &Mutex<()>| std::mem::forget(lock.lock()));
    assert_every_engine_explains(&program, &["Ada", "mutex still locked"]);
}

#[test]
fn a_step_may_not_read_another_processes_local_state() {
    let program = model(Mutex::<()>::default, |system| {
        let ben = system.thread("Ben", |lock| drop(lock.lock()));
        system.thread("Ada", move |_| ben.state());
    });
    assert_every_engine_explains(&program, &["Ada", "local state"]);
}

#[test]
fn a_check_may_not_write_or_wait() {
    type Shared = (AtomicBool, Channel<u8>);
    let checks: [(Test<Shared>, &str); 2] = [
        (|it| it.0.swap(true, SeqCst), "may only read"),
        (|it| it.1.recv().is_some(), "only a process can"),
    ];
    for (check, explanation) in checks {
        let shared = || (AtomicBool::new(false), Channel::unbounded());
        let program = model(shared, move |system| {
            system.thread("Ada", |it| it.1.close());
            system.invariant("meddles", check);
        });
        assert_explained(Explorer::new().run(&program), &["meddles", explanation]);
    }
}

#[test]
fn twins_and_crowds_are_refused() {
    let crowd = |names: Vec<String>| {
        model(|| (), move |system| names.iter().for_each(|name| _ = system.thread(name, |()| {})))
    };
    assert_every_engine_explains(&crowd(vec!["Ada".into(); 2]), &["two processes are called Ada"]);
    let many = crowd((0..65).map(|number| number.to_string()).collect());
    assert_says(Explorer::new().run(&many).unwrap_err(), &["1 to 64 processes, not 65"]);
}

#[track_caller]
fn assert_names_the_growing(name: &str, program: &Model) {
    let findings = verify(program);
    assert_eq!(findings.verdict(), Verdict::Incomplete);
    assert_says(findings, &[&format!("the value of {name} keeps growing")]);
}

#[test]
fn a_growing_counter_is_named() {
    let program = model(
        || (AtomicBool::named("light", false), AtomicU64::named("requests", 0)),
        |system| {
            forever(system, "Ada", |(_, requests)| _ = requests.fetch_add(1, SeqCst));
            forever(system, "Ben", |(light, _)| _ = light.fetch_xor(true, SeqCst));
        },
    );
    assert_names_the_growing("requests", &program);
}

#[test]
#[ignore = "slow"]
fn a_growing_channel_is_named() {
    let program = model(
        || Channel::named("inbox", None),
        |system| {
            forever(system, "Ada", |inbox| inbox.send(0).unwrap());
            forever(system, "Ben", |inbox| _ = inbox.recv());
        },
    );
    assert_names_the_growing("inbox", &program);
}

#[test]
fn a_growing_local_state_is_named() {
    let program = model(Mutex::<()>::default, |system| {
        system.process("Ada", 0u64, |lock, rounds| {
            drop(lock.lock());
            *rounds += 1;
            Step::Again
        });
    });
    assert_names_the_growing("Ada", &program);
}

#[test]
fn a_long_count_that_ends_is_proved_once_a_limit_of_states_is_given() {
    let program = model(AtomicU64::default, |system| {
        system.process("Ada", (), |count, ()| {
            if count.fetch_add(1, SeqCst) < 80_000 { Step::Again } else { Step::Done }
        });
    });
    Explorer::new().max_states(1_000_000).run(&program).unwrap().assert_holds();
}

#[test]
fn a_check_that_would_change_a_primitive_or_try_a_lock_is_refused() {
    type Shared = (Channel<u8>, Mutex<u8>, RwLock<u8>);
    let checks: [(Test<Shared>, &str); 4] = [
        (|(sent, ..)| sent.try_recv() <= sent.try_recv(), "may only read"),
        (|(_, count, _)| std::mem::replace(&mut *count.lock(), 1) == 0, "may only read"),
        (|(.., value)| *value.write() == 0, "may only read"),
        (|(_, count, _)| count.try_lock().is_some(), "try_lock"),
    ];
    let program = |check: Test<Shared>| {
        let shared = || (Channel::unbounded(), Mutex::new(0), RwLock::new(0, Prefer::Readers));
        model(shared, move |system| {
            system.thread("Ada", |(sent, ..)| _ = [1, 0].map(|item| sent.send(item)));
            system.at_end("looks", check);
        })
    };
    for (check, explanation) in checks {
        assert_explained(Explorer::new().run(&program(check)), &[explanation]);
    }
    verify(&program(|(sent, _, value)| sent.to_vec() == [1, *value.read()])).assert_holds();
}

#[test]
fn a_set_up_must_release_its_locks() {
    let program = |release: fn(riffle::sync::MutexGuard<'_, u8>)| {
        let shared = move || {
            let count = Mutex::new(0);
            release(count.lock());
            count
        };
        model(shared, |system| _ = system.thread("Ada", |count| *count.lock() += 1))
    };
    assert_every_engine_explains(&program(|guard| std::mem::forget(guard)), &["still locked"]);
    verify(&program(|guard| drop(guard))).assert_holds();
}

#[test]
fn what_a_check_reads_is_not_lost_to_a_nested_engine_or_another_thread() {
    let nests = model(AtomicBool::default, |system| {
        system.thread("Ada", |flag| flag.store(true, SeqCst));
        system.invariant("never-set", |flag| {
            let is_set = flag.load(SeqCst);
            Simulator::new(1).run(&classic("barber")).unwrap().finished() && !is_set
        });
    });
    assert_eq!(violated(Fairness::Weak, &nests), ["never-set"]);
    let peeks = model(AtomicBool::default, |system| {
        let ada = system.thread("Ada", |flag| flag.store(true, SeqCst));
        system.invariant("looks", move |_| {
            std::thread::scope(|scope| scope.spawn(|| ada.state()).join()).map(|()| true).unwrap()
        });
    });
    assert_explained(Explorer::new().run(&peeks), &["looks panicked"]);
}
