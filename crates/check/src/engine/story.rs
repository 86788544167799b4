//! Tells an execution that has been followed from a script.

use super::event::{INITIAL, Kind, NOWHERE, Stamp};
use super::execution::{Execution, Logged};
use super::halt::Violation;
use super::plain::Access;
use super::steps::Status;
use crate::native::{Deviation, Object, Op, Outcome, Seen, ThreadId};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{
    Effect, Event, EventMeaning, Remark, SPURIOUS_WAKE, TIME_OUT, Unstored, Wait,
};
use riffle_base::{Site, source_line};
use rustc_hash::FxHashMap;

/// The steps of a story, and what is said after them.
pub(super) struct Told {
    pub events: Vec<Event>,
    pub remarks: Vec<Remark>,
    /// Where each object was made.
    pub legend: Phrase,
}

struct Teller<'a, 'b> {
    execution: &'a mut Execution<'b>,
    log: Vec<Logged>,
    events: Vec<Event>,
    /// The number of the step that tells each event.
    steps: FxHashMap<Stamp, usize>,
    named: Vec<Object>,
}

/// The name and the words of one step.
struct Words {
    op: &'static str,
    phrase: Phrase,
}

pub(super) fn tell(execution: &mut Execution, violation: &Violation) -> Told {
    let log = execution.log.take().unwrap_or_default();
    let mut teller = Teller {
        execution,
        log,
        events: Vec::new(),
        steps: FxHashMap::default(),
        named: Vec::new(),
    };
    for index in 0..teller.log.len() {
        teller.tell_step(index);
    }
    let remarks = teller.explain(violation);
    let legend = teller.legend();
    Told { events: teller.events, remarks, legend }
}

fn object_of(op: Op) -> Option<Object> {
    match op {
        Op::Read(variable, _) | Op::Store { variable, .. } => Some(variable.object),
        Op::Access { object, .. } => Some(object),
        _ => None,
    }
}

/// Whether the place is in riffle's own source, as that of a call from a destructor is.
fn is_internal(site: Site) -> bool {
    let engine = std::path::Path::new(file!());
    let source = engine.ancestors().nth(2).expect("this file is in src/engine");
    let file = std::path::Path::new(site.file());
    file.starts_with(source.join("std")) || file.starts_with(source.join("native"))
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

    fn tell_step(&mut self, index: usize) {
        let Logged { thread, request, stamp } = self.log[index];
        let Some(Words { op, phrase }) = self.words(index) else { return };
        if let Some(stamp) = stamp {
            self.steps.insert(stamp, self.events.len() + 1);
        }
        let who = self.who(thread);
        let object = object_of(request.op).map(|object| self.name(object).to_string());
        self.events.push(Event {
            process: who.to_string(),
            op: op.to_owned(),
            object,
            choice: None,
            order: None,
            says: Vec::new(),
            text: phrase.to_string(),
            source: self.place(index),
            nanos: None,
            meaning: Unstored::new(EventMeaning {
                who,
                effect: Effect::Told(phrase),
                notes: Vec::new(),
            }),
        });
    }

    /// A guard's unlock has no place of its own, and gets that of its lock.
    fn place(&self, index: usize) -> String {
        let Logged { thread, request, .. } = self.log[index];
        let object = object_of(request.op);
        let earlier = self.log[..index].iter().rev().filter(|it| it.thread == thread);
        let same_object =
            earlier.filter(|it| object.is_some() && object_of(it.request.op) == object);
        let mut sites = std::iter::once(request.site).chain(same_object.map(|it| it.request.site));
        sites.find(|site| !is_internal(site)).map(source_line).unwrap_or_default()
    }

    fn words(&mut self, index: usize) -> Option<Words> {
        let Logged { request, stamp, .. } = self.log[index];
        let words = |op, phrase| Some(Words { op, phrase });
        let Some(stamp) = stamp else {
            let Op::Access { object, writes } = request.op else { return None };
            let cell = self.name(object);
            return match writes {
                true => words("write", phrase!("writes {cell}", cell)),
                false => words("read", phrase!("reads {cell}", cell)),
            };
        };
        let event = self.execution.graph.events[stamp];
        match event.kind {
            Kind::Read { outcome: Outcome::Keep, .. } | Kind::Write { .. } | Kind::Choice(None) => {
                let action = self.action(index, false)?;
                words(request.wording.name, self.with_staleness(action, stamp))
            }
            Kind::Fence => words(
                "fence",
                phrase!("passes a fence ({order})", order = format!("{:?}", event.order)),
            ),
            Kind::Choice(Some(_)) if event.value == 0 => None,
            Kind::Choice(Some(Deviation::SpuriousWake)) => {
                words(SPURIOUS_WAKE, phrase!("wakes spuriously"))
            }
            Kind::Choice(Some(Deviation::TimeOut)) | Kind::Expiry => {
                words(TIME_OUT, phrase!("times out"))
            }
            Kind::Choice(Some(Deviation::WeakFailure)) => {
                words("weak-failure", phrase!("has compare_exchange_weak fail spuriously"))
            }
            Kind::Spawn(child) => {
                words("spawn", phrase!("spawns {process}", process = self.who(child)))
            }
            Kind::Join(other) => words("join", Effect::Joins { process: self.who(other) }.phrase()),
            Kind::Read { .. } | Kind::Finish | Kind::Retry | Kind::Overrun => None,
        }
    }

    /// An operation in the words of its primitive.
    fn action(&mut self, index: usize, is_blocked: bool) -> Option<Phrase> {
        let Logged { request, stamp, .. } = self.log[index];
        let graph = &self.execution.graph;
        let event = &graph.events[stamp?];
        let found = match event.kind {
            Kind::Write { is_update: true, .. } => graph.events[graph.read_of(stamp?)].value,
            Kind::Write { .. } => 0,
            _ => event.value,
        };
        let written = event.is_write().then_some(event.value);
        let tell = |object| (request.wording.tell)(Seen { object, found, written, is_blocked });
        // An object gets its number only once it is told of.
        tell(Phrase::default())?;
        tell(object_of(request.op).map(|object| self.name(object)).unwrap_or_default())
    }

    /// Says so if a step that has been told has overwritten what this one reads or writes.
    fn with_staleness(&self, action: Phrase, stamp: Stamp) -> Phrase {
        let graph = &self.execution.graph;
        let event = &graph.events[stamp];
        if event.location == NOWHERE {
            return action;
        }
        let later = graph.newer_writes(stamp);
        let Some(&newer) = later.iter().rev().find_map(|write| self.steps.get(write)) else {
            return action;
        };
        match event.source().map(|source| (source, self.steps.get(&source))) {
            Some((INITIAL, _)) => {
                phrase!(
                    "{action} (stale: the initial value, not that of step {newer})",
                    action,
                    newer
                )
            }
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

    fn explain(&mut self, violation: &Violation) -> Vec<Remark> {
        let threads: Vec<ThreadId> = self.execution.graph.thread_ids().collect();
        let has_panicked =
            |&it: &ThreadId| matches!(self.execution.threads[it].request.op, Op::Panic);
        let mut failed: Vec<ThreadId> = threads.iter().copied().filter(has_panicked).collect();
        if let &Violation::Failure { thread, .. } = violation
            && !failed.contains(&thread)
        {
            failed.push(thread);
        }
        let fails = |thread| Remark::Fails {
            who: self.who(thread),
            message: self.execution.program.failure(thread).message,
        };
        let mut remarks: Vec<Remark> = failed.into_iter().map(fails).collect();
        match *violation {
            Violation::Failure { .. } => {}
            Violation::Deadlock | Violation::Livelock => {
                remarks.extend(threads.into_iter().filter_map(|thread| self.why_stuck(thread)));
            }
            Violation::Race { object, first, second } => {
                remarks.extend([first, second].map(|access| self.side_of_race(object, access)));
                remarks.push(Remark::Told(phrase!("Neither happens before the other")));
            }
            Violation::Leak { object, site } => {
                let object = self.execution.program.object_name(object);
                let place = source_line(site);
                remarks.push(Remark::Told(phrase!(
                    "{object}, made at {place}, is never freed",
                    object,
                    place
                )));
            }
        }
        remarks
    }

    fn side_of_race(&mut self, object: Object, access: Access) -> Remark {
        let who = self.who(access.thread);
        let cell = self.name(object);
        let place = source_line(access.site);
        Remark::Told(match access.writes {
            // Only a destructor has no place in the user's code.
            true if is_internal(access.site) => phrase!(
                "{who} drops {cell} (if std's own Arc did that, use riffle::std's, which a check sees)",
                who,
                cell
            ),
            true => phrase!("{who} writes {cell} at {place}", who, cell, place),
            false => phrase!("{who} reads {cell} at {place}", who, cell, place),
        })
    }

    fn why_stuck(&mut self, thread: ThreadId) -> Option<Remark> {
        let who = self.who(thread);
        let place = source_line(self.execution.threads[thread].request.site);
        match self.execution.status(thread) {
            Status::Joining(other) => {
                Some(Remark::Waits { who, wait: Wait::End { process: self.who(other) } })
            }
            Status::Spinning => {
                Some(Remark::Told(phrase!("{who} can spin for ever at {place}", who, place)))
            }
            Status::Blocked => {
                let index = self.log.iter().rposition(|logged| logged.thread == thread)?;
                let waits = self.action(index, true).unwrap_or_else(|| phrase!("is blocked"));
                Some(Remark::Told(match self.holder(thread) {
                    Some(holder) => phrase!(
                        "{who} {waits}, held by {holder} ({place})",
                        who,
                        waits,
                        holder,
                        place
                    ),
                    None => phrase!("{who} {waits} ({place})", who, waits, place),
                }))
            }
            _ => None,
        }
    }

    /// Who has the mutex that the thread waits for.
    fn holder(&self, thread: ThreadId) -> Option<Phrase> {
        let graph = &self.execution.graph;
        let Kind::Read { read, source, .. } = graph.last_event(thread)?.kind else { return None };
        let lock = graph.events.get(source)?;
        (read.waiting == crate::native::Waiting::ForMutex).then(|| self.who(lock.thread))
    }

    fn legend(&mut self) -> Phrase {
        let program = &mut self.execution.program;
        let lines = self.named.iter().filter_map(|&object| {
            let place = source_line(program.object_site(object).filter(|site| !is_internal(site))?);
            Some(phrase!(
                "{object} was made at {place}",
                object = program.object_name(object),
                place
            ))
        });
        Phrase::joined(lines, "\n")
    }
}
