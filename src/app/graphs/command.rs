//! The `graph` command: draws its subject, writes the file, and says what was left out.

pub(crate) use super::args::Args;

use super::args::Target;
use super::draw::graph::{Format, StateGraph};
use super::draw::timeline::Timeline;
use super::guard::Guard;
use super::picture::Survey;
use super::subject::{Request, Subject};
use crate::app::cli::catalog::Catalog;
use crate::app::cli::signals;
use crate::app::cli::terminal::{Exit, say, say_json, warn};
use crate::app::cli::verify::with_progress;
use crate::app::games;
use crate::app::programs;
use clap::ArgMatches;
use riffle_base::limits::Limits;
use riffle_base::results::Trace;
use riffle_base::text::{counted, grouped, listed};
use riffle_base::{Error, Result, files};
use serde::Serialize;

/// A file that is ready to be written.
struct Drawing {
    content: String,
    extent: Extent,
    is_cut: bool,
    warnings: Vec<String>,
    exit: Exit,
}

/// How much a picture shows.
#[derive(Serialize)]
#[serde(untagged)]
enum Extent {
    Graph { states: usize, moves: usize },
    Timeline { steps: usize },
}

/// What `--json` prints.
#[derive(Serialize)]
struct Receipt {
    #[serde(flatten)]
    extent: Extent,
    cut: bool,
    out: String,
}

pub(crate) fn run(
    args: &Args,
    catalog: &Catalog,
    matches: &ArgMatches,
    as_json: bool,
) -> Result<Exit> {
    let (explorer, bar) = with_progress(args.explorer());
    let request = Request { args, catalog, matches, explorer };
    // An unknown model swallows the flags after it, so it must be refused before they are missed.
    request.named_model()?;
    let target = args.target()?;
    let stop = Some(signals::stop_flag());
    let guard = Guard::new(
        &Limits { timeout: args.timeout, stop, max_memory: args.max_memory, ..Limits::default() },
        bar,
    );
    let drawing = guard.watch(|| {
        if let Some(trace) = args
            .trace
            .as_ref()
            .and_then(|it| Trace::load(it).ok())
            .filter(programs::is_of_a_program)
        {
            return draw_program(&trace, &target);
        }
        let subject = request.find_subject()?;
        guard.start_drawing();
        draw(&subject, args, &target)
    })?;
    games::check_guests()?;
    files::write_whole(target.path, drawing.content)?;
    drawing.warnings.iter().for_each(warn);
    let out = target.path.to_string_lossy().into_owned();
    Receipt { extent: drawing.extent, cut: drawing.is_cut, out }.print(as_json)?;
    Ok(drawing.exit)
}

fn draw(subject: &Subject, args: &Args, target: &Target<'_>) -> Result<Drawing> {
    match subject {
        Subject::Run(run) if args.timeline => {
            Ok(draw_timeline(&run.timeline(target.style)?, target.style.limit))
        }
        Subject::Run(run) => {
            let drawn = run.graph(!args.no_branches, target.style)?;
            Ok(draw_graph(&drawn, target.format, None))
        }
        Subject::States { survey, is_at_usual_limit } if !args.fold => {
            let drawn = survey.whole(target.style)?;
            let mut drawing = draw_graph(&drawn, target.format, Some("fold it with --fold"));
            drawing.note_stop(survey);
            // A whole graph is cut long before that limit, and says so itself.
            if *is_at_usual_limit {
                drawing.exit = Exit::Done;
            }
            Ok(drawing)
        }
        Subject::States { survey, .. } => {
            let mut drawing = draw_graph(&survey.folded(target.style)?, target.format, None);
            drawing.note_stop(survey);
            Ok(drawing)
        }
    }
}

/// A program has no states to draw.
fn draw_program(trace: &Trace, target: &Target<'_>) -> Result<Drawing> {
    if target.format != Format::Svg {
        return Err(Error::input(
            "the trace of a program is drawn as a timeline: end --out in .svg",
        ));
    }
    let timeline = programs::timeline::timeline(trace, target.style.language, target.style.is_bare);
    Ok(draw_timeline(&timeline, target.style.limit))
}

/// `advice` is one more way to see what a cut leaves out.
fn draw_graph(drawn: &StateGraph, format: Format, advice: Option<&str>) -> Drawing {
    let states = drawn.graph.node_count();
    let mut warnings = Vec::new();
    if drawn.left_out > 0 {
        let ways = [
            advice,
            matches!(format, Format::Svg | Format::Dot).then_some("write .html"),
            (format != Format::Json).then_some("write .json"),
            Some("raise --max-nodes"),
        ];
        warnings.push(format!(
            "the graph is cut to {} of {} states; to see more, {}",
            grouped(states),
            grouped(states + drawn.left_out),
            listed(ways.into_iter().flatten(), "or")
        ));
    }
    Drawing {
        content: drawn.render(format),
        extent: Extent::Graph { states, moves: drawn.graph.edge_count() },
        is_cut: drawn.is_cut(),
        warnings,
        exit: Exit::Done,
    }
}

fn draw_timeline(timeline: &Timeline, limit: usize) -> Drawing {
    let steps = timeline.steps();
    let is_cut = steps > limit;
    let mut warnings = Vec::new();
    if is_cut {
        warnings.push(format!(
            "the timeline is cut to {} of {} steps; to see more, raise --max-nodes",
            grouped(limit),
            grouped(steps)
        ));
    }
    let extent = Extent::Timeline { steps: steps.min(limit) };
    Drawing { content: timeline.svg(limit), extent, is_cut, warnings, exit: Exit::Done }
}

impl Drawing {
    fn note_stop(&mut self, survey: &Survey) {
        if let Some(reason) = survey.stopped().filter(|_| !survey.is_stopped_by_violation()) {
            self.warnings.push(format!(
                "the search is incomplete ({reason}); raise that limit with --max-states or \
                 --max-memory, make the model smaller, or draw only a violation with \
                 --counterexample"
            ));
            self.exit = Exit::Incomplete;
        }
    }
}

impl Receipt {
    fn print(&self, as_json: bool) -> Result<()> {
        if as_json {
            return say_json(self);
        }
        let summary = match self.extent {
            Extent::Graph { states, moves } => {
                format!("{}, {}", counted(states, "state"), counted(moves, "move"))
            }
            Extent::Timeline { steps } => counted(steps, "step"),
        };
        say(format_args!("wrote {}: {summary}", self.out))
    }
}
