//! Mistakes that people make in this game, each planted over the correct table.

use super::table::{PileState, Protocol, Table, pile_on_the_right};
use riffle_model::Data;
use riffle_model::internals::tell;
use riffle_model::retry;
use riffle_model::sync::Ordering::SeqCst;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    NoWake,
    RacyClaim,
    WaitOnce,
    HoldBoth,
    Spin,
}

pub(super) const FAULTS: [(&str, Fault, &str); 5] = [
    ("no-wake", Fault::NoWake, "the winner wakes nobody: deadlock"),
    ("racy-claim", Fault::RacyClaim, "the claim tests, then sets: two winners"),
    ("wait-once", Fault::WaitOnce, "`if` in place of `while`: a pile overflows or runs dry"),
    ("hold-both", Fault::HoldBoth, "a player locks its right pile, then its left: deadlock"),
    ("spin", Fault::Spin, "a player polls the pile's lock: starvation"),
];

pub(super) struct Faulty<'a, C: Data> {
    pub table: &'a Table<C>,
    pub fault: Fault,
    pub seat: usize,
}

impl<C: Data + Sync> Faulty<'_, C> {
    /// Does `act` to a pile once it is no longer `blocked`, in the wrong way of this fault.
    fn use_pile<T>(
        &self,
        number: usize,
        blocked: impl Fn(usize) -> bool + Sync,
        act: impl Fn(&mut PileState<C>) -> T + Sync,
    ) -> Option<T> {
        let piles = &self.table.piles;
        let pile = &piles[number];
        let must_wait = |state: &PileState<C>| blocked(state.cards.len()) && !state.closed;
        let finish = |state: &mut PileState<C>| {
            pile.changed.notify_all();
            (!state.closed).then(|| act(state))
        };
        match self.fault {
            Fault::Spin => retry(|| {
                let mut state = pile.state.lock();
                (!must_wait(&state)).then(|| finish(&mut state))
            }),
            Fault::HoldBoth => {
                let right = piles[pile_on_the_right(self.seat, piles.len())].state.lock();
                tell!("reaches for pile {pile}", pile = self.seat);
                let left = piles[self.seat].state.lock();
                let (state, other) =
                    if number == self.seat { (left, right) } else { (right, left) };
                drop(other);
                finish(&mut pile.changed.wait_while(state, must_wait))
            }
            _ => {
                let mut state = pile.state.lock();
                if must_wait(&state) {
                    state = pile.changed.wait(state);
                }
                finish(&mut state)
            }
        }
    }

    fn spares_the_piles(&self) -> bool {
        matches!(self.fault, Fault::NoWake | Fault::RacyClaim)
    }
}

impl<C: Data + Sync> Protocol<C> for Faulty<'_, C> {
    fn take(&self, pile: usize) -> Option<C> {
        if self.spares_the_piles() {
            return self.table.take(pile);
        }
        self.use_pile(
            pile,
            |cards| cards == 0,
            |pile| pile.cards.pop_front().expect("the pile is empty"),
        )
    }

    fn discard(&self, pile: usize, card: C) -> Option<()> {
        if self.spares_the_piles() {
            return self.table.discard(pile, card);
        }
        self.use_pile(
            pile,
            |cards| cards >= self.table.capacity,
            |pile| pile.cards.push_back(card.clone()),
        )
    }

    fn is_won(&self) -> bool {
        self.table.is_won()
    }

    fn claim(&self) -> bool {
        if self.fault != Fault::RacyClaim {
            return self.table.claim();
        }
        let is_first = !self.table.won.load(SeqCst);
        if is_first {
            tell!("sees that nobody has won");
            self.table.won.store(true, SeqCst);
        }
        is_first
    }

    fn close(&self, pile: usize) {
        if self.fault != Fault::NoWake {
            return self.table.close(pile);
        }
        self.table.piles[pile].state.lock().closed = true;
        tell!("closes pile {pile}, and wakes nobody", pile);
    }
}
