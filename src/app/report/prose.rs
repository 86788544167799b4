//! Fills an edition's templates with the evidence, giving Markdown.

use super::evidence::Evidence;
use super::evidence::comparison::Group;
use super::figures::Figure;
use super::listings::listing;
use super::{Game, Settings, Subject, contents, figure_path};
use crate::app::language::Language;
use indexmap::IndexSet;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

/// The commands whose output can be had in the report's language.
const TRANSLATED_COMMANDS: [&str; 4] =
    ["riffle play ", "riffle verify ", "riffle replay ", "riffle report --table "];

/// Each template's name and source.
fn templates(language: Language) -> [(&'static str, &'static str); 10] {
    macro_rules! from_folder {
        ($folder:literal) => {
            [
                ("report.md", include_str!("templates/report.md")),
                ("short.md", include_str!("templates/short.md")),
                ("program.md", include_str!("templates/program.md")),
                ("checked.md", include_str!(concat!("templates/", $folder, "/checked.md"))),
                ("exhibits.md", include_str!("templates/exhibits.md")),
                ("words.md", include_str!(concat!("templates/", $folder, "/words.md"))),
                ("problem.md", include_str!(concat!("templates/", $folder, "/problem.md"))),
                ("strategy.md", include_str!(concat!("templates/", $folder, "/strategy.md"))),
                ("quadra.md", include_str!(concat!("templates/", $folder, "/quadra.md"))),
                ("bingo.md", include_str!(concat!("templates/", $folder, "/bingo.md"))),
            ]
        };
    }
    match language {
        Language::English => from_folder!("en"),
        Language::Portuguese => from_folder!("pt"),
        Language::Brazilian => from_folder!("pt-BR"),
    }
}

pub(super) fn environment(language: Language) -> Result<Environment<'static>> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_trim_blocks(true);
    for (name, source) in templates(language) {
        environment.add_template_owned(name, source.replace("\r\n", "\n")).map_err(unusable)?;
    }
    add_filters(&mut environment, language);
    add_numbering(&mut environment);
    Ok(environment)
}

pub(super) fn write(
    evidence: &Evidence,
    figures: &[Figure],
    settings: &Settings,
    language: Language,
) -> Result<String> {
    let mut environment = environment(language)?;
    environment.add_function("listing", |file: &str, name: &str| {
        let failed = |cause: Error| {
            minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, cause.to_string())
        };
        listing(file, name).map_err(failed)
    });
    let figures = figures.iter().map(|Figure { name, command, run, .. }| {
        (name.as_str(), context! { path => figure_path(language, name), command, run })
    });
    environment.add_global("figures", Value::from_iter(figures));
    fill(&environment, "report.md", values(evidence, settings, language))
}

pub(super) fn fill(environment: &Environment, template: &str, values: Value) -> Result<String> {
    let text =
        environment.get_template(template).and_then(|it| it.render(values)).map_err(unusable)?;
    let mut markdown = text.trim().to_owned() + "\n";
    while markdown.contains("\n\n\n") {
        markdown = markdown.replace("\n\n\n", "\n\n");
    }
    Ok(contents::refreshed(&markdown))
}

fn values(evidence: &Evidence, settings: &Settings, language: Language) -> Value {
    let games = Game::ALL.into_iter().filter(|&game| settings.covers(game));
    let quadra = evidence.quadra.as_ref();
    context! {
        games => games.collect::<Vec<_>>(),
        is_short => settings.is_short,
        program => match &settings.subject {
            Subject::Program { command, folder } => Some(context! { command, folder }),
            Subject::Patient | Subject::Greedy => None,
        },
        strategy_option => settings.subject.option(),
        report_options => settings.subject.report_options(),
        title => settings.title,
        authors => settings.authors,
        course => settings.course,
        date => settings.date,
        proof => quadra.map(|quadra| quadra.proof.said_in(language)),
        bingo_proof => evidence.bingo.as_ref().map(|bingo| bingo.proof.said_in(language)),
        unfair_seats => quadra.map(|it| it.comparison.iter().map(Group::unfair_seats).sum::<usize>()),
        ..Value::from_serialize(evidence)
    }
}

pub(super) fn unusable(cause: minijinja::Error) -> Error {
    Error::new(
        ErrorKind::Misuse,
        format!("a template of the report does not fit its data: {cause:#}"),
    )
}

pub(super) fn variant_name(variant: &str) -> Phrase {
    if variant == "five" { phrase!("hand of five") } else { phrase!("hand of four") }
}

pub(super) fn engine_name(engine: &str) -> Phrase {
    match engine {
        "explore" => phrase!("explicit search"),
        "symbolic" => phrase!("symbolic search"),
        "argument" => phrase!("argument"),
        name => name.into(),
    }
}

fn add_filters(environment: &mut Environment, language: Language) {
    environment.add_filter("n", move |number: f64, decimals: Option<usize>| {
        language.number(number, decimals.unwrap_or(0))
    });
    environment.add_filter("percent", move |share: f64, decimals: Option<usize>| {
        language.number(share * 100.0, decimals.unwrap_or(0)) + "%"
    });
    // For a count that a float would round.
    environment.add_filter("digits", move |digits: &str| language.say(&Phrase::number(digits)));
    environment
        .add_filter("listed", move |items: Vec<String>| language.say(&Phrase::all_of(items)));
    environment.add_filter("variant", move |name: &str| language.say(&variant_name(name)));
    environment.add_filter("engine", move |name: &str| language.say(&engine_name(name)));
    environment.add_filter("code", code);
    environment.add_filter("block", block);
    environment.add_filter("text", literal);
    environment.add_filter("in_language", move |command: &str| {
        let is_translated = TRANSLATED_COMMANDS.iter().any(|start| command.starts_with(start));
        match language {
            Language::English => command.to_owned(),
            _ if !is_translated => command.to_owned(),
            _ => format!("{command} --lang {}", language.code()),
        }
    });
}

/// `number(kind, name)` counts the names of each kind in the order of their first mention, and
/// `numbered(kind)` lists them. So the text can refer to a figure that comes later.
fn add_numbering(environment: &mut Environment) {
    const UNPOISONED: &str = "nothing panics while it counts";
    let kinds = Arc::new(Mutex::new(BTreeMap::<String, IndexSet<String>>::new()));
    let counted = kinds.clone();
    environment.add_function("number", move |kind: String, name: String| {
        let mut kinds = counted.lock().expect(UNPOISONED);
        kinds.entry(kind).or_default().insert_full(name).0 + 1
    });
    environment.add_function("numbered", move |kind: String| {
        let mut kinds = kinds.lock().expect(UNPOISONED);
        Vec::from_iter(kinds.entry(kind).or_default().iter().cloned())
    });
}

/// One line of `text` as code, whatever backticks it has.
fn code(text: &str) -> String {
    let longest_run = most_backticks(text);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Lines of `text` as code.
fn block(text: &str) -> String {
    let fence = "`".repeat(most_backticks(text).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

fn most_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// `text` as Markdown that shows exactly it, on one line.
pub(super) fn literal(text: &str) -> String {
    let escaped = |c: char| match c {
        // Not every reader of Markdown takes a backslash before these.
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        _ if c.is_ascii_punctuation() && !",;'\"?/%".contains(c) => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.trim().chars().map(escaped).collect()
}
