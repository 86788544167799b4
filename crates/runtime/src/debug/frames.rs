//! Walks a thread's stack.
//!
//! All that riffle compiles has frame pointers, and so has Rust's std. libstdc++ has none, so in C++
//! each return address is looked up in the tables that exceptions use.

use super::Reader;
use crate::image::{Elf, IMAGE_BASE};
use crate::machine::Context;
use crate::memory::layout::{self, Address};
use addr2line::gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, LittleEndian, ParsedEhFrameHdr, RegisterRule,
    UnwindContext, UnwindSection, X86_64,
};
use object::{Object, ObjectSection};
use riffle_check::program::ThreadId;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A call that is under way.
#[derive(Clone, Copy)]
pub struct Frame {
    /// Where its frame pointer points, or would. The return address lies above that.
    pub pointer: u64,
    /// Where it is in its code.
    pub code: u64,
}

/// The frame of a function that has no frame pointer.
#[derive(Clone, Copy)]
struct Bare {
    /// With the return address.
    bytes: u64,
    /// From the frame's top, if the function uses that register for something else.
    saved_frame_pointer: Option<i64>,
}

struct Tables {
    bases: BaseAddresses,
    index: ParsedEhFrameHdr<Reader>,
    entries: EhFrame<Reader>,
    known: RefCell<FxHashMap<u64, Option<Bare>>>,
}

#[derive(Default)]
pub struct Unwinder(Option<Tables>);

impl Tables {
    fn of(elf: &'static Elf) -> Option<Self> {
        let (index, entries) =
            (elf.section_by_name(".eh_frame_hdr")?, elf.section_by_name(".eh_frame")?);
        let bases = BaseAddresses::default()
            .set_eh_frame_hdr(IMAGE_BASE + index.address())
            .set_eh_frame(IMAGE_BASE + entries.address());
        let index = EhFrameHdr::new(index.data().ok()?, LittleEndian).parse(&bases, 8).ok()?;
        Some(Self {
            bases,
            index,
            entries: EhFrame::new(entries.data().ok()?, LittleEndian),
            known: RefCell::default(),
        })
    }

    fn bare_frame(&self, code: u64) -> Option<Bare> {
        let look_up = || {
            let mut room = UnwindContext::new();
            let row = self
                .index
                .table()?
                .unwind_info_for_address(
                    &self.entries,
                    &self.bases,
                    &mut room,
                    code.wrapping_sub(1),
                    EhFrame::cie_from_offset,
                )
                .ok()?;
            let &CfaRule::RegisterAndOffset { register: X86_64::RSP, offset } = row.cfa() else {
                return None;
            };
            let saved_frame_pointer = if let RegisterRule::Offset(it) = row.register(X86_64::RBP) {
                Some(it)
            } else {
                None
            };
            Some(Bare { bytes: offset as u64, saved_frame_pointer })
        };
        *self.known.borrow_mut().entry(code).or_insert_with(look_up)
    }
}

impl Unwinder {
    pub fn with_tables(elf: &'static Elf) -> Self {
        Self(Tables::of(elf))
    }

    /// The calls of a suspended thread, the innermost first.
    #[inline]
    pub fn frames(
        &self,
        thread: ThreadId,
        context: &Context,
    ) -> impl Iterator<Item = Frame> + use<'_> {
        let top = layout::stack_of(thread).end - 16;
        let (mut return_slot, mut frame_pointer) =
            (Some(context.stack_pointer), context.registers[0]);
        std::iter::from_fn(move || {
            let below = return_slot?;
            let code = Address(below).read();
            let bare = self.0.as_ref().and_then(|it| it.bare_frame(code));
            let pointer = bare.map_or(frame_pointer, |it| below + it.bytes - 8);
            return_slot = (pointer >= below && pointer < top).then(|| pointer + 8);
            let saved = bare.map_or(Some(-16), |it| it.saved_frame_pointer);
            if let (Some(slot), Some(offset)) = (return_slot, saved) {
                frame_pointer = Address((slot + 8).wrapping_add_signed(offset)).read();
            }
            Some(Frame { pointer, code })
        })
    }
}
