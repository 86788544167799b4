//! Names the guest's functions, lines and variables, from its symbols and its debug information.

mod frames;
mod lines;
mod names;
mod symbols;
mod types;

pub use frames::{Frame, Unwinder};
pub use lines::{Lines, Origin};
pub use names::Names;
pub use symbols::{Symbol, Symbols};

use crate::image::Elf;
use addr2line::gimli::{Dwarf, EndianSlice, LittleEndian};
use object::{Object, ObjectSection};

type Reader = EndianSlice<'static, LittleEndian>;

/// A section that cannot be read counts as empty, since a story can do without names.
fn dwarf(elf: &'static Elf) -> Dwarf<Reader> {
    let section =
        |name| elf.section_by_name(name).and_then(|it| it.data().ok()).unwrap_or_default();
    let Ok(dwarf) = Dwarf::load(|id| {
        Ok::<_, std::convert::Infallible>(EndianSlice::new(section(id.name()), LittleEndian))
    });
    dwarf
}

/// A function's path without its generic arguments and its parameters.
pub fn short_name(name: &str) -> String {
    let mut short = String::new();
    // For each open bracket, whether it holds arguments and not the type of a method.
    let mut open: Vec<bool> = Vec::new();
    for letter in name.replace("->", "").replace("::<", "<").chars() {
        match letter {
            '<' | '(' => open
                .push(short.ends_with(|it: char| it.is_alphanumeric() || it == '_' || it == '}')),
            '>' | ')' => _ = open.pop(),
            _ if open.contains(&true) => {}
            _ => short.push(letter),
        }
    }
    match short.split_once(" as ") {
        Some((own_type, method)) => {
            format!("{own_type}::{}", method.rsplit("::").next().unwrap_or(method))
        }
        None => short,
    }
}
