//! How states and moves are put into words, alike in every picture.

use crate::draw::graph::{Kind, State};
use crate::draw::words::Language;
use crate::machine::{Machine, Move};
use crate::model::Instance;
use crate::verdict::{ENDS, NO_DEADLOCK, NO_STARVATION};
use crate::{Event, Model, Result};

/// A box shows this much of a description. The rest is in its details.
const MOST_LINES: usize = 10;
const MOST_COLUMNS: usize = 60;

/// A machine that has made the moves of `schedule`, and will tell the next ones.
pub(super) fn machine_after(model: &Model, schedule: &[Move]) -> Result<Machine> {
    let mut machine = Machine::new(model, false)?;
    for &step in schedule {
        machine.apply(step)?;
    }
    machine.actors.iter_mut().for_each(|actor| actor.runner.notes = Some(Vec::new()));
    Ok(machine)
}

pub(super) fn title(model: &Model) -> String {
    if model.scope.is_empty() {
        model.name.clone()
    } else {
        format!("{}: {}", model.name, model.scope)
    }
}

pub(super) fn actors(instance: &Instance) -> Vec<String> {
    instance.processes.iter().map(|process| process.name.clone()).collect()
}

pub(super) fn state(description: &str, kind: Kind) -> State {
    let details: Vec<String> = description.lines().map(str::to_owned).collect();
    let shortened = |line: &String| match line.char_indices().nth(MOST_COLUMNS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.clone(),
    };
    let mut label: Vec<String> = details.iter().take(MOST_LINES).map(shortened).collect();
    label.extend((details.len() > MOST_LINES).then(|| "…".to_owned()));
    State { label, details, kind, cut: false }
}

/// The end of a game is a win. A game is a model with a property about its winner.
pub(super) fn end_kind(instance: &Instance) -> Kind {
    let is_game = instance.properties().iter().any(|property| property.contains("winner"));
    if is_game { Kind::Win } else { Kind::End }
}

/// The kind of the states on a cycle that violates `property`.
pub(super) fn cycle_kind(property: Option<&str>) -> Kind {
    match property {
        Some(NO_STARVATION) => Kind::Starving,
        Some(ENDS) => Kind::Endless,
        _ => Kind::Violation,
    }
}

pub(super) fn kind_of(machine: &Machine) -> Result<Kind> {
    Ok(match machine.violations()?.first() {
        Some(&NO_DEADLOCK) => Kind::Deadlock,
        Some(_) => Kind::Violation,
        None if machine.is_finished() => end_kind(&machine.instance),
        None => Kind::Plain,
    })
}

pub(super) fn violated(property: &str, language: Language) -> String {
    language.pick(format!("{property} is violated."), format!("{property} é violada."))
}

/// Whether the event stops or resumes a process, which a model's notes never tell.
pub(super) fn is_pause(event: &Event) -> bool {
    matches!(event.op.as_str(), "wait" | "spurious-wake" | "time-out")
}

/// What a process did in `events`: in the model's words, or else the most telling operation.
pub(super) fn deeds(events: &[Event]) -> Vec<String> {
    let mut deeds = Vec::new();
    for event in events {
        deeds.extend(is_pause(event).then(|| event.text.clone()));
        deeds.extend(event.says.iter().cloned());
    }
    if deeds.is_empty() {
        let changes = events.iter().find(|event| event.text.contains(", now "));
        deeds.extend(changes.or(events.first()).map(|event| event.text.clone()));
    }
    deeds
}
