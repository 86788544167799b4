//! A run as a timeline: a lane for each process and a column for each step. A long run continues
//! on further rows, like a musical score.

use super::cut::skipped_steps;
use super::graph::State;
use super::heading::Heading;
use super::layout::{Point, Size};
use super::state_svg::StateBox;
use super::svg::{
    ALARM, Canvas, Font, INK, MARGIN, MUTED, RULE, SAMPLE_WIDTH, colour_of, fill, stroke,
};
use crate::app::language::Language;
use riffle_base::phrase::{Phrase, phrase};
use std::ops::Range;

const SCREEN_WIDTH: f64 = 1000.0;
/// At the width of the text on an A4 page, this keeps the smallest letters above 7 points.
const PAPER_WIDTH: f64 = 790.0;
const LEAST_WIDTH: f64 = 520.0;
const FONT: Font = Font::new(11.0).centred();
const NUMBER_FONT: Font = Font::new(11.0).coloured(MUTED);
const NAME_FONT: Font = Font::new(13.0).bold();
const MARK_FONT: Font = Font::new(12.0).bold().coloured(ALARM);
const LEAST_TEXT_WIDTH: f64 = 50.0;
/// Columns grow until the longest text takes about this many lines.
const LINES_OF_LONGEST_TEXT: f64 = 3.0;
/// Around the text of a span, and between the names and the lanes.
const PADDING: f64 = 10.0;
const LANE_GAP: f64 = 5.0;
const SPAN_GAP: f64 = 3.0;
/// The height of the step numbers above the lanes.
const RULER_HEIGHT: f64 = 26.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Moving,
    Waiting,
}

#[derive(Clone, Debug)]
pub(crate) struct Span {
    /// Counted from 0.
    pub steps: Range<usize>,
    pub activity: Activity,
    /// What the process does, or what it waits for.
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lane {
    pub name: String,
    /// In order, and apart.
    pub spans: Vec<Span>,
    /// The process is over after its last span.
    pub finishes: bool,
}

/// A line across all lanes.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    /// How many steps come before it.
    pub after: usize,
    pub text: String,
}

/// All text is in `language` already.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timeline {
    pub heading: Heading,
    pub language: Language,
    /// For a document: the rows are then no wider than a page.
    pub is_bare: bool,
    pub lanes: Vec<Lane>,
    pub marks: Vec<Mark>,
    /// The state in which something is violated.
    pub violation: Option<State>,
}

/// The measures that all rows share.
struct Grid {
    /// Where the first column starts.
    left: f64,
    columns: usize,
    column_width: f64,
    text_width: f64,
    width: f64,
}

/// One row of the score.
struct Row<'a> {
    grid: &'a Grid,
    steps: Range<usize>,
}

impl Lane {
    fn end(&self) -> usize {
        self.spans.last().map_or(0, |span| span.steps.end)
    }
}

impl Timeline {
    /// The most steps that stay usable in one picture.
    pub const STEP_LIMIT: usize = 240;

    pub fn steps(&self) -> usize {
        self.lanes.iter().map(Lane::end).max().unwrap_or(0)
    }

    /// Draws at most `limit` steps: of a longer run, the first and the last.
    pub fn svg(&self, limit: usize) -> String {
        let steps = self.steps();
        let grid = self.grid(steps.min(limit));
        let mut canvas = if self.is_bare { Canvas::default() } else { Canvas::standing_alone() };
        let cut = (steps > limit).then(|| {
            let shown = Phrase::number(limit);
            let all = Phrase::number(steps);
            self.language.say(&phrase!("Cut: {shown} of {all} steps are shown.", shown, all))
        });
        let mut top = canvas.heading(&self.heading.title, &self.heading.lines(), cut, grid.width);
        top = self.draw_legend(&mut canvas, top, grid.width);
        let rows_top = top;
        if steps > limit {
            top = self.draw_rows(&mut canvas, &grid, 0..limit / 2, top);
            let skipped = self.language.say(&skipped_steps(steps - limit));
            canvas.text((grid.left, top + RULER_HEIGHT / 2.0), MARK_FONT, &skipped);
            let tail = steps - limit.div_ceil(2)..steps;
            top = self.draw_rows(&mut canvas, &grid, tail, top + RULER_HEIGHT);
        } else {
            top = self.draw_rows(&mut canvas, &grid, 0..steps, top);
        }
        let size = self.draw_violation(&mut canvas, &grid, rows_top..top);
        canvas.finish(&self.heading.title, (size.width, size.height + MARGIN / 2.0))
    }

    /// Puts it beside the `rows` if the page has room, and else below. Gives the size of it all.
    fn draw_violation(&self, canvas: &mut Canvas, grid: &Grid, rows: Range<f64>) -> Size {
        let Some(state) = &self.violation else {
            return Size { width: grid.width, height: rows.end };
        };
        let caption = state.kind.caption().map(|caption| self.language.say(&caption));
        let shown = StateBox { state, captions: Vec::from_iter(caption), is_start: false };
        let Size { width, height } = shown.size();
        let left = grid.left + grid.columns as f64 * grid.column_width + MARGIN;
        if left + width + MARGIN <= self.page_width() {
            let top = rows.start + PADDING;
            shown.draw(canvas, Point { x: left + width / 2.0, y: top + height / 2.0 });
            let width = grid.width.max(left + width + MARGIN);
            return Size { width, height: rows.end.max(top + height) };
        }
        let width = grid.width.max(width + 2.0 * MARGIN);
        shown.draw(canvas, Point { x: width / 2.0, y: rows.end + height / 2.0 });
        Size { width, height: rows.end + height }
    }

    fn page_width(&self) -> f64 {
        if self.is_bare { PAPER_WIDTH } else { SCREEN_WIDTH }
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.lanes.iter().flat_map(|lane| &lane.spans).map(|span| &span.text)
    }

    /// Columns grow until every text fits a single step.
    fn grid(&self, steps: usize) -> Grid {
        let longest_text = FONT.widest(self.texts());
        let longest_word = FONT.widest(self.texts().flat_map(|text| FONT.wrap(text, 0.0)));
        let text_width =
            LEAST_TEXT_WIDTH.max(longest_word).max(longest_text / LINES_OF_LONGEST_TEXT);
        let names = NAME_FONT.widest(self.lanes.iter().map(|lane| &lane.name));
        let left = MARGIN + names.max(NUMBER_FONT.width(&self.word_for_step())) + PADDING;
        let column_width = text_width + PADDING;
        let most_columns = (((self.page_width() - left - MARGIN) / column_width) as usize).max(1);
        // The rows share the steps evenly, so that the last is not nearly empty.
        let columns = steps.div_ceil(steps.div_ceil(most_columns).max(1)).max(1);
        Grid {
            left,
            columns,
            column_width,
            text_width,
            width: (left + columns as f64 * column_width + MARGIN).max(LEAST_WIDTH),
        }
    }

    fn word_for_step(&self) -> String {
        self.language.say(&phrase!("step"))
    }

    /// Like the other `draw` methods here, it returns the height below what it drew.
    fn draw_legend(&self, canvas: &mut Canvas, top: f64, width: f64) -> f64 {
        const SAMPLE_HEIGHT: f64 = 14.0;
        let names = [phrase!("acts"), phrase!("waits for"), phrase!("could move")];
        let names = names.map(|name| self.language.say(&name));
        let names = names.each_ref().map(String::as_str);
        canvas.legend(&names, (top, width), |canvas, index, (x, y)| {
            match [Activity::Moving, Activity::Waiting].get(index) {
                Some(&activity) => {
                    let corner = (x, y - SAMPLE_HEIGHT / 2.0);
                    canvas.rect(corner, (SAMPLE_WIDTH, SAMPLE_HEIGHT), &style(activity, MUTED));
                }
                None => canvas.line(&[(x, y), (x + SAMPLE_WIDTH, y)], &stroke(MUTED, 1.0, "none")),
            }
        })
    }

    fn draw_rows(&self, canvas: &mut Canvas, grid: &Grid, part: Range<usize>, mut top: f64) -> f64 {
        for first in part.clone().step_by(grid.columns) {
            let row = Row { grid, steps: first..part.end.min(first + grid.columns) };
            top = self.draw_row(canvas, &row, top);
        }
        top
    }

    fn draw_row(&self, canvas: &mut Canvas, row: &Row<'_>, top: f64) -> f64 {
        let grid = row.grid;
        let lanes_top = top + RULER_HEIGHT;
        let mut bottom =
            lanes_top + self.lanes.iter().map(|lane| row.height_of(lane) + LANE_GAP).sum::<f64>();
        let vertical = |x: f64| [(x, top + PADDING), (x, bottom)];
        let numbers_y = lanes_top - PADDING;
        canvas.text((MARGIN, numbers_y), NUMBER_FONT, &self.word_for_step());
        // What follows the last mark is no step: it shows what everybody is left waiting for.
        let end = self.marks.last().map_or(usize::MAX, |mark| mark.after);
        for step in row.steps.clone().filter(|&step| step < end) {
            let middle = row.x_of(step) + grid.column_width / 2.0;
            let number = self.language.say(&Phrase::number(step + 1));
            canvas.text((middle, numbers_y), NUMBER_FONT.centred(), &number);
            canvas.line(&vertical(row.x_of(step)), &stroke(RULE, 0.6, "none"));
        }
        // A mark between two rows belongs to the second, if there is one.
        let is_here = |mark: &&Mark| {
            let ends_run = mark.after == row.steps.end && mark.after == self.steps();
            row.steps.contains(&mark.after) || ends_run
        };
        // Behind the boxes, so that no label is struck through.
        for mark in self.marks.iter().filter(is_here) {
            canvas.line(&vertical(row.x_of(mark.after)), &stroke(ALARM, 2.0, "none"));
        }
        let mut lane_top = lanes_top;
        for (index, lane) in self.lanes.iter().enumerate() {
            row.draw_lane(canvas, lane, colour_of(Some(index)), lane_top);
            lane_top += row.height_of(lane) + LANE_GAP;
        }
        for mark in self.marks.iter().filter(is_here) {
            for line in MARK_FONT.wrap(&mark.text, grid.width - 2.0 * MARGIN) {
                let half = MARK_FONT.width(&line) / 2.0;
                let right = row.x_of(row.steps.start + grid.columns);
                let x = row.x_of(mark.after).min(right - half).max(MARGIN + half);
                canvas.text((x, bottom + PADDING), MARK_FONT.centred(), &line);
                bottom += MARK_FONT.line_height() + 2.0;
            }
        }
        bottom + LANE_GAP
    }
}

impl Row<'_> {
    fn x_of(&self, step: usize) -> f64 {
        self.grid.left + (step - self.steps.start) as f64 * self.grid.column_width
    }

    /// The spans of `lane` that reach into this row, each with its steps here and its lines.
    fn parts<'a>(
        &self,
        lane: &'a Lane,
    ) -> impl Iterator<Item = (&'a Span, Range<usize>, Vec<String>)> {
        let Self { grid, steps } = self;
        let first = lane.spans.partition_point(|span| span.steps.end <= steps.start);
        let spans = lane.spans[first..].iter().take_while(|span| span.steps.start < steps.end);
        spans.map(|span| {
            let shown = span.steps.start.max(steps.start)..span.steps.end.min(steps.end);
            let room = grid.text_width + (shown.len() - 1) as f64 * grid.column_width;
            (span, shown, FONT.wrap(&span.text, room))
        })
    }

    fn height_of(&self, lane: &Lane) -> f64 {
        let lines = self.parts(lane).map(|(.., lines)| lines.len()).fold(1, usize::max);
        lines as f64 * FONT.line_height() + PADDING - 2.0
    }

    fn draw_lane(&self, canvas: &mut Canvas, lane: &Lane, colour: &'static str, top: f64) {
        let Self { grid, steps } = self;
        let height = self.height_of(lane);
        let y = top + height / 2.0;
        canvas.text((MARGIN, y), NAME_FONT.coloured(colour), &lane.name);
        let end = if lane.finishes { lane.end().clamp(steps.start, steps.end) } else { steps.end };
        canvas.line(&[(grid.left, y), (self.x_of(end), y)], &stroke(colour, 1.0, "none"));
        for (span, shown, lines) in self.parts(lane) {
            let left = self.x_of(shown.start);
            let width = shown.len() as f64 * grid.column_width;
            let corner = (left + SPAN_GAP / 2.0, top);
            canvas.rect(corner, (width - SPAN_GAP, height), &style(span.activity, colour));
            let font = FONT.coloured(if span.activity == Activity::Moving { "#fff" } else { INK });
            canvas.lines((left + width / 2.0, y), font, &lines);
        }
    }
}

fn style(activity: Activity, colour: &str) -> String {
    match activity {
        Activity::Moving => format!(r#"rx="4" {}"#, fill(colour)),
        Activity::Waiting => format!("{} {}", fill("#f1f3f5"), stroke(colour, 1.0, "3 3")),
    }
}
