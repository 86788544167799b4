//! Folders as the guest sees them: what is really there, and what this run has added or removed.

use super::allocator::malloc;
use super::outside::{Use, use_files};
use super::strings::owned;
use super::{Table, failing, files, note_change, set_errno};
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use libc::c_int;
use std::ffi::OsString;
use std::fs::FileType;
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;

/// What a `DIR` of the guest's stands for. The pointer itself is to its latest `dirent`.
pub struct Listing {
    descriptor: c_int,
    /// Each name with its `d_type`. They are in order of name, so that every run sees the same.
    entries: Vec<(OsString, u8)>,
    next: usize,
}

pub fn table() -> Table {
    hooks! {
        "opendir" => open,
        "fdopendir" => list,
        "readdir" | "readdir64" => read,
        "rewinddir" => rewind,
        "dirfd" => descriptor_of,
        "closedir" => close,
        "chdir" => change_current,
        "getcwd" => current,
    }
}

extern "C" fn open(path: Address) -> Address {
    match files::open_at(libc::AT_FDCWD, path, libc::O_DIRECTORY, 0) {
        -1 => Address(0),
        descriptor => list(descriptor),
    }
}

extern "C" fn list(descriptor: c_int) -> Address {
    let folder = malloc(size_of::<libc::dirent64>() as u64);
    let listing = Listing { descriptor, entries: entries_of(descriptor), next: 0 };
    with_world(|world| world.files.listings.insert(folder.0, listing));
    folder
}

fn entries_of(descriptor: c_int) -> Vec<(OsString, u8)> {
    use_files(Use::Look);
    let found = with_world(|world| world.files.entries_of(&world.files.path_of(descriptor)));
    let dots = [".", ".."].map(|name| (name.into(), libc::DT_DIR));
    dots.into_iter().chain(found.into_iter().map(|(name, kind)| (name, type_code(kind)))).collect()
}

fn type_code(kind: FileType) -> u8 {
    [
        (kind.is_dir(), libc::DT_DIR),
        (kind.is_file(), libc::DT_REG),
        (kind.is_symlink(), libc::DT_LNK),
    ]
    .into_iter()
    .find_map(|(is_it, code)| is_it.then_some(code))
    .unwrap_or(libc::DT_UNKNOWN)
}

fn with_listing<T>(folder: Address, code: impl FnOnce(&mut Listing) -> T) -> Option<T> {
    note_change();
    with_world(|world| world.files.listings.get_mut(&folder.0).map(code))
}

extern "C" fn read(folder: Address) -> Address {
    let next = with_listing(folder, |listing| {
        listing.next += 1;
        listing.entries.get(listing.next - 1).cloned().map(|entry| (listing.next, entry))
    });
    let Some((number, (name, kind))) = next.flatten() else { return Address(0) };
    let bytes = size_of::<libc::dirent64>() as u64;
    touch(folder, bytes, Kind::Write);
    folder.fill(0, bytes);
    // Some programs skip an entry whose inode is 0.
    folder.write(number as u64);
    folder.plus(offset_of!(libc::dirent64, d_reclen) as u64).write(bytes as u16);
    folder.plus(offset_of!(libc::dirent64, d_type) as u64).write(kind);
    folder.plus(offset_of!(libc::dirent64, d_name) as u64).write_bytes(name.as_bytes());
    folder
}

extern "C" fn rewind(folder: Address) {
    let entries = entries_of(descriptor_of(folder));
    with_listing(folder, |listing| (listing.entries, listing.next) = (entries, 0));
}

extern "C" fn descriptor_of(folder: Address) -> c_int {
    with_listing(folder, |listing| listing.descriptor).unwrap_or(-1)
}

extern "C" fn close(folder: Address) -> i64 {
    match with_world(|world| world.files.listings.remove(&folder.0)) {
        Some(listing) => super::descriptors::close(listing.descriptor),
        None => failing(libc::EBADF),
    }
}

extern "C" fn change_current(path: Address) -> i64 {
    use_files(Use::LookAndChange);
    note_change();
    with_world(|world| {
        let meant = world.files.meant(libc::AT_FDCWD, path);
        match world.files.for_reading(&meant).metadata() {
            Ok(found) if found.is_dir() => {
                world.files.current_folder = Some(meant);
                0
            }
            Ok(_) => failing(libc::ENOTDIR),
            Err(error) => failing(error.raw_os_error().unwrap_or(libc::ENOENT)),
        }
    })
}

extern "C" fn current(result: Address, bytes: u64) -> Address {
    use_files(Use::Look);
    let path = with_world(|world| world.files.path_of(libc::AT_FDCWD));
    let path = path.as_os_str().as_bytes();
    if result.is_null() {
        return owned(path);
    }
    if path.len() as u64 >= bytes {
        set_errno(libc::ERANGE);
        return Address(0);
    }
    touch(result, path.len() as u64 + 1, Kind::Write);
    result.write_bytes(&[path, &[0]].concat());
    result
}
