//! Makes it a failure to wait on one condvar with two mutexes, as it may be with std's.
//!
//! Nearly every condvar is only ever seen with one mutex, and needs nothing. Once one has been seen
//! with two, it gets a value, which is the mutex that it is *bound* to in this run. Each wait on it
//! then starts at an added position, which works on that value like an operation on an atomic: it
//! binds the condvar, or fails if it is bound to another mutex.

use super::{Automata, Edge, EdgeId, Partner, Pending, Position, PositionId, ValueId};
use crate::runtime::{Id, Next, Op, Value};
use riffle_base::property::NO_PANIC;

const UNBOUND: ValueId = 0;

/// Where the added position before one wait leads.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// The condvar's value when it is bound to this wait's mutex.
    own: ValueId,
    wait: PositionId,
    failure: PositionId,
}

impl Automata {
    /// Notes that somebody waits on `condvar` with `mutex`.
    pub(super) fn note_partner(&mut self, condvar: Id, mutex: Id) {
        let partner = &mut self.partners[condvar];
        if partner.is_at_most(mutex) {
            *partner = Partner::One(mutex);
        } else if *partner != Partner::Several {
            *partner = Partner::Several;
            self.values[condvar].insert(Value::new(None::<Id>));
            self.revision += 1;
        }
    }

    /// Whether the process binds a condvar at `position`.
    pub fn is_binding(&self, process: Id, position: PositionId) -> bool {
        self.processes[process].bindings.contains_key(&position)
    }

    /// The edge, if it starts at a position that binds. No code runs on it.
    pub(super) fn binding_edge(&self, process: Id, id: EdgeId) -> Option<Edge> {
        let binding = self.processes[process].bindings.get(&id.from)?;
        Some(if id.input == UNBOUND || id.input == binding.own {
            Edge { to: binding.wait, writes: Some(binding.own), progress: false }
        } else {
            Edge { to: binding.failure, writes: Some(id.input), progress: false }
        })
    }

    /// Where an edge to `position` must lead: to the binding before it, if it needs one.
    pub(super) fn entrance(&mut self, process: Id, position: PositionId) -> PositionId {
        let automaton = &mut self.processes[process];
        let wait = automaton.position(position);
        let Next::Op(Op::Wait { condvar, mutex, .. }, _) = wait.next else { return position };
        if self.partners[condvar] != Partner::Several || wait.pending != Pending::Release(mutex) {
            return position;
        }
        if let Some(&known) = automaton.entrances.get(&position) {
            return known;
        }
        let entrance = automaton.positions.len() as PositionId;
        let added = [Pending::Atomic(condvar), Pending::Failed(NO_PANIC)].map(|pending| Position {
            pending,
            next: wait.next.clone(),
            ..*wait
        });
        automaton.positions.extend(added);
        let (own, _) = self.values[condvar].insert_full(Value::new(Some(mutex)));
        let binding = Binding { own: own as ValueId, wait: position, failure: entrance + 1 };
        automaton.bindings.insert(entrance, binding);
        automaton.entrances.insert(position, entrance);
        entrance
    }

    /// Puts bindings before the waits that were learnt while they needed none.
    pub(super) fn redirect_edges(&mut self) {
        for index in 0..self.learnt.len() {
            let learnt = self.learnt[index];
            let edge = self.processes[learnt.process].edges[&learnt.id];
            let to = self.entrance(learnt.process, edge.to);
            self.processes[learnt.process].edges.insert(learnt.id, Edge { to, ..edge });
        }
    }
}
