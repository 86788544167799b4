//! The report's folder. Its manifest says which files are ours, and no other is ever touched.

use super::{Files, Game, Settings, own_words};
use riffle_base::digest::Digest;
use riffle_base::files::{self, io_error};
use riffle_base::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs;
use std::path::{Component, Path, PathBuf};

const MANIFEST: &str = "manifest.json";
const FORMAT: &str = "riffle-report";
const VERSION: u32 = 1;
/// A release that gives any file other bytes raises this. It then checks an earlier release's
/// folders by their evidence, and does not blame them for its own changes.
const WORDING: u32 = 3;
const LIMIT_MIB: u64 = 64;
/// How much of a line that differs is quoted.
const QUOTED_CHARACTERS: usize = 60;

#[derive(Clone, Serialize, Deserialize)]
struct Manifest {
    format: String,
    version: u32,
    /// The first release wrote none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    wording: Option<u32>,
    #[serde(flatten)]
    settings: Settings,
    /// The digest of each file as it was written.
    files: BTreeMap<String, String>,
}

/// Something stored that is not as it should be.
#[derive(Debug, PartialEq)]
pub(super) struct Difference {
    /// `None` for what is stored in the binary.
    pub path: Option<String>,
    pub how: String,
}

impl Difference {
    pub fn new(path: &str, how: impl Display) -> Self {
        Self { path: Some(path.to_owned()), how: how.to_string() }
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "{path}: {}", self.how),
            None => f.write_str(&self.how),
        }
    }
}

impl Serialize for Difference {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

pub(super) struct Folder {
    root: PathBuf,
    manifest: Option<Manifest>,
}

impl Folder {
    pub fn has_manifest(root: &Path) -> bool {
        root.join(MANIFEST).exists()
    }

    pub fn open(root: &Path) -> Result<Self> {
        if root.exists() && !root.is_dir() {
            return Err(Error::input(format!("{} is not a folder", root.display())));
        }
        let manifest = Self::has_manifest(root).then(|| read_manifest(&root.join(MANIFEST)));
        Ok(Self { root: root.to_owned(), manifest: manifest.transpose()? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Those of the report that is here, if one is.
    pub fn settings(&self) -> Option<&Settings> {
        self.manifest.as_ref().map(|manifest| &manifest.settings)
    }

    pub fn is_of_other_release(&self) -> bool {
        self.manifest.as_ref().is_some_and(|manifest| manifest.wording != Some(WORDING))
    }

    pub fn read_text(&self, path: &str) -> Result<String> {
        self.read(path).map(|bytes| files::decode_text(&bytes))
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        match self.root.join(path) {
            path if path.is_file() => files::read_bytes(&path, LIMIT_MIB),
            _ => Err(Error::input("it is missing")),
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    pub fn file_count(&self) -> usize {
        self.listed().count()
    }

    fn listed(&self) -> impl Iterator<Item = &String> {
        self.manifest.iter().flat_map(|manifest| manifest.files.keys())
    }

    /// How a file of ours is not as it was written, if it is not.
    fn edit(&self, path: &str) -> Option<String> {
        let written = self.manifest.as_ref()?.files.get(path)?;
        match self.read(path) {
            Ok(bytes) if digest(path, &bytes) == *written => None,
            Ok(_) => Some("it was changed after it was written".to_owned()),
            Err(error) => Some(error.to_string()),
        }
    }

    /// Whether the author would lose something if `files` took the place of the file at `path`.
    fn must_keep(&self, path: &str, files: &Files) -> bool {
        let fresh = files.get(path).map(|bytes| files::decode_text(bytes)).unwrap_or_default();
        let loses_words = || self.read_text(path).is_ok_and(|it| !own_words::are_kept(&it, &fresh));
        self.edit(path).is_some() || (path.ends_with(".md") && loses_words())
    }

    pub fn edits(&self) -> Vec<Difference> {
        self.listed().filter_map(|path| Some(Difference::new(path, self.edit(path)?))).collect()
    }

    /// The files that are not as in `fresh`. Any other, such as a PDF, is compared with its digest.
    pub fn differences(&self, fresh: &Files) -> Vec<Difference> {
        let paths: BTreeSet<&String> = self.listed().chain(fresh.keys()).collect();
        let from_fresh = |path: &str| {
            let fresh = files::decode_text(fresh.get(path)?);
            match self.read_text(path) {
                Ok(stored) => first_difference(&stored, &fresh),
                Err(error) => Some(error.to_string()),
            }
        };
        let difference = |path: &String| {
            let how = from_fresh(path).or_else(|| self.edit(path))?;
            Some(Difference::new(path, how))
        };
        paths.into_iter().filter_map(difference).collect()
    }

    /// Replaces the report that is here, and gives a warning for each thing that may surprise.
    pub fn replace(&self, settings: &Settings, files: &Files) -> Result<Vec<String>> {
        let manifest = Manifest {
            format: FORMAT.to_owned(),
            version: VERSION,
            wording: Some(WORDING),
            settings: settings.clone(),
            files: BTreeMap::new(),
        };
        self.write(manifest, files)
    }

    /// Writes `files` beside the rest of the report, which must be there.
    pub fn add(&self, files: &Files) -> Result<Vec<String>> {
        self.write(self.manifest.clone().expect("the folder has a report"), files)
    }

    /// Of our earlier files, only those that `manifest` lists stay.
    fn write(&self, mut manifest: Manifest, files: &Files) -> Result<Vec<String>> {
        let is_ours = |path: &String| self.listed().any(|listed| listed == path);
        if let Some(path) = files.keys().find(|path| self.has(path) && !is_ours(path)) {
            return Err(Error::input(format!(
                "{} was not written by riffle report, so nothing was replaced; move it, or choose \
                 another folder with --out",
                self.root.join(path).display()
            )));
        }
        for (path, bytes) in files {
            manifest.files.insert(path.clone(), digest(path, bytes));
        }
        // The manifest goes first, so that after a crash every file is still known as ours.
        let json = serde_json::to_string_pretty(&manifest).expect("it has only text keys");
        let mut drafts = files::Drafts::new();
        drafts.add(&self.root.join(MANIFEST), (json + "\n").as_bytes())?;
        for (path, bytes) in files {
            match self.must_keep(path, files) {
                true => drafts.add_new(&self.root.join(path), bytes)?,
                false => drafts.add(&self.root.join(path), bytes)?,
            }
        }
        let mut warnings = Vec::new();
        for path in self.listed().filter(|path| self.has(path)) {
            let is_stale = !manifest.files.contains_key(path);
            if (is_stale || files.contains_key(path)) && self.must_keep(path, files) {
                warnings.push(self.set_aside(path)?);
            } else if is_stale {
                warnings.push(self.remove(path)?);
            }
        }
        drafts.put_in_place()?;
        Ok(warnings)
    }

    /// Renames an edited file, and says so.
    fn set_aside(&self, path: &str) -> Result<String> {
        let mut names = (1..).map(|copy| format!("{path}.edited-{copy}"));
        let kept = names.find(|name| !self.has(name)).expect("a folder has only so many files");
        let from = self.root.join(path);
        let to = self.root.join(kept);
        fs::rename(&from, &to).map_err(|cause| io_error("rename", &from, cause))?;
        let hint =
            if path.ends_with(".md") { "; --render makes a page of edited text" } else { "" };
        Ok(format!("{} was edited, so it is kept as {}{hint}", from.display(), to.display()))
    }

    /// Removes a file, and says so.
    fn remove(&self, path: &str) -> Result<String> {
        let path = self.root.join(path);
        fs::remove_file(&path).map_err(|cause| io_error("remove", &path, cause))?;
        Ok(format!("{} was of the earlier report, so it is removed", path.display()))
    }
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    let refuse = |cause: &dyn Display| {
        Error::input(format!(
            "{} is not the manifest of a report ({cause}); restore it, or choose another folder with --out",
            path.display()
        ))
    };
    let manifest: Manifest =
        serde_json::from_str(&files::read_text(path, 1)?).map_err(|cause| refuse(&cause))?;
    let is_inside = |path: &String| {
        !path.is_empty()
            && Path::new(path).components().all(|it| matches!(it, Component::Normal(_)))
    };
    let Manifest { format, version, settings, files, .. } = &manifest;
    if (format.as_str(), *version) != (FORMAT, VERSION) {
        Err(refuse(&format_args!("this riffle reads {FORMAT} version {VERSION}")))
    } else if !files.keys().all(is_inside) {
        Err(refuse(&"it lists a file outside its folder"))
    } else if settings.editions.is_empty() || !Settings::SAMPLES.contains(&settings.sample) {
        Err(refuse(&"it has no language, or a sample out of range"))
    } else if !Settings::MAX_PLAYERS.contains(&settings.max_players) {
        Err(refuse(&"its max_players is out of range"))
    } else if settings.is_short && settings.game != Some(Game::Quadra) {
        Err(refuse(&"only the report on quadra has a short edition"))
    } else if !settings.subject.can_be_quoted() {
        Err(refuse(&"its strategy's command is not one line"))
    } else {
        Ok(manifest)
    }
}

/// That of a text ignores its line ends and encoding, which a checkout or an editor may change.
/// It also ignores the places for the author's own words.
fn digest(path: &str, bytes: &[u8]) -> String {
    let mut digest = Digest::new();
    match path.rsplit('.').next() {
        Some("pdf") => bytes.iter().for_each(|&byte| digest.add(byte.into())),
        Some("md") => digest.add_text(&own_words::left_out(&files::decode_text(bytes))),
        _ => digest.add_text(&files::decode_text(bytes)),
    }
    format!("{:016x}", digest.finish())
}

pub(super) fn first_difference(stored: &str, fresh: &str) -> Option<String> {
    let same = stored.chars().zip(fresh.chars()).take_while(|(a, b)| a == b);
    let agreed = &stored[..same.map(|(c, _)| c.len_utf8()).sum()];
    let line_start = agreed.rfind('\n').map_or(0, |end| end + 1);
    let lead = agreed[line_start..].char_indices().rev().nth(QUOTED_CHARACTERS / 2);
    let start = line_start + lead.map_or(0, |(offset, _)| offset);
    let quote = |text: &str| {
        let line = text[start..].lines().next().unwrap_or("");
        line.chars().take(QUOTED_CHARACTERS).collect::<String>()
    };
    (stored != fresh).then(|| {
        let line = agreed.matches('\n').count() + 1;
        format!("line {line} has {:?}, and the code gives {:?}", quote(stored), quote(fresh))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(root: &Path, files: &[(&str, &str)]) -> Result<Vec<String>> {
        let files = files.iter().map(|&(path, text)| (path.into(), text.into())).collect();
        Folder::open(root)?.replace(&Settings::default(), &files)
    }

    #[test]
    fn a_file_of_the_user_stops_the_writing_before_it_starts() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("b.md"), "mine").unwrap();
        let error = write(root.path(), &[("a.md", "new"), ("b.md", "new")]).unwrap_err();
        assert!(error.to_string().contains("b.md was not written by riffle report"));
        assert_eq!(fs::read_to_string(root.path().join("b.md")).unwrap(), "mine");
        assert_eq!(fs::read_dir(&root).unwrap().count(), 1);
    }

    #[test]
    fn stale_files_go_and_edited_ones_are_kept() {
        let root = tempfile::tempdir().unwrap();
        let read = |name| fs::read_to_string(root.path().join(name)).ok();
        write(root.path(), &[("a.md", "old"), ("b.pdf", "old"), ("c.pdf", "old")]).unwrap();
        for name in ["a.md", "c.pdf", "a.md.edited-1"] {
            fs::write(root.path().join(name), name).unwrap();
        }
        assert_eq!(write(root.path(), &[("a.md", "new")]).unwrap().len(), 3);
        let names = ["a.md", "a.md.edited-1", "a.md.edited-2", "b.pdf", "c.pdf.edited-1"];
        let expected = [Some("new"), Some("a.md.edited-1"), Some("a.md"), None, Some("c.pdf")];
        assert_eq!(names.map(read), expected.map(|text| text.map(String::from)));
    }

    #[test]
    fn an_added_file_becomes_ours_and_leaves_the_edited_ones_alone() {
        let root = tempfile::tempdir().unwrap();
        write(root.path(), &[("a.md", "old")]).unwrap();
        fs::write(root.path().join("a.md"), "edited").unwrap();
        let files = Files::from([("a.pdf".into(), "printed".into())]);
        for _ in 0..2 {
            assert!(Folder::open(root.path()).unwrap().add(&files).unwrap().is_empty());
        }
        let edits = Folder::open(root.path()).unwrap().edits();
        assert_eq!(edits, [Difference::new("a.md", "it was changed after it was written")]);
    }

    #[test]
    fn own_words_are_no_edit_and_are_kept_where_their_place_goes() {
        let root = tempfile::tempdir().unwrap();
        let text = |words| format!("\n<!-- your words: a -->{words}<!-- end of your words -->");
        write(root.path(), &[("a.md", &text("say"))]).unwrap();
        fs::write(root.path().join("a.md"), text("mine")).unwrap();
        assert_eq!(Folder::open(root.path()).unwrap().edits(), []);
        assert!(write(root.path(), &[("a.md", &text("mine"))]).unwrap().is_empty());
        assert_eq!(write(root.path(), &[("a.md", "no place")]).unwrap().len(), 1);
        assert_eq!(fs::read_to_string(root.path().join("a.md.edited-1")).unwrap(), text("mine"));
    }

    #[test]
    fn a_difference_is_quoted_where_it_starts() {
        let found = first_difference("a\nmão 12\nz", "a\nmão 13\nz").unwrap();
        assert_eq!(found, r#"line 2 has "mão 12", and the code gives "mão 13""#);
        assert!(first_difference("a\n", "a\nb\n").is_some());
        assert_eq!(first_difference("a\n", "a\n"), None);
    }
}
