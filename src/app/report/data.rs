//! The evidence as JSON, and its tables as CSV.

use super::Files;
use super::evidence::{Bingo, Evidence, QuadraEvidence, Study, scaling};
use super::statistics::Estimate;
use serde::Serialize;
use serde_json::Value;

pub(super) const EVIDENCE_PATH: &str = "data/evidence.json";
const IN_MEMORY: &str = "rows of one length are written to memory";

pub(super) fn files(evidence: &Evidence) -> Files {
    let mut tables = vec![("checks", checks(evidence)), ("faults", faults(evidence))];
    tables.retain(|(_, rows)| !rows.is_empty());
    let mut files = Files::new();
    if let Some(quadra) = &evidence.quadra {
        tables.push(("matches", matches(quadra)));
        tables.push(("comparison", comparison(quadra)));
    }
    if let Some(study) = evidence.quadra.as_ref().and_then(|quadra| quadra.study.as_ref()) {
        tables.push(("census", census(study)));
        tables.push(("census-lengths", census_lengths(study)));
        files.insert(scaling::PATH.to_owned(), timings(study));
    }
    if let Some(bingo) = &evidence.bingo {
        tables.push(("bingo-draws", bingo_draws(&bingo.played)));
    }
    for (name, rows) in tables {
        files.insert(format!("data/{name}.csv"), csv(&rows));
    }
    let all = serde_json::to_string_pretty(evidence).expect("it has only text keys") + "\n";
    files.insert(EVIDENCE_PATH.to_owned(), all.into());
    files
}

fn timings(study: &Study) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for timing in &study.scaling {
        writer.serialize(timing).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// A line of a table. It is no struct, because some tables have a column for each player.
#[derive(Default)]
struct Row {
    columns: Vec<String>,
    cells: Vec<String>,
}

impl Row {
    /// Adds a column. A number is spelt as in the JSON, and `None` is an empty cell.
    fn with(mut self, column: impl Into<String>, value: impl Serialize) -> Self {
        let cell = match serde_json::to_value(value).expect("a cell is a text or a number") {
            Value::String(text) => text,
            Value::Null => String::new(),
            number => number.to_string(),
        };
        self.columns.push(column.into());
        self.cells.push(cell);
        self
    }

    fn with_estimate(self, column: &str, estimate: Option<Estimate>) -> Self {
        self.with(column, estimate.map(|it| it.value))
            .with(format!("{column}_low"), estimate.map(|it| it.low))
            .with(format!("{column}_high"), estimate.map(|it| it.high))
    }
}

/// `rows` have the same columns.
fn csv(rows: &[Row]) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    if let Some(first) = rows.first() {
        writer.write_record(&first.columns).expect(IN_MEMORY);
    }
    for row in rows {
        writer.write_record(&row.cells).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

fn matches(evidence: &QuadraEvidence) -> Vec<Row> {
    let mut rows = Vec::new();
    for series in &evidence.series {
        for (engine, matches) in [("threads", &series.threads), ("sim", &series.simulated)] {
            for (number, played) in (1..).zip(matches) {
                let mut row = Row::default()
                    .with("variant", &played.variant)
                    .with("engine", engine)
                    .with("match", number)
                    .with("seed", &played.seed)
                    .with("deal", &played.deal)
                    .with("winner", &played.winner)
                    .with("seconds", played.seconds);
                for (name, moves) in played.moves.iter() {
                    row = row.with(format!("moves_{name}"), moves);
                }
                rows.push(row);
            }
        }
    }
    rows
}

fn comparison(evidence: &QuadraEvidence) -> Vec<Row> {
    let rows = evidence.comparison.iter().map(|group| {
        let mut row = Row::default()
            .with("strategy", group.strategy)
            .with("variant", &group.variant)
            .with("matches", group.matches)
            .with("unfinished", group.unfinished);
        for seat in &group.seats {
            row = row.with(format!("wins_{}", seat.name), seat.wins);
        }
        let means = group.means.as_ref();
        row.with_estimate("length", means.map(|it| it.length))
            .with_estimate("winner_moves", means.map(|it| it.winner_moves))
            .with_estimate("micros", means.map(|it| it.micros))
            .with_estimate("longest_wait_micros", means.map(|it| it.longest_wait_micros))
            .with("worst_wait_micros", means.map(|it| it.worst_wait_micros))
    });
    rows.collect()
}

fn checks(evidence: &Evidence) -> Vec<Row> {
    let mut rows = Vec::new();
    for proof in evidence.proofs() {
        for search in &proof.searches {
            for (property, verdict) in &search.verdicts {
                let row = Row::default()
                    .with("model", &proof.model)
                    .with("property", property)
                    .with("verdict", verdict)
                    .with("engine", &search.engine)
                    .with("scope", &search.scope)
                    .with("assumptions", search.assumptions.join("; "))
                    .with("states", search.states)
                    .with("transitions", search.transitions)
                    .with("executions", search.executions);
                rows.push(row);
            }
        }
    }
    rows
}

fn faults(evidence: &Evidence) -> Vec<Row> {
    let mut rows = Vec::new();
    for proof in evidence.proofs() {
        for fault in &proof.faults {
            let row = Row::default()
                .with("model", &proof.model)
                .with("fault", fault.name)
                .with("violated", fault.violated.join(" "))
                .with("operations", fault.story.as_ref().map(|story| story.operations))
                .with("command", &fault.command);
            rows.push(row);
        }
    }
    rows
}

fn census(study: &Study) -> Vec<Row> {
    let rows = study.censuses.iter().map(|census| {
        Row::default()
            .with("strategy", &census.strategy)
            .with("variant", &census.variant)
            .with("deals", census.deals)
            .with("endless", census.endless)
            .with("p_endless", census.p_endless)
            .with("mean_length", census.mean_length)
            .with("longest", census.longest)
    });
    rows.collect()
}

fn census_lengths(study: &Study) -> Vec<Row> {
    let mut rows = Vec::new();
    for census in &study.censuses {
        for (length, chance) in &census.lengths {
            let row = Row::default()
                .with("strategy", &census.strategy)
                .with("variant", &census.variant)
                .with("length", length)
                .with("chance", chance);
            rows.push(row);
        }
    }
    rows
}

fn bingo_draws(bingo: &Bingo) -> Vec<Row> {
    let mut rows = Vec::new();
    for prize in &bingo.prizes {
        for (draw, chance) in (1..).zip(&prize.chances) {
            let row = Row::default()
                .with("prize", prize.name)
                .with("draw", draw)
                .with("exact", chance.exact)
                .with_estimate("simulated", Some(chance.simulated));
            rows.push(row);
        }
    }
    rows
}
