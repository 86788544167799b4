//! A condvar, made of the engine's operations.
//!
//! Its waiters are a plain list behind a lock of its own, and each wait has a flag for the notifier
//! to raise. All of that is `Relaxed`, since std promises no ordering beyond the mutex's.
//!
//! A spurious wake-up in `wait_while` needs no bound. If the process waits again, it has changed
//! nothing, and the execution in which it slept on has all that follows. A bare wait may act on
//! any wake-up, and a time-out may be tried again, so those are counted.

use super::process::Process;
use super::record::{Node, NodeId, Rest};
use super::words;
use crate::results::Move;
use crate::runtime::{Id, Op};
use riffle_base::property::NO_PANIC;
use riffle_check::program::Waiting;
use std::sync::atomic::Ordering::Relaxed;

/// For each process: the spurious ends of a bare wait, and the time-outs while others could run.
pub(super) const MOST_SPURIOUS_WAKE_UPS: u32 = 1;
pub(super) const MOST_TIME_OUTS: u32 = 2;

/// What a process remembers of its waits.
#[derive(Default)]
pub(super) struct Waits {
    begun: usize,
    spurious_wake_ups: u32,
    time_outs: u32,
    /// The last one was of `wait_while`, and ended spuriously.
    pub woke_spuriously: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Waiter {
    process: Id,
    flag: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum WaitEnd {
    Notified,
    Spurious,
    TimedOut,
}

impl Process {
    pub async fn wait(
        &mut self,
        condvar: Id,
        mutex: Id,
        mut node: Node,
    ) -> Result<u64, &'static str> {
        let rank = self.enter(condvar, &mut node).await;
        if self.world.object(condvar).partner.replace(mutex).is_some_and(|other| other != mutex) {
            self.note(node);
            return Err(NO_PANIC);
        }
        self.waits.begun += 1;
        let waiter = Waiter { process: self.id, flag: self.flag() };
        self.world.object(condvar).waiters.push(waiter);
        self.count_write(true);
        let unlock = self.note_release(mutex, node);
        self.leave(condvar, rank).await;
        self.ask(unlock).await;
        Ok(0)
    }

    pub async fn notify(&mut self, condvar: Id, mut node: Node) {
        let rank = self.enter(condvar, &mut node).await;
        let mut woken = std::mem::take(&mut self.world.object(condvar).waiters);
        if matches!(node.op, Op::NotifyOne(_)) && !woken.is_empty() {
            let chosen = woken.remove(self.choose(woken.len() as u32).await as usize);
            self.world.object(condvar).waiters = std::mem::replace(&mut woken, vec![chosen]);
            node.choice = chosen.process as u32;
        }
        for waiter in &woken {
            self.world.notifiers.borrow_mut()[waiter.process] = Some(self.next_node());
        }
        self.count_write(!woken.is_empty());
        self.note(node);
        for waiter in woken {
            self.ask(words::raise(waiter.flag)).await;
        }
        self.leave(condvar, rank).await;
    }

    /// Ends the wait that `node` is the second half of. Gives whether it timed out.
    pub async fn wake(&mut self, node: &mut Node) -> bool {
        let Op::Wake { condvar, mutex, deadline_nanos, bare } = node.op else {
            unreachable!("it is the second half of a wait")
        };
        let is_timed = deadline_nanos.is_some();
        let mut end = self.choose_end(is_timed, bare).await;
        if end == WaitEnd::Notified && !self.is_notified(is_timed).await {
            end = WaitEnd::TimedOut;
        }
        self.waits.woke_spuriously = end == WaitEnd::Spurious && !bare;
        self.waits.spurious_wake_ups += u32::from(end == WaitEnd::Spurious && bare);
        self.waits.time_outs += u32::from(end == WaitEnd::TimedOut);
        if end != WaitEnd::Notified && !self.give_up(condvar, node.op, end).await {
            // A notification came first. A time-out may use it up, as POSIX allows.
            if end == WaitEnd::Spurious {
                self.rest(Rest::Redundant);
                self.ask(words::await_flag(self.world.flag_never_raised(), Waiting::Untimed)).await;
            }
            node.choice = Move::TIMEOUT;
        }
        self.lock(mutex, node).await;
        node.causes[1] = self.world.notifiers.borrow_mut()[self.id].take();
        end == WaitEnd::TimedOut
    }

    async fn choose_end(&mut self, is_timed: bool, is_bare: bool) -> WaitEnd {
        let mut ends = vec![WaitEnd::Notified];
        if self.world.options.spurious_wake_ups {
            if is_bare && self.waits.spurious_wake_ups == MOST_SPURIOUS_WAKE_UPS {
                self.record().bounds.spurious_wake_ups = true;
            } else {
                ends.push(WaitEnd::Spurious);
            }
        }
        if is_timed && self.may_time_out() {
            ends.push(WaitEnd::TimedOut);
        } else if is_timed {
            self.record().bounds.time_outs = true;
        }
        ends[self.choose(ends.len() as u32).await as usize]
    }

    fn may_time_out(&self) -> bool {
        self.waits.time_outs < MOST_TIME_OUTS
    }

    /// Waits for a notification. Past its bound, a timed wait still ends once nobody else can run.
    async fn is_notified(&mut self, is_timed: bool) -> bool {
        let is_last_resort = is_timed && !self.may_time_out();
        let waiting = if is_last_resort { Waiting::Timed } else { Waiting::Untimed };
        if is_timed {
            self.rest(Rest::Redundant);
        }
        let flag = self.ask(words::await_flag(self.flag(), waiting)).await;
        self.rest(Rest::Waiting);
        flag != 0
    }

    /// Leaves the waiters, as a move of its own. False if a notifier has already taken it out.
    async fn give_up(&mut self, condvar: Id, op: Op, end: WaitEnd) -> bool {
        let mut node = Node::new(op);
        node.choice = if end == WaitEnd::TimedOut { Move::TIMEOUT } else { Move::SPURIOUS };
        let rank = self.ask(words::lock(condvar, Relaxed)).await;
        let was_waiting = self.remove_waiter(condvar, node);
        self.leave(condvar, rank).await;
        was_waiting
    }

    /// Takes this process out of the waiters by the move `node`, if it is among them.
    fn remove_waiter(&self, condvar: Id, mut node: Node) -> bool {
        let mut state = self.world.object(condvar);
        let place = state.waiters.iter().position(|waiter| waiter.process == self.id);
        if let Some(place) = place {
            state.waiters.remove(place);
            node.causes[1] = state.last_user.replace(self.next_node());
            self.note(node);
        }
        place.is_some()
    }

    /// Takes the condvar's lock for the move `node`. Gives what [`leave`](Self::leave) needs.
    async fn enter(&self, condvar: Id, node: &mut Node) -> u64 {
        let rank = self.ask(words::lock(condvar, Relaxed)).await;
        let own: NodeId = self.next_node();
        node.causes[1] = self.world.object(condvar).last_user.replace(own);
        rank
    }

    async fn leave(&self, condvar: Id, rank_found: u64) {
        self.ask(words::unlock(condvar, rank_found as usize + 2, Relaxed)).await;
    }

    fn flag(&self) -> usize {
        self.world.flag(self.id, self.waits.begun)
    }
}
