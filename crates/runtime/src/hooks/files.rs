//! Files. The guest reads the real ones. What it writes goes to a copy, in a folder that lasts one run.

use super::folders::Listing;
use super::outside::{self, Use};
use super::{Table, failing, set_errno, succeed};
use crate::fault;
use crate::memory::layout::Address;
use crate::world::{Invocation, with_world};
use libc::{FILE, c_char, c_int, c_void};
use riffle_check::program::ThreadId;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File, FileType};
use std::io::{self, Seek, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

/// The most that one run may print.
const MOST_OUTPUT_BYTES: usize = 64 << 20;

unsafe extern "C" {
    pub static mut stdin: *mut FILE;
    pub static mut stdout: *mut FILE;
    static mut stderr: *mut FILE;
    fn __fpurge(stream: *mut FILE);
    fn fopencookie(
        cookie: *mut c_void,
        mode: *const c_char,
        functions: CookieFunctions,
    ) -> *mut FILE;
}

#[repr(C)]
struct CookieFunctions {
    read: usize,
    write: extern "C" fn(*mut c_void, Address, u64) -> u64,
    seek_and_close: [usize; 2],
}

/// What a descriptor of the guest's is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opened {
    File,
    Random,
    /// Its threads talk to each other through it. It says whether the guest wants it to block.
    Link {
        blocks: bool,
    },
}

pub struct Files {
    /// The folder of the copies, which mirrors the root.
    copies: PathBuf,
    has_copies: bool,
    removed: Vec<PathBuf>,
    pub(super) has_input: bool,
    pub descriptors: FxHashMap<c_int, Opened>,
    /// The deadline of each `timerfd` that is set.
    pub timers: FxHashMap<c_int, u64>,
    pub(super) streams: Vec<*mut FILE>,
    /// For each stream, open or closed, the block of the guest's that stands for its memory.
    pub(super) stream_blocks: FxHashMap<*mut FILE, Address>,
    /// Who holds a stream by `flockfile`, and how often.
    pub(super) stream_holders: FxHashMap<*mut FILE, (ThreadId, u32)>,
    pub(super) listings: FxHashMap<u64, Listing>,
    /// `None` until the run changes it.
    pub(super) current_folder: Option<PathBuf>,
    pub semaphores: FxHashMap<CString, Address>,
}

pub fn table() -> Table {
    hooks! {
        "open" | "open64" | "__open_2" | "__open64_2" => open,
        "openat" | "openat64" => open_at,
        "creat" | "creat64" => create,
        "fchmod" | "posix_fadvise" | "posix_fadvise64" => succeed,
        "sendfile" | "sendfile64" | "splice" | "copy_file_range" => leave_it_to_the_caller,
        "stat" | "stat64" | "lstat" | "lstat64" => stat,
        "statx" => statx,
        "access" => access,
        "readlink" => read_link,
        "realpath" => real_path,
        "chmod" => change_mode,
        "mkdir" => make_folder,
        "unlink" | "remove" | "rmdir" => remove,
        "unlinkat" => remove_at,
        "rename" => rename,
        "renameat" => rename_at,
    }
}

impl Files {
    pub fn new() -> Self {
        extern "C" fn write(_: *mut c_void, text: Address, bytes: u64) -> u64 {
            print(text.bytes(bytes));
            bytes
        }
        // SAFETY: glibc lets a program assign these, and the host prints through Rust's own streams.
        unsafe {
            let output = fopencookie(
                std::ptr::null_mut(),
                c"w".as_ptr(),
                CookieFunctions { read: 0, write, seek_and_close: [0; 2] },
            );
            libc::setvbuf(output, std::ptr::null_mut(), libc::_IONBF, 0);
            (stdout, stderr) = (output, output);
            // The guest cannot change the locale, and may want to print the suits of cards.
            libc::setlocale(libc::LC_CTYPE, c"C.UTF-8".as_ptr());
        }
        Self {
            copies: PathBuf::new(),
            has_copies: false,
            removed: Vec::new(),
            has_input: false,
            descriptors: FxHashMap::default(),
            timers: FxHashMap::default(),
            streams: Vec::new(),
            stream_blocks: FxHashMap::default(),
            stream_holders: FxHashMap::default(),
            listings: FxHashMap::default(),
            current_folder: None,
            semaphores: FxHashMap::default(),
        }
    }

    /// Gives this process an input and a folder that it shares with no other.
    pub fn make_private(&mut self, invocation: &Invocation) -> io::Result<()> {
        (self.copies, self.has_copies) =
            (invocation.scratch.join(std::process::id().to_string()), false);
        self.has_input = !invocation.input.is_empty();
        // SAFETY: the name is a C string, and the descriptor is new if there is one.
        let mut input = match unsafe { libc::memfd_create(c"input".as_ptr(), 0) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        input.write_all(&invocation.input)?;
        input.rewind()?;
        // SAFETY: nothing of the host's reads its standard input in this process.
        unsafe { libc::dup2(input.as_raw_fd(), 0) };
        Ok(())
    }

    pub fn reset(&mut self) {
        // SAFETY: the guest has opened each of these and not closed it, and its run is over.
        unsafe {
            self.streams.drain(..).for_each(|it| _ = libc::fclose(it));
            self.descriptors.drain().for_each(|(it, _)| _ = libc::close(it));
            if self.has_input {
                libc::fflush(stdin);
                libc::rewind(stdin);
                libc::lseek(0, 0, libc::SEEK_SET);
            }
            // The run may have put a letter back.
            __fpurge(stdin);
            libc::clearerr(stdin);
        }
        if std::mem::take(&mut self.has_copies) {
            let _ = fs::remove_dir_all(&self.copies);
        }
        self.current_folder = None;
        self.stream_blocks.clear();
        self.stream_holders.clear();
        self.listings.clear();
        self.timers.clear();
        self.removed.clear();
        self.semaphores.clear();
    }

    /// Whether the descriptor is the guest's, and not one of the host's own.
    pub fn is_open(&self, descriptor: c_int) -> bool {
        // SAFETY: the streams are open.
        self.descriptors.contains_key(&descriptor)
            || self.streams.iter().any(|&it| unsafe { libc::fileno(it) } == descriptor)
    }

    /// Where the guest takes an open folder to be.
    pub(super) fn path_of(&self, folder: c_int) -> PathBuf {
        if folder == libc::AT_FDCWD {
            let first = || std::env::current_dir().unwrap_or_default();
            return self.current_folder.clone().unwrap_or_else(first);
        }
        let real = fs::read_link(format!("/proc/self/fd/{folder}")).unwrap_or_default();
        Path::new("/").join(real.strip_prefix(&self.copies).unwrap_or(&real))
    }

    /// The absolute path that the guest means, with no `..` that could lead out of the copies.
    pub(super) fn meant(&self, folder: c_int, path: Address) -> PathBuf {
        let whole = self.path_of(folder).join(OsStr::from_bytes(path.string().to_bytes()));
        let mut meant = PathBuf::from("/");
        for part in whole.components() {
            match part {
                Component::ParentDir => _ = meant.pop(),
                Component::Normal(name) => meant.push(name),
                _ => {}
            }
        }
        meant
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.copies.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Where the guest finds what is at `path`.
    pub(super) fn for_reading(&self, path: &Path) -> PathBuf {
        let copy = self.copy_of(path);
        let is_removed = self.removed.iter().any(|it| path.starts_with(it));
        if is_removed || self.has_copies && copy.exists() && !path.is_dir() {
            copy
        } else {
            path.to_owned()
        }
    }

    /// What the guest finds in the folder at `path`.
    pub(super) fn entries_of(&self, path: &Path) -> BTreeMap<OsString, FileType> {
        let found = [path.to_owned(), self.copy_of(path)].into_iter().flat_map(fs::read_dir);
        let entry = |name: OsString| {
            let kind = self.for_reading(&path.join(&name)).symlink_metadata().ok()?.file_type();
            Some((name, kind))
        };
        found.flatten().flatten().filter_map(|it| entry(it.file_name())).collect()
    }

    /// Where the guest may change what is at `path`.
    fn for_writing(&mut self, path: &Path) -> PathBuf {
        let (present, copy) = (self.for_reading(path), self.copy_of(path));
        self.has_copies = true;
        // What fails here makes the guest's own call fail.
        if path.parent().is_some_and(|it| self.for_reading(it).is_dir()) {
            let _ = copy.parent().map(fs::create_dir_all);
        }
        if present != copy && present.is_dir() {
            let _ = fs::create_dir(&copy);
        } else if present != copy && present.is_file() {
            let _ = fs::copy(&present, &copy);
            self.move_readers(&present, &copy);
        }
        copy
    }

    /// Whoever has the real file open must see what is now written to its copy.
    fn move_readers(&self, real: &Path, copy: &Path) {
        // SAFETY: the streams are open.
        let of_streams = self.streams.iter().map(|&it| unsafe { libc::fileno(it) });
        let real = real.canonicalize().ok();
        for descriptor in self.descriptors.keys().copied().chain(of_streams) {
            if fs::read_link(format!("/proc/self/fd/{descriptor}")).ok() == real
                && let Ok(moved) = File::open(copy)
            {
                // SAFETY: both descriptors are open, and the one that is replaced is the guest's.
                unsafe {
                    let position = libc::lseek(descriptor, 0, libc::SEEK_CUR);
                    libc::lseek(moved.as_raw_fd(), position, libc::SEEK_SET);
                    libc::dup2(moved.as_raw_fd(), descriptor);
                }
            }
        }
    }
}

pub fn print(text: &[u8]) {
    let printed = with_world(|world| {
        world.notes.output.extend(text);
        world.notes.output.len()
    });
    if printed > MOST_OUTPUT_BYTES {
        fault::refuse(&format!("one run prints more than {} MiB", MOST_OUTPUT_BYTES >> 20));
    }
}

pub(super) fn real(folder: c_int, path: Address, usage: Use) -> CString {
    outside::use_files(usage);
    real_in_order(folder, path, usage != Use::Look)
}

/// For a use that has its place among the others already.
fn real_in_order(folder: c_int, path: Address, writes: bool) -> CString {
    super::note_change();
    let real = with_world(|world| {
        let meant = world.files.meant(folder, path);
        if writes && meant != Path::new("/dev/null") {
            world.files.for_writing(&meant)
        } else {
            world.files.for_reading(&meant)
        }
    });
    CString::new(real.into_os_string().into_vec()).expect("it is made of C strings")
}

pub(super) fn is_random(path: &CString) -> bool {
    [c"/dev/urandom", c"/dev/random"].contains(&path.as_c_str())
}

pub extern "C" fn open_at(folder: c_int, path: Address, flags: c_int, mode: u32) -> c_int {
    let usage = match flags & (libc::O_CREAT | libc::O_EXCL) {
        libc::O_CREAT => Use::Change,
        _ if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) == 0 => Use::Look,
        _ => Use::LookAndChange,
    };
    let path = real(folder, path, usage);
    // SAFETY: the path is a C string.
    let descriptor = unsafe { libc::open(path.as_ptr(), flags | libc::O_NONBLOCK, mode) };
    if descriptor >= 0 {
        with_world(|world| {
            world
                .files
                .descriptors
                .insert(descriptor, if is_random(&path) { Opened::Random } else { Opened::File })
        });
    }
    descriptor
}

extern "C" fn open(path: Address, flags: c_int, mode: u32) -> c_int {
    open_at(libc::AT_FDCWD, path, flags, mode)
}

extern "C" fn create(path: Address, mode: u32) -> c_int {
    open(path, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, mode)
}

/// It then copies by reading and writing.
extern "C" fn leave_it_to_the_caller() -> i64 {
    failing(libc::ENOSYS)
}

extern "C" fn stat(path: Address, result: *mut libc::stat) -> c_int {
    // SAFETY: the pointer is the guest's own, as for `Address`.
    unsafe { libc::stat(real(libc::AT_FDCWD, path, Use::Look).as_ptr(), result) }
}

pub extern "C" fn statx(
    folder: c_int,
    path: Address,
    flags: c_int,
    mask: u32,
    result: Address,
) -> i64 {
    if path.is_null() {
        return failing(libc::EFAULT);
    }
    let path = if path.string().is_empty() {
        outside::use_files(Use::Look);
        CString::default()
    } else {
        real(folder, path, Use::Look)
    };
    // SAFETY: the pointer is the guest's own, as for `Address`.
    unsafe { libc::syscall(libc::SYS_statx, folder, path.as_ptr(), flags, mask, result.0) }
}

extern "C" fn access(path: Address, mode: c_int) -> c_int {
    // SAFETY: the path is a C string.
    unsafe { libc::access(real(libc::AT_FDCWD, path, Use::Look).as_ptr(), mode) }
}

extern "C" fn read_link(path: Address, result: *mut c_char, bytes: usize) -> isize {
    if path.string() == c"/proc/self/exe" {
        let own = with_world(|world| world.image).path.as_os_str().as_bytes();
        Address(result as u64).write_bytes(&own[..own.len().min(bytes)]);
        return own.len().min(bytes) as isize;
    }
    // SAFETY: the pointer is the guest's own, as for `Address`.
    unsafe { libc::readlink(real(libc::AT_FDCWD, path, Use::Look).as_ptr(), result, bytes) }
}

extern "C" fn real_path(path: Address, result: Address) -> Address {
    outside::use_files(Use::Look);
    let (meant, present) = with_world(|world| {
        let meant = world.files.meant(libc::AT_FDCWD, path);
        (meant.clone(), world.files.for_reading(&meant))
    });
    if !present.exists() {
        set_errno(libc::ENOENT);
        return Address(0);
    }
    let found = super::strings::owned(meant.canonicalize().unwrap_or(meant).as_os_str().as_bytes());
    if result.is_null() {
        return found;
    }
    result.write_bytes(found.string().to_bytes_with_nul());
    result
}

extern "C" fn change_mode(path: Address, mode: u32) -> c_int {
    outside::use_files(Use::LookAndChange);
    let copy =
        with_world(|world| world.files.for_writing(&world.files.meant(libc::AT_FDCWD, path)));
    // The copies must stay ours to remove.
    let mode = if copy.is_dir() { mode | libc::S_IRWXU } else { mode };
    let changed = fs::set_permissions(copy, fs::Permissions::from_mode(mode));
    changed.map_or_else(|it| failing(it.raw_os_error().unwrap_or(libc::EIO)) as c_int, |()| 0)
}

extern "C" fn make_folder(path: Address, mode: u32) -> c_int {
    // SAFETY: the path is a C string.
    unsafe { libc::mkdir(real(libc::AT_FDCWD, path, Use::LookAndChange).as_ptr(), mode) }
}

/// Makes a call that takes the copy of `path` away, and then hides the real one.
fn take_away(folder: c_int, path: Address, call: impl FnOnce(*const c_char) -> c_int) -> c_int {
    if with_world(|world| world.files.meant(folder, path).starts_with("/dev")) {
        return failing(libc::EACCES) as c_int;
    }
    let result = call(real_in_order(folder, path, true).as_ptr());
    if result == 0 {
        with_world(|world| {
            let meant = world.files.meant(folder, path);
            world.files.removed.push(meant);
        });
    }
    result
}

/// The copy of a real folder has only what this run has written, so it cannot stand for the whole.
fn is_real_folder_with_entries(folder: c_int, path: Address) -> bool {
    with_world(|world| {
        let meant = world.files.meant(folder, path);
        let is_real = world.files.for_reading(&meant) == meant && !meant.is_symlink();
        is_real && !world.files.entries_of(&meant).is_empty()
    })
}

pub extern "C" fn remove_at(folder: c_int, path: Address) -> c_int {
    outside::use_files(Use::LookAndChange);
    if is_real_folder_with_entries(folder, path) {
        return failing(libc::ENOTEMPTY) as c_int;
    }
    // SAFETY: the path is a C string.
    take_away(folder, path, |copy| unsafe { libc::remove(copy) })
}

extern "C" fn remove(path: Address) -> c_int {
    remove_at(libc::AT_FDCWD, path)
}

pub extern "C" fn rename_at(folder: c_int, from: Address, to_folder: c_int, to: Address) -> c_int {
    outside::use_files(Use::LookAndChange);
    if is_real_folder_with_entries(folder, from) {
        fault::refuse("it renames a folder that has files from before the run");
    }
    let to = with_world(|world| world.files.for_writing(&world.files.meant(to_folder, to)));
    let to = CString::new(to.into_os_string().into_vec()).expect("it is made of C strings");
    // SAFETY: both are C strings.
    take_away(folder, from, |copy| unsafe { libc::rename(copy, to.as_ptr()) })
}

extern "C" fn rename(from: Address, to: Address) -> c_int {
    rename_at(libc::AT_FDCWD, from, libc::AT_FDCWD, to)
}
