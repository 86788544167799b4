//! The places that a report leaves for its author's own words.
//!
//! What stands between a place's two comments is the author's. It is no change to the report, and
//! it is carried over when the report is written again.

use std::ops::Range;

/// The place's name and ` -->` follow it.
const OPENING: &str = "\n<!-- your words: ";
const CLOSING: &str = "<!-- end of your words -->";
/// It starts the paragraph that says what to write.
pub(super) const PROMPT: char = '✎';

struct Place<'a> {
    name: &'a str,
    words: Range<usize>,
}

/// A place that has lost either of its comments is none.
fn places(markdown: &str) -> impl Iterator<Item = Place<'_>> {
    markdown.match_indices(OPENING).filter_map(|(at, _)| {
        let (name, rest) = markdown[at + OPENING.len()..].split_once(" -->")?;
        let (words, _) = rest.split_once(CLOSING)?;
        let start = markdown.len() - rest.len();
        let is_whole = !name.contains('\n') && !words.contains(OPENING);
        is_whole.then_some(Place { name, words: start..start + words.len() })
    })
}

/// `markdown` with `words(name)` in each place for which there are any.
fn filled<'a>(markdown: &str, words: impl Fn(&str) -> Option<&'a str>) -> String {
    let mut text = markdown.to_owned();
    for place in places(markdown).collect::<Vec<_>>().into_iter().rev() {
        if let Some(words) = words(place.name) {
            text.replace_range(place.words, words);
        }
    }
    text
}

/// `fresh`, with the words that `earlier` has in the same places.
pub(super) fn carried_over(fresh: &str, earlier: &str) -> String {
    filled(fresh, |name| places(earlier).find(|it| it.name == name).map(|it| &earlier[it.words]))
}

/// The part of a text that is riffle's.
pub(super) fn left_out(markdown: &str) -> String {
    filled(markdown, |_| Some(""))
}

/// Whether `fresh` has all the words that `earlier` has in its places.
pub(super) fn are_kept(earlier: &str, fresh: &str) -> bool {
    places(earlier).all(|place| fresh.contains(&earlier[place.words]))
}

/// The names of the places that still say what to write.
pub(super) fn unfilled(markdown: &str) -> Vec<&str> {
    let prompted = places(markdown).filter(|it| markdown[it.words.clone()].contains(PROMPT));
    prompted.map(|place| place.name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(around: &str, one: &str, two: &str) -> String {
        format!("{around}{OPENING}one -->{one}{CLOSING}\n{around}{OPENING}two -->{two}{CLOSING}")
    }

    #[test]
    fn words_move_to_the_same_places_of_a_new_text() {
        let earlier = text("old", "\nmine, ção\n", "✎ say");
        let fresh = carried_over(&text("new", "✎ say", "✎ say"), &earlier);
        assert_eq!(fresh, text("new", "\nmine, ção\n", "✎ say"));
        assert_eq!(unfilled(&fresh), ["two"]);
        assert_eq!(left_out(&fresh), text("new", "", ""));
        assert!(are_kept(&earlier, &fresh) && !are_kept(&earlier, &text("new", "", "✎ say")));
    }

    #[test]
    fn a_place_without_its_end_does_not_swallow_the_text_after_it() {
        let broken = text("riffle's", "mine", "also mine").replacen(CLOSING, "", 1);
        assert_eq!(carried_over(&text("new", "a", "b"), &broken), text("new", "a", "also mine"));
        assert!(left_out(&broken).contains("mine\nriffle's"));
    }
}
