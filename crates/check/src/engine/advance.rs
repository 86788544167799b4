//! Runs a thread from one event to the next, and serves the requests between that are no events.

use super::execution::{Execution, Live, Logged};
use super::halt::{Halt, Lesson, Step};
use super::pauses::Pause;
use super::plain::{self, Access};
use crate::native::{Object, Op, Request, ThreadId};
use riffle_base::source_line;

/// A thread that makes this many requests in a row without an event will never make one.
const MOST_PLAIN_REQUESTS: usize = 10_000_000;

impl Execution<'_> {
    /// Runs a thread up to its next request for an event. True if it hinted at a spin on the way.
    #[inline(always)]
    pub fn advance(&mut self, thread: ThreadId, answer: u64) -> Step<bool> {
        let request = self.next_request(thread, answer);
        if request.op.is_always_an_event() {
            return Ok(request.follows_hint);
        }
        self.serve_plain_requests(thread)
    }

    #[inline(always)]
    pub fn next_request(&mut self, thread: ThreadId, answer: u64) -> &Request {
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
}
