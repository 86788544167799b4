//! Runs a thread from one event to the next, and serves the requests between that are no events.

use super::plain::{self, Access};
use super::{Execution, Live, Logged};
use crate::engine::graph::{Graph, Then};
use crate::engine::halt::{Halt, Lesson, Step};
use crate::program::{Object, Op, ThreadId, parts_of, point};

/// A thread that makes this many requests in a row without an event will never make one.
const MOST_PLAIN_REQUESTS: usize = 100_000_000;

impl Execution<'_> {
    /// Runs a thread up to its next request for an event, or to a wait.
    #[inline(always)]
    pub(super) fn advance(&mut self, thread: ThreadId, answer: u64) -> Step<Then> {
        self.resume(thread, answer);
        let may_wait = !self.threads[thread].request.op.is_always_an_event()
            && self.serve_plain_requests(thread)?;
        let request = &self.threads[thread].request;
        Ok(match request.op {
            Op::Join(_) => Then::MayWait,
            _ if request.follows_hint => Then::Yields,
            _ if may_wait => Then::MayWait,
            _ => Then::GoesOn,
        })
    }

    #[inline(always)]
    fn resume(&mut self, thread: ThreadId, answer: u64) {
        if self.has_own_memory {
            self.show_clock(thread);
        }
        self.program.resume(thread, answer, &mut self.threads[thread].request);
    }

    fn show_clock(&mut self, thread: ThreadId) {
        let clock = clock_of(&self.graph, thread, &self.threads[thread], &mut self.joined_clock);
        self.program.sees(thread, clock);
    }

    /// Gives whether one was [`Op::MayWait`].
    fn serve_plain_requests(&mut self, thread: ThreadId) -> Step<bool> {
        let (mut has_hinted, mut may_wait) = (false, false);
        for _ in 0..MOST_PLAIN_REQUESTS {
            let request = self.threads[thread].request;
            has_hinted |= request.follows_hint || matches!(request.op, Op::Sleep | Op::Spin(_));
            may_wait |= matches!(request.op, Op::MayWait { in_this_order } if in_this_order || !self.keeps_order);
            let Some(answer) = self.serve(thread, request.op)? else {
                self.threads[thread].request.follows_hint = has_hinted;
                return Ok(may_wait);
            };
            self.resume(thread, answer);
        }
        let place = self.source_of(self.threads[thread].request.place);
        let explanation =
            format!("a loop waits on nothing that another thread can change ({place})");
        Err(self.misuse(thread, &explanation).into())
    }

    /// `None` if the request takes an event.
    fn serve(&mut self, thread: ThreadId, op: Op) -> Step<Option<u64>> {
        let live = &self.threads[thread];
        match op {
            Op::Access { .. } if self.wanted.is_some() => {}
            Op::Access { object, writes } => self.access(thread, object, writes)?,
            Op::Destroy(object) => self.destroy(thread, object),
            Op::Reach(object, pointee) => self.check_origin(thread, object, pointee)?,
            Op::Allocate(object) => self.plain.allocate(object, live.request.place),
            Op::Free(object) => self.plain.free(object),
            Op::Here => return Ok(Some(point(thread, live.done))),
            Op::IsAfter(point) => return Ok(Some(self.is_after(thread, point).into())),
            Op::Follow(point) => self.follow_point(thread, point),
            Op::MayWait { .. } => {}
            Op::Redundant => self.threads[thread].is_redundant = true,
            Op::Now => return Ok(Some(live.time.now)),
            Op::Deadline(deadline) => self.set_deadline(thread, deadline),
            Op::Sleep => return Ok(self.sleep_at_once(thread).then_some(0)),
            Op::Spin(events) => return Ok((!self.is_idle_round(thread, events)).then_some(0)),
            Op::Deviate(kind) if !self.may_deviate(thread, kind) => {
                return Ok(Some(self.deviate(thread, kind, 0)));
            }
            Op::Want(detail) if self.settings.finishes_every_run => {
                _ = self.wanted.get_or_insert(detail)
            }
            Op::Need(detail) | Op::Want(detail) => {
                return Err(Box::new(Halt::Learned(Lesson::Detail(detail))));
            }
            Op::Fail => return Err(self.failure(thread)),
            Op::Refuse => {
                let explanation = self.program.failure(thread).message;
                return Err(self.misuse(thread, &explanation).into());
            }
            _ => return Ok(None),
        }
        Ok(Some(0))
    }

    fn is_after(&self, thread: ThreadId, point: u64) -> bool {
        let (other, index) = parts_of(point);
        let latest = self.graph.predecessor(thread, self.threads[thread].done);
        other == thread || latest.is_some_and(|it| self.graph.events_seen(it, other) > index)
    }

    fn follow_point(&mut self, thread: ThreadId, point: Option<u64>) {
        let Live { done, followed, .. } = &mut self.threads[thread];
        if followed.0 != *done || point.is_none() {
            *followed = (*done, Vec::new());
        }
        let event =
            point.map(parts_of).and_then(|(other, events)| self.graph.predecessor(other, events));
        followed.1.extend(event);
    }

    fn destroy(&mut self, thread: ThreadId, object: Object) {
        if self.access(thread, object, true).is_err() {
            self.coverage.has_unordered_drops = true;
            let Live { request, done: index, .. } = self.threads[thread];
            self.plain.record(
                object,
                Access { thread, index, writes: true, is_atomic: false, place: request.place },
            );
        }
    }

    fn access(&mut self, thread: ThreadId, object: Object, writes: bool) -> Step {
        let Live { request, done: index, time, .. } = self.threads[thread];
        if let Some(log) = &mut self.log {
            log.push(Logged::Request { thread, request, stamp: None, nanos: time.now });
        }
        let access = Access { thread, index, writes, is_atomic: false, place: request.place };
        let location = self.known_location(object);
        let seen = clock_of(&self.graph, thread, &self.threads[thread], &mut self.joined_clock);
        self.plain.check(object, access, seen)?;
        if let Some(location) = location {
            let history = &self.graph.locations[location];
            let stamps = history.writes.iter().chain(&history.reads).copied();
            let atomic = stamps
                .filter(|&it| super::is_performed(&self.threads, &self.graph.events[it]))
                .map(|it| Access::atomic(&self.graph.events[it]));
            plain::check_against(atomic, object, access, seen)?;
        }
        self.plain.record(object, access);
        Ok(())
    }
}

/// For each thread, how many of its events come before the plain accesses that `thread` makes now.
#[inline]
fn clock_of<'a>(
    graph: &'a Graph,
    thread: ThreadId,
    live: &Live,
    room: &'a mut Vec<u32>,
) -> &'a [u32] {
    let own = graph.predecessor(thread, live.done).map_or(&[][..], |it| graph.happened(it));
    let (done, followed) = &live.followed;
    if *done != live.done || followed.is_empty() {
        return own;
    }
    own.clone_into(room);
    for &stamp in followed {
        let other = graph.happened(stamp);
        room.resize(other.len(), 0);
        room.iter_mut().zip(other).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }
    room
}
