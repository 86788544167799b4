//! Binds what the guest imports. A function that is neither modelled nor known to be harmless is
//! refused, by name, when it is called.

use super::Language;
use crate::hooks::compiled::{self, Effect, Entry};
use crate::hooks::{self, Hook};
use crate::machine;
use crate::memory::layout::{self, Address};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::ffi::CString;

pub const THUNK_BYTES: u64 = 1 << 20;

/// Functions of libc that change nothing but their arguments and the streams that we give the guest.
const HARMLESS: &str = include_str!("harmless.txt");

/// Small functions in front of the image, each of which enters the host for one import.
pub struct Thunks {
    language: Language,
    hooks: FxHashMap<&'static str, Hook>,
    made: FxHashMap<&'static str, u64>,
    next: u64,
}

impl Thunks {
    pub(super) fn new(language: Language) -> Self {
        let mut thunks = Self {
            language,
            hooks: hooks::all(language).collect(),
            made: FxHashMap::default(),
            next: layout::BASE,
        };
        // The guest may ask `dlsym` for these later, when no code can be written.
        for name in BTreeSet::from_iter(thunks.hooks.keys().copied()) {
            thunks.import(name, false);
        }
        thunks
    }

    pub fn find(&self, name: &str) -> Option<u64> {
        self.made.get(name).copied()
    }

    /// A weak import that would be refused is left out, so that the guest does without.
    pub(super) fn import(&mut self, name: &'static str, is_weak: bool) -> u64 {
        if let Some(known) = self.find(name) {
            return known;
        }
        let is_harmless = HARMLESS
            .lines()
            .filter(|it| !it.starts_with('#'))
            .flat_map(str::split_whitespace)
            .any(|it| it == name);
        let library = if is_harmless { variable(name) } else { 0 };
        let library = Some(library).filter(|&it| it != 0).or_else(|| mathematical(name));
        let thunk = match self.hooks.get(name).copied().or(library.map(Hook::Library)) {
            Some(hook) => self.add(hook, None),
            None if is_weak => return 0,
            None => self.add(
                Hook::Registers(hooks::refuse_import as *const () as u64),
                Some(std::ptr::from_mut(Box::leak(Box::new(name))) as u64),
            ),
        };
        let effects = if self.language == Language::C { compiled::in_libc(name) } else { &[] };
        let effects = [effects, compiled::on_files(name)].concat();
        let thunk = if effects.is_empty() { thunk } else { self.add_entry(effects, thunk) };
        self.made.insert(name, thunk);
        thunk
    }

    /// One that checks these `effects`, and goes on to `code`.
    pub(super) fn add_entry(&mut self, effects: Vec<Effect>, code: u64) -> u64 {
        let entry = Box::leak(Box::new(Entry { effects, code }));
        self.add(Hook::Entry(std::ptr::from_ref(entry) as u64), None)
    }

    /// `first` replaces the first argument.
    pub(super) fn add(&mut self, hook: Hook, first: Option<u64>) -> u64 {
        const MOV_RDI: [u8; 2] = [0x48, 0xbf];
        const MOV_R11: [u8; 2] = [0x49, 0xbb];
        const JUMP_TO_WHAT_FOLLOWS: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];
        let (operand, entry): (u64, unsafe extern "C" fn()) = match hook {
            Hook::Registers(function) => (function, machine::enter_hook),
            Hook::Library(function) => (function, machine::enter_library),
            Hook::Access(shape) => (shape, machine::enter_access),
            Hook::Volatile(shape) => (shape, machine::enter_any_access),
            Hook::Copy(function) => (function, machine::enter_copy),
            Hook::Entry(entry) => (entry, machine::enter_compiled),
            Hook::Leaf(function) => return function,
        };
        let mut code =
            first.map(|it| [&MOV_RDI[..], &it.to_le_bytes()].concat()).unwrap_or_default();
        code.extend(
            [
                &MOV_R11[..],
                &operand.to_le_bytes(),
                &JUMP_TO_WHAT_FOLLOWS,
                &(entry as usize).to_le_bytes(),
            ]
            .concat(),
        );
        self.put(&code)
    }

    /// Where the next code will be put.
    pub(super) fn next_address(&self) -> u64 {
        self.next
    }

    pub(super) fn put(&mut self, code: &[u8]) -> u64 {
        let thunk = self.next;
        self.next += (code.len() as u64).next_multiple_of(16);
        assert!(self.next <= layout::BASE + THUNK_BYTES, "the program has too many imports");
        Address(thunk).write_bytes(code);
        thunk
    }
}

/// The address of something in the host's libraries, or 0.
pub(super) fn variable(name: &str) -> u64 {
    static NEVER: u8 = 0;
    // The host has one thread, but the guest must not skip its atomics.
    if name == "__libc_single_threaded" {
        return (&raw const NEVER) as u64;
    }
    // SAFETY: the name is a C string.
    CString::new(name)
        .map_or(0, |name| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as u64)
}

/// All of libm is harmless.
fn mathematical(name: &str) -> Option<u64> {
    let name = CString::new(name).ok()?;
    // SAFETY: the names are C strings, all zeros is a valid `Dl_info`, and `dladdr` fills it if it succeeds.
    unsafe {
        let function =
            libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW), name.as_ptr());
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_in_libm = libc::dladdr(function, &mut info) != 0
            && std::ffi::CStr::from_ptr(info.dli_fname).to_bytes().ends_with(b"libm.so.6");
        is_in_libm.then_some(function as u64)
    }
}
