//! The trace of a program, as a timeline.

use crate::app::graphs::draw::heading::Heading;
use crate::app::graphs::draw::timeline::{Activity, Lane, Mark, Span, Timeline};
use crate::app::language::Language;
use riffle_base::phrase::phrase;
use riffle_base::results::Trace;

pub(crate) fn timeline(trace: &Trace, language: Language, is_bare: bool) -> Timeline {
    let mut lanes: Vec<Lane> = Vec::new();
    let mut add = |who: String, column: usize, activity, text| {
        let span = Span { steps: column..column + 1, activity, text };
        match lanes.iter_mut().find(|it| it.name == who) {
            Some(lane) => lane.spans.push(span),
            None => lanes.push(Lane { name: who, spans: vec![span], finishes: false }),
        }
    };
    for (column, event) in trace.events().iter().enumerate() {
        let activity = if event.op == "wait" || event.op == "sleep" {
            Activity::Waiting
        } else {
            Activity::Moving
        };
        add(language.say(&event.who()), column, activity, language.say(&event.phrase()));
    }
    let end = trace.events().len();
    let mut marks = Vec::from_iter(
        trace
            .cycle_start()
            .map(|after| Mark { after, text: language.say(&phrase!("the cycle starts")) }),
    );
    marks.extend(trace.violates().map(|property| Mark {
        after: end,
        text: language.say(&phrase!("{property} is violated", property)),
    }));
    // What the story says of each thread at its end gets one more column.
    for remark in trace.ending.explanation_phrases().iter().map(|it| language.say(it)) {
        let lane = lanes
            .iter_mut()
            .filter(|it| remark.starts_with(&format!("{} ", it.name)))
            .max_by_key(|it| it.name.len());
        if let Some(lane) = lane.filter(|it| it.spans.iter().all(|it| it.steps.end <= end)) {
            lane.spans.push(Span {
                steps: end..end + 1,
                activity: Activity::Waiting,
                text: remark[lane.name.len() + 1..].to_owned(),
            });
        }
    }
    Timeline {
        heading: Heading { title: trace.model().to_owned(), ..Heading::default() },
        language,
        is_bare,
        lanes,
        marks,
        violation: None,
    }
}
