//! The successors of a state, by look-up. This is the explorer's innermost loop.

use super::{BLOCKED, Location, Tables, Transition};
use crate::engines::explicit::layout::Field;
use crate::learn::automata::Pending;
use crate::learn::routes::Operation;
use crate::learn::rows::UNKNOWN;
use crate::runtime::Id;

impl Transition {
    /// Appends `state`, as this transition leaves it before anybody is notified, to `out`.
    #[inline(always)]
    fn push(&self, own: Field, operand: Field, state: &[u64], out: &mut Vec<u64>) {
        let start = out.len();
        out.extend_from_slice(state);
        let target = &mut out[start..][..state.len()];
        own.flip(target, self.own_change);
        operand.flip(target, self.operand_change);
    }
}

impl Tables {
    #[inline(always)]
    pub(super) fn entry(&self, location: &Location, state: &[u64]) -> u32 {
        self.entries.get(location.row, location.operand.of(state))
    }

    /// Appends each successor of `state` to `out`, and calls `each` with the process that moved,
    /// its transition and whom it woke. False if an entry is missing, and then `out` is not whole.
    #[inline(always)]
    pub fn expand(
        &self,
        state: &[u64],
        out: &mut Vec<u64>,
        each: impl FnMut(Id, &Transition, &[u32]),
    ) -> bool {
        self.expand_telling::<true>(state, out, each)
    }

    /// A quicker [`expand`](Self::expand), which only counts the spurious wake-ups.
    #[inline(always)]
    pub fn expand_quietly(&self, state: &[u64], out: &mut Vec<u64>) -> Option<usize> {
        let mut spurious = 0;
        let count = |_, it: &Transition, _: &[u32]| spurious += usize::from(it.spurious);
        self.expand_telling::<false>(state, out, count).then_some(spurious)
    }

    /// `each` hears of plain transitions only if `TELLS_PLAIN`.
    #[inline(always)]
    fn expand_telling<const TELLS_PLAIN: bool>(
        &self,
        state: &[u64],
        out: &mut Vec<u64>,
        mut each: impl FnMut(Id, &Transition, &[u32]),
    ) -> bool {
        if self.has_failed(state) {
            return true;
        }
        let Some(movers) = self.movers(state) else { return false };
        for (process, table) in movers.clone().zip(&self.processes[movers]) {
            let location = table.location(state);
            let entry = self.entry(location, state);
            let first = &self.transitions[entry as usize];
            if first.is_plain {
                // Who is blocked cannot be predicted, so taking a successor back beats a branch.
                first.push(table.field, location.operand, state, out);
                out.truncate(out.len() - state.len() * usize::from(entry == BLOCKED));
                if TELLS_PLAIN && entry != BLOCKED {
                    each(process, first, &[]);
                }
                continue;
            }
            if entry == UNKNOWN {
                return false;
            }
            for transition in &self.transitions[entry as usize..] {
                transition.push(table.field, location.operand, state, out);
                if transition.notifies {
                    let mut tell = |woken: &[u32]| each(process, transition, woken);
                    self.notify(process, &transition.operations, out, &mut Vec::new(), &mut tell);
                } else {
                    each(process, transition, &[]);
                }
                if transition.is_last {
                    break;
                }
            }
        }
        true
    }

    /// Applies the notifications among `operations` to the last state of `out`, which a
    /// `notify_one` with several waiters turns into several states. Calls `each` for each of them,
    /// with whom every `notify_one` woke.
    fn notify(
        &self,
        notifier: Id,
        operations: &[Operation],
        out: &mut Vec<u64>,
        woken: &mut Vec<u32>,
        each: &mut dyn FnMut(&[u32]),
    ) {
        let start = out.len() - self.words;
        for (index, &operation) in operations.iter().enumerate() {
            let Operation::Notify { condvar, all } = operation else { continue };
            // The notifier may be parked by now, but it was not when it notified.
            let others = self.possible_waiters[condvar].iter().filter(|&&it| it != notifier);
            if all {
                for &process in others {
                    if self.is_waiting(process, condvar, &out[start..]) {
                        self.wake(process, &mut out[start..]);
                    }
                }
                continue;
            }
            let waiters: Vec<Id> =
                others.copied().filter(|&it| self.is_waiting(it, condvar, &out[start..])).collect();
            let rest = &operations[index + 1..];
            if waiters.is_empty() {
                woken.push(0);
                self.notify(notifier, rest, out, woken, each);
                woken.pop();
                return;
            }
            let before = out.split_off(start);
            for waiter in waiters {
                let target = out.len();
                out.extend_from_slice(&before);
                self.wake(waiter, &mut out[target..]);
                woken.push(waiter as u32);
                self.notify(notifier, rest, out, woken, each);
                woken.pop();
            }
            return;
        }
        each(woken);
    }

    #[inline(always)]
    fn is_waiting(&self, process: Id, condvar: Id, state: &[u64]) -> bool {
        let pending = self.processes[process].location(state).pending;
        matches!(pending, Pending::Parked { condvar: on, .. } if on == condvar)
    }

    #[inline(always)]
    fn wake(&self, process: Id, state: &mut [u64]) {
        let table = &self.processes[process];
        table.field.flip(state, table.field.of(state) ^ table.location(state).woken);
    }
}
