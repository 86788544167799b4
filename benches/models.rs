//! Models as a user writes them, on each engine: `cargo bench --bench models [MODEL [ENGINE]]`.

use riffle::sync::Ordering::SeqCst;
use riffle::sync::{AtomicU8, AtomicU32, Barrier, Channel, Condvar, Mutex};
use riffle::{Explorer, Model, Step, Symbolic, System, choose, progress, retry};
use riffle_model::internals::verify_with;
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(20);

fn counter() -> Model {
    Model::new("counter", || {
        let mut system = System::new(AtomicU32::new(0));
        for thread in 0..7 {
            system.thread(thread.to_string(), |count| {
                (0..3).for_each(|_| _ = count.fetch_add(1, SeqCst))
            });
        }
        system
    })
}

fn barrier() -> Model {
    Model::new("barrier", || {
        let mut system = System::new(Barrier::new(6));
        for thread in 0..6 {
            system.thread(thread.to_string(), |barrier| (0..2).for_each(|_| _ = barrier.wait()));
        }
        system
    })
}

fn tickets() -> Model {
    Model::new("tickets", || {
        let mut system = System::new([0, 0].map(AtomicU8::new));
        for name in ["Ada", "Ben", "Cy"] {
            system.process(name, (), |[next, serving], ()| {
                let ticket = next.fetch_add(1, SeqCst);
                retry(|| (serving.load(SeqCst) == ticket).then_some(()));
                progress();
                serving.store(ticket.wrapping_add(1), SeqCst);
                Step::Again
            });
        }
        system.runs_forever();
        system
    })
}

/// A two-phase commit: a coordinator collects eight votes, and tells each voter the result.
fn commit() -> Model {
    const VOTERS: usize = 8;
    Model::new("commit", || {
        let links = || -> Vec<Channel<bool>> { (0..VOTERS).map(|_| Channel::bounded(1)).collect() };
        let mut system = System::new((links(), links()));
        system.thread("coordinator", |(votes, results)| {
            let in_favour = votes.iter().filter(|vote| vote.recv() == Some(true)).count();
            results.iter().for_each(|result| result.send(in_favour == VOTERS).unwrap());
        });
        for voter in 0..VOTERS {
            system.thread(voter.to_string(), move |(votes, results)| {
                let agrees = choose(2) == 1;
                votes[voter].send(agrees).unwrap();
                assert!(results[voter].recv() == Some(false) || agrees);
            });
        }
        system
    })
}

/// Sixteen producers and sixteen consumers share four places.
fn queue(name: &str) -> Model {
    Model::new(name, || {
        let mut system = System::new((Mutex::new(0), [Condvar::new(), Condvar::new()]));
        for number in 0..32 {
            let (side, limit, change) = [(0, 4, 1), (1, 0, -1)][number / 16];
            system.process(number.to_string(), (), move |(items, turns), ()| {
                let mut items = turns[side].wait_while(items.lock(), |&items| items == limit);
                *items += change;
                turns[1 - side].notify_one();
                Step::Again
            });
        }
        system.runs_forever();
        system
    })
}

fn main() -> riffle::Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let is_wanted = |place: usize, name: &str| words.get(place).is_none_or(|word| word == name);
    let vouched_for = queue("safe-queue").safe_on_any_value();
    for model in [counter(), barrier(), tickets(), commit(), queue("queue"), vouched_for] {
        for engine in ["chosen", "explore", "symbolic"] {
            if !is_wanted(0, model.name()) || !is_wanted(1, engine) {
                continue;
            }
            let explorer = Explorer::new().only("no-deadlock").timeout(PATIENCE);
            let started = Instant::now();
            let findings = match engine {
                "chosen" => verify_with(&explorer, &model)?,
                "explore" => explorer.run(&model)?,
                _ => Symbolic { options: explorer.options }.run(&model)?,
            };
            let (seconds, check) = (started.elapsed().as_secs_f64(), &findings.checks[0]);
            println!(
                "{}, {engine}: {} in {seconds:.2} s [{}]",
                model.name(),
                check.verdict,
                check.effort()
            );
        }
    }
    Ok(())
}
