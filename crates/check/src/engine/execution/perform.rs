//! Gives a thread the answer that an event has for it.

use super::plain::Access;
use super::{DOES_NOT_REPEAT, Execution, Logged};
use crate::engine::graph::{Event, Kind, Location, Stamp};
use crate::engine::halt::{Halt, Lesson, Step};
use crate::engine::settings::Settings;
use crate::program::{EXACT_ORDER, Op, Outcome};
use std::mem::discriminant;
use std::time::Instant;

const EVENTS_BETWEEN_BUDGET_CHECKS: usize = 1 << 12;
const EVENTS_BETWEEN_LOOKS_AT_THE_TIME: usize = 1 << 7;

impl Execution<'_> {
    /// Performs the events from `first` on, which have just been added.
    #[inline(never)]
    pub fn perform_from(&mut self, first: Stamp) -> Step {
        self.perform_inline_from(first)
    }

    /// For the loops that make most events. Each return after a switch of stacks is mispredicted.
    #[inline(always)]
    pub fn perform_inline_from(&mut self, first: Stamp) -> Step {
        for stamp in first..self.graph.len() {
            if (stamp + 1).is_multiple_of(EVENTS_BETWEEN_BUDGET_CHECKS) {
                self.budget.check()?;
            }
            if (stamp + 1).is_multiple_of(EVENTS_BETWEEN_LOOKS_AT_THE_TIME)
                && self.until.is_some_and(|it| Instant::now() >= it)
            {
                return Err(Box::new(Halt::Spent));
            }
            self.perform(stamp)?;
        }
        Ok(())
    }

    /// Performs an event that an earlier run has added.
    #[inline(always)]
    pub(super) fn perform_again(&mut self, stamp: Stamp) -> Step {
        if !self.refresh(stamp) {
            return Err(self.does_not_repeat(stamp));
        }
        self.perform(stamp)
    }

    #[inline(always)]
    fn perform(&mut self, stamp: Stamp) -> Step {
        let thread = self.graph.events[stamp].thread;
        if self.timeline.is_in_use {
            self.keep_time(stamp);
        }
        let event = &self.graph.events[stamp];
        let live = &mut self.threads[thread];
        live.done += 1;
        self.performed.push(stamp);
        if let Some(log) = &mut self.log {
            log.push(Logged::Request {
                thread,
                request: live.request,
                stamp: Some(stamp),
                nanos: live.time.now,
            });
        }
        if !event.is_update() {
            self.operations += 1;
            if !live.visits.is_empty() && !event.ends_wait() {
                live.visits.iter_mut().for_each(|it| it.note(&live.request, &self.lessons.loops));
            }
        }
        if let Some(&Some(object)) = self.objects.get(event.location)
            && self.plain.has_accesses(object)
        {
            let access = Access::atomic(event);
            self.plain.check(object, access, self.graph.happened(stamp))?;
        }
        if self.has_own_memory && event.is_write() {
            self.show_latest_value(event.location);
        }
        let (event, live) = (&self.graph.events[stamp], &mut self.threads[thread]);
        // The commonest event gets a test of its own, which is predicted better than a table of jumps.
        if let Kind::Read { outcome: Outcome::Keep, .. } = event.kind {
            let value = event.value;
            self.graph.events[stamp].then = self.advance(thread, value)?;
            return Ok(());
        }
        let answer = match event.kind {
            Kind::Read { .. } => return Ok(()),
            Kind::Finish => {
                live.is_gone = true;
                self.has_exited |= matches!(live.request.op, Op::Exit);
                return Ok(());
            }
            Kind::Write { is_update: true, .. } => {
                self.graph.events[self.graph.threads[thread].events[event.index - 1]].value
            }
            Kind::Write { .. } | Kind::Fence => 0,
            Kind::Choice(None) | Kind::Selection => event.value,
            Kind::Choice(Some(deviation)) => self.deviate(thread, deviation, event.value),
            Kind::Join(other) => {
                self.threads[other].is_joined = true;
                0
            }
            Kind::Spawn(child) => {
                let time = live.time;
                self.program.spawn(thread, child)?;
                self.start_thread(child, time)?;
                child as u64
            }
            Kind::Retry | Kind::Expiry => match self.end_wait(stamp) {
                true => self.graph.events[stamp].value,
                false => return Ok(()),
            },
        };
        self.graph.events[stamp].then = self.advance(thread, answer)?;
        Ok(())
    }

    fn show_latest_value(&mut self, location: Location) {
        let latest =
            self.graph.locations[location].writes.iter().rfind(|&&it| self.is_performed(it));
        if let (Some(object), Some(&write)) = (self.objects[location], latest) {
            self.program.holds(object, self.graph.events[write].value);
        }
    }

    /// Gives the event the values of this run, since addresses change. False if the thread is
    /// asking for something else than the event.
    #[inline(always)]
    fn refresh(&mut self, stamp: Stamp) -> bool {
        let event = &self.graph.events[stamp];
        let request = &self.threads[event.thread].request;
        if request.place != event.place {
            return false;
        }
        let location = event.location;
        let value = match (&event.kind, &request.op) {
            (Kind::Retry | Kind::Expiry, _) => return true,
            (Kind::Read { source, outcome, read: old }, Op::Read(variable, read)) => {
                let (source, old_outcome, is_same) = (*source, *outcome, old.is_surely(read));
                if !self.identify(*variable, location) {
                    return false;
                }
                let found = self.graph.value_of(location, source);
                let Event { thread, value, .. } = self.graph.events[stamp];
                if is_same && found == value {
                    return true;
                }
                let Op::Read(_, read) = self.threads[thread].request.op else { unreachable!() };
                let outcome = read.outcome(found);
                let event = &mut self.graph.events[stamp];
                event.kind = Kind::Read { read, source, outcome };
                event.value = found;
                return discriminant(&outcome) == discriminant(&old_outcome);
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
            (Kind::Selection, Op::Select { .. }) => return true,
            (Kind::Join(old), Op::Join(new)) => return old == new,
            (Kind::Fence, &Op::Fence(order)) => return order == event.order,
            (Kind::Spawn(_), Op::Spawn) | (Kind::Finish, Op::Finish | Op::Exit | Op::Panic) => {
                return true;
            }
            _ => return false,
        };
        let old = std::mem::replace(&mut self.graph.events[stamp].value, value);
        old == value || self.program.may_differ(old, value)
    }

    #[cold]
    fn does_not_repeat(&self, stamp: Stamp) -> Box<Halt> {
        // With several workers, the likelier cause is a static that they share.
        let Settings { allows_unseen_order, jobs, .. } = *self.settings;
        if allows_unseen_order && jobs == 1 && !self.lessons.details.contains(&EXACT_ORDER) {
            return Box::new(Halt::Learned(Lesson::Detail(EXACT_ORDER)));
        }
        let Event { thread, place, .. } = self.graph.events[stamp];
        let place = self.program.source_of(place).map(|it| format!(" at {it}")).unwrap_or_default();
        let explanation = format!(
            "the operation{place} is not the same when the run is made again. {DOES_NOT_REPEAT}"
        );
        self.misuse(thread, &explanation).into()
    }
}
