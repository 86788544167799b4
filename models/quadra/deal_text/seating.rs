//! Decides whose hand or pile each group is: by its label, or else by where it stands.

use super::groups::Group;
use super::kinds::kinds;
use super::labels::{Kind, Label, Term};
use super::{SHAPE, Seated};
use crate::models::quadra::seat_name;
use riffle_base::text::counted;

const PILE_NAMES: &str =
    "name a pile by its two players, as in 'pile Ana-Beto', or by its number, as in 'pile 0'";

pub(super) fn seat(groups: &[Group]) -> Result<Seated, String> {
    let kinds = kinds(groups)?;
    let of_kind = |kind| -> Vec<&Group> {
        groups.iter().zip(&kinds).filter(|(_, it)| **it == kind).map(|(group, _)| group).collect()
    };
    let [hands, piles] = [Kind::Hand, Kind::Pile].map(of_kind);
    if hands.len() != piles.len() {
        let [hands, piles] = [counted(hands.len(), "hand"), counted(piles.len(), "pile")];
        return Err(format!("it has {hands} and {piles}, and needs as many of each"));
    }
    let takes_turns = kinds.chunks(2).all(|pair| pair == [Kind::Hand, Kind::Pile]);
    let is_in_two_blocks = kinds.chunk_by(PartialEq::eq).count() == 2;
    if !takes_turns
        && !is_in_two_blocks
        && groups.iter().any(|it| !it.label.says_who() && it.label.other_words().next().is_none())
    {
        return Err(format!("the hands and piles are mixed, so each needs a name; or {SHAPE}"));
    }

    let in_order: Vec<usize> = (0..hands.len()).collect();
    let hand_seats =
        Ring { players: hands.len(), guests: Vec::new() }.seats(&hands, Kind::Hand, &in_order)?;
    let ring = Ring::with_guests(&hands, &hand_seats);
    // A pile that is written next to a hand is that player's.
    let pile_seats =
        ring.seats(&piles, Kind::Pile, if takes_turns { &hand_seats } else { &in_order })?;
    let by_seat = |groups: &[&Group], seats: &[usize]| {
        let mut seated: Vec<_> = seats.iter().zip(groups).collect();
        seated.sort_by_key(|&(seat, _)| seat);
        seated.into_iter().map(|(_, group)| group.cards.clone()).collect()
    };
    Ok(Seated { hands: by_seat(&hands, &hand_seats), piles: by_seat(&piles, &pile_seats) })
}

struct Ring<'a> {
    players: usize,
    /// Names of the user's own choice, each with the seat of the hand that has it.
    guests: Vec<(&'a str, usize)>,
}

impl<'a> Ring<'a> {
    fn with_guests(hands: &[&'a Group], seats: &[usize]) -> Self {
        let names = hands.iter().zip(seats);
        let guests =
            names.flat_map(|(hand, &seat)| hand.label.other_words().map(move |it| (it, seat)));
        Self { players: hands.len(), guests: guests.collect() }
    }

    /// The seat of each group. `usual` are those that the groups have by where they stand.
    fn seats(&self, groups: &[&Group], kind: Kind, usual: &[usize]) -> Result<Vec<usize>, String> {
        let attempt = |first_number| {
            let claims = groups.iter().map(|group| self.claim(group, kind, first_number));
            settle(
                groups,
                kind,
                &claims.collect::<Result<Vec<_>, _>>()?,
                &self.shifted(groups, kind, usual),
            )
        };
        if groups.iter().any(|group| group.label.has(&Term::Number(0))) {
            return attempt(0);
        }
        attempt(1).or_else(|cause| attempt(0).map_err(|_| cause))
    }

    /// A pile that is said to be on the right is the neighbour's.
    fn shifted(&self, groups: &[&Group], kind: Kind, usual: &[usize]) -> Vec<usize> {
        let seat = |(group, &seat): (&&Group, &usize)| {
            if kind == Kind::Pile && is_on_the_right(group) { self.before(seat) } else { seat }
        };
        groups.iter().zip(usual).map(seat).collect()
    }

    fn before(&self, seat: usize) -> usize {
        (seat + self.players - 1) % self.players
    }

    /// The seat that the group's label gives it, if it gives one.
    fn claim(
        &self,
        group: &Group,
        kind: Kind,
        first_number: usize,
    ) -> Result<Option<usize>, String> {
        let label = &group.label;
        let text = &label.text;
        self.check_words(group, kind)?;
        let mut claims = Vec::new();
        for mentions in [self.named(label), numbered(label, first_number)] {
            if mentions.iter().any(|&(_, seat)| seat >= self.players) {
                return Err(format!("'{text}' is nobody at a table of {}", self.players));
            }
            claims.extend(match (kind, &mentions[..]) {
                (_, []) => None,
                (Kind::Pile, &[(_, seat)])
                    if is_on_the_right(group) && !is_pile_number(label, &mentions) =>
                {
                    Some(self.before(seat))
                }
                (_, &[(_, seat)]) => Some(seat),
                (Kind::Pile, &[one, other]) => Some(self.between(label, one, other)?),
                _ => {
                    return Err(format!(
                        "'{text}' names several players; write each name before its own cards"
                    ));
                }
            });
        }
        match claims[..] {
            [by_name, by_number] if by_name != by_number => {
                Err(format!("the name and the number in '{text}' are of different seats"))
            }
            _ => Ok(claims.first().copied()),
        }
    }

    /// A word that is not understood might move the group, as "before" does in "pile before Ana".
    fn check_words(&self, group: &Group, kind: Kind) -> Result<(), String> {
        for label in [&group.label, &group.heading] {
            let text = &label.text;
            let has_side = label.has(&Term::Left) || label.has(&Term::Right);
            if kind == Kind::Hand && has_side {
                return Err(format!("cannot tell whose hand '{text}' is; write the player's name"));
            }
            let is_unknown = |word: &&str| self.guests.iter().all(|(name, _)| name != word);
            if kind == Kind::Pile
                && let Some(word) = label.other_words().find(is_unknown)
            {
                return Err(format!("cannot tell what '{word}' means in '{text}'; {PILE_NAMES}"));
            }
            if label.has(&Term::Left) && is_on_the_right(group) && self.named(label).len() < 2 {
                return Err(format!("cannot tell which side '{text}' is on; {PILE_NAMES}"));
            }
        }
        Ok(())
    }

    /// Each player that the label names, with the place of the name among its terms.
    fn named(&self, label: &Label) -> Vec<Mention> {
        let seat_of = |term: &Term| match term {
            Term::Seat(seat) => Some(*seat),
            Term::Initial(seat) if !label.names_a_seat() => Some(*seat),
            // A word that several hands have, such as a surname, tells nothing.
            Term::Other(word) => {
                match self.guests.iter().filter(|(name, _)| name == word).collect::<Vec<_>>()[..] {
                    [&(_, seat)] => Some(seat),
                    _ => None,
                }
            }
            _ => None,
        };
        let mut mentions = mentions(label, seat_of);
        mentions.dedup_by_key(|&mut (_, seat)| seat);
        mentions
    }

    /// The pile between two players.
    fn between(&self, label: &Label, one: Mention, other: Mention) -> Result<usize, String> {
        let is_backwards = label.has(&Term::BackArrow) || label.terms[..one.0].contains(&Term::To);
        let (giver, taker) = if is_backwards { (other.1, one.1) } else { (one.1, other.1) };
        let has_direction = is_backwards || label.has(&Term::To);
        let text = &label.text;
        if self.before(taker) == giver {
            Ok(giver)
        } else if self.before(giver) != taker {
            Err(format!("the players of '{text}' are not neighbours, so no pile lies between them"))
        } else if has_direction {
            let [giver, taker] = [taker, giver].map(seat_name);
            Err(format!("'{text}' runs the wrong way: cards go from {giver} to {taker}"))
        } else {
            Ok(taker)
        }
    }
}

/// A place among a label's terms, and the seat that is meant there.
type Mention = (usize, usize);

fn mentions(label: &Label, seat_of: impl Fn(&Term) -> Option<usize>) -> Vec<Mention> {
    label
        .terms
        .iter()
        .enumerate()
        .filter_map(|(place, term)| Some((place, seat_of(term)?)))
        .collect()
}

fn numbered(label: &Label, first_number: usize) -> Vec<Mention> {
    mentions(label, |term| match *term {
        Term::Number(number) => number.checked_sub(first_number),
        Term::Ordinal(seat) => Some(seat),
        _ => None,
    })
}

/// In `pile 3, on Ana's right` the number is the pile's own, and not a player's.
fn is_pile_number(label: &Label, mentions: &[Mention]) -> bool {
    matches!(label.terms[mentions[0].0], Term::Number(_) | Term::Ordinal(_))
        && !label.has(&Term::Player)
}

/// Whether it is said to be the pile that its player takes from. "To Ana's left" is not.
fn is_on_the_right(group: &Group) -> bool {
    [&group.label, &group.heading]
        .into_iter()
        .any(|label| label.has(&Term::Right) || label.has(&Term::To) && !label.has(&Term::Left))
}

/// Groups without a claim keep their usual seats, which is sure only if all the others do too.
fn settle(
    groups: &[&Group],
    kind: Kind,
    claims: &[Option<usize>],
    usual: &[usize],
) -> Result<Vec<usize>, String> {
    let what = if kind == Kind::Hand { "hand" } else { "pile" };
    let seats: Vec<usize> =
        claims.iter().zip(usual).map(|(claim, &usual)| claim.unwrap_or(usual)).collect();
    if let Some(unclaimed) = claims.iter().position(Option::is_none)
        && let Some(moved) = (0..seats.len()).find(|&place| seats[place] != usual[place])
    {
        let moved = &groups[moved].label.text;
        let unclaimed = match groups[unclaimed].label.text.as_str() {
            "" => format!("another {what} has no name"),
            text => format!("'{text}' does not tell its seat"),
        };
        return Err(format!(
            "'{moved}' is not in seat order, and {unclaimed}; name every {what}, or keep to the order Ana, Beto, Carla, Daniel"
        ));
    }
    match (1..seats.len()).find(|&place| seats[..place].contains(&seats[place])) {
        Some(place) => Err(format!("{}'s {what} is given twice", seat_name(seats[place]))),
        None => Ok(seats),
    }
}
