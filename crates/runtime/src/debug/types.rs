//! The guest's variables and the layout of their types, as its debug information gives them.

// DWARF's constants keep the spelling of its standard.
#![allow(non_upper_case_globals)]

use super::{Origin, Reader, dwarf};
use crate::image::{Elf, IMAGE_BASE};
use addr2line::gimli::{
    self, AttributeValue, DebuggingInformationEntry, EntriesTreeNode, Operation, UnitRef,
    constants::*,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The offset of a type's entry.
pub type TypeId = usize;

pub struct Field {
    /// `None` for what a reader does not know: a base class, or the inside of a library's type.
    pub name: Option<String>,
    pub offset: u64,
    pub of_type: TypeId,
}

pub enum Type {
    Plain {
        bytes: u64,
    },
    Alias(TypeId),
    Pointer(Option<TypeId>),
    /// With the length of each dimension.
    Array(TypeId, Vec<u64>),
    Record {
        bytes: u64,
        fields: Vec<Field>,
    },
}

pub enum Storage {
    Static(u64),
    /// From the frame pointer, while the function with this code runs.
    Local {
        code: Range<u64>,
        offset: i64,
        /// The code of its block, if that is an inner one. Other blocks may have variables at the same place.
        block: Vec<Range<u64>>,
    },
}

pub struct Variable {
    pub name: String,
    pub storage: Storage,
    pub of_type: TypeId,
}

#[derive(Default)]
pub struct Types {
    pub types: FxHashMap<TypeId, Type>,
    pub variables: Vec<Variable>,
    pub is_main_void: bool,
}

/// What an entry lies in.
#[derive(Clone, Default)]
struct Scope {
    is_library: bool,
    /// The code of the function, and how far its frame base is from the frame pointer.
    function: Option<(Range<u64>, i64)>,
    block: Vec<Range<u64>>,
}

type Entry<'a> = DebuggingInformationEntry<'a, 'a, Reader>;
type Unit<'a> = UnitRef<'a, Reader>;

fn number(entry: &Entry, name: DwAt) -> Option<u64> {
    entry.attr_value(name).ok()??.udata_value()
}

fn reference(unit: Unit, entry: &Entry, name: DwAt) -> Option<TypeId> {
    match entry.attr_value(name).ok()?? {
        AttributeValue::UnitRef(offset) => Some(offset.to_debug_info_offset(&unit.header)?.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

fn name(unit: Unit, entry: &Entry) -> Option<String> {
    Some(unit.attr_string(entry.attr_value(DW_AT_name).ok()??).ok()?.to_string_lossy().into_owned())
}

/// An expression that is one operation.
fn operation(unit: Unit, entry: &Entry, name: DwAt) -> Option<Operation<Reader>> {
    let mut operations = entry.attr_value(name).ok()??.exprloc_value()?.operations(unit.encoding());
    operations.next().ok()?.filter(|_| matches!(operations.next(), Ok(None)))
}

impl Types {
    pub fn of(elf: &'static Elf) -> Self {
        let (dwarf, mut types) = (dwarf(elf), Self::default());
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            let Ok(unit) = dwarf.unit(header) else { continue };
            let folder =
                unit.comp_dir.map(|it| format!("{}/", it.to_string_lossy())).unwrap_or_default();
            if Origin::of(&folder) == Origin::User {
                // What has been read up to a damaged entry is still right.
                let _ = unit.entries_tree(None).and_then(|mut it| {
                    types.read(unit.unit_ref(&dwarf), it.root()?, &Scope::default())
                });
            }
        }
        types
    }

    fn read(
        &mut self,
        unit: Unit,
        node: EntriesTreeNode<Reader>,
        outer: &Scope,
    ) -> gimli::Result<()> {
        let entry = node.entry().clone();
        let (own_name, of_type) = (name(unit, &entry), reference(unit, &entry, DW_AT_type));
        let mut scope = outer.clone();
        let is_library = |it: &str| match entry.tag() {
            DW_TAG_namespace => ["std", "core", "alloc", "riffle_std", "__gnu_cxx"].contains(&it),
            // The last two are the names of Rust's wide pointers.
            _ => it.starts_with(['_', '*', '&']),
        };
        scope.is_library |= own_name.as_deref().is_some_and(is_library);
        let bytes = number(&entry, DW_AT_byte_size).unwrap_or(0);
        let mut made = match entry.tag() {
            DW_TAG_variable | DW_TAG_formal_parameter => {
                self.variables.extend(variable(unit, &entry, &scope));
                None
            }
            DW_TAG_subprogram => {
                (scope.function, scope.block) = (function(unit, &entry), Vec::new());
                self.is_main_void |= own_name.as_deref() == Some("main")
                    && of_type.is_none()
                    && scope.function.is_some();
                None
            }
            DW_TAG_lexical_block => {
                let mut ranges = unit.die_ranges(&entry)?;
                let ranges = std::iter::from_fn(|| ranges.next().ok()?);
                scope.block = ranges
                    .map(|it| IMAGE_BASE.wrapping_add(it.begin)..IMAGE_BASE.wrapping_add(it.end))
                    .collect();
                None
            }
            DW_TAG_base_type | DW_TAG_enumeration_type => Some(Type::Plain { bytes }),
            DW_TAG_typedef | DW_TAG_const_type | DW_TAG_volatile_type | DW_TAG_atomic_type
            | DW_TAG_restrict_type => of_type.map(Type::Alias),
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                Some(Type::Pointer(of_type))
            }
            DW_TAG_array_type => of_type.map(|it| Type::Array(it, Vec::new())),
            DW_TAG_union_type => Some(Type::Plain { bytes }),
            DW_TAG_structure_type | DW_TAG_class_type => {
                Some(Type::Record { bytes, fields: Vec::new() })
            }
            _ => None,
        };
        let mut children = node.children();
        while let Some(child) = children.next()? {
            let inner = child.entry();
            match (&mut made, inner.tag()) {
                (Some(Type::Array(_, lengths)), DW_TAG_subrange_type) => {
                    lengths.push(
                        number(inner, DW_AT_count)
                            .or(number(inner, DW_AT_upper_bound).map(|it| it.wrapping_add(1)))
                            .unwrap_or(0),
                    );
                }
                (Some(Type::Record { fields, .. }), DW_TAG_member | DW_TAG_inheritance) => {
                    // Rust calls the fields of a tuple `__0` and so on.
                    let name = name(unit, inner)
                        .filter(|_| !scope.is_library)
                        .map(|it| it.trim_start_matches("__").to_owned());
                    let place = number(inner, DW_AT_data_member_location)
                        .zip(reference(unit, inner, DW_AT_type));
                    fields.extend(place.map(|(offset, of_type)| Field { name, offset, of_type }));
                }
                _ => self.read(unit, child, &scope)?,
            }
        }
        self.types
            .extend(entry.offset().to_debug_info_offset(&unit.header).map(|it| it.0).zip(made));
        Ok(())
    }

    /// The type behind any aliases.
    pub fn resolved(&self, id: TypeId) -> Option<&Type> {
        match self.types.get(&id)? {
            &Type::Alias(other) => self.resolved(other),
            found => Some(found),
        }
    }

    pub fn bytes(&self, id: TypeId) -> u64 {
        match self.resolved(id) {
            Some(Type::Plain { bytes } | Type::Record { bytes, .. }) => *bytes,
            Some(Type::Pointer(_)) => 8,
            Some(Type::Array(element, lengths)) => {
                lengths.iter().fold(self.bytes(*element), |all, &it| all.saturating_mul(it))
            }
            _ => 0,
        }
    }
}

fn function(unit: Unit, entry: &Entry) -> Option<(Range<u64>, i64)> {
    let code = unit.die_ranges(entry).ok()?.next().ok()??;
    // The call frame's address is above the saved frame pointer and the return address.
    let base =
        if operation(unit, entry, DW_AT_frame_base)? == Operation::CallFrameCFA { 16 } else { 0 };
    Some((IMAGE_BASE.wrapping_add(code.begin)..IMAGE_BASE.wrapping_add(code.end), base))
}

fn variable(unit: Unit, entry: &Entry, scope: &Scope) -> Option<Variable> {
    let storage = match operation(unit, entry, DW_AT_location)? {
        Operation::Address { address } => Storage::Static(IMAGE_BASE.wrapping_add(address)),
        Operation::AddressIndex { index } => {
            Storage::Static(IMAGE_BASE.wrapping_add(unit.address(index).ok()?))
        }
        Operation::FrameOffset { offset } if !scope.is_library => {
            let (code, base) = scope.function.clone()?;
            Storage::Local { code, offset: base + offset, block: scope.block.clone() }
        }
        _ => return None,
    };
    // A definition leaves its name and its type to the declaration, if there is one.
    let declaration = match entry.attr_value(DW_AT_specification).ok()? {
        Some(AttributeValue::UnitRef(offset)) => unit.entry(offset).ok(),
        _ => None,
    };
    let entries = || [Some(entry), declaration.as_ref()].into_iter().flatten();
    let name = entries().find_map(|it| name(unit, it))?;
    Some(Variable {
        name,
        storage,
        of_type: entries().find_map(|it| reference(unit, it, DW_AT_type))?,
    })
}
