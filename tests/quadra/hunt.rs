use crate::support::Sandbox;

#[test]
#[ignore = "slow"]
fn every_safety_fault_is_found_shrunk_and_saved() {
    let sandbox = Sandbox::new();
    for players in [4, 12] {
        for fault in ["no-wake", "racy-claim", "wait-once", "hold-both"] {
            let found = sandbox.json(
                1,
                &format!(
                    "riffle hunt quadra --players {players} --fault {fault} --seed 1 --trace t.json"
                ),
            );
            let failure = &found["failure"];
            assert!(failure["operations"].as_u64() <= failure["operations_found"].as_u64());
            assert_eq!(
                sandbox.json(1, "riffle replay t.json")["checks"][0]["property"],
                failure["property"]
            );
            if fault == "hold-both" {
                // Each player looks, and locks one pile.
                assert!(
                    failure["operations"] == 2 * players && failure["switches"] == players - 1,
                    "{found}"
                );
            }
        }
    }
}

#[test]
#[ignore = "slow"]
fn the_first_failure_does_not_depend_on_jobs() {
    for scheduler in ["random", "pct"] {
        let line =
            format!("riffle hunt quadra --fault racy-claim --seed 5 --scheduler {scheduler}");
        let with_jobs = |jobs| Sandbox::new().json(1, &format!("{line} --jobs {jobs}"));
        let alone = with_jobs(1);
        assert_eq!(alone, with_jobs(4));
        let own_seed =
            line.replace("--seed 5", &format!("--runs 1 --seed {}", alone["failure"]["seed"]));
        assert_eq!(
            Sandbox::new().json(1, &own_seed)["failure"]["operations"],
            alone["failure"]["operations"]
        );
    }
}

#[test]
fn finding_nothing_is_no_proof() {
    let said = Sandbox::new().expect(0, "riffle hunt quadra --runs 200 --seed 1");
    assert!(
        said.out.contains("no failure in 200 runs") && !said.out.contains("holds"),
        "{}",
        said.out
    );
}
