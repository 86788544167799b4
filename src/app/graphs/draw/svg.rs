//! A small SVG canvas. It writes no ids and no style sheet, so that many pictures can share a page.

use std::fmt::{self, Display};

pub(super) const INK: &str = "#1d232b";
pub(super) const MUTED: &str = "#59636f";
pub(super) const RULE: &str = "#dde1e6";
pub(super) const ALARM: &str = "#b3261e";
pub(super) const MARGIN: f64 = 20.0;
/// The room for the sample of an entry in a legend.
pub(super) const SAMPLE_WIDTH: f64 = 28.0;
/// A heading is broken into lines no longer than this, however wide the picture.
const MOST_HEADING_WIDTH: f64 = 1000.0;
/// The middle of a line of text is this many ems above its baseline.
const MIDDLE_ABOVE_BASELINE: f64 = 0.35;
/// Whatever font the reader has is scaled until its digits are as wide as [`Font::width`] expects.
/// Otherwise a wide stand-in for Helvetica, such as DejaVu Sans, makes labels overlap.
const SANS: &str = r#"font-family="Helvetica,Arial,Liberation Sans,sans-serif" style="font-size-adjust:ch-width .556""#;
const MONOSPACE: &str = r#" font-family="Menlo,Consolas,DejaVu Sans Mono,monospace" style="font-size-adjust:ch-width .602""#;

/// Without it, a phone shrinks a file that is opened by itself to the width of its screen. It is in
/// a `desc`, the one place where both an SVG file and a page that embeds it may have HTML.
const VIEWPORT: &str = r#"<desc><meta xmlns="http://www.w3.org/1999/xhtml" name="viewport" content="width=device-width, initial-scale=1"/></desc>"#;

/// Dark enough to be read as text on white, and to carry white text.
const PALETTE: [&str; 8] =
    ["#0067a5", "#c24e00", "#007a5a", "#9c3f87", "#7a6400", "#4b49b6", "#a32638", "#3d6470"];

/// The colour of an actor or a series.
pub(super) fn colour_of(index: Option<usize>) -> &'static str {
    index.map_or(MUTED, |index| PALETTE[index % PALETTE.len()])
}

/// Text with blanks for the characters that XML or Graphviz would refuse.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

pub(super) fn escaped(text: &str) -> String {
    let text = printable(text).replace('&', "&amp;");
    text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A coordinate, to a tenth of a pixel.
pub(super) struct Px(pub f64);

impl Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Adding zero turns -0 into 0.
        ((self.0 * 10.0).round() / 10.0 + 0.0).fmt(f)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Font {
    pub size: f64,
    pub colour: &'static str,
    pub bold: bool,
    pub monospace: bool,
    pub anchor: &'static str,
}

impl Font {
    pub const fn new(size: f64) -> Self {
        Self { size, colour: INK, bold: false, monospace: false, anchor: "start" }
    }

    pub const fn coloured(self, colour: &'static str) -> Self {
        Self { colour, ..self }
    }

    pub const fn bold(self) -> Self {
        Self { bold: true, ..self }
    }

    pub const fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub const fn right(self) -> Self {
        Self { anchor: "end", ..self }
    }

    pub fn line_height(self) -> f64 {
        self.size + 2.0
    }

    /// A slight overestimate for Helvetica and its clones, as the reader's font is unknown.
    pub fn width(self, text: &str) -> f64 {
        let ems = text.chars().map(|c| match c {
            // East Asian scripts and emoji, and then punctuation and symbols.
            '\u{2e80}'.. => 1.25,
            '\u{2000}'.. => 1.0,
            _ if self.monospace => 0.61,
            ' ' | 'i' | 'j' | 'l' | 'í' | 'f' | 't' | 'I' | '.' | ',' | ':' | ';' | '\'' => 0.29,
            'r' | '(' | ')' | '-' => 0.35,
            'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.95,
            _ if c.is_uppercase() || c == '&' => 0.76,
            _ => 0.57,
        });
        ems.sum::<f64>() * self.size * if self.bold { 1.08 } else { 1.0 }
    }

    pub fn widest(self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> f64 {
        lines.into_iter().map(|line| self.width(line.as_ref())).fold(0.0, f64::max)
    }

    /// Breaks `text` between words. A single word may be wider than `width`.
    pub fn wrap(self, text: &str, width: f64) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        let words: Vec<&str> = text.split_whitespace().collect();
        // A number stays with its noun, as in "fork 2".
        let is_number = |word: &str| word.trim_end_matches([',', '.']).parse::<u8>().is_ok();
        for word in words.chunk_by(|one, next| !is_number(one) && is_number(next)) {
            let word = word.join(" ");
            match lines.last_mut() {
                Some(line) if self.width(&format!("{line} {word}")) <= width => {
                    *line += &format!(" {word}");
                }
                _ => lines.push(word),
            }
        }
        lines
    }
}

#[derive(Default)]
pub(super) struct Canvas {
    body: String,
    omits_tooltips: bool,
}

impl Canvas {
    pub fn without_tooltips() -> Self {
        Self { omits_tooltips: true, ..Self::default() }
    }

    /// For a picture that is no part of a document.
    pub fn standing_alone() -> Self {
        Self { body: format!("{VIEWPORT}\n"), ..Self::default() }
    }

    pub fn add(&mut self, markup: impl AsRef<str>) {
        self.body += markup.as_ref();
        self.body.push('\n');
    }

    /// Starts a group with a tooltip. [`close`](Self::close) ends it.
    pub fn open(&mut self, attributes: &str, tooltip: &str) {
        if self.omits_tooltips {
            return self.add(format!("<g {attributes}>"));
        }
        let tooltip: Vec<String> = tooltip.lines().map(escaped).collect();
        self.add(format!("<g {attributes}><title>{}</title>", tooltip.join("&#10;")));
    }

    pub fn close(&mut self) {
        self.add("</g>");
    }

    /// One line of text, whose middle is at height `y`.
    pub fn text(&mut self, (x, y): (f64, f64), font: Font, text: &str) {
        let Font { size, colour, anchor, .. } = font;
        let weight = if font.bold { r#" font-weight="bold""# } else { "" };
        let family = if font.monospace { MONOSPACE } else { "" };
        // Blanks that do not collapse keep the columns in line.
        let text = if font.monospace { text.replace(' ', "\u{a0}") } else { text.to_owned() };
        self.add(format!(
            r#"<text x="{}" y="{}" font-size="{size}" fill="{colour}" text-anchor="{anchor}"{weight}{family}>{}</text>"#,
            Px(x),
            Px(y + size * MIDDLE_ABOVE_BASELINE),
            escaped(&text),
        ));
    }

    /// Lines of text, whose middle is at height `y`.
    pub fn lines(&mut self, (x, y): (f64, f64), font: Font, lines: &[String]) {
        for (index, line) in lines.iter().enumerate() {
            let offset = index as f64 - (lines.len() - 1) as f64 / 2.0;
            self.text((x, y + offset * font.line_height()), font, line);
        }
    }

    pub fn rect(&mut self, (x, y): (f64, f64), (width, height): (f64, f64), style: &str) {
        let [x, y, width, height] = [x, y, width, height].map(Px);
        self.add(format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {style}/>"#));
    }

    pub fn line(&mut self, points: &[(f64, f64)], style: &str) {
        self.add(format!(r#"<polyline points="{}" fill="none" {style}/>"#, spelled(points)));
    }

    pub fn polygon(&mut self, points: &[(f64, f64)], style: &str) {
        self.add(format!(r#"<polygon points="{}" {style}/>"#, spelled(points)));
    }

    /// Writes the title, the notes and a warning, and returns the height below them.
    pub fn heading(
        &mut self,
        title: &str,
        notes: &[String],
        cut: Option<String>,
        width: f64,
    ) -> f64 {
        let plain = Font::new(12.0).coloured(MUTED);
        let parts = [(title, Font::new(16.0).bold())]
            .into_iter()
            .chain(notes.iter().map(|note| (note.as_str(), plain)))
            .chain(cut.as_deref().map(|cut| (cut, plain.coloured(ALARM).bold())));
        let mut y = MARGIN - 4.0;
        for (text, font) in parts {
            for line in font.wrap(text, width.min(MOST_HEADING_WIDTH) - 2.0 * MARGIN) {
                self.text((MARGIN, y + font.size / 2.0), font, &line);
                y += font.size + 6.0;
            }
        }
        y
    }

    /// Writes a key, with `sample` drawing item `i` to the right of a point.
    /// Returns the height below it.
    pub fn legend(
        &mut self,
        names: &[&str],
        (top, width): (f64, f64),
        sample: impl Fn(&mut Self, usize, (f64, f64)),
    ) -> f64 {
        const NAME_INDENT: f64 = SAMPLE_WIDTH + 6.0;
        const BETWEEN_ENTRIES: f64 = 18.0;
        const LINE_HEIGHT: f64 = 20.0;
        let font = Font::new(12.0);
        let mut x = MARGIN;
        let mut y = top + LINE_HEIGHT / 2.0;
        for (index, name) in names.iter().enumerate() {
            let needed = NAME_INDENT + font.width(name);
            if x > MARGIN && x + needed > width - MARGIN {
                x = MARGIN;
                y += LINE_HEIGHT;
            }
            sample(self, index, (x, y));
            self.text((x + NAME_INDENT, y), font, name);
            x += needed + BETWEEN_ENTRIES;
        }
        if names.is_empty() { top } else { y + font.size }
    }

    pub fn finish(self, title: &str, (width, height): (f64, f64)) -> String {
        let width = width.ceil();
        let height = height.ceil();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\" {SANS}>\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n{}</svg>\n",
            escaped(title),
            self.body,
        )
    }
}

pub(super) fn stroke(colour: &str, width: f64, dashes: &str) -> String {
    format!(r#"stroke="{colour}" stroke-width="{width}" stroke-dasharray="{dashes}""#)
}

pub(super) fn fill(colour: &str) -> String {
    format!(r#"fill="{colour}""#)
}

fn spelled(points: &[(f64, f64)]) -> String {
    let points: Vec<_> = points.iter().map(|&(x, y)| format!("{},{}", Px(x), Px(y))).collect();
    points.join(" ")
}
