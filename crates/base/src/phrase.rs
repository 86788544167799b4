//! Text that is kept as data until it is shown, so that it can be shown in any language.
//!
//! As with gettext, a phrase's English template is also its key in a [`Catalogue`]. So the code
//! reads as English, and the library needs no catalogue of its own.

use std::fmt::{self, Display};

/// Something to say. Its `Display` is English.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Phrase {
    /// The same in every language: a user's own words, a name, a value.
    Verbatim(String),
    /// Made by [`phrase!`].
    Template { english: &'static str, arguments: Vec<Argument> },
    /// Made by [`plural!`].
    Plural { singular: &'static str, plural: &'static str, is_one: bool, arguments: Vec<Argument> },
    /// A name that stories show, with the one that trace files know it by.
    Renamed { shown: Box<Phrase>, stored: Box<Phrase> },
    /// An index or a count, shown as it is. Unlike its text, it needs no allocation.
    Integer(u64),
    /// Decimal digits, shown in groups of three.
    Number(String),
    /// Parts with the same separator between them in every language.
    Joined { parts: Vec<Phrase>, separator: &'static str },
}

/// What stands for `{name}` in a template.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub name: &'static str,
    pub value: Phrase,
}

/// The templates of one language.
pub trait Catalogue {
    fn template(&self, english: &'static str) -> &str;
    fn plural_template(&self, singular: &'static str, plural: &'static str, is_one: bool) -> &str;
    fn thousands_separator(&self) -> char;

    /// Whether the words are ones that a replay compares.
    fn is_for_files(&self) -> bool {
        false
    }
}

/// The language of the source, of JSON and of stored files.
pub struct English;

impl Catalogue for English {
    fn template(&self, english: &'static str) -> &str {
        english
    }

    fn plural_template(&self, singular: &'static str, plural: &'static str, is_one: bool) -> &str {
        if is_one { singular } else { plural }
    }

    fn thousands_separator(&self) -> char {
        ','
    }
}

/// English with the names that never change.
pub struct Stored;

impl Catalogue for Stored {
    fn template(&self, english: &'static str) -> &str {
        english
    }

    fn plural_template(&self, singular: &'static str, plural: &'static str, is_one: bool) -> &str {
        English.plural_template(singular, plural, is_one)
    }

    fn thousands_separator(&self) -> char {
        English.thousands_separator()
    }

    fn is_for_files(&self) -> bool {
        true
    }
}

/// A [`Phrase`]: `phrase!("{who} locks {mutex}", who, mutex = name)`.
///
/// Each value is anything that converts into a phrase. A template has no format options.
#[macro_export]
macro_rules! phrase {
    ($english:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {
        $crate::phrase::Phrase::Template {
            english: $english,
            arguments: $crate::phrase::arguments!($english $(, $name $(= $value)?)*),
        }
    };
}

/// A [`Phrase`] about a number: `plural!(states, "{count} state", "{count} states")`.
/// Further arguments are as in [`phrase!`].
#[macro_export]
macro_rules! plural {
    ($count:expr, $singular:literal, $plural:literal $(, $name:ident $(= $value:expr)?)* $(,)?) => {{
        let digits = $count.to_string();
        $crate::phrase::Phrase::Plural {
            singular: $singular,
            plural: $plural,
            is_one: digits == "1",
            arguments: $crate::phrase::arguments!(
                $plural,
                count = $crate::phrase::Phrase::Number(digits)
                $(, $name $(= $value)?)*
            ),
        }
    }};
}

#[macro_export]
macro_rules! arguments {
    (@value $name:ident) => { $name };
    (@value $name:ident = $value:expr) => { $value };
    ($template:literal $(, $name:ident $(= $value:expr)?)*) => {{
        // The compiler then checks that the names are exactly those in the template.
        // `concat!` keeps it from capturing a variable that was not passed.
        let _ = format_args!(concat!($template) $(, $name = "")*);
        vec![$($crate::phrase::Argument {
            name: stringify!($name),
            value: $crate::phrase::arguments!(@value $name $(= $value)?).into(),
        }),*]
    }};
}

pub use {arguments, phrase, plural};

impl Phrase {
    pub fn verbatim(text: impl Display) -> Self {
        Self::Verbatim(text.to_string())
    }

    /// `1234567` as `1,234,567`.
    pub fn number(number: impl Display) -> Self {
        Self::Number(number.to_string())
    }

    pub fn joined(
        parts: impl IntoIterator<Item = impl Into<Phrase>>,
        separator: &'static str,
    ) -> Self {
        Self::Joined { parts: parts.into_iter().map(Into::into).collect(), separator }
    }

    /// `a, b and c`.
    pub fn all_of(items: impl IntoIterator<Item = impl Into<Phrase>>) -> Self {
        let mut items: Vec<Phrase> = items.into_iter().map(Into::into).collect();
        match items.pop() {
            None => Self::default(),
            Some(only) if items.is_empty() => only,
            Some(last) => phrase!("{others} and {last}", others = Self::joined(items, ", "), last),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Verbatim(text) if text.is_empty())
    }

    /// The phrase in the language of `catalogue`.
    pub fn said_in(&self, catalogue: &dyn Catalogue) -> String {
        match self {
            Self::Verbatim(text) => text.clone(),
            Self::Integer(number) => number.to_string(),
            Self::Template { english, arguments } => {
                fill(catalogue.template(english), arguments, catalogue)
            }
            Self::Plural { singular, plural, is_one, arguments } => {
                fill(catalogue.plural_template(singular, plural, *is_one), arguments, catalogue)
            }
            Self::Renamed { stored, .. } if catalogue.is_for_files() => stored.said_in(catalogue),
            Self::Renamed { shown, .. } => shown.said_in(catalogue),
            Self::Number(digits) => {
                super::text::grouped_by(digits, catalogue.thousands_separator())
            }
            Self::Joined { parts, separator } => {
                let parts: Vec<String> = parts.iter().map(|part| part.said_in(catalogue)).collect();
                parts.join(separator)
            }
        }
    }
}

/// Goes through the template once, so that braces in a user's text are never taken for a name.
fn fill(template: &str, arguments: &[Argument], catalogue: &dyn Catalogue) -> String {
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, opened)) = rest.split_once('{')
        && let Some((name, after)) = opened.split_once('}')
    {
        text += before;
        match arguments.iter().find(|argument| argument.name == name) {
            Some(argument) => text += &argument.value.said_in(catalogue),
            None => text += &format!("{{{name}}}"),
        }
        rest = after;
    }
    text + rest
}

impl Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.said_in(&English))
    }
}

impl Default for Phrase {
    fn default() -> Self {
        Self::Verbatim(String::new())
    }
}

impl From<String> for Phrase {
    fn from(text: String) -> Self {
        Self::Verbatim(text)
    }
}

impl From<&Phrase> for Phrase {
    fn from(phrase: &Phrase) -> Self {
        phrase.clone()
    }
}

macro_rules! verbatim_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Phrase {
            fn from(value: $source) -> Self {
                Self::verbatim(value)
            }
        }
    )*};
}

verbatim_from!(&str, &String, u8, u32, u64);

impl From<usize> for Phrase {
    fn from(number: usize) -> Self {
        Self::Integer(number as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Reversed;

    impl Catalogue for Reversed {
        fn template(&self, english: &'static str) -> &str {
            match english {
                "{who} takes {what}" => "{what} is taken by {who}",
                other => other,
            }
        }

        fn plural_template(&self, _: &'static str, _: &'static str, is_one: bool) -> &str {
            if is_one { "card x{count}" } else { "cards x{count}" }
        }

        fn thousands_separator(&self) -> char {
            '.'
        }
    }

    #[test]
    fn a_catalogue_rewords_every_level_of_a_phrase() {
        let cards = plural!(1200, "{count} card", "{count} cards");
        let taking = phrase!("{who} takes {what}", who = "Ana", what = cards);
        assert_eq!(taking.to_string(), "Ana takes 1,200 cards");
        assert_eq!(taking.said_in(&Reversed), "cards x1.200 is taken by Ana");
    }

    #[test]
    fn a_users_braces_stay_as_they_are() {
        let taking = phrase!("{who} takes {what}", who = "{what}", what = "Pile { cards: 2 }");
        assert_eq!(taking.to_string(), "{what} takes Pile { cards: 2 }");
    }

    #[test]
    fn a_list_links_only_its_last_item() {
        let said = |items: &[&str]| Phrase::all_of(items.iter().copied()).to_string();
        assert_eq!(said(&[]), "");
        assert_eq!(said(&["a"]), "a");
        assert_eq!(said(&["a", "b", "c"]), "a, b and c");
    }
}
