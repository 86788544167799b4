//! Names a primitive without its address, which changes when it moves.
//!
//! A `const fn new` cannot register anything, so a primitive gets its name at its first use.

use super::Object;
use riffle_base::Site;
use riffle_base::phrase::{Phrase, phrase};
use rustc_hash::FxHashMap;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// A name is the serial number of an execution, and then this many bits for the object.
const OBJECT_BITS: u32 = 24;
const UNNAMED: u64 = 0;
/// Marks the name of what a real thread has changed. The rest is the next block of serials then.
const STRAY: u64 = 1 << 63;
/// Workers take serial numbers in blocks, so that they seldom touch the shared counter.
const SERIALS_IN_A_BLOCK: u64 = 256;

static NEXT_BLOCK: AtomicU64 = AtomicU64::new(1);
static RUNNING_CHECKS: AtomicUsize = AtomicUsize::new(0);
/// The latest executions whose objects a real thread has used, each in the place that its serial gives.
static VISITED: [AtomicU64; 61] = [const { AtomicU64::new(0) }; 61];

pub(super) const REAL_THREAD: &str = "a primitive is also used by a real thread, which a check \
    cannot see; take `spawn` and `scope` from riffle::std::thread";

#[inline]
fn visit_mark(serial: u64) -> &'static AtomicU64 {
    &VISITED[(serial % VISITED.len() as u64) as usize]
}

/// While one lives, primitives remember being changed outside a check.
pub(super) struct RunningCheck(());

impl RunningCheck {
    pub fn begin() -> Self {
        RUNNING_CHECKS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for RunningCheck {
    fn drop(&mut self) {
        RUNNING_CHECKS.fetch_sub(1, Relaxed);
    }
}

/// What a story calls an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Atomic,
    Mutex,
    Condvar,
    Cell,
    Arc,
    /// A name from Rust, such as `RwLock`, which is the same in every language.
    Named(&'static &'static str),
}

impl Kind {
    pub(super) fn numbered(self, number: usize) -> Phrase {
        match self {
            Kind::Atomic => phrase!("atomic {number}", number),
            Kind::Mutex => phrase!("mutex {number}", number),
            Kind::Condvar => phrase!("condvar {number}", number),
            Kind::Cell => phrase!("cell {number}", number),
            Kind::Arc => format!("Arc {number}").into(),
            Kind::Named(name) => format!("{name} {number}").into(),
        }
    }
}

/// The part of a primitive by which the engine knows it.
#[derive(Debug)]
pub(crate) struct Identity {
    name: AtomicU64,
    kind: Kind,
    made_at: Site,
}

impl Identity {
    #[track_caller]
    pub const fn new(kind: Kind) -> Self {
        Self { name: AtomicU64::new(UNNAMED), kind, made_at: Location::caller() }
    }

    /// Says that a real thread uses the primitive. The execution that has named it is refused, if
    /// it is still running.
    #[inline]
    pub fn note_use_outside(&self) {
        if RUNNING_CHECKS.load(Relaxed) > 0 && self.has_been_checked() {
            let serial = self.name.load(Relaxed) >> OBJECT_BITS;
            visit_mark(serial).store(serial, Relaxed);
        }
    }

    /// Says that a real thread changes the primitive, or locks it. A check that is running is then
    /// refused also if it comes to the primitive later.
    #[inline]
    pub fn note_change_outside(&self) {
        if RUNNING_CHECKS.load(Relaxed) > 0 {
            self.note_use_outside();
            self.name.store(STRAY | NEXT_BLOCK.load(Relaxed), Relaxed);
        }
    }

    /// The same for all that are made at one place, in every process.
    pub fn class(&self) -> u64 {
        u64::from(self.made_at.line()) << 12 | u64::from(self.made_at.column())
    }

    /// Whether any check has used it.
    pub fn has_been_checked(&self) -> bool {
        let name = self.name.load(Relaxed);
        name != UNNAMED && name & STRAY == 0
    }

    /// Makes this a new object, with no history. For `get_mut`, whose writes nobody sees.
    pub fn renew(&mut self) {
        *self.name.get_mut() = UNNAMED;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Description {
    pub kind: Kind,
    pub made_at: Site,
    /// Where it was at its first use.
    pub address: u64,
    /// Another execution used it first, so it is a static or was made outside the check.
    pub is_carried_over: bool,
}

/// The objects of one execution.
#[derive(Default)]
pub(super) struct Objects {
    serial: u64,
    /// The block of serials that the first execution had.
    first_block: Option<u64>,
    pub descriptions: Vec<Description>,
    carried_over: FxHashMap<u64, Object>,
}

impl Objects {
    pub fn begin_execution(&mut self) {
        self.serial += 1;
        if self.serial == 1 || self.serial.is_multiple_of(SERIALS_IN_A_BLOCK) {
            self.serial = NEXT_BLOCK.fetch_add(1, Relaxed) * SERIALS_IN_A_BLOCK;
            self.first_block.get_or_insert(self.serial / SERIALS_IN_A_BLOCK);
        }
        self.descriptions.clear();
        self.carried_over.clear();
    }

    /// No other execution has this number.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// The object, if this execution has given it its name.
    #[inline]
    pub fn own_object(&self, identity: &Identity) -> Option<Object> {
        let name = identity.name.load(Relaxed);
        (name >> OBJECT_BITS == self.serial).then_some((name % (1 << OBJECT_BITS)) as Object)
    }

    /// Whether `object` may have been made in this execution, and is the first that is used at its
    /// address. After another, the memory has been freed, and old pointers to it mean nothing.
    pub fn is_first_at_its_address(&self, object: Object) -> bool {
        let Description { address, is_carried_over, .. } = self.descriptions[object];
        !is_carried_over && self.descriptions[..object].iter().all(|it| it.address != address)
    }

    /// Whether a real thread has changed the primitive since this check began.
    pub fn is_stray(&self, identity: &Identity) -> bool {
        let name = identity.name.load(Relaxed);
        name & STRAY != 0 && self.first_block.is_some_and(|first| name & !STRAY > first)
    }

    /// Whether a real thread has used an object of this execution.
    #[inline]
    pub fn has_met_a_real_thread(&self) -> bool {
        visit_mark(self.serial).load(Relaxed) == self.serial
    }

    /// An object that is no primitive by itself.
    pub fn add_part(&mut self, made_at: Site) -> Object {
        self.descriptions.push(Description {
            kind: Kind::Named(&"Thread"),
            made_at,
            address: 0,
            is_carried_over: false,
        });
        self.descriptions.len() - 1
    }

    /// For an identity that is not yet this execution's own.
    pub fn look_up(&mut self, identity: &Identity) -> Object {
        let next = self.descriptions.len();
        assert!(next < 1 << OBJECT_BITS, "one execution uses too many primitives");
        let own_name = self.serial << OBJECT_BITS | next as u64;
        // Several workers may meet a static at once, and only one may take it for its own.
        let is_free = |name: u64| name == UNNAMED || name & STRAY != 0;
        let naming =
            identity.name.try_update(Relaxed, Relaxed, |it| is_free(it).then_some(own_name));
        let object = match naming {
            Ok(_) => next,
            Err(name) => *self.carried_over.entry(name).or_insert(next),
        };
        if object == next {
            let Identity { kind, made_at, .. } = *identity;
            let address = std::ptr::from_ref(identity).addr() as u64;
            let is_carried_over = naming.is_err();
            self.descriptions.push(Description { kind, made_at, address, is_carried_over });
        }
        object
    }
}
