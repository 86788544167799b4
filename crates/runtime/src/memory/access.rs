//! Checks each access of the guest's to its memory.
//!
//! Plain accesses are not events, since without a race each has only one value to read. Those that are
//! known to race, or are volatile in Rust, are made events so that a check can go on past them.

use super::layout::{Address, Area, area_of};
use super::shadow::{Access, Kind, Obstacle};
use super::stacks;
use crate::call::Call;
use crate::fault::{self, Fault};
use crate::hooks::atomics::wordings;
use crate::hooks::{cancel, counts};
use crate::image::{IMAGE_BASE, Language};
use crate::world::{World, with_world};
use crate::{rewait, spin, symmetry};
use riffle_check::primitives::{Caller, Topic};
use riffle_check::program::{Detail, Object, Op, Read, Variable};
use std::sync::atomic::Ordering::{self, Relaxed, SeqCst};

/// A thread that has made so many accesses without an event may be waiting on plain memory.
const ACCESSES_BEFORE_A_LOOK: u32 = 1 << 12;
const ACCESSES_IN_A_LOOK: u32 = 256;

// The shape of an access is its size, and these.
pub const WRITES: u64 = 1 << 8;
pub const VOLATILE: u64 = 1 << 9;
/// It is made so many times as `rcx` says, at rising addresses.
pub const REPEATED: u64 = 1 << 10;

/// The accesses at this offset in the image are events.
pub fn racy(place: u32) -> Detail {
    Topic::Own.of(1 << 32 | u64::from(place))
}

pub fn racy_places(details: &[Detail]) -> impl Iterator<Item = u32> {
    Topic::Own.subjects(details).filter(|it| it >> 32 == 1).map(|it| it as u32)
}

/// An access that is an event. The guest makes it only after its hook has returned.
#[derive(Clone, Copy)]
pub enum Unfinished {
    Read(Object),
    Write(Call, Variable, Ordering),
}

fn plain_kind(shape: u64) -> Kind {
    if shape & WRITES == 0 { Kind::Read } else { Kind::Write }
}

/// False if it needs [`slowly`]. It runs under the guest's thread pointer, so it must not allocate.
pub extern "C" fn quickly(address: Address, shape: u64, code: u64) -> bool {
    with_world(|world| {
        let thread = world.thread();
        thread.accesses = thread.accesses.wrapping_add(1);
        let is_looked_at = thread.accesses >= ACCESSES_BEFORE_A_LOOK
            && thread.accesses % ACCESSES_BEFORE_A_LOOK < ACCESSES_IN_A_LOOK;
        let needs_care = world.needs_care || is_looked_at || shape & VOLATILE != 0;
        !needs_care
            && world.try_access(
                address.0,
                shape as u8 as u64,
                world.access(plain_kind(shape), code),
            )
    })
}

/// Like [`quickly`], for both sides of a copy.
pub extern "C" fn may_copy(to: Address, from: Address, bytes: u64, code: u64) -> bool {
    with_world(|world| {
        !world.needs_care
            && world.try_access(from.0, bytes, world.access(Kind::Read, code))
            && world.try_access(to.0, bytes, world.access(Kind::Write, code))
    })
}

pub extern "C" fn slowly(address: Address, shape: u64) {
    finish();
    let (bytes, kind) = (shape as u8 as u64, plain_kind(shape));
    let (code, is_racy, is_shared, accesses) = with_world(|world| {
        let code = world.return_address();
        (code, world.is_racy(code), world.started > 1, world.thread().accesses)
    });
    let is_volatile = shape & VOLATILE != 0;
    if (is_racy || is_volatile && is_shared) && bytes <= 8 && area_of(address.0) != Area::Outside {
        return as_an_event(address, bytes, kind.writes(), is_volatile);
    }
    if accesses >= ACCESSES_BEFORE_A_LOOK
        && kind == Kind::Read
        && spin::repeats(code, address) == Some(0)
    {
        Call::new().need(racy(code.wrapping_sub(IMAGE_BASE) as u32));
    }
    if kind == Kind::Read {
        rewait::note_read(address);
    }
    touch(address, bytes, if is_volatile { unchecked_kind(kind.writes(), true) } else { kind });
}

/// For a move that [we have instrumented](crate::machine::enter_move) ourselves.
pub extern "C" fn moved(address: Address, shape: u64, count: u64) {
    // It may be part of an access that is an event, or find the address for that.
    let is_in_an_event = with_world(|world| {
        let word = match world.unfinished {
            None => return false,
            Some(Unfinished::Read(object)) => world.words.all[object],
            Some(Unfinished::Write(_, variable, _)) => world.words.all[variable.object],
        };
        word.address.0 / 8 == address.0 / 8 || area_of(address.0) == Area::Stack(world.running)
    });
    if shape & REPEATED != 0 {
        touch(address, count.saturating_mul(shape as u8 as u64), plain_kind(shape));
    } else if !is_in_an_event {
        slowly(address, shape);
    }
}

fn unchecked_kind(writes: bool, is_volatile: bool) -> Kind {
    match (writes, is_volatile) {
        (true, _) => Kind::AtomicWrite,
        (false, true) => Kind::VolatileRead,
        (false, false) => Kind::AtomicRead,
    }
}

/// A race is taken for an interleaving, since a story with a stale value would blame the wrong thing.
fn as_an_event(address: Address, bytes: u64, writes: bool, is_volatile: bool) {
    let (call, order) = (Call::new(), if is_volatile { Relaxed } else { SeqCst });
    if !writes {
        spin::wait_if_idle(call, address);
        if cancel::acts_if_asynchronous(call) {
            return;
        }
    }
    let variable = call.variable(address, bytes);
    touch(address, bytes, unchecked_kind(writes, is_volatile));
    let unfinished = if writes {
        Unfinished::Write(call, variable, order)
    } else {
        let value = call.request(Op::Read(variable, Read::load(order)), wordings(bytes).plain);
        // A local may be gone by the next hook, so nothing is put back that need not be.
        if value == address.read_number(bytes) {
            return;
        }
        address.write_number(bytes, value);
        Unfinished::Read(variable.object)
    };
    with_world(|world| (world.unfinished, world.needs_care) = (Some(unfinished), true));
}

/// Completes the thread's last access, if that is an event.
#[inline(always)]
pub fn finish() {
    if with_world(|world| world.unfinished.is_some()) {
        finish_event();
    }
}

#[cold]
fn finish_event() {
    match with_world(|world| world.unfinished.take()) {
        None => {}
        Some(Unfinished::Read(object)) => with_world(|world| world.words.restore(object)),
        Some(Unfinished::Write(call, variable, order)) => {
            let word = with_world(|world| world.words.all[variable.object]);
            let value = word.address.read_number(word.bytes);
            with_world(|world| world.words.restore(variable.object));
            call.store(variable, value, order, wordings(word.bytes).plain);
        }
    }
}

/// Checks an access that the running thread makes now.
pub fn touch(address: Address, bytes: u64, kind: Kind) {
    check(address, bytes, kind, 0);
}

/// Checks the access that the running thread's last event has made.
pub fn touched(address: Address, bytes: u64, kind: Kind) {
    check(address, bytes, kind, 1);
}

fn check(address: Address, bytes: u64, kind: Kind, events_ago: u32) {
    let is_done = bytes == 0
        || with_world(|world| {
            let mut access = world.access(kind, world.return_address());
            access.epoch = access.epoch.saturating_sub(events_ago);
            !world.needs_care && world.try_access(address.0, bytes, access)
        });
    if !is_done {
        check_with_care(address, bytes, kind, events_ago);
    }
}

#[inline(never)]
fn check_with_care(address: Address, bytes: u64, kind: Kind, events_ago: u32) {
    finish();
    let area = area_of(address.0);
    rewait::note_access(address);
    counts::note_access(address, kind);
    if let Area::Stack(owner) = area {
        stacks::share(owner, address);
    }
    let result = with_world(|world| {
        world.needs_care = world.always_needs_care();
        let code = world.return_address();
        let kind = if world.is_racy(code) {
            unchecked_kind(kind.writes(), kind == Kind::VolatileRead)
        } else {
            kind
        };
        let mut access = world.access(kind, code);
        access.epoch = access.epoch.saturating_sub(events_ago);
        if !world.needs_care && world.try_access(address.0, bytes, access) {
            return Ok(false);
        }
        world.record(&mut access);
        world.access_slowly(address.0, bytes, access)
    });
    match result {
        Ok(false) => {}
        Ok(true) => symmetry::give_up(),
        Err(fault) => fault::fail(fault),
    }
}

impl World {
    pub fn always_needs_care(&self) -> bool {
        self.narration.is_some()
            || !self.racy.is_empty()
            || self.on_behalf.is_some()
            || self.rewait.is_watching()
    }

    fn is_racy(&self, code: u64) -> bool {
        self.racy.contains(&(code.wrapping_sub(IMAGE_BASE) as u32))
    }

    #[inline]
    pub fn access(&self, kind: Kind, code: u64) -> Access {
        Access {
            thread: self.running as u16,
            kind,
            epoch: self.events(),
            place: code.wrapping_sub(IMAGE_BASE) as u32,
        }
    }

    /// The allocation at the address, if it does not happen before what the running thread does now.
    #[inline]
    pub fn unseen_making(&self, address: u64) -> Option<Access> {
        let Area::Heap(owner) = area_of(address) else { return None };
        let arena = &self.threads.get(owner).filter(|_| owner != self.running)?.arena;
        arena.unseen_making(address, self.clock.get(owner).copied().unwrap_or(0))
    }

    /// False if there is more to do, or to report.
    #[inline(always)]
    fn try_access(&mut self, address: u64, bytes: u64, access: Access) -> bool {
        let me = self.running;
        match area_of(address) {
            Area::Outside => return true,
            Area::Image if address < self.image.constant_until && access.kind == Kind::Read => {
                return true;
            }
            Area::Stack(owner) if owner == me => {
                if address.saturating_add(bytes) <= self.threads[me].context.shared_from {
                    return true;
                }
            }
            Area::Stack(owner) => {
                let Some(owner) = self.threads.get_mut(owner) else { return true };
                let must_be_noted = access.kind.writes() && owner.spin.has_snapshot();
                if must_be_noted
                    || address < owner.context.shared_from
                    || !owner.loans.renew(address, access)
                {
                    return false;
                }
                self.thread().context.changes += u64::from(access.kind == Kind::Write);
            }
            Area::Heap(owner)
                if self.threads.get(owner).is_some_and(|it| it.arena.is_freed(address)) =>
            {
                return false;
            }
            Area::ThreadLocals(owner)
                if self.threads.get(owner).is_some_and(|it| it.has_ended) && owner != me =>
            {
                return false;
            }
            Area::Heap(_) if self.unseen_making(address).is_some() => return false,
            _ => self.thread().context.changes += u64::from(access.kind == Kind::Write),
        }
        let Self { shadow, clock, twins, started, .. } = self;
        let is_unordered =
            |old: &Access| !old.happens_before(me, clock) || twins.tells_apart(me, old, address);
        *started == 1
            || shadow.renew(address, bytes, access, !twins.exist)
            || shadow
                .add(address..address.saturating_add(bytes), access, clock, is_unordered)
                .is_ok()
    }

    /// True if the access tells twins apart.
    fn access_slowly(&mut self, address: u64, bytes: u64, access: Access) -> Result<bool, Fault> {
        let me = self.running;
        let area = area_of(address);
        match area {
            Area::Outside => return Ok(false),
            Area::Stack(owner) if owner != me && owner < self.threads.len() => {
                let thread = &mut self.threads[owner];
                thread.spin.note_write(address, bytes, access.kind.writes());
                if !thread.keeps_its_stack
                    && (thread.has_ended || address < thread.context.stack_pointer)
                {
                    return Err(Fault::DeadFrame { owner, address, access });
                }
                if !thread.has_ended {
                    thread.loans.add(
                        owner,
                        self.image.unwinder.frames(owner, &thread.context),
                        thread.context.stack_pointer,
                        address,
                        access,
                    );
                }
            }
            Area::Heap(owner)
                if self.threads.get(owner).is_some_and(|it| it.arena.is_freed(address)) =>
            {
                return Err(Fault::UseAfterFree { address, access });
            }
            Area::ThreadLocals(owner)
                if self.threads.get(owner).is_some_and(|it| it.has_ended) && owner != me =>
            {
                return Err(Fault::DeadFrame { owner, address, access });
            }
            _ => {}
        }
        if let Some(first) = self
            .unseen_making(address)
            .filter(|&it| access.kind != Kind::VolatileRead && !self.is_racy(self.code_of(&it)))
        {
            return Err(Fault::Race { address, first, second: access });
        }
        self.thread().context.changes +=
            u64::from(access.kind == Kind::Write && area != Area::Stack(me));
        let mut range = address..address.saturating_add(bytes.min(self.invocation.most_bytes));
        while self.started > 1 {
            let Self { shadow, clock, twins, .. } = self;
            let is_unordered = |old: &Access| {
                !old.happens_before(me, clock) || twins.tells_apart(me, old, address)
            };
            match shadow.add(range.clone(), access, clock, is_unordered) {
                Ok(()) => break,
                Err(Obstacle::NoRoom(address)) => {
                    shadow.make_room(address);
                    range.start = address;
                }
                Err(Obstacle::Conflict(_, first)) if first.happens_before(me, clock) => {
                    return Ok(true);
                }
                Err(Obstacle::Conflict(address, first))
                    if self.is_excused(address, [first, access]) =>
                {
                    range.start = (address | 7) + 1
                }
                Err(Obstacle::Conflict(address, first)) => {
                    return Err(Fault::Race { address, first, second: access });
                }
            }
        }
        Ok(false)
    }

    /// Whether something that we do not see guards the address, or the race is on purpose.
    fn is_excused(&mut self, address: u64, accesses: [Access; 2]) -> bool {
        let image = self.image;
        if image.language == Language::C {
            let is_of_libc = image.symbols.static_at(address).is_some_and(|it| {
                it.mangled.starts_with("state_of_") || it.mangled.contains("__gnu_internal")
            });
            return area_of(address) == Area::Image
                && !is_of_libc
                && !self.names().has_static_at(address);
        }
        // A large volatile read is compiled as a copy.
        let is_volatile = |it: &Access| {
            image
                .symbols
                .function_at(self.code_of(it))
                .is_some_and(|it| it.mangled.contains("13read_volatile"))
        };
        image.symbols.is_static_of_std(address) || accesses.iter().any(is_volatile)
    }
}
