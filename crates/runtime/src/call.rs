//! A call of the running thread's to a hook that makes requests.

use crate::fault::{self, Fault};
use crate::memory::access;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::memory::words::Word;
use crate::world::{World, with_world};
use crate::{hooks, machine, symmetry};
use riffle_check::primitives::{Caller, Tables};
use riffle_check::program::{Object, Op, Place, Request, ThreadId, Variable, Wording};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;

/// So many calls tell places apart, unless the run is told.
const CALLS_IN_A_PLACE: usize = 12;
const MOST_CALLS: usize = 128;

/// The calls that lead to an operation.
pub struct Site {
    /// Their return addresses, the innermost first.
    pub stack: Vec<u64>,
    pub role: Option<hooks::atomics::Role>,
}

/// By a hash of the stack, which is the same in every process.
pub type Sites = FxHashMap<u64, Site>;

impl World {
    /// Where the running thread has called out of the guest.
    #[inline]
    pub fn site(&mut self) -> u64 {
        let depth = if self.narration.is_some() { MOST_CALLS } else { CALLS_IN_A_PLACE };
        let context = &self.threads[self.running].context;
        let stack =
            |depth| self.image.unwinder.frames(self.running, context).take(depth).map(|it| it.code);
        let mut hasher = FxHasher::with_seed(depth);
        stack(depth).for_each(|address| hasher.write_u64(address));
        // The engine adds two bits of its own.
        let place = hasher.finish() >> 2;
        self.sites
            .entry(place)
            .or_insert_with(|| Site { stack: stack(MOST_CALLS).collect(), role: None });
        if self.narration.is_some() {
            self.name_thread_after(place);
        }
        place
    }
}

#[derive(Clone, Copy)]
pub struct Call {
    pub place: u64,
}

impl Call {
    #[inline]
    pub fn new() -> Self {
        access::finish();
        let (place, broken) = with_world(|world| {
            let me = world.running;
            let thread = &mut world.threads[me];
            let broken = thread
                .loans
                .broken(me, || world.image.unwinder.frames(me, &thread.context), &world.clock)
                .filter(|_| !thread.keeps_its_stack);
            (
                world.site(),
                broken.map(|it| Fault::DeadFrame {
                    owner: me,
                    address: it.address,
                    access: it.access,
                }),
            )
        });
        if let Some(fault) = broken {
            fault::fail(fault);
        }
        Self { place }
    }

    /// The atomic at an address.
    #[inline]
    pub fn variable(self, address: Address, bytes: u64) -> Variable {
        with_world(|world| {
            let variable = world.words.variable(address, bytes);
            world.name_object(variable.object);
            variable
        })
    }

    /// The primitive at an address, whose state is not kept there. This counts as a use of it.
    pub fn object(self, address: Address) -> Object {
        access::touch(address, 1, Kind::AtomicWrite);
        self.object_unchecked(address)
    }

    pub fn object_unchecked(self, address: Address) -> Object {
        with_world(|world| {
            let object = world.words.object(address);
            world.name_object(object);
            object
        })
    }

    #[inline(never)]
    fn prepare_for(self, op: Op, is_event: bool) {
        if !matches!(op, Op::Here | Op::IsAfter(_) | Op::Follow(_)) {
            hooks::counts::note_own_thread();
            symmetry::let_the_next_start(self);
        }
        if is_event && with_world(|world| world.has_symmetry) {
            symmetry::before(self, op);
        }
    }

    /// Makes the request just as it is.
    #[inline(always)]
    pub fn suspend(self, op: Op, wording: &'static Wording) -> u64 {
        with_world(|world| {
            let follows_hint = std::mem::take(&mut world.thread().has_hinted);
            world.request = Request { op, place: Place::Code(self.place), wording, follows_hint };
        });
        // SAFETY: a `Call` is made only by a hook, and the world is not borrowed here.
        unsafe { machine::suspend() };
        with_world(|world| world.answer)
    }
}

impl Caller for Call {
    #[inline(always)]
    fn request(self, op: Op, wording: &'static Wording) -> u64 {
        let is_event = op.is_always_an_event() || matches!(op, Op::Deviate(_));
        let has_more_to_do = with_world(|world| {
            if is_event {
                world.thread().accesses = 0;
            }
            world.on_behalf.is_some() || world.twins.need_attention()
        });
        if has_more_to_do {
            self.prepare_for(op, is_event);
        }
        self.suspend(op, wording)
    }

    fn hint(self) {
        with_world(|world| world.thread().has_hinted = true);
    }

    fn thread(self) -> ThreadId {
        with_world(|world| world.running)
    }

    fn new_object(self) -> Object {
        with_world(|world| world.words.add(Word::default()))
    }

    #[inline]
    fn with_tables<T>(self, code: impl FnOnce(&mut Tables) -> T) -> T {
        with_world(|world| code(&mut world.tables))
    }
}
