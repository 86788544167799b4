//! Keeps a running program in step with a graph.
//!
//! An event is first added to the graph, and then *performed*: its thread gets the answer and runs
//! to its next request. A replay performs a whole graph on a fresh run of the program.

use super::event::{Event, INITIAL, Kind, Location, Stamp};
use super::graph::Graph;
use super::halt::{Coverage, Halt, Lessons, Step, Violation};
use super::pairing::may_be_same;
use super::pauses::Pause;
use super::plain::{Access, PlainMemory};
use super::seq_cst::SeqCstCheck;
use super::settings::{PerDeviation, Settings};
use super::spin::ProbedLoops;
use crate::native::{Object, Op, Outcome, Program, Request, ThreadId};
use riffle_base::limits::{Budget, stopped};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::source_line;
use riffle_base::{Error, ErrorKind};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::panic::Location as Place;

/// A thread of the running program.
pub struct Live {
    pub request: Request,
    /// How many of its events have been performed.
    pub done: usize,
    /// Its end has been performed, or no thread has its number.
    pub is_gone: bool,
    pub is_joined: bool,
    pub deviations: PerDeviation<u32>,
    pub overruns: u32,
    /// The requests after `request`, where a probe has run the thread ahead of the graph.
    pub ahead: VecDeque<Request>,
}

impl Live {
    fn gone() -> Self {
        Self {
            request: Request::silent(Op::Finish, Place::caller()),
            done: 0,
            is_gone: true,
            is_joined: false,
            deviations: [0; 3],
            overruns: 0,
            ahead: VecDeque::new(),
        }
    }

    /// For the next run.
    fn reset(&mut self) {
        self.done = 0;
        self.is_gone = true;
        self.is_joined = false;
        self.deviations = [0; 3];
        self.overruns = 0;
        self.ahead.clear();
    }
}

/// Something that a story may tell.
pub struct Logged {
    pub thread: ThreadId,
    pub request: Request,
    /// `None` for a plain access.
    pub stamp: Option<Stamp>,
}

pub struct Execution<'a> {
    pub program: Box<dyn Program + 'a>,
    pub settings: &'a Settings,
    /// Whoever starts runs checks it between them. Probes do too, since one run can have thousands.
    pub budget: Option<&'a Budget>,
    pub graph: Graph,
    pub threads: Vec<Live>,
    pub plain: PlainMemory,
    pub pauses: Vec<Pause>,
    /// A script leaves out the rounds that showed a loop to be endless.
    pub follows_script: bool,
    /// The graph is not the search's, but that of a look for a livelock.
    pub is_on_the_side: bool,
    pub seq_cst: SeqCstCheck,
    pub lessons: Lessons,
    pub probed_loops: ProbedLoops,
    pub coverage: Coverage,
    pub log: Option<Vec<Logged>>,
    /// For each object of this run its location, and the reverse.
    pub locations: Vec<Option<Location>>,
    pub objects: Vec<Option<Object>>,
    /// What a probe has written, after the last event of the graph.
    pub probe_writes: FxHashMap<Object, u64>,
    to_perform: Vec<Stamp>,
}

impl<'a> Execution<'a> {
    pub fn new(program: Box<dyn Program + 'a>, settings: &'a Settings) -> Self {
        Self {
            program,
            settings,
            budget: None,
            graph: Graph::default(),
            threads: Vec::new(),
            plain: PlainMemory::default(),
            pauses: Vec::new(),
            follows_script: false,
            is_on_the_side: false,
            seq_cst: SeqCstCheck::default(),
            lessons: Lessons::default(),
            probed_loops: ProbedLoops::default(),
            coverage: Coverage::default(),
            log: None,
            locations: Vec::new(),
            objects: Vec::new(),
            probe_writes: FxHashMap::default(),
            to_perform: Vec::new(),
        }
    }

    #[inline]
    fn start_afresh(&mut self) -> Step {
        self.threads.iter_mut().for_each(Live::reset);
        self.plain.clear();
        self.pauses.clear();
        self.locations.clear();
        self.objects.clear();
        self.objects.resize(self.graph.locations.len(), None);
        self.to_perform.clear();
        self.program.begin(self.lessons.watches_ends)?;
        self.start_thread(0)
    }

    /// Like [`replay`](Self::replay), but performs only one event and its causes.
    pub fn replay_causes_of(&mut self, stamp: Stamp) -> Step {
        self.start_afresh()?;
        self.perform_with_causes(stamp).map(drop)
    }

    /// Starts the program afresh, and performs the graph. Call [`end`](Self::end) afterwards.
    pub fn replay(&mut self) -> Step {
        self.coverage.runs += 1;
        self.perform_all()
    }

    /// Ends a run that a probe has taken away from the graph, and brings a new one in step.
    pub fn make_again(&mut self) -> Step {
        self.budget.map_or(Ok(()), Budget::check)?;
        self.end();
        self.perform_all()
    }

    /// Like [`replay`](Self::replay), for a run that is no part of the search.
    pub fn perform_all(&mut self) -> Step {
        self.start_afresh()?;
        // Stamp order will nearly do, but a revisited read is older than its source.
        let mut in_order_from = 0;
        for stamp in 0..self.graph.len() {
            if stamp < in_order_from && self.is_performed(stamp) {
                continue;
            }
            match self.graph.events[stamp].source() {
                Some(source) if source > stamp && source != INITIAL => {
                    in_order_from = in_order_from.max(self.perform_with_causes(stamp)? + 1);
                }
                _ => self.perform(stamp)?,
            }
        }
        Ok(())
    }

    /// Gives the latest stamp that it has performed.
    fn perform_with_causes(&mut self, stamp: Stamp) -> Step<Stamp> {
        let mut latest = stamp;
        let mut next = Some(stamp);
        while let Some(stamp) = next {
            next = self.unperformed_cause(stamp);
            if next.is_some() {
                self.to_perform.push(stamp);
            } else {
                self.perform(stamp)?;
                latest = latest.max(stamp);
                next = self.to_perform.pop();
            }
        }
        Ok(latest)
    }

    pub fn end(&mut self) {
        let Self { program, graph, threads, locations, probe_writes, .. } = self;
        program.end(&|object| {
            if let Some(&written) = probe_writes.get(&object) {
                return Some(written);
            }
            let history = &graph.locations[(*locations.get(object)?)?];
            let mut writes = history.writes.iter().map(|&write| &graph.events[write]);
            writes.rfind(|write| is_performed(threads, write)).map(|write| write.value)
        });
        probe_writes.clear();
    }

    #[inline]
    pub fn is_performed(&self, stamp: Stamp) -> bool {
        is_performed(&self.threads, &self.graph.events[stamp])
    }

    fn unperformed_cause(&self, stamp: Stamp) -> Option<Stamp> {
        let event = &self.graph.events[stamp];
        let other = match event.kind {
            Kind::Read { source, .. } if source != INITIAL => Some(source),
            Kind::Join(thread) => self.graph.threads[thread].events.last().copied(),
            _ => None,
        };
        let before = self.graph.predecessor(event.thread, event.index);
        before.filter(|&it| !self.is_performed(it)).or(other.filter(|&it| !self.is_performed(it)))
    }

    /// Runs a new thread up to its first request.
    fn start_thread(&mut self, thread: ThreadId) -> Step {
        if self.threads.len() <= thread {
            self.threads.resize_with(thread + 1, Live::gone);
        }
        self.threads[thread].is_gone = false;
        self.advance(thread, 0).map(drop)
    }

    /// Performs an event that has just been added.
    pub fn perform_new(&mut self, stamp: Stamp) -> Step {
        let limit = self.settings.max_operations;
        if stamp >= limit {
            let limit = Phrase::number(limit);
            return Err(stopped(phrase!(
                "an execution has more than {limit} operations; look for a loop that never ends, \
                 or raise max_operations",
                limit
            ))
            .into());
        }
        self.perform(stamp)
    }

    fn perform(&mut self, stamp: Stamp) -> Step {
        if !self.refresh(stamp) {
            return Err(self.does_not_repeat(stamp).into());
        }
        let thread = self.graph.events[stamp].thread;
        if matches!(self.graph.events[stamp].kind, Kind::Overrun) {
            self.catch_up_with_overrun(thread);
        }
        let event = &self.graph.events[stamp];
        let live = &mut self.threads[thread];
        live.done += 1;
        if let Some(log) = &mut self.log {
            log.push(Logged { thread, request: live.request, stamp: Some(stamp) });
        }
        if let Some(&Some(object)) = self.objects.get(event.location)
            && self.plain.has_accesses(object)
        {
            let access = Access::atomic(event);
            self.plain.check(object, access, Some(stamp), &self.graph)?;
        }
        let answer = match event.kind {
            Kind::Read { outcome: Outcome::Keep, .. } => event.value,
            Kind::Read { .. } | Kind::Retry => return Ok(()),
            Kind::Overrun => {
                self.pauses.push(Pause::of_overrun(thread, event.index, live.overruns));
                live.overruns += 1;
                return Ok(());
            }
            Kind::Finish => {
                live.is_gone = true;
                return Ok(());
            }
            Kind::Write { is_update: true, .. } | Kind::Expiry => {
                self.graph.events[self.graph.threads[thread].events[event.index - 1]].value
            }
            Kind::Write { .. } | Kind::Fence => 0,
            Kind::Choice(deviation) => {
                if let Some(deviation) = deviation {
                    live.deviations[deviation as usize] += event.value as u32;
                }
                event.value
            }
            Kind::Join(other) => {
                self.threads[other].is_joined = true;
                0
            }
            Kind::Spawn(child) => {
                self.program.spawn(thread, child)?;
                self.start_thread(child)?;
                child as u64
            }
        };
        self.graph.events[stamp].precedes_hint = self.advance(thread, answer)?;
        Ok(())
    }

    /// Gives the event the values of this run, since addresses change. False if the thread is
    /// asking for something else than the event.
    #[inline]
    fn refresh(&mut self, stamp: Stamp) -> bool {
        let event = &self.graph.events[stamp];
        let request = &self.threads[event.thread].request;
        if !std::ptr::eq(request.site, event.site) && request.site != event.site {
            return event.ends_standstill();
        }
        let location = event.location;
        let value = match (&event.kind, &request.op) {
            (Kind::Retry | Kind::Expiry | Kind::Overrun, _) => return true,
            (&Kind::Read { source, outcome: old_outcome, .. }, &Op::Read(variable, read)) => {
                if !self.identify(variable, location) {
                    return false;
                }
                let found = self.graph.value_of(location, source);
                let outcome = read.outcome(found);
                if std::mem::discriminant(&outcome) != std::mem::discriminant(&old_outcome) {
                    return false;
                }
                self.graph.events[stamp].kind = Kind::Read { read, source, outcome };
                found
            }
            (Kind::Write { is_update: true, .. }, _) => {
                match self.graph.events[self.graph.read_of(stamp)].kind {
                    Kind::Read { outcome: Outcome::Write(value), .. } => value,
                    _ => unreachable!("an update follows its read"),
                }
            }
            (Kind::Write { .. }, &Op::Store { variable, value, .. }) => {
                if !self.identify(variable, location) {
                    return false;
                }
                value
            }
            (Kind::Choice(None), &Op::Choose(options)) => return event.value < options.into(),
            (Kind::Choice(Some(old)), Op::Deviate(new)) => return old == new,
            (Kind::Join(old), Op::Join(new)) => return old == new,
            (Kind::Fence, &Op::Fence(order)) => return order == event.order,
            (Kind::Spawn(_), Op::Spawn) | (Kind::Finish, Op::Finish | Op::Panic) => return true,
            _ => return false,
        };
        may_be_same(std::mem::replace(&mut self.graph.events[stamp].value, value), value)
    }

    #[cold]
    pub fn failure(&self, thread: ThreadId) -> Box<Halt> {
        Violation::Failure { thread, property: self.program.failure(thread).property }.into()
    }

    #[cold]
    pub fn misuse(&self, thread: ThreadId, explanation: &str) -> Error {
        let name = self.program.thread_name(thread);
        Error::new(
            ErrorKind::Misuse,
            format!("the code cannot be checked: in {name}, {explanation}"),
        )
    }

    #[cold]
    fn does_not_repeat(&self, stamp: Stamp) -> Error {
        let Event { thread, site, .. } = self.graph.events[stamp];
        let place = source_line(site);
        let explanation = format!(
            "the operation at {place} is not the same when the run is made again. {DOES_NOT_REPEAT}"
        );
        self.misuse(thread, &explanation)
    }
}

pub(super) const DOES_NOT_REPEAT: &str = "The code does not repeat itself: look for a static, a \
    clock, a random number, the order of a HashMap, a pointer that is compared after its memory is \
    freed (see riffle::Quarantine), or std's own Arc, locks or thread-locals";

#[inline]
fn is_performed(threads: &[Live], event: &Event) -> bool {
    threads.get(event.thread).is_some_and(|live| live.done > event.index)
}
