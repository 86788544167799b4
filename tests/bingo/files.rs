//! Files as people save them give the same game, and spoilt ones a message with the place.

use crate::{case, game_of, json_case, seeded};
use proptest::prelude::*;
use riffle::models::bingo::{Cards, Game, read_game};

const M: &str = "6 7 5 4\n3 2 8 1\n";
const E: &str = "1 7 2 4 6 5 8 3\n";

fn expected() -> Game {
    let cards = Cards::from_rows(&[[6, 7, 5, 4], [3, 2, 8, 1]]).unwrap();
    Game::new(cards, vec![1, 7, 2, 4, 6, 5, 8, 3]).unwrap()
}

/// With no `draw`, both come from the cards' file.
fn read(cards: impl AsRef<[u8]>, draw: Option<&str>) -> Result<Game, String> {
    let folder = tempfile::tempdir().unwrap();
    let [cards_path, draw_path] = ["cards.txt", "draw.txt"].map(|name| folder.path().join(name));
    std::fs::write(&cards_path, cards).unwrap();
    std::fs::write(&draw_path, draw.unwrap_or("")).unwrap();
    read_game(&cards_path, if draw.is_some() { &draw_path } else { &cards_path })
        .map_err(|error| error.to_string())
}

#[test]
fn every_saved_form_goes_with_every_other() {
    let expected = game_of(&json_case("saved/expected.json"));
    for cards in ["ascii-M.txt", "csv-M.csv", "disp-M.txt", "mat2str-M.txt", "text-both.txt"] {
        for draw in ["ascii-E.txt", "csv-E.csv", "disp-E.txt", "mat2str-E.txt", "text-both.txt"] {
            let saved = case("saved");
            assert_eq!(read_game(saved.join(cards), saved.join(draw)).unwrap(), expected);
        }
    }
}

#[test]
fn cards_read_the_same_however_they_are_written() {
    for text in [
        "\u{feff}6,7,5,4\r\n\r\n3,2,8,1\r\n",
        "6;7;5;4;\r3;2;8;1;",
        "6,7,5,4;\n3,2,8,1;\n",
        "6, 7, 5, 4,\n3, 2, 8, 1,\n,,,\n",
        "6,0;7,0;5,0;4,0\n3,00;2,00;8,00;1,00",
        "6,0 7,0 5,0 4,0\n3,0 2,0 8,0 1,0",
        "6,0\t7\t5\t4\n3\t2\t8\t1,00E+00",
        "\"6,0\",\"7,0\",\"5\",\"4\"\n\"3\",\"2\",\"8\",\"1\"",
        "sep=;\n6;7;5;4\n3;2;8;1",
        "| 6 | 7 | 5 | 4 |\n| 3 | 2 | 8 | 1 |",
        "6:7:5:4\n3:2:8:1",
        "Cartões do jogo 1\n6 7 5 4\n3 2 8 1\nEnd of file",
        "Game 1\nsize = 2\n\n6 7 5 4\n3 2 8 1",
        "Bingo 2024 2025\n6 7 5 4\n3 2 8 1",
        "Player 1,,,Player 2,\n6,7,,5,4\n3,2,,8,1",
        "6\u{a0}7\u{a0}5\u{a0}4\n3 2 8 1",
        "M = [6 7 5 4; 3 2 8 1];",
        "cartoes=[6,7,5,4 % top\n 3,2, ... more ]\n 8,1]",
        "M =\n[6 7 5 4\n3 2 8 1]",
        "M = [6 3; 7 2; 5 8; 4 1]';",
        "int32([6 7 5 4;3 2 8 1])",
        "6 7 5 4; 3 2 8 1",
        "%{\nM = [1 2; 3 4]\n%}\nM = [6:7 5:-1:4; 3 2 8 1]",
        ">> M\n\nM =\n\n  2×4 int32 matrix\n\n   6   7   5   4\n   3   2   8   1\n\n>> ",
        "ans =\n  Columns 1 through 3\n 6 7 5\n 3 2 8\n  Column 4\n 4\n 1\n",
    ] {
        assert_eq!(read(text, Some(E)), Ok(expected()), "{text}");
    }
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = format!("\u{feff}{M}").encode_utf16().flat_map(bytes).collect();
        assert_eq!(read(utf16, Some(E)), Ok(expected()));
    }
}

#[test]
fn a_draw_may_be_a_row_or_a_column() {
    for text in [
        "1\n7\n2\n4\n6\n5\n8\n3",
        "Draw\n1,0\n7,0\n2,0\n4,0\n6,0\n5,0\n8,0\n3,0",
        "1;\n7;\n2;\n4;\n6;\n5;\n8;\n3;",
        "E = [1;7;2;4;6;5;8;3];",
        "E = 1 7 2 4 6 5 8 3",
        "E;1;7;2;4;6;5;8;3",
    ] {
        assert_eq!(read(M, Some(text)), Ok(expected()), "{text}");
    }
}

#[test]
fn one_file_may_hold_both() {
    for text in [
        format!("{M}{E}"),
        format!("{E}\n{M}"),
        format!("Cards\n{M}\nDraw\n{E}"),
        format!("E:\n{E}M:\n{M}"),
        format!(">> M = criar_cartoes(2,2)\nM =\n\n{M}\noctave:2> disp(E)\n{E}"),
        "nj = 2; E = [1 7 2 4 6 5 8 3], M = [6 7 5 4; 3 2 8 1]; R = jogo(M, E, 1)".to_owned(),
    ] {
        assert_eq!(read(&text, None), Ok(expected()), "{text}");
    }
}

#[test]
fn a_spoilt_matrix_is_refused_with_its_file_place_and_value() {
    let saved = "# name: M\n# type: matrix\n# rows: 2\n# columns: 4\n";
    for (text, message) in [
        (
            "6 7 5 4\n3 2 7 1",
            "line 2 (row 2, column 3): 7 appears twice, first at line 1 (row 1, column 2); 8 is missing",
        ),
        ("6 7 5 4\n3 2 9 1", "line 2 (row 2, column 3): 9 is outside the range 1 to 8"),
        ("6 7 5 4\n3 0 8 1", "0 is outside the range"),
        ("6 7 5 4\n3 -2 8 1", "-2 is outside the range"),
        ("6 7 5 4\n3 4294967298 8 1", "4294967298 is outside the range"),
        ("6 7 5 4\n3 2.5 8 1", "line 2 (row 2, column 2): 2.5 is not a whole number"),
        ("6;7;5;4\n3;2,5;8;1", "2.5 is not a whole number"),
        ("6 7 5 4\n3 NaN 8 1", "NaN is not a whole number"),
        ("6 7 5 4\n3 2 8 l", "line 2, item 4: 'l' is not a number"),
        ("x 7 5 4\n3 2 8 1", "line 1, item 1: 'x' is not a number"),
        ("6,7,5,4\n3,#REF!,8,1", "'#REF!' is not a number"),
        ("6 7 5 4\n3 2 8", "line 2: row 2 has 3 numbers (3 2 8) where other rows have 4"),
        ("6,7,5,4\n3,,8,1", "item 2 is empty"),
        ("2024\n6 7 5 4\n3 2 8 1", "line 1: row 1 has 1 number (2024)"),
        ("6 7 5\n3 2 1", "M has 2 rows and 3 columns"),
        ("M = [6 7 5 4; 3 2 8 1", "line 1: this '[' is never closed"),
        ("M = [6 7 5 4; 3 2 8 1] + 1", "'+ 1' is code"),
        ("M = [6 7 5 4; 3 2 8 1];\nM(1,1:2) = [7 6];", "line 2: 'M(1,1:2) = [7 6];' is code"),
        ("M = [6 7 5 4; 3 2 8 1]; M = fliplr(M);", "'fliplr(M)' is code"),
        ("M = [1 2; 3 4]\nM = [2 1; 3 4]", "M on line 1 and M on line 2"),
        (
            "Columns 3 and 4:\n5 4\n8 1\nColumns 1 and 2:\n6 7\n3 2",
            "line 1: the heading says columns 3 to 4",
        ),
        ("M =\n1.0e+03 *\n0.0010 0.0020\n0.0030 0.0040", "line 2: '1.0e+03 *' scales"),
        ("M = 1:1e12", "limit of 10,000,000 numbers"),
        ("E = [1 7 2 4 6 5 8 3]", "no matrix for the cards"),
        ("", "no matrix for the cards"),
        (&format!("{saved} 6 7 5 4\n"), "M is declared as 2×4 and its numbers are 1×4"),
        ("MATLAB 5.0 MAT-file", "save -text game.txt M E"),
        ("PK\x03\x04", "save the sheet as CSV"),
    ] {
        let error = read(text, Some(E)).unwrap_err();
        assert!(error.contains("cards.txt: ") && error.contains(message), "{text}\n{error}");
    }
}

#[test]
fn a_spoilt_draw_is_refused_with_its_file_place_and_value() {
    for (text, message) in [
        (
            "1 7 2 4 6 5 8",
            "line 1 (draw 7): the draw is too short, with 7 numbers where M has 8; 3 is missing",
        ),
        (
            "1 7 2 4 6 5 8 3 9",
            "line 1 (draw 9): 9 is outside the range 1 to 8; the draw is too long",
        ),
        ("1\n7\n2\n4\n6\n7\n8\n3", "line 6 (draw 6): 7 appears twice, first at line 2 (draw 2)"),
        ("1\n7\n2\n4\nb\n5\n8\n3", "line 5: 'b' is not a number"),
        (M, "one row or one column, and this is 2×4"),
    ] {
        let error = read(M, Some(text)).unwrap_err();
        assert!(error.contains("draw.txt: ") && error.contains(message), "{text}\n{error}");
    }
    assert!(read(E, None).unwrap_err().contains("no matrix for the draw"));
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_slip_of_one_character_is_refused_or_changes_nothing(
        name in prop::sample::select(&["text-both.txt", "disp-M.txt", "mat2str-M.txt", "csv-M.csv"]),
        at: prop::sample::Index,
        slip in "[0-9 ,;:.'\"\\[\\]()=%#\nMEé-]?",
        replaces: bool,
    ) {
        let saved = |name| std::fs::read_to_string(case("saved").join(name)).unwrap();
        let mut text = saved(name);
        let at = at.index(text.len());
        text.replace_range(at..at + usize::from(replaces), &slip);
        if let Ok(game) = read(&text, Some(&saved("csv-E.csv"))) {
            prop_assert_eq!(game, game_of(&json_case("saved/expected.json")), "{}", text);
        }
    }
}
