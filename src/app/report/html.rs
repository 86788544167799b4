//! The Markdown as one page that needs no other file.

use super::contents::{headings, parser, text_of};
use super::own_words::PROMPT;
use super::prose::unusable;
use crate::app::language::Language;
use base64::prelude::{BASE64_STANDARD, Engine};
use minijinja::{Environment, HtmlEscape, context};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Tag, TagEnd};
use riffle_base::text::listed;
use riffle_base::{Error, Result};

/// What riffle's own figures have, for the page to fill in.
const NO_LABEL: &str = "aria-label=\"\"";
/// The media type of each ending that an image may have.
const IMAGE_TYPES: [(&str, &str); 6] = [
    (".svg", "image/svg+xml"),
    (".png", "image/png"),
    (".jpg", "image/jpeg"),
    (".jpeg", "image/jpeg"),
    (".gif", "image/gif"),
    (".webp", "image/webp"),
];

/// `read` gives the content of an image, from the path that the Markdown has.
pub(super) fn page(
    markdown: &str,
    language: Language,
    read: impl Fn(&str) -> Result<Vec<u8>>,
) -> Result<String> {
    let mut headings = headings(markdown).into_iter();
    let mut title = None;
    let mut source = parser(markdown).into_offset_iter();
    let mut events = Vec::new();
    while let Some((mut event, range)) = source.next() {
        match &mut event {
            Event::Start(Tag::Heading { id, .. }) => {
                let heading = headings.next().expect("the same parser found the headings");
                match title {
                    None => title = Some(heading.text),
                    Some(_) => *id = Some(heading.anchor.into()),
                }
            }
            Event::Start(Tag::Paragraph) if markdown[range.clone()].starts_with(PROMPT) => {
                event = Event::Html("<p class=\"prompt\">".into());
            }
            Event::Code(code) if code.starts_with("riffle ") => {
                event = Event::InlineHtml(command(code).into());
            }
            Event::Start(Tag::Image { dest_url, .. }) if is_file(dest_url) => {
                let inside = source.by_ref().map(|(event, _)| event);
                let inside = inside.take_while(|event| *event != Event::End(TagEnd::Image));
                let description: String = inside.filter_map(text_of).collect();
                let path = percent_decode_str(dest_url).decode_utf8_lossy();
                let image = embedded(&path, &description, &read).map_err(|cause| {
                    let line = markdown[..range.start].matches('\n').count() + 1;
                    Error::input(format!("line {line} shows the image {path}, but {cause}"))
                })?;
                event = Event::Html(image.into());
            }
            _ => {}
        }
        events.push(event);
    }
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, with_figures(events).into_iter());

    let template = include_str!("templates/page.html").replace("\r\n", "\n");
    // To a browser, plain `pt` is Brazilian.
    let language = if language == Language::Portuguese { "pt-PT" } else { language.code() };
    let values = context! { title => title.unwrap_or_default(), body, language };
    let page = Environment::new().render_named_str("page.html", &template, values);
    Ok(page.map_err(unusable)? + "\n")
}

/// A line may break only between its words: one that broke at a hyphen could not be pasted.
fn command(line: &str) -> String {
    let words = line.split(' ').map(|word| format!("<span>{}</span>", HtmlEscape(word)));
    format!("<code>{}</code>", words.collect::<Vec<_>>().join(" "))
}

/// Joins each table or image and the quotation after it, which is its caption, in a `figure`.
fn with_figures(events: Vec<Event>) -> Vec<Event> {
    let mut joined = Vec::new();
    let mut table_start = 0;
    // For each open quotation, whether it is a caption.
    let mut quotations = Vec::new();
    for event in events {
        let mut closes_figure = false;
        match (&event, &joined[..]) {
            (Event::Start(Tag::Table(_)), _) => table_start = joined.len(),
            (Event::Start(Tag::BlockQuote(_)), before) => {
                let start = match before {
                    [.., Event::End(TagEnd::Table)] => Some(table_start),
                    [.., Event::Start(Tag::Paragraph), Event::Html(_), Event::End(_)] => {
                        Some(before.len() - 3)
                    }
                    _ => None,
                };
                quotations.push(start.is_some());
                if let Some(start) = start {
                    joined.insert(start, Event::Html("<figure>\n".into()));
                }
            }
            (Event::End(TagEnd::BlockQuote(_)), _) => {
                closes_figure = quotations.pop() == Some(true)
            }
            _ => {}
        }
        joined.push(event);
        joined.extend(closes_figure.then(|| Event::Html("</figure>\n".into())));
    }
    joined
}

fn is_file(address: &str) -> bool {
    !["http://", "https://", "data:"].iter().any(|scheme| address.starts_with(scheme))
}

fn embedded(
    path: &str,
    description: &str,
    read: impl Fn(&str) -> Result<Vec<u8>>,
) -> Result<String> {
    let name = path.to_lowercase();
    let Some((_, media_type)) = IMAGE_TYPES.iter().find(|(ending, _)| name.ends_with(ending))
    else {
        let endings = listed(IMAGE_TYPES.map(|(ending, _)| ending), "or");
        return Err(Error::input(format!("its name does not end in {endings}")));
    };
    let bytes = read(path)?;
    let description = HtmlEscape(description);
    // Our figures have no ids and no styles, so they can stand in the page, and stay text in a PDF.
    if let Ok(svg) = str::from_utf8(&bytes)
        && svg.starts_with("<svg")
        && svg.contains(NO_LABEL)
    {
        return Ok(svg.replacen(NO_LABEL, &format!("aria-label=\"{description}\""), 1));
    }
    let data = BASE64_STANDARD.encode(bytes);
    Ok(format!("<img alt=\"{description}\" src=\"data:{media_type};base64,{data}\">"))
}
