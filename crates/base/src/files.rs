//! Reading text as people save it, and writing files whole or not at all.

use super::{Error, ErrorKind, Result};
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{LockResult, RwLock, RwLockReadGuard};

/// Held for reading by every write in progress, so that an exit can wait for them.
static WRITING: RwLock<()> = RwLock::new(());

pub fn io_error(action: &str, path: &Path, cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()))
}

/// Reads a file, refusing one above `limit_mib` mebibytes without reading all of it.
pub fn read_bytes(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let limit = limit_mib << 20;
    let failed = |cause| io_error("read", path, cause);
    let too_large =
        || Error::input(format!("{} is larger than the limit of {limit_mib} MiB", path.display()));
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, and else Latin-1.
/// Every kind of line end becomes `\n`.
pub fn decode_text(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, odd_byte) = bytes.as_chunks::<2>();
        let units: Vec<u16> = pairs.iter().map(|&pair| unit(pair)).collect();
        String::from_utf16_lossy(&units) + if odd_byte.is_empty() { "" } else { "\u{fffd}" }
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => text.to_owned(),
            Err(_) => bytes.iter().map(|&byte| char::from(byte)).collect(),
        },
    };
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

pub fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    Ok(decode_text(&read_bytes(path, limit_mib)?))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Replaces `path` in one move, so that a failure leaves the old file or none.
pub fn write_whole(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let mut drafts = Drafts::new();
    drafts.add(path, content.as_ref())?;
    drafts.put_in_place()
}

/// Like [`write_whole`], but gives false and changes nothing if `path` is taken. Of several
/// programs that try one path at once, exactly one gets it.
pub fn write_new(path: &Path, content: impl AsRef<[u8]>) -> Result<bool> {
    let _writing = WRITING.read();
    let failed = |cause| io_error("write", path, cause);
    let draft = draft_beside(path, None, content.as_ref()).map_err(failed)?;
    match draft.move_unless_taken(path) {
        Ok(()) => Ok(true),
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        Err(cause) => Err(failed(cause)),
    }
}

/// Files that are written under other names first, so that a full disk changes none of them.
pub struct Drafts {
    written: Vec<Draft>,
    _writing: LockResult<RwLockReadGuard<'static, ()>>,
}

/// A file under a temporary name, which is removed when this is dropped.
struct Unplaced(PathBuf);

impl Unplaced {
    fn move_unless_taken(self, path: &Path) -> io::Result<()> {
        // Not every file system has links, but all can create a file exclusively.
        File::create_new(path)?;
        fs::rename(&self.0, path)
    }
}

impl Drop for Unplaced {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

struct Draft {
    file: Unplaced,
    target: PathBuf,
}

impl Default for Drafts {
    fn default() -> Self {
        Self::new()
    }
}

impl Drafts {
    pub fn new() -> Self {
        Self { written: Vec::new(), _writing: WRITING.read() }
    }

    pub fn add(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        // Follow links, so that the file is replaced and not the link to it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let draft = draft(&target, fs::metadata(&target).ok(), content);
        let draft = draft.map_err(|cause| io_error("write", path, cause))?;
        self.written.extend(draft.map(|file| Draft { file, target }));
        Ok(())
    }

    /// For a path that the caller will vacate. What is there now, a link above all, is ignored.
    pub fn add_new(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        let draft = draft(path, None, content).map_err(|cause| io_error("write", path, cause))?;
        self.written.extend(draft.map(|file| Draft { file, target: path.to_owned() }));
        Ok(())
    }

    pub fn put_in_place(self) -> Result<()> {
        for Draft { file, target } in self.written {
            fs::rename(&file.0, &target).map_err(|cause| io_error("write", &target, cause))?;
        }
        Ok(())
    }
}

/// `None` for a device or a pipe, which must be written to and never replaced.
fn draft(path: &Path, existing: Option<Metadata>, content: &[u8]) -> io::Result<Option<Unplaced>> {
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return fs::write(path, content).map(|()| None);
    }
    draft_beside(path, existing, content).map(Some)
}

fn draft_beside(path: &Path, existing: Option<Metadata>, content: &[u8]) -> io::Result<Unplaced> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    if let Some(file) = folder.ancestors().find(|it| it.exists() && !it.is_dir()) {
        return Err(io::Error::other(format!("{} is not a folder", file.display())));
    }
    fs::create_dir_all(folder)?;
    let name = folder.join(format!(".riffle-{:016x}", crate::random::fresh_seed()));
    let mut file = File::create_new(&name)?;
    let draft = Unplaced(name);
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    file.write_all(content)?;
    file.sync_data()?;
    Ok(draft)
}

/// Waits for the writes in progress, and holds back new ones while the guard lives.
pub fn finish_writes() -> Option<std::sync::RwLockWriteGuard<'static, ()>> {
    WRITING.write().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_never_replaces_one_that_appeared_meanwhile() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("trace.json");
        assert_eq!(write_new(&path, "first"), Ok(true));
        assert_eq!(write_new(&path, "second"), Ok(false));
        assert_eq!(fs::read_to_string(&path).unwrap(), "first");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
