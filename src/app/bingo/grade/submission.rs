//! One student's folder of Octave files.

use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, Result, files};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MOST_FILE_MIB: u64 = 1;
const MOST_FILES: usize = 500;
/// Octave looks for a folder's helper functions here too.
const PRIVATE: &str = "private";

pub(super) struct Submission {
    pub folder: PathBuf,
    /// The `.m` files by their path in the folder, byte for byte.
    sources: BTreeMap<PathBuf, Vec<u8>>,
    /// Why the other `.m` files could not be read. That costs only the functions in them.
    unreadable: BTreeMap<PathBuf, Error>,
}

impl Submission {
    pub fn read(folder: &Path) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::input(format!(
                "{} is a file, and a submission is a folder of .m files; unpack an archive \
                 first, and write class/*/ for only the folders in class",
                folder.display()
            )));
        }
        let mut paths = entries(folder).map_err(|cause| files::io_error("read", folder, cause))?;
        let private = entries(&folder.join(PRIVATE)).unwrap_or_default();
        paths.extend(private.iter().map(|name| Path::new(PRIVATE).join(name)));
        paths.retain(|path| {
            path.extension().is_some_and(|it| it == "m") && folder.join(path).is_file()
        });
        if paths.len() > MOST_FILES {
            let folder = folder.display();
            return Err(Error::input(format!(
                "{folder} is past the limit of {MOST_FILES} .m files"
            )));
        }
        let mut submission = Self {
            folder: folder.to_owned(),
            sources: BTreeMap::new(),
            unreadable: BTreeMap::new(),
        };
        for path in paths {
            match files::read_bytes(&folder.join(&path), MOST_FILE_MIB) {
                Ok(source) => drop(submission.sources.insert(path, source)),
                Err(cause) => drop(submission.unreadable.insert(path, cause)),
            }
        }
        Ok(submission)
    }

    pub fn copy_to(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder.join(PRIVATE))?;
        self.sources.iter().try_for_each(|(path, source)| fs::write(folder.join(path), source))
    }

    /// Why Octave cannot find the function `name`, if it cannot.
    pub fn absence(&self, name: &str) -> Option<Phrase> {
        let file = format!("{name}.m");
        if self.sources.contains_key(Path::new(&file)) {
            return None;
        }
        if let Some(cause) = self.unreadable.get(Path::new(&file)) {
            return Some(cause.phrase());
        }
        let shown = |path: &Path| printable(&path.to_string_lossy());
        let entries = entries(&self.folder).unwrap_or_default();
        let is_misnamed = |entry: &&PathBuf| {
            // The accents of `extração`, `cartões` and `cartão`, and a browser's `coluna (1).m`.
            let plain = shown(entry).to_lowercase().replace(['\u{303}', '\u{327}'], "");
            let plain = plain.replace('ç', "c").replace('ã', "a").replace('õ', "o");
            plain.split(['.', ' ', '(']).next() == Some(name)
        };
        let holds_it = |entry: &&PathBuf| self.folder.join(entry).join(&file).is_file();
        let definer = self.sources.iter().find(|(_, source)| defines(source, name));
        Some(if let Some(entry) = entries.iter().find(is_misnamed) {
            phrase!("there is no {file}; rename {found}", file, found = shown(entry))
        } else if let Some(entry) = entries.iter().find(holds_it) {
            phrase!("{file} is in the folder {found}; grade that one", file, found = shown(entry))
        } else if let Some((path, _)) = definer {
            phrase!(
                "it is inside {found}, and needs a file of its own, {file}",
                file,
                found = shown(path)
            )
        } else {
            phrase!("there is no {file}", file)
        })
    }

    /// Every word in the file of the function `name`, in the files that those words name, and so
    /// on. Among them is each function that it calls.
    pub fn words_reached_from(&self, name: &str) -> BTreeSet<String> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![name.to_owned()];
        while let Some(word) = pending.pop() {
            let file = format!("{word}.m");
            let paths = [PathBuf::from(&file), Path::new(PRIVATE).join(&file)];
            for source in paths.iter().filter_map(|path| self.sources.get(path)) {
                let source = String::from_utf8_lossy(source);
                let fresh = words(&source).filter(|&word| reached.insert(word.to_owned()));
                pending.extend(fresh.map(str::to_owned));
            }
        }
        reached
    }
}

/// `name` with nothing in it that a terminal would obey.
pub(super) fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(PathBuf::from(entry?.file_name())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

fn words(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn defines(source: &[u8], name: &str) -> bool {
    String::from_utf8_lossy(source).lines().any(|line| {
        let before_arguments = line.split('(').next().unwrap_or_default();
        line.trim_start().starts_with("function") && words(before_arguments).last() == Some(name)
    })
}
