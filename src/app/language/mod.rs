//! The languages in which the program can speak.

mod messages;

use messages::Messages;
use riffle_base::phrase::{Catalogue, English, Phrase};
use serde::{Deserialize, Serialize};

/// JSON, stored files, errors and help are in English whatever the language.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
pub(crate) enum Language {
    /// English
    #[default]
    #[serde(rename = "en")]
    #[value(name = "en")]
    English,
    /// European Portuguese
    #[serde(rename = "pt")]
    #[value(name = "pt", aliases = ["pt-PT", "pt_PT"])]
    Portuguese,
    /// Brazilian Portuguese
    #[serde(rename = "pt-BR")]
    #[value(name = "pt-BR", alias = "pt_BR")]
    Brazilian,
}

/// `--lang`, for a command to flatten into its own flags.
#[derive(Clone, Copy, clap::Args)]
#[group(skip)]
pub(crate) struct Flag {
    /// The language of the text; JSON does not change with it
    #[arg(id = "lang", long, global = true, value_name = "LANG")]
    #[arg(default_value = "en", ignore_case = true)]
    pub language: Language,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::English, Language::Portuguese, Language::Brazilian];

    /// The language's tag, as `--lang` and HTML take it.
    pub fn code(self) -> &'static str {
        match self {
            Language::English => "en",
            Language::Portuguese => "pt",
            Language::Brazilian => "pt-BR",
        }
    }

    /// What a command that is printed for pasting needs at its end, to speak this language too.
    pub fn flag(self) -> String {
        if self == Language::English { String::new() } else { format!(" --lang {}", self.code()) }
    }

    pub fn say(self, phrase: &Phrase) -> String {
        phrase.said_in(&self)
    }

    /// `1,234.50` or `1.234,50`.
    pub fn number(self, value: f64, decimals: usize) -> String {
        let digits = format!("{:.decimals$}", value.abs());
        let rounds_to_zero = digits.chars().all(|digit| matches!(digit, '0' | '.'));
        let sign = if value < 0.0 && !rounds_to_zero { "−" } else { "" };
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let whole = self.say(&Phrase::number(whole));
        match (fraction, self) {
            ("", _) => format!("{sign}{whole}"),
            (_, Language::English) => format!("{sign}{whole}.{fraction}"),
            (_, Language::Portuguese | Language::Brazilian) => format!("{sign}{whole},{fraction}"),
        }
    }

    fn catalogue(self) -> &'static dyn Catalogue {
        match self {
            Language::English => &English,
            Language::Portuguese => Messages::portuguese(),
            Language::Brazilian => Messages::brazilian(),
        }
    }
}

impl Catalogue for Language {
    fn template(&self, english: &'static str) -> &str {
        self.catalogue().template(english)
    }

    fn plural_template(&self, singular: &'static str, plural: &'static str, is_one: bool) -> &str {
        self.catalogue().plural_template(singular, plural, is_one)
    }

    fn thousands_separator(&self) -> char {
        self.catalogue().thousands_separator()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use riffle_base::phrase::{phrase, plural};

    #[test]
    fn numbers_follow_the_language() {
        assert_eq!(Language::English.number(1234.5, 2), "1,234.50");
        assert_eq!(Language::Brazilian.number(-1234.5, 2), "−1.234,50");
        assert_eq!(Language::Portuguese.number(-0.004, 2), "0,00");
        assert_eq!(Language::Portuguese.number(1e6, 0), "1.000.000");
    }

    #[test]
    fn a_plural_takes_the_form_of_its_number() {
        let said =
            |count: u32| Language::Brazilian.say(&plural!(count, "{count} move", "{count} moves"));
        assert_eq!([said(0), said(1), said(2000)], ["0 jogadas", "1 jogada", "2.000 jogadas"]);
    }

    #[test]
    fn a_phrase_with_no_entry_stays_in_english() {
        assert_eq!(Language::Portuguese.say(&phrase!("in no catalogue")), "in no catalogue");
    }
}
