//! The charts. Their titles are the captions in the prose.

use super::evidence::Bingo;
use super::evidence::census::Summary;
use super::evidence::comparison::Group;
use super::evidence::scaling::Timing;
use super::prose::{engine_name, variant_name};
use super::statistics::Estimate;
use crate::app::graphs::draw::chart::{Chart, Series, Value};
use crate::app::language::Language;
use crate::models::bingo::Prize;
use crate::models::quadra::program;
use riffle_base::phrase::{Phrase, phrase};

const MICROS_IN_SECOND: f64 = 1e6;

fn chart(language: Language, x_label: Phrase, y_label: Phrase, series: Vec<Series>) -> Chart {
    let x_label = language.say(&x_label);
    let y_label = language.say(&y_label);
    Chart { language, x_label, y_label, series, ..Chart::default() }
}

fn estimated(Estimate { value, low, high }: Estimate) -> Value {
    Value { x: 0.0, y: value, interval: Some((low, high)) }
}

fn point(x: u64, y: f64) -> Value {
    Value { x: x as f64, y, interval: None }
}

fn group_name(strategy: &str, variant: &str, language: Language) -> String {
    let strategy = if strategy == program::NAME { phrase!("ours") } else { strategy.into() };
    language.say(&Phrase::joined([strategy, variant_name(variant)], ", "))
}

pub(super) fn wins(groups: &[Group], language: Language) -> String {
    let groups: Vec<&Group> = groups.iter().filter(|group| group.means.is_some()).collect();
    let seats = groups[0].seats.iter().enumerate().map(|(index, seat)| Series {
        name: seat.name.clone(),
        values: groups.iter().map(|group| estimated(group.seats[index].share)).collect(),
    });
    let fair = (language.say(&phrase!("equal shares")), 1.0 / seats.len() as f64);
    let names = groups.iter().map(|group| group_name(group.strategy, &group.variant, language));
    let chart = chart(language, Phrase::default(), phrase!("share of the wins"), seats.collect());
    Chart { percent: true, reference: Some(fair), ..chart }.bars(&names.collect::<Vec<_>>())
}

pub(super) fn lengths(censuses: &[Summary], language: Language) -> String {
    let series = censuses.iter().map(|census| Series {
        name: group_name(&census.strategy, &census.variant, language),
        values: census.lengths.iter().map(|&(length, chance)| point(length, chance)).collect(),
    });
    let length = phrase!("length of the deal, in moves");
    let chart = chart(language, length, phrase!("probability"), series.collect());
    Chart { logarithmic: true, ..chart }.lines()
}

pub(super) fn scaling_states(timings: &[Timing], language: Language) -> String {
    let states = |timing: &Timing| timing.states.parse().unwrap_or(f64::NAN);
    against_players(timings, phrase!("states"), states, language)
}

pub(super) fn scaling_time(timings: &[Timing], language: Language) -> String {
    let seconds = |timing: &Timing| timing.micros as f64 / MICROS_IN_SECOND;
    against_players(timings, phrase!("seconds"), seconds, language)
}

/// A line for each engine.
fn against_players(
    timings: &[Timing],
    label: Phrase,
    height: impl Fn(&Timing) -> f64,
    language: Language,
) -> String {
    let engines = timings.chunk_by(|one, next| one.engine == next.engine);
    let series = engines.map(|timings| Series {
        name: language.say(&engine_name(&timings[0].engine)),
        values: timings.iter().map(|timing| point(timing.players, height(timing))).collect(),
    });
    let chart = chart(language, phrase!("players"), label, series.collect());
    Chart { logarithmic: true, ..chart }.lines()
}

/// The simulation of the column prize as bars, under the exact odds. A row's are a column's.
pub(super) fn bingo_draws(bingo: &Bingo, language: Language) -> String {
    let chances = |prize: Prize| (1..).zip(&bingo.prizes[prize as usize].chances);
    let exact = |prize, name| Series {
        name: language.say(&name),
        values: chances(prize).map(|(draw, chance)| point(draw, chance.exact)).collect(),
    };
    let simulated =
        chances(Prize::Column).map(|(draw, chance)| point(draw, chance.simulated.value));
    let series = vec![
        Series { name: language.say(&phrase!("column, simulated")), values: simulated.collect() },
        exact(Prize::Column, phrase!("column, exact")),
        exact(Prize::Diagonal, phrase!("diagonal, exact")),
        exact(Prize::Card, phrase!("card, exact")),
    ];
    let chance = phrase!("chance that this number wins the prize");
    Chart { percent: true, ..chart(language, phrase!("numbers drawn"), chance, series) }.histogram()
}

pub(super) fn bingo_shuffle(bingo: &Bingo, language: Language) -> String {
    let stays = bingo.shuffles.each_ref().map(|shuffle| &shuffle.stays);
    let series = vec![
        Series {
            name: language.say(&phrase!("simulation")),
            values: stays.map(|it| estimated(it.simulated)).into(),
        },
        Series {
            name: language.say(&phrase!("exact value")),
            values: stays.map(|it| point(0, it.exact)).into(),
        },
    ];
    let names = [phrase!("uniform shuffle"), phrase!("shuffle by swaps")];
    let chance = phrase!("chance that a number stays in place");
    let chart = chart(language, Phrase::default(), chance, series);
    Chart { percent: true, ..chart }.bars(&names.map(|name| language.say(&name)))
}
