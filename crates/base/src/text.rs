//! Small pieces of English for error messages. What is translated is a [`mod@super::phrase`].

use std::fmt::Display;

/// `1234567` as `1,234,567`.
pub fn grouped(number: impl Display) -> String {
    grouped_by(&number.to_string(), ',')
}

pub(super) fn grouped_by(digits: &str, separator: char) -> String {
    let mut text = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(separator);
        }
        text.push(digit);
    }
    text
}

/// `1 step`, `1,200 steps`, `2 matches`.
pub fn counted(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    let ending = match noun {
        _ if number == "1" => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{number} {noun}{ending}")
}

/// `a, b and c`, with `last_link` in place of "and".
pub fn listed(items: impl IntoIterator<Item = impl Display>, last_link: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {last_link} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}
