//! Loads a position-independent executable into this process.
//!
//! The system's loader cannot do that, would run its constructors, and would bind all its imports.

mod detours;
mod imports;
mod patches;
mod unseen;

pub use unseen::Trap;

use crate::debug::{Lines, Symbols, Unwinder};
use crate::memory::layout::{self, Address};
use imports::Thunks;
use object::elf::{self, ProgramHeader64};
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    LittleEndian as LE, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags,
    RelocationTarget,
};
use riffle_base::{Error, ErrorKind, Result, files};
use std::ops::Range;
use std::path::Path;

/// Always the same, since programs hash the addresses of their statics.
pub const IMAGE_BASE: u64 = layout::BASE + imports::THUNK_BYTES;

pub type Elf = ElfFile64<'static, LE>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    /// Also C++.
    C,
}

pub struct Image {
    pub path: std::path::PathBuf,
    pub language: Language,
    pub elf: &'static Elf,
    pub symbols: Symbols,
    pub lines: Lines,
    pub unwinder: Unwinder,
    pub extent: Range<u64>,
    /// Below this lie code and constants.
    pub constant_until: u64,
    /// What a run may change, as it is before each.
    statics: Vec<(Address, Vec<u8>)>,
    /// The first values of a thread's thread-locals.
    pub thread_locals: Vec<u8>,
    pub constructors: Range<u64>,
    pub thunks: Thunks,
    pub traps: unseen::Traps,
    /// Functions of `support.c`.
    pub start_process: u64,
    pub start_thread: u64,
    pub act_on_cancel: u64,
    pub stand_in_for_a_trap: u64,
}

fn unloadable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Misuse, format!("the program cannot be loaded: {cause}"))
}

fn span(header: &ProgramHeader64<LE>) -> Range<u64> {
    let start = IMAGE_BASE + header.p_vaddr(LE);
    start..start + header.p_memsz(LE)
}

impl Image {
    pub fn load(path: &Path, language: Language, sources: &Path) -> Result<Self> {
        let bytes =
            std::fs::read(path).map_err(|cause| files::io_error("read", path, cause))?.leak();
        let elf: &Elf = Box::leak(Box::new(Elf::parse(&*bytes).map_err(unloadable)?));
        let headers =
            |kind| elf.elf_program_headers().iter().filter(move |it| it.p_type(LE) == kind);
        let extent = IMAGE_BASE..headers(elf::PT_LOAD).map(|it| span(it).end).max().unwrap_or(0);
        if elf.kind() != object::ObjectKind::Dynamic
            || extent.end - layout::BASE > layout::MOST_IMAGE_BYTES
        {
            return Err(unloadable(
                "it must be position-independent, with at most 1 GiB of code and statics",
            ));
        }
        layout::map(layout::BASE..extent.end).map_err(unloadable)?;
        for header in headers(elf::PT_LOAD) {
            Address(span(header).start)
                .write_bytes(header.data(LE, &*bytes).map_err(|()| unloadable("it is cut short"))?);
        }
        let (symbols, lines) = (Symbols::of(elf), Lines::of(elf, sources));
        let mut thunks = Thunks::new(language);
        relocate(elf, &mut thunks)?;
        patches::apply(&symbols, &mut thunks);
        let traps = unseen::trap(&symbols, &lines);
        detours::add(&symbols, &mut thunks);

        let constant_until = headers(elf::PT_GNU_RELRO).map(|it| span(it).end).max().unwrap_or(0);
        let writable = headers(elf::PT_LOAD).filter(|it| it.p_flags(LE) & elf::PF_W != 0).map(span);
        let writable: Vec<Range<u64>> =
            writable.map(|it| it.start.max(constant_until).min(it.end)..it.end).collect();
        let first_writable = writable
            .iter()
            .filter(|it| !it.is_empty())
            .map(|it| it.start)
            .min()
            .unwrap_or(extent.end);
        layout::make_code(layout::BASE..first_writable).map_err(unloadable)?;
        let function = |name| {
            symbols.address_of(name).ok_or_else(|| unloadable(format!("it has no symbol {name}")))
        };
        Ok(Self {
            path: path.to_owned(),
            language,
            elf,
            unwinder: if symbols.has_libstdcxx() {
                Unwinder::with_tables(elf)
            } else {
                Unwinder::default()
            },
            extent,
            constant_until: first_writable,
            statics: writable
                .into_iter()
                .map(|it| (Address(it.start), Address(it.start).bytes(it.end - it.start).to_vec()))
                .collect(),
            thread_locals: headers(elf::PT_TLS).next().map(thread_locals).unwrap_or_default(),
            constructors: elf.section_by_name(".init_array").map_or(0..0, |it| {
                IMAGE_BASE + it.address()..IMAGE_BASE + it.address() + it.size()
            }),
            thunks,
            traps,
            stand_in_for_a_trap: function("riffle_stand_in_for_a_trap")?,
            start_process: function("riffle_start_process")?,
            start_thread: function("riffle_start_thread")?,
            act_on_cancel: function("riffle_act_on_cancel")?,
            symbols,
            lines,
        })
    }

    pub fn restore_statics(&self) {
        self.statics.iter().for_each(|(address, bytes)| address.write_bytes(bytes));
    }

    /// Where the segment of this kind has been loaded.
    pub fn segment(&self, kind: u32) -> u64 {
        self.elf
            .elf_program_headers()
            .iter()
            .find(|it| it.p_type(LE) == kind)
            .map_or(0, |it| span(it).start)
    }
}

/// They lie just below the thread pointer, which keeps the alignment of the segment.
fn thread_locals(header: &ProgramHeader64<LE>) -> Vec<u8> {
    let Range { start, end } = span(header);
    let mut bytes = Address(start).bytes(header.p_filesz(LE)).to_vec();
    bytes.resize((end.next_multiple_of(header.p_align(LE).max(1)) - start) as usize, 0);
    bytes
}

fn relocate(elf: &Elf, thunks: &mut Thunks) -> Result<()> {
    let table =
        elf.dynamic_symbol_table().ok_or_else(|| unloadable("it must be linked dynamically"))?;
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let place = Address(IMAGE_BASE + offset);
        let RelocationFlags::Elf { r_type } = relocation.flags() else { continue };
        let symbol = match relocation.target() {
            RelocationTarget::Symbol(index) => {
                Some(table.symbol_by_index(index).map_err(unloadable)?)
            }
            _ => None,
        };
        let target = match (r_type, symbol) {
            (elf::R_X86_64_RELATIVE, _) => IMAGE_BASE,
            (elf::R_X86_64_COPY, Some(symbol)) => {
                place.write_bytes(
                    Address(imports::variable(symbol.name().map_err(unloadable)?))
                        .bytes(symbol.size()),
                );
                continue;
            }
            (elf::R_X86_64_64 | elf::R_X86_64_GLOB_DAT | elf::R_X86_64_JUMP_SLOT, Some(symbol)) => {
                let name = symbol.name().map_err(unloadable)?;
                match symbol.kind() {
                    _ if !symbol.is_undefined() => IMAGE_BASE + symbol.address(),
                    object::SymbolKind::Data => imports::variable(name),
                    _ => thunks.import(name, symbol.is_weak()),
                }
            }
            _ => return Err(unloadable(format!("it has a relocation of type {r_type}"))),
        };
        place.write(target.wrapping_add_signed(relocation.addend()));
    }
    Ok(())
}
