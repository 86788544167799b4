//! What a search under loom shows about each property.

use super::ENGINE;
use super::search::{Ending, Searched};
use super::state::{Caveats, SearchState};
use crate::model::Model;
use crate::runtime::{Instance, Rule};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};
use riffle_base::results::{Check, Trace, Verdict};

pub(super) fn scope(model: &Model, preemptions: Option<usize>) -> Phrase {
    let bound = match preemptions {
        None => phrase!("no preemption bound"),
        Some(most) => plural!(
            most,
            "loom's choice of runs with at most {count} preemption",
            "loom's choice of runs with at most {count} preemptions"
        ),
    };
    Phrase::joined([model.subject(), bound], ", ")
}

pub(super) fn judge(
    property: &'static str,
    scope: &Phrase,
    instance: &Instance,
    searched: &Searched,
) -> Check {
    let caveats = &searched.state.caveats;
    let mut check = Check::new(property, Verdict::Incomplete, ENGINE, scope);
    check.executions = Some(searched.state.executions);
    for assumption in assumptions(&searched.state) {
        check.assume(assumption);
    }
    match &searched.ending {
        Ending::Stopped(reason) | Ending::Doubtful(reason) => check.set_reason(reason.clone()),
        Ending::Violated { property: found, trace } if also_violates(found, property) => {
            check.verdict = Verdict::Violated;
            check.counterexample = Some(Trace::clone(trace));
        }
        Ending::Violated { property: found, .. } => {
            check.set_reason(phrase!("loom stopped when {found} failed", found = *found));
        }
        Ending::Exhausted => match objection_to_a_pass(property, instance, caveats) {
            Some(reason) => check.set_reason(reason),
            None => check.verdict = Verdict::HoldsWithinBound,
        },
    }
    check
}

/// In a deadlock somebody starves, and the run never ends.
fn also_violates(found: &str, property: &str) -> bool {
    found == property || found == NO_DEADLOCK && [NO_STARVATION, ENDS].contains(&property)
}

/// Why `property` is not shown even though no execution failed.
fn objection_to_a_pass(property: &str, instance: &Instance, caveats: &Caveats) -> Option<Phrase> {
    if let Some(reason) = caveats.missed_states.get(property) {
        return Some(reason.clone());
    }
    let asks_reachability = instance.has_rule(property, Rule::Sometime);
    asks_reachability.then(|| phrase!("loom cannot show that a state is reachable"))
}

fn assumptions(SearchState { caveats, usage, .. }: &SearchState) -> Vec<Phrase> {
    let mut assumptions =
        vec![phrase!("no spurious wake-ups"), phrase!("that notify_one wakes the oldest waiter")];
    if caveats.times_out {
        assumptions.push(phrase!("that every timed wait times out"));
    }
    if caveats.spins {
        assumptions
            .push(phrase!("that a process which spins, or sleeps again, lets the others run"));
    }
    if caveats.relates {
        assumptions.push(phrase!("that invariants need testing only in the orders that loom runs"));
    }
    if usage.is_weak {
        assumptions.extend([
            phrase!("no load buffering"),
            phrase!("that a load sees one of the last seven stores"),
            phrase!("that a read-modify-write, even one that fails, sees the last store that ran"),
        ]);
    }
    assumptions
}
