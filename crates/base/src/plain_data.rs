//! Tells whether a value of any type has changed, if it holds no pointer.

const MOST_BYTES: usize = 64;
/// No system maps memory below this address.
const LOWEST_ADDRESS: usize = 4096;
const WORD: usize = size_of::<usize>();

/// The bytes of a value through which nothing else can be reached.
#[derive(PartialEq, Eq)]
pub struct Snapshot([u8; MOST_BYTES]);

impl Snapshot {
    /// `None` if the value is large, or may hold a pointer. Nothing else may be writing to it.
    pub fn of<T>(value: &T) -> Option<Self> {
        let mut bytes = [0; MOST_BYTES];
        for (offset, byte) in bytes.get_mut(..size_of::<T>())?.iter_mut().enumerate() {
            *byte = byte_at(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset))?;
        }
        let words = bytes.as_chunks::<WORD>().0.iter().take(size_of::<T>() / WORD);
        let is_plain = size_of::<T>() < WORD
            || align_of::<T>() >= WORD
                && words.into_iter().all(|it| usize::from_ne_bytes(*it) < LOWEST_ADDRESS);
        is_plain.then_some(Self(bytes))
    }
}

/// Rust may not read padding, but the processor may.
fn byte_at(address: *const u8) -> Option<u8> {
    std::cfg_select! {
        target_arch = "x86_64" => {
            let loaded: u32;
            // SAFETY: the only caller passes an address inside a value that it borrows.
            unsafe { std::arch::asm!("movzx {:e}, byte ptr [{}]", out(reg) loaded, in(reg) address, options(nostack, readonly)) };
            Some(loaded as u8)
        }
        target_arch = "aarch64" => {
            let loaded: u32;
            // SAFETY: the only caller passes an address inside a value that it borrows.
            unsafe { std::arch::asm!("ldrb {:w}, [{}]", out(reg) loaded, in(reg) address, options(nostack, readonly)) };
            Some(loaded as u8)
        }
        _ => None,
    }
}
