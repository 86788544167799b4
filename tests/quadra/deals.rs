//! Deals as people type them.

use crate::support::Sandbox;
use riffle::Random;
use riffle::models::quadra::{Deal, Size};

const HANDS: [&str; 4] = ["1C 2E 2P 4E", "2O 3C 4P 5C", "1E 2C 3P 5O", "1P 4O 6O 6C"];
const PILES: [&str; 4] = ["6E 3O", "1O 5P", "4C 5E", "3E 6P"];
const NAMES: [&str; 4] = ["Ana", "Beto", "Carla", "Daniel"];

fn written(between: &str, bar: &str) -> String {
    format!("{}{bar}{}", HANDS.join(between), PILES.join(between))
}

fn named(names: [&str; 4], groups: [&str; 4], between: &str) -> String {
    let groups = names.iter().zip(groups).map(|(name, cards)| format!("{name}: {cards}"));
    groups.collect::<Vec<_>>().join(between)
}

fn refusal(text: &str) -> String {
    text.parse::<Deal>().unwrap_err().to_string()
}

#[test]
fn every_usual_spelling_gives_the_same_deal() {
    let clean = written(" / ", " | ");
    let piles = PILES.join(" / ");
    let pile_names = ["pile 0", "pile 1", "pile 2", "pile 3"];
    let seat_line = |seat: usize| {
        format!("  {}: {} | pile {seat}: {}\n", NAMES[seat], HANDS[seat], PILES[seat])
    };
    for typed in [
        format!("  deal: {clean}"),
        format!("distribuição: {clean}."),
        format!("\"{clean}\"\r\n"),
        format!("{} | {piles}", named(NAMES, HANDS, " / ")),
        format!("{} | {piles}", named(["João", "Zé", "Jogador 3", "P4"], HANDS, ", ")),
        format!("{}\n{}", named(NAMES, HANDS, "\n"), named(pile_names, PILES, "\n")),
        format!("{}\n{}", named(NAMES, HANDS, " "), named(NAMES, PILES, " ")),
        format!("hands: {}\npiles: {}", HANDS.join("; "), PILES.join("; ")),
        (0..4).map(seat_line).collect(),
        written(" ; ", " | "),
        written("; ", "; "),
        written("\n", "\n|\n"),
        written("\r\n", "\r\n\r\n"),
        written(" ", " "),
        written(" ", " | "),
        written(" ", " ").replace(' ', ";"),
        written("\n", " | ").replace(' ', ";"),
        clean.replace(' ', ";"),
        clean.replace("2P 4E", "2P\n4E"),
        format!("[{}]", written("] [", "] | [")),
        format!("[[{}]]", written("], [", "]], [[")),
        format!("[{}]", written("; ", "] | [")),
        format!("({}).", written(") / (", ") | (")),
    ] {
        let read = typed.parse::<Deal>().map(|deal| deal.to_string());
        assert_eq!(read, Ok(clean.clone()), "{typed}");
    }
}

/// `template` with `HA` for Ana's hand, `PA` for her pile, and so on.
fn filled(template: &str) -> String {
    "ABCD".chars().enumerate().fold(template.to_owned(), |text, (seat, letter)| {
        text.replace(&format!("H{letter}"), HANDS[seat]).replace(&format!("P{letter}"), PILES[seat])
    })
}

#[test]
fn labels_give_each_group_its_seat_in_any_order() {
    let hands: [fn(usize) -> String; 13] = [
        |seat| format!("{}:", NAMES[seat]),
        |seat| NAMES[seat].to_uppercase(),
        |seat| format!("Mão de {}:", NAMES[seat]),
        |seat| format!("A ma\u{303}o do(a) {} =", NAMES[seat]),
        |seat| format!("{}’s hand -", NAMES[seat]),
        |seat| format!("{} tem", NAMES[seat]),
        |seat| format!("{}:", &NAMES[seat][..1]),
        |seat| format!("Jogador {}:", seat + 1),
        |seat| format!("seat {seat} ({}):", NAMES[seat]),
        |seat| format!("{}º jogador:", seat + 1),
        |seat| format!("Player {}:", ["I", "II", "III", "IV"][seat]),
        |seat| format!("jogador {}:", ["a", "b", "c", "d"][seat]),
        |seat| format!("- **Thread {seat}**:"),
    ];
    let piles: [fn(usize, &str, &str) -> String; 13] = [
        |pile, _, _| format!("pile {pile}:"),
        |pile, _, _| format!("Monte {}:", pile + 1),
        |pile, _, _| format!("pilha {}-{}:", pile + 1, (pile + 1) % 4 + 1),
        |_, giver, taker| format!("Pilha {giver}-{taker}:"),
        |_, giver, taker| format!("pilha entre {taker} e {giver}"),
        |_, giver, taker| format!("pile from {giver} to {taker}:"),
        |_, giver, taker| format!("{giver} -> {taker}:"),
        |_, giver, taker| format!("pile {taker} ← {giver}:"),
        |_, giver, taker| format!("pilha {}{}:", &giver[..1], &taker[..1]),
        |_, giver, _| format!("{giver}'s pile:"),
        |_, giver, _| format!("pile to the left of {giver}:"),
        |_, _, taker| format!("monte à direita de {taker}:"),
        |pile, _, taker| format!("pile {pile}, on {taker}'s right:"),
    ];
    let mut random = Random::new(1);
    for (hand, pile) in hands.iter().flat_map(|hand| piles.map(|pile| (hand, pile))) {
        let hand = |seat: usize| format!("{} {}", hand(seat), HANDS[seat]);
        let pile = |seat: usize| {
            format!("{} {}", pile(seat, NAMES[seat], NAMES[(seat + 1) % 4]), PILES[seat])
        };
        let mut sides: [Vec<String>; 2] = [(0..4).map(hand).collect(), (0..4).map(pile).collect()];
        sides.iter_mut().for_each(|side| random.shuffle(side));
        let mut mixed = sides.concat();
        random.shuffle(&mut mixed);
        let with_bar = sides.map(|side| side.join(" / ")).join(" | ");
        for typed in [with_bar, mixed.join("\n"), mixed.join("; ")] {
            let read = typed.parse::<Deal>().map(|deal| deal.to_string());
            assert_eq!(read, Ok(written(" / ", " | ")), "{typed}");
        }
    }
}

#[test]
fn other_layouts_give_the_same_deal() {
    let spelled = |names: [&str; 4]| {
        let suits = ["O", "C", "E", "P"].into_iter().zip(names);
        suits.fold(written(" / ", " | "), |text, (letter, name)| text.replace(letter, name))
    };
    let templates = [
        "HA / PA / HB / PB / HC / PC / HD / PD",
        "HA, PA, HB, PB, HC, PC, HD, PD",
        "HA\tPA\nHB\tPB\nHC\tPC\nHD\tPD",
        "HA / HB / HC / HD / PA / PB / PC / PD",
        "HA | HB | HC | HD | PA | PB | PC | PD",
        "Carla: HC / Daniel: HD / Ana: HA / Beto: HB | PA / PB / PC / PD",
        "Beto: HB | PB\nAna: HA | PA\nDaniel: HD | PD\nCarla: HC | PC",
        "| Beto | HB | PB |\n| Ana | HA | PA |\n| Daniel | HD | PD |\n| Carla | HC | PC |",
        "Beto:\n  mão: HB\n  pilha: PB\nAna:\n  mão: HA\n  pilha: PA\n\
         Carla:\n  mão: HC\n  pilha: PC\nDaniel:\n  mão: HD\n  pilha: PD",
        "Ana: HA, right pile: PD; Beto: HB, right pile: PA; \
         Carla: HC, right pile: PB; Daniel: HD, right pile: PC",
        "Pilhas: PA / PB / PC / PD\nMãos: HA / HB / HC / HD",
        "Mãos\nBeto HB\nAna HA\nCarla HC\nDaniel HD\n\nMontes iniciais\nPA\nPB\nPC\nPD",
        "hands: HA HB HC HD piles: PA PB PC PD",
        "{\"piles\": [[PA], [PB], [PC], [PD]], \"hands\": [[HA], [HB], [HC], [HD]]}",
        "Exemplo 3: HA / HB / HC / HD | PA / PB / PC / PD",
        "Partida 3\nBeto: HB\nAna: HA\nCarla: HC\nDaniel: HD\nPA\nPB\nPC\nPD",
        "2. HB\n1. HA\n3. HC\n4. HD\n|\n4) PD\n1) PA\n2) PB\n3) PC",
        "João: HA / Zé: HB / Rui: HC / Inês: HD | \
         Inês-João: PD / João-Zé: PA / Zé-Rui: PB / Rui-Inês: PC",
        "Ana: HA / Bruno: HB / Carla: HC / Diogo: HD | PA / PB / PC / PD",
    ];
    let others = [
        spelled([" de ouros", " de Copas", " de espadas", " de paus"]),
        spelled(["♦", "♥\u{fe0f}", "♠", " of clubs"]),
        written(" / ", " | ").replace("2P 4E", "2P e 4E").replace("6E 3O", "6E and 3O"),
    ];
    for typed in templates.map(filled).into_iter().chain(others) {
        let read = typed.parse::<Deal>().map(|deal| deal.to_string());
        assert_eq!(read, Ok(written(" / ", " | ")), "{typed}");
    }
}

#[test]
fn what_could_mean_two_deals_is_refused_with_its_cause() {
    let with_pile = |label| format!("HA / HB / HC / HD | {label}: PA / PB / PC / PD");
    let with_hands = |hands| format!("{hands} | PA / PB / PC / PD");
    for (template, cause) in [
        (with_hands("Beto: HB / HA / HC / HD"), "another hand has no name"),
        (with_hands("Betto: HB / Ana: HA / Carla: HC / Daniel: HD"), "'Betto' does not tell"),
        (with_hands("Ana: HA / Ana: HB / Carla: HC / Daniel: HD"), "Ana's hand is given twice"),
        (with_hands("Ana: HA / Beto: HB / Carla: HC / Eva: HD"), "'Eva' is nobody at a table of 4"),
        (with_hands("HB (Beto) / HA (Ana) / HC / HD"), "'Beto' has no cards after it"),
        (with_hands("Beto, Ana, Carla, Daniel: HB / HA / HC / HD"), "names several players"),
        (with_hands("Ana: HA / left of Ana: HB / HC / HD"), "cannot tell whose hand"),
        (with_hands("player 3 (Ana): HA / HB / HC / HD"), "of different seats"),
        (with_pile("pilha Ana-Carla"), "not neighbours"),
        (with_pile("pilha de Beto para Ana"), "cards go from Ana to Beto"),
        (with_pile("pile next to Ana"), "what 'next' means"),
        (with_pile("piles, top card last"), "what 'top' means"),
        (with_pile("pile 3"), "another pile has no name"),
        ("PD / HA / PA / HB / PB / HC / PC / HD".to_owned(), "the piles come first"),
        (
            "pile: PD / HA / pile: PA / HB / pile: PB / HC / pile: PC / HD".to_owned(),
            "needs a name",
        ),
        ("1O 1C / 2O 2C / 3O 3C / 4O 4C".to_owned(), "nothing tells the hands from the piles"),
    ] {
        let typed = filled(&template);
        assert!(refusal(&typed).contains(cause), "{typed}: {}", refusal(&typed));
    }
}

#[test]
fn other_tables_are_read_with_any_separator() {
    for [players, copies, pile] in [[2, 4, 2], [3, 3, 2], [4, 2, 4], [8, 2, 1], [24, 4, 2]] {
        let deal = Deal::from_seed(Size::new(players, None, copies, pile).unwrap(), 1);
        for separator in ["/", ";", "\n"] {
            let typed = deal.to_string().replace('/', separator);
            assert_eq!(typed.parse(), Ok(deal.clone()), "{typed}");
        }
    }
}

#[test]
fn a_common_slip_gets_its_own_hint() {
    let clean = written(" / ", " | ");
    let piles_first = |between, bar| format!("{}{bar}{}", PILES.join(between), HANDS.join(between));
    for (typed, hint) in [
        (clean.replace('O', "0"), "the letter O, not a zero, so write 2O"),
        (piles_first(" / ", " | "), "the piles come first"),
        (piles_first(" ", " | "), "the piles come first"),
        (piles_first("\n", "\n"), "the piles come first"),
        (written(" ", " ").replace("1C ", ""), "23 cards, and a flat list needs 24"),
        (written("\n", "\n").replace("4E\n2O", "4E 2O\n"), "Ana's hand should have 4 cards"),
        (String::new(), "0 cards"),
    ] {
        assert!(refusal(&typed).contains(hint), "{typed}: {}", refusal(&typed));
    }
}

#[test]
fn the_deal_line_of_a_match_can_be_pasted_in_any_language() {
    let sandbox = Sandbox::new();
    for language in ["en", "pt", "pt-BR"] {
        let play = format!("riffle play quadra --seed 5 --matches 1 --variant 5 --lang {language}");
        let text = sandbox.expect(0, &play).out;
        let line = text.lines().find(|line| line.contains('|')).unwrap();
        assert_eq!(sandbox.expect(0, &format!("{play} --deal '{line}'")).out, text);
    }
}

#[test]
fn a_list_with_bullets_is_not_taken_for_a_flag() {
    let play = |deal: &str| {
        let line = format!("riffle play quadra --seed 1 --matches 1 --deal '{deal}'");
        Sandbox::new().expect(0, &line).out
    };
    let listed = filled("- Beto: HB - Ana: HA - Carla: HC - Daniel: HD | PA / PB / PC / PD");
    assert_eq!(play(&listed), play(&written(" / ", " | ")));
}
