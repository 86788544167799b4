//! The counts of std's own `Arc`, in the form that commutes. The real memory has their values.

use crate::call::Call;
use crate::memory::access::touch;
use crate::memory::layout::Address;
use crate::memory::shadow::Kind;
use crate::world::with_world;
use riffle_check::primitives::Caller;
use riffle_check::primitives::counts::Count;
use riffle_check::program::{Detail, Op, Wording};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Look,
    Change,
    LookAndChange,
    Release,
}

/// The running thread is dropping a value on behalf of several.
#[derive(Clone, Copy)]
pub struct OnBehalf {
    /// The block of the `Arc`, whose end is the end of that.
    block: u64,
    wanted: Detail,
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
            (world.on_behalf, world.needs_care) = (Some(OnBehalf { block: start, wanted }), true)
        });
    }
    Some(result)
}

/// Says that what the code does next depends on which thread runs it.
#[inline]
pub fn note_own_thread() {
    if let Some(OnBehalf { wanted, .. }) = with_world(|world| world.on_behalf.take()) {
        Call::new().suspend(Op::Want(wanted), Wording::SILENT);
    }
}

pub fn note_freed(block: u64) {
    if with_world(|world| world.on_behalf.take_if(|it| it.block == block)).is_some() {
        Call::new().ask(Op::Follow(None));
    }
}
