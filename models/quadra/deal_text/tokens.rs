//! The text of a deal as cards, words and breaks.

use crate::models::quadra::Card;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Card(Card),
    /// As it was typed. An arrow is the word `→` or `←`.
    Word(String),
    /// The end of a label.
    Colon,
    Break(Break),
}

/// What may stand between two groups, from the surest sign to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Break {
    Bar,
    Slash,
    /// A closing one.
    Bracket,
    Line,
    Semicolon,
    /// Also a full stop, a dash or the word "and".
    Comma,
    /// A tab, or several spaces.
    Gap,
}

const SUIT_NAMES: [(char, [&str; 3]); 4] = [
    ('O', ["ouros", "diamonds", "♦"]),
    ('C', ["copas", "hearts", "♥"]),
    ('E', ["espadas", "spades", "♠"]),
    ('P', ["paus", "clubs", "♣"]),
];

pub(super) fn read(text: &str) -> Vec<Token> {
    let text = text.replace("->", "→").replace("=>", "→").replace("<→", "-").replace("<-", "←");
    let mut tokens = Vec::new();
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let length = if is_in_word(first) {
            let word = rest.split(|character| !is_in_word(character)).next().unwrap_or(rest);
            push_word(&mut tokens, word);
            word.len()
        } else {
            let after = &rest[first.len_utf8()..];
            match first {
                '→' | '←' | '♦' | '♥' | '♠' | '♣' => {
                    push_word(&mut tokens, &first.to_string())
                }
                '.' | ')' if ends_in_list_number(&tokens) => tokens.push(Token::Colon),
                ':' | '=' => tokens.push(Token::Colon),
                _ => tokens.extend(break_at(first, after).map(Token::Break)),
            }
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    tokens
}

fn is_accent(character: char) -> bool {
    ('\u{300}'..='\u{36f}').contains(&character)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || is_accent(character)
}

/// `word` in lower case and without accents.
pub(super) fn plain(word: &str) -> String {
    let unaccented = |letter| match letter {
        'á' | 'à' | 'â' | 'ã' => 'a',
        'é' | 'ê' => 'e',
        'í' => 'i',
        'ó' | 'ô' | 'õ' => 'o',
        'ú' => 'u',
        'ç' => 'c',
        other => other,
    };
    word.to_lowercase().chars().filter(|&letter| !is_accent(letter)).map(unaccented).collect()
}

/// Quotes, opening brackets and other signs only keep words apart.
fn break_at(sign: char, after: &str) -> Option<Break> {
    Some(match sign {
        '|' => Break::Bar,
        '/' => Break::Slash,
        ']' | ')' | '}' => Break::Bracket,
        '\n' | '\r' => Break::Line,
        ';' => Break::Semicolon,
        ',' | '.' | '&' | '-' | '–' | '—' => Break::Comma,
        '\t' => Break::Gap,
        ' ' if after.starts_with(' ') => Break::Gap,
        _ => return None,
    })
}

fn push_word(tokens: &mut Vec<Token>, word: &str) {
    let token = match Card::parse(word).or_else(|| take_spelled_card(tokens, word)) {
        Some(card) => Token::Card(card),
        None if ["e", "and"].contains(&plain(word).as_str()) => Token::Break(Break::Comma),
        None => Token::Word(word.to_owned()),
    };
    tokens.push(token);
}

/// `3 de copas`, `3 of hearts` or `3♥`, if `word` is the suit. The rank leaves `tokens`.
fn take_spelled_card(tokens: &mut Vec<Token>, word: &str) -> Option<Card> {
    let word = plain(word);
    let (suit, _) = SUIT_NAMES.iter().find(|(_, names)| names.contains(&word.as_str()))?;
    let is_link = |it: &Token| matches!(it, Token::Word(it) if ["de", "of"].contains(&&*plain(it)));
    let start = tokens.len().checked_sub(1 + usize::from(tokens.last().is_some_and(is_link)))?;
    let Token::Word(rank) = &tokens[start] else { return None };
    let card = Card::parse(&format!("{rank}{suit}"))?;
    tokens.truncate(start);
    Some(card)
}

/// Whether the line so far is one number, as in `1.` or `2)`.
fn ends_in_list_number(tokens: &[Token]) -> bool {
    let line = tokens.iter().rev().take_while(|&token| *token != Token::Break(Break::Line));
    let mut line = line.filter(|&token| *token != Token::Break(Break::Gap));
    let is_number = |it: &Token| matches!(it, Token::Word(word) if word.parse::<u8>().is_ok());
    line.next().is_some_and(is_number) && line.next().is_none()
}

pub(super) fn unknown_card(word: &str) -> String {
    let with_letter = word.strip_suffix('0').and_then(|rank| Card::parse(&format!("{rank}O")));
    let hint = match with_letter {
        Some(card) => format!("the suit is the letter O, not a zero, so write {card}"),
        None => "a card is a rank and a suit O, C, E or P, such as 3C, and a label ends in a colon"
            .to_owned(),
    };
    format!("unknown card '{word}': {hint}")
}
