//! `riffle check --each`: a row for each student's program.

use super::super::args::CheckArgs;
use super::check::Program;
use super::examine::Extra;
use super::result::{Answer, Document, Examined};
use crate::app::cli::saving::save_counterexample;
use crate::app::cli::terminal::{Exit, say, say_json};
use riffle_base::{Result, files};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
struct Row {
    path: String,
    #[serde(flatten)]
    document: Document,
}

#[derive(Serialize)]
struct Class {
    verdict: Answer,
    programs: Vec<Row>,
}

pub(super) fn run(args: &CheckArgs, as_json: bool) -> Result<Exit> {
    // Bad input of the teacher's own is not each student's fault.
    args.stdin.as_ref().map(|it| files::read_bytes(it, 1)).transpose()?;
    let width = args.paths.iter().map(|it| it.to_string_lossy().chars().count()).max().unwrap_or(0);
    let mut programs = Vec::new();
    for path in &args.paths {
        let unbuilt =
            |error: riffle_base::Error| Examined::unchecked(Answer::Error, &error.to_string());
        let mut examined = Program::build(std::slice::from_ref(path), args)
            .map_or_else(unbuilt, |it| it.examine(&args.search, Extra::Nothing));
        examined.save_traces(|trace, _| save_counterexample(trace, None))?;
        let path = path.to_string_lossy().into_owned();
        if !as_json {
            let trace = examined.document.trace.as_ref().map(|it| it.display().to_string());
            let detail = trace.or(examined.reason.as_deref().map(gist)).unwrap_or_default();
            say(format!(
                "{path:width$}  {}  {detail}",
                examined.summary(args.search.lang.language)
            )
            .trim_end())?;
        }
        programs.push(Row { path, document: examined.document });
    }
    let class =
        Class { verdict: Answer::of_all(programs.iter().map(|it| it.document.verdict)), programs };
    if let Some(path) = &args.csv {
        write_csv(path, &class.programs)?;
    }
    if as_json {
        say_json(&class)?;
    }
    Ok(class.verdict.exit())
}

/// Of a compiler's message, the first error.
fn gist(reason: &str) -> String {
    let error = reason.lines().find(|it| {
        it.contains("error") || it.contains("undefined") || it.contains("multiple definition")
    });
    error.or(reason.lines().next()).unwrap_or_default().to_owned()
}

fn write_csv(path: &Path, rows: &[Row]) -> Result<()> {
    // A spreadsheet would run a cell that begins with one of these.
    let as_text = |cell: String| {
        if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell }
    };
    let cells = |Row { path, document }: &Row| {
        let violated: Vec<&str> = document
            .checks
            .iter()
            .filter(|it| it.verdict == Answer::Violated)
            .map(|it| &*it.property)
            .collect();
        [
            path.clone(),
            serde_json::json!(document.verdict).as_str().unwrap_or_default().to_owned(),
            violated.join(" "),
            document.executions.to_string(),
            document
                .checks
                .first()
                .filter(|_| document.verdict.exit() == Exit::Done)
                .map(|it| it.scope.clone())
                .unwrap_or_default(),
            document.reason.as_deref().map(gist).unwrap_or_default(),
            document.trace.as_ref().map(|it| it.display().to_string()).unwrap_or_default(),
        ]
    };
    let header = ["program", "verdict", "violated", "executions", "scope", "reason", "trace"]
        .map(str::to_owned);
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in std::iter::once(header).chain(rows.iter().map(cells)) {
        writer.write_record(record.map(as_text)).expect("memory can be written");
    }
    files::write_whole(path, writer.into_inner().expect("memory can be written"))
}
