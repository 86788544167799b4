//! Seats the players at a table, and says what must be true of them.

use super::cards::{Blank, Dealt, FIFO_ORDER, HAND_LIMIT, Sets};
use super::deal::deck;
use super::faults::{Fault, Faulty};
use super::player::{Cards, Doing, Player, Seat};
use super::scene::{Scene, need};
use super::table::{Protocol, Table};
use super::view::describe;
use super::{Card, Deal, Forecast, Size, Strategy, Variant, forecast, seat_name};
use riffle_base::phrase::{Phrase, phrase, plural};
use riffle_model::{Model, Process, System};
use std::sync::Arc;

pub(crate) const BOUNDED_LEAD: &str = "bounded-lead";

/// How a match of a real deal stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Outcome {
    /// The seat of the winner.
    pub winner: Option<usize>,
    /// Each seat's whole moves. They are not counted on a deal that cannot end.
    pub moves: Vec<u32>,
    /// Each seat's cards.
    pub hands: Vec<Vec<Card>>,
    /// Each pile's cards, with the next to be taken first.
    pub piles: Vec<Vec<Card>>,
}

/// What every match has, whatever its cards.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub players: usize,
    pub variant: Variant,
    pub copies: usize,
    pub pile: usize,
    pub fault: Option<Fault>,
}

type Players<K> = Arc<[Process<Player<<K as Cards>::Hand>>]>;

/// The model of one deal, for any engine. Its outcome is an [`Outcome`].
pub fn model(deal: &Deal, variant: Variant, strategy: Arc<dyn Strategy>) -> Model {
    let size = deal.size();
    let rules = Rules {
        players: size.players(),
        variant,
        copies: size.copies(),
        pile: size.pile(),
        fault: None,
    };
    rules.with_deal(deal, strategy)
}

impl Rules {
    pub fn capacity(self) -> usize {
        self.variant.capacity(self.pile)
    }

    fn most_in_hand(self) -> usize {
        self.copies + usize::from(self.variant == Variant::Five)
    }

    pub fn subject(self) -> Phrase {
        let variant = self.variant.title();
        let Self { players, copies, pile, .. } = self;
        let real = Size::default();
        if copies == real.copies() && pile == real.pile() {
            return phrase!("{variant}, {players} players", variant, players);
        }
        phrase!(
            "{variant}, {players} players with sets of {copies} and piles of {pile}",
            variant,
            players,
            copies,
            pile
        )
    }

    /// Any deal and any strategy, or with `set_after`, a set for everybody after so many moves.
    pub fn with_blank_cards(self, set_after: Option<u32>) -> Model {
        let table = self.subject();
        let Some(moves) = set_after else {
            let scope = phrase!("{table}, any deal, any strategy", table);
            return self.blank_model(Sets::AnyTime).covering_phrase(scope);
        };
        let length = plural!(moves, "{count} move", "{count} moves");
        let scope = phrase!("{table}, a set after {length}", table, length);
        self.blank_model(Sets::After(moves)).covering_phrase(scope).bounded()
    }

    /// Those runs of any deal in which nobody has a set yet.
    #[cfg(feature = "cli")]
    pub fn before_any_set(self) -> Model {
        self.blank_model(Sets::Never)
    }

    fn blank_model(self, sets: Sets) -> Model {
        let most_in_hand = self.most_in_hand();
        let cards = Arc::new(Blank { hand: self.copies, pile: self.pile, most_in_hand, sets });
        let ends = matches!(sets, Sets::After(_));
        Model::new("quadra", move || {
            let (mut system, players) = self.seat(&cards, ends);
            system.reachable("somebody-can-win", Table::is_won);
            if !ends {
                system.runs_forever();
            }
            describe::<Blank>(&mut system, &players);
            system
        })
        .safe_on_any_value()
    }

    pub fn with_deal(self, deal: &Deal, strategy: Arc<dyn Strategy>) -> Model {
        let scope = phrase!(
            "{table}, {strategy}, deal {deal}",
            table = self.subject(),
            strategy = strategy.name(),
            deal = deal.to_string()
        );
        let ends = matches!(forecast(deal, self.variant, &*strategy), Forecast::Ends { .. });
        let deck: Arc<[Card]> = deck(deal.size()).into();
        let cards =
            Arc::new(Dealt { deal: deal.clone(), strategy, most_in_hand: self.most_in_hand() });
        let set_up = move || {
            let (mut system, players) = self.seat(&cards, ends);
            system.assertion(FIFO_ORDER);
            let all = players.clone();
            let deck = deck.clone();
            system.invariant("cards-conserved", move |table| {
                let Outcome { hands, piles, .. } = outcome(table, &all);
                let mut cards: Vec<Card> = hands.into_iter().chain(piles).flatten().collect();
                cards.sort_unstable();
                cards == *deck
            });
            let all = players.clone();
            system.at_end("winner-holds-set", move |_| {
                all.iter()
                    .map(Process::state)
                    .all(|player| !player.has_won() || player.hand.is_set())
            });
            let all = players.clone();
            system.outcome(move |table| outcome(table, &all));
            describe::<Dealt>(&mut system, &players);
            system
        };
        Model::new("quadra", set_up).covering_phrase(scope)
    }

    fn seat<K: Cards>(
        self,
        cards: &Arc<K>,
        counts_moves: bool,
    ) -> (System<Table<K::Card>>, Players<K>) {
        let piles = (0..self.players).map(|seat| cards.pile(seat).into());
        let mut system = System::new(Table::new(piles, self.capacity()));
        let sit_down = |number| {
            let player = Player { hand: cards.hand(number), moves: 0, doing: Doing::Looking };
            let Self { players, variant, fault, .. } = self;
            let seat = Seat { number, players, variant, counts_moves, cards: cards.clone() };
            system.process(seat_name(number), player, move |table, me| match fault {
                None => seat.step(table, me),
                Some(fault) => seat.step(&Faulty { table, fault, seat: number }, me),
            })
        };
        let players: Players<K> = (0..self.players).map(sit_down).collect();

        let all = players.clone();
        system.explain_waits(move |table, seat| need::<K>(table, seat, all[seat].state().doing));
        let all = players.clone();
        system.scene(move |table| Scene::of::<K>(table, &all));

        let all = players.clone();
        system.at_end("one-winner", move |_| {
            all.iter().filter(|it| it.state_is(Player::has_won)).count() == 1
        });
        system.not_forever("stops-after-claim", Table::is_won);
        system.assertion(HAND_LIMIT);
        for seat in 0..self.players {
            system.invariant("pile-limit", move |table| {
                table.piles[seat].state.lock().cards.len() <= self.capacity()
            });
        }
        for seat in (0..self.players).filter(|_| counts_moves) {
            let one = players[seat].clone();
            let next = players[(seat + 1) % self.players].clone();
            system.invariant(BOUNDED_LEAD, move |_| {
                one.state().moves.abs_diff(next.state().moves) as usize <= self.capacity()
            });
        }
        (system, players)
    }
}

fn outcome(table: &Table<<Dealt as Cards>::Card>, players: &Players<Dealt>) -> Outcome {
    let players: Vec<_> = players.iter().map(Process::state).collect();
    Outcome {
        winner: players.iter().position(|player| player.has_won()),
        moves: players.iter().map(|player| player.moves).collect(),
        hands: players.into_iter().map(|player| player.hand.cards).collect(),
        piles: table
            .piles
            .iter()
            .map(|pile| pile.state.lock().cards.iter().map(|it| it.card).collect())
            .collect(),
    }
}
