//! The guest's symbol table.

use crate::image::{Elf, IMAGE_BASE};
use object::{Object, ObjectSymbol, SymbolKind};
use std::ops::Range;

pub struct Symbol {
    pub range: Range<u64>,
    pub mangled: &'static str,
}

impl Symbol {
    pub fn name(&self) -> String {
        // To the demangler, a plain name such as `f` is that of a type.
        if !self.mangled.starts_with('_') {
            return self.mangled.to_owned();
        }
        addr2line::demangle_auto(self.mangled.into(), None).into_owned()
    }

    /// Whether it belongs to C++'s `std`, or to the handling of exceptions below that.
    pub fn is_of_libstdcxx(&self) -> bool {
        const STARTS: [&str; 6] = ["_ZSt", "_ZNSt", "_ZNKSt", "_ZNSs", "_ZNSb", "__cxa_"];
        STARTS.iter().any(|it| self.mangled.starts_with(it)) || self.mangled.contains("__gxx_")
    }

    /// Whether it belongs to a crate that comes with Rust.
    pub fn is_of_a_standard_library(&self) -> bool {
        let name = self.name();
        ["std::", "core::", "alloc::", "test::", "riffle_std::"]
            .iter()
            .any(|it| name.trim_start_matches(['<', '&']).starts_with(it))
    }
}

/// Each list is in the order of addresses.
pub struct Symbols {
    functions: Vec<Symbol>,
    statics: Vec<Symbol>,
    /// The statics of Rust's own std, which guards them by locks that we do not see.
    statics_of_std: Vec<Range<u64>>,
}

fn containing<T>(items: &[T], address: u64, range: impl Fn(&T) -> &Range<u64>) -> Option<&T> {
    items[..items.partition_point(|it| range(it).start <= address)]
        .last()
        .filter(|it| range(it).contains(&address))
}

impl Symbols {
    pub fn of(elf: &'static Elf) -> Self {
        let of_kind = |kind| {
            let defined =
                elf.symbols().filter(|it| it.kind() == kind && it.is_definition() && it.size() > 0);
            let symbol = |it: object::read::elf::ElfSymbol64<'static, 'static, _>| {
                let start = IMAGE_BASE + it.address();
                Some(Symbol { range: start..start + it.size(), mangled: it.name().ok()? })
            };
            let mut symbols: Vec<Symbol> = defined.filter_map(symbol).collect();
            symbols.sort_by_key(|it| it.range.start);
            symbols
        };
        let statics = of_kind(SymbolKind::Data);
        let is_of_std = |it: &&Symbol| {
            !it.mangled.starts_with("_ZSt")
                && it.mangled.contains("3std")
                && it.name().starts_with("std::")
        };
        let statics_of_std = statics.iter().filter(is_of_std).map(|it| it.range.clone()).collect();
        Self { functions: of_kind(SymbolKind::Text), statics, statics_of_std }
    }

    pub fn functions(&self) -> impl Iterator<Item = &Symbol> {
        self.functions.iter()
    }

    pub fn address_of(&self, function: &str) -> Option<u64> {
        self.functions.iter().find(|it| it.mangled == function).map(|it| it.range.start)
    }

    pub fn has_libstdcxx(&self) -> bool {
        self.functions.iter().any(|it| it.mangled.starts_with("_ZNSt"))
    }

    pub fn function_at(&self, address: u64) -> Option<&Symbol> {
        containing(&self.functions, address, |it| &it.range)
    }

    pub fn static_at(&self, address: u64) -> Option<&Symbol> {
        containing(&self.statics, address, |it| &it.range)
    }

    pub fn address_of_static(&self, name: &str) -> Option<u64> {
        self.statics.iter().find(|it| it.mangled == name).map(|it| it.range.start)
    }

    pub fn is_static_of_std(&self, address: u64) -> bool {
        containing(&self.statics_of_std, address, |it| it).is_some()
    }
}
