//! Tells an execution that has been followed from a script.

mod ending;

use super::execution::{Execution, Logged};
use super::graph::{INITIAL, Kind, NOWHERE, Stamp};
use super::halt::Violation;
use crate::program::{Deviation, Object, Op, Outcome, Place, Request, Seen, ThreadId};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{
    Cycle, Effect, Ending, Event, EventMeaning, Fairness, SPURIOUS_WAKE, TIME_OUT, Unstored,
};
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

struct Teller<'a, 'b> {
    execution: &'a mut Execution<'b>,
    events: Vec<Event>,
    /// The number of the step that tells each event.
    steps: FxHashMap<Stamp, usize>,
    named: Vec<Object>,
    /// Where each thread has last used each object.
    last_uses: FxHashMap<(ThreadId, Object), String>,
    /// The call into a dependency that the last step tells, with its thread and source.
    open_call: Option<(ThreadId, String, String)>,
    cycle_start: Option<usize>,
}

/// The name and the words of one step.
struct Words {
    op: &'static str,
    phrase: Phrase,
}

pub fn tell(execution: &mut Execution, violation: Option<&Violation>) -> (Vec<Event>, Ending) {
    let log = execution.log.take().unwrap_or_default();
    let mut teller = Teller {
        execution,
        events: Vec::new(),
        steps: FxHashMap::default(),
        named: Vec::new(),
        last_uses: FxHashMap::default(),
        open_call: None,
        cycle_start: None,
    };
    let mut told_before = Vec::new();
    for &logged in &log {
        told_before.push(teller.events.len());
        match logged {
            Logged::Request { thread, request, stamp, .. } => {
                teller.tell_request(thread, request, stamp)
            }
            Logged::Sleep { thread, place, nanos } => {
                let words = Words {
                    op: "sleep",
                    phrase: phrase!("sleeps for {time}", time = duration(nanos)),
                };
                teller.add_step(thread, words, None, teller.execution.source_of(place));
            }
            Logged::Repetition { first, times } => {
                teller.tell_repetition(told_before[first], times)
            }
        }
    }
    let remarks = violation.map(|it| teller.explain(it, &log)).unwrap_or_default();
    let cycle = teller.cycle_start.map(|start| Cycle {
        start,
        fairness: Fairness::Weak,
        locals_drift: false,
    });
    let ending = Ending::new(
        false,
        violation.map(|it| it.property().to_owned()),
        cycle,
        remarks,
        teller.legend(),
    );
    (teller.events, ending)
}

fn duration(nanos: u64) -> String {
    format!("{:?}", Duration::from_nanos(nanos))
}

impl Teller<'_, '_> {
    fn who(&self, thread: ThreadId) -> Phrase {
        self.execution.program.thread_name(thread)
    }

    fn name(&mut self, object: Object) -> Phrase {
        if !self.named.contains(&object) {
            self.named.push(object);
        }
        self.execution.program.object_name(object)
    }

    fn tell_request(&mut self, thread: ThreadId, request: Request, stamp: Option<Stamp>) {
        let source = self.source(thread, request.op.object(), request.place);
        let is_access = request.op.object().is_some() || matches!(request.op, Op::Fence(_));
        if let Some(call) = self.execution.program.call_around(request.place).filter(|_| is_access)
        {
            let event = stamp.map(|it| (it, &self.execution.graph.events[it]));
            if event.is_some_and(|(_, it)| matches!(it.kind, Kind::Retry) || it.is_blocked()) {
                return;
            }
            // A stale read may be the whole bug, so it gets a step of its own.
            let plain = phrase!("is in {function}", function = &call);
            let read = event.filter(|(_, it)| it.source().is_some());
            let phrase =
                read.map_or(plain.clone(), |(stamp, _)| self.with_staleness(plain.clone(), stamp));
            let call = (thread, source, call);
            if self.open_call.as_ref() != Some(&call) || phrase != plain {
                self.add_step(thread, Words { op: "call", phrase }, None, call.1.clone());
                self.open_call = Some(call);
            }
        } else if let Some(words) = self.words(request, stamp) {
            let object = request.op.object().map(|object| self.name(object).to_string());
            self.add_step(thread, words, object, source);
        } else {
            return;
        }
        self.steps.extend(stamp.map(|stamp| (stamp, self.events.len())));
    }

    fn add_step(
        &mut self,
        thread: ThreadId,
        Words { op, phrase }: Words,
        object: Option<String>,
        source: String,
    ) {
        self.open_call = None;
        self.push(self.who(thread), Words { op, phrase }, object, source);
    }

    fn push(
        &mut self,
        who: Phrase,
        Words { op, phrase }: Words,
        object: Option<String>,
        source: String,
    ) {
        self.events.push(Event {
            process: who.to_string(),
            op: op.to_owned(),
            object,
            choice: None,
            order: None,
            says: Vec::new(),
            text: phrase.to_string(),
            source,
            nanos: None,
            meaning: Unstored::new(EventMeaning {
                who,
                effect: Effect::Told(phrase),
                notes: Vec::new(),
            }),
        });
    }

    /// The steps after the first `before` are made again.
    fn tell_repetition(&mut self, before: usize, times: Option<usize>) {
        let Some(last) = self.events.get(before..).and_then(<[Event]>::last) else { return };
        let Some(times) = times else { return self.cycle_start = Some(before) };
        let first = before + 1;
        let phrase = plural!(
            times,
            "goes through the steps from {first} on, {count} more time",
            "goes through the steps from {first} on, {count} more times",
            first
        );
        self.push(last.who(), Words { op: "repeat", phrase }, None, String::new());
    }

    /// A guard's unlock has no place of its own, and gets that of its lock.
    fn source(&mut self, thread: ThreadId, object: Option<Object>, place: Place) -> String {
        let own = self.execution.program.source_of(place);
        let Some(object) = object else { return own.unwrap_or_default() };
        let last = self.last_uses.entry((thread, object)).or_default();
        own.inspect(|own| last.clone_from(own)).unwrap_or_else(|| last.clone())
    }

    fn words(&mut self, request: Request, stamp: Option<Stamp>) -> Option<Words> {
        let words = |op, phrase| Some(Words { op, phrase });
        let Some(stamp) = stamp else {
            let Op::Access { writes, .. } = request.op else { return None };
            let written = writes.then_some(0);
            return words(
                request.wording.name,
                self.action(request, Seen { written, ..unseen(false) })?,
            );
        };
        let graph = &self.execution.graph;
        let event = graph.events[stamp];
        match event.kind {
            Kind::Read { outcome: Outcome::Keep, .. } | Kind::Write { .. } | Kind::Choice(None) => {
                let found = match event.kind {
                    Kind::Write { is_update: true, .. } => graph.events[graph.read_of(stamp)].value,
                    Kind::Write { .. } => 0,
                    _ => event.value,
                };
                let written = event.is_write().then_some(event.value);
                let action = self.action(
                    request,
                    Seen { found, written, order: event.order, ..unseen(false) },
                )?;
                words(request.wording.name, self.with_staleness(action, stamp))
            }
            Kind::Fence if event.order == Relaxed => {
                words(request.wording.name, self.action(request, unseen(false))?)
            }
            Kind::Fence => words(
                "fence",
                phrase!("passes a fence ({order})", order = format!("{:?}", event.order)),
            ),
            Kind::Choice(Some(_)) if event.value == 0 => None,
            Kind::Choice(Some(Deviation::SpuriousWake)) => words(
                SPURIOUS_WAKE,
                self.action(request, unseen(false)).unwrap_or_else(|| phrase!("wakes spuriously")),
            ),
            Kind::Choice(Some(Deviation::TimeOut)) => words(
                TIME_OUT,
                self.action(request, unseen(false)).unwrap_or_else(|| phrase!("times out")),
            ),
            Kind::Expiry if matches!(request.op, Op::Sleep) => None,
            Kind::Expiry => words(TIME_OUT, phrase!("times out")),
            Kind::Choice(Some(Deviation::Clock))
                if event.value != super::execution::CLOCK_STANDS =>
            {
                words("clock", phrase!("is held up, and finds that the clock has jumped"))
            }
            Kind::Choice(Some(Deviation::Clock)) => {
                words("clock", phrase!("finds that the clock has not moved"))
            }
            Kind::Choice(Some(Deviation::WeakFailure)) => {
                words("weak-failure", phrase!("has compare_exchange_weak fail spuriously"))
            }
            Kind::Spawn(child) => {
                words("spawn", phrase!("spawns {process}", process = self.who(child)))
            }
            Kind::Join(other) => words("join", Effect::Joins { process: self.who(other) }.phrase()),
            Kind::Read { .. } | Kind::Selection | Kind::Finish | Kind::Retry => None,
        }
    }

    /// An operation in the words of its primitive.
    fn action(&mut self, request: Request, seen: Seen) -> Option<Phrase> {
        // An object gets its number only once it is told of.
        (request.wording.tell)(Seen { object: Phrase::default(), ..seen })?;
        let object = request.op.object().map(|object| self.name(object)).unwrap_or_default();
        (request.wording.tell)(Seen { object, ..seen })
    }

    /// Says so if a step that has been told has overwritten what this one reads or writes.
    fn with_staleness(&self, action: Phrase, stamp: Stamp) -> Phrase {
        let graph = &self.execution.graph;
        let event = &graph.events[stamp];
        if event.location == NOWHERE {
            return action;
        }
        // A long loop has many writes, and those that have been told are the older ones.
        let later = graph.newer_writes(stamp).iter().take(64);
        let Some(&newer) = later.rev().find_map(|write| self.steps.get(write)) else {
            return action;
        };
        match event.source().map(|source| (source, self.steps.get(&source))) {
            Some((INITIAL, _)) => phrase!(
                "{action} (stale: the initial value, not that of step {newer})",
                action,
                newer
            ),
            Some((_, Some(&step))) => {
                phrase!(
                    "{action} (stale: the value of step {step}, not of step {newer})",
                    action,
                    step,
                    newer
                )
            }
            Some((_, None)) => phrase!("{action} (stale: it misses step {newer})", action, newer),
            None => phrase!("{action} (takes effect before step {newer})", action, newer),
        }
    }
}

/// An operation that has found and written nothing.
fn unseen(is_blocked: bool) -> Seen {
    Seen { object: Phrase::default(), found: 0, written: None, order: Relaxed, is_blocked }
}
