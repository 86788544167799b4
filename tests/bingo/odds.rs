//! Exact odds against the known table, against every draw order, and against sampling.

use crate::size;
use riffle::Random;
use riffle::models::bingo::{self, Cards, Game, Outcome, Prize, Shuffle, Size};

fn means(size: Size) -> [bingo::Fraction; 4] {
    Prize::ALL.map(|prize| bingo::draw_odds(size, prize).unwrap().mean())
}

#[test]
#[ignore = "slow"]
fn the_odds_match_the_known_table() {
    let small = bingo::joint_odds(size(2, 2)).unwrap();
    assert_eq!(
        means(size(2, 2)).map(|mean| mean.to_string()),
        ["128/35", "128/35", "128/35", "32/5"]
    );
    assert_eq!([small.all_four.to_string(), small.gain_variance.to_string()], ["3/7", "95/28"]);

    let [column, row, diagonal, card] = means(size(5, 3));
    assert_eq!(
        [column, row, diagonal].map(|mean| mean.decimal(6)),
        ["16.415419", "16.415419", "19.081143"]
    );
    assert_eq!(card.to_string(), "177147/4921");
    let usual = bingo::joint_odds(size(5, 3)).unwrap();
    assert_eq!(usual.all_four.decimal(10), "0.0749041354");
    assert_eq!(usual.gain_variance.decimal(10), "1.5644304842");
}

fn every_order(cards: &Cards, draw: &mut Vec<u32>, from: usize, outcomes: &mut Vec<Outcome>) {
    if from == draw.len() {
        return outcomes.push(bingo::play(&Game::new(cards.clone(), draw.clone()).unwrap()));
    }
    for other in from..draw.len() {
        draw.swap(from, other);
        every_order(cards, draw, from + 1, outcomes);
        draw.swap(from, other);
    }
}

#[test]
#[ignore = "slow"]
fn the_odds_equal_a_count_of_every_draw_order() {
    for size in [size(1, 1), size(4, 1), size(1, 2), size(2, 2), size(1, 3)] {
        let game = Game::from_seed(size, Shuffle::Uniform, 1);
        let mut outcomes = Vec::new();
        every_order(game.cards(), &mut game.draw().to_vec(), 0, &mut outcomes);
        let share = |test: &dyn Fn(&Outcome) -> bool| {
            outcomes.iter().filter(|outcome| test(outcome)).count() as f64 / outcomes.len() as f64
        };
        for prize in Prize::ALL {
            let odds = bingo::draw_odds(size, prize).unwrap();
            for k in 0..=size.numbers() + 1 {
                let at = share(&|outcome| outcome.decided_at()[prize as usize] == k);
                assert_eq!(odds.chance_at(k).to_f64(), at);
                assert_eq!(odds.possible_draws().contains(&k), at > 0.0, "{size}, {prize}, {k}");
            }
        }
        let all_four = share(&|outcome| outcome.winners() == [outcome.winners()[0]; 4]);
        assert_eq!(bingo::joint_odds(size).unwrap().all_four.to_f64(), all_four, "{size}");
    }
}

#[test]
#[ignore = "slow"]
fn a_large_tournament_matches_the_means_within_sampling_error() {
    for (size, games) in [(size(5, 3), 50_000), (size(3, 4), 20_000), (size(100, 5), 2_000)] {
        let play = |number| bingo::play(&Game::from_seed(size, Shuffle::Uniform, number));
        let outcomes: Vec<_> = (0..games).map(play).collect();
        for (prize, exact) in means(size).iter().map(bingo::Fraction::to_f64).enumerate() {
            let gaps = outcomes.iter().map(|outcome| outcome.decided_at()[prize] as f64 - exact);
            let (sum, squares) = gaps.fold((0.0, 0.0), |(s, q), gap| (s + gap, q + gap * gap));
            assert!(sum.abs() < 4.0 * f64::sqrt(squares), "{size}, prize {prize}");
        }
    }
}

#[test]
fn the_swap_shuffle_has_its_predicted_bias_and_the_uniform_none() {
    let predicted = bingo::swap_stay_chance(45).unwrap().to_f64() * 45.0;
    assert_eq!(format!("{:.1}", (predicted - 1.0) * 100.0), "9.5");
    assert_eq!(bingo::swap_stay_chance(1).unwrap().to_string(), "1");
    let mut random = Random::new(7);
    for (shuffle, expected) in [(Shuffle::Swaps, predicted), (Shuffle::Uniform, 1.0)] {
        let in_place = |_| {
            let numbers = bingo::shuffled(0, 45, shuffle, &mut random).unwrap();
            (0..).zip(numbers).filter(|(place, number)| place == number).count()
        };
        // The standard error is 0.005.
        let mean = (0..40_000).map(in_place).sum::<usize>() as f64 / 40_000.0;
        assert!((mean - expected).abs() < 0.02, "{shuffle:?} leaves {mean} in place");
    }
}
