//! `report --table`: one table of the report, worked out again, as text for a terminal.

use super::contents::{parser, text_of};
use super::evidence::Measured;
use super::folder::Folder;
use super::{Report, Settings, document_path};
use crate::app::language::Language;
use pulldown_cmark::{Alignment, Event, Tag, TagEnd};
use riffle_base::text::listed;
use riffle_base::{Error, Result};
use serde::Serialize;
use std::fmt::{self, Display};
use textwrap::core::display_width;

/// The command under a table starts so, and goes on with the table's name.
const COMMAND: &str = "riffle report --table ";

#[derive(Default, Serialize)]
pub(super) struct Table {
    /// The heading comes first.
    rows: Vec<Vec<String>>,
    #[serde(skip)]
    alignments: Vec<Alignment>,
}

impl Table {
    /// Only measured times are read from `folder`, and nothing from its text.
    pub fn work_out(
        name: &str,
        folder: &Folder,
        settings: &Settings,
        language: Language,
    ) -> Result<Self> {
        let (measured, faults) = Measured::stored(folder, settings)?;
        if let Some(fault) = faults.first() {
            return Err(Error::input(format!("cannot use {}: {fault}", folder.root().display())));
        }
        let settings = Settings { editions: vec![language], ..settings.clone() };
        let report = Report::around(&measured, &settings, folder)?;
        let markdown = String::from_utf8_lossy(&report.files[&document_path(language, "md")]);
        let mut tables = named_tables(&markdown);
        match tables.iter().position(|(known, _)| known == name) {
            Some(index) => Ok(tables.swap_remove(index).1),
            None => Err(Error::input(format!(
                "this report has no table '{name}': choose {}",
                listed(tables.iter().map(|(known, _)| known), "or")
            ))),
        }
    }
}

fn named_tables(markdown: &str) -> Vec<(String, Table)> {
    let mut named = Vec::new();
    let mut events = parser(markdown);
    let mut last = None;
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::Table(alignments)) => {
                last = Some(Table { rows: rows(&mut events), alignments });
            }
            Event::Code(code) => {
                let name = code.strip_prefix(COMMAND).and_then(|rest| rest.split(' ').next());
                named.extend(name.and_then(|name| Some((name.to_owned(), last.take()?))));
            }
            _ => {}
        }
    }
    named
}

/// Reads `events` to the end of the table.
fn rows<'a>(events: impl Iterator<Item = Event<'a>>) -> Vec<Vec<String>> {
    let mut rows: Vec<Vec<String>> = Vec::new();
    for event in events.take_while(|event| *event != Event::End(TagEnd::Table)) {
        match (event, rows.last_mut()) {
            (Event::Start(Tag::TableHead | Tag::TableRow), _) => rows.push(Vec::new()),
            (Event::Start(Tag::TableCell), Some(row)) => row.push(String::new()),
            (event, Some(row)) => {
                if let (Some(cell), Some(text)) = (row.last_mut(), text_of(event)) {
                    *cell += &text.replace('\u{a0}', " ");
                }
            }
            (_, None) => {}
        }
    }
    rows
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width_of = |column: usize| {
            self.rows.iter().map(|row| display_width(&row[column])).max().unwrap_or(0)
        };
        let cell = |(column, text): (usize, &String)| {
            let width = width_of(column);
            match self.alignments[column] {
                Alignment::Right => format!("{text:>width$}"),
                Alignment::Center => format!("{text:^width$}"),
                Alignment::Left | Alignment::None => format!("{text:width$}"),
            }
        };
        let line = |row: &Vec<String>| {
            row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        f.write_str(&self.rows.iter().map(line).collect::<Vec<_>>().join("\n"))
    }
}
