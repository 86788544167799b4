//! Bingo as a concurrent program: a caller, and a process for each player.
//!
//! The caller tells every player a number. They all check their own cards at once, claim on the
//! board what they have completed, and answer. Only then does the caller go on, which is why the
//! prizes do not depend on the schedule. The caller also follows the game with the exercise's
//! functions, and the checks compare the players' claims with that.

mod view;

use super::cards::{Cards, Game};
use super::exercise::{finisher, mark};
use super::money::{Euros, Standings, gains};
use super::rules::{Outcome, Prize};
use riffle_base::phrase::phrase;
use riffle_model::Step;
use riffle_model::internals::tell;
use riffle_model::sync::{Channel, Mutex};
use riffle_model::{System, choose, progress};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    HastyCaller,
    DoublePrize,
}

pub(super) struct Hall {
    cards: Cards,
    /// `None` lets the engine choose each number.
    draw: Option<Vec<u32>>,
    fault: Option<Fault>,
    board: Mutex<Board>,
    /// One for each player, closed when the game is over.
    calls: Vec<Channel<u32>>,
    answers: Channel<()>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Board {
    drawn: usize,
    /// Every prize handed out, with its winner, in the order of the prizes.
    awards: Vec<(Prize, usize)>,
    /// Kept only for a fixed draw: over all draws it would multiply the states.
    decided_at: [usize; 4],
    /// Who finished each shape first. Only the checks read it.
    first_finishers: [Option<usize>; 4],
}

impl Board {
    fn winners(&self, prize: Prize) -> impl Iterator<Item = usize> {
        self.awards.iter().filter(move |award| award.0 == prize).map(|award| award.1)
    }

    fn winner(&self, prize: Prize) -> Option<usize> {
        self.winners(prize).next()
    }
}

/// What the caller remembers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Caller {
    /// All the cards, with the called numbers marked.
    sheet: Cards,
    task: Task,
}

/// Each task is a step of its own. A longer step would remember what it saw in the primitives,
/// and the explorer would tell its states apart by that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Task {
    LookAtBoard,
    Draw,
    Tell { number: u32, player: usize },
    AwaitAnswers(usize),
    Dismiss { player: usize },
}

impl Hall {
    fn caller_step(&self, Caller { sheet, task }: &mut Caller) -> Step {
        let size = self.cards.size();
        *task = match *task {
            Task::LookAtBoard => {
                let board = self.board.lock();
                if board.winner(Prize::Card).is_none() && board.drawn < size.numbers() {
                    Task::Draw
                } else {
                    tell!("ends the game");
                    Task::Dismiss { player: 1 }
                }
            }
            Task::Draw => Task::Tell { number: self.draw_number(sheet), player: 1 },
            Task::Tell { number, player } => {
                self.calls[player - 1].send(number).expect("the game is not over");
                if player < size.players() {
                    Task::Tell { number, player: player + 1 }
                } else {
                    Task::AwaitAnswers(size.players())
                }
            }
            Task::AwaitAnswers(due) => {
                self.answers.recv();
                if due > 1 { Task::AwaitAnswers(due - 1) } else { Task::LookAtBoard }
            }
            Task::Dismiss { player } => {
                self.calls[player - 1].close();
                if player == size.players() {
                    return Step::Done;
                }
                Task::Dismiss { player: player + 1 }
            }
        };
        Step::Again
    }

    fn draw_number(&self, sheet: &mut Cards) -> u32 {
        let left: Vec<u32> = sheet.rows().flatten().copied().filter(|&cell| cell != 0).collect();
        let number = match &self.draw {
            Some(draw) => draw[draw.len() - left.len()],
            None => left[choose(left.len())],
        };
        let cell = mark(sheet, &[number], 1).expect("no number is called twice");
        let mut board = self.board.lock();
        for (prize, first) in Prize::ALL.into_iter().zip(&mut board.first_finishers) {
            *first = first.or(finisher(sheet, cell, prize));
        }
        board.drawn += 1;
        tell!("calls {number}", number);
        progress();
        number
    }

    /// A player remembers only which cells of its own card are `marked`, row after row.
    fn player_step(&self, player: usize, marked: &mut [bool]) -> Step {
        let Some(number) = self.calls[player - 1].recv() else { return Step::Done };
        let answer = || self.answers.send(()).expect("the answers are never closed");
        let answers_early = self.fault == Some(Fault::HastyCaller);
        if answers_early {
            answer();
        }
        let completed = self.check_card(player, number, marked);
        if !completed.is_empty() {
            self.claim(player, completed);
        }
        if !answers_early {
            answer();
        }
        progress();
        Step::Again
    }

    /// Marks `number` if the player has it, and gives the shapes that this completes.
    fn check_card(&self, player: usize, number: u32, marked: &mut [bool]) -> Vec<Prize> {
        let side = self.cards.size().side();
        let has_it = |cell: &usize| self.cards.on_card(player, cell / side, cell % side) == number;
        let Some(cell) = (0..marked.len()).find(has_it) else { return Vec::new() };
        marked[cell] = true;
        tell!("marks {number}", number);
        let is_marked = |row: usize, column: usize| marked[row * side + column];
        let completes =
            |prize: &Prize| prize.is_completed_at(side, (cell / side, cell % side), is_marked);
        Prize::ALL.into_iter().filter(completes).collect()
    }

    fn claim(&self, player: usize, completed: Vec<Prize>) {
        let mut board = self.board.lock();
        for prize in completed {
            if board.winner(prize).is_some() && self.fault != Some(Fault::DoublePrize) {
                continue;
            }
            tell!("claims the {prize} prize", prize = prize.phrase());
            let place = board.awards.partition_point(|award| award.0 <= prize);
            board.awards.insert(place, (prize, player));
            if self.draw.is_some() {
                board.decided_at[prize as usize] = board.drawn;
            }
        }
    }

    fn standings(&self) -> Standings {
        let mut standings = Standings::new(self.cards.size().players());
        self.board.lock().awards.iter().for_each(|&(prize, player)| standings.award(prize, player));
        standings
    }

    /// `None` until every prize has a winner.
    fn outcome(&self) -> Option<Outcome> {
        let board = self.board.lock();
        let [column, row, diagonal, card] = Prize::ALL.map(|prize| board.winner(prize));
        Some(Outcome { winners: [column?, row?, diagonal?, card?], decided_at: board.decided_at })
    }
}

/// The system that plays `game`, in its own draw order if `is_fixed` and else in any.
pub(super) fn system(game: &Game, is_fixed: bool, fault: Option<Fault>) -> System<Hall> {
    let size = game.cards.size();
    let board =
        Board { drawn: 0, awards: Vec::new(), decided_at: [0; 4], first_finishers: [None; 4] };
    let mut system = System::new(Hall {
        cards: game.cards.clone(),
        draw: is_fixed.then(|| game.draw.clone()),
        fault,
        board: Mutex::called(phrase!("board"), board),
        calls: (1..=size.players())
            .map(|player| Channel::called(phrase!("calls to player {player}", player), None))
            .collect(),
        answers: Channel::called(phrase!("answers"), None),
    });
    let caller = Caller { sheet: game.cards.clone(), task: Task::Draw };
    let caller = system.process("caller", caller, Hall::caller_step);
    system.entitle(&caller, phrase!("caller"));
    for player in 1..=size.players() {
        let step = move |hall: &Hall, marked: &mut Vec<bool>| hall.player_step(player, marked);
        let name = phrase!("player {player}", player);
        let process = system.process(name.to_string(), vec![false; size.side().pow(2)], step);
        system.entitle(&process, name);
    }

    let every_prize = |test: fn(&Board, Prize) -> bool| {
        move |hall: &Hall| {
            let board = hall.board.lock();
            Prize::ALL.into_iter().all(|prize| test(&board, prize))
        }
    };
    system.invariant(
        "each-prize-once",
        every_prize(|board, prize| board.winners(prize).count() <= 1),
    );
    system.at_end("each-prize-once", every_prize(|board, prize| board.winners(prize).count() == 1));
    system.invariant(
        "first-finisher",
        every_prize(|board, prize| {
            board.winners(prize).all(|winner| Some(winner) == board.first_finishers[prize as usize])
        }),
    );
    system.at_end("gains-sum-to-zero", |hall| {
        gains(&hall.standings()).into_iter().sum::<Euros>() == Euros::default()
    });
    if is_fixed {
        system.outcome(Hall::outcome);
    } else {
        for player in 1..=size.players() {
            system.reachable("everybody-can-win", move |hall| {
                hall.board.lock().winner(Prize::Card) == Some(player)
            });
        }
        system.outcome(|hall| hall.outcome().map(|outcome| outcome.winners()));
    }
    view::describe(&mut system, caller);
    system
}
