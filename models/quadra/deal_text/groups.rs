//! Gathers the cards of a deal into groups, each with its label.

use super::labels::{Kind, Label, Term};
use super::tokens::{Break, Token, unknown_card};
use crate::models::quadra::{Card, Size};

/// One hand or one pile.
pub(super) struct Group {
    pub label: Label,
    /// `hands` or `piles`, if the group comes under either. Else empty.
    pub heading: Label,
    pub bars_before: usize,
    /// Whether a slash sets it apart from the group before.
    pub follows_slash: bool,
    pub cards: Vec<Card>,
}

impl Group {
    pub fn kind(&self) -> Option<Kind> {
        self.label.kind().or(self.heading.kind())
    }
}

/// Where a group ends, besides at a bar, a slash or a label.
#[derive(Clone, Copy)]
pub(super) enum Cut {
    Nowhere,
    At(Break),
    /// At that break, and at every surer one.
    DownTo(Break),
    /// By the lengths of the real table's hands and piles.
    Flat,
}

impl Cut {
    /// `Flat` is last, since it takes no hint from the text.
    pub const ALL: [Self; 9] = [
        Self::Nowhere,
        Self::At(Break::Bracket),
        Self::At(Break::Line),
        Self::At(Break::Semicolon),
        Self::DownTo(Break::Semicolon),
        Self::DownTo(Break::Comma),
        Self::At(Break::Gap),
        Self::DownTo(Break::Gap),
        Self::Flat,
    ];
}

/// The cards from one bar, slash or label to the next: a group, or several.
#[derive(Default)]
struct Passage {
    label: Label,
    heading: Label,
    bars_before: usize,
    /// Each with the breaks just before it.
    cards: Vec<(Vec<Break>, Card)>,
}

pub(super) struct Passages(Vec<Passage>);

impl Passages {
    pub fn of(mut tokens: &[Token]) -> Result<Self, String> {
        let mut passages: Vec<Passage> = Vec::new();
        let mut next = Passage::default();
        let mut breaks = Vec::new();
        while let Some(token) = tokens.first() {
            match *token {
                Token::Word(_) => {
                    let follows_card =
                        !passages.is_empty() && breaks.iter().all(|&it| it > Break::Semicolon);
                    next.take_label(take_label(
                        &mut tokens,
                        follows_card && next.label.text.is_empty(),
                    )?);
                    breaks.push(Break::Line);
                    continue;
                }
                Token::Colon => {}
                Token::Break(kind) => {
                    if kind == Break::Bar && !passages.is_empty() && !breaks.contains(&kind) {
                        next.bars_before += 1;
                        next.heading = Label::default();
                    }
                    breaks.push(kind);
                }
                Token::Card(card) => {
                    let is_new =
                        passages.last().is_none_or(|last| last.heading.text != next.heading.text)
                            || breaks.iter().any(|&it| it <= Break::Slash)
                            || !next.label.text.is_empty();
                    if is_new {
                        let label = std::mem::take(&mut next.label);
                        passages.push(Passage {
                            label,
                            heading: next.heading.clone(),
                            cards: Vec::new(),
                            ..next
                        });
                    }
                    let passage = passages.last_mut().expect("the first card starts one");
                    passage.cards.push((std::mem::take(&mut breaks), card));
                }
            }
            tokens = &tokens[1..];
        }
        if next.label.says_who() {
            return Err(no_cards_after(&next.label));
        }
        drop_title(&mut passages);
        Ok(Self(passages))
    }

    /// With one cut for the text before the first bar, and one for the rest.
    pub fn groups(&self, cuts: [Cut; 2]) -> Vec<Group> {
        self.0.iter().flat_map(|passage| passage.groups(cuts[passage.side()])).collect()
    }

    /// The cuts that the user most likely meant, by which to explain an error.
    pub fn likeliest_cuts(&self) -> [Cut; 2] {
        [0, 1].map(|side| {
            let passages = || self.0.iter().filter(move |passage| passage.side() == side);
            if passages().any(|passage| passage.cards[0].0.contains(&Break::Slash)) {
                return Cut::Nowhere;
            }
            let divides = |&cut: &Cut| {
                passages().any(|it| (2..it.cards.len()).contains(&it.starts(cut).len()))
            };
            let usual = [Break::Bracket, Break::Line, Break::Semicolon].map(Cut::At);
            [Cut::Flat].into_iter().chain(usual).find(divides).unwrap_or(Cut::Nowhere)
        })
    }
}

/// Takes the words of one label from the front of `tokens`, with its colon.
fn take_label(tokens: &mut &[Token], follows_card: bool) -> Result<Label, String> {
    let is_inside = |token: &&Token| {
        matches!(token, Token::Word(_) | Token::Break(Break::Bracket | Break::Comma | Break::Gap))
    };
    let length = tokens.iter().take_while(is_inside).count();
    let words = tokens[..length].iter().filter_map(|token| match token {
        Token::Word(word) => Some(word.as_str()),
        _ => None,
    });
    let words: Vec<&str> = words.collect();
    *tokens = &tokens[length..];
    let label = Label::of(&words);
    let has_colon = tokens.split_first().is_some_and(|(next, _)| *next == Token::Colon);
    let starts_like_card = words[0].starts_with(|character: char| character.is_ascii_digit())
        && !matches!(label.terms.first(), Some(Term::Ordinal(_)));
    let is_label = if starts_like_card {
        has_colon && !(follows_card && words.len() > 1)
    } else {
        has_colon || label.has_known_word()
    };
    if !is_label {
        return Err(unknown_card(words[0]));
    }
    // In `1O 2O (Ana)` and a line end, the name is not about the next line.
    if follows_card
        && !has_colon
        && !matches!(tokens.first(), Some(Token::Card(_)))
        && !label.is_heading()
    {
        return Err(no_cards_after(&label));
    }
    Ok(label)
}

fn no_cards_after(label: &Label) -> String {
    format!("'{}' has no cards after it; write each name before its cards", label.text)
}

/// A lone label such as `example 2`, before the first hand, is about the whole deal.
fn drop_title(passages: &mut [Passage]) {
    if let [first, others @ ..] = passages
        && !first.label.has_known_word()
        && first.label.other_words().next().is_some()
        && others.iter().all(|passage| passage.label.text.is_empty())
    {
        first.label = Label::default();
    }
}

impl Passage {
    fn take_label(&mut self, label: Label) {
        if label.is_heading() {
            self.heading = label;
            // What came before a heading is a title, unless it names a player.
            if !self.label.names_a_seat() {
                self.label = Label::default();
            }
        } else if !label.is_title() {
            self.label = label.under(std::mem::take(&mut self.label));
        }
    }

    fn side(&self) -> usize {
        self.bars_before.min(1)
    }

    fn groups(&self, cut: Cut) -> Vec<Group> {
        let starts = self.starts(cut);
        let ends = starts[1..].iter().copied().chain([self.cards.len()]);
        let group = |(&start, end): (&usize, usize)| Group {
            label: if start == 0 { self.label.clone() } else { Label::default() },
            heading: self.heading.clone(),
            bars_before: self.bars_before,
            follows_slash: self.cards[start].0.contains(&Break::Slash),
            cards: self.cards[start..end].iter().map(|&(_, card)| card).collect(),
        };
        starts.iter().zip(ends).map(group).collect()
    }

    /// The place of the first card of each group.
    fn starts(&self, cut: Cut) -> Vec<usize> {
        let after = |is_end: &dyn Fn(Break) -> bool| {
            let starts =
                |&place: &usize| place == 0 || self.cards[place].0.iter().any(|&it| is_end(it));
            (0..self.cards.len()).filter(starts).collect()
        };
        match cut {
            Cut::Nowhere => vec![0],
            Cut::At(kind) => after(&|it| it == kind),
            Cut::DownTo(kind) => after(&|it| it <= kind),
            Cut::Flat => self.flat_starts().unwrap_or_else(|| vec![0]),
        }
    }

    /// For all the real table's hands, piles or both, unless a break that was typed says otherwise.
    fn flat_starts(&self) -> Option<Vec<usize>> {
        let real = Size::default();
        let [hands, piles] = [real.copies(), real.pile()].map(|it| vec![it; real.players()]);
        let lengths = [[&hands[..], &piles].concat(), hands, piles]
            .into_iter()
            .find(|lengths| lengths.iter().sum::<usize>() == self.cards.len())?;
        let starts: Vec<usize> = (0..lengths.len()).map(|it| lengths[..it].iter().sum()).collect();
        let typed =
            [Break::Bracket, Break::Line, Break::Semicolon].map(|it| self.starts(Cut::At(it)));
        let agrees = |typed: &Vec<usize>| {
            typed.len() == self.cards.len() || typed.iter().all(|start| starts.contains(start))
        };
        typed.iter().all(agrees).then_some(starts)
    }
}
