//! Finds out whether a run's trace would fit in a file, without holding its events.

use super::events::Before;
use super::{Chooser, Invariants, Machine, Script, drive};
use crate::results::{Move, Run};
use riffle_base::Result;
use riffle_base::results::Trace;

/// A run of up to this many moves is cheap to write down whole, and to refuse afterwards.
const SHORT_RUN: usize = 50_000;

impl Run {
    /// False if [`Trace::save`] is sure to refuse this run's trace. A million events would take
    /// over a gigabyte first.
    #[doc(hidden)]
    pub fn may_fit_a_file(&self) -> Result<bool> {
        let Some(schedule) = self.schedule.as_ref().filter(|moves| moves.len() > SHORT_RUN) else {
            return Ok(true);
        };
        let mut measurer = Measurer {
            script: Script::new(schedule),
            times: self.times.iter(),
            before: None,
            bytes: 0,
        };
        drive(&mut Machine::new(&self.model, true)?, &mut Invariants::none(), &mut measurer)?;
        Ok(measurer.bytes <= Trace::MOST_FILE_BYTES)
    }
}

struct Measurer<'a> {
    script: Script<'a>,
    times: std::slice::Iter<'a, u64>,
    /// `Some` while a move is being made.
    before: Option<Before>,
    bytes: usize,
}

impl Chooser for Measurer<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        if self.bytes > Trace::MOST_FILE_BYTES {
            return Ok(None);
        }
        let step = self.script.choose(machine)?;
        self.before = step.map(|step| machine.before(step));
        Ok(step)
    }

    fn moved(&mut self, machine: &Machine, _: Move, answer: u64) -> Result<()> {
        let before = self.before.take().expect("the move was chosen here");
        let mut event = machine.event(before, answer);
        event.nanos = self.times.next().copied();
        self.bytes += event.bytes_in_file();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Model, System, add_note, sleep};
    use crate::runtime::Step;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::time::Duration;

    #[test]
    fn a_run_is_given_up_as_soon_as_its_events_pass_the_limit() {
        const NOTE_BYTES: usize = 1 << 16;
        static STEPS: AtomicUsize = AtomicUsize::new(0);
        let model = Model::new("wordy", || {
            let mut system = System::new(());
            system.process("Ada", (), |(), ()| {
                sleep(Duration::ZERO);
                add_note(|| "x".repeat(NOTE_BYTES));
                STEPS.fetch_add(1, Relaxed);
                Step::Again
            });
            system
        });
        let schedule = Some(vec![Move::new(0, 0); 2 * SHORT_RUN]);
        let run = Run { schedule, ..Run::empty(&model, "test", 1) };
        assert_eq!(run.may_fit_a_file(), Ok(false));
        assert!(STEPS.load(Relaxed) <= Trace::MOST_FILE_BYTES / NOTE_BYTES);
    }
}
