//! The findings of `verify` on one screen: any story first, then what holds, for what, and by whom.

use super::terminal::{BAD, GOOD, UNSURE, wrapped};
use crate::app::language::Language;
use indexmap::{IndexMap, IndexSet};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_base::results::{Check, Findings, Story, Verdict};

/// A verdict and its reason, for the properties that share them.
#[derive(PartialEq, Eq, Hash)]
struct Answer {
    verdict: Verdict,
    reason: Option<Phrase>,
}

/// Searches that gave the same answers, such as those of two variants of a game.
struct Block<'a> {
    answers: IndexMap<Answer, Vec<&'a str>>,
    /// One check of each search, for its scope and its effort.
    searches: Vec<&'a Check>,
}

/// All but the last line, which is the [`verdict_line`].
pub(super) fn summary(findings: &Findings, language: Language) -> String {
    let mut paragraphs = Vec::new();
    if let Some(trace) = findings.counterexample() {
        let story = Story { language: &language, ..Story::of(trace) }.abridged();
        let (heading, rest) = story.split_once('\n').unwrap_or((&story, ""));
        paragraphs.push(format!("{}\n{rest}", wrapped(heading, "")));
    }
    let (seconding, main): (Vec<_>, Vec<_>) =
        findings.searches().partition(|search| only_seconds_a_proof(search, findings));
    for block in blocks(&main) {
        paragraphs.push(block.text(language));
    }
    let mut notes = second_opinions(&seconding);
    let assumed: IndexSet<Phrase> =
        main.iter().copied().flatten().flat_map(|check| check.wording().assumptions).collect();
    if !assumed.is_empty() {
        notes.push(phrase!("assuming {assumptions}", assumptions = Phrase::all_of(assumed)));
    }
    let notes: Vec<String> = notes.iter().map(|note| wrapped(&language.say(note), "")).collect();
    paragraphs.push(notes.join("\n"));
    paragraphs.join("\n\n").trim_end().to_owned()
}

pub(super) fn verdict_line(verdict: Verdict, language: Language) -> String {
    language.say(&phrase!("verdict: {verdict}", verdict = paint(verdict, language)))
}

pub(super) fn paint(verdict: Verdict, language: Language) -> String {
    let style = match verdict {
        Verdict::Holds | Verdict::HoldsWithinBound => GOOD,
        Verdict::Incomplete => UNSURE,
        Verdict::Violated => BAD,
    };
    format!("{style}{}{style:#}", language.say(&verdict.phrase()))
}

/// Whether `search` passed within a bound, and only on what is proved without one elsewhere.
/// No verdict rests on such a search, so its scope and assumptions can wait for `--verbose`.
fn only_seconds_a_proof(search: &[Check], findings: &Findings) -> bool {
    let is_proved = |property: &String| {
        let mut checks = findings.checks.iter();
        checks.any(|check| check.property == *property && check.verdict == Verdict::Holds)
    };
    search.iter().all(|it| it.verdict == Verdict::HoldsWithinBound && is_proved(&it.property))
}

fn second_opinions(searches: &[&[Check]]) -> Vec<Phrase> {
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for search in searches {
        *counts.entry(&search[0].engine).or_default() += 1;
    }
    let agreement = |(engine, count): (&str, usize)| {
        plural!(
            count,
            "{engine} agrees in {count} bounded search, which --verbose shows",
            "{engine} agrees in {count} bounded searches, which --verbose shows",
            engine
        )
    };
    counts.into_iter().map(agreement).collect()
}

fn blocks<'a>(searches: &[&'a [Check]]) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block> = Vec::new();
    for &search in searches {
        let mut answers: IndexMap<Answer, Vec<&str>> = IndexMap::new();
        for check in search {
            let answer = Answer { verdict: check.verdict, reason: check.wording().reason };
            answers.entry(answer).or_default().push(&check.property);
        }
        answers.sort_by_key(|answer, _| answer.verdict != Verdict::Violated);
        match blocks.iter_mut().find(|block| block.answers == answers) {
            Some(block) => block.searches.push(&search[0]),
            None => blocks.push(Block { answers, searches: vec![&search[0]] }),
        }
    }
    blocks
}

impl Block<'_> {
    fn text(&self, language: Language) -> String {
        let mut lines = Vec::new();
        for (answer, properties) in &self.answers {
            let verdict = paint(answer.verdict, language);
            let mut line = format!("{verdict}: {}", properties.join(", "));
            if let Some(reason) = &answer.reason {
                line += &format!(" ({})", language.say(reason));
            }
            lines.push(wrapped(&line, ""));
        }
        for search in &self.searches {
            let scope = language.say(&search.wording().scope);
            let effort = format!("[{}]", language.say(&effort(search)));
            let together = wrapped(&format!("{scope} {effort}"), "  ");
            if together.ends_with(&effort) {
                lines.push(together);
            } else {
                lines.extend([wrapped(&scope, "  "), wrapped(&effort, "      ")]);
            }
        }
        lines.join("\n")
    }
}

/// The engine, and the one count that says most about its work.
fn effort(check: &Check) -> Phrase {
    let mut brief = check.clone();
    brief.transitions = None;
    brief.effort()
}
