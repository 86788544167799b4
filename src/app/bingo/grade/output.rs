//! The marks as text, as JSON and as CSV.

use super::judge::{Failure, Verdict};
use super::marking::{Finding, Graded, Marked};
use super::submission::printable;
use crate::app::cli::terminal::{BAD, GOOD, HEADING};
use crate::app::language::Language;
use riffle_base::phrase::{Phrase, phrase};
use serde::Serialize;

fn verdict_phrase(verdict: Verdict) -> Phrase {
    match verdict {
        Verdict::Right => phrase!("right"),
        Verdict::Wrong => phrase!("wrong"),
        Verdict::Missing => phrase!("missing"),
        Verdict::Error => phrase!("error"),
        Verdict::Timeout => phrase!("timeout"),
    }
}

/// What there is to say beside the verdict.
fn remark(graded: &Graded) -> Option<Phrase> {
    match &graded.finding {
        Finding::Missing(reason) => Some(reason.clone()),
        _ if graded.through.is_empty() => None,
        _ => {
            let functions = Phrase::all_of(graded.through.iter().copied());
            Some(phrase!("fails only through {functions}", functions))
        }
    }
}

pub(super) fn text(class: &[Marked], language: Language) -> String {
    class.iter().map(|marked| sheet(marked, language)).collect::<Vec<_>>().join("\n\n")
}

fn sheet(marked: &Marked, language: Language) -> String {
    let mut total =
        phrase!("{marks} of {most} marks", marks = marked.marks(), most = marked.out_of());
    if marked.own_marks() != marked.marks() {
        let own = marked.own_marks();
        total = phrase!("{total}, or {own} if a mistake counts only where it is made", total, own);
    }
    let folder = printable(&marked.folder.to_string_lossy());
    let mut lines = vec![format!("{HEADING}{folder}{HEADING:#}: {}", language.say(&total))];
    for graded in &marked.functions {
        let style = if graded.is_right() { GOOD } else { BAD };
        let line = format!(
            "  {:13}  {}/{}  {style}{}{style:#}",
            graded.function.name(),
            graded.marks(),
            graded.function.marks(),
            language.say(&verdict_phrase(graded.verdict()))
        );
        lines.push(match remark(graded) {
            Some(remark) => format!("{line}: {}", language.say(&remark)),
            None => line,
        });
        if let Finding::Failed(Failure { input, expected, got, .. }) = &graded.finding {
            let input = Phrase::from(input);
            for (label, value) in
                [(phrase!("input"), &input), (phrase!("expected"), expected), (phrase!("got"), got)]
            {
                lines.push(format!("      {:9} {}", language.say(&label), language.say(value)));
            }
        }
    }
    lines.join("\n")
}

/// A row for each submission. The headings are the same in every language, for scripts.
pub(super) fn csv(class: &[Marked], language: Language) -> Vec<u8> {
    let mut headings = vec!["folder"];
    headings.extend(class[0].functions.iter().map(|graded| graded.function.name()));
    headings.extend(["marks", "own_marks", "out_of", "remarks"]);

    // Without the byte-order mark, Excel garbles the accents in students' names.
    let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    const IN_MEMORY: &str = "rows of one length are written to memory";
    writer.write_record(headings).expect(IN_MEMORY);
    for marked in class {
        let marks = marked.functions.iter().map(Graded::marks);
        let totals = [marked.marks(), marked.own_marks(), marked.out_of()];
        let failed = marked.functions.iter().filter(|graded| !graded.is_right());
        let remarks = Phrase::joined(failed.map(short_remark), ". ");
        let mut row = vec![as_text_cell(&marked.folder.to_string_lossy())];
        row.extend(marks.chain(totals).map(|marks| marks.to_string()));
        row.push(language.say(&remarks));
        writer.write_record(row).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// Has none of the student's own text, so it needs no guard in a cell.
fn short_remark(graded: &Graded) -> Phrase {
    let blame = remark(graded).filter(|_| !graded.through.is_empty());
    let finding = blame.unwrap_or_else(|| verdict_phrase(graded.verdict()));
    Phrase::joined([Phrase::from(graded.function.name()), finding], ": ")
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. One
/// set to Portuguese splits the row at semicolons, so a cell may start after one of those too.
fn as_text_cell(text: &str) -> String {
    let guard = |part: &str| {
        let start = part.trim_start_matches([' ', '"']);
        let apostrophe = if start.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{apostrophe}{part}")
    };
    printable(text).split(';').map(guard).collect::<Vec<_>>().join(";")
}

#[derive(Serialize)]
pub(super) struct Document {
    submissions: Vec<SubmissionEntry>,
}

#[derive(Serialize)]
struct SubmissionEntry {
    folder: String,
    marks: u32,
    own_marks: u32,
    out_of: u32,
    functions: Vec<FunctionEntry>,
}

#[derive(Serialize)]
struct FunctionEntry {
    name: &'static str,
    verdict: Verdict,
    marks: u32,
    own_marks: u32,
    out_of: u32,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    through: Vec<&'static str>,
    #[serde(flatten)]
    detail: Option<Detail>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Detail {
    Missing { reason: String },
    Failed { input: String, expected: String, got: String },
}

impl Document {
    pub fn of(class: &[Marked]) -> Self {
        let entry = |marked: &Marked| SubmissionEntry {
            folder: marked.folder.to_string_lossy().into_owned(),
            marks: marked.marks(),
            own_marks: marked.own_marks(),
            out_of: marked.out_of(),
            functions: marked.functions.iter().map(FunctionEntry::of).collect(),
        };
        Self { submissions: class.iter().map(entry).collect() }
    }
}

impl FunctionEntry {
    fn of(graded: &Graded) -> Self {
        let detail = match &graded.finding {
            Finding::Right => None,
            Finding::Missing(reason) => Some(Detail::Missing { reason: reason.to_string() }),
            Finding::Failed(failure) => Some(Detail::Failed {
                input: failure.input.clone(),
                expected: failure.expected.to_string(),
                got: failure.got.to_string(),
            }),
        };
        Self {
            name: graded.function.name(),
            verdict: graded.verdict(),
            marks: graded.marks(),
            own_marks: graded.own_marks(),
            out_of: graded.function.marks(),
            through: graded.through.clone(),
            detail,
        }
    }
}
