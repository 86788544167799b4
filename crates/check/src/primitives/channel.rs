//! A channel with many senders and one receiver. A message is any number but 0.
//!
//! Senders draw tickets from the channel's word, and that is the only order that is searched. Each
//! message has a word of its own, so receiving it orders only what came before its sending. So has the
//! room that it leaves, and the hang-up of each sender.

use super::{Caller, Part, Topic, park, time, word, write_if};
use crate::program::{Object, Op, Outcome, ThreadId, Variable, Wording};
use riffle_base::phrase::phrase;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

// The channel's word has these above the number of tickets.
const RECEIVER_WAITS: u64 = 1 << 48;
const RECEIVER_GONE: u64 = 1 << 49;

// The word for the room that a message leaves.
const TAKEN: u64 = 1;
const REFUSED: u64 = 2;

// What the receiver selects.
const A_MESSAGE: u64 = 1;
const NO_SENDERS: u64 = 2;

const SEND: &Wording = &Wording {
    name: "send",
    tell: |seen| Some(phrase!("sends on {channel}", channel = seen.object)),
};
const TICKET: &Wording = &Wording {
    name: "send",
    tell: |seen| {
        (seen.found & RECEIVER_GONE != 0)
            .then(|| phrase!("finds that {channel} has no receiver", channel = seen.object))
    },
};
const ROOM: &Wording = &Wording {
    name: "send",
    tell: |seen| match seen.found {
        _ if seen.is_blocked => Some(phrase!("waits to send on {channel}", channel = seen.object)),
        0 => Some(phrase!("finds {channel} full", channel = seen.object)),
        _ => None,
    },
};
const RECEIVE: &Wording = &Wording {
    name: "receive",
    tell: |seen| {
        Some(match seen.is_blocked {
            true => phrase!("waits for a message on {channel}", channel = seen.object),
            false => phrase!("receives from {channel}", channel = seen.object),
        })
    },
};
const EMPTY: &Wording = &Wording {
    name: "receive",
    tell: |seen| (seen.found == 0).then(|| phrase!("finds {channel} empty", channel = seen.object)),
};
const HANG_UP: &Wording = &Wording {
    name: "hang-up",
    tell: |seen| Some(phrase!("drops a sender of {channel}", channel = seen.object)),
};
const CLOSE: &Wording = &Wording {
    name: "hang-up",
    tell: |seen| Some(phrase!("drops the receiver of {channel}", channel = seen.object)),
};

/// The first sender is 0.
pub type Sender = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// It is full or empty, or the time has run out.
    NotNow,
    Disconnected,
}

#[derive(Clone, Copy)]
pub enum Patience {
    None,
    Until(u64),
    Endless,
}

pub(super) struct State {
    /// `None` if there is no bound.
    capacity: Option<u64>,
    /// For each sender, the clones that were made of it, and by whom.
    clones: Vec<Vec<(ThreadId, Sender)>>,
    live_senders: usize,
    /// The tickets of the messages that have been sent and not received.
    sent: BTreeSet<u64>,
    // The rest is the receiver's own.
    received: u64,
    tickets_seen: u64,
    /// The senders whose hang-ups it has yet to see, as far as it knows of them.
    unheard: Vec<Sender>,
}

impl State {
    pub(super) fn next(&self) -> Option<u64> {
        if self.sent.contains(&self.received) {
            Some(A_MESSAGE)
        } else {
            (self.live_senders == 0).then_some(NO_SENDERS)
        }
    }
}

#[derive(Clone, Copy)]
pub struct Channel<C> {
    pub caller: C,
    pub object: Object,
}

impl<C: Caller> Channel<C> {
    pub fn open(self, capacity: Option<u64>) {
        let (clones, unheard) = (vec![Vec::new()], vec![0]);
        let state = State {
            capacity,
            clones,
            live_senders: 1,
            sent: BTreeSet::new(),
            received: 0,
            tickets_seen: 0,
            unheard,
        };
        self.caller.with_tables(|tables| tables.channels.insert(self.object, state));
    }

    pub fn is_open(self) -> bool {
        self.caller.with_tables(|tables| tables.channels.contains_key(&self.object))
    }

    pub fn clone_sender(self, original: Sender) -> Sender {
        let thread = self.caller.thread();
        self.with_state(|state| {
            let clone = state.clones.len();
            state.clones.push(Vec::new());
            state.clones[original].push((thread, clone));
            state.live_senders += 1;
            clone
        })
    }

    pub fn drop_sender(self, sender: Sender) {
        self.caller.store(self.part(Part::HangUp(sender)), 1, Release, HANG_UP);
        self.with_state(|state| state.live_senders -= 1);
    }

    /// After a refusal, the message is still the caller's.
    pub fn send(self, message: u64, may_wait: bool) -> Result<(), Refusal> {
        let capacity = self.with_state(|state| state.capacity);
        if capacity.is_some() && may_wait {
            // Once it has a ticket, no other sender can overtake it.
            self.caller.ask(Op::MayWait { in_this_order: true });
        }
        let ticket = match capacity {
            Some(0) if !may_wait => self.ticket_for_a_waiting_receiver(),
            Some(capacity) if !may_wait => self.ticket_with_room(capacity),
            _ => self.next_ticket(),
        }?;
        if let Some(earlier) =
            capacity.filter(|&it| it > 0 && may_wait).and_then(|it| ticket.checked_sub(it))
        {
            self.await_room(earlier)?;
        }
        self.caller.store(self.part(Part::Message(ticket)), message, Release, SEND);
        self.with_state(|state| state.sent.insert(ticket));
        if capacity == Some(0) && may_wait { self.await_room(ticket) } else { Ok(()) }
    }

    fn next_ticket(self) -> Result<u64, Refusal> {
        let rule =
            |it, _| write_if(it & RECEIVER_GONE == 0, it % RECEIVER_WAITS + 1, Outcome::Keep);
        ticket_in(self.caller.update(word(self.object), rule, 0, Relaxed, TICKET))
    }

    fn ticket_with_room(self, capacity: u64) -> Result<u64, Refusal> {
        let mut found = self.caller.load(word(self.object), Relaxed, TICKET);
        loop {
            let ticket = ticket_in(found)?;
            match ticket
                .checked_sub(capacity)
                .map(|it| self.caller.load(self.part(Part::Room(it)), Acquire, ROOM))
            {
                Some(0) => return Err(Refusal::NotNow),
                Some(REFUSED) => return Err(Refusal::Disconnected),
                _ => {}
            }
            let rule = |it, [ticket, _]: [u64; 2]| write_if(it == ticket, it + 1, Outcome::Keep);
            found = self.caller.update(word(self.object), rule, ticket, Relaxed, TICKET);
            if found == ticket {
                return Ok(ticket);
            }
        }
    }

    fn ticket_for_a_waiting_receiver(self) -> Result<u64, Refusal> {
        self.caller.need(Topic::Rendezvous.of(0));
        let rule =
            |it, _| write_if(it & RECEIVER_WAITS != 0, it % RECEIVER_WAITS + 1, Outcome::Keep);
        let found = self.caller.update(word(self.object), rule, 0, Relaxed, TICKET);
        ticket_in(found).and_then(|ticket| {
            if found & RECEIVER_WAITS != 0 { Ok(ticket) } else { Err(Refusal::NotNow) }
        })
    }

    fn await_room(self, ticket: u64) -> Result<(), Refusal> {
        let room = self.part(Part::Room(ticket));
        park::may_lose_token(self.caller, || self.caller.load(room, Relaxed, Wording::SILENT) != 0);
        if self.caller.await_set(room, ROOM) == TAKEN { Ok(()) } else { Err(Refusal::Disconnected) }
    }

    pub fn receive(self, patience: Patience) -> Result<u64, Refusal> {
        let Self { caller, object } = self;
        let select = |is_timed| {
            Some(caller.request(Op::Select { object, is_timed }, RECEIVE)).filter(|&it| it != 0)
        };
        let (capacity, ticket) = self.with_state(|state| (state.capacity, state.received));
        let is_announced = !matches!(patience, Patience::None)
            && capacity == Some(0)
            && caller.has(Topic::Rendezvous.of(0));
        if is_announced {
            let rule = |it, [ticket, _]: [u64; 2]| {
                Outcome::Write(if it == ticket { it | RECEIVER_WAITS } else { it })
            };
            caller.update(word(object), rule, ticket, Relaxed, Wording::SILENT);
        }
        if !matches!(patience, Patience::None) {
            park::may_lose_token(caller, || {
                caller.load(self.part(Part::Message(ticket)), Relaxed, Wording::SILENT) != 0
            });
        }
        let selected = match patience {
            Patience::None => None,
            Patience::Until(deadline) => time::until(caller, deadline, || select(true)),
            Patience::Endless => select(false),
        };
        if is_announced && selected != Some(A_MESSAGE) {
            caller.update(
                word(object),
                |it, _| Outcome::Write(it & !RECEIVER_WAITS),
                0,
                Relaxed,
                Wording::SILENT,
            );
        }
        match selected {
            Some(A_MESSAGE) => {}
            Some(_) => {
                self.hear_hang_ups(|hang_up| caller.await_set(hang_up, Wording::SILENT));
                return Err(Refusal::Disconnected);
            }
            None => self.look_for_a_ticket()?,
        }
        Ok(self.take(TAKEN, RECEIVE))
    }

    /// A message whose sender has its ticket is as good as there.
    fn look_for_a_ticket(self) -> Result<(), Refusal> {
        let has_ticket = || {
            self.with_state(|state| state.tickets_seen > state.received) || {
                let tickets =
                    self.caller.load(word(self.object), Relaxed, Wording::SILENT) % RECEIVER_WAITS;
                self.with_state(|state| {
                    state.tickets_seen = tickets;
                    tickets > state.received
                })
            }
        };
        if has_ticket() {
            Ok(())
        } else if !self.hear_hang_ups(|hang_up| self.caller.load(hang_up, Acquire, EMPTY)) {
            Err(Refusal::NotNow)
        } else if has_ticket() {
            Ok(())
        } else {
            Err(Refusal::Disconnected)
        }
    }

    /// Whether every sender has hung up. The clones of one are all known once it has.
    fn hear_hang_ups(self, read: impl Fn(Variable) -> u64) -> bool {
        while let Some(sender) = self.with_state(|state| state.unheard.last().copied()) {
            if read(self.part(Part::HangUp(sender))) == 0 {
                return false;
            }
            self.with_state(|state| {
                state.unheard.pop();
                state.clones[sender].sort_by_key(|&(thread, _)| thread);
                state.unheard.extend(state.clones[sender].iter().map(|&(_, clone)| clone));
            });
        }
        true
    }

    /// Takes the next message, and leaves `room`.
    fn take(self, room: u64, wording: &'static Wording) -> u64 {
        let (capacity, ticket) = self.with_state(|state| (state.capacity, state.received));
        let message = self.caller.await_set(self.part(Part::Message(ticket)), wording);
        self.with_state(|state| {
            state.sent.remove(&ticket);
            state.received += 1;
        });
        if capacity.is_some() {
            self.caller.store(self.part(Part::Room(ticket)), room, Release, Wording::SILENT);
        }
        if capacity == Some(0) {
            // A sender who finds the receiver waiting really goes on first.
            self.caller.ask(Op::MayWait { in_this_order: true });
        }
        message
    }

    /// Gives the messages that are left, which the caller must drop.
    pub fn drop_receiver(self) -> Vec<u64> {
        let tickets =
            self.caller.add(word(self.object), RECEIVER_GONE, Relaxed, CLOSE) % RECEIVER_WAITS;
        let (capacity, received) = self.with_state(|state| (state.capacity, state.received));
        let mut messages = Vec::new();
        for ticket in received..tickets {
            match capacity {
                // Its sender waits, and keeps the message.
                Some(capacity) if ticket >= received + capacity => {
                    self.caller.store(
                        self.part(Part::Room(ticket)),
                        REFUSED,
                        Release,
                        Wording::SILENT,
                    );
                }
                _ => messages.push(self.take(REFUSED, Wording::SILENT)),
            }
        }
        messages
    }

    /// Like [`drop_receiver`](Self::drop_receiver), but waits for no sender that has its ticket.
    pub fn abandon(self) {
        let tickets =
            self.caller.add(word(self.object), RECEIVER_GONE, Relaxed, CLOSE) % RECEIVER_WAITS;
        for ticket in self.with_state(|state| state.received)..tickets {
            self.caller.store(self.part(Part::Room(ticket)), REFUSED, Release, Wording::SILENT);
        }
    }

    fn part(self, part: Part) -> Variable {
        self.caller.part(Some(self.object), part)
    }

    fn with_state<T>(self, code: impl FnOnce(&mut State) -> T) -> T {
        self.caller.with_tables(|tables| {
            code(tables.channels.get_mut(&self.object).expect("the channel is open"))
        })
    }
}

fn ticket_in(word: u64) -> Result<u64, Refusal> {
    if word & RECEIVER_GONE == 0 { Ok(word % RECEIVER_WAITS) } else { Err(Refusal::Disconnected) }
}
