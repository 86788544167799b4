//! What a strategy's program is asked and answers, as the lines that pass between the two.

use crate::models::quadra::rules::MAX_COPIES;
use riffle_base::{Error, Result};
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

/// In hand of five, a player chooses from a whole set's worth and the card just taken.
const MOST_CARDS: usize = MAX_COPIES + 1;
/// Ranks count from 1.
const NO_CARD: u8 = 0;

/// `SEAT MEMORY RANK RANK …`. It is small and flat, since a census keeps millions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Question {
    seat: u8,
    memory: u32,
    ranks: [u8; MOST_CARDS],
}

/// `INDEX MEMORY`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Answer {
    pub index: u8,
    pub memory: u32,
}

impl Question {
    pub(super) fn new(seat: usize, memory: u32, hand: &[u8]) -> Self {
        let mut ranks = [NO_CARD; MOST_CARDS];
        ranks[..hand.len()].copy_from_slice(hand);
        Self { seat: seat as u8, memory, ranks }
    }

    fn hand(&self) -> impl Iterator<Item = u8> {
        self.ranks.into_iter().take_while(|&rank| rank != NO_CARD)
    }

    fn parse(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let seat: u8 = words.next()?.parse().ok()?;
        let memory = words.next()?.parse().ok()?;
        let hand: Vec<u8> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        (hand.len() <= MOST_CARDS).then(|| Self::new(seat.into(), memory, &hand))
    }

    /// The answer that `line` gives to this question, or what is wrong with it.
    pub fn read_answer(&self, line: &str) -> Result<Answer, String> {
        let numbers: Option<Vec<i128>> =
            line.split_whitespace().map(|it| it.parse().ok()).collect();
        let Some(&[index, memory]) = numbers.as_deref() else {
            return Err("an answer is two whole numbers, INDEX MEMORY, and anything else belongs \
                        on standard error"
                .to_owned());
        };
        let cards = self.hand().count();
        let index = u8::try_from(index).ok().filter(|&index| usize::from(index) < cards);
        let index = index.ok_or_else(|| {
            format!("INDEX is a place in this hand, from 0 to {}", cards.saturating_sub(1))
        })?;
        let memory =
            u32::try_from(memory).map_err(|_| format!("MEMORY must be from 0 to {}", u32::MAX))?;
        Ok(Answer { index, memory })
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.seat, self.memory)?;
        self.hand().try_for_each(|rank| write!(f, " {rank}"))
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.index, self.memory)
    }
}

/// `QUESTION = ANSWER, QUESTION = ANSWER, …`. Traces store this text.
#[derive(Default)]
pub(super) struct Answers(BTreeMap<Question, Answer>);

impl Answers {
    pub fn insert(&mut self, question: Question, answer: Answer) {
        self.0.insert(question, answer);
    }

    pub fn to(&self, question: Question) -> Result<Answer> {
        self.0.get(&question).copied().ok_or_else(|| {
            Error::input(format!("the program's recorded answers have none to '{question}'"))
        })
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.0.iter().map(|(question, answer)| format!("{question} = {answer}"));
        f.write_str(&pairs.collect::<Vec<_>>().join(", "))
    }
}

impl FromStr for Answers {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let read = |pair: &str| {
            let (question, answer) = pair.split_once('=')?;
            let question = Question::parse(question)?;
            Some((question, question.read_answer(answer).ok()?))
        };
        let pairs = text.split(',').filter(|pair| !pair.trim().is_empty());
        let answers = pairs.map(read).collect::<Option<_>>();
        answers.map(Self).ok_or_else(|| Error::input("the program's recorded answers are damaged"))
    }
}
