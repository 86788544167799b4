//! `--show`: a run as a series of moments, found by executing its trace again.

mod picture;

use super::results::milliseconds;
use crate::app::language::Language;
use crate::models::quadra::scene::{Place, Scene};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::results::{Trace, Wait};
use riffle_base::{Error, Result};
use riffle_model::Run;
use riffle_model::internals::Move;
use riffle_model::internals::{Chooser, Invariants, Machine, Script, drive};

/// As many as fit a terminal of 24 rows, a line to each.
const MOST_PLAYERS: usize = 16;

/// A run, ready to be drawn.
pub(super) struct Show {
    title: Phrase,
    /// The first is the deal, and the last has the `ending`.
    moments: Vec<Moment>,
    ending: Vec<Phrase>,
    language: Language,
}

/// The table after something has happened that is worth telling.
struct Moment {
    happening: Phrase,
    /// The seat of the player who did it.
    mover: Option<usize>,
    players: Vec<Player>,
}

struct Player {
    name: String,
    place: Place,
    moves: u64,
    has_ended: bool,
    wait: Option<Wait>,
}

pub(super) fn check_players(players: usize) -> Result<()> {
    if players > MOST_PLAYERS {
        let limit = format!("--show draws at most {MOST_PLAYERS} players");
        return Err(Error::input(format!("{limit}, and this table has {players}")));
    }
    Ok(())
}

impl Show {
    /// `result` is what the last picture says first.
    pub fn of(run: &Run, title: Phrase, result: Phrase, language: Language) -> Result<Self> {
        check_players(run.progress().len())?;
        let trace = run.trace()?;
        let schedule = run.schedule.as_ref().expect("a run that has a trace has a schedule");
        let mut machine = Machine::new(&run.model, false)?;
        let mut camera = Camera {
            script: Script::new(schedule),
            happenings: happenings(&trace).into_iter(),
            moments: vec![Moment::of(&machine, phrase!("The cards are dealt"), None)?],
        };
        drive(&mut machine, &mut Invariants::none(), &mut camera)?;
        let mut moments = camera.moments;
        moments.push(Moment::of(&machine, with_time(result, run, language), None)?);
        Ok(Self { title, moments, ending: trace.ending.explanation_phrases(), language })
    }
}

/// A run that a search found was never played against a clock, and has no time.
fn with_time(result: Phrase, run: &Run, language: Language) -> Phrase {
    if run.time().is_zero() {
        return result;
    }
    let time = milliseconds(run.time().as_secs_f64(), language);
    Phrase::joined([result, phrase!("total time: {time} ms", time)], " · ")
}

/// For each event, what a story would say of it, if anything.
fn happenings(trace: &Trace) -> Vec<Option<Phrase>> {
    let essential = trace.essential_events();
    let mut happenings = Vec::new();
    for (index, event) in trace.events().iter().enumerate() {
        let mut parts = event.notes();
        if essential[index] {
            parts.insert(0, event.phrase());
        }
        if parts.is_empty() {
            happenings.push(None);
            continue;
        }
        let deed = Phrase::joined([event.who(), Phrase::joined(parts, ", ")], " ");
        let is_in_cycle = trace.cycle_start().is_some_and(|start| index >= start);
        happenings.push(Some(if is_in_cycle {
            phrase!("in the cycle: {deed}", deed)
        } else {
            deed
        }));
    }
    happenings
}

/// Follows a schedule, and keeps the table after each happening.
struct Camera<'a> {
    script: Script<'a>,
    happenings: std::vec::IntoIter<Option<Phrase>>,
    moments: Vec<Moment>,
}

impl Chooser for Camera<'_> {
    fn choose(&mut self, machine: &Machine) -> Result<Option<Move>> {
        self.script.choose(machine)
    }

    fn moved(&mut self, machine: &Machine, step: Move, _: u64) -> Result<()> {
        if let Some(happening) = self.happenings.next().flatten() {
            self.moments.push(Moment::of(machine, happening, Some(step.process as usize))?);
        }
        Ok(())
    }
}

impl Moment {
    fn of(machine: &Machine, happening: Phrase, mover: Option<usize>) -> Result<Self> {
        let instance = &machine.instance;
        let read_scene = instance.scene.as_ref().expect("quadra has a scene");
        let (scene, _) = instance.inspect("the scene", read_scene)?;
        let Scene(places) = scene.as_type().expect("the scene is quadra's");
        let players = places.iter().enumerate().map(|(seat, place)| Player {
            name: machine.name(seat).to_owned(),
            place: place.clone(),
            moves: machine.processes[seat].runner.progress(),
            has_ended: machine.is_done(seat),
            wait: machine.awaited(seat),
        });
        Ok(Self { happening, mover, players: players.collect() })
    }
}
