//! Runs a step again along recorded answers, and notices code that does not repeat itself.

use super::{Automata, EdgeId, LearntEdge, Pending, Position, PositionId, ValueId};
use crate::learn::trials::{Answer, contradiction};
use crate::model::Model;
use crate::runtime::{Id, Instance, Kept, Next, Op, Runner, Value, hidden_state};
use riffle_base::Result;
use std::sync::Arc;

/// The audit runs at most this many edges, spread evenly over all.
const AUDITED_EDGES: usize = 20_000;

/// What the code did when an edge was run.
pub(in crate::learn) struct Observed {
    pub next: Next,
    pub wrote: Option<Value>,
    pub progress: bool,
    /// The local state, if a step ended on the way.
    pub local: Option<Value>,
    pub depth: u32,
    /// The code came back to the start of a loop whose rounds have no memory.
    pub looped: bool,
    pub kept: Option<Kept>,
}

impl Automata {
    /// The local state and the first operation of a process.
    pub(super) fn observe_start(&mut self, process: Id) -> Result<(Value, Next)> {
        if let Some(Observed { local: Some(local), next, .. }) = self.trials.start(process) {
            return Ok((local, next));
        }
        self.has_run_alone = true;
        let code = &self.instance.processes[process];
        let start = || Runner::new(&self.instance, process).advance(0);
        let next = self.heartbeat.during(&code.name, start)?;
        self.instance.check_tracked(process)?;
        Ok((code.local.get(), next))
    }

    /// What the code does on `edge`: as a trial saw it, or else by running the step alone.
    pub(super) fn observe(&mut self, process: Id, edge: EdgeId) -> Result<Observed> {
        let automaton = &self.processes[process];
        let local = &automaton.locals[automaton.position(edge.from).local as usize];
        let path = self.path_to(process, edge);
        let answers = path.iter().map(|it| self.answer(automaton.position(it.from), it.input));
        if let Some(observed) = self.trials.recall(process, local, answers) {
            self.suspended.interrupt();
            return Ok(observed);
        }
        self.has_run_alone = true;
        let take = || self.suspended.take(process, automaton, edge.from);
        let suspended = self.heartbeat.during("a destructor", take);
        let (observed, runner) = self.execute(&self.instance, process, edge, suspended)?;
        self.suspended.keep(process, runner);
        Ok(observed)
    }

    /// The edges on which code runs, from the start of the step up to and including `edge`.
    pub(super) fn path_to(&self, process: Id, edge: EdgeId) -> Vec<EdgeId> {
        let automaton = &self.processes[process];
        let mut path = vec![edge];
        path.extend(automaton.edges_before(edge.from));
        path.reverse();
        // No code runs between waking up and locking again.
        path.retain(|it| !matches!(automaton.position(it.from).pending, Pending::Parked { .. }));
        path
    }

    /// Runs `edge`: with a runner that is `suspended` at its start, or else by running its step
    /// again. Also gives the runner, where it has stopped.
    fn execute(
        &self,
        instance: &Arc<Instance>,
        process: Id,
        edge: EdgeId,
        suspended: Option<Runner>,
    ) -> Result<(Observed, Runner)> {
        let automaton = &self.processes[process];
        let position = automaton.position(edge.from);
        let code = &instance.processes[process];
        code.local.set(&automaton.locals[position.local as usize]);
        self.heartbeat.during(&code.name, || {
            let mut runner = match suspended {
                Some(runner) => runner,
                None => self.run_up_to(instance, process, edge)?,
            };
            Ok((self.advance(instance, process, &mut runner, edge)?, runner))
        })
    }

    /// Runs `edge` with a runner that stands at its start.
    pub(super) fn advance(
        &self,
        instance: &Instance,
        process: Id,
        runner: &mut Runner,
        edge: EdgeId,
    ) -> Result<Observed> {
        let position = self.position(process, edge.from);
        let answer = self.prepare(instance, position, edge.input);
        let written = position.written().and_then(|id| instance.objects[id].cell());
        let wrote = written.map(|cell| cell.get());
        let progress_before = runner.progress();
        let steps_before = runner.steps();
        runner.ask_what_is_kept();
        let next = runner.advance(answer)?;
        instance.check_tracked(process)?;
        Ok(Observed {
            next,
            wrote,
            progress: runner.progress() > progress_before,
            local: (runner.steps() > steps_before).then(|| instance.processes[process].local.get()),
            depth: runner.depth(),
            looped: runner.looped(),
            kept: runner.take_kept(),
        })
    }

    /// Runs a step from its start to where `edge` starts.
    fn run_up_to(&self, instance: &Arc<Instance>, process: Id, edge: EdgeId) -> Result<Runner> {
        let mut runner = Runner::new(instance, process);
        let mut next = runner.advance(0)?;
        for EdgeId { from, input } in self.path_to(process, edge) {
            self.expect_next(process, from, &next)?;
            if from != edge.from {
                next =
                    runner.advance(self.prepare(instance, self.position(process, from), input))?;
                instance.check_tracked(process)?;
            }
        }
        Ok(runner)
    }

    /// What the operation at `position` tells its process, given `input`.
    fn answer(&self, position: &Position, input: u32) -> Answer<'_> {
        let Next::Op(op, _) = position.next else { unreachable!("only operations have edges") };
        let value = |object: Id, value: ValueId| &self.values[object][value as usize];
        match op {
            Op::Lock(mutex) => Answer { word: 0, found: Some(value(mutex, input)) },
            Op::Wake { mutex, .. } => {
                let wake_up = position.parent.expect("a process locks again only after it woke");
                let has_timed_out = wake_up.input == Pending::TIMED_OUT;
                Answer { word: has_timed_out.into(), found: Some(value(mutex, input)) }
            }
            Op::TryLock(mutex) if input != Pending::TAKEN => {
                Answer { word: 1, found: Some(value(mutex, input - 1)) }
            }
            Op::Atomic { atomic, action, .. } => {
                let old = *value(atomic, input).as_type().expect("an atomic holds a word");
                let (_, word) = action.apply(old);
                Answer { word, found: None }
            }
            Op::Choose(_) => Answer { word: input.into(), found: None },
            _ => Answer { word: 0, found: None },
        }
    }

    /// Does to the data what the operation at `position` does with `input`, and gives its answer.
    fn prepare(&self, instance: &Instance, position: &Position, input: u32) -> u64 {
        let Next::Op(op, _) = position.next else { unreachable!("only operations have edges") };
        let Answer { word, found } = self.answer(position, input);
        match op {
            Op::Lock(mutex) | Op::TryLock(mutex) | Op::Wake { mutex, .. } => {
                if let (Some(cell), Some(value)) = (instance.objects[mutex].cell(), found) {
                    cell.set(value);
                }
            }
            Op::Unlock(mutex) | Op::Wait { mutex, .. } => instance.objects[mutex].commit(),
            Op::Atomic { atomic, action, .. } => {
                let (new, _) = action.apply(word);
                instance.objects[atomic].word().write(new);
            }
            _ => {}
        }
        word
    }

    /// Refuses the model unless the code has come to what it came to before at `position`.
    pub(super) fn expect_next(&self, process: Id, position: PositionId, next: &Next) -> Result<()> {
        let expected = &self.position(process, position).next;
        if next == expected {
            return Ok(());
        }
        let name = &self.instance.processes[process].name;
        Err(hidden_state(&contradiction(name, expected, next)))
    }

    /// Runs edges again on a new instance and in another order, which shows most hidden state.
    ///
    /// That is not needed if every edge was seen in a real run, and then it is not done: running a
    /// step alone is what unsafe code cannot bear.
    pub fn audit(&self, model: &Model) -> Result<()> {
        let fresh = model.guarded_instance();
        if !self.starts_like(&fresh) {
            return Err(hidden_state("the set-up made two different systems"));
        }
        if !self.has_run_alone {
            return Ok(());
        }
        let _restored = fresh.restore_on_drop();
        let stride = self.learnt.len().div_ceil(AUDITED_EDGES).max(1);
        for &LearntEdge { process, id } in self.learnt.iter().rev().step_by(stride) {
            self.audit_edge(&fresh, process, id)?;
        }
        Ok(())
    }

    fn starts_like(&self, fresh: &Instance) -> bool {
        let mut pairs = fresh.objects.iter().zip(&self.values);
        fresh.objects.len() == self.values.len()
            && fresh.processes.len() == self.processes.len()
            && pairs.all(|(it, values)| {
                it.cell().is_none_or(|cell| Some(&cell.get()) == values.first())
            })
    }

    fn audit_edge(&self, fresh: &Arc<Instance>, process: Id, id: EdgeId) -> Result<()> {
        let automaton = &self.processes[process];
        let edge = automaton.edges[&id];
        let (again, _) = self.execute(fresh, process, id, None)?;
        self.expect_next(process, edge.to, &again.next)?;

        if self.agrees(process, id, &again) {
            return Ok(());
        }
        let site = automaton.position(id.from).site();
        let name = &fresh.processes[process].name;
        let sign = format!("{name} computed two results near {}:{}", site.file(), site.line());
        Err(hidden_state(&sign))
    }

    /// Whether the code has `again` left the data and made the progress that an edge says.
    pub(super) fn agrees(&self, process: Id, id: EdgeId, again: &Observed) -> bool {
        let automaton = &self.processes[process];
        let edge = automaton.edges[&id];
        let written = automaton.position(id.from).written().zip(edge.writes);
        let wrote = written.map(|(object, value)| &self.values[object][value as usize]);
        let local = &automaton.locals[automaton.position(edge.to).local as usize];
        again.wrote.as_ref() == wrote
            && again.local.as_ref().is_none_or(|again| again == local)
            && again.progress == edge.progress
    }
}
