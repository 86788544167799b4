//! `--strategy-command`, with programs in Python.

use crate::support::Sandbox;
use crate::{ENDLESS, SHORT};
use serde_json::Value;
use std::fs;

const MINE: &str = "--strategy-command 'python3 mine.py'";
const EXAMPLE: &str = include_str!("../../examples/strategy.py");
const TWO_PLAYERS: &str = "--players 2";

/// A folder with the example as `mine.py`, whose `discard` starts with the statements `first`.
fn with_program(first: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let body = "    rarest = ";
    assert!(EXAMPLE.contains(body));
    let source = EXAMPLE.replace(body, &format!("    {first}\n{body}"));
    fs::write(sandbox.path("mine.py"), format!("import os, random, time\nseen = []\n{source}"))
        .unwrap();
    sandbox
}

fn without(mut document: Value, keys: &[&str]) -> Value {
    for key in keys {
        document.as_object_mut().unwrap().remove(*key);
    }
    document
}

#[test]
#[ignore = "slow"]
fn greedy_in_python_plays_and_counts_as_the_built_in_does() {
    let sandbox = with_program("pass");
    let both = |command: &str| {
        [MINE, "--strategy greedy"]
            .map(|strategy| sandbox.json(0, &format!("{command} {strategy}")))
    };
    // A digest covers the strategy's name too.
    let [mine, built_in] = both("riffle play quadra --seed 3 --matches 4").map(|played| {
        let matches = played["matches"].as_array().unwrap().iter();
        matches.map(|it| without(it.clone(), &["digest"])).collect::<Vec<_>>()
    });
    assert_eq!(mine, built_in);
    for variant in ["five", "four"] {
        let censuses = both(&format!("riffle census quadra {TWO_PLAYERS} --variant {variant}"));
        let [mine, built_in] = censuses.map(|it| without(it, &["strategy", "checksum"]));
        assert_eq!(mine, built_in);

        let proofs = both(&format!("riffle verify quadra --variant {variant} --deal '{SHORT}'"));
        let [mine, built_in] =
            proofs.map(|it| (it["winners"].clone(), it["checks"][0]["states"].clone()));
        assert!(mine.1.is_number());
        assert_eq!(mine, built_in);
    }
}

#[test]
#[ignore = "slow"]
fn no_copy_of_the_program_is_asked_a_question_twice() {
    let sandbox = with_program("print(seat, memory, hand, file=open(f'{os.getpid()}.log', 'a'))");
    sandbox.expect(0, &format!("riffle hunt quadra {TWO_PLAYERS} --seed 1 --runs 100 {MINE}"));
    assert_eq!(sandbox.expect(0, "for log in *.log; do sort $log | uniq -d; done").out, "");
    assert!(sandbox.expect(0, "cat *.log").out.lines().count() > 50);
}

#[test]
#[ignore = "slow"]
fn verify_refutes_a_program_that_may_not_end_and_proves_one_that_does() {
    let command = format!("riffle verify quadra {TWO_PLAYERS} --variant four --only ends {MINE}");
    assert_eq!(with_program("pass").json(1, &command)["verdict"], "violated");
    let patient = "if memory == 16: return [rank != seat + 1 for rank in hand].index(True), 16\n    memory += 1";
    assert_eq!(with_program(patient).json(0, &command)["verdict"], "holds");
}

#[test]
#[ignore = "slow"]
fn traces_replay_without_the_program_and_never_name_it() {
    let sandbox = with_program("pass");
    let played = sandbox.json(0, &format!("riffle play quadra --matches 1 --record . {MINE}"));
    let endless =
        format!("riffle verify quadra --variant five --deal '{ENDLESS}' --trace endless.json");
    sandbox.expect(1, &format!("{endless} {MINE}"));
    fs::remove_file(sandbox.path("mine.py")).unwrap();
    for played in played["matches"].as_array().unwrap() {
        let replayed = sandbox.json(0, &format!("riffle replay {}", played["trace"]));
        assert_eq!(&replayed["matches"][0], played);
    }
    assert!(sandbox.expect(1, "riffle replay endless.json").out.contains("ends is violated"));
    sandbox.expect(1, "grep python *.json");

    let trace = fs::read_to_string(sandbox.path("endless.json")).unwrap();
    let edited =
        trace.replace("\"parameters\": {", "\"parameters\": {\"strategy-command\":\"touch ran\",");
    fs::write(sandbox.path("edited.json"), edited).unwrap();
    assert!(
        sandbox.expect(2, "riffle replay edited.json").err.contains("no flag 'strategy-command'")
    );
    assert!(!sandbox.path("ran").exists());
}

#[test]
#[ignore = "slow"]
fn shards_merge_without_the_program_unless_they_are_of_two() {
    let sandbox = with_program("pass");
    fs::write(sandbox.path("other.py"), EXAMPLE.replace("min(hand", "max(hand")).unwrap();
    for (job, code) in [
        ("census quadra --variant five", 0),
        ("hunt quadra --seed 1 --runs 200 --fault no-wake", 1),
    ] {
        let job = format!("riffle {job} {TWO_PLAYERS}");
        let whole = without(sandbox.json(code, &format!("{job} {MINE}")), &["trace", "checksum"]);
        sandbox.expect(code, &format!("{job} {MINE} --shard 1/2 --json > 1.json"));
        sandbox.expect(code, &format!("{job} {MINE} --shard 2/2 --json > 2.json"));
        let other = MINE.replace("mine", "other");
        sandbox.expect(
            0,
            &format!("{job} {other} --shard 2/2 --json > other.json; test -s other.json"),
        );
        sandbox.expect(0, "mv mine.py away.py");
        assert_eq!(
            without(sandbox.json(code, "riffle merge 1.json 2.json"), &["trace", "checksum"]),
            whole
        );
        assert!(sandbox.expect(2, "riffle merge 1.json other.json").err.contains("mismatched"));
        sandbox.expect(0, "mv away.py mine.py");
    }
}

#[test]
#[ignore = "slow"]
fn a_program_that_misbehaves_gets_an_error_that_says_how() {
    for (first, cause) in [
        ("sys.exit(3)", "ended (exit status: 3) without answering '0 0 "),
        ("raise ValueError('my bug')", "ValueError: my bug"),
        ("print('thinking')", "with 'thinking': an answer is two whole numbers"),
        ("print('x' * 999999)", "an answer is two whole numbers"),
        ("return 5, 0", "from 0 to 4"),
        ("return -1, 0", "from 0 to 4"),
        ("return 0, -1", "MEMORY must be from 0 to 4294967295"),
        ("return 0, '0\\n0 0'", "more than one line"),
        ("return 0, random.getrandbits(32)", "contradicts itself"),
        ("seen.append(hand); return len(seen) % 5, 0", "contradicts itself"),
    ] {
        let said =
            with_program(first).expect(2, &format!("riffle play quadra --seed 1 --json {MINE}"));
        assert!(said.out.is_empty() && said.err.contains(cause), "{first}: {said:?}");
    }
    let hangs = with_program("time.sleep(600)");
    let said = hangs.expect(2, &format!("riffle play quadra {MINE} --strategy-timeout 0.5"));
    assert!(said.err.contains("did not answer") && said.err.contains("flush"), "{said:?}");
}

#[test]
#[ignore = "slow"]
fn a_second_line_is_never_taken_for_the_next_answer() {
    // Every answer is the same, so only counting the lines can tell. The second comes so late that
    // the next question has been asked.
    let source = |when: &str| {
        format!(
            "import sys, time\nfor count, _ in enumerate(sys.stdin):\n    time.sleep(0.002)\n    \
             print(0, 0)\n    if {when}: time.sleep(0.02); print(0, 0)\n"
        )
    };
    let one_deal = format!("quadra {TWO_PLAYERS} --variant five --seed 1");
    for (when, command) in [
        ("True", format!("play {one_deal} --matches 1")),
        ("count == 3", format!("play {one_deal} --matches 1")),
        ("count == 3", format!("verify {one_deal}")),
        ("count == 3", format!("hunt {one_deal} --runs 1")),
        ("count == 3", format!("graph {one_deal} --out graph.json")),
    ] {
        let sandbox = Sandbox::new();
        fs::write(sandbox.path("mine.py"), source(when)).unwrap();
        let said = sandbox.expect(2, &format!("riffle {command} {MINE}"));
        assert!(said.out.is_empty() && said.err.contains("more than one line"), "{said:?}");
    }
}

/// A strategy that starts a child, and then does `rest`. Each holds riffle's standard error open,
/// so `Sandbox::expect` returns only once all have ended.
fn with_a_child(rest: &str) -> Sandbox {
    let sandbox = with_program("pass");
    let script = format!("(sleep 30; echo orphan >&2) & touch started; {rest}");
    fs::write(sandbox.path("parent.sh"), script).unwrap();
    sandbox
}

#[test]
#[ignore = "slow"]
fn a_program_and_its_children_end_with_riffle() {
    let strategy = "--strategy-command 'sh parent.sh' --strategy-timeout 60";
    let said = with_a_child("python3 mine.py")
        .expect(0, &format!("riffle play quadra --matches 1 {strategy}"));
    assert_eq!(said.err, "");
    for (command, signal, code) in [
        ("play", "TERM", 143),
        ("play", "HUP", 129),
        ("play", "INT", 130),
        ("play", "KILL", 137),
        ("verify", "TERM", 143),
        ("verify", "INT", 3),
    ] {
        // Only the first copy shows its errors, and only it is asked the first question.
        let said = with_a_child("read question; touch asked; wait").expect(
            code,
            &format!(
                "riffle {command} quadra --seed 1 {strategy} & \
                 until [ -e asked ]; do sleep 0.02; done; kill -{signal} $!; wait $!"
            ),
        );
        assert!(said.out.is_empty() && !said.err.contains("orphan"), "{signal}: {said:?}");
    }
}

#[test]
fn a_hangup_is_still_ignored_under_nohup() {
    let sandbox = with_a_child("until [ -e go ]; do sleep 0.02; done; python3 mine.py");
    let line = "nohup riffle play quadra --matches 1 --strategy-command 'sh parent.sh' & \
                until [ -e started ]; do sleep 0.02; done; kill -HUP $!; touch go; wait $!";
    assert!(sandbox.expect(0, line).out.contains("summary"));
}

#[test]
fn a_late_failure_leaves_no_verdict() {
    let sandbox = with_program("seen.append(hand); assert len(seen) < 20");
    for command in ["verify quadra --only ends", "hunt quadra", "census quadra --variant five"] {
        let said = sandbox.expect(2, &format!("riffle {command} {TWO_PLAYERS} {MINE}"));
        assert!(
            said.out.is_empty() && said.err.contains("without answering"),
            "{command}: {said:?}"
        );
    }
}

#[test]
#[ignore = "slow"]
fn a_counter_that_never_stops_is_refused_on_an_endless_deal() {
    let command = format!("riffle play quadra --variant five --deal '{ENDLESS}' {MINE}");
    let said = with_program("memory = (memory or seat) + 4").expect(2, &command);
    assert!(said.err.contains("a counter must stop"), "{said:?}");
}

#[test]
fn bad_usage_names_its_cause() {
    for (flags, cause) in [
        ("--strategy-command ''", "is empty"),
        ("--strategy-command no-such-program", "cannot start 'no-such-program'"),
        ("--strategy-command \"python3 'mine.py\"", "missing closing quote"),
        ("--strategy-command cat --strategy greedy", "cannot be used with"),
        ("--strategy command", "name it with --strategy-command"),
        ("--strategy 'command: 0 0 1 2 = 7 0'", "answers are damaged"),
    ] {
        let said = Sandbox::new().expect(2, &format!("riffle play quadra {flags}"));
        assert!(said.err.contains(cause), "{flags}: {said:?}");
    }
}
