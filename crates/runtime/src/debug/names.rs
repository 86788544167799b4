//! Names a place in the guest's memory as its programmer would, such as `piles[2].mutex`.

use super::Frame;
use super::types::{Storage, Type, TypeId, Types};
use crate::image::Elf;
use crate::memory::layout::Address;
use std::ops::Range;

/// How many pointers a name may go through.
const MOST_POINTERS: usize = 3;
/// Only so many elements of an array are searched for pointers, and so many pointers in all.
const MOST_ELEMENTS: u64 = 128;
const MOST_PLACES: usize = 20_000;

pub struct Names(Types);

/// Something that has a name.
struct Named {
    name: String,
    address: u64,
    of_type: TypeId,
    /// It is what a pointer of this name points to, and so may be the first of several.
    is_pointee: bool,
}

impl Names {
    pub fn of(elf: &'static Elf) -> Self {
        Self(Types::of(elf))
    }

    pub fn is_main_void(&self) -> bool {
        self.0.is_main_void
    }

    /// Whether the guest's own source declares a static here.
    pub fn has_static_at(&self, address: u64) -> bool {
        self.variables(&[]).iter().any(|it| self.spans(it, address))
    }

    /// `block_at` gives the live block of the heap that an address is in.
    pub fn name(
        &self,
        address: u64,
        frames: &[Frame],
        arrow: &str,
        block_at: impl Fn(u64) -> Option<Range<u64>>,
    ) -> Option<String> {
        let mut places = self.variables(frames);
        for _ in 0..=MOST_POINTERS {
            let is_in_block = |it: &Named| {
                it.is_pointee
                    && it.address <= address
                    && block_at(it.address).is_some_and(|it| it.contains(&address))
            };
            let found = places
                .iter()
                .filter(|it| self.spans(it, address) || is_in_block(it))
                .min_by_key(|it| it.address);
            if let Some(found) = found {
                return Some(self.path_from(found, address, arrow, block_at(found.address)));
            }
            let mut pointees = Vec::new();
            for place in &places {
                let name = if place.is_pointee {
                    format!("{}{arrow}", place.name)
                } else {
                    place.name.clone()
                };
                self.find_pointees(name, place.address, place.of_type, &mut pointees);
            }
            pointees.retain(|it| {
                block_at(it.address)
                    .is_some_and(|block| it.address + self.0.bytes(it.of_type) <= block.end)
            });
            places = pointees;
        }
        None
    }

    fn spans(&self, place: &Named, address: u64) -> bool {
        address.wrapping_sub(place.address) < self.0.bytes(place.of_type)
    }

    fn variables(&self, frames: &[Frame]) -> Vec<Named> {
        let (mut places, mut out_of_scope) = (Vec::new(), Vec::new());
        for variable in &self.0.variables {
            let named = |address| Named {
                name: variable.name.clone(),
                address,
                of_type: variable.of_type,
                is_pointee: false,
            };
            match &variable.storage {
                &Storage::Static(address) if address > crate::image::IMAGE_BASE => {
                    places.push(named(address))
                }
                Storage::Static(_) => {}
                Storage::Local { code, offset, block } => {
                    for call in frames.iter().filter(|it| code.contains(&it.code)) {
                        let is_in_scope = block.is_empty()
                            || block.iter().any(|it| it.contains(&(call.code - 1)));
                        let list = if is_in_scope { &mut places } else { &mut out_of_scope };
                        list.push(named(call.pointer.wrapping_add_signed(*offset)));
                    }
                }
            }
        }
        // A thread may still use a variable whose block has ended, unless another has its place.
        let overlap = |one: &Named, other: &Named| {
            self.spans(one, other.address) || self.spans(other, one.address)
        };
        out_of_scope.retain(|gone| !places.iter().any(|it| overlap(it, gone)));
        places.extend(out_of_scope);
        places
    }

    fn find_pointees(&self, name: String, address: u64, of_type: TypeId, found: &mut Vec<Named>) {
        match self.0.resolved(of_type) {
            _ if found.len() >= MOST_PLACES => {}
            Some(&Type::Pointer(Some(of_type))) => {
                let name = name.trim_end_matches("->").to_owned();
                found.push(Named {
                    name,
                    address: Address(address).read(),
                    of_type,
                    is_pointee: true,
                });
            }
            Some(Type::Record { fields, .. }) => {
                for field in fields {
                    self.find_pointees(
                        with_field(&name, field.name.as_deref()),
                        address + field.offset,
                        field.of_type,
                        found,
                    );
                }
            }
            Some(Type::Array(element, lengths))
                if lengths.len() == 1
                    && !matches!(self.0.resolved(*element), Some(Type::Plain { .. })) =>
            {
                for index in 0..lengths[0].min(MOST_ELEMENTS) {
                    self.find_pointees(
                        format!("{name}[{index}]"),
                        address + index * self.0.bytes(*element),
                        *element,
                        found,
                    );
                }
            }
            _ => {}
        }
    }

    fn path_from(
        &self,
        place: &Named,
        address: u64,
        arrow: &str,
        block: Option<Range<u64>>,
    ) -> String {
        let (mut name, mut offset, mut of_type) =
            (place.name.clone(), address - place.address, place.of_type);
        let bytes = self.0.bytes(of_type).max(1);
        let is_array = |block: Range<u64>| {
            block.start == place.address
                && block.end - block.start > bytes
                && (block.end - block.start).is_multiple_of(bytes)
        };
        // A trait object has no size.
        if place.is_pointee
            && self.0.bytes(of_type) > 0
            && (offset >= bytes || block.is_some_and(is_array))
        {
            (name, offset) = (format!("{name}[{}]", offset / bytes), offset % bytes);
        } else if place.is_pointee {
            name += if matches!(self.0.resolved(of_type), Some(Type::Plain { .. })) {
                "->"
            } else {
                arrow
            };
        }
        loop {
            match self.0.resolved(of_type) {
                Some(Type::Record { fields, .. }) => {
                    let Some(field) = fields
                        .iter()
                        .find(|it| offset.wrapping_sub(it.offset) < self.0.bytes(it.of_type))
                    else {
                        break;
                    };
                    (name, offset, of_type) = (
                        with_field(&name, field.name.as_deref()),
                        offset - field.offset,
                        field.of_type,
                    );
                }
                Some(Type::Array(element, lengths)) => {
                    for inner in 1..=lengths.len() {
                        let stride = (self.0.bytes(*element)
                            * lengths[inner..].iter().product::<u64>())
                        .max(1);
                        (name, offset) = (
                            format!("{}[{}]", name.trim_end_matches("->"), offset / stride),
                            offset % stride,
                        );
                    }
                    of_type = *element;
                }
                _ => break,
            }
        }
        name.strip_suffix("->").map_or(name.clone(), |pointer| format!("*{pointer}"))
    }
}

fn with_field(name: &str, field: Option<&str>) -> String {
    match field {
        None => name.to_owned(),
        Some(field) if name.ends_with("->") => format!("{name}{field}"),
        Some(field) => format!("{name}.{field}"),
    }
}
