use crate::support::Sandbox;
use crate::{ENDLESS, SHORT, model, stored, verdicts};
use riffle::models::quadra::{Outcome, seat_name};
use riffle::{Explorer, Verdict};
use serde_json::{Map, Value, json};

#[test]
fn any_deal_is_proved_for_both_variants() {
    let proof = Sandbox::new().json(0, "riffle verify quadra");
    assert_eq!(proof["verdict"], "holds");
    for property in [
        "no-deadlock",
        "no-starvation",
        "one-winner",
        "stops-after-claim",
        "pile-limit",
        "hand-limit",
    ] {
        assert_eq!(verdicts(&proof, "explore", property), ["holds"; 2], "{property}");
        assert_eq!(verdicts(&proof, "loom", property), ["holds-within-bound"; 4], "{property}");
    }
    assert_eq!(verdicts(&proof, "argument", "ends"), ["holds"; 2]);
}

#[test]
#[ignore = "slow"]
fn real_deals_have_the_independently_computed_winners_and_moves() {
    compare_stored_deals(7);
}

#[test]
#[ignore = "a long campaign"]
fn all_stored_deals_have_the_independently_computed_winners_and_moves() {
    compare_stored_deals(1);
}

fn compare_stored_deals(step: usize) {
    let cases: Vec<Value> =
        serde_json::from_slice(&std::fs::read(stored("deals.json")).unwrap()).unwrap();
    for case in cases.iter().step_by(step) {
        let flag = |name| (name, case[name].as_str().unwrap());
        let findings = riffle::verify(&model(&[flag("deal"), flag("variant"), flag("strategy")]));
        for check in &findings.checks {
            let fails = check.property == "ends" && case["ends"] == false;
            assert_eq!(
                check.verdict,
                if fails { Verdict::Violated } else { Verdict::Holds },
                "{case}\n{findings}"
            );
        }
        let outcomes = findings.outcomes::<Outcome>();
        assert_eq!(outcomes.is_empty(), case["ends"] == false);
        let (mut winners, mut most) = (Map::new(), Map::new());
        for outcome in &outcomes {
            let seat = outcome.winner.unwrap();
            assert_eq!(
                *winners.entry(seat_name(seat)).or_insert(json!(outcome.moves[seat])),
                outcome.moves[seat]
            );
        }
        if case["ends"] == true {
            for seat in 0..4 {
                most.insert(seat_name(seat), json!(outcomes.iter().map(|it| it.moves[seat]).max()));
            }
            assert_eq!(Value::from(winners), case["possible_winners_and_their_moves"], "{case}");
            assert_eq!(Value::from(most), case["most_moves"], "{case}");
        }
    }
}

#[test]
#[ignore = "slow"]
fn patient_ends_the_deal_that_greedy_cannot() {
    let sandbox = Sandbox::new();
    let deal = format!("riffle verify quadra --variant five --deal '{ENDLESS}'");
    let patient = sandbox.json(0, &deal);
    assert!(!patient["winners"].as_array().unwrap().is_empty());
    for property in ["ends", "fifo-order", "cards-conserved", "winner-holds-set"] {
        assert_eq!(verdicts(&patient, "explore", property), ["holds"]);
    }
    assert_eq!(sandbox.json(1, &format!("{deal} --strategy greedy"))["winners"], json!([]));
}

#[test]
#[ignore = "slow"]
fn an_endless_deal_of_greedy_is_found_and_its_cycle_shown() {
    let said = Sandbox::new().expect(1, "riffle verify quadra --strategy greedy --only ends");
    assert!(
        said.out.contains("ends is violated") && said.out.contains("the cycle starts"),
        "{}",
        said.out
    );
}

#[test]
fn each_fault_has_a_short_trace_that_replays() {
    let faults = [
        ("no-wake", "no-deadlock"),
        ("racy-claim", "one-winner"),
        ("wait-once", "pile-limit"),
        ("hold-both", "no-deadlock"),
        ("spin", "no-starvation"),
    ];
    for (fault, property) in faults {
        for variant in ["five", "four"] {
            let model = model(&[("fault", fault), ("variant", variant)]);
            let findings = Explorer::new().only(property).run(&model).unwrap();
            let trace = findings.counterexample().unwrap();
            assert!(trace.to_string().lines().count() < 40, "{trace}");
            assert_eq!(trace.replay(&model).unwrap().violates(), Some(property));
        }
    }
}

#[test]
fn reductions_change_no_verdict_of_any_fault() {
    for fault in ["no-wake", "racy-claim", "hold-both", "spin"] {
        let model = model(&[("fault", fault), ("players", "2"), ("variant", "four")]);
        let verdicts = |reduce| -> Vec<_> {
            Explorer::new()
                .reduce(reduce)
                .run(&model)
                .unwrap()
                .checks
                .iter()
                .map(|it| it.verdict)
                .collect()
        };
        assert_eq!(verdicts(true), verdicts(false), "{fault}");
    }
}

#[test]
#[ignore = "slow"]
fn loom_passes_the_game_within_its_bounds() {
    let sandbox = Sandbox::new();
    for flags in [
        "--players 2 --moves 1",
        "--moves 2 --preemptions 1",
        &format!("--deal '{SHORT}' --preemptions 1"),
    ] {
        let found = sandbox.json(
            0,
            &format!(
                "LOOM_MAX_PERMUTATIONS=1 riffle verify quadra --engine loom --variant five {flags}"
            ),
        );
        assert_eq!(found["verdict"], "holds-within-bound");
        assert!(found["checks"][0]["executions"].as_u64().unwrap() > 100, "{found}");
    }
}

#[test]
fn loom_finds_the_faults_that_need_no_spurious_wake_up_or_cycle() {
    let sandbox = Sandbox::new();
    for (fault, property) in [
        ("no-wake", "no-deadlock"),
        ("racy-claim", "one-winner"),
        ("hold-both --players 2", "no-deadlock"),
    ] {
        for variant in ["five", "four"] {
            let flags = format!("--engine loom --variant {variant} --fault {fault}");
            let found = sandbox.json(1, &format!("riffle verify quadra {flags} --trace t.json"));
            assert_eq!(verdicts(&found, "loom", property), ["violated"], "{flags}");
            assert_eq!(sandbox.json(1, "riffle replay t.json")["checks"][0]["property"], property);
        }
    }
}

#[test]
fn a_search_that_is_cut_short_is_incomplete() {
    let sandbox = Sandbox::new();
    for limit in
        ["--max-states 100", "--max-memory 1M", "--timeout 0", "--engine loom --max-states 5"]
    {
        let found = sandbox.json(3, &format!("riffle verify quadra --only no-deadlock {limit}"));
        assert_eq!(found["verdict"], "incomplete", "{limit}");
        assert!(found["checks"][0]["reason"].as_str().unwrap().contains("limit"));
    }
}

#[test]
fn counts_and_traces_do_not_depend_on_jobs() {
    let sandbox = Sandbox::new();
    let with_jobs = |jobs| {
        let line = format!(
            "riffle verify quadra --players 5 --variant four --fault no-wake --only no-deadlock --jobs {jobs}"
        );
        (
            sandbox.expect(1, &format!("{line} --trace t.json")).out,
            std::fs::read(sandbox.path("t.json")).unwrap(),
        )
    };
    assert_eq!(with_jobs(1), with_jobs(3));
}

#[test]
fn the_argument_for_the_ending_inherits_what_the_table_assumes() {
    let flags = "--players 2 --variant five --only ends --fault spin --fairness strong";
    let found = Sandbox::new().json(0, &format!("riffle verify quadra {flags}"));
    assert!(found["checks"][0]["assumptions"].to_string().contains("strong fairness"), "{found}");
}

#[test]
fn a_table_that_no_deck_fits_is_proved_with_a_warning_about_its_ending() {
    let said = Sandbox::new().expect(0, "riffle verify quadra --players 3 --variant five");
    assert!(said.err.contains("ends is not checked"), "{said:?}");
}

#[test]
fn the_cycle_of_an_endless_deal_can_be_drawn_by_name() {
    let flags = "--players 2 --strategy greedy --counterexample --only ends";
    Sandbox::new().expect(0, &format!("riffle graph quadra {flags} --out cycle.json"));
}

#[test]
fn the_c11_engine_passes_a_short_game_with_no_bound_on_preemptions() {
    let sandbox = Sandbox::new();
    let found = sandbox.json(0, "riffle verify quadra --engine c11 --players 2");
    assert_eq!(found["verdict"], "holds-within-bound");
    assert_eq!(found["checks"][0]["engine"], "c11");
    assert_eq!(found["checks"][0]["executions"], 20);
    let line = "riffle verify quadra --engine c11 --players 2 --moves 2 --fault hold-both";
    sandbox.expect(1, &format!("{line} --trace stuck.json"));
    assert!(sandbox.expect(1, "riffle replay stuck.json").out.contains("no-deadlock is violated"));
}
