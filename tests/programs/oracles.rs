//! Compares the runtime with herd7, with a search that has no symmetry, and with the real std.

use crate::cargo::{command, suite};
use crate::support::Sandbox;
use riffle_base::Random;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs::{read_dir, read_to_string, write};
use std::path::Path;

fn column(document: &Value, key: &str) -> Vec<Value> {
    document["tests"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

#[test]
#[ignore = "long"]
fn symmetry_changes_no_verdict() {
    let sandbox = suite();
    let [reduced, whole] = ["", "--no-symmetry"]
        .map(|flag| sandbox.json(1, &command(&format!("--lib twins:: --exhaustive {flag}"))));
    let verdicts = column(&whole, "verdict");
    assert_eq!(column(&reduced, "verdict"), verdicts);
    let counts = column(&reduced, "executions").into_iter().zip(column(&whole, "executions"));
    let gains = counts.zip(&verdicts).filter(|((reduced, whole), verdict)| {
        *verdict == "holds" && reduced.as_u64() < whole.as_u64()
    });
    assert!(gains.count() >= 10 && verdicts.iter().filter(|it| *it == "violated").count() >= 30);
}

/// A waiter's loop with seeded statements around its wait, once as it is and once with a try, after which
/// no wake-up is left out.
fn waiter_tests(seed: u64) -> String {
    const STATEMENTS: [&str; 12] = [
        "a = 1;",
        "a = b;",
        "b = 1;",
        "b = a;",
        "a = 1 - a;",
        "b |= u8::from(!*is_open);",
        "*boxed = a;",
        "b = *boxed;",
        "if *is_open { break; }",
        "if a == 1 && !*is_open { b = 2; }",
        "",
        "",
    ];
    let mut random = Random::new(seed);
    let [before, first, second] = [(); 3].map(|()| STATEMENTS[random.below(12) as usize]);
    let [name, value] =
        [["a", "b", "*boxed"], ["1", "1", "2"]].map(|it| it[random.below(3) as usize]);
    format!(
        "fn run_{seed}(tries: bool) {{
            let (gate, opened) = (Mutex::new(false), Condvar::new());
            if tries {{ drop(gate.try_lock()); }}
            std::thread::scope(|scope| {{
                scope.spawn(|| {{
                    let (mut a, mut b, mut boxed, mut is_open) = (0_u8, 0_u8, Box::new(0_u8), gate.lock().unwrap());
                    while !*is_open {{ {before} is_open = opened.wait(is_open).unwrap(); {first} {second} }}
                    drop(is_open);
                    assert_ne!({name}, {value});
                }});
                *gate.lock().unwrap() = true;
                opened.notify_all();
            }});
        }}
        #[test] fn reduced_{seed:03}() {{ run_{seed}(false); }}
        #[test] fn whole_{seed:03}() {{ run_{seed}(true); }}\n"
    )
}

#[test]
#[ignore = "long"]
fn leaving_out_idle_wake_ups_changes_no_verdict() {
    let sandbox = suite();
    let tests: String = (0..150).map(waiter_tests).collect();
    write(sandbox.path("src/lib.rs"), format!("#![allow(unused)] use std::sync::*; {tests}"))
        .unwrap();
    let [reduced, whole] = ["reduced", "whole"].map(|name| {
        column(&sandbox.json(1, &command(&format!("--lib {name} --exhaustive"))), "verdict")
    });
    let violations =
        |verdicts: &[Value]| Vec::from_iter(verdicts.iter().map(|it| it == "violated"));
    assert_eq!(violations(&reduced), violations(&whole));
    let count = |verdicts: &[Value], verdict| verdicts.iter().filter(|it| *it == verdict).count();
    let counts = [count(&reduced, "holds"), count(&whole, "holds"), count(&whole, "violated")];
    assert!(counts[0] >= 30 && counts[1] == 0 && counts[2] >= 15, "{counts:?}");
}

/// One operation of a litmus program, as Rust.
fn statement(operation: &Value) -> String {
    let words: Vec<String> =
        operation.as_array().unwrap().iter().map(|it| it.to_string().replace('"', "")).collect();
    let order: String =
        words[words.len() - 1].split('_').map(|it| it[..1].to_uppercase() + &it[1..]).collect();
    match &*words[0] {
        "load" => format!("seen.push({}.load({order}));", words[1]),
        "add" => format!("seen.push({}.fetch_add({}, {order}));", words[1], words[2]),
        "swap" => format!("seen.push({}.swap({}, {order}));", words[1], words[2]),
        "store" => format!("{}.store({}, {order});", words[1], words[2]),
        _ => format!("fence({order});"),
    }
}

/// A test that has only herd7's outcomes, and one that fails on a `chosen` one of those.
fn litmus_tests(number: usize, case: &Value) -> String {
    let thread = |code: &Value| {
        let statements: String = code.as_array().unwrap().iter().map(statement).collect();
        format!("|[x, y, z], seen| {{ {statements} }},")
    };
    let threads: String = case["threads"].as_array().unwrap().iter().map(thread).collect();
    let outcomes = &case["outcomes"];
    let chosen = &outcomes[number % outcomes.as_array().unwrap().len()];
    format!(
        "fn run_{number}() -> Vec<usize> {{ run(&[{threads}]) }}
         #[test] fn allowed_{number:03}() {{ let seen = run_{number}(); assert!({outcomes}.iter().any(|it| *it == *seen)); }}
         #[test] fn reached_{number:03}() {{ assert!(run_{number}() != {chosen}); }}\n"
    )
}

#[test]
#[ignore = "long"]
fn litmus_programs_have_herds_counts_and_outcomes() {
    const RUNNER: &str = "
        use std::sync::atomic::{AtomicUsize, Ordering::*, fence};
        fn run(threads: &[fn(&[AtomicUsize; 3], &mut Vec<usize>)]) -> Vec<usize> {
            let (memory, mut seen) = (Default::default(), vec![Vec::new(); threads.len()]);
            std::thread::scope(|scope| threads.iter().zip(&mut seen).for_each(|(code, seen)| _ = scope.spawn(|| code(&memory, seen))));
            seen.concat().into_iter().chain(memory.map(AtomicUsize::into_inner)).collect()
        }";
    let stored = read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/check/tests/c11/litmus.jsonl"),
    )
    .unwrap();
    let cases: Vec<Value> = stored.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let sandbox = suite();
    let tests: String =
        cases.iter().enumerate().map(|(number, case)| litmus_tests(number, case)).collect();
    write(sandbox.path("src/lib.rs"), tests + RUNNER).unwrap();
    let allowed = sandbox.json(0, &command("--lib allowed --exhaustive --no-symmetry"));
    assert_eq!(allowed["verdict"], "holds");
    assert_eq!(
        column(&allowed, "executions"),
        Vec::from_iter(cases.iter().map(|it| it["executions"].clone()))
    );
    let reached = sandbox.json(1, &command("--lib reached --exhaustive --no-symmetry"));
    assert_eq!(column(&reached, "verdict"), vec!["violated"; cases.len()]);
}

/// Lines that name each item and method in the documentation of a module of std, and ask each type for each usual trait.
fn uses_of(documentation: &Path, module: &str) -> Vec<String> {
    const TRAITS: &str = "Send Sync Unpin Clone Copy Default Eq std::hash::Hash std::fmt::Debug std::fmt::Display \
                          std::panic::UnwindSafe std::panic::RefUnwindSafe IntoIterator std::ops::DerefMut From<u8>";
    let mut lines = Vec::new();
    for page in read_dir(documentation.join(module.replace("::", "/")))
        .unwrap()
        .map(|it| it.unwrap().path())
    {
        let file = page.file_name().unwrap().to_str().unwrap();
        let [kind, name, "html"] = file.split('.').collect::<Vec<_>>()[..] else { continue };
        lines.push(format!("use {module}::{name};"));
        let text = read_to_string(&page).unwrap();
        let own = text
            .split("id=\"trait-implementations")
            .next()
            .unwrap()
            .split("id=\"deref-methods")
            .next()
            .unwrap();
        // One of these fits the type.
        for path in ["", "<u8>", "<'static, u8>", "<'static, 'static>"]
            .map(|it| format!("{module}::{name}{it}"))
            .iter()
            .filter(|_| kind == "struct")
        {
            lines.extend(
                own.split("id=\"method.").skip(1).map(|it| {
                    format!("let _ = <{path}>::{};", it.split(['"', '-']).next().unwrap())
                }),
            );
            lines.extend(
                TRAITS
                    .split_whitespace()
                    .map(|it| format!("fn is<T: {it}>() {{}} is::<{path}>();")),
            );
        }
    }
    lines
}

#[test]
#[ignore = "needs the component rust-docs"]
fn the_stand_in_takes_all_that_std_does() {
    let sandbox = Sandbox::new();
    let documentation = Path::new(sandbox.expect(0, "rustc --print sysroot").out.trim())
        .join("share/doc/rust/html");
    let lines =
        ["std::backtrace", "std::env", "std::panic", "std::sync", "std::sync::mpsc", "std::thread"]
            .map(|it| uses_of(&documentation, it))
            .concat();
    let functions: String = lines
        .iter()
        .enumerate()
        .map(|(index, line)| format!("fn f{index}() {{ {line} }}\n"))
        .collect();
    write(sandbox.path("uses.rs"), functions + "fn main() {}").unwrap();
    let faults = |code, command| -> BTreeSet<(usize, String)> {
        let messages = sandbox.expect(code, command).err;
        let fault = |it: &str| {
            Some((
                it.split_once("uses.rs:")?.1.split(':').next()?.parse().ok()?,
                it[..5].to_owned(),
            ))
        };
        messages.split("error[").skip(1).filter_map(fault).collect()
    };
    let real = faults(1, "rustc --edition 2024 --emit metadata uses.rs");
    // A method that exists may still need its types spelled out. Any other fault rules the line out.
    let is_stable_std = |line: usize| {
        real.iter().all(|(at, code)| *at != line || ["E0282", "E0283"].contains(&&**code))
    };
    assert!((1..=lines.len()).filter(|&it| is_stable_std(it)).count() > 300);
    let ours = faults(2, "riffle check uses.rs");
    let missing: Vec<&String> = ours
        .difference(&real)
        .filter(|it| is_stable_std(it.0))
        .map(|it| &lines[it.0 - 1])
        .collect();
    assert!(ours.len() > 300 && missing.is_empty(), "{missing:#?}");
}
