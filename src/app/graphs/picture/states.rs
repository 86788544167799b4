//! How a state is put into words, alike in every picture.

use super::lines::lines;
use crate::app::graphs::draw::graph::{Kind, State};
use crate::app::language::Language;
use riffle_base::Result;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::property::{ENDS, NO_DEADLOCK, NO_STARVATION};
use riffle_base::results::{Remark, Trace};
use riffle_model::internals::Machine;
use riffle_model::internals::{Instance, Next};

/// A box shows this much of each part of its text. The rest is in the state's details.
const MOST_LINES: usize = 14;
const MOST_COLUMNS: usize = 72;

/// The state of `machine`: its data, who holds each lock, who waits, and what is violated.
pub(super) fn state_of(machine: &Machine, language: Language) -> Result<State> {
    let say = |phrases: Vec<Phrase>| phrases.iter().map(|it| language.say(it)).collect::<Vec<_>>();
    let violated = machine.violations()?.first().copied();
    let kind = match violated {
        Some(NO_DEADLOCK) => Kind::Deadlock,
        Some(_) => Kind::Violation,
        None if machine.is_finished() => end_kind(&machine.instance),
        None => Kind::Plain,
    };
    let mut data = lines(&machine.instance.describe()?, language);
    let locks = say(held_locks(machine));
    if data.is_empty() && locks.is_empty() {
        data.push(language.say(&phrase!("no lock is held")));
    }
    let waits = say(waits(machine));
    let violation = violated.map(|property| phrase!("{property} is violated", property));
    let violation = say(Vec::from_iter(violation));
    let findings = if kind == Kind::Deadlock { &waits } else { &violation };
    Ok(State {
        label: [shortened(&data), shortened(&locks)].concat(),
        findings: shortened(findings),
        details: [data, locks, waits, say(failures(machine)), violation].concat(),
        kind,
        ..State::default()
    })
}

/// As much of `lines` as a box has room for.
pub(super) fn shortened(lines: &[String]) -> Vec<String> {
    let shortened = |line: &String| match line.char_indices().nth(MOST_COLUMNS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.clone(),
    };
    let mut shown: Vec<String> = lines.iter().take(MOST_LINES).map(shortened).collect();
    if lines.len() > MOST_LINES {
        shown.push("…".to_owned());
    }
    shown
}

/// A sentence for each process that holds a lock.
pub(super) fn held_locks(machine: &Machine) -> Vec<Phrase> {
    let mut held = vec![Vec::new(); machine.processes.len()];
    for (object, holder) in machine.instance.objects.iter().zip(&machine.holders) {
        if let Some(process) = holder {
            held[*process].push(&object.name);
        }
    }
    let holders = held.into_iter().enumerate().filter(|(_, locks)| !locks.is_empty());
    let sentence = |(process, locks)| {
        let who = machine.title(process);
        let locks = Phrase::all_of(locks);
        // Among a model's own words, a bare "holds" could be one of them.
        if machine.instance.show.is_some() {
            phrase!("{who} holds the lock on {locks}", who, locks)
        } else {
            phrase!("{who} holds {locks}", who, locks)
        }
    };
    holders.map(sentence).collect()
}

fn waits(machine: &Machine) -> Vec<Phrase> {
    let sentence = |process| {
        let wait = machine.awaited(process)?;
        Some(Remark::Waits { who: machine.title(process), wait }.phrase())
    };
    (0..machine.processes.len()).filter_map(sentence).collect()
}

fn failures(machine: &Machine) -> Vec<Phrase> {
    let mut sentences = Vec::new();
    for (process, state) in machine.processes.iter().enumerate() {
        if let Next::Failed(failure) = &state.next {
            let message = failure.message.clone();
            sentences.push(Remark::Fails { who: machine.title(process), message }.phrase());
        }
    }
    sentences
}

pub(super) fn end_kind(instance: &Instance) -> Kind {
    if instance.ends_in_a_win { Kind::Win } else { Kind::End }
}

/// What is wrong with the states on the cycle of a counterexample.
#[derive(Clone)]
pub(super) struct CycleFault {
    pub kind: Kind,
    pub finding: Phrase,
}

impl CycleFault {
    /// `trace` must have been replayed or narrated.
    pub fn of(trace: &Trace) -> Option<Self> {
        trace.cycle_start()?;
        Some(match trace.violates()? {
            NO_STARVATION => Self { kind: Kind::Starving, finding: who_starves(trace) },
            property => {
                Self { kind: Kind::Endless, finding: phrase!("{property} is violated", property) }
            }
        })
    }

    /// A state that is itself a violation stays one.
    pub fn mark(&self, state: &mut State, language: Language) {
        if state.kind <= self.kind {
            let finding = language.say(&self.finding);
            state.kind = self.kind;
            state.findings = shortened(std::slice::from_ref(&finding));
            state.details.push(finding);
        }
    }
}

fn who_starves(trace: &Trace) -> Phrase {
    let starved = trace.ending.remarks().iter().filter_map(|remark| match remark {
        Remark::MakesNoProgress { who }
        | Remark::Polls { who, .. }
        | Remark::LeftWaiting { who, .. }
        | Remark::LeftOut { who, .. } => Some(who),
        _ => None,
    });
    match starved.collect::<Vec<_>>()[..] {
        [who] => phrase!("{who} starves", who),
        ref all => phrase!("{who} starve", who = Phrase::all_of(all.iter().copied())),
    }
}

/// The sentences that say what `trace` violates.
pub(super) fn verdict(trace: &Trace, language: Language) -> Vec<String> {
    let mut sentences = Vec::from_iter(trace.violates().map(|it| violated(it, language)));
    if let Some(CycleFault { kind: Kind::Starving, finding }) = CycleFault::of(trace) {
        sentences.push(language.say(&finding) + ".");
    } else if trace.violates() == Some(ENDS) && trace.cycle_start().is_some() {
        sentences.push(language.say(&phrase!("The run can go on for ever.")));
    }
    sentences
}

pub(super) fn violated(property: &str, language: Language) -> String {
    language.say(&phrase!("{property} is violated", property)) + "."
}
