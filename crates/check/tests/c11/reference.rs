//! RC11 by brute force: add any thread's next event in every way, and test the axioms as they are
//! written. It shares nothing with the engine.

use crate::programs::Outcome;
use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::Ordering::{self, *};

/// Locations 0 and 1 are atomics. These follow them.
pub const MUTEXES: [usize; 2] = [2, 3];
const TOKEN: usize = 4;
const START: usize = 5;
const LOCATIONS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Load(usize, Ordering),
    Store(usize, usize, Ordering),
    Add(usize, Ordering),
    Exchange {
        at: usize,
        from: usize,
        success: Ordering,
        failure: Ordering,
    },
    Fence(Ordering),
    Lock(usize),
    Unlock(usize),
    /// Joins the condvar's waiters. An unlock, `Wake` and a lock follow.
    Wait,
    Wake,
    NotifyOne,
    NotifyAll,
    /// Only thread 0 parks.
    Park,
    Unpark,
    /// Starts the last thread, whose first operation is then `Start`.
    Spawn,
    Start,
    /// Skips the next operation unless the last value read was 0.
    IfZero,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Id {
    thread: usize,
    index: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    /// `None` is the initial value.
    Read(Option<Id>),
    Write {
        value: usize,
        is_update: bool,
    },
    Fence,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Event {
    id: Id,
    kind: Kind,
    at: Option<usize>,
    order: Ordering,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Thread {
    next: usize,
    events: Vec<Event>,
    seen: Vec<usize>,
    is_waiting: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    threads: Vec<Thread>,
    writes: [Vec<Id>; LOCATIONS],
}

#[derive(Default)]
pub struct Behaviour {
    pub executions: usize,
    pub outcomes: BTreeSet<Outcome>,
    pub deadlocks: bool,
}

pub fn behaviour(program: &[Vec<Op>]) -> Behaviour {
    let mut found = Behaviour::default();
    let mut seen = HashSet::new();
    let mut to_visit =
        vec![State { threads: vec![Thread::default(); program.len()], ..State::default() }];
    while let Some(state) = to_visit.pop() {
        let mut has_ended = true;
        let mut can_move = false;
        for (thread, code) in program.iter().enumerate() {
            let Some(&op) = code.get(state.threads[thread].next) else { continue };
            has_ended = false;
            for next in state.successors(thread, op).into_iter().filter(State::is_consistent) {
                can_move = true;
                if seen.insert(next.clone()) {
                    to_visit.push(next);
                }
            }
        }
        found.deadlocks |= !has_ended && !can_move;
        if has_ended {
            let reads = state.threads.iter().flat_map(|thread| thread.seen.iter().copied());
            let last = (0..2).map(|at| state.value(state.writes[at].last().copied()));
            found.outcomes.insert(reads.chain(last).collect());
            found.executions += 1;
        }
    }
    found
}

/// What a read does with a value: `None` if it must wait, or else its ordering and what it writes.
fn reaction(op: Op, value: usize) -> Option<(Ordering, Option<usize>)> {
    match op {
        Op::Load(_, order) => Some((order, None)),
        Op::Add(_, order) => Some((order, Some(value + 1))),
        Op::Exchange { from, success, .. } if value == from => Some((success, Some(from + 2))),
        Op::Exchange { failure, .. } => Some((failure, None)),
        Op::Lock(_) => (value == 0).then_some((Acquire, Some(1))),
        Op::Park => (value == 1).then_some((Acquire, Some(0))),
        Op::Unpark => Some((Release, Some(1))),
        _ => (value == 1).then_some((Acquire, None)),
    }
}

impl State {
    fn value(&self, write: Option<Id>) -> usize {
        match write.map(|id| self.threads[id.thread].events[id.index].kind) {
            Some(Kind::Write { value, .. }) => value,
            _ => 0,
        }
    }

    fn with(mut self, thread: usize, kind: Kind, at: Option<usize>, order: Ordering) -> Self {
        let events = &mut self.threads[thread].events;
        events.push(Event { id: Id { thread, index: events.len() }, kind, at, order });
        self
    }

    fn with_write(
        mut self,
        thread: usize,
        at: usize,
        place: usize,
        kind: Kind,
        order: Ordering,
    ) -> Self {
        self.writes[at].insert(place, Id { thread, index: self.threads[thread].events.len() });
        self.with(thread, kind, Some(at), order)
    }

    fn successors(&self, thread: usize, op: Op) -> Vec<State> {
        let mut next = self.clone();
        next.threads[thread].next += 1;
        match op {
            Op::Load(at, _) | Op::Add(at, _) | Op::Exchange { at, .. } | Op::Lock(at) => {
                next.reads(thread, at, op)
            }
            Op::Park | Op::Unpark => next.reads(thread, TOKEN, op),
            Op::Start => next.reads(thread, START, op),
            Op::Store(at, value, order) => next.stores(thread, at, value, order),
            Op::Unlock(at) => next.stores(thread, at, 0, Release),
            Op::Spawn => next.stores(thread, START, 1, Release),
            Op::Fence(order) => vec![next.with(thread, Kind::Fence, None, order)],
            Op::Wait => {
                next.threads[thread].is_waiting = true;
                vec![next]
            }
            Op::Wake if self.threads[thread].is_waiting => vec![],
            Op::Wake => vec![next],
            Op::NotifyOne if self.threads.iter().any(|it| it.is_waiting) => {
                let wake = |waiter: usize| {
                    let mut next = next.clone();
                    next.threads[waiter].is_waiting = false;
                    next
                };
                (0..self.threads.len())
                    .filter(|&it| self.threads[it].is_waiting)
                    .map(wake)
                    .collect()
            }
            Op::NotifyOne | Op::NotifyAll => {
                next.threads.iter_mut().for_each(|it| it.is_waiting = false);
                vec![next]
            }
            Op::IfZero => {
                let me = &mut next.threads[thread];
                me.next += usize::from(me.seen.last().is_some_and(|&value| value != 0));
                vec![next]
            }
        }
    }

    fn stores(&self, thread: usize, at: usize, value: usize, order: Ordering) -> Vec<State> {
        let kind = Kind::Write { value, is_update: false };
        (0..=self.writes[at].len())
            .map(|place| self.clone().with_write(thread, at, place, kind, order))
            .collect()
    }

    fn reads(&self, thread: usize, at: usize, op: Op) -> Vec<State> {
        let read = |(place, source): (usize, Option<Id>)| {
            let value = self.value(source);
            let (order, written) = reaction(op, value)?;
            let mut next = self.clone().with(thread, Kind::Read(source), Some(at), order);
            if at < MUTEXES[0] {
                next.threads[thread].seen.push(value);
            }
            let Some(value) = written else { return Some(next) };
            Some(next.with_write(thread, at, place, Kind::Write { value, is_update: true }, order))
        };
        let sources = std::iter::once(None).chain(self.writes[at].iter().copied().map(Some));
        sources.enumerate().filter_map(read).collect()
    }

    /// Twice the place in the modification order, and one more for a read.
    fn rank(&self, event: &Event) -> usize {
        let place = |write: Option<Id>| {
            let writes = &self.writes[event.at.unwrap()];
            writes.iter().position(|&it| Some(it) == write).map_or(0, |index| index + 1)
        };
        match event.kind {
            Kind::Read(source) => 2 * place(source) + 1,
            Kind::Write { .. } => 2 * place(Some(event.id)),
            Kind::Fence => 0,
        }
    }

    fn is_consistent(&self) -> bool {
        let events: Vec<Event> =
            self.threads.iter().flat_map(|it| it.events.iter().copied()).collect();
        let ranks: Vec<usize> = events.iter().map(|event| self.rank(event)).collect();
        let is_update = |event: &Event| matches!(event.kind, Kind::Write { is_update: true, .. });
        if (1..events.len()).any(|it| is_update(&events[it]) && ranks[it] != ranks[it - 1] + 1) {
            return false;
        }
        let relation = |holds: &dyn Fn(usize, usize) -> bool| Relation::new(events.len(), holds);
        let only = |is: &dyn Fn(&Event) -> bool| relation(&|a, b| a == b && is(&events[a]));
        let same = only(&|_| true);
        let fences = only(&|it| it.kind == Kind::Fence);
        let po = relation(&|a, b| events[a].id.thread == events[b].id.thread && a < b);
        let loc = relation(&|a, b| events[a].at.is_some() && events[a].at == events[b].at);
        let rf = relation(&|a, b| events[b].kind == Kind::Read(Some(events[a].id)));
        let rmw = relation(&|a, b| a + 1 == b && is_update(&events[b]));
        let eco = loc.and(&relation(&|a, b| ranks[a] < ranks[b]));

        let release = only(&|it| matches!(it.order, Release | AcqRel | SeqCst));
        let acquire = only(&|it| matches!(it.order, Acquire | AcqRel | SeqCst));
        let sequence = same.or(&rf.then(&rmw).closure());
        let released = release.then(&same.or(&fences.then(&po))).then(&sequence);
        let sw = released.then(&rf).then(&same.or(&po.then(&fences))).then(&acquire);
        let hb = po.or(&sw).closure();

        let sc = only(&|it| it.order == SeqCst);
        let sc_fences = sc.and(&fences);
        let po_elsewhere = po.without(&loc);
        let co_or_rb = eco.then(&only(&|it| matches!(it.kind, Kind::Write { .. })));
        let scb =
            po.or(&po_elsewhere.then(&hb).then(&po_elsewhere)).or(&hb.and(&loc)).or(&co_or_rb);
        let base = sc.or(&sc_fences.then(&hb)).then(&scb).then(&sc.or(&hb.then(&sc_fences)));
        let fenced = sc_fences.then(&hb.or(&hb.then(&eco).then(&hb))).then(&sc_fences);
        hb.then(&same.or(&eco)).is_irreflexive() && base.or(&fenced).closure().is_irreflexive()
    }
}

/// For each event, a bit for each event that it is related to.
struct Relation(Vec<u64>);

impl Relation {
    fn new(size: usize, holds: &dyn Fn(usize, usize) -> bool) -> Self {
        Self((0..size).map(|a| (0..size).map(|b| u64::from(holds(a, b)) << b).sum()).collect())
    }

    fn combine(&self, other: &Self, rows: fn(u64, u64) -> u64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(&a, &b)| rows(a, b)).collect())
    }

    fn or(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    fn and(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    fn without(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    fn then(&self, other: &Self) -> Self {
        let follow = |mut row: u64| {
            let mut reached = 0;
            while row != 0 {
                reached |= other.0[row.trailing_zeros() as usize];
                row &= row - 1;
            }
            reached
        };
        Self(self.0.iter().copied().map(follow).collect())
    }

    fn closure(&self) -> Self {
        let longer = self.or(&self.then(self));
        if longer.0 == self.0 { longer } else { longer.closure() }
    }

    fn is_irreflexive(&self) -> bool {
        self.0.iter().enumerate().all(|(index, row)| row >> index & 1 == 0)
    }
}
