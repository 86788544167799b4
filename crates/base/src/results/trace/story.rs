//! A trace as a short story.

use super::Trace;
use crate::phrase::{Catalogue, English, Phrase, phrase, plural};
use rustc_hash::FxHashSet;
use std::fmt;

/// A counterexample longer than this is shown with its middle left out.
const MOST_LINES: usize = 80;
/// A longer text pushes its own source line to the right, and not everybody's.
const MOST_ALIGNED_COLUMNS: usize = 56;
/// Lines that are not steps start where the names do.
const ASIDE: &str = "       ";

/// A way to tell a trace.
#[derive(Clone, Copy)]
pub struct Story<'a> {
    pub trace: &'a Trace,
    pub language: &'a dyn Catalogue,
    /// Tell every sync operation, and not only what the model says in its notes.
    pub every_operation: bool,
}

/// An event that is told.
struct Row {
    index: usize,
    who: String,
    text: String,
}

/// The numbered steps of a story.
struct Steps {
    lines: Vec<String>,
    /// The line which says that the cycle starts.
    cycle_line: Option<usize>,
}

impl Trace {
    /// For each event, whether a reader needs its operation even though the model has words of
    /// its own: a pause, a stale read, a lock that is never released, or any part of a cycle
    /// without notes.
    #[doc(hidden)]
    pub fn essential_events(&self) -> Vec<bool> {
        let is_silent =
            |&start: &usize| self.events.iter().skip(start).all(|event| event.says.is_empty());
        let silent_cycle_start = self.cycle_start().filter(is_silent).unwrap_or(usize::MAX);
        let mut essential = vec![false; self.events.len()];
        let mut releases_later = FxHashSet::default();
        for (index, event) in self.events.iter().enumerate().rev() {
            let keeps_lock = event.acquires_lock() && !releases_later.contains(&event.process);
            essential[index] =
                event.is_pause() || event.is_weak() || keeps_lock || index >= silent_cycle_start;
            if event.releases_lock() {
                releases_later.insert(&event.process);
            }
        }
        essential
    }
}

impl<'a> Story<'a> {
    /// In English, and in the model's own words where it has any.
    pub fn of(trace: &'a Trace) -> Self {
        Self { trace, language: &English, every_operation: false }
    }

    /// The heading, every step and the ending.
    pub fn whole(&self) -> String {
        self.around(&self.steps(usize::MAX).lines)
    }

    /// Like [`whole`](Self::whole), without the middle of a long story.
    pub fn abridged(&self) -> String {
        let Steps { mut lines, cycle_line } = self.steps(usize::MAX);
        if lines.len() > MOST_LINES {
            let middle = MOST_LINES / 2..lines.len() - MOST_LINES / 2;
            let left_out = plural!(middle.len(), "{count} line left out", "{count} lines left out");
            let gap = if cycle_line.is_some_and(|line| middle.contains(&line)) {
                phrase!("{left_out}, among which the cycle starts", left_out)
            } else {
                left_out
            };
            lines.splice(middle, [format!("{ASIDE}… {} …", self.say(&gap))]);
        }
        self.around(&lines)
    }

    /// The numbered steps among the first `count` events.
    pub fn first_steps(&self, count: usize) -> Vec<String> {
        self.steps(count).lines
    }

    fn say(&self, phrase: &Phrase) -> String {
        phrase.said_in(self.language)
    }

    fn rows(&self, count: usize) -> Vec<Row> {
        let events = &self.trace.events;
        let has_notes = events.iter().any(|event| !event.says.is_empty());
        let essential = self.trace.essential_events();
        let mut rows = Vec::new();
        for (index, event) in events.iter().enumerate().take(count) {
            let mut parts = Vec::new();
            if self.every_operation || !has_notes || essential[index] {
                parts.push(event.phrase());
            }
            if !event.says.is_empty() {
                parts.push(Phrase::joined(event.notes(), ", "));
            }
            if !parts.is_empty() {
                let text = self.say(&Phrase::joined(parts, "; "));
                rows.push(Row { index, who: self.say(&event.who()), text });
            }
        }
        rows
    }

    fn steps(&self, count: usize) -> Steps {
        let rows = self.rows(count);
        let name_width = rows.iter().map(|row| row.who.chars().count()).max().unwrap_or(0);
        let text_width = rows.iter().map(|row| row.text.chars().count()).max().unwrap_or(0);
        let text_width = text_width.min(MOST_ALIGNED_COLUMNS);
        let mut steps = Steps { lines: Vec::new(), cycle_line: None };
        for Row { index, who, text } in rows {
            let is_in_cycle = self.trace.cycle_start().is_some_and(|start| index >= start);
            if is_in_cycle && steps.cycle_line.is_none() {
                steps.cycle_line = Some(steps.lines.len());
                let mark = self.say(&phrase!("the cycle starts here"));
                steps.lines.push(format!("{ASIDE}── {mark} ──"));
            }
            let number = index + 1;
            let source = &self.trace.events[index].source;
            steps
                .lines
                .push(format!("{number:>5}  {who:name_width$}  {text:text_width$}  {source}"));
        }
        steps
    }

    fn heading(&self) -> Phrase {
        let scope = self.trace.scope_phrase();
        let length = plural!(self.trace.events.len(), "{count} operation", "{count} operations");
        match self.trace.violates() {
            Some(property) => {
                phrase!("{property} is violated ({scope}; {length})", property, scope, length)
            }
            None if self.trace.ending.finished => {
                phrase!("a whole run ({scope}; {length})", scope, length)
            }
            None => phrase!("a run that was stopped ({scope}; {length})", scope, length),
        }
    }

    fn around(&self, steps: &[String]) -> String {
        let ending = &self.trace.ending;
        let explanation: Vec<String> = ending
            .explanation_phrases()
            .iter()
            .map(|remark| format!("  {}", self.say(remark)))
            .collect();
        let state = self.say(&ending.state_phrase());
        let state: Vec<String> = state.lines().map(|line| format!("  {line}")).collect();
        let mut parts = vec![
            self.say(&self.heading()),
            steps.join("\n"),
            explanation.join("\n"),
            state.join("\n"),
        ];
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}

/// `{:#}` tells every operation, and leaves nothing out.
impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let story = Story { every_operation: f.alternate(), ..Story::of(self) };
        f.write_str(&if f.alternate() { story.whole() } else { story.abridged() })
    }
}
