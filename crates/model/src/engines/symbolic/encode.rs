//! Writes a transition as a relation between diagrams.
//!
//! It rewrites the location of its process and the variable that it watches. If it notifies, it
//! also passes every process that could be waiting, and carries down what is left to be done.

use super::diagram::{Level, Relation, Relations, Rewrite};
use super::order::Order;
use super::table::{Table, Transition};
use crate::learn::routes::Operation;
use crate::runtime::Id;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a transition does at one level.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Change { from: u32, to: u32 },
    MayWake(Id),
}

/// What the notifications of one condvar have yet to do. Their order makes no difference, since
/// nobody begins to wait between them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Wakes {
    All,
    /// So many more waiters, unless they run out. If one was passed over they have not.
    Some {
        count: u32,
        passed_one_over: bool,
    },
}

/// By condvar. One whose notifications are spent is left out.
type Notifications = BTreeMap<Id, Wakes>;

/// The rest of a transition, below some level.
#[derive(Clone)]
enum Rest {
    /// A `notify_one` would wake nobody, although somebody waits.
    Impossible,
    Changes(Option<Relation>),
}

/// The parts of a transition from some level down, with the notifications that are left there.
type Remainder = (Vec<(Level, Part)>, Notifications);

pub(super) struct Encoder<'a> {
    table: &'a Table,
    order: &'a Order,
    pub relations: Relations,
    /// Many transitions end alike, above all in what they do to the sleepers below them.
    known: FxHashMap<Remainder, Rest>,
}

fn notifications(operations: &[Operation]) -> Notifications {
    let mut notifications = Notifications::new();
    for &operation in operations {
        let Operation::Notify { condvar, all } = operation else { continue };
        let wakes = match notifications.get(&condvar) {
            _ if all => Wakes::All,
            Some(Wakes::All) => Wakes::All,
            Some(Wakes::Some { count, .. }) => {
                Wakes::Some { count: count + 1, passed_one_over: false }
            }
            None => Wakes::Some { count: 1, passed_one_over: false },
        };
        notifications.insert(condvar, wakes);
    }
    notifications
}

impl<'a> Encoder<'a> {
    pub fn new(table: &'a Table, order: &'a Order) -> Self {
        Self { table, order, relations: Relations::default(), known: FxHashMap::default() }
    }

    pub fn encode(&mut self, transition: &Transition) -> Relation {
        let Self { table, order, .. } = *self;
        let Transition { from, to, route, .. } = transition;
        let notifications = notifications(&route.operations);
        let mut parts = BTreeMap::new();
        for &sleeper in notifications.keys().flat_map(|&condvar| &table.sleepers[condvar]) {
            parts.insert(order.level(sleeper), Part::MayWake(sleeper));
        }
        if let Some(watched) = table.watched_in(*from) {
            let change = Part::Change { from: from.content, to: route.content };
            parts.insert(order.level(watched), change);
        }
        // The notifier may be a sleeper too, but it is not waiting when it notifies.
        parts.insert(order.level(from.process), Part::Change { from: from.location, to: *to });

        match self.rest(&Vec::from_iter(parts), &notifications) {
            Rest::Changes(Some(relation)) => relation,
            _ => unreachable!("a transition changes its process"),
        }
    }

    /// `parts` go from the top down.
    fn rest(&mut self, parts: &[(Level, Part)], left: &Notifications) -> Rest {
        let Some((&(level, part), lower)) = parts.split_first() else {
            let is_lost =
                |wakes: &Wakes| matches!(wakes, Wakes::Some { passed_one_over: true, .. });
            return if left.values().any(is_lost) { Rest::Impossible } else { Rest::Changes(None) };
        };
        let key = (parts.to_vec(), left.clone());
        if let Some(known) = self.known.get(&key) {
            return known.clone();
        }
        let unchanged = self.rest(lower, left);
        let rewrites = match part {
            Part::Change { from, to } => unchanged.after(from, to).into_iter().collect(),
            Part::MayWake(_) if left.is_empty() => return unchanged,
            Part::MayWake(sleeper) => self.wake_ups(sleeper, lower, left, &unchanged),
        };
        let rest = match rewrites.is_empty() {
            true => Rest::Impossible,
            false => Rest::Changes(Some(self.relations.any_of(level, rewrites))),
        };
        self.known.insert(key, rest.clone());
        rest
    }

    /// What becomes of `sleeper` at each of its locations.
    fn wake_ups(
        &mut self,
        sleeper: Id,
        lower: &[(Level, Part)],
        left: &Notifications,
        unchanged: &Rest,
    ) -> Vec<Rewrite> {
        let table = self.table;
        let mut fates = BTreeMap::new();
        let mut rewrites = Vec::new();
        for location in table.values(sleeper) {
            match table.parked_on(sleeper, location) {
                Some(condvar) if left.contains_key(&condvar) => {
                    let fate =
                        fates.entry(condvar).or_insert_with(|| self.fate(condvar, lower, left));
                    rewrites.extend(fate.passed_over.after(location, location));
                    rewrites.extend(fate.woken.after(location, table.woken(sleeper, location)));
                }
                _ => rewrites.extend(unchanged.after(location, location)),
            }
        }
        rewrites
    }

    fn fate(&mut self, condvar: Id, lower: &[(Level, Part)], left: &Notifications) -> Fate {
        let Wakes::Some { count, passed_one_over } = left[&condvar] else {
            return Fate { woken: self.rest(lower, left), passed_over: Rest::Impossible };
        };
        let mut once_woken = left.clone();
        match count - 1 {
            0 => once_woken.remove(&condvar),
            count => once_woken.insert(condvar, Wakes::Some { count, passed_one_over }),
        };
        let mut once_passed = left.clone();
        once_passed.insert(condvar, Wakes::Some { count, passed_one_over: true });
        Fate { woken: self.rest(lower, &once_woken), passed_over: self.rest(lower, &once_passed) }
    }
}

/// What follows below a process that waits on a condvar which is notified.
struct Fate {
    woken: Rest,
    passed_over: Rest,
}

impl Rest {
    fn after(&self, from: u32, to: u32) -> Option<Rewrite> {
        match self {
            Rest::Impossible => None,
            Rest::Changes(then) => Some(Rewrite { from, to, then: then.clone() }),
        }
    }
}
