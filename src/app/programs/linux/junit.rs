//! The results of tests as JUnit XML.

use super::result::Answer;
use super::test::Tested;
use crate::app::cli::terminal::Exit;
use std::fmt::Write;

/// XML cannot hold most control characters, even escaped.
fn escaped(text: &str) -> String {
    let text = text.replace(
        |it: char| {
            it.is_control() && !"\t\n\r".contains(it) || matches!(it, '\u{fffe}' | '\u{ffff}')
        },
        "",
    );
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

pub(super) fn document(all: &[Tested]) -> String {
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    for tests in all.chunk_by(|one, other| one.target == other.target) {
        let count = |is_counted: fn(Answer) -> bool| {
            tests.iter().filter(|it| is_counted(it.examined.document.verdict)).count()
        };
        let _ = writeln!(
            xml,
            "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">",
            escaped(&tests[0].target),
            tests.len(),
            count(|it| it == Answer::Violated),
            count(|it| it.exit() == Exit::Incomplete),
            count(|it| it == Answer::Ignored),
        );
        tests.iter().for_each(|test| xml += &case(test));
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn case(Tested { name, target, seconds, examined }: &Tested) -> String {
    let reason = escaped(examined.reason.as_deref().unwrap_or_default());
    let verdict = examined.document.verdict;
    let content = match verdict.exit() {
        Exit::Violated => format!(
            "<failure message=\"{}{reason}\">{}</failure>",
            examined.violated().join(", "),
            escaped(&examined.stories())
        ),
        Exit::Done if verdict == Answer::Ignored => format!("<skipped message=\"{reason}\"/>"),
        Exit::Done => {
            format!("<system-out>{}: {}</system-out>", verdict.phrase(), escaped(&examined.scope))
        }
        _ => format!("<error type=\"{}\" message=\"{reason}\"/>", verdict.phrase()),
    };
    format!(
        "    <testcase name=\"{}\" classname=\"{}\" time=\"{seconds:.3}\">{content}</testcase>\n",
        escaped(name),
        escaped(target)
    )
}
