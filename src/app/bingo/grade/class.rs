//! Finds the submissions that the command line names. A folder of students' folders is a class.

use super::submission::{PRIVATE, Submission, entries, is_octave_file, printable};
use crate::app::cli::terminal::warn;
use riffle_base::{Error, Result};
use std::path::{Path, PathBuf};

/// Enough for a course, its classes, their students, and an archive unpacked inside another.
const MOST_DEPTH: usize = 5;
const MOST_FOLDERS: usize = 10_000;
const ARCHIVES: [&str; 6] = ["zip", "rar", "7z", "tar", "gz", "tgz"];

pub(super) fn read(paths: &[PathBuf]) -> Result<Vec<Submission>> {
    let mut class = Vec::new();
    for path in paths {
        if path.is_file() {
            class.push(single_file(path)?);
        } else {
            let mut folders_left = MOST_FOLDERS;
            let tree = Tree::read(path, MOST_DEPTH, &mut folders_left)?;
            tree.gather(paths.len() == 1, &mut class);
        }
    }
    Ok(class)
}

fn single_file(path: &Path) -> Result<Submission> {
    let submission = is_octave_file(path).then(|| Submission::of_file(path));
    submission.filter(|it| it.attempted() > 1).ok_or_else(|| {
        Error::input(format!(
            "{} is a file, and a submission is a folder of .m files, or one that has all the \
             functions; unpack an archive first, and name a class by its folder",
            path.display()
        ))
    })
}

/// A folder, with those below it.
struct Tree {
    own: Submission,
    below: Vec<Tree>,
    archives: Vec<PathBuf>,
}

impl Tree {
    fn read(folder: &Path, depth_left: usize, folders_left: &mut usize) -> Result<Self> {
        *folders_left = folders_left.checked_sub(1).ok_or_else(|| {
            let folder = folder.display();
            Error::input(format!("{folder} is past the limit of {MOST_FOLDERS} folders in a class"))
        })?;
        let own = Submission::of_folder(folder)?;
        // Below a student's functions, one level is enough to see whether there is other work.
        let depth_left = if own.attempted() > 0 { depth_left.min(1) } else { depth_left };
        let mut tree = Self { own, below: Vec::new(), archives: Vec::new() };
        for name in entries(folder).unwrap_or_default() {
            let path = folder.join(&name);
            let name = name.to_string_lossy();
            if name.starts_with('.') || [PRIVATE, "__MACOSX"].contains(&&*name) {
                continue;
            }
            if path.is_dir() && depth_left > 0 {
                match Self::read(&path, depth_left - 1, folders_left) {
                    // A folder that cannot be read does not matter beside the student's own work.
                    Err(_) if tree.own.attempted() > 0 => {}
                    below => tree.below.push(below?),
                }
            } else if path
                .extension()
                .is_some_and(|it| ARCHIVES.iter().any(|kind| it.eq_ignore_ascii_case(kind)))
            {
                tree.archives.push(path);
            }
        }
        Ok(tree)
    }

    fn has_work(&self) -> bool {
        self.own.attempted() > 0 || self.below.iter().any(Self::has_work)
    }

    /// Work in just one subfolder is a student's own, unless this folder may be the whole class.
    /// In a class, a folder with no work is a student who has handed in none.
    fn gather(self, may_be_class: bool, class: &mut Vec<Submission>) {
        let with_work = self.below.iter().filter(|tree| tree.has_work()).count();
        let shown = |path: &Path| printable(&path.to_string_lossy());
        if self.own.attempted() > 0 {
            if with_work > 1 {
                let folder = shown(&self.own.folder);
                warn(format_args!(
                    "{folder} has functions of its own, so it is one submission; for the \
                     {with_work} folders in it, grade {folder}/*/"
                ));
            }
            return class.push(self.own);
        }
        for archive in &self.archives {
            if with_work != 1 || may_be_class {
                warn(format_args!("{} is not graded; unpack it first", shown(archive)));
            }
        }
        if with_work == 0 {
            return class.push(self.own);
        }
        let is_class = with_work > 1 || may_be_class;
        let is_only_a_wrapper = may_be_class && self.below.len() == 1;
        for tree in self.below.into_iter().filter(|tree| is_class || tree.has_work()) {
            tree.gather(is_only_a_wrapper, class);
        }
    }
}
