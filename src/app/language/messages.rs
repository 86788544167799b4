//! The translations: the gettext files of `locales/`, which are built into the program.

use polib::po_file;
use riffle_base::phrase::{Catalogue, English};
use std::collections::HashMap;
use std::sync::LazyLock;

/// The files of one language: one for each part of the program.
macro_rules! files_of {
    ($language:literal) => {
        [
            include_str!(concat!("../../../locales/", $language, "/core.po")),
            include_str!(concat!("../../../locales/", $language, "/quadra.po")),
            include_str!(concat!("../../../locales/", $language, "/bingo.po")),
            include_str!(concat!("../../../locales/", $language, "/graphs.po")),
            include_str!(concat!("../../../locales/", $language, "/report.po")),
            include_str!(concat!("../../../locales/", $language, "/programs.po")),
        ]
    };
}

/// One kind of Portuguese. Both maps go by the English template, the singular one for a plural.
#[derive(Default)]
pub(super) struct Messages {
    templates: HashMap<String, String>,
    plurals: HashMap<String, Forms>,
}

struct Forms {
    one: String,
    other: String,
}

impl Messages {
    pub fn portuguese() -> &'static Self {
        static MESSAGES: LazyLock<Messages> = LazyLock::new(|| Messages::read(&files_of!("pt")));
        &MESSAGES
    }

    pub fn brazilian() -> &'static Self {
        static MESSAGES: LazyLock<Messages> = LazyLock::new(|| Messages::read(&files_of!("pt-BR")));
        &MESSAGES
    }

    fn read(files: &[&str]) -> Self {
        let mut messages = Self::default();
        for file in files {
            let file = po_file::parse_from_reader(file.as_bytes()).expect("a test reads each file");
            for entry in file.messages().filter(|entry| entry.is_translated()) {
                let english = entry.msgid().to_owned();
                if let Ok(template) = entry.msgstr() {
                    messages.templates.insert(english, template.to_owned());
                } else if let Ok([one, other]) = entry.msgstr_plural().map(Vec::as_slice) {
                    let forms = Forms { one: one.clone(), other: other.clone() };
                    messages.plurals.insert(english, forms);
                }
            }
        }
        messages
    }
}

impl Catalogue for Messages {
    fn template(&self, english: &'static str) -> &str {
        self.templates.get(english).map_or(english, String::as_str)
    }

    fn plural_template(&self, singular: &'static str, plural: &'static str, is_one: bool) -> &str {
        match self.plurals.get(singular) {
            Some(forms) if is_one => &forms.one,
            Some(forms) => &forms.other,
            None => English.plural_template(singular, plural, is_one),
        }
    }

    fn thousands_separator(&self) -> char {
        '.'
    }
}
