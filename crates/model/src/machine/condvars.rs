//! Two things that a real condvar may do, though it seldom does.

use super::{Machine, Phase};
use crate::results::Move;
use crate::runtime::{Id, Next, Op};
use riffle_base::{Failure, source_line};

impl Machine {
    /// Whether `step` has a timed wait report a time-out although it was woken. POSIX allows that
    /// when the two come together, and the notification is then used up.
    pub fn is_late_time_out(&self, step: Move) -> bool {
        let process = step.process as Id;
        step.choice == Move::TIMEOUT
            && self.processes[process].phase == Phase::Ready
            && matches!(self.pending(process), Some(Op::Wake { deadline_nanos: Some(_), .. }))
    }

    /// Whether the process is about to wait on a condvar that has been used with another mutex.
    #[inline(always)]
    pub fn mixes_mutexes(&self, process: Id) -> bool {
        let Next::Op(Op::Wait { condvar, mutex, .. }, _) = self.processes[process].next else {
            return false;
        };
        self.partners[condvar].is_some_and(|partner| partner != mutex)
    }

    /// Fails a process that [mixes mutexes](Self::mixes_mutexes), as std's condvar may.
    #[cold]
    pub(super) fn refuse_second_mutex(&mut self, process: Id) {
        let Next::Op(Op::Wait { condvar, mutex, .. }, site) = self.processes[process].next else {
            unreachable!("the process is about to wait")
        };
        let name = |object: Id| &self.instance.objects[object].name;
        let message = format!(
            "{} is used with two mutexes, {} and {}, for which std may panic ({})",
            name(condvar),
            name(self.partners[condvar].expect("it has been used")),
            name(mutex),
            source_line(site),
        );
        self.processes[process].next = Next::Failed(Box::new(Failure { property: None, message }));
        self.failed = Some(process);
    }
}
