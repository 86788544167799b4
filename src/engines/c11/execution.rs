//! Keeps a running program in step with a graph.
//!
//! An event is first added to the graph, and then *performed*: its thread gets the answer and runs
//! to its next request. A replay performs a whole graph on a fresh run of the program.

use super::event::{Event, INITIAL, Kind, Location, Stamp};
use super::graph::{Graph, History};
use super::halt::{Coverage, Halt, Lesson, Lessons, Step, Violation};
use super::pauses::Pause;
use super::plain::{self, Access, PlainMemory};
use super::seq_cst::SeqCstCheck;
use super::settings::{PerDeviation, Settings};
use super::spin::ProbedLoops;
use crate::base::limits::stopped;
use crate::base::phrase::{Phrase, phrase};
use crate::base::{Error, ErrorKind};
use crate::runtime::native::{Object, Op, Outcome, Program, Request, ThreadId, Variable};
use crate::runtime::source_line;
use std::collections::VecDeque;
use std::panic::Location as Place;

/// A larger value may be an address, which differs from run to run in code that is not at fault.
const LARGEST_COMPARED_VALUE: u64 = 0xffff;
/// A thread that makes this many requests in a row without an event will never make one.
const MOST_PLAIN_REQUESTS: usize = 10_000_000;

/// A thread of the running program.
pub(super) struct Live {
    pub request: Request,
    /// How many of its events have been performed.
    pub done: usize,
    /// Its end has been performed, or no thread has its number.
    pub is_gone: bool,
    pub is_joined: bool,
    deviations: PerDeviation<u32>,
    overruns: u32,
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
pub(super) struct Logged {
    pub thread: ThreadId,
    pub request: Request,
    /// `None` for a plain access.
    pub stamp: Option<Stamp>,
}

pub(super) struct Execution<'a> {
    pub program: Box<dyn Program + 'a>,
    pub settings: &'a Settings,
    pub graph: Graph,
    pub threads: Vec<Live>,
    pub plain: PlainMemory,
    pub pauses: Vec<Pause>,
    /// A script leaves out the rounds that showed a loop to be endless.
    pub follows_script: bool,
    pub seq_cst: SeqCstCheck,
    pub lessons: Lessons,
    pub probed_loops: ProbedLoops,
    pub coverage: Coverage,
    pub log: Option<Vec<Logged>>,
    /// Objects are numbered anew in each run. A replay pairs them with locations as it meets them.
    locations: Vec<Option<Location>>,
    objects: Vec<Option<Object>>,
    to_perform: Vec<Stamp>,
}

impl<'a> Execution<'a> {
    pub fn new(program: Box<dyn Program + 'a>, settings: &'a Settings) -> Self {
        Self {
            program,
            settings,
            graph: Graph::default(),
            threads: Vec::new(),
            plain: PlainMemory::default(),
            pauses: Vec::new(),
            follows_script: false,
            seq_cst: SeqCstCheck::default(),
            lessons: Lessons::default(),
            probed_loops: ProbedLoops::default(),
            coverage: Coverage::default(),
            log: None,
            locations: Vec::new(),
            objects: Vec::new(),
            to_perform: Vec::new(),
        }
    }

    /// Starts the program afresh, and performs the graph. Call [`end`](Self::end) afterwards.
    pub fn replay(&mut self) -> Step {
        self.coverage.runs += 1;
        self.threads.iter_mut().for_each(Live::reset);
        self.plain.clear();
        self.pauses.clear();
        self.locations.clear();
        self.objects.clear();
        self.objects.resize(self.graph.locations.len(), None);
        self.to_perform.clear();
        self.program.begin(self.lessons.watches_ends)?;
        self.start_thread(0)?;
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
        let Self { program, graph, threads, locations, .. } = self;
        program.end(&|object| {
            let history = &graph.locations[(*locations.get(object)?)?];
            let mut writes = history.writes.iter().map(|&write| &graph.events[write]);
            writes.rfind(|write| is_performed(threads, write)).map(|write| write.value)
        });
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

    #[inline]
    pub fn known_location(&self, object: Object) -> Option<Location> {
        *self.locations.get(object)?
    }

    /// The location of a variable. Only for use after the replay, when every location that has
    /// events is paired.
    #[inline]
    pub fn location(&mut self, variable: Variable) -> Location {
        if let Some(location) = self.known_location(variable.object) {
            return location;
        }
        let unused = self.objects.iter().position(Option::is_none).unwrap_or_else(|| {
            self.objects.push(None);
            self.graph.locations.push(History::default());
            self.objects.len() - 1
        });
        self.pair(variable, unused);
        unused
    }

    fn pair(&mut self, variable: Variable, location: Location) {
        if self.locations.len() <= variable.object {
            self.locations.resize(variable.object + 1, None);
        }
        self.locations[variable.object] = Some(location);
        self.objects[location] = Some(variable.object);
        self.graph.locations[location].initial = variable.initial;
    }

    /// False if the variable cannot be that location.
    #[inline]
    fn identify(&mut self, variable: Variable, location: Location) -> bool {
        if let Some(object) = self.objects[location] {
            return object == variable.object;
        }
        let is_new = self.known_location(variable.object).is_none()
            && may_be_same(self.graph.locations[location].initial, variable.initial);
        if is_new {
            self.pair(variable, location);
        }
        is_new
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

    /// Runs a thread up to its next request for an event. True if it hinted at a spin on the way.
    #[inline(always)]
    fn advance(&mut self, thread: ThreadId, answer: u64) -> Step<bool> {
        let request = self.next_request(thread, answer);
        if request.op.is_always_an_event() {
            return Ok(request.follows_hint);
        }
        self.serve_plain_requests(thread)
    }

    #[inline(always)]
    fn next_request(&mut self, thread: ThreadId, answer: u64) -> &Request {
        let live = &mut self.threads[thread];
        match live.ahead.pop_front() {
            Some(request) => live.request = request,
            None => self.program.resume(thread, answer, &mut live.request),
        }
        &live.request
    }

    fn serve_plain_requests(&mut self, thread: ThreadId) -> Step<bool> {
        let mut has_hinted = false;
        for _ in 0..MOST_PLAIN_REQUESTS {
            let live = &self.threads[thread];
            has_hinted |= live.request.follows_hint;
            let mut answer = 0;
            match live.request.op {
                Op::Access { object, writes } => self.access(thread, object, writes)?,
                Op::Reach(object, pointee) => self.check_origin(thread, object, pointee)?,
                Op::WatchEnds => return Err(Box::new(Halt::Learned(Lesson::WatchesEnds))),
                Op::Allocate(object) => self.plain.allocate(object, live.request.site),
                Op::Free(object) => self.plain.free(object),
                Op::Pass(nanos) => self.pauses.push(Pause { thread, index: live.done, nanos }),
                Op::TimePassed => answer = self.time_passed(thread),
                Op::Deviate(kind)
                    if live.deviations[kind as usize] >= self.settings.budgets[kind as usize] =>
                {
                    self.coverage.spent_budgets[kind as usize] = true;
                }
                Op::Fail => return Err(self.failure(thread)),
                Op::Refuse => {
                    let explanation = self.program.failure(thread).message;
                    return Err(self.misuse(thread, &explanation).into());
                }
                _ => return Ok(has_hinted),
            }
            self.next_request(thread, answer);
        }
        let place = source_line(self.threads[thread].request.site);
        let explanation =
            format!("a loop waits on nothing that another thread can change ({place})");
        Err(self.misuse(thread, &explanation).into())
    }

    fn access(&mut self, thread: ThreadId, object: Object, writes: bool) -> Step {
        let Live { request, done: index, .. } = self.threads[thread];
        if let Some(log) = &mut self.log {
            log.push(Logged { thread, request, stamp: None });
        }
        let access = Access { thread, index, writes, is_atomic: false, site: request.site };
        let seen = self.graph.predecessor(thread, index);
        self.plain.check(object, access, seen, &self.graph)?;
        if let Some(location) = self.known_location(object) {
            let history = &self.graph.locations[location];
            let stamps = history.writes.iter().chain(&history.reads).copied();
            let atomic = stamps
                .filter(|&it| self.is_performed(it))
                .map(|it| Access::atomic(&self.graph.events[it]));
            plain::check_against(atomic, object, access, seen, &self.graph)?;
        }
        self.plain.record(object, access);
        Ok(())
    }

    #[cold]
    pub fn failure(&self, thread: ThreadId) -> Box<Halt> {
        Violation::Failure { thread, property: self.program.failure(thread).property }.into()
    }

    #[cold]
    fn misuse(&self, thread: ThreadId, explanation: &str) -> Error {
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

#[inline]
fn may_be_same(old: u64, new: u64) -> bool {
    old == new || old.max(new) > LARGEST_COMPARED_VALUE
}
