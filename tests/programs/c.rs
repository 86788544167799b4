//! The cases in the folder `c`.

use crate::{Expectation, sandbox_with};

fn check_cases(file: &str) {
    let sandbox = sandbox_with("c");
    let cases = Expectation::all_in(&std::fs::read_to_string(sandbox.path(file)).unwrap(), "CASE(");
    assert!(cases.len() > 5);
    for case in cases {
        // A search that is asked for gets equally far on any machine.
        let effort = match &*case.answer {
            "holds" => "--exhaustive",
            "passes" => "--preemptions 2",
            "nothing-found" => "--time 0.5",
            _ => "",
        };
        let line = format!("riffle check {file} {effort} --trace trace.json -- {}", case.name);
        let output = sandbox.command(&line).output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(case.is_met_by(&text, "verdict:"), "{line}\n{text}");
        // C++ takes long to compile.
        if case.answer.starts_with("no-") && (file.ends_with(".c") || case.answer == "no-deadlock")
        {
            sandbox.expect(1, "riffle replay trace.json");
        }
    }
    assert!(!sandbox.path("log.txt").exists());
}

#[test]
#[ignore = "slow"]
fn locks_of_pthreads() {
    check_cases("locks.c");
}

#[test]
#[ignore = "slow"]
fn lives_of_threads_and_their_memory() {
    check_cases("threads.c");
}

#[test]
#[ignore = "slow"]
fn values_that_calls_and_libc_move() {
    check_cases("values.c");
}

#[test]
#[ignore = "slow"]
fn files_that_threads_share() {
    check_cases("files.c");
}

#[test]
fn atomics_and_threads_of_c11() {
    check_cases("standard.c");
}

#[test]
#[ignore = "slow"]
fn crashes_and_refusals() {
    check_cases("faults.c");
}

#[test]
#[ignore = "long: compiles C++ for each case"]
fn the_library_of_cpp() {
    check_cases("library.cpp");
}

#[test]
fn a_story_is_told_in_portuguese() {
    let told =
        sandbox_with("c").expect(1, "riffle check locks.c --lang pt-BR -- two_locks_for_one_count");
    assert!(told.out.contains("tendo travado piles[0].mutex"), "{}", told.out);
}

#[test]
fn a_folder_is_one_program_with_its_input_and_arguments() {
    let sandbox = crate::support::Sandbox::new();
    let write = |name, text: &str| std::fs::write(sandbox.path(name), text).unwrap();
    sandbox.expect(0, "mkdir -p 'my work/include'");
    write("my work/include/sum.h", "int sum(int, int);");
    write("my work/sum.c", "int sum(int one, int other) { return one + other + EXTRA; }");
    write(
        "my work/main.c",
        r#"#include <stdio.h>
           #include <stdlib.h>
           #include "sum.h"
           int main(int count, char **words) { int read; scanf("%d", &read); return sum(read, atoi(words[1])) != 7; }"#,
    );
    write("input", "\u{feff}4\r\n");
    sandbox.expect(0, "riffle check 'my work' -DEXTRA=1 --stdin input --runs 3 -- 2");
    sandbox.expect(1, "riffle check 'my work' -DEXTRA=1 --stdin input -- 3");
    assert!(sandbox.expect(2, "riffle check 'my work'").err.contains("EXTRA"));
}

#[test]
#[ignore = "slow"]
fn either_thread_may_read_the_first_line() {
    let sandbox = crate::support::Sandbox::new();
    let program = r#"fn main() {
        let read = || std::io::stdin().lines().next().unwrap().unwrap();
        let [first, second] = [read, read].map(std::thread::spawn).map(|it| it.join().unwrap());
        assert_ne!(first, second);
        assert!(first == "a" || std::env::args().count() > 1);
    }"#;
    std::fs::write(sandbox.path("lines.rs"), program).unwrap();
    std::fs::write(sandbox.path("input"), "a\nb\n").unwrap();
    sandbox.expect(1, "riffle check lines.rs --stdin input");
    sandbox.expect(0, "riffle check lines.rs --stdin input -- in-any-order");
}

#[test]
fn a_trace_does_not_fit_a_program_that_has_been_fixed() {
    let sandbox = sandbox_with("c");
    sandbox.expect(1, "riffle check locks.c --trace trace.json -- opposite_orders");
    sandbox.expect(0, "sed -i 's/move(2, 1)/move(1, 2)/' locks.c");
    assert!(sandbox.expect(1, "riffle replay trace.json").err.contains("does not fit"));
}

#[test]
#[ignore = "needs gdb"]
fn a_debugger_stops_at_the_fault() {
    let sandbox = sandbox_with("c");
    sandbox.expect(1, "riffle check locks.c --trace trace.json -- wait_under_if");
    let said = sandbox.expect(1, "riffle replay trace.json --debugger 'gdb -batch'");
    assert!(said.out.contains("in await_once (unused=0x0) at "), "{}", said.out);
}

#[test]
fn a_careless_program_runs_as_under_its_compiler() {
    let sandbox = crate::support::Sandbox::new();
    let write = |name, text: &str| std::fs::write(sandbox.path(name), text).unwrap();
    sandbox.expect(0, "mkdir -p work/include/game");
    write("work/include/game/size.h", "enum { SIZE = 8 };");
    write("work/include/stdio.h", "#error this is not the system's");
    write("work/pile.c", "#include <stdio.h>\nint pile;");
    write(
        "work/main.c",
        "#include \"game/size.h\"\n#include \"pile.c\"\nvoid main() { printf(\"%d\", *(int *)calloc(1, SIZE)); }",
    );
    sandbox.expect(0, "CC='cc -Wno-implicit-function-declaration' riffle check work");
}
