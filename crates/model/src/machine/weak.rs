//! Lets the machine repeat a run that needs weak memory.
//!
//! An atomic's *current* value is that of its last write in coherence order so far, and is what
//! checks see. A move on an atomic with the choice 0 is sequentially consistent. With a choice `n`:
//!
//! - a read finds the value of the atomic's `n`th write, of which the set-up's is the first;
//! - a write comes before the current one in coherence order, and so does not replace it;
//! - a `try_lock` fails, because it has not yet seen that the mutex was released.
//!
//! The machine does not judge whether the memory model allows such a run. The C11 engine does, when
//! it finds it. A trace then holds the ordering of every access, and a replay compares those too, so
//! what replays is the very execution that was allowed.

use crate::runtime::{Action, Id, Instance, ObjectKind, Word};
use riffle_base::results::WeakEffect;

/// The writes to each atomic, in the order of the run.
pub(super) struct History {
    writes: Vec<Vec<Write>>,
    pub moves_made: usize,
}

struct Write {
    bits: u64,
    /// The number of its move, from 1. `None` for the set-up.
    step: Option<usize>,
}

impl History {
    pub fn new(instance: &Instance) -> Self {
        let first_writes = instance.objects.iter().map(|object| match &object.kind {
            ObjectKind::Atomic(word) => vec![Write { bits: word.read(), step: None }],
            _ => Vec::new(),
        });
        Self { writes: first_writes.collect(), moves_made: 0 }
    }

    pub fn allows(&self, atomic: Id, action: Action, choice: u32) -> bool {
        let most = if matches!(action, Action::Store(_)) { 1 } else { self.writes[atomic].len() };
        choice as usize <= most
    }

    /// Does `action`, and gives its answer.
    pub fn apply(&mut self, atomic: Id, word: &Word, action: Action, choice: u32) -> u64 {
        let found = self.source(atomic, choice).map_or(word.read(), |write| write.bits);
        let (bits, answer) = action.apply(found);
        if action.writes_on(found) {
            self.writes[atomic].push(Write { bits, step: Some(self.moves_made) });
            if choice == 0 {
                word.write(bits);
            }
        }
        answer
    }

    /// What a move that has been made did, unless it was sequentially consistent.
    pub fn effect(
        &self,
        atomic: Id,
        word: &Word,
        action: Action,
        choice: u32,
    ) -> Option<WeakEffect> {
        let source = self.source(atomic, choice)?;
        let (written, _) = action.apply(source.bits);
        let reads = !matches!(action, Action::Store(_));
        Some(WeakEffect {
            found: reads.then(|| (word.show)(source.bits)),
            stored_in_step: source.step,
            written: action.writes_on(source.bits).then(|| (word.show)(written)),
            current: (word.show)(word.read()),
        })
    }

    fn source(&self, atomic: Id, choice: u32) -> Option<&Write> {
        self.writes[atomic].get((choice as usize).checked_sub(1)?)
    }
}
