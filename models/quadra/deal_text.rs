//! Reads a deal as people type it.
//!
//! The cards always come in one order: the hands by seat, then the piles. What varies is how the
//! groups are set apart, and what is written before them.

use super::deal::{Card, deck};
use super::rules::{MAX_PLAYERS, Size, seat_name};
use riffle_base::text::counted;
use std::collections::BTreeMap;

const SHAPE: &str = "write the hands, one bar, then the piles, \
                     as in '1O 1C 2O 3O / 1E 2C 2E 3C | 1P 2P / 3E 3P'";

/// The characters that may end a group. The first of these kinds that divides the text counts,
/// and the later ones are then only spaces, so a line may be broken inside a hand.
const SEPARATORS: [&[char]; 5] = [&['/'], &[LABEL_END], &[']', ')', '}'], &['\n', '\r'], &[';']];
/// Ends a name, as in `Ana:`, `pile 0:` or `deal:`.
const LABEL_END: char = ':';

type Group = Vec<Card>;

/// The table, and its cards with the hands first.
pub(super) struct Typed {
    pub size: Size,
    pub cards: Vec<Card>,
}

struct Groups {
    hands: Vec<Group>,
    piles: Vec<Group>,
}

pub(super) fn read(text: &str) -> Result<Typed, String> {
    let groups = find_groups(&without_labels(text)?)?;
    check(&groups).map_err(|cause| {
        let swapped = Groups { hands: groups.piles, piles: groups.hands };
        match check(&swapped) {
            Ok(_) => format!("the piles come first here; {SHAPE}"),
            Err(_) => cause,
        }
    })
}

fn is_gap(character: char) -> bool {
    character.is_whitespace()
        || ",.|[({'\"\u{feff}".contains(character)
        || SEPARATORS.iter().any(|kind| kind.contains(&character))
}

/// `text` with only a colon where each label was.
fn without_labels(text: &str) -> Result<String, String> {
    let mut parts: Vec<&str> = text.split(LABEL_END).collect();
    let labelled = parts.len() - 1;
    let mut labels = Vec::new();
    for part in &mut parts[..labelled] {
        // A label runs from its first word that starts with a letter, as no card does.
        let starts_label = |&(index, character): &(usize, char)| {
            character.is_alphabetic() && part[..index].chars().next_back().is_none_or(is_gap)
        };
        let start = part.char_indices().find(starts_label).map_or(part.len(), |(index, _)| index);
        let (cards, label) = part.split_at(start);
        if label.contains(['|', '/']) {
            // That was a wrong card, which is refused later.
            continue;
        }
        labels.push(label.trim());
        *part = cards;
    }
    check_order(&labels)?;
    Ok(parts.join(&LABEL_END.to_string()))
}

/// A group's place comes from its position alone, so a label that says otherwise is refused.
fn check_order(labels: &[&str]) -> Result<(), String> {
    let mut next_seat = 0;
    let mut last_numbers = BTreeMap::new();
    for label in labels {
        if let Some(seat) = (0..MAX_PLAYERS).find(|&it| seat_name(it).eq_ignore_ascii_case(label)) {
            // The piles may be named after their players too, so the seats may start again.
            if seat != next_seat && seat != 0 {
                return Err("the names are not in seat order: Ana, Beto, Carla, Daniel".to_owned());
            }
            next_seat = seat + 1;
        } else {
            let word = label.trim_end_matches(|character: char| character.is_ascii_digit());
            if let Ok(number) = label[word.len()..].parse::<usize>()
                && last_numbers.insert(word, number).is_some_and(|last| number < last)
            {
                return Err(format!("'{label}' is out of order: write the groups by number"));
            }
        }
    }
    Ok(())
}

fn find_groups(text: &str) -> Result<Groups, String> {
    let real = Size::default();
    match text.split('|').collect::<Vec<_>>()[..] {
        [hands, piles] => {
            let groups = Groups { hands: read_groups(hands)?, piles: read_groups(piles)? };
            Ok(match (cut_flat_side(&groups.hands), cut_flat_side(&groups.piles)) {
                (Some(hands), Some(piles)) if !text.contains('/') => Groups { hands, piles },
                _ => groups,
            })
        }
        [all] if !all.contains('/') => {
            let mut hands = read_groups(all)?;
            let lengths = [real.copies(), real.pile()].map(|it| vec![it; real.players()]).concat();
            if let Some(groups) = cut_flat_list(&hands, &lengths) {
                hands = groups;
            }
            if let [list] = &hands[..] {
                let cards = counted(list.len(), "card");
                let needed = deck(real).len();
                return Err(format!("it has {cards}, and a flat list needs {needed}; or {SHAPE}"));
            }
            if !hands.len().is_multiple_of(2) {
                return Err(SHAPE.to_owned());
            }
            let piles = hands.split_off(hands.len() / 2);
            Ok(Groups { hands, piles })
        }
        [_] => Err(SHAPE.to_owned()),
        _ => read_seat_lines(text),
    }
}

/// One side of the bar as the real table's hands, or else as its piles.
fn cut_flat_side(typed: &[Group]) -> Option<Vec<Group>> {
    let real = Size::default();
    let cut = |length| cut_flat_list(typed, &vec![length; real.players()]);
    cut(real.copies()).or_else(|| cut(real.pile()))
}

/// A line for each seat, as `replay --step 0` prints them: the hand, a bar and the pile.
fn read_seat_lines(text: &str) -> Result<Groups, String> {
    let mut groups = Groups { hands: Vec::new(), piles: Vec::new() };
    for line in text.lines().filter(|line| !line.chars().all(is_gap)) {
        let [hand, pile] = line.split('|').collect::<Vec<_>>()[..] else {
            return Err(SHAPE.to_owned());
        };
        groups.hands.push(read_cards(hand)?);
        groups.piles.push(read_cards(pile)?);
    }
    Ok(groups)
}

fn read_groups(text: &str) -> Result<Vec<Group>, String> {
    for separators in SEPARATORS {
        let mut groups = text.split(separators).map(read_cards).collect::<Result<Vec<_>, _>>()?;
        groups.retain(|group| !group.is_empty());
        if groups.len() > 1 {
            return Ok(groups);
        }
    }
    Ok(vec![read_cards(text)?])
}

fn read_cards(text: &str) -> Result<Group, String> {
    text.split(is_gap).filter(|word| !word.is_empty()).map(read_card).collect()
}

fn read_card(word: &str) -> Result<Card, String> {
    if let Some(card) = Card::parse(word) {
        return Ok(card);
    }
    let with_letter = word.strip_suffix('0').and_then(|rank| Card::parse(&format!("{rank}O")));
    Err(match with_letter {
        Some(card) => {
            format!("unknown card '{word}': the suit is the letter O, not a zero, so write {card}")
        }
        None => {
            format!("unknown card '{word}': a card is a rank and a suit O, C, E or P, such as 3C")
        }
    })
}

/// The cards of `typed` in groups of `lengths`, unless that would contradict a break that was typed.
fn cut_flat_list(typed: &[Group], lengths: &[usize]) -> Option<Vec<Group>> {
    let ends = |lengths: &[usize]| -> Vec<usize> {
        (1..=lengths.len()).map(|count| lengths[..count].iter().sum()).collect()
    };
    let cards = typed.concat();
    if cards.len() != lengths.iter().sum::<usize>() {
        return None;
    }
    let typed_ends = ends(&typed.iter().map(Vec::len).collect::<Vec<_>>());
    let true_ends = ends(lengths);
    let is_card_by_card = typed.len() == cards.len();
    if !is_card_by_card && !typed_ends.iter().all(|end| true_ends.contains(end)) {
        return None;
    }
    let mut cards = cards.into_iter();
    Some(lengths.iter().map(|&length| cards.by_ref().take(length).collect()).collect())
}

/// The deal, if the groups are even and hold the deck exactly.
fn check(Groups { hands, piles }: &Groups) -> Result<Typed, String> {
    if hands.len() != piles.len() {
        let hands = counted(hands.len(), "hand");
        let piles = counted(piles.len(), "pile");
        return Err(format!("it has {hands} and {piles}, and needs as many of each"));
    }
    let size = Size::new(hands.len(), None, usual_length(hands), usual_length(piles));
    let size = size.map_err(|error| error.to_string())?;
    let cards = [hands.concat(), piles.concat()].concat();
    let mut faults = deck_faults(&cards, size);
    for (seat, (hand, pile)) in hands.iter().zip(piles).enumerate() {
        for (what, group, expected) in [("hand", hand, size.copies()), ("pile", pile, size.pile())]
        {
            let name = seat_name(seat);
            let found = group.len();
            if found != expected {
                faults
                    .push(format!("{name}'s {what} should have {expected} cards and has {found}"));
            }
        }
    }
    if faults.is_empty() { Ok(Typed { size, cards }) } else { Err(faults.join("; ")) }
}

/// The commonest length, so that the error blames the odd group out.
fn usual_length(groups: &[Group]) -> usize {
    let mut counts = BTreeMap::new();
    for group in groups {
        *counts.entry(group.len()).or_insert(0) += 1;
    }
    let commonest = counts.into_iter().max_by_key(|&(length, count)| (count, length));
    commonest.map_or(0, |(length, _)| length)
}

fn deck_faults(cards: &[Card], size: Size) -> Vec<String> {
    let deck = deck(size);
    let mut faults = Vec::new();
    if let Some(card) = cards.iter().find(|card| deck.binary_search(card).is_err()) {
        let first = deck[0];
        let last = deck[deck.len() - 1];
        faults.push(format!("unknown card {card}: this deck runs from {first} to {last}"));
    }
    for card in &deck {
        match cards.iter().filter(|&dealt| dealt == card).count() {
            0 => faults.push(format!("{card} is missing")),
            1 => {}
            2 => faults.push(format!("{card} is dealt twice")),
            times => faults.push(format!("{card} is dealt {times} times")),
        }
    }
    faults
}
