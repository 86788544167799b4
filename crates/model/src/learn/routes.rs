//! Decides how many operations one transition spans. Those operations are its *route*.
//!
//! Without reductions it is one. With them there are two ways to be longer:
//!
//! - **A critical section** that only notifies and chooses is one transition (Lipton, 1975).
//!   Everything before its release commutes with what others do later, provided that nobody
//!   try-locks the mutex and that those it notifies need this same mutex to go on. A waiter for
//!   the mutex is blocked in the middle, which excuses it under weak fairness, so the transition
//!   names the mutex.
//! - **A `choose`** joins the transition before it, unless a check could see the state between.

use super::automata::{Automata, Pending, Position, PositionId, ValueId};
use crate::results::Move;
use crate::runtime::Id;
use riffle_base::Result;
use rustc_hash::FxHashSet;

/// A longer route is split, which is always sound. It also ends a loop of choices.
const MOST_OPERATIONS: usize = 32;
const MOST_ROUTES: usize = 256;

/// The *content* of an atomic is its value. That of a mutex is its value, above this bit.
pub(crate) const HELD: u32 = 1;
/// How far up in a mutex's content its value is.
pub(crate) const VALUE_SHIFT: u32 = 1;

/// One operation of a route.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    /// Anything that wakes nobody, with the choice of its [`Move`].
    Plain { choice: u32 },
    /// Whom this wakes depends on the other processes, so the engine works it out.
    Notify { condvar: Id, all: bool },
    /// Binds a condvar to its mutex. The machine does that as part of the wait, so this is no move.
    Bind,
}

impl Operation {
    const WITHOUT_CHOICE: Self = Self::Plain { choice: 0 };

    pub fn notified(self) -> Option<Id> {
        match self {
            Operation::Notify { condvar, .. } => Some(condvar),
            Operation::Plain { .. } | Operation::Bind => None,
        }
    }
}

/// The moves that make `operations`, given whom each `notify_one` among them woke.
pub(crate) fn moves(process: Id, operations: &[Operation], woken: &[u32]) -> Vec<Move> {
    let mut woken = woken.iter().copied();
    let mut moves = Vec::new();
    for &operation in operations {
        let choice = match operation {
            Operation::Plain { choice } => choice,
            Operation::Bind => continue,
            Operation::Notify { all: true, .. } => 0,
            Operation::Notify { all: false, .. } => woken.next().expect("one for each notify_one"),
        };
        moves.push(Move::new(process, choice));
    }
    moves
}

/// One way for a process to make a transition.
#[derive(Clone)]
pub(crate) struct Route {
    pub to: PositionId,
    /// What the route leaves in the primitive of its first operation.
    pub content: u32,
    pub progress: bool,
    pub spurious: bool,
    /// The mutex that it takes back after a time-out.
    pub retakes: Option<Id>,
    /// The mutex of a whole critical section.
    pub section: Option<Id>,
    pub operations: Vec<Operation>,
    /// That of the automata when the route was begun.
    revision: u32,
}

impl Route {
    /// Whether the two differ at most in where they lead.
    pub fn does_as(&self, other: &Route) -> bool {
        let deeds = |it: &Route| (it.content, it.progress, it.spurious, it.retakes, it.section);
        deeds(self) == deeds(other) && self.operations == other.operations
    }
}

/// Which transitions there are, and which may be merged.
#[derive(Clone, Copy)]
pub struct Rules {
    pub merges_sections: bool,
    /// Only under fairness: without it a process may stall at its choice for ever.
    pub merges_choices: bool,
    pub spurious_wake_ups: bool,
}

/// What merging an operation into a critical section takes for granted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Proviso {
    mutex: Id,
    notified: Option<Id>,
}

impl Proviso {
    /// Whether it is true of all code that is known so far.
    fn holds(self, automata: &Automata) -> bool {
        match self.notified {
            // A `try_lock` would see that the section is under way.
            None => !automata.is_try_locked[self.mutex],
            // A waiter with another mutex could run before the section ends.
            Some(condvar) => automata.partners[condvar].is_at_most(self.mutex),
        }
    }
}

/// What the routes in use take for granted. Code that is learnt later can break it.
#[derive(Default)]
pub(crate) struct MergedSections {
    provisos: FxHashSet<Proviso>,
    /// That of the first route, which is the oldest.
    revision: Option<u32>,
}

impl MergedSections {
    pub fn record(&mut self, route: &Route) {
        self.revision.get_or_insert(route.revision);
        let Some(mutex) = route.section else { return };
        for operation in &route.operations {
            self.provisos.insert(Proviso { mutex, notified: operation.notified() });
        }
    }

    /// If not, the search must start again with new routes.
    pub fn are_still_valid(&self, automata: &Automata) -> bool {
        !self.skip_a_binding(automata)
            && self.provisos.iter().all(|proviso| proviso.holds(automata))
    }

    /// Whether some route is older than a condvar's second mutex. It passes a wait that may now
    /// fail, so it leads to states that are not reachable.
    pub fn skip_a_binding(&self, automata: &Automata) -> bool {
        self.revision.is_some_and(|revision| revision != automata.revision)
    }
}

/// Works out the routes of one process, learning the edges that they need.
pub(crate) struct Router<'a> {
    pub automata: &'a mut Automata,
    pub process: Id,
    pub rules: Rules,
    /// Some check reads the local state of the process before the end.
    pub local_is_read: bool,
}

impl Router<'_> {
    /// Every transition from `from` while its primitive has `content`. A join is taken as ready.
    pub fn routes(&mut self, from: PositionId, content: u32) -> Result<Vec<Route>> {
        let mut routes = self.own_routes(from, content)?;
        if let Some(timed_out) = self.automata.position(self.process, from).late_time_out {
            for mut route in self.own_routes(timed_out, content)? {
                route.operations[0] = Operation::Plain { choice: Move::TIMEOUT };
                routes.push(route);
            }
        }
        Ok(routes)
    }

    fn own_routes(&mut self, from: PositionId, content: u32) -> Result<Vec<Route>> {
        let position = self.automata.position(self.process, from);
        let start = Route {
            to: from,
            content,
            progress: false,
            spurious: false,
            retakes: position.pending.object().filter(|_| position.has_timed_out),
            section: None,
            operations: Vec::new(),
            revision: self.automata.revision,
        };
        let mut routes = self.one_longer(&start)?;
        if self.rules.merges_sections
            && let Pending::Acquire(mutex) = self.end_of(&start).pending
            && let [locked] = &routes[..]
        {
            let mut sections = Vec::new();
            if self.finish_section(mutex, locked, &mut sections)? {
                routes = sections;
            }
        }
        let mut with_choices = Vec::new();
        for route in routes {
            self.add_choices(route, &mut with_choices)?;
        }
        Ok(with_choices)
    }

    fn end_of(&self, route: &Route) -> &Position {
        self.automata.position(self.process, route.to)
    }

    /// `route`, and then the edge for `input`.
    fn follow(&mut self, route: &Route, operation: Operation, input: u32) -> Result<Route> {
        let pending = self.end_of(route).pending;
        let edge = self.automata.edge(self.process, route.to, input)?;
        let written = || -> ValueId { edge.writes.expect("the operation writes") };
        let mut longer = route.clone();
        longer.to = edge.to;
        longer.progress |= edge.progress;
        longer.operations.push(operation);
        match pending {
            Pending::Acquire(_) | Pending::TryLock(_) => longer.content |= HELD,
            Pending::Release(_) => longer.content = written() << VALUE_SHIFT,
            Pending::Atomic(_) | Pending::Store(_) => longer.content = written(),
            _ => {}
        }
        Ok(longer)
    }

    /// Every way to make `route` one operation longer.
    fn one_longer(&mut self, route: &Route) -> Result<Vec<Route>> {
        let is_held = route.content & HELD != 0;
        let mutex_value = route.content >> VALUE_SHIFT;
        let mut operation = Operation::WITHOUT_CHOICE;
        let input = match self.end_of(route).pending {
            Pending::Done | Pending::Failed(_) => return Ok(Vec::new()),
            Pending::Choose(count) => return self.choices(route, count),
            Pending::Parked { timed, .. } => return self.wake_ups(route, timed),
            Pending::Acquire(_) if is_held => return Ok(Vec::new()),
            Pending::Acquire(_) => mutex_value,
            Pending::TryLock(_) if is_held => Pending::TAKEN,
            Pending::TryLock(_) => mutex_value + 1,
            Pending::Atomic(_) if self.automata.is_binding(self.process, route.to) => {
                return Ok(vec![self.bind(route)?]);
            }
            Pending::Atomic(_) => route.content,
            Pending::Notify { condvar, all } => {
                operation = Operation::Notify { condvar, all };
                Pending::NO_ANSWER
            }
            Pending::Release(_) | Pending::Store(_) | Pending::Join(_) | Pending::Sleep => {
                Pending::NO_ANSWER
            }
        };
        Ok(vec![self.follow(route, operation, input)?])
    }

    fn bind(&mut self, route: &Route) -> Result<Route> {
        let bound = self.follow(route, Operation::Bind, route.content)?;
        if self.end_of(&bound).pending.is_failed() {
            // The machine fails when it tries the wait, so that move must be made.
            return self.follow(route, Operation::WITHOUT_CHOICE, route.content);
        }
        Ok(bound)
    }

    fn choices(&mut self, route: &Route, count: u32) -> Result<Vec<Route>> {
        (0..count).map(|choice| self.follow(route, Operation::Plain { choice }, choice)).collect()
    }

    /// The ways in which a parked process wakes by itself. A notification is the notifier's move.
    fn wake_ups(&mut self, route: &Route, is_timed: bool) -> Result<Vec<Route>> {
        let mut routes = Vec::new();
        if is_timed {
            let time_out = Operation::Plain { choice: Move::TIMEOUT };
            routes.push(self.follow(route, time_out, Pending::TIMED_OUT)?);
        }
        if self.rules.spurious_wake_ups {
            let wake_up = Operation::Plain { choice: Move::SPURIOUS };
            let woken = self.follow(route, wake_up, Pending::WOKEN)?;
            routes.push(Route { spurious: true, ..woken });
        }
        Ok(routes)
    }

    /// Follows `route` to the release of `mutex`. False if some way there cannot be merged.
    fn finish_section(&mut self, mutex: Id, route: &Route, done: &mut Vec<Route>) -> Result<bool> {
        let pending = self.end_of(route).pending;
        let stays_inside = matches!(pending, Pending::Notify { .. } | Pending::Choose(_));
        let is_too_large = route.operations.len() > MOST_OPERATIONS || done.len() > MOST_ROUTES;
        if is_too_large || !(stays_inside || pending == Pending::Release(mutex)) {
            return Ok(false);
        }
        for longer in self.one_longer(route)? {
            let may_merge =
                |it: &Operation| Proviso { mutex, notified: it.notified() }.holds(self.automata);
            if !longer.operations.iter().all(may_merge) {
                return Ok(false);
            }
            if !stays_inside {
                done.push(Route { section: Some(mutex), ..longer });
            } else if !self.finish_section(mutex, &longer, done)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Adds `route` to `done`, with the choices that follow it where nobody can tell.
    fn add_choices(&mut self, route: Route, done: &mut Vec<Route>) -> Result<()> {
        let is_small = route.operations.len() < MOST_OPERATIONS && done.len() < MOST_ROUTES;
        let is_at_choice = matches!(self.end_of(&route).pending, Pending::Choose(_));
        if self.rules.merges_choices && is_small && is_at_choice {
            let options = self.one_longer(&route)?;
            if options.iter().all(|option| self.is_unseen(&route, option)) {
                for option in options {
                    self.add_choices(option, done)?;
                }
                return Ok(());
            }
        }
        done.push(route);
        Ok(())
    }

    /// Whether no check can tell the end of `before` from that of `after`. A failure can be told,
    /// because nobody moves after it.
    fn is_unseen(&self, before: &Route, after: &Route) -> bool {
        let keeps_local = self.end_of(after).local == self.end_of(before).local;
        (keeps_local || !self.local_is_read) && !self.end_of(after).pending.is_failed()
    }
}
