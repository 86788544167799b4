//! Has the C11 engine decide what loom leaves in doubt.
//!
//! A failure of loom's that replays in one order is real. Any other may need weak memory, or be one
//! of the runs that loom makes although the memory model forbids them.

use crate::engines::c11::C11;
use crate::engines::loom::{Doubt, Loom};
use crate::model::Model;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Findings, Verdict};
use std::time::Instant;

/// Whoever bounds loom expects it to end, and the C11 engine knows no bound on preemptions.
const EXECUTIONS_BESIDE_A_BOUND: u64 = 200_000;

impl Loom {
    /// Runs `model` under loom. A deadlock is a verdict like any other.
    ///
    /// Where loom reports a failure that needs weak memory, [`C11`] decides, and the checks are its.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        let started = Instant::now();
        let (findings, doubt) = self.search(model)?;
        let Some(Doubt { properties }) = doubt else { return Ok(findings) };

        // It is asked loom's own question, which has no spurious wake-ups.
        let mut c11 = C11::new().spurious_wake_ups(false);
        c11.limits = self.limits.left_since(started);
        if self.preemptions.is_some() {
            c11.limits.max_executions.get_or_insert(EXECUTIONS_BESIDE_A_BOUND);
        }
        Ok(decide(findings, c11.check(model, &properties)?))
    }
}

fn decide(mut of_loom: Findings, mut of_c11: Findings) -> Findings {
    if of_c11.verdict() == Verdict::Incomplete {
        for (check, second) in of_loom.checks.iter_mut().zip(&of_c11.checks) {
            if let (Some(doubt), Some(obstacle)) = (check.wording().reason, second.wording().reason)
            {
                check.set_reason(phrase!(
                    "{doubt}; the C11 engine could not decide: {obstacle}",
                    doubt,
                    obstacle
                ));
            }
        }
        return of_loom;
    }
    let is_confirmed = of_c11.verdict() == Verdict::Violated;
    for check in &mut of_c11.checks {
        let role = if is_confirmed {
            phrase!("after loom saw a failure that needs weak memory")
        } else {
            phrase!("after loom saw a failure that the memory model forbids")
        };
        check.set_scope(Phrase::joined([check.wording().scope, role], ", "));
    }
    of_c11
}
