//! From addresses in the guest's code to its source.

use super::{Reader, dwarf, short_name};
use crate::image::{Elf, IMAGE_BASE};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    User,
    Dependency,
    /// The language's own library, or what riffle puts in its place.
    Standard,
}

impl Origin {
    pub fn of(file: &str) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|&it| file.contains(it));
        let is_below = |folders: &[&str]| folders.iter().any(|&it| file.starts_with(it));
        if is_below(&["/rustc/", "/rust/deps/", "/riffle/support/", "/usr/include/", "/usr/lib/"])
            || has(&["/rustlib/", "/include/c++/", "/libstdc++-v3/", "/libgcc/"])
        {
            Origin::Standard
        } else if has(&["/registry/src/", "/git/checkouts/"]) {
            Origin::Dependency
        } else {
            Origin::User
        }
    }
}

/// One call that is under way, whether or not it is inlined.
pub struct Line {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub origin: Origin,
}

impl Line {
    /// For a line of a dependency: the folder that has its `src`.
    fn package(&self) -> String {
        let folder = self.file.rsplit_once("/src/").map_or(&*self.file, |it| it.0);
        folder.rsplit('/').next().unwrap_or(folder).to_owned()
    }

    /// `file:line`.
    pub fn source(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }
}

/// Whether a function of C++'s library makes just the operations that its caller would expect.
fn is_thin(function: &str) -> bool {
    let is_about = |topics: &[&str]| topics.iter().any(|&it| function.contains(it));
    is_about(&["mutex", "lock", "condition_variable", "semaphore", "thread"])
        || is_about(&["atomic"]) && !is_about(&["::wait", "::notify"])
}

pub struct Lines {
    elf: &'static Elf,
    /// The user's files are named from here.
    folder: PathBuf,
    /// Most checks never need it.
    context: OnceCell<Option<addr2line::Context<Reader>>>,
}

impl Lines {
    pub fn of(elf: &'static Elf, folder: &Path) -> Self {
        Self { elf, folder: folder.to_owned(), context: OnceCell::new() }
    }

    /// The innermost comes first.
    pub fn at(&self, address: u64) -> Vec<Line> {
        let context =
            self.context.get_or_init(|| addr2line::Context::from_dwarf(dwarf(self.elf)).ok());
        let found = context
            .as_ref()
            .and_then(|it| it.find_frames(address.wrapping_sub(IMAGE_BASE)).skip_all_loads().ok());
        let Some(mut found) = found else { return Vec::new() };
        let frame = |it: addr2line::Frame<Reader>| {
            let function = it
                .function
                .as_ref()
                .and_then(|it| it.demangle().ok())
                .map(|it| short_name(&it))
                .unwrap_or_default();
            let location = it.location?;
            let (file, origin) = (Path::new(location.file?), Origin::of(location.file?));
            let within = file.strip_prefix(&self.folder).ok().filter(|_| origin == Origin::User);
            let file = within.unwrap_or(file).display().to_string();
            Some(Line { function, origin, file, line: location.line? })
        };
        std::iter::from_fn(|| found.next().ok().flatten()).filter_map(frame).collect()
    }

    /// All the calls that these return addresses stand for, the innermost first.
    pub fn of_stack(&self, stack: &[u64]) -> impl Iterator<Item = Line> {
        stack.iter().flat_map(|&address| self.at(address.wrapping_sub(1)))
    }

    /// The innermost line of the user's own.
    pub fn source(&self, stack: &[u64]) -> Option<String> {
        self.of_stack(stack).find(|it| it.origin == Origin::User).map(|it| it.source())
    }

    /// If the stack ends in a dependency, the function of it that the user's code has called. A thread
    /// that runs none of that is only said to be in the dependency's crate.
    pub fn call_into_a_dependency(&self, stack: &[u64]) -> Option<String> {
        let (mut outermost, mut of_cpp) = (None, None);
        for frame in self.of_stack(stack) {
            match frame.origin {
                Origin::User => {
                    let name =
                        |it: Line| if it.function.is_empty() { it.package() } else { it.function };
                    return outermost.map(name).or(of_cpp.filter(|it: &String| !is_thin(it)));
                }
                Origin::Dependency => outermost = Some(frame),
                Origin::Standard if frame.file.contains("/c++/") => of_cpp = Some(frame.function),
                Origin::Standard => {}
            }
        }
        outermost.map(|it| it.package())
    }
}
