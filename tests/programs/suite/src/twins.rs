//! Seeded programs of threads with equal code. Symmetry must not change their verdicts.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

fn draw(state: &mut u64, bound: u64) -> u64 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 33) % bound
}

#[derive(Default)]
struct Memory {
    words: [AtomicU64; 2],
    locked: Mutex<u64>,
    /// Of what the threads have seen, in any order.
    digest: AtomicU64,
}

impl Memory {
    fn perform(&self, mut code: u64, operations: u64) -> u64 {
        let operate = |seen: u64, _| {
            let word = &self.words[draw(&mut code, 2) as usize];
            let found = match draw(&mut code, 5) {
                0 => word.load(Relaxed),
                1 => word.fetch_add(1, Relaxed),
                2 => word.compare_exchange(0, seen + 1, Relaxed, Relaxed).unwrap_or_else(|it| it),
                3 => std::mem::replace(&mut *self.locked.lock().unwrap(), seen + 1),
                _ => {
                    word.store(seen + 2, Relaxed);
                    0
                }
            };
            seen * 7 + found
        };
        (0..operations).fold(0, operate)
    }
}

fn run(mut seed: u64) {
    let (code, own_code, memory) =
        (draw(&mut seed, 1 << 30), draw(&mut seed, 1 << 30), &Memory::default());
    let twins = 2 + draw(&mut seed, 2);
    let (acts_between_spawns, acts_between_joins) =
        (draw(&mut seed, 4) == 0, draw(&mut seed, 4) == 0);
    let mut seen = 0;
    std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for index in 0..twins {
            threads.push(scope.spawn(move || {
                _ = memory.digest.fetch_add(memory.perform(code, 2).pow(2), Relaxed)
            }));
            seen += memory.perform(own_code, u64::from(acts_between_spawns && index == 0));
        }
        for (index, thread) in threads.into_iter().enumerate() {
            thread.join().unwrap();
            seen += 5 * memory.perform(own_code + 1, u64::from(acts_between_joins && index == 0));
        }
    });
    let mut outcome = [&memory.words[0], &memory.words[1], &memory.digest]
        .iter()
        .fold(seen, |all, it| all * 31 + it.load(Relaxed))
        ^ seed;
    assert_ne!(draw(&mut outcome, 8), 0);
}

macro_rules! seeds {
    ($($name:ident)*) => {
        $(mod $name {
            seeds!(@ $name: a b c d e f g h);
        })*
    };
    (@ $module:ident: $($name:ident)*) => {
        $(#[test]
        fn $name() {
            super::run(concat!(stringify!($module), stringify!($name)).bytes().fold(0, |all, it| all * 257 + u64::from(it)));
        })*
    };
}

seeds!(a b c d e f g h i j k l m n o p);
