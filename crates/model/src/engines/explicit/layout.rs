//! Packs a state into words: a field for each process and for each primitive.

const WORD_BITS: u32 = u64::BITS;
/// A field that may grow has room for eight times as many values as have been seen.
const SPARE_BITS: u32 = 3;

/// Some bits of a state. A field never spans two words. The default has none, and reads as 0.
#[derive(Clone, Copy, Default)]
pub(super) struct Field {
    word: u32,
    shift: u32,
    mask: u32,
}

impl Field {
    #[inline(always)]
    pub fn of(self, state: &[u64]) -> u32 {
        (state[self.word_in(state)] >> self.shift) as u32 & self.mask
    }

    /// Changes the field by the bits in `difference`.
    #[inline(always)]
    pub fn flip(self, state: &mut [u64], difference: u32) {
        state[self.word_in(state)] ^= u64::from(difference) << self.shift;
    }

    /// The test lets a state of one word live in a register.
    #[inline(always)]
    fn word_in(self, state: &[u64]) -> usize {
        if state.len() == 1 { 0 } else { self.word as usize }
    }

    pub fn fits(self, count: usize) -> bool {
        count <= self.mask as usize + 1
    }

    /// The field without its lowest `bits`.
    pub fn above(self, bits: u32) -> Self {
        match self.mask >> bits {
            // The shift could otherwise pass the end of the word.
            0 => Self::default(),
            mask => Self { word: self.word, shift: self.shift + bits, mask },
        }
    }
}

/// Hands out fields, one after another.
#[derive(Default)]
pub(super) struct Layout {
    bits_used: u32,
}

impl Layout {
    /// A field for `count` values, and for several times as many if more may come.
    pub fn field(&mut self, count: usize, may_grow: bool) -> Field {
        if count == 0 {
            return Field::default();
        }
        let needed = count.next_power_of_two().trailing_zeros();
        let bits = if may_grow { (needed + SPARE_BITS).min(u32::BITS) } else { needed };
        if bits == 0 {
            return Field::default();
        }
        if self.bits_used % WORD_BITS + bits > WORD_BITS {
            self.bits_used = self.bits_used.next_multiple_of(WORD_BITS);
        }
        let word = self.bits_used / WORD_BITS;
        let shift = self.bits_used % WORD_BITS;
        self.bits_used += bits;
        Field { word, shift, mask: u32::MAX >> (u32::BITS - bits) }
    }

    pub fn words(&self) -> usize {
        self.bits_used.div_ceil(WORD_BITS).max(1) as usize
    }
}
