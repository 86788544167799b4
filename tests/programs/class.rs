use crate::support::Sandbox;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

#[test]
fn each_student_costs_only_a_row() {
    let sandbox = Sandbox::new();
    let programs = [
        ("=ana", "int main(void) { return 0; }", "holds"),
        ("beto", "int main(void) { return missing; }", "error"),
        ("carla", "int main(void) { return *(volatile int *)0; }", "violated"),
        ("daniel", "int main(void) { for (;;) {} }", "violated"),
        ("eva, a \"segunda\"", "int fork(void); int main(void) { return fork(); }", "refused"),
    ];
    for (name, source, _) in programs {
        std::fs::create_dir(sandbox.path(name)).unwrap();
        std::fs::write(sandbox.path(name).join("quadra.c"), source).unwrap();
    }
    let class = sandbox.json(1, "LC_ALL=C; riffle check --each * --csv marks.csv");
    let rows: Vec<_> = csv::Reader::from_path(sandbox.path("marks.csv"))
        .unwrap()
        .into_records()
        .map(Result::unwrap)
        .collect();
    for (index, (name, _, verdict)) in programs.into_iter().enumerate() {
        assert_eq!(class["programs"][index]["verdict"], verdict);
        assert_eq!([&rows[index][0], &rows[index][1]], [&name.replace('=', "'="), verdict]);
    }
}

#[test]
fn an_interrupted_check_leaves_no_process_and_no_folder() {
    let sandbox = crate::sandbox_with("c");
    let marker = sandbox.path("marker").display().to_string();
    let line = format!(
        "mkdir scratch; TMPDIR=$PWD/scratch exec riffle check threads.c --runs 1000000000 --jobs 2 -- endless {marker}"
    );
    let mut riffle = sandbox.command(&line).spawn().unwrap();
    let await_processes = |is_wanted: fn(usize) -> bool| {
        let is_ours = |entry: &std::fs::DirEntry| {
            std::fs::read_to_string(entry.path().join("cmdline"))
                .is_ok_and(|it| it.contains(&marker))
        };
        let count = || std::fs::read_dir("/proc").unwrap().flatten().filter(is_ours).count();
        assert!(
            (0..6_000)
                .inspect(|_| std::thread::sleep(Duration::from_millis(10)))
                .any(|_| is_wanted(count()))
        );
    };
    await_processes(|count| count >= 4);
    sandbox.expect(0, &format!("kill -TERM {}", riffle.id()));
    assert_eq!(riffle.wait().unwrap().signal(), Some(15));
    await_processes(|count| count == 0);
    sandbox.expect(0, "rmdir scratch");
}
