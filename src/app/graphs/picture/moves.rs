//! How a move is put into words, alike in every picture.

use riffle_base::Result;
use riffle_base::phrase::{Argument, Phrase, phrase};
use riffle_base::results::{Effect, Event};
use riffle_model::internals::Machine;
use riffle_model::internals::{Id, Instance, Op};

/// A process is followed for this many operations in search of something to tell.
const MOST_SILENT_OPERATIONS: usize = 24;

/// What a process would come to, if it alone moved.
pub(super) enum Prospect {
    /// Something that the model has words for, or that ends a wait.
    Does(Phrase),
    /// It has to wait for this first.
    Waits(Phrase),
    /// Only operations that the model has no words for.
    Operates(Phrase),
}

/// The operation of `event`. A model that describes its states itself does not want its data
/// printed raw, so the new value of a mutex is then left out.
pub(super) fn operation(event: &Event, instance: &Instance) -> Phrase {
    let has_own_words = instance.show.is_some();
    match event.effect() {
        Some(Effect::Unlocks { mutex, now: Some(_) }) if has_own_words => {
            phrase!("changes and unlocks {mutex}", mutex)
        }
        Some(Effect::Waits { condvar, .. }) if has_own_words => {
            phrase!("waits for {condvar}", condvar)
        }
        _ => event.phrase(),
    }
}

/// What a process did in `events`: in the model's words, or else the most telling operation.
pub(super) fn deeds(events: &[Event], instance: &Instance) -> Vec<Phrase> {
    let mut deeds = Vec::new();
    for event in events {
        if event.is_pause() {
            deeds.push(operation(event, instance));
        }
        deeds.extend(event.notes());
    }
    if deeds.is_empty() {
        let changes_data =
            |event: &&Event| matches!(event.effect(), Some(Effect::Unlocks { now: Some(_), .. }));
        let most_telling = events.iter().find(changes_data).or(events.first());
        deeds.extend(most_telling.map(|event| operation(event, instance)));
    }
    deeds
}

pub(super) fn in_turn(deeds: Vec<Phrase>) -> Phrase {
    Phrase::joined(deeds, ", ")
}

/// `deed` without what may differ from one time to the next: a template's arguments, or all but
/// the first word of a user's note, which is its verb.
pub(super) fn in_general(deed: &Phrase) -> Phrase {
    match deed {
        Phrase::Template { english, arguments } => {
            let blank = |argument: &Argument| Argument { name: argument.name, value: "…".into() };
            Phrase::Template { english, arguments: arguments.iter().map(blank).collect() }
        }
        Phrase::Verbatim(note) => note.split([' ', ',']).next().unwrap_or_default().into(),
        other => other.clone(),
    }
}

/// Runs one process alone until there is something to tell. `None` if it cannot move.
/// `pick(n)` takes one of `n` options.
pub(super) fn run_alone(
    machine: &mut Machine,
    process: Id,
    mut pick: impl FnMut(u32) -> u32,
) -> Result<Option<Prospect>> {
    let mut first = None;
    let mut operations = 0;
    while operations < MOST_SILENT_OPERATIONS && can_move(machine, process) {
        operations += 1;
        let event = machine.apply_and_tell(machine.pick_move(process, &mut pick))?;
        if let Some(Effect::Waits { condvar, .. }) = event.effect() {
            return Ok(Some(Prospect::Waits(condvar.clone())));
        }
        if event.is_pause() || !event.says.is_empty() {
            release_locks(machine, process)?;
            return Ok(Some(Prospect::Does(in_turn(deeds(&[event], &machine.instance)))));
        }
        let deed = &*first.get_or_insert_with(|| operation(&event, &machine.instance));
        if has_gone_round(machine, process, &[event]) {
            return Ok(Some(Prospect::Operates(trying_again(deed))));
        }
    }
    let told =
        |deed: Phrase| if operations > 1 { phrase!("{deed}, and goes on", deed) } else { deed };
    Ok(first.map(told).map(Prospect::Operates))
}

/// Whether `events` have just brought `process` back to the start of a retry loop. The loop
/// around a wait does not count, since the wait itself is told.
pub(super) fn has_gone_round(machine: &Machine, process: Id, events: &[Event]) -> bool {
    machine.processes[process].runner.looped() && !events.iter().any(Event::is_pause)
}

pub(super) fn trying_again(deed: &Phrase) -> Phrase {
    phrase!("{deed}, and has to try again", deed)
}

pub(super) fn can_move(machine: &Machine, process: Id) -> bool {
    machine.failed.is_none() && machine.is_enabled(process)
}

/// What is written under a lock shows only once the lock is released.
pub(super) fn release_locks(machine: &mut Machine, process: Id) -> Result<()> {
    for _ in 0..MOST_SILENT_OPERATIONS {
        let is_releasing = matches!(
            machine.pending(process),
            Some(Op::Unlock(_) | Op::NotifyOne(_) | Op::NotifyAll(_))
        );
        if !is_releasing || !can_move(machine, process) || !holds_lock(machine, process) {
            break;
        }
        machine.apply(machine.pick_move(process, |_| 0))?;
    }
    Ok(())
}

pub(super) fn holds_lock(machine: &Machine, process: Id) -> bool {
    machine.holders.contains(&Some(process))
}
