//! The report on its author's own program. Nothing that is shown of riffle's quadra enters it.

use super::audit::Audit;
use super::folder::{Difference, Folder, first_difference};
use super::{Files, Report, Settings, add_edition, figure_path, prose};
use crate::app::cli::terminal::Exit;
use crate::app::language::Language;
use crate::app::programs::{self, Run};
use minijinja::{Value, context};
use riffle_base::Result;

/// Of a longer output, a page shows so many lines from each end.
const LINES_AT_AN_END: usize = 12;
const LONGEST_LINE: usize = 200;

fn run_path(run: &Run) -> String {
    format!("data/run-{}.txt", run.seed)
}

/// The command that checks the program, with more `flags`.
fn command(settings: &Settings, flags: &str, language: Language) -> String {
    let own = settings.program.iter().position(|it| it == "--").unwrap_or(settings.program.len());
    let (own, arguments) = settings.program.split_at(own);
    // The budget is that of the search, and not of one run.
    let own =
        shell_words::join(own.iter().filter(|it| flags.is_empty() || !it.starts_with("--time=")));
    let arguments = shell_words::join(arguments);
    format!("riffle check {own}{flags}{} {arguments}", language.flag())
        .trim_end()
        .replace('\n', " ")
}

fn excerpt(output: &str) -> String {
    let output = anstream::adapter::strip_str(output).to_string();
    let mut lines: Vec<String> =
        output.trim_end().lines().map(|it| it.chars().take(LONGEST_LINE).collect()).collect();
    if lines.len() > 2 * LINES_AT_AN_END + 1 {
        lines.splice(LINES_AT_AN_END..lines.len() - LINES_AT_AN_END, ["[…]".to_owned()]);
    }
    lines.join("\n")
}

pub(super) fn report(settings: &Settings, folder: &Folder) -> Result<Report> {
    let evidence = programs::evidence(&settings.program, settings.seed, &settings.editions)?;
    let mut files =
        Files::from([("data/check.json".to_owned(), format!("{:#}\n", evidence.document).into())]);
    files.extend(evidence.runs.iter().map(|it| (run_path(it), it.output.clone().into())));
    let traces: Vec<String> =
        (1..=evidence.traces.len()).map(|it| format!("traces/failure-{it}.json")).collect();
    for (path, trace) in traces.iter().zip(&evidence.traces) {
        files.insert(path.clone(), trace.to_json().into());
    }
    for (&language, telling) in settings.editions.iter().zip(&evidence.tellings) {
        let timeline = figure_path(language, "timeline");
        files.extend(telling.timeline.iter().map(|it| (timeline.clone(), it.clone().into())));
        let run = |run: &Run| {
            let command =
                command(settings, &format!(" --runs 1 --seed {} --show", run.seed), language);
            context! { seed => run.seed.to_string(), output => excerpt(&run.output), has_failed => run.has_failed, command }
        };
        let values = context! {
            name => evidence.name,
            check => evidence.document,
            told => telling,
            command => command(settings, "", language),
            runs => evidence.runs.iter().map(run).collect::<Vec<_>>(),
            traces,
            timeline,
            ..Value::from_serialize(settings)
        };
        add_edition(
            &mut files,
            &prose::fill(&prose::environment(language)?, "program.md", values)?,
            language,
            folder,
        )?;
    }
    let failed = (evidence.exit != Exit::Done).then(|| {
        format!(
            "the verdict on {} is {}; the report says so",
            evidence.name, evidence.tellings[0].verdict
        )
    });
    Ok(Report {
        settings: settings.clone(),
        files,
        failed: Vec::from_iter(failed),
        has_endless_deal: false,
    })
}

/// How far a search gets depends on the machine, so only the runs are made again.
pub(super) fn audit(folder: &Folder, settings: &Settings) -> Result<Audit> {
    let runs = programs::runs(&settings.program, settings.seed)?;
    let mut differences = folder.edits();
    for run in &runs {
        let (stored, fresh) = (
            folder.read_text(&run_path(run)),
            riffle_base::files::decode_text(run.output.as_bytes()),
        );
        differences.extend(
            stored
                .ok()
                .and_then(|it| first_difference(&it, &fresh))
                .map(|how| Difference::new(&run_path(run), how)),
        );
    }
    Ok(Audit {
        files: folder.file_count(),
        replayed_matches: runs.len(),
        differences,
        ..Audit::default()
    })
}
