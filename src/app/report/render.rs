//! `report --render`: makes HTML and PDF of Markdown that its author has edited.

use super::folder::Folder;
use super::{Browser, Files, contents, html, own_words};
use crate::app::language::Language;
use pulldown_cmark::Event;
use riffle_base::{Error, Result};
use std::path::Path;

pub(super) struct Rendered {
    pub files: Files,
    pub warnings: Vec<String>,
}

/// `name` is that of a Markdown file in `folder`.
pub(super) fn render(
    folder: &Folder,
    name: &str,
    language: Language,
    browser: Option<&Browser>,
) -> Result<Rendered> {
    let shown = folder.root().join(name);
    let refuse = |cause| Error::input(format!("cannot render {}: {cause}", shown.display()));
    let markdown = folder.read_text(name).map_err(refuse)?;
    // The text is made into a page as it stands first, so that an error names the author's line.
    html::page(&markdown, language, |path| folder.read(path)).map_err(refuse)?;
    let page = html::page(&contents::refreshed(&markdown), language, |path| folder.read(path))?;

    let beside = |extension| Path::new(name).with_extension(extension).display().to_string();
    let mut files = Files::new();
    let mut warnings = Vec::new();
    if let Some(browser) = browser {
        files.insert(beside("pdf"), browser.print(&page)?);
    } else if folder.has(&beside("pdf")) {
        warnings.push(format!("{} has the earlier text; --pdf prints it again", beside("pdf")));
    }
    files.insert(beside("html"), page.into());
    if has_image_tag(&markdown) {
        warnings
            .push("the file of an <img> tag is not embedded; write ![caption](file)".to_owned());
    }
    let unfilled = own_words::unfilled(&markdown);
    if !unfilled.is_empty() {
        warnings.push(format!(
            "these places still ask for your own words, in a paragraph that starts with {}: {}",
            own_words::PROMPT,
            unfilled.join(", ")
        ));
    }
    Ok(Rendered { files, warnings })
}

/// The language in a name such as `report.pt-BR.md`.
pub(super) fn language_of(name: &str) -> Option<Language> {
    let is_named = |language: &Language| name.split('.').any(|part| part == language.code());
    Language::ALL.into_iter().find(is_named)
}

fn has_image_tag(markdown: &str) -> bool {
    contents::parser(markdown).any(|event| match event {
        Event::Html(markup) | Event::InlineHtml(markup) => markup.contains("<img"),
        _ => false,
    })
}
