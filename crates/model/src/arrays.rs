//! Large arrays that are read at random.

use memmap2::MmapMut;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Asks the processor to fetch `items[index]` into its cache.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and is allowed at any address, and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(items.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, index);
}

/// Zeroed numbers. Large arrays ask for huge pages, since they are read at random.
pub(crate) enum Zeroed {
    Small(Vec<u32>),
    Large(MmapMut),
}

impl Zeroed {
    pub fn new(count: usize) -> Self {
        let bytes = count * size_of::<u32>();
        let map = (bytes >= HUGE_PAGE_BYTES).then(|| MmapMut::map_anon(bytes).ok()).flatten();
        #[cfg(target_os = "linux")]
        let map = map.inspect(|map| drop(map.advise(memmap2::Advice::HugePage)));
        map.map_or_else(|| Zeroed::Small(vec![0; count]), Zeroed::Large)
    }

    #[inline(always)]
    pub fn get(&self) -> &[u32] {
        match self {
            Zeroed::Small(numbers) => numbers,
            Zeroed::Large(map) => bytemuck::cast_slice(map),
        }
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut [u32] {
        match self {
            Zeroed::Small(numbers) => numbers,
            Zeroed::Large(map) => bytemuck::cast_slice_mut(map),
        }
    }
}
