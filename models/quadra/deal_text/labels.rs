//! What the words before a group of cards say about it.

use super::tokens::plain;
use crate::models::quadra::rules::{MAX_PLAYERS, seat_name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Hand,
    Pile,
}

#[derive(Clone, PartialEq)]
pub(super) enum Term {
    /// `Beto`.
    Seat(usize),
    /// `B`, which is Beto's initial.
    Initial(usize),
    /// `2`, which may count from 0 or from 1.
    Number(usize),
    /// `second`, as a count from 0.
    Ordinal(usize),
    /// `hand`, `pile`.
    One(Kind),
    /// `hands`, `piles`.
    Many(Kind),
    /// `player`.
    Player,
    /// `deal`, `match`.
    Whole,
    /// The side on which a player discards.
    Left,
    /// The side from which a player takes.
    Right,
    /// Stands before the player who takes the pile's cards.
    To,
    /// Stands after that player.
    BackArrow,
    /// Perhaps a name of the user's own choice.
    Other(String),
}

const WORDS: [(&str, Term); 14] = [
    ("hand mao", Term::One(Kind::Hand)),
    ("hands maos", Term::Many(Kind::Hand)),
    ("pile stack queue buffer pilha monte fila", Term::One(Kind::Pile)),
    ("piles stacks queues buffers pilhas montes filas", Term::Many(Kind::Pile)),
    ("player players seat thread jogador jogadora jogadores lugar", Term::Player),
    ("deal match game distribuicao partida jogo", Term::Whole),
    ("left discard discards esquerda esquerdo descarte descartes descarta", Term::Left),
    ("right draw draws take takes direita direito compra tira bisca", Term::Right),
    ("to para →", Term::To),
    ("←", Term::BackArrow),
    ("first primeiro primeira", Term::Ordinal(0)),
    ("second segundo segunda", Term::Ordinal(1)),
    ("third terceiro terceira", Term::Ordinal(2)),
    ("fourth quarto quarta", Term::Ordinal(3)),
];
const NUMBERS: [&str; 9] = [
    "zero",
    "one um uma i",
    "two dois duas ii",
    "three tres iii",
    "four quatro iv",
    "five cinco v",
    "six seis vi",
    "seven sete vii",
    "eight oito viii",
];
/// The words that change nothing about a group's place.
const FILLERS: &str = "the of s on at between from has have holds is are cards initial number \
                       o a os as de do da dos das em no na ao entre tem cartas inicial iniciais \
                       numero n nº lado side";

#[derive(Clone, Default)]
pub(super) struct Label {
    /// To quote in an error. Empty if the group has no label.
    pub text: String,
    pub terms: Vec<Term>,
}

impl Label {
    pub fn of(words: &[&str]) -> Self {
        let mut terms: Vec<Term> = words.iter().flat_map(|word| terms_of(word)).collect();
        // "A" is a Portuguese article too, as in "A pilha 2".
        let is_article = words.len() > 1
            && words[0] == "A"
            && !matches!(terms.get(1), Some(Term::Initial(_) | Term::To));
        if is_article {
            terms.remove(0);
        }
        // At the end it can be no article, as in "jogador a".
        if words.last() == Some(&"a") {
            terms.push(Term::Initial(0));
        }
        // An arrow that points at the cards is as good as a colon. One that points away is unclear.
        match terms.pop() {
            Some(Term::To) => {}
            Some(Term::BackArrow) => terms.push(Term::Other("←".to_owned())),
            last => terms.extend(last),
        }
        Self { text: words.join(" "), terms }
    }

    pub fn has(&self, term: &Term) -> bool {
        self.terms.contains(term)
    }

    pub fn kind(&self) -> Option<Kind> {
        let is = |kind| self.has(&Term::One(kind)) || self.has(&Term::Many(kind));
        let seats = self.terms.iter().filter(|term| matches!(term, Term::Seat(_))).count();
        // Only a pile belongs to two players.
        let unsaid = (seats == 2).then_some(Kind::Pile);
        [Kind::Pile, Kind::Hand].into_iter().find(|&kind| is(kind)).or(unsaid)
    }

    /// Whether it names or numbers somebody.
    pub fn says_who(&self) -> bool {
        use Term::*;
        self.terms.iter().any(|it| matches!(it, Seat(_) | Initial(_) | Number(_) | Ordinal(_)))
    }

    pub fn names_a_seat(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Seat(_)))
    }

    pub fn other_words(&self) -> impl Iterator<Item = &str> {
        self.terms.iter().filter_map(|term| match term {
            Term::Other(word) => Some(word.as_str()),
            _ => None,
        })
    }

    /// Whether it is plainly a label even without a colon, and not a mistyped card.
    pub fn has_known_word(&self) -> bool {
        use Term::*;
        self.terms.iter().any(|it| matches!(it, Seat(_) | One(_) | Many(_) | Player | Whole))
    }

    /// `deal 3`, which is about no one group.
    pub fn is_title(&self) -> bool {
        self.has(&Term::Whole) && self.kind().is_none() && !self.names_a_seat()
    }

    /// `piles`, which is about all the groups that follow.
    pub fn is_heading(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Many(_))) && !self.says_who()
    }

    /// This label after `earlier`, with no cards between them.
    pub fn under(self, earlier: Self) -> Self {
        let says_whose = self.says_who() || self.other_words().next().is_some();
        if says_whose && !earlier.names_a_seat() && earlier.kind().is_none() {
            return self;
        }
        let text = format!("{} {}", earlier.text, self.text).trim().to_owned();
        Self { text, terms: [earlier.terms, self.terms].concat() }
    }
}

fn terms_of(typed: &str) -> Vec<Term> {
    let word = plain(typed);
    let is_in = |list: &str| list.split_whitespace().any(|it| it == word);
    if let Some(seat) = (0..MAX_PLAYERS).find(|&it| seat_name(it).eq_ignore_ascii_case(&word)) {
        return vec![Term::Seat(seat)];
    }
    if let Some(initials) = initials(typed) {
        return initials;
    }
    if let Some((_, term)) = WORDS.iter().find(|(list, _)| is_in(list)) {
        return vec![term.clone()];
    }
    if let Some(number) = NUMBERS.into_iter().position(is_in) {
        return vec![Term::Number(number)];
    }
    if is_in(FILLERS) {
        return Vec::new();
    }
    numbered(&word).unwrap_or_else(|| vec![Term::Other(word)])
}

/// `B` or `b`, or `AB` for a pile. Only the real table's players go by their initials.
fn initials(typed: &str) -> Option<Vec<Term>> {
    if let Some(seat) = ["b", "c", "d"].iter().position(|&letter| letter == typed) {
        return Some(vec![Term::Initial(seat + 1)]);
    }
    let seats: Vec<usize> =
        typed.chars().map(|letter| "ABCD".find(letter)).collect::<Option<_>>()?;
    (seats.len() <= 2).then(|| seats.into_iter().map(Term::Initial).collect())
}

/// `2`, `2nd`, `2º`, `pile2`, or `J2`, whose one letter says nothing sure.
fn numbered(word: &str) -> Option<Vec<Term>> {
    let (stem, rest) = word.split_at(word.find(|character: char| character.is_ascii_digit())?);
    let digits = rest.trim_end_matches(|character: char| !character.is_ascii_digit());
    let number: usize = digits.parse().ok()?;
    let term = match &rest[digits.len()..] {
        "" => Term::Number(number),
        "st" | "nd" | "rd" | "th" | "º" | "ª" => Term::Ordinal(number.checked_sub(1)?),
        _ => return None,
    };
    let mut terms = if stem.len() > 1 { terms_of(stem) } else { Vec::new() };
    terms.push(term);
    Some(terms)
}
