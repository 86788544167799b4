//! Seeded random programs, against a plain simulator that tries every schedule.
//!
//! They test the commuting forms of the primitives, the rule for loops and time-outs, and the bound on
//! preemptions. `RIFFLE_PROGRAMS` sets how many of each kind are tried.

mod checked;
mod simulator;

use riffle::Checker;
use riffle_base::Random;
use simulator::{Behaviour, simulate};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Load(usize),
    Store(usize, u8),
    Add(usize),
    /// Adds 1 if the atomic has that value.
    AddIf(usize, u8),
    /// Skips the next operation unless the last value seen is 0.
    IfZero,
    /// Spins until the atomic is not 0.
    Await(usize),
    /// Like `Await`, but gives up after so many tries. It sees their number.
    Retry(usize, u8),
    Lock,
    Unlock,
    /// Of a second mutex.
    LockInner,
    UnlockInner,
    /// Lets others run, with no preemption.
    Yield,
    /// With the mutex held. It sees whether it has timed out.
    Wait {
        is_timed: bool,
    },
    Notify {
        all: bool,
    },
    ReadLock,
    ReadUnlock,
    WriteLock,
    WriteUnlock,
    /// At a barrier for two. It sees nothing.
    Meet,
    Send(u8),
    TrySend(u8),
    HangUp,
    /// Only thread 0 receives.
    Receive,
    TryReceive,
    TimedReceive,
    Close,
    /// Drops the thread's `Arc`, whose destructor stores the number of its thread in atomic 0.
    Release,
    /// Sees the count of the `Arc`.
    Count,
}

#[derive(Clone, Debug)]
struct Program {
    threads: Vec<Vec<Op>>,
    capacity: Option<usize>,
    /// Its atomics are relaxed, and not `SeqCst`.
    is_weak: bool,
}

impl Program {
    fn has_counts(&self) -> bool {
        self.threads.iter().flatten().any(|op| matches!(op, Op::Release | Op::Count))
    }
}

/// What each thread has seen, and then the atomics.
type Outcome = Vec<Vec<u8>>;

// What a thread sees of a channel, besides messages.
const NOT_NOW: u8 = 100;
const DISCONNECTED: u8 = 101;

const IN_CAMPAIGN: &str = "RIFFLE_LONG_CAMPAIGN";

/// A quick run takes a sixth of the programs that the long campaign does.
fn seeds(in_campaign: u64) -> std::ops::Range<u64> {
    let is_campaign = std::env::var_os(IN_CAMPAIGN).is_some();
    let usual = if is_campaign { in_campaign } else { in_campaign.div_ceil(6) };
    0..std::env::var("RIFFLE_PROGRAMS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
#[ignore = "it makes every other test here again, with six times the programs"]
fn the_long_campaign() {
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(tests.arg("brute_force::").env(IN_CAMPAIGN, "1").status().unwrap().success());
}

fn generate(seed: u64, most_blocks: u32, block: fn(&mut Random, usize) -> Vec<Op>) -> Program {
    let random = &mut Random::new(seed);
    let code =
        |thread| (0..=random.below(most_blocks)).flat_map(|_| block(random, thread)).collect();
    let threads = (0..2 + usize::from(!seed.is_multiple_of(4))).map(code).collect();
    Program {
        threads,
        capacity: [None, Some(0), Some(1), Some(2)][random.below(4) as usize],
        is_weak: false,
    }
}

fn access(random: &mut Random) -> Op {
    let at = random.below(2) as usize;
    [Op::Load(at), Op::Load(at), Op::Store(at, 1), Op::Store(at, 2), Op::Add(at)]
        [random.below(5) as usize]
}

/// With the search of graphs, and with that of schedules.
fn compare(checker: Checker, program: &Program) {
    let expected = simulate(program, None);
    compare_with(&expected, checker.clone(), program);
    compare_with(&expected, checker.by_schedules(), program);
}

fn compare_with(expected: &Behaviour, checker: Checker, program: &Program) {
    let (seen, violated) = checked::outcomes(checker, program);
    // These may read an old value, which the simulator does not.
    let may_be_stale = |op: &Op| {
        matches!(op, Op::TrySend(_) | Op::TryReceive | Op::TimedReceive | Op::Count | Op::Close)
    };
    // A send that fails is not ordered after what the receiver has done.
    let sends = program.threads.iter().flatten().any(|op| matches!(op, Op::Send(_)));
    let receiver_writes =
        program.threads[0].iter().any(|op| matches!(op, Op::Store(..) | Op::Add(_)));
    let is_exact =
        !(program.threads.iter().flatten().any(may_be_stale) || sends && receiver_writes);
    if violated.is_some() {
        assert!(expected.gets_stuck || !is_exact, "{violated:?} in {program:?}");
        return;
    }
    assert!(!expected.gets_stuck, "{program:?}");
    assert_eq!(
        Vec::from_iter(expected.outcomes.difference(&seen)),
        [] as [&Outcome; 0],
        "missed in {program:?}"
    );
    assert!(
        !is_exact || seen == expected.outcomes,
        "{:?} in {program:?}",
        Vec::from_iter(seen.difference(&expected.outcomes))
    );
}

/// The simulator lets each thread wake spuriously once, and time out as often as it likes.
fn search() -> Checker {
    Checker::new().search_only().jobs(1).timeouts(4)
}

#[test]
fn channels_have_every_outcome() {
    let block = |random: &mut Random, thread| match (random.below(12), thread) {
        (0..3, _) => vec![access(random)],
        (3..7, 0) => vec![Op::Receive],
        (7..9, 0) => vec![Op::TryReceive],
        (9..11, 0) => vec![Op::TimedReceive],
        (_, 0) => vec![Op::Close],
        (3..9, _) => vec![Op::Send(thread as u8 * 10 + random.below(2) as u8)],
        (9..11, _) => vec![Op::TrySend(thread as u8)],
        _ => vec![Op::HangUp],
    };
    seeds(400).for_each(|seed| compare(search(), &generate(seed, 3, block)));
}

#[test]
fn locks_barriers_and_counts_have_every_outcome() {
    let block = |random: &mut Random, _| match random.below(12) {
        0..2 => vec![access(random)],
        2..4 => vec![Op::ReadLock, access(random), Op::ReadUnlock],
        4 => vec![Op::ReadLock, Op::ReadLock, Op::ReadUnlock, Op::ReadUnlock],
        5..7 => vec![Op::WriteLock, access(random), access(random), Op::WriteUnlock],
        7 => vec![Op::ReadLock, Op::Lock, Op::Unlock, Op::ReadUnlock],
        8 => vec![Op::Lock, Op::ReadLock, Op::ReadUnlock, Op::Unlock],
        9 => vec![Op::Meet],
        10 => vec![Op::Release],
        _ => vec![Op::Count],
    };
    seeds(300).for_each(|seed| compare(search(), &generate(seed, 2, block)));
}

#[test]
fn condvars_have_every_outcome() {
    let block = |random: &mut Random, _| match random.below(6) {
        0 => vec![access(random)],
        1..3 => vec![
            Op::Lock,
            Op::Load(0),
            Op::IfZero,
            Op::Wait { is_timed: random.below(3) > 0 },
            Op::Add(1),
            Op::Unlock,
        ],
        3 => vec![Op::Lock, Op::Store(0, 1), Op::Notify { all: random.below(2) == 0 }, Op::Unlock],
        _ => vec![Op::Lock, Op::Store(0, 1), Op::Unlock, Op::Notify { all: random.below(2) == 0 }],
    };
    seeds(60).for_each(|seed| compare(search(), &generate(seed, 2, block)));
}

/// With the default plan, whose bounds must grow by themselves.
#[test]
fn loops_retries_and_time_outs_have_every_outcome() {
    let block = |random: &mut Random, thread| match (random.below(8), thread) {
        (0..2, _) => vec![access(random)],
        (2, _) => vec![Op::Store(random.below(2) as usize, 1)],
        (3, _) => vec![Op::Await(random.below(2) as usize)],
        (4..6, _) => vec![Op::Retry(random.below(2) as usize, 2 + random.below(5) as u8)],
        (_, 0) => vec![Op::TimedReceive; 3],
        _ => vec![Op::Send(1)],
    };
    let mut livelocks = 0;
    for seed in seeds(50) {
        let program = generate(seed, 2, block);
        // Each livelock takes millions of operations.
        livelocks += u32::from(simulate(&program, None).gets_stuck);
        if livelocks < 3 || !simulate(&program, None).gets_stuck {
            let (expected, checker) =
                (simulate(&program, None), Checker::new().max_operations(2_000));
            compare_with(&expected, checker.clone().jobs(1), &program);
            // It makes more runs, so its bounds would not grow as far.
            compare_with(&expected, checker.search_only().timeouts(6).by_schedules(), &program);
        }
    }
}

#[test]
fn a_bound_on_preemptions_covers_every_schedule_within_it() {
    let block = |random: &mut Random, thread| match (random.below(10), thread) {
        (0..5, _) => vec![access(random), access(random)],
        (5, _) => vec![Op::IfZero, access(random)],
        (6..8, _) => vec![Op::Lock, access(random), Op::Unlock],
        (8, _) => vec![Op::Lock, Op::Wait { is_timed: true }, access(random), Op::Unlock],
        (_, 0) => vec![Op::TimedReceive],
        _ => vec![Op::Send(thread as u8)],
    };
    compare_within_preemptions(
        |it| it,
        seeds(80).map(|seed| Program {
            is_weak: seed % 2 == 0,
            capacity: None,
            ..generate(seed, 2, block)
        }),
    );
}

/// Each `Add` shows the order in which the threads have had a mutex.
#[test]
fn a_bound_on_preemptions_lets_threads_wait_for_a_mutex() {
    use Op::{Add, Lock, LockInner, Unlock, UnlockInner, Yield};
    let block = |random: &mut Random, _| match random.below(9) {
        0..2 => vec![access(random)],
        2..4 => vec![Lock, Add(0), Unlock],
        4 => vec![LockInner, Add(1), UnlockInner],
        5 => vec![Add(1), Lock, Add(1), Add(1), Unlock],
        6 => vec![Lock, Add(0), LockInner, Add(1), UnlockInner, Unlock],
        7 => vec![Lock, access(random), Yield, Add(0), Unlock],
        _ => vec![Add(0), LockInner, access(random), UnlockInner, Add(0)],
    };
    compare_within_preemptions(
        |it| it,
        seeds(24).map(|seed| {
            let mut program = generate(seed, if seed % 4 == 1 { 1 } else { 2 }, block);
            if seed % 4 == 1 {
                program.threads.push(block(&mut Random::new(!seed), 3));
            }
            program
        }),
    );
}

#[test]
fn a_bound_on_preemptions_lets_threads_wait_for_each_other() {
    use Op::*;
    let block = |random: &mut Random, thread| match (random.below(10), thread) {
        (0..2, _) => vec![Add(0), access(random)],
        (2, _) => vec![Lock, Wait { is_timed: true }, Add(1), Unlock],
        (3, _) => vec![Lock, Add(1), Unlock, Notify { all: random.below(2) == 0 }, Add(0)],
        (4, _) => vec![ReadLock, Add(0), ReadUnlock],
        (5, _) => vec![Add(1), WriteLock, Add(0), WriteUnlock],
        (6, _) => vec![Add(0), Yield, access(random)],
        (7, 0) => vec![TimedReceive, Add(0)],
        (7, _) => vec![Add(0), Meet, Add(1)],
        (_, 0) => vec![Add(1), Receive, Add(0)],
        _ => vec![Send(thread as u8), Add(0)],
    };
    compare_within_preemptions(|it| it, seeds(12).map(|seed| generate(seed, 2, block)));
}

#[test]
fn a_bound_on_preemptions_lets_threads_wait_to_read_or_write() {
    use Op::*;
    let block = |random: &mut Random, _| match random.below(5) {
        0 => vec![Add(1), ReadLock, Add(0), ReadUnlock],
        1 => vec![ReadLock, Add(0), Yield, Add(1), ReadUnlock],
        2 => vec![ReadLock, ReadUnlock, Add(1)],
        3 => vec![Add(1), WriteLock, Add(0), WriteUnlock],
        _ => vec![WriteLock, Add(0), WriteUnlock, Add(1)],
    };
    compare_within_preemptions(|it| it, seeds(6).map(|seed| generate(seed, 2, block)));
}

/// The commuting forms serve those who wait in order, which the real primitives need not.
#[test]
fn a_bound_on_preemptions_lets_a_waiting_thread_be_overtaken() {
    use Op::*;
    let writers = vec![
        vec![Add(1), WriteLock, Add(0), WriteUnlock],
        vec![ReadLock, Add(1), Yield, Add(1), ReadUnlock, WriteLock, Add(0), WriteUnlock],
        vec![Add(1), ReadLock, Add(0), ReadUnlock],
    ];
    let senders = vec![
        vec![Add(0), Receive, Receive, Receive],
        vec![Send(1), Add(0), Send(2)],
        vec![Add(0), Send(3)],
    ];
    let rendezvous = vec![vec![Receive, Add(0)], vec![Send(1), Add(0)]];
    let program =
        |(threads, capacity)| Program { threads, capacity: Some(capacity), is_weak: false };
    compare_within_preemptions(
        |it| it,
        [(writers, 1), (senders, 1), (rendezvous, 0)].into_iter().map(program),
    );
}

/// As in loom, and in the simulator, a compare-exchange that fails has then read the latest value.
#[test]
fn looms_bound_on_preemptions_covers_its_compare_exchanges() {
    let block = |random: &mut Random, _| {
        let exchange = Op::AddIf(random.below(2) as usize, random.below(3) as u8);
        match random.below(5) {
            0 => vec![access(random)],
            1 => vec![Op::Lock, exchange, Op::Unlock],
            2 => vec![exchange, Op::IfZero, Op::Add(0)],
            _ => vec![access(random), exchange],
        }
    };
    let programs =
        seeds(60).map(|seed| Program { is_weak: seed % 2 == 0, ..generate(seed, 2, block) });
    // With one job, it would be a search of schedules both times.
    compare_within_preemptions(|it| it.for_looms_tests().jobs(2), programs);
}

fn compare_within_preemptions(
    adjust: fn(Checker) -> Checker,
    programs: impl Iterator<Item = Program>,
) {
    let (mut needed, mut made) = (0, 0);
    // A search ends at a deadlock, without the other outcomes.
    for program in programs.filter(|it| !simulate(it, None).gets_stuck) {
        for most in 0..3 {
            let expected = simulate(&program, Some(most)).outcomes;
            let checker = adjust(search().preemptions(most.into()));
            for (method, checker) in
                [("graphs", checker.clone()), ("schedules", checker.by_schedules())]
            {
                let (seen, _) = checked::outcomes(checker, &program);
                assert_eq!(
                    Vec::from_iter(expected.difference(&seen)),
                    [] as [&Outcome; 0],
                    "{method}, {most}: {program:?}"
                );
                (needed, made) = (needed + expected.len(), made + seen.len());
            }
        }
    }
    assert!(made < 3 * needed, "{made} outcomes are seen, where {needed} are within the bounds");
}
