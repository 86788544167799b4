//! One student's Octave files, laid out so that each function has a file of its own.

use super::function::{Function, SILENT, SUPPLIED, StandIn};
use super::source::{self, Definition, words};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, Result, files};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

const MOST_FILE_MIB: u64 = 1;
const MOST_FILES: usize = 500;
/// Octave looks for a folder's helper functions here too.
pub(super) const PRIVATE: &str = "private";

pub(super) struct Submission {
    /// Or the one file that is all of it.
    pub folder: PathBuf,
    /// The `.m` files that Octave gets, by their path.
    sources: BTreeMap<PathBuf, Source>,
    /// Why other files are not among them. That costs only the functions in those.
    left_out: BTreeMap<PathBuf, Phrase>,
}

#[derive(Clone)]
struct Source {
    text: String,
    /// The student's file that it comes from.
    origin: PathBuf,
}

impl Submission {
    pub fn of_folder(folder: &Path) -> Result<Self> {
        let mut paths = entries(folder).map_err(|cause| files::io_error("read", folder, cause))?;
        let private = entries(&folder.join(PRIVATE)).unwrap_or_default();
        paths.extend(private.iter().map(|name| Path::new(PRIVATE).join(name)));
        paths.retain(|path| is_octave_file(&folder.join(path)));
        if paths.len() > MOST_FILES {
            let folder = folder.display();
            return Err(Error::input(format!(
                "{folder} is past the limit of {MOST_FILES} .m files"
            )));
        }
        Ok(Self::read(folder, paths.into_iter().map(|path| (folder.join(&path), path))))
    }

    pub fn of_file(file: &Path) -> Self {
        Self::read(file, [(file.to_owned(), file.file_name().unwrap_or_default().into())])
    }

    /// Each of the `paths` is where a file is, and what it is called in the submission.
    fn read(folder: &Path, paths: impl IntoIterator<Item = (PathBuf, PathBuf)>) -> Self {
        let mut submission =
            Self { folder: folder.to_owned(), sources: BTreeMap::new(), left_out: BTreeMap::new() };
        for (path, name) in paths {
            match files::read_text(&path, MOST_FILE_MIB) {
                Ok(text) => {
                    drop(submission.sources.insert(name.clone(), Source { text, origin: name }))
                }
                Err(cause) => drop(submission.left_out.insert(name, cause.phrase())),
            }
        }
        submission.split_shared_files();
        submission
    }

    /// Takes apart each file that holds a function which has no file of its own.
    fn split_shared_files(&mut self) {
        let handed_in = self.sources.clone();
        let defined: Vec<(&PathBuf, Vec<Definition>)> = handed_in
            .iter()
            .filter(|(path, _)| !path.starts_with(PRIVATE))
            .map(|(path, it)| (path, source::definitions(&it.text)))
            .collect();
        let mut to_split = BTreeSet::new();
        for name in Function::ALL.map(Function::name) {
            if self.is_taken(name) {
                continue;
            }
            let versions = defined.iter().filter_map(|(path, all)| {
                Some((*path, all.iter().rfind(|it| it.name == name)?.text))
            });
            let mut versions: Vec<(&PathBuf, &str)> = versions.collect();
            versions.dedup_by(|one, other| one.1.split_whitespace().eq(other.1.split_whitespace()));
            if let [(one, _), (other, _), ..] = versions[..] {
                let [one, other] = [one, other].map(|path| shown(path));
                let reason = phrase!(
                    "{one} and {other} both define it; keep one, or grade each file alone",
                    one,
                    other
                );
                self.left_out.insert(file_of(name), reason);
            } else {
                to_split.extend(versions.first().map(|&(path, _)| path));
            }
        }
        for (path, definitions) in defined.iter().filter(|(path, _)| to_split.contains(path)) {
            self.split(path, definitions);
        }
    }

    fn split(&mut self, origin: &Path, definitions: &[Definition]) {
        // As in a script, the last definition of a name counts.
        let by_name: BTreeMap<&str, &Definition> =
            definitions.iter().map(|it| (it.name, it)).collect();
        let names_origin = |it: &Definition| file_of(it.name) == origin;
        let (shared, local): (Vec<&Definition>, Vec<&Definition>) =
            by_name.into_values().partition(|it| names_origin(it) || !self.is_taken(it.name));
        // The file's functions call its own version of a name that another file has too.
        let local: String = local.iter().map(|it| format!("\n{}", it.text)).collect();
        for Definition { name, lines_before, text, .. } in shared {
            // The blank lines keep the line numbers of errors true.
            let text = format!("{}{text}{local}", "\n".repeat(*lines_before));
            self.sources.insert(file_of(name), Source { text, origin: origin.to_owned() });
        }
    }

    /// Whether the function `name` has a file of its own, or a reason to have none.
    fn is_taken(&self, name: &str) -> bool {
        let file = file_of(name);
        self.left_out.contains_key(&file)
            || self.sources.get(&file).is_some_and(|it| source::is_function_file(&it.text))
    }

    /// How many of the exercise's functions it has a file or a definition for.
    pub fn attempted(&self) -> usize {
        let files = Function::ALL.into_iter().map(|function| file_of(function.name()));
        files
            .filter(|file| self.sources.contains_key(file) || self.left_out.contains_key(file))
            .count()
    }

    pub fn copy_to(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder.join(PRIVATE))?;
        self.sources.iter().try_for_each(|(path, it)| fs::write(folder.join(path), &it.text))
    }

    /// The student's file that the copy's `file` comes from.
    pub fn origin(&self, file: &str) -> Option<&Path> {
        self.sources.get(Path::new(file)).map(|source| source.origin.as_path())
    }

    /// The `mostra` to run it with. The student's own stays only if `jogo` may need its results.
    pub fn display(&self) -> &'static [StandIn] {
        let Some(own) = self.sources.get(&file_of("mostra")) else { return SUPPLIED };
        let has_results = source::definitions(&own.text).first().is_some_and(|it| it.has_results);
        if has_results { &[] } else { SILENT }
    }

    /// Why Octave cannot find the function `name`, if it cannot.
    pub fn absence(&self, name: &str) -> Option<Phrase> {
        let file = format!("{name}.m");
        if let Some(reason) = self.left_out.get(Path::new(&file)) {
            return Some(reason.clone());
        }
        if self.sources.contains_key(Path::new(&file)) {
            return None;
        }
        let entries = entries(&self.folder).unwrap_or_default();
        let is_misnamed = |entry: &&PathBuf| {
            // The accents of `extração`, `cartões` and `cartão`, and a browser's `coluna (1).m`.
            let plain = shown(entry).to_lowercase().replace(['\u{303}', '\u{327}'], "");
            let plain = plain.replace('ç', "c").replace('ã', "a").replace('õ', "o");
            plain.split(['.', ' ', '(']).next() == Some(name)
        };
        let holds_it = |entry: &&PathBuf| self.folder.join(entry).join(&file).is_file();
        Some(if let Some(entry) = entries.iter().find(is_misnamed) {
            phrase!("there is no {file}; rename {found}", file, found = shown(entry))
        } else if let Some(entry) = entries.iter().find(holds_it) {
            phrase!("{file} is in the folder {found}; grade that one", file, found = shown(entry))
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
                let fresh = words(&source.text).filter(|&word| reached.insert(word.to_owned()));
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

fn shown(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

fn file_of(function: &str) -> PathBuf {
    format!("{function}.m").into()
}

pub(super) fn is_octave_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "m") && path.is_file()
}

pub(super) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(PathBuf::from(entry?.file_name())));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}
