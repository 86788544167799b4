//! The counts of std's own `Arc`, in the form that commutes, and those of compiled libstdc++. The real
//! memory has their values.

use crate::call::Call;
use crate::memory::access::touch;
use crate::memory::layout::{Address, Area, area_of};
use crate::memory::shadow::Kind;
use crate::world::{World, with_world};
use riffle_check::primitives::counts::Count;
use riffle_check::primitives::{Caller, Part};
use riffle_check::program::{Detail, Op, Wording};
use std::sync::atomic::Ordering::AcqRel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Look,
    Change,
    LookAndChange,
    Release,
}

/// The running thread is dropping a value on behalf of several.
pub struct OnBehalf {
    /// The block of the `Arc`, whose end is the end of that.
    block: u64,
    wanted: Detail,
    /// The frames of the destructor lie below this.
    stack_pointer: u64,
    /// Where it has used the heap. All of that must go with the value.
    used: Vec<u64>,
}

/// Makes the operation `in_place`, unless the count must be an atomic like any other.
pub fn commuting(
    call: Call,
    address: Address,
    usage: Use,
    in_place: impl FnOnce() -> (u64, bool),
) -> Option<(u64, bool)> {
    let (block, is_new) =
        with_world(|world| (world.block_at(address.0), !world.words.has_object(address)));
    // Values of one size are likely to be of one type. An empty `Arc<[T]>` may be a static.
    let (start, bytes) = block.map_or((address.0, 0), |it| (it.start, it.bytes));
    let is_weak_count = address.0 != start;
    let count = Count {
        object: call.object_unchecked(address),
        class: bytes << 1 | u64::from(is_weak_count),
    };
    let has_commuted = !count.is_an_atomic(call);
    with_world(|world| world.thread().life.has_commuted = has_commuted);
    if !has_commuted {
        return None;
    }
    super::note_change();
    touch(address, 8, Kind::AtomicWrite);
    // No `Weak` has been in use since the first spawn, so this is only the end of the value.
    if usage == Use::Release && is_weak_count && is_new && address.read::<u64>() == 1 {
        return Some(in_place());
    }
    if matches!(usage, Use::Look | Use::LookAndChange) {
        count.look(call);
    }
    match usage {
        Use::Look => {}
        Use::Change | Use::LookAndChange => count.change(call),
        Use::Release => count.release(call),
    }
    let result = in_place();
    if usage == Use::Release
        && result.0 == 1
        && let Some(wanted) = count.destroy(call)
    {
        with_world(|world| {
            // The operation is in `atomic_sub`, which `fetch_sub` has called for the drop.
            let mut frames =
                world.image.unwinder.frames(world.running, &world.threads[world.running].context);
            let stack_pointer = frames.nth(2).map_or(0, |it| it.pointer);
            world.on_behalf =
                Some(OnBehalf { block: start, wanted, stack_pointer, used: Vec::new() });
            world.needs_care = true;
        });
    }
    Some(result)
}

/// Says that what the code does next depends on which thread runs it.
#[inline]
pub extern "C" fn note_own_thread() {
    if let Some(OnBehalf { wanted, .. }) = with_world(|world| world.on_behalf.take()) {
        Call::new().suspend(Op::Want(wanted), Wording::SILENT);
    }
}

/// Whether an access to memory that outlasts the value is a race depends on which thread makes it.
#[inline]
pub fn note_access(address: Address, kind: Kind) {
    let outlasts_it = with_world(|world| {
        let Some(OnBehalf { block, stack_pointer, used, .. }) =
            world.on_behalf.as_mut().filter(|_| kind.is_plain())
        else {
            return false;
        };
        // The drop reads the `Arc` itself again, wherever that lies: a pointer, and perhaps a length or a table.
        let is_the_arc =
            || [0, 8].iter().any(|it| Address((address.0 & !7) - it).read::<u64>() == *block);
        match area_of(address.0) {
            Area::Stack(_) | Area::Heap(_) if kind == Kind::Read && is_the_arc() => false,
            Area::Outside => false,
            Area::Image => address.0 >= world.image.constant_until,
            Area::Stack(owner) => owner != world.running || address.0 >= *stack_pointer,
            Area::ThreadLocals(_) => true,
            Area::Heap(_) => {
                used.push(address.0);
                false
            }
        }
    });
    if outlasts_it {
        note_own_thread();
    }
}

pub fn note_freed(block: u64) {
    let is_all_gone = with_world(|world| {
        let used = &world.on_behalf.as_ref().filter(|it| it.block == block)?.used;
        Some(used.iter().all(|&it| world.block_at(it).is_none_or(|it| it.freed.is_some())))
    });
    match is_all_gone {
        None => {}
        Some(false) => note_own_thread(),
        Some(true) => {
            with_world(|world| world.on_behalf = None);
            Call::new().ask(Op::Follow(None));
        }
    }
}

/// The instruction itself follows at once, so a word that stands for the count gives it its place and
/// its ordering.
pub fn order_a_compiled_release(count: u64) {
    super::note_change();
    if !with_world(World::may_act_alone) {
        let call = Call::new();
        call.add(call.part(None, Part::Own(count)), 1, AcqRel, Wording::SILENT);
    }
}
