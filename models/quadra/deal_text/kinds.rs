//! Tells the hands of a deal from its piles: by their labels, the bar, or their lengths.

use super::groups::Group;
use super::labels::Kind;
use super::{SHAPE, usual_length};
use crate::models::quadra::deal::deck;
use crate::models::quadra::rules::{MAX_PLAYERS, Size};
use riffle_base::text::counted;

/// Whether each group is a hand or a pile.
pub(super) fn kinds(groups: &[Group]) -> Result<Vec<Kind>, String> {
    if groups.len() < 2 {
        let cards = counted(groups.iter().map(|group| group.cards.len()).sum::<usize>(), "card");
        let needed = deck(Size::default()).len();
        return Err(format!("it has {cards}, and a flat list needs {needed}; or {SHAPE}"));
    }
    if groups.len() > 2 * MAX_PLAYERS {
        return Err(format!("a table has at most {MAX_PLAYERS} hands and as many piles"));
    }
    let filled = |usual: &dyn Fn(usize) -> Kind| -> Vec<Kind> {
        groups
            .iter()
            .enumerate()
            .map(|(place, it)| it.kind().unwrap_or_else(|| usual(place)))
            .collect()
    };
    let named = |kind| groups.iter().filter(|group| group.kind() == Some(kind)).count();
    if named(Kind::Pile) * 2 >= groups.len()
        || named(Kind::Pile) + named(Kind::Hand) == groups.len()
    {
        return Ok(filled(&|_| Kind::Hand));
    }
    if named(Kind::Hand) * 2 >= groups.len() {
        return Ok(filled(&|_| Kind::Pile));
    }

    let bars = groups[groups.len() - 1].bars_before;
    let changes =
        groups.windows(2).filter(|pair| pair[0].cards.len() != pair[1].cards.len()).count();
    if bars == 0 && changes == 0 && groups.iter().any(|group| group.follows_slash) {
        return Err(format!("nothing tells the hands from the piles; {SHAPE}"));
    }
    if bars != 1 && !groups.len().is_multiple_of(2) {
        return Err(format!(
            "it has {} groups of cards, and needs a pile for each hand; {SHAPE}",
            groups.len()
        ));
    }
    let is_hand = |place: usize| match bars {
        1 => groups[place].bars_before == 0,
        _ if changes * 2 > groups.len() || changes == 0 && bars > 1 => place.is_multiple_of(2),
        _ => place * 2 < groups.len(),
    };
    let kinds = filled(&|place| if is_hand(place) { Kind::Hand } else { Kind::Pile });
    if are_swapped(groups, &kinds) {
        return Err(format!("the piles come first here; {SHAPE}"));
    }
    Ok(kinds)
}

/// A hand has as many cards as the deck has of each rank.
fn are_swapped(groups: &[Group], kinds: &[Kind]) -> bool {
    let [hand, pile] = [Kind::Hand, Kind::Pile].map(|kind| {
        let those = groups.iter().zip(kinds).filter(|(_, it)| **it == kind);
        usual_length(&those.map(|(group, _)| group.cards.clone()).collect::<Vec<_>>())
    });
    let cards = groups.iter().flat_map(|group| &group.cards);
    hand != pile && cards.filter(|card| card.rank() == 1).count() == pile
}
