//! Keeps a running program in step with a graph.
//!
//! An event is first added to the graph, and then *performed*: its thread gets the answer and runs
//! to its next request. A replay performs a whole graph on a fresh run of the program.

mod advance;
mod origin;
mod pairing;
mod perform;
mod plain;
mod standstill;
mod steps;
mod time;
mod unrecorded;

pub use plain::Access;
pub use steps::Status;
pub use time::{CLOCK_LAGS, CLOCK_STANDS};

use super::bounds::{Coverage, PerBudget};
use super::graph::{Event, Graph, Location, SeqCstCheck, Stamp};
use super::halt::{Halt, Lessons, Step, Violation};
use super::loops::Visit;
use super::settings::Settings;
use crate::program::{Detail, Object, Op, Place, Program, Remains, Request, ThreadId};
use plain::PlainMemory;
use riffle_base::limits::Budget;
use riffle_base::{Error, ErrorKind};
use std::time::Instant;
use time::{Looks, Time, Timeline};

/// A thread of the running program.
pub struct Live {
    pub request: Request,
    /// How many of its events have been performed.
    pub done: usize,
    /// Its end has been performed, or no thread has its number.
    pub is_gone: bool,
    pub is_joined: bool,
    /// A search need not run it on.
    pub is_redundant: bool,
    /// Events of other threads that its plain accesses follow, while it has made so many of its own.
    followed: (usize, Vec<Stamp>),
    deviations: PerBudget<u32>,
    pub time: Time,
    /// When its timed wait or its sleep ends.
    pub deadline: u64,
    pub expiries: u32,
    looks: Looks,
    /// How far it is in each of its long loops.
    pub visits: Vec<Visit>,
}

impl Live {
    fn new(time: Time) -> Self {
        Self {
            request: Request::silent(Op::Finish, Place::Code(0)),
            done: 0,
            is_gone: true,
            is_joined: false,
            is_redundant: false,
            followed: (0, Vec::new()),
            deviations: [0; 3],
            time,
            deadline: 0,
            expiries: 0,
            looks: Looks::default(),
            visits: Vec::new(),
        }
    }
}

/// Something that a story may tell.
#[derive(Clone, Copy)]
pub enum Logged {
    /// `stamp` is `None` for a plain access. `nanos` is the thread's time after it.
    Request { thread: ThreadId, request: Request, stamp: Option<Stamp>, nanos: u64 },
    /// The thread has slept for so long.
    Sleep { thread: ThreadId, place: Place, nanos: u64 },
    /// What was logged from the entry `first` on is made again so many `times`.
    Repetition { first: usize, times: Option<usize> },
}

pub struct Execution<'a> {
    pub program: Box<dyn Program + 'a>,
    pub settings: &'a Settings,
    /// Whoever starts runs checks it between them. A long run checks it too.
    pub budget: &'a Budget,
    /// A long run is given up at this time.
    pub until: Option<Instant>,
    pub lessons: &'a Lessons,
    /// How often each thread may deviate in each way.
    pub deviations: PerBudget<u32>,
    /// The graph stands for one schedule, and not for any that gives it.
    pub keeps_order: bool,
    /// Seeds the program's own random numbers.
    pub stream: u64,
    pub graph: Graph,
    /// The events of this run, in the order in which they were performed.
    pub performed: Vec<Stamp>,
    pub threads: Vec<Live>,
    /// Those of this run.
    pub operations: u64,
    pub seq_cst: SeqCstCheck,
    pub coverage: Coverage,
    pub log: Option<Vec<Logged>>,
    /// A detail that this run lacks. It only runs on so as not to be abandoned.
    pub wanted: Option<Detail>,
    has_exited: bool,
    plain: PlainMemory,
    timeline: Timeline,
    has_own_memory: bool,
    /// Room for a clock that is put together.
    joined_clock: Vec<u32>,
    /// For each object of this run its location, and the reverse.
    locations: Vec<Option<Location>>,
    objects: Vec<Option<Object>>,
    /// Every location below this one has an object.
    first_unpaired: Location,
    /// That of the last replay, and room for one with its last event early.
    replay_order: Vec<Stamp>,
    hastened_order: Vec<Stamp>,
    /// For each object.
    unrecorded: Vec<Option<unrecorded::Values>>,
}

impl<'a> Execution<'a> {
    pub fn new(
        program: Box<dyn Program + 'a>,
        settings: &'a Settings,
        budget: &'a Budget,
        lessons: &'a Lessons,
        deviations: PerBudget<u32>,
    ) -> Self {
        Self {
            has_own_memory: program.has_own_memory(),
            joined_clock: Vec::new(),
            program,
            settings,
            budget,
            until: None,
            lessons,
            deviations,
            keeps_order: false,
            stream: settings.seed,
            graph: Graph::default(),
            performed: Vec::new(),
            threads: Vec::new(),
            operations: 0,
            seq_cst: SeqCstCheck::default(),
            coverage: Coverage::default(),
            log: None,
            wanted: None,
            has_exited: false,
            plain: PlainMemory::default(),
            timeline: Timeline::new(settings.max_delay),
            locations: Vec::new(),
            objects: Vec::new(),
            first_unpaired: 0,
            replay_order: Vec::new(),
            hastened_order: Vec::new(),
            unrecorded: Vec::new(),
        }
    }

    /// Starts the program afresh, and performs the graph. Call [`end`](Self::end) afterwards.
    pub fn replay(&mut self) -> Step {
        self.replay_with(false)
    }

    /// If it `hastens` the last event, code that depends on the order of threads is likelier to show that.
    pub fn replay_with(&mut self, hastens: bool) -> Step {
        self.coverage.runs += 1;
        self.operations = 0;
        self.wanted = None;
        self.has_exited = false;
        self.threads.clear();
        self.graph.update_replay_order(&mut self.replay_order);
        self.performed.clear();
        self.plain.clear();
        self.timeline.clear();
        self.locations.clear();
        self.objects.clear();
        self.objects.resize(self.graph.locations.len(), None);
        self.first_unpaired = 0;
        self.unrecorded.clear();
        self.program.begin(&self.lessons.details, self.stream)?;
        self.start_thread(0, self.timeline.start())?;
        if hastens {
            self.graph.hasten_last_event(&self.replay_order, &mut self.hastened_order);
        }
        for index in 0..self.graph.len() {
            let order = if hastens { &self.hastened_order } else { &self.replay_order };
            self.perform_again(order[index])?;
        }
        Ok(())
    }

    /// Starts the program afresh, with an empty graph.
    pub fn restart(&mut self) -> Step {
        self.graph.clear();
        self.replay()
    }

    /// Takes back what a replay has not come to, so that the run can go on from where it is.
    pub fn keep_performed(&mut self) {
        for (thread, live) in self.threads.iter_mut().enumerate() {
            let last = live.done.checked_sub(1).map(|it| self.graph.threads[thread].events[it]);
            live.done -= usize::from(last.is_some_and(|it| self.graph.events[it].begins_update()));
        }
        let whole = std::mem::take(&mut self.graph);
        self.graph.copy_part(&whole, 0, |it| is_performed(&self.threads, it), &mut Vec::new());
    }

    pub fn end(&mut self) {
        self.coverage.operations += self.operations;
        self.coverage.threads = self.coverage.threads.max(self.threads.len());
        self.coverage.cuts.delay |=
            self.settings.max_delay.is_some() && self.timeline.is_in_use && self.threads.len() > 1;
        self.coverage.has_drawn |= self.program.has_drawn();
        self.coverage.has_sharing = self.coverage.has_sharing || self.graph.has_shared_location();
        let Self { program, graph, threads, locations, unrecorded, .. } = self;
        let latest = |object: Object| {
            if let Some(Some(values)) = unrecorded.get(object) {
                return Some(values.latest);
            }
            let history = &graph.locations[(*locations.get(object)?)?];
            let mut writes = history.writes.iter().map(|&write| &graph.events[write]);
            writes.rfind(|write| is_performed(threads, write)).map(|write| write.value)
        };
        program.end(Remains { latest: &latest, request: &|thread| threads[thread].request.op });
    }

    #[inline]
    pub fn is_performed(&self, stamp: Stamp) -> bool {
        is_performed(&self.threads, &self.graph.events[stamp])
    }

    /// Runs a new thread up to its first request.
    #[inline(always)]
    fn start_thread(&mut self, thread: ThreadId, time: Time) -> Step {
        while self.threads.len() <= thread {
            self.threads.push(Live::new(time));
        }
        let live = &mut self.threads[thread];
        live.is_gone = false;
        live.time = time;
        if !self.lessons.loops.is_empty() {
            live.visits = Visit::of_thread(thread, &self.lessons.loops);
        }
        self.advance(thread, 0).map(drop)
    }

    /// `file:line`, or nothing for a place in riffle's own code.
    pub fn source_of(&self, place: Place) -> String {
        self.program.source_of(place).unwrap_or_default()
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
}

pub const DOES_NOT_REPEAT: &str = "The code does not repeat itself: look for a static, a clock, a \
    random number, the order of a HashMap, a pointer that is compared after its memory is freed (see \
    riffle::Quarantine), or std's own Arc, locks or thread-locals. `cargo riffle test` sees those too";

#[inline]
fn is_performed(threads: &[Live], event: &Event) -> bool {
    threads.get(event.thread).is_some_and(|live| live.done > event.index)
}
