//! A queue of waiting threads: a condition variable, or a futex.
//!
//! Its word counts the waiters. Whoever takes one out then raises that thread's own flag. A wait that
//! ends by itself is the same as one that has never joined the queue, so that is chosen first.

use super::{Caller, Part, Rule, time, word, write_if};
use crate::program::{Deviation, Object, Op, Outcome, Read, ThreadId, Variable, Waiting, Wording};
use riffle_base::phrase::phrase;
use std::sync::atomic::Ordering::{self, AcqRel, Relaxed};

/// A notifier is choosing among the waiters.
const BUSY: u64 = 1 << 32;

const WAIT: &Wording = &Wording {
    name: "wait",
    tell: |seen| Some(phrase!("waits for {condvar}", condvar = seen.object)),
};
const WAKE: &Wording = &Wording {
    name: "wake",
    tell: |seen| seen.is_blocked.then(|| phrase!("waits for a notification")),
};
const SPURIOUS: &Wording =
    &Wording { name: "wake", tell: |_| Some(phrase!("begins a wait, and wakes spuriously")) };
const TIME_OUT: &Wording =
    &Wording { name: "wake", tell: |_| Some(phrase!("begins a wait, and times out")) };
const NOTIFY: &Wording = &Wording {
    name: "notify",
    tell: |seen| {
        Some(match seen.found {
            0 => phrase!("notifies {condvar}, where nobody waits", condvar = seen.object),
            _ => phrase!("notifies {condvar}", condvar = seen.object),
        })
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Woken {
    ByAnother,
    Spuriously,
    ByTheTime,
}

#[derive(Clone, Copy)]
pub struct Queue {
    object: Object,
    order: Ordering,
}

impl Queue {
    /// It orders nothing, since its mutex does.
    pub fn condvar(object: Object) -> Self {
        Self { object, order: Relaxed }
    }

    /// The kernel's barriers make a wait see the value that an earlier wake has seen.
    pub fn futex(object: Object) -> Self {
        Self { object, order: AcqRel }
    }

    /// `release` runs once the thread counts as waiting. If that gives false, it need not wait.
    pub fn wait(
        self,
        caller: impl Caller,
        deadline: Option<u64>,
        release: impl FnOnce() -> bool,
    ) -> Woken {
        if caller.deviates(Deviation::SpuriousWake, SPURIOUS) {
            return wait_briefly(caller, release, Woken::Spuriously);
        }
        self.wait_without_spurious_wakes(caller, deadline, release)
    }

    /// For a caller that would only wait again.
    pub fn wait_without_spurious_wakes(
        self,
        caller: impl Caller,
        deadline: Option<u64>,
        release: impl FnOnce() -> bool,
    ) -> Woken {
        if deadline.is_some_and(|it| time::runs_out_early(caller, it, TIME_OUT)) {
            return wait_briefly(caller, release, Woken::ByTheTime);
        }
        self.wait_in_line(caller, deadline, release)
    }

    fn wait_in_line(
        self,
        caller: impl Caller,
        deadline: Option<u64>,
        release: impl FnOnce() -> bool,
    ) -> Woken {
        let thread = caller.thread();
        self.change(caller, |count, _| write_if(count < BUSY, count + 1, Outcome::Block), 0, WAIT);
        self.with_waiters(caller, |waiters| waiters.push(thread));
        let flag = caller.part(None, Part::Wake(thread));
        if !release() {
            self.leave(caller, flag);
            return Woken::ByAnother;
        }
        let Some(deadline) = deadline else {
            caller.wait(flag, lower, 0, Relaxed, WAKE);
            return Woken::ByAnother;
        };
        let attempt = || time::timed_update(caller, flag, lower, Relaxed, WAKE);
        let is_woken = attempt().is_some()
            || !time::has_come(caller, deadline)
                && time::until(caller, deadline, attempt).is_some();
        if is_woken || !self.leave(caller, flag) { Woken::ByAnother } else { Woken::ByTheTime }
    }

    /// False if another has taken the thread out first.
    fn leave(self, caller: impl Caller, flag: Variable) -> bool {
        let thread = caller.thread();
        let rule = |count, _| write_if(count < BUSY, count + BUSY, Outcome::Block);
        Self { order: Relaxed, ..self }.change(caller, rule, 0, Wording::SILENT);
        let was_there =
            self.with_waiters(caller, |waiters| waiters.extract_if(.., |it| *it == thread).count());
        self.let_in(caller, was_there);
        if was_there == 0 {
            caller.wait(flag, lower, 0, Relaxed, WAKE);
        }
        was_there > 0
    }

    /// Wakes any `most` of the waiters, and gives their number.
    pub fn notify(self, caller: impl Caller, most: u32) -> usize {
        let rule = |count, [most, always_writes]: [u64; 2]| match count {
            BUSY.. => Outcome::Block,
            0 if always_writes == 0 => Outcome::Keep,
            _ if count <= most => Outcome::Write(0),
            _ => Outcome::Write(count + BUSY),
        };
        let count = self.change(caller, rule, most.into(), NOTIFY);
        let woken = if count == 0 {
            Vec::new()
        } else if count <= most.into() {
            self.with_waiters(caller, std::mem::take)
        } else {
            let take = |taken| {
                let pick = caller.choose(count as usize - taken);
                // The list can be short only while an abandoned execution unwinds.
                self.with_waiters(caller, |waiters| {
                    (pick < waiters.len()).then(|| waiters.remove(pick))
                })
            };
            let woken: Vec<ThreadId> = (0..most as usize).filter_map(take).collect();
            self.let_in(caller, woken.len());
            woken
        };
        for &thread in &woken {
            // A relaxed store could be ordered before the flag's last lowering, and so be lost.
            caller.update(
                caller.part(None, Part::Wake(thread)),
                |_, _| Outcome::Write(1),
                0,
                Relaxed,
                Wording::SILENT,
            );
        }
        woken.len()
    }

    /// Gives the count that it finds. The rule's second operand says whether the queue orders.
    fn change(
        self,
        caller: impl Caller,
        rule: Rule,
        operand: u64,
        wording: &'static Wording,
    ) -> u64 {
        let read = Read::new(rule, [operand, (self.order != Relaxed).into()], self.order, Relaxed);
        let read = Read { waiting: Waiting::Briefly, ..read };
        caller.request(Op::Read(word(self.object), read), wording)
    }

    /// Ends `BUSY`, with so many waiters `gone`.
    fn let_in(self, caller: impl Caller, gone: usize) {
        caller.add(
            word(self.object),
            (BUSY + gone as u64).wrapping_neg(),
            Relaxed,
            Wording::SILENT,
        );
    }

    fn with_waiters<T>(self, caller: impl Caller, code: impl FnOnce(&mut Vec<ThreadId>) -> T) -> T {
        caller.with_tables(|tables| code(tables.waiters.entry(self.object).or_default()))
    }
}

fn wait_briefly(caller: impl Caller, release: impl FnOnce() -> bool, woken: Woken) -> Woken {
    let must_wait = release();
    caller.hint();
    if must_wait { woken } else { Woken::ByAnother }
}

fn lower(flag: u64, _: [u64; 2]) -> Outcome {
    write_if(flag == 1, 0, Outcome::Block)
}
