//! How much memory the program has, and how much more it may take.

use super::unpoisoned;
use std::sync::{LazyLock, Mutex};
use sysinfo::{
    CGroupLimits, MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System,
};

/// The default limit on a system that does not tell what is free.
const FALLBACK_BYTES: u64 = 4 << 30;
/// The default limit leaves the rest for other programs, and for growth between measurements.
const PERCENT_OF_FREE: u64 = 80;

static SYSTEM: LazyLock<Option<Mutex<System>>> =
    LazyLock::new(|| System::new().ok().map(Mutex::new));

fn measure<T>(read: impl FnOnce(&Process) -> T) -> Option<T> {
    let mut system = unpoisoned(SYSTEM.as_ref()?.lock());
    let own = sysinfo::get_current_pid().ok()?;
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, only_memory);
    system.process(own).map(read)
}

/// The memory that the whole program has now, where the system tells.
pub fn resident_bytes() -> Option<u64> {
    measure(Process::memory)
}

/// The size to which the program may grow if the user sets no limit.
pub fn default_memory_bytes() -> u64 {
    let room = Room {
        resident: resident_bytes().unwrap_or(0),
        free_in_machine: free_in_machine(),
        container: measure(Process::cgroup_limits).flatten(),
        address_space_left: address_space_left(),
    };
    room.default_limit()
}

/// What `ulimit -v` still allows, if it is set.
pub fn address_space_left() -> Option<u64> {
    let limit = address_space_limit()?;
    Some(limit.saturating_sub(measure(Process::virtual_memory)?))
}

#[cfg(target_os = "linux")]
fn address_space_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a value of the type that the call fills in.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as _)
}

#[cfg(not(target_os = "linux"))]
fn address_space_limit() -> Option<u64> {
    None
}

fn free_in_machine() -> Option<u64> {
    let mut system = unpoisoned(SYSTEM.as_ref()?.lock());
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    (system.total_memory() > 0).then(|| system.available_memory())
}

/// What the system tells, in bytes.
struct Room {
    resident: u64,
    free_in_machine: Option<u64>,
    container: Option<CGroupLimits>,
    address_space_left: Option<u64>,
}

impl Room {
    fn default_limit(&self) -> u64 {
        // A container's own `free_memory` counts cached files as used, and a build fills it with
        // those. The kernel drops them on demand, so only what programs hold is taken off.
        let in_container = self.container.as_ref().map(|it| it.total_memory.saturating_sub(it.rss));
        // Lists double as they grow, so up to half of the address space is never touched.
        let in_address_space = self.address_space_left.map(|left| left / 2);
        match [self.free_in_machine, in_container, in_address_space].into_iter().flatten().min() {
            Some(free) => self.resident + free / 100 * PERCENT_OF_FREE,
            None => FALLBACK_BYTES,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_limit_is_a_share_of_what_is_free_and_not_of_what_exists() {
        let machine = Room {
            resident: 50,
            free_in_machine: Some(10_000),
            container: None,
            address_space_left: None,
        };
        assert_eq!(machine.default_limit(), 8_050);

        // Others hold three quarters of the container, and cached files fill the rest.
        let busy = CGroupLimits { total_memory: 4_000, free_memory: 0, free_swap: 0, rss: 3_000 };
        let contained = Room { container: Some(busy), ..machine };
        assert_eq!(contained.default_limit(), 850);
        assert_eq!(Room { address_space_left: Some(1_000), ..contained }.default_limit(), 450);
    }

    #[test]
    fn memory_that_is_touched_is_measured() {
        const BYTES: usize = 32 << 20;
        let _held = std::hint::black_box(vec![1_u8; BYTES]);
        assert!(resident_bytes().unwrap() > BYTES as u64);
    }
}
