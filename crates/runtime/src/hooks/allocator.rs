//! `malloc` and its kin. A free is a write to the whole block.

use super::outside::{Use, use_files};
use super::{Table, counts, note_change, set_errno};
use crate::fault::{self, Fault};
use crate::memory::access::{self, touch};
use crate::memory::heap::Block;
use crate::memory::layout::{Address, Area, PAGE, area_of};
use crate::memory::shadow::Kind;
use crate::world::{World, with_world};
use riffle_base::phrase::phrase;

/// No machine has so much, so the call fails as it really would.
const IMPOSSIBLE_BYTES: u64 = 1 << 44;

pub fn table() -> Table {
    hooks! {
        "malloc" => malloc,
        "calloc" => calloc,
        "realloc" => realloc,
        "reallocarray" => reallocate_array,
        "free" | "riffle_rust_dealloc" => free,
        "aligned_alloc" | "memalign" => aligned,
        "posix_memalign" => posix_memalign,
        "malloc_usable_size" => usable_size,
        "riffle_rust_alloc" | "riffle_rust_alloc_zeroed" => allocate,
        "riffle_rust_realloc" => reallocate_in_rust,
        "mmap" | "mmap64" => mmap,
        "munmap" => munmap,
        "madvise" => super::succeed,
    }
}

impl World {
    pub fn block_at(&self, address: u64) -> Option<Block> {
        let Area::Heap(owner) = area_of(address) else { return None };
        self.threads.get(owner)?.arena.block_at(address)
    }

    fn site_if_told(&mut self) -> u64 {
        if self.narration.is_some() { self.site() } else { 0 }
    }
}

pub extern "C" fn allocate(bytes: u64, alignment: u64) -> Address {
    if bytes >= IMPOSSIBLE_BYTES {
        set_errno(libc::ENOMEM);
        return Address(0);
    }
    note_change();
    let (block, most) = with_world(|world| {
        world.allocated_bytes += bytes + alignment;
        let (site, most) = (world.site_if_told(), world.invocation.most_bytes);
        let mut making = world.access(Kind::Write, world.return_address());
        world.record(&mut making);
        let fits = world.allocated_bytes <= most;
        (
            fits.then(|| world.thread().arena.allocate(bytes, alignment, site, making)).flatten(),
            most,
        )
    });
    block.unwrap_or_else(|| {
        fault::refuse(&format!("one run allocates more than {} MiB", most >> 20))
    })
}

pub extern "C" fn malloc(bytes: u64) -> Address {
    allocate(bytes, 16)
}

extern "C" fn calloc(count: u64, bytes: u64) -> Address {
    malloc(count.saturating_mul(bytes))
}

extern "C" fn aligned(alignment: u64, bytes: u64) -> Address {
    allocate(bytes, alignment.next_power_of_two())
}

extern "C" fn posix_memalign(result: Address, alignment: u64, bytes: u64) -> i32 {
    let block = aligned(alignment, bytes);
    result.write(block);
    if block.is_null() { libc::ENOMEM } else { 0 }
}

extern "C" fn usable_size(address: Address) -> u64 {
    with_world(|world| world.block_at(address.0)).map_or(0, |it| it.bytes)
}

extern "C" fn realloc(old: Address, bytes: u64) -> Address {
    reallocate_in_rust(old, 0, 16, bytes)
}

extern "C" fn reallocate_array(old: Address, count: u64, bytes: u64) -> Address {
    realloc(old, count.saturating_mul(bytes))
}

extern "C" fn reallocate_in_rust(
    old: Address,
    _old_bytes: u64,
    alignment: u64,
    bytes: u64,
) -> Address {
    let new = allocate(bytes, alignment);
    if !new.is_null() && !old.is_null() {
        new.copy_from(old, usable_size(old).min(bytes));
        free(old);
    }
    new
}

pub extern "C" fn free(address: Address) {
    // libc has given the guest some of the host's memory, which is simply kept.
    if area_of(address.0) == Area::Outside {
        return;
    }
    access::finish();
    let Some(block) =
        with_world(|world| world.block_at(address.0)).filter(|it| it.start == address.0)
    else {
        fault::fail_by(phrase!("frees memory that it has not got from the allocator"));
    };
    if block.freed.is_some() {
        touch(address, 1, Kind::Write);
    }
    note_change();
    let race = with_world(|world| {
        let (me, site) = (world.running, world.site_if_told());
        let unordered = world.shadow.find(block.range(), |it| !it.happens_before(me, &world.clock));
        let unordered = unordered.or(world.unseen_making(address.0).map(|it| (address.0, it)));
        if let Some((address, first)) = unordered {
            let mut second = world.access(Kind::Write, world.return_address());
            world.record(&mut second);
            return Some(Fault::FreedInUse { address, first, second });
        }
        let Area::Heap(owner) = area_of(address.0) else { unreachable!("it is a block") };
        world.threads[owner].arena.free(block.start, me, site);
        None
    });
    if let Some(race) = race {
        fault::fail(race);
    }
    counts::note_freed(block.start);
}

/// A private mapping of a file need not show later changes, so it is a copy.
extern "C" fn mmap(
    wanted: Address,
    bytes: u64,
    _protection: i32,
    flags: i32,
    descriptor: i32,
    offset: i64,
) -> Address {
    let is_of_a_file = flags & libc::MAP_ANONYMOUS == 0;
    let is_fixed = flags & libc::MAP_FIXED != 0 && !wanted.is_null();
    if is_fixed || is_of_a_file && flags & libc::MAP_SHARED != 0 {
        fault::refuse(
            "it calls mmap for a shared file or a fixed address, which riffle does not model",
        );
    }
    if is_of_a_file {
        use_files(Use::Look);
    }
    let block = allocate(bytes.next_multiple_of(PAGE), PAGE);
    // SAFETY: the block has room for so many bytes.
    let read = || unsafe { libc::pread(descriptor, block.0 as *mut _, bytes as usize, offset) };
    if block.is_null() || is_of_a_file && read() < 0 {
        return Address(libc::MAP_FAILED as u64);
    }
    block
}

extern "C" fn munmap(address: Address, bytes: u64) -> i32 {
    if with_world(|world| world.block_at(address.0))
        .is_some_and(|it| it.range() == (address.0..address.0 + bytes.next_multiple_of(PAGE)))
    {
        free(address);
    }
    0
}
