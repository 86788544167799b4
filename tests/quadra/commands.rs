use crate::SHORT;
use crate::support::Sandbox;

#[test]
fn bad_input_names_its_cause() {
    let deal = |from, to| format!("play quadra --deal '{}'", SHORT.replace(from, to));
    let cases = [
        (deal("3C ", ""), "3C is missing"),
        (deal("3C", "4C"), "4C is dealt twice"),
        (deal("3C", "7C"), "unknown card 7C"),
        (deal("3C", "3é"), "unknown card '3é'"),
        (format!("verify quadra --players 6 --deal '{SHORT}'"), "do not fit the deal"),
        ("play quadra --players 5".into(), "impossible table"),
        ("verify quadra --players 1".into(), "impossible table"),
        ("verify quadra --ranks 7".into(), "impossible table"),
        ("verify quadra --pile 0".into(), "impossible table"),
        ("play quadra --matches 0".into(), "--matches"),
        ("play quadra --matches -1".into(), "--matches"),
        ("play quadra --players -2".into(), "impossible table: players"),
        ("play quadra --record /dev/null".into(), "/dev/null is not a folder"),
        ("play quadra --strategy bold".into(), "patient or greedy"),
        ("play quadra --variant six".into(), "five, four or both"),
        ("play quadra --slow Zed=2".into(), "Ana, Beto, Carla or Daniel"),
        ("play quadra --lang fr".into(), "en, pt, pt-BR"),
        ("play quadra --show --json".into(), "cannot go with --json"),
        ("play quadra --show --players 18".into(), "at most 16 players"),
        ("play quadra --pace 1".into(), "--show"),
        ("verify quadra --fault typo".into(), "no-wake"),
        ("verify quadra --only typo".into(), "no-deadlock"),
        ("verify quadra --engine loom --players 6".into(), "1 to 5 processes"),
        ("verify quadra --seed 1 --moves 1".into(), "cannot go with"),
        ("verify poker".into(), "quadra"),
        ("replay nowhere.json".into(), "nowhere.json"),
    ];
    for (line, cause) in cases {
        let said = Sandbox::new().expect(2, &format!("riffle {line}"));
        assert!(said.err.contains(cause) && said.out.is_empty(), "{line}: {said:?}");
    }
}

#[test]
fn a_deal_is_read_as_people_type_it() {
    let play = |deal: &str| {
        Sandbox::new()
            .expect(0, &format!("riffle play quadra --seed 1 --matches 1 --deal '{deal}'"))
            .out
    };
    let typed = format!("  {} ", SHORT.to_lowercase().replace(" / ", "/").replace(' ', " ,  "));
    assert_eq!(play(&typed), play(SHORT));
}

#[test]
fn a_counterexample_never_replaces_another_file() {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("quadra-no-deadlock.json"), "mine").unwrap();
    let found = sandbox.json(1, "riffle verify quadra --fault no-wake --variant five");
    assert_eq!(found["trace"], "quadra-no-deadlock-2.json");
    assert_eq!(std::fs::read(sandbox.path("quadra-no-deadlock.json")).unwrap(), b"mine");
}

#[test]
fn a_closed_pipe_ends_in_silence() {
    let said = Sandbox::new().expect(0, "riffle play quadra --seed 1 --matches 100000 | head -1");
    assert_eq!((said.out.lines().count(), said.err.as_str()), (1, ""));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_leaves_no_half_file() {
    let sandbox = Sandbox::new();
    assert!(sandbox.expect(2, "riffle play quadra --seed 1 > /dev/full").err.contains("No space"));
    let said =
        sandbox.expect(2, "trap '' XFSZ; ulimit -f 2; riffle play quadra --seed 1 --record out");
    assert!(said.err.contains("cannot write out/"), "{said:?}");
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_search_says_what_it_covered() {
    // The search has begun once the program has its main, signal and search threads.
    let line = "riffle verify quadra --players 24 --variant four --json & \
                until [ $(ls /proc/$!/task | wc -l) -ge 3 ]; do sleep 0.05; done; kill -INT $!; wait $!";
    let said = Sandbox::new().expect(3, line);
    assert!(said.out.contains("interrupted") && said.out.contains("\"states\""), "{said:?}");
}

#[test]
fn colour_obeys_pipes_and_no_color() {
    let is_coloured =
        |prefix| Sandbox::new().expect(0, &format!("{prefix} riffle models")).out.contains('\x1b');
    assert!(
        is_coloured("NO_COLOR= CLICOLOR_FORCE=1")
            && !is_coloured("")
            && !is_coloured("NO_COLOR=1 CLICOLOR_FORCE=1")
    );
}

#[test]
fn every_command_has_an_example_and_completes() {
    let sandbox = Sandbox::new();
    let script = sandbox.expect(0, "riffle completions bash").out;
    let help = sandbox.expect(0, "riffle --help").out;
    let listed = help
        .lines()
        .skip_while(|&line| line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let names: Vec<&str> = names.filter(|&name| name != "help").collect();
    assert!(names.len() >= 8, "{help}");
    for name in names {
        assert!(
            sandbox
                .expect(0, &format!("riffle {name} --help"))
                .out
                .contains(&format!("  riffle {name}")),
            "{name}"
        );
        assert!(script.contains(name));
    }
}
