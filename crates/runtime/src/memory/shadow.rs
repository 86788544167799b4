//! Finds data races, by happens-before.
//!
//! Each word of the guest's memory has a list of its accesses. One is dropped only when a later one
//! would race with all that it would, so none is missed.

use super::layout::{BASE, PAGE, REGION_BITS};
use riffle_check::program::ThreadId;

const WORDS_IN_A_PAGE: usize = PAGE as usize / 8;
const NONE: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// Lock-free Rust races on purpose with these, and throws a torn value away.
    VolatileRead,
}

impl Kind {
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self, Kind::Write | Kind::AtomicWrite)
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        matches!(self, Kind::Read | Kind::Write)
    }

    const fn bit(self) -> u8 {
        1 << self as u8
    }

    fn as_plain(self) -> Self {
        match self {
            Kind::AtomicRead => Kind::Read,
            Kind::AtomicWrite => Kind::Write,
            other => other,
        }
    }
}

/// What an access of one kind is to earlier ones. Each is a set of kinds.
#[derive(Clone, Copy)]
struct Rules {
    conflicting: u8,
    /// It conflicts with all that these do.
    covered: u8,
    /// These conflict with all that it does.
    covering: u8,
}

const READ: u8 = Kind::Read.bit();
const WRITE: u8 = Kind::Write.bit();
const ATOMIC_READ: u8 = Kind::AtomicRead.bit();
const ATOMIC_WRITE: u8 = Kind::AtomicWrite.bit();
const VOLATILE_READ: u8 = Kind::VolatileRead.bit();
const NOT_PLAIN: u8 = ATOMIC_READ | ATOMIC_WRITE | VOLATILE_READ;

/// In the order of [`Kind`].
const RULES: [Rules; 5] = [
    Rules {
        conflicting: WRITE | ATOMIC_WRITE,
        covered: READ | ATOMIC_READ,
        covering: READ | WRITE,
    },
    Rules { conflicting: !VOLATILE_READ, covered: !0, covering: WRITE },
    Rules { conflicting: WRITE, covered: ATOMIC_READ, covering: !VOLATILE_READ },
    Rules {
        conflicting: READ | WRITE,
        covered: ATOMIC_READ | ATOMIC_WRITE,
        covering: WRITE | ATOMIC_WRITE,
    },
    Rules { conflicting: 0, covered: VOLATILE_READ, covering: WRITE | VOLATILE_READ },
];

#[derive(Clone, Copy)]
pub struct Access {
    pub thread: u16,
    pub kind: Kind,
    /// How many events its thread had made before it.
    pub epoch: u32,
    /// The offset of its return address in the image, or in a run that is told the index of its record.
    pub place: u32,
}

impl Access {
    #[inline]
    pub fn happens_before(&self, thread: ThreadId, clock: &[u32]) -> bool {
        usize::from(self.thread) == thread
            || clock.get(usize::from(self.thread)).is_some_and(|&it| it > self.epoch)
    }
}

#[derive(Clone, Copy)]
struct Entry {
    access: Access,
    /// A bit for each byte of the word.
    bytes: u8,
    next: u32,
}

pub enum Obstacle {
    /// The caller must [`make_room`](Shadow::make_room) at this address, and try again.
    NoRoom(u64),
    Conflict(u64, Access),
}

pub struct Shadow {
    /// False once races are passed over, whose accesses count as atomic whatever their size.
    pub minds_sizes: bool,
    /// For each region, the page that shadows each of its own.
    tables: Vec<Vec<u32>>,
    /// The first entry of each word. Page 0 is not used.
    pages: Vec<[u32; WORDS_IN_A_PAGE]>,
    /// The addresses of the pages after that.
    used: Vec<u64>,
    /// Entry 0 is not used.
    entries: Vec<Entry>,
    spare: u32,
}

fn indices(address: u64) -> (usize, usize) {
    (((address - BASE) >> REGION_BITS) as usize, address as u32 as usize / PAGE as usize)
}

/// A bit for each of these bytes in their word.
#[inline]
fn mask(address: u64, bytes: u64) -> u8 {
    (((1_u16 << bytes) - 1) << (address % 8)) as u8
}

impl Shadow {
    pub fn new() -> Self {
        let unused = Entry {
            access: Access { thread: 0, kind: Kind::Read, epoch: 0, place: 0 },
            bytes: 0,
            next: NONE,
        };
        Self {
            minds_sizes: true,
            tables: Vec::new(),
            pages: vec![[NONE; WORDS_IN_A_PAGE]],
            used: Vec::new(),
            entries: vec![unused],
            spare: NONE,
        }
    }

    pub fn clear(&mut self) {
        for (region, page) in self.used.drain(..).map(indices) {
            self.tables[region][page] = NONE;
        }
        self.pages.truncate(1);
        self.entries.truncate(1);
        self.spare = NONE;
    }

    #[inline]
    fn page(&self, address: u64) -> Option<usize> {
        let (region, page) = indices(address);
        Some(*self.tables.get(region)?.get(page)? as usize).filter(|&it| it != NONE as usize)
    }

    pub fn make_room(&mut self, address: u64) {
        self.entries.reserve(1);
        if self.page(address).is_none() {
            let (region, page) = indices(address);
            self.tables.resize_with(self.tables.len().max(region + 1), Vec::new);
            let table = &mut self.tables[region];
            table.resize(table.len().max(page + 1), NONE);
            table[page] = self.pages.len() as u32;
            self.pages.push([NONE; WORDS_IN_A_PAGE]);
            self.used.push(address);
        }
    }

    /// Records an access if the last one to its word was the same thread's, and like it. That has been
    /// checked against all others, so this needs no check. False if it needs [`add`](Self::add).
    ///
    /// `stays_ordered` says that what was ordered before that access is so after later events too.
    #[inline(always)]
    pub fn renew(&mut self, address: u64, bytes: u64, new: Access, stays_ordered: bool) -> bool {
        let Some(page) = self.page(address).filter(|_| bytes <= 8 - address % 8) else {
            return false;
        };
        let head = self.pages[page][(address % PAGE / 8) as usize];
        // The entry for none has no bytes.
        let Entry { access: old, bytes: old_bytes, .. } = &mut self.entries[head as usize];
        if (old.thread, *old_bytes) != (new.thread, mask(address, bytes)) {
            return false;
        }
        if old.epoch == new.epoch {
            return old.kind == new.kind || old.kind == Kind::Write && new.kind == Kind::Read;
        }
        let is_renewed = stays_ordered && old.kind == new.kind && old.epoch < new.epoch;
        if is_renewed {
            *old = new;
        }
        is_renewed
    }

    /// Checks an access and records it. It never allocates. An earlier access that conflicts with it is
    /// an obstacle if it `is_unordered`.
    #[inline]
    pub fn add(
        &mut self,
        range: std::ops::Range<u64>,
        new: Access,
        clock: &[u32],
        is_unordered: impl Fn(&Access) -> bool,
    ) -> Result<(), Obstacle> {
        let Rules { conflicting, covered, covering } = RULES[new.kind as usize];
        // Atomics of different sizes are as plain accesses to each other.
        let sized = if self.minds_sizes && !new.kind.is_plain() { NOT_PLAIN } else { 0 };
        let mut address = range.start;
        while address < range.end {
            let page = self.page(address).ok_or(Obstacle::NoRoom(address))?;
            let length = (8 - address % 8).min(range.end - address);
            let bytes = mask(address, length);
            let head = &mut self.pages[page][(address % PAGE / 8) as usize];
            let (mut index, mut before, mut is_known) = (*head, NONE, false);
            while index != NONE {
                let Entry { access: old, bytes: old_bytes, next } = self.entries[index as usize];
                let kind = old.kind.bit();
                let is_mixed = (old_bytes != bytes) & (kind & sized != 0);
                let conflicting = match is_mixed {
                    true => RULES[new.kind.as_plain() as usize].conflicting,
                    false => conflicting,
                };
                // These are hard to predict, so they are combined without branches.
                let conflicts = (old_bytes & bytes != 0) & (kind & conflicting != 0);
                if conflicts && is_unordered(&old) {
                    let first_byte = address & !7 | u64::from((old_bytes & bytes).trailing_zeros());
                    return Err(Obstacle::Conflict(first_byte, old));
                }
                let is_same = !is_mixed
                    & (old.thread == new.thread)
                    & (old.epoch == new.epoch)
                    & (kind & covering != 0)
                    & (bytes & !old_bytes == 0);
                is_known |= is_same;
                let is_covered =
                    !is_same & !is_mixed & (old_bytes & !bytes == 0) & (kind & covered != 0);
                if is_covered && old.happens_before(new.thread.into(), clock) {
                    *(if before == NONE {
                        &mut *head
                    } else {
                        &mut self.entries[before as usize].next
                    }) = next;
                    self.entries[index as usize].next = std::mem::replace(&mut self.spare, index);
                } else {
                    before = index;
                }
                index = next;
            }
            let entry = Entry { access: new, bytes, next: *head };
            if is_known {
            } else if self.spare != NONE {
                *head = self.spare;
                self.spare = std::mem::replace(&mut self.entries[*head as usize], entry).next;
            } else if self.entries.len() < self.entries.capacity() {
                *head = self.entries.len() as u32;
                self.entries.push(entry);
            } else {
                return Err(Obstacle::NoRoom(address));
            }
            address += length;
        }
        Ok(())
    }

    /// An access to any word of `range` that `is_wanted`, with its word.
    pub fn find(
        &self,
        range: std::ops::Range<u64>,
        is_wanted: impl Fn(&Access) -> bool,
    ) -> Option<(u64, Access)> {
        let pages = (range.start / PAGE..range.end.div_ceil(PAGE))
            .filter_map(|it| Some((it * PAGE, self.page(it * PAGE)?)));
        for (start, page) in pages {
            for address in (start.max(range.start / 8 * 8)..range.end.min(start + PAGE)).step_by(8)
            {
                let mut index = self.pages[page][(address % PAGE / 8) as usize];
                while index != NONE {
                    let Entry { access, next, bytes } = self.entries[index as usize];
                    if is_wanted(&access) {
                        return Some((address + u64::from(bytes.trailing_zeros()), access));
                    }
                    index = next;
                }
            }
        }
        None
    }
}
