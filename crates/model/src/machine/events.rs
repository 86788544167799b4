//! Says what a move did, and what a process waits for or is about to do.

use super::Machine;
use crate::results::Move;
use crate::runtime::{Action, Id, Next, Op};
use riffle_base::phrase::{Phrase, Stored, phrase};
use riffle_base::results::{Effect, Event, EventMeaning, SPURIOUS_WAKE, TIME_OUT, Unstored, Wait};
use riffle_base::{Site, source_line};
use std::time::Duration;

/// What must be known from before a move, to tell it afterwards.
pub(super) struct Before {
    step: Move,
    op: Op,
    site: Site,
    was_parked: bool,
    /// The value of the primitive that the move may change.
    value: Option<String>,
    woken: Vec<Phrase>,
}

impl Machine {
    /// Like [`apply`](Self::apply), giving the move as an event.
    pub fn apply_and_tell(&mut self, step: Move) -> riffle_base::Result<Event> {
        let before = self.before(step);
        let answer = self.apply(step)?;
        Ok(self.event(before, answer))
    }

    pub(super) fn before(&self, step: Move) -> Before {
        let process = step.process as Id;
        let Next::Op(op, site) = self.processes[process].next else {
            unreachable!("the move is allowed")
        };
        let woken = match op {
            Op::NotifyAll(condvar) => self.waiters(condvar).collect(),
            Op::NotifyOne(condvar) => {
                self.waiters(condvar).filter(|&waiter| waiter == step.choice as Id).collect()
            }
            _ => Vec::new(),
        };
        Before {
            step,
            op,
            site,
            was_parked: self.is_parked(process),
            value: self.value_written_by(op),
            woken: woken.into_iter().map(|waiter| self.title(waiter)).collect(),
        }
    }

    /// The event of the move that has just been made.
    pub(super) fn event(&self, before: Before, answer: u64) -> Event {
        let Before { step, op, site, .. } = before;
        let process = step.process as Id;
        let effect = self.effect(before, answer);
        let op_name = match effect {
            Effect::WakesSpuriously => SPURIOUS_WAKE,
            Effect::TimesOut { .. } => TIME_OUT,
            _ => op.name(),
        };
        let is_unusual = matches!(
            effect,
            Effect::TimesOutLate { .. }
                | Effect::AccessesWeakly { .. }
                | Effect::MissesUnlock { .. }
        );
        let has_choice = is_unusual || matches!(op, Op::Choose(_) | Op::NotifyOne(_));
        let notes = self.processes[process].runner.take_notes();
        Event {
            process: self.name(process).to_owned(),
            op: op_name.to_owned(),
            object: op.object().map(|id| self.object_name(id).said_in(&Stored)),
            choice: has_choice.then_some(step.choice),
            order: self.history.as_ref().and_then(|_| op.orderings()),
            says: notes.iter().map(Phrase::to_string).collect(),
            text: effect.phrase().to_string(),
            source: source_line(site),
            nanos: None,
            meaning: Unstored::new(EventMeaning { who: self.title(process), effect, notes }),
        }
    }

    fn effect(&self, before: Before, answer: u64) -> Effect {
        let name = |id: Id| self.object_name(id);
        let after = self.value_written_by(before.op);
        let now = after.clone().filter(|_| after != before.value);
        match before.op {
            Op::Wake { .. } if before.was_parked && before.step.choice == Move::SPURIOUS => {
                Effect::WakesSpuriously
            }
            Op::Wake { condvar, .. } if before.was_parked => {
                Effect::TimesOut { condvar: name(condvar) }
            }
            Op::Wake { mutex, .. } if before.step.choice == Move::TIMEOUT => {
                Effect::TimesOutLate { mutex: name(mutex) }
            }
            Op::Wake { mutex, .. } => Effect::LocksAgain { mutex: name(mutex) },
            Op::Lock(mutex) => Effect::Locks { mutex: name(mutex) },
            Op::TryLock(mutex) if before.step.choice == Move::OUT_OF_ORDER => {
                Effect::MissesUnlock { mutex: name(mutex) }
            }
            Op::TryLock(mutex) => Effect::TriesLock { mutex: name(mutex), gets_it: answer == 1 },
            Op::Unlock(mutex) => Effect::Unlocks { mutex: name(mutex), now },
            Op::Wait { condvar, .. } => Effect::Waits {
                condvar: self.notification(before.step.process as Id, condvar),
                now,
            },
            Op::NotifyOne(condvar) | Op::NotifyAll(condvar) => {
                Effect::Notifies { condvar: name(condvar), woken: before.woken }
            }
            Op::Atomic { atomic, action, order }
                if let Some(history) = &self.history
                    && let word = self.instance.objects[atomic].word()
                    && let Some(how) = history.effect(atomic, word, action, before.step.choice) =>
            {
                Effect::AccessesWeakly { atomic: name(atomic), order, how }
            }
            Op::Atomic { atomic, action, .. } => {
                let atomic = name(atomic);
                let value = after.unwrap_or_default();
                match action {
                    Action::Load => Effect::Reads { atomic, value },
                    Action::CompareExchange { expected, .. } if answer != expected => {
                        Effect::FailsToChange { atomic, value }
                    }
                    _ => Effect::Sets { atomic, value },
                }
            }
            Op::Fence(order) => Effect::Fences { order },
            Op::Choose(options) => Effect::Chooses { answer: before.step.choice, options },
            Op::Join(other) => Effect::Joins { process: self.title(other) },
            Op::Sleep { nanos } => Effect::Sleeps { time: Duration::from_nanos(nanos) },
        }
    }

    /// What a process is waiting for, if it cannot move.
    pub fn awaited(&self, process: Id) -> Option<Wait> {
        match self.pending(process)? {
            Op::Wake { condvar, .. } if self.is_parked(process) => {
                Some(Wait::Notification { condvar: self.notification(process, condvar) })
            }
            Op::Lock(mutex) | Op::Wake { mutex, .. } => {
                let holder = self.title(self.holders[mutex]?);
                Some(Wait::Lock { mutex: self.object_name(mutex), holder })
            }
            Op::Join(other) if !self.is_done(other) => {
                Some(Wait::End { process: self.title(other) })
            }
            _ => None,
        }
    }

    /// The pending operation of a process, in the words that follow "is about to".
    pub fn intention(&self, process: Id) -> Phrase {
        let Some(op) = self.pending(process) else { return phrase!("do nothing more") };
        let name = |id: Id| self.object_name(id);
        match op {
            Op::Lock(mutex) => phrase!("lock {mutex}", mutex = name(mutex)),
            Op::TryLock(mutex) => phrase!("try-lock {mutex}", mutex = name(mutex)),
            Op::Unlock(mutex) => phrase!("unlock {mutex}", mutex = name(mutex)),
            Op::Wait { condvar, .. } => phrase!("wait {condvar}", condvar = name(condvar)),
            Op::Wake { mutex, .. } => phrase!("lock {mutex} again", mutex = name(mutex)),
            Op::NotifyOne(condvar) => phrase!("notify-one {condvar}", condvar = name(condvar)),
            Op::NotifyAll(condvar) => phrase!("notify-all {condvar}", condvar = name(condvar)),
            Op::Atomic { atomic, action, .. } => {
                let atomic = name(atomic);
                match action {
                    Action::Load => phrase!("load {atomic}", atomic),
                    Action::Store(_) => phrase!("store {atomic}", atomic),
                    Action::CompareExchange { .. } => phrase!("compare-exchange {atomic}", atomic),
                    _ => phrase!("update {atomic}", atomic),
                }
            }
            Op::Fence(_) => phrase!("fence"),
            Op::Choose(_) => phrase!("choose"),
            Op::Join(_) => phrase!("join"),
            Op::Sleep { .. } => phrase!("sleep"),
        }
    }

    /// What stories call a process. Traces know it by its [`name`](Self::name).
    pub fn title(&self, process: Id) -> Phrase {
        self.instance.processes[process].title()
    }

    /// What `process` waits for at `condvar`: the model's reason, or else the condvar's name.
    fn notification(&self, process: Id, condvar: Id) -> Phrase {
        self.instance.need_of(process).unwrap_or_else(|| self.object_name(condvar))
    }

    fn object_name(&self, object: Id) -> Phrase {
        self.instance.objects[object].name.clone()
    }

    fn value_written_by(&self, op: Op) -> Option<String> {
        Some(self.instance.objects[op.written()?].cell()?.describe())
    }
}
