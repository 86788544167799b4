//! A trace as JSON.

use super::{Event, Trace};
use crate::checksum::{Fields, checksum};
use crate::{Error, Result, files, json};
use serde::Serialize;
use serde_json::error::Category;
use std::path::Path;

const FORMAT: &str = "riffle-trace";
const VERSION: u64 = 1;
const LIMIT_MIB: u64 = 64;
/// An edited trace up to this size is still read, so that a replay can say where it differs.
/// A larger one is not, since a malformed list can take many times its size in memory.
const MOST_EDITED_BYTES: usize = 8 << 20;
const EDITED: &str = "the trace was edited or damaged: its checksum does not match its content";

/// A trace with the keys that only its file has.
#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    trace: &'a Trace,
    #[serde(skip_serializing_if = "Option::is_none")]
    checksum: Option<String>,
}

impl Trace {
    #[doc(hidden)]
    pub const MOST_FILE_BYTES: usize = (LIMIT_MIB << 20) as usize;

    /// The trace as a JSON document, with an event on each line.
    pub fn to_json(&self) -> String {
        let mut document =
            Document { format: FORMAT, version: VERSION, trace: self, checksum: None };
        document.checksum = Some(checksum(&document));
        json::one_item_to_a_line(&document)
    }

    /// Reads what [`to_json`](Self::to_json) wrote, in this or any earlier release.
    pub fn from_json(text: &str) -> Result<Self> {
        let parsed = parse(text).map_err(Error::input)?;
        if parsed.is_intact { Ok(parsed.trace) } else { Err(Error::input(EDITED)) }
    }

    /// Writes the trace to a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        files::write_whole(path, self.file_content(path)?)
    }

    /// Like [`save`](Self::save), but never replaces a file, even one that another program is just
    /// writing. Gives whether `path` now holds this trace.
    #[doc(hidden)]
    pub fn save_new(&self, path: &Path) -> Result<bool> {
        let is_written = !path.exists() && files::write_new(path, self.file_content(path)?)?;
        Ok(is_written || path.is_file() && Self::load(path).is_ok_and(|found| found == *self))
    }

    /// Reads a trace file of at most 64 MiB.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        match Self::load_even_if_edited(path.as_ref())? {
            (trace, None) => Ok(trace),
            (_, Some(edited)) => Err(edited),
        }
    }

    /// Also gives the error of a wrong checksum, for a caller that can say more by replaying.
    #[doc(hidden)]
    pub fn load_even_if_edited(path: &Path) -> Result<(Self, Option<Error>)> {
        let refuse = |cause: &str| Error::input(format!("{}: {cause}", path.display()));
        let text = files::read_text(path, LIMIT_MIB)?;
        let Parsed { trace, is_intact } = parse(&text).map_err(|cause| refuse(&cause))?;
        Ok((trace, (!is_intact).then(|| refuse(EDITED))))
    }

    #[doc(hidden)]
    pub fn too_large_for(path: &Path) -> Error {
        Error::input(format!("cannot write {}: a trace may have {LIMIT_MIB} MiB", path.display()))
    }

    fn file_content(&self, path: &Path) -> Result<String> {
        let json = self.to_json();
        if json.len() > Self::MOST_FILE_BYTES { Err(Self::too_large_for(path)) } else { Ok(json) }
    }
}

impl Event {
    /// The length of its line.
    #[doc(hidden)]
    pub fn bytes_in_file(&self) -> usize {
        "    ,\n".len() + serde_json::to_vec(self).expect("an event has only text keys").len()
    }
}

struct Parsed {
    trace: Trace,
    /// Its checksum matches.
    is_intact: bool,
}

fn parse(text: &str) -> Result<Parsed, String> {
    let text = text.trim_start_matches('\u{feff}');
    let is_intact = read_envelope(text)?.is_intact();
    if !is_intact && text.len() > MOST_EDITED_BYTES {
        return Err(EDITED.into());
    }
    match serde_json::from_str(text) {
        Ok(trace) => Ok(Parsed { trace, is_intact }),
        Err(cause) => Err(format!("the trace is damaged: {cause}")),
    }
}

/// Refuses what is no JSON object of this format and version.
fn read_envelope(text: &str) -> Result<Fields, String> {
    let no_format = || format!("this is not a trace: it has no \"format\": \"{FORMAT}\"");
    if text.trim().is_empty() {
        return Err("the trace is empty".into());
    }
    let is_object = text.trim_start().starts_with('{');
    let fields: Fields = serde_json::from_str(text).map_err(|cause| match cause.classify() {
        Category::Eof => format!("the trace is cut short: it stops at line {}", cause.line()),
        Category::Data if !is_object => no_format(),
        _ => format!("this is not a trace, or it is damaged: {cause}"),
    })?;
    if fields.get("format") != Some(FORMAT) {
        return Err(no_format());
    }
    match fields.get("version") {
        Some(VERSION) => Ok(fields),
        Some(newer) if newer > VERSION => Err(format!(
            "the trace has format version {newer}, and this riffle reads up to {VERSION}; \
             use a newer riffle"
        )),
        _ => Err("the trace is damaged: it has no valid \"version\"".into()),
    }
}
