//! The example in C: its runs, and the report on it.

use crate::support::Sandbox;

fn with_the_example() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::write(sandbox.path("quadra.c"), include_str!("../../examples/quadra.c")).unwrap();
    sandbox
}

#[test]
#[ignore = "slow"]
fn a_seed_plays_the_same_matches_again() {
    let sandbox = with_the_example();
    let play = |seed| {
        sandbox.expect(0, &format!("riffle check quadra.c --runs 1 --seed {seed} --show")).out
    };
    let matches = |seed| play(seed).lines().filter(|it| it.contains("wins in")).collect::<String>();
    assert_eq!(play(7), play(7));
    assert_ne!(matches(7), matches(8));
    assert_eq!(matches(7).matches("wins in").count(), 20);
    let sampled = sandbox.expect(0, "riffle check quadra.c --runs 100 -- both 1").out;
    assert!(sampled.contains("nothing-found (100 executions)"), "{sampled}");
}

#[test]
#[ignore = "slow"]
fn a_report_says_what_was_found_in_the_program_and_no_more() {
    let sandbox = with_the_example();
    let read = |name: &str| {
        std::fs::read_to_string(sandbox.path("reports/quadra-program").join(name)).unwrap()
    };
    sandbox.expect(
        0,
        "riffle report quadra --program quadra.c --time 0.5 --author '<b>Ana</b>' -- five 2",
    );
    let text = read("report.en.md");
    assert!(
        text.contains("**nothing-found**")
            && text.contains("random runs")
            && !text.contains("Failure"),
        "{text}"
    );
    assert!(text.contains(read("data/run-42.txt").trim_end()));
    let command = text.split('`').find(|it| it.contains("--seed 42")).unwrap();
    assert!(sandbox.expect(0, command).out.starts_with(&read("data/run-42.txt")));
    assert!(
        read("report.pt-BR.html").contains("image/svg")
            && !read("report.pt.html").contains("<b>Ana")
    );
    sandbox.expect(0, "riffle report --check");

    // The winner no longer wakes anybody.
    sandbox.expect(0, "sed -i '/is_closed = true/{n;d}; s/wins in/won in/' quadra.c");
    assert!(sandbox.expect(1, "riffle report --check").out.contains("run-42.txt"));
    sandbox.expect(1, "riffle report quadra --program quadra.c -- five 1");
    assert!(read("report.en.md").contains("waits for a notification (quadra.c:"));
    sandbox.expect(1, "cd reports/quadra-program && riffle replay traces/failure-1.json");
}
