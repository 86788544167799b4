//! Decides which position a new edge leads to: one that is known, or a new one.

use super::automaton::StepStart;
use super::values::{ValueId, intern};
use super::{Automata, Edge, EdgeId, Pending, Position, PositionId};
use crate::runtime::{Action, Id, Kept, Next, Op, Value};
use riffle_base::Result;
use riffle_base::limits::stopped;
use riffle_base::phrase::{Phrase, phrase};

const MAX_OPERATIONS_IN_A_STEP: u32 = 1000;
const MAX_OPTIONS: u32 = 1 << 16;
/// A loop in a step whose rounds can differ multiplies the positions long before it gets deep.
/// It is stopped once a process has this many positions, and the loop has made this many rounds.
const MANY_POSITIONS: usize = 1 << 18;
const MANY_ROUNDS: usize = 8;

fn how_to_loop() -> Phrase {
    phrase!(
        "The explorer sees a loop come round only if each round is a step, or if it is written \
         with wait_while, spin_until, fetch_update or retry"
    )
}

impl Automata {
    /// The first position of a step that starts with `local`.
    pub(super) fn enter_step(
        &mut self,
        process: Id,
        local: Value,
        next: Next,
    ) -> Result<PositionId> {
        let automaton = &mut self.processes[process];
        let local = intern(&mut automaton.locals, local, &mut self.largest_value_bytes)?;
        let start = StepStart { local, has_ended: next == Next::Done };
        if let Some(&known) = automaton.step_starts.get(&start) {
            self.expect_next(process, known, &next)?;
            return Ok(known);
        }
        let pending = self.classify(process, &next)?;
        let first = Position {
            pending,
            local,
            late_time_out: None,
            next,
            parent: None,
            depth: 0,
            has_timed_out: false,
        };
        let position = self.add(process, first);
        self.processes[process].step_starts.insert(start, position);
        Ok(position)
    }

    /// The start of the loop that the code has just gone round. The loop promises that a round
    /// leaves nothing behind, so the process really is at that earlier position.
    pub(super) fn loop_start(
        &self,
        process: Id,
        from: PositionId,
        depth: u32,
        next: &Next,
    ) -> Result<PositionId> {
        let automaton = &self.processes[process];
        // A wait has two positions at one depth, and its loop starts at the earlier.
        let at_depth =
            automaton.ancestors(from).filter(|&at| automaton.position(at).depth == depth);
        let start = at_depth.last().unwrap_or(from);
        self.expect_next(process, start, next)?;
        Ok(start)
    }

    /// The one position of all ways through a call that have `kept` the same.
    pub(super) fn after_call(
        &mut self,
        process: Id,
        parent: EdgeId,
        kept: Kept,
        writes: Option<ValueId>,
        next: Next,
    ) -> Result<PositionId> {
        let automaton = &self.processes[process];
        let is_start = |&at: &PositionId| automaton.position(at).depth == kept.since_depth;
        let start = automaton.ancestors(parent.from).find(is_start).expect("the call has begun");
        let key = (start, kept);
        if let Some(&known) = automaton.calls.get(&key) {
            self.expect_next(process, known, &next)?;
            return Ok(known);
        }
        let position = self.extend_step(process, parent, writes, next)?;
        self.processes[process].calls.insert(key, position);
        Ok(position)
    }

    /// The position after `parent`, further on in the same step.
    pub(super) fn extend_step(
        &mut self,
        process: Id,
        parent: EdgeId,
        writes: Option<ValueId>,
        next: Next,
    ) -> Result<PositionId> {
        self.refuse_endless_step(process, parent.from)?;
        self.stop_branching_loop(process, parent.from, &next)?;
        match self.same_bare_wait(process, parent.from, writes, &next) {
            Some(parked) => self.end_round(process, parked, parent, next),
            None => self.add_within_step(process, parent, next),
        }
    }

    pub(super) fn add_within_step(
        &mut self,
        process: Id,
        parent: EdgeId,
        next: Next,
    ) -> Result<PositionId> {
        let pending = self.classify(process, &next)?;
        let before = self.position(process, parent.from);
        let position = Position {
            pending,
            local: before.local,
            late_time_out: None,
            next,
            parent: Some(parent),
            depth: before.depth + 1,
            has_timed_out: false,
        };
        Ok(self.add(process, position))
    }

    fn refuse_endless_step(&self, process: Id, from: PositionId) -> Result<()> {
        let position = self.position(process, from);
        if position.depth < MAX_OPERATIONS_IN_A_STEP + self.bare_waits.extra_operations() {
            return Ok(());
        }
        let Next::Op(_, site) = position.next else { unreachable!("only operations have edges") };
        let explanation = format!(
            "a step never returns: it passed {MAX_OPERATIONS_IN_A_STEP} operations at {}:{}. {}. \
             For ordinary code with long loops, use riffle::check with riffle::std",
            site.file(),
            site.line(),
            how_to_loop()
        );
        Err(self.instance.misuse(process, &explanation))
    }

    fn stop_branching_loop(&self, process: Id, from: PositionId, next: &Next) -> Result<()> {
        let automaton = &self.processes[process];
        let Next::Op(_, site) = next else { return Ok(()) };
        if automaton.positions.len() < MANY_POSITIONS {
            return Ok(());
        }
        let rounds = automaton.ancestors(from).filter(|&at| automaton.position(at).next == *next);
        if rounds.count() < MANY_ROUNDS {
            return Ok(());
        }
        Err(stopped(phrase!(
            "a step of {name} keeps looping at {file}:{line}. {advice}",
            name = &self.instance.processes[process].name,
            file = site.file(),
            line = site.line(),
            advice = how_to_loop(),
        )))
    }

    /// Adds a position. A parked one brings along those in which the process has woken and wants
    /// its mutex back, since no code runs in between.
    fn add(&mut self, process: Id, position: Position) -> PositionId {
        let inputs = self.inputs(position.pending);
        let automaton = &mut self.processes[process];
        let id = automaton.positions.len() as PositionId;
        let mut relocks = Vec::new();
        if let Next::Op(Op::Wake { mutex, deadline_nanos, .. }, _) = position.next {
            let relock_after = |input: u32| id + 1 + input;
            for input in 0..inputs {
                let wake_up = EdgeId { from: id, input };
                let to = relock_after(input);
                let may_be_late = deadline_nanos.is_some() && input == Pending::WOKEN;
                automaton.edges.insert(wake_up, Edge { to, writes: None, progress: false });
                relocks.push(Position {
                    pending: Pending::Acquire(mutex),
                    late_time_out: may_be_late.then(|| relock_after(Pending::TIMED_OUT)),
                    next: position.next.clone(),
                    parent: Some(wake_up),
                    has_timed_out: input == Pending::TIMED_OUT && deadline_nanos > Some(0),
                    ..position
                });
            }
        }
        automaton.positions.push(position);
        automaton.positions.extend(relocks);
        id
    }

    /// What `next` means to a search. Also notes the facts on which merged sections depend.
    fn classify(&mut self, process: Id, next: &Next) -> Result<Pending> {
        let op = match next {
            Next::Op(op, _) => *op,
            Next::Done => return Ok(Pending::Done),
            Next::Failed(failure) => return Ok(Pending::Failed(self.instance.blamed(failure))),
        };
        Ok(match op {
            Op::Lock(mutex) => Pending::Acquire(mutex),
            Op::TryLock(mutex) => {
                self.is_try_locked[mutex] = true;
                Pending::TryLock(mutex)
            }
            Op::Unlock(mutex) => Pending::Release(mutex),
            Op::Wait { condvar, mutex, deadline_nanos } => {
                self.has_timed_wait |= deadline_nanos.is_some();
                self.note_partner(condvar, mutex);
                Pending::Release(mutex)
            }
            Op::Wake { condvar, deadline_nanos, .. } => {
                Pending::Parked { condvar, timed: deadline_nanos.is_some() }
            }
            Op::NotifyOne(condvar) => Pending::Notify { condvar, all: false },
            Op::NotifyAll(condvar) => Pending::Notify { condvar, all: true },
            Op::Atomic { atomic, action: Action::Store(_), .. } => Pending::Store(atomic),
            Op::Atomic { atomic, .. } => Pending::Atomic(atomic),
            Op::Choose(count) if count > MAX_OPTIONS => {
                let excess =
                    format!("choose has {count} options; the explorer tries up to {MAX_OPTIONS}");
                return Err(self.instance.misuse(process, &excess));
            }
            Op::Choose(count) => Pending::Choose(count),
            Op::Join(other) => Pending::Join(other),
            // Under sequential consistency a fence, like a sleep, only takes a turn.
            Op::Sleep { .. } | Op::Fence(_) => Pending::Sleep,
        })
    }
}
