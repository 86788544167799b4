//! `grade bingo`, with real Octave. Each start of it is slow, so most tests grade one function.

use crate::case;
use crate::command::run_in;
use crate::octave::octave;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// A folder of submissions.
struct Class(TempDir);

impl Class {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Hands in the right solution, with these functions in place of its own.
    fn hand_in(&self, student: &str, changes: &[(&str, &str)]) {
        let folder = self.path().join(student);
        fs::create_dir_all(&folder).unwrap();
        for file in fs::read_dir(case("solutions/right")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.join(file.file_name())).unwrap();
        }
        for (name, source) in changes {
            fs::write(folder.join(format!("{name}.m")), source).unwrap();
        }
    }

    #[track_caller]
    fn grade(&self, code: i32, arguments: &str) -> Vec<Value> {
        let (found, output, errors) =
            run_in(self.path(), &format!("grade bingo {arguments} --json"));
        assert_eq!(found, code, "{output}{errors}");
        serde_json::from_str::<Value>(&output).unwrap()["submissions"].as_array().unwrap().clone()
    }
}

/// The heading and the text of each `== heading` in a file.
fn sections(text: &str) -> Vec<(&str, &str)> {
    text.split("\n== ").skip(1).map(|section| section.split_once('\n').unwrap()).collect()
}

fn each(submission: &Value, key: &str) -> Value {
    submission["functions"].as_array().unwrap().iter().map(|it| it[key].clone()).collect()
}

const FLOOR: &str = "function p = coluna(M,i,j), p = all(M(:,j)==0) * (floor(j/rows(M)) + 1); end";

#[test]
#[ignore = "needs Octave"]
fn right_solutions_get_full_marks_however_they_are_written() {
    let class = Class::new();
    class.hand_in("short", &[]);
    class.hand_in("loops", &sections(include_str!("cases/solutions/loops.txt")));
    // As Notepad saves them.
    for (name, start) in [("coluna", &b"\xef\xbb\xbf"[..]), ("linha", b"% fun\xe7\xe3o\r\n")] {
        let path = class.path().join(format!("loops/{name}.m"));
        let source = fs::read_to_string(&path).unwrap().replace('\n', "\r\n");
        fs::write(path, [start, source.as_bytes()].concat()).unwrap();
    }
    class.hand_in("others", &sections(include_str!("cases/solutions/others.txt")));
    for submission in class.grade(0, "short loops others") {
        assert_eq!(each(&submission, "marks"), json!([2, 2, 1, 1, 1, 1, 2, 2, 4, 2, 2]));
        assert_eq!(submission["marks"], 20);
    }
}

#[test]
#[ignore = "needs Octave"]
fn every_mistake_is_caught_in_its_own_function() {
    let class = Class::new();
    let mistakes = sections(include_str!("cases/solutions/mistakes.txt"));
    assert!(mistakes.len() > 40);
    let function_of = |heading: &'static str| heading.split(' ').next().unwrap();
    for group in mistakes.chunk_by(|one, other| function_of(one.0) == function_of(other.0)) {
        let function = function_of(group[0].0);
        let students: Vec<_> = (0..group.len()).map(|index| format!("{function}{index}")).collect();
        for (student, (_, source)) in students.iter().zip(group) {
            class.hand_in(student, &[(function, source)]);
        }
        let graded = class.grade(1, &format!("{} --only {function}", students.join(" ")));
        for (submission, (heading, _)) in graded.iter().zip(group) {
            let found = &submission["functions"][0];
            let verdict = found["verdict"].as_str().unwrap();
            assert!(heading.starts_with(&format!("{function} {verdict}:")), "{heading}: {found}");
            assert_eq!(submission["own_marks"], 0, "{heading}: {found}");
        }
    }
}

#[test]
#[ignore = "needs Octave"]
fn every_mutant_of_the_right_solution_is_caught_unless_it_is_equivalent() {
    const CHANGES: [(&str, &str); 16] = [
        ("==", "!="),
        ("==", "<="),
        ("==", ">="),
        ("+", "-"),
        ("-", "+"),
        ("*", "+"),
        ("/", "*"),
        ("&&", "||"),
        ("1", "2"),
        ("0", "1"),
        ("4", "3"),
        ("all", "any"),
        ("ceil", "floor"),
        ("ceil", "round"),
        ("rows", "columns"),
        ("fliplr", ""),
    ];
    let class = Class::new();
    let mut survivors = Vec::new();
    for file in fs::read_dir(case("solutions/right")).unwrap().map(Result::unwrap) {
        let function = file.file_name().into_string().unwrap().replace(".m", "");
        let source = fs::read_to_string(file.path()).unwrap();
        let mut mutants = Vec::new();
        for (old, new) in CHANGES {
            for (at, _) in source.match_indices(old) {
                let mutant = format!("{}{new}{}", &source[..at], &source[at + old.len()..]);
                class.hand_in(&format!("{function}/{:03}", mutants.len()), &[(&function, &mutant)]);
                let line = mutant.lines().nth(source[..at].matches('\n').count()).unwrap();
                mutants.push(format!("{function}: {}", line.trim()));
            }
        }
        let graded = class.grade(1, &format!("{function} --only {function} --timeout 10"));
        assert_eq!(graded.len(), mutants.len());
        let passed = mutants.into_iter().zip(graded).filter(|(_, graded)| graded["marks"] != 0);
        survivors.extend(passed.map(|(mutant, _)| mutant));
    }
    survivors.sort();
    let equivalent = include_str!("cases/solutions/equivalent.txt").lines().skip(2);
    assert_eq!(survivors.join("\n"), equivalent.collect::<Vec<_>>().join("\n"));
}

/// The right solution's functions, one after another.
fn all_in_one() -> String {
    let files = fs::read_dir(case("solutions/right")).unwrap().map(Result::unwrap);
    files.map(|file| fs::read_to_string(file.path()).unwrap()).collect()
}

#[test]
#[ignore = "needs Octave"]
fn functions_that_share_a_file_are_graded() {
    let class = Class::new();
    let functions = all_in_one();
    let old_version = "%{\nfunction p = coluna(M,i,j), p = 7; end\n%}\n";
    let main = "[M,E] = iniciar_jogo(input('nj? '), 3);\nwhile true, end\n";
    let without_ends = functions.replace("endfunction", "");
    for (file, source) in [
        ("script.m", format!("clear all\n{functions}{old_version}{main}")),
        ("last.m", format!("{main}{functions}").replace("= coluna(", "= ...\n  coluna (")),
        ("torneio.m", format!("function torneio\n  mostra();\n{without_ends}")),
    ] {
        fs::write(class.path().join(file), source).unwrap();
    }
    class.grade(0, "script.m last.m torneio.m --only criar_cartoes,coluna,jogo");

    // A mistake costs only its own function, and is told by the student's own line.
    let broken = functions.replace("jl = 0;", "jl = nobody;").replace("1:4 C(", "1:4 C((");
    let line = broken.lines().position(|line| line.contains("nobody")).unwrap() + 1;
    fs::create_dir(class.path().join("ana")).unwrap();
    fs::write(class.path().join("ana/bingo.m"), format!("1; {broken}")).unwrap();
    let ana = &class.grade(1, "ana --only coluna,linha,jogo,atualizar,ganhos")[0];
    assert_eq!(each(ana, "verdict"), json!(["right", "error", "error", "error", "right"]));
    assert_eq!(ana["functions"][2]["through"], json!(["linha"]));
    assert!(each(ana, "got")[1].as_str().unwrap().contains(&format!("bingo.m:{line}:")), "{ana}");
}

#[test]
#[ignore = "needs Octave"]
fn a_helper_may_have_the_name_of_any_function_that_the_marker_uses() {
    let class = Class::new();
    let names = "full size class sprintf fopen fprintf fclose feval double isreal ischar ndims \
                 numel cell append spelled any nnz fileparts regexp true false";
    let helper = |name| (name, format!("function {name}(), error('mine'); end"));
    let helpers: Vec<_> = names.split_whitespace().map(helper).collect();
    let mut changes: Vec<_> = helpers.iter().map(|(name, source)| (*name, &**source)).collect();
    // Octave's own `fliplr` would call these helpers, with riffle or without.
    let diagonal = fs::read_to_string(case("solutions/right/diagonal.m")).unwrap();
    let diagonal = diagonal.replace("fliplr(K)", "K(:,dc:-1:1)");
    changes.extend([("coluna", FLOOR), ("diagonal", &diagonal)]);
    class.hand_in("ana", &changes);
    let ana = &class.grade(1, "ana --only extracao,coluna,linha,jogo")[0];
    assert_eq!(each(ana, "verdict"), json!(["right", "wrong", "right", "wrong"]));
    assert_eq!(ana["functions"][3]["through"], json!(["coluna"]));
}

#[test]
#[ignore = "needs Octave"]
fn mostra_is_supplied_and_costs_no_marks() {
    let class = Class::new();
    let right = fs::read_to_string(case("solutions/right/jogo.m")).unwrap();
    let calling = |call: &str| right.replace("  endwhile", &format!("{call};\nendwhile"));
    class.hand_in("supplied", &[("jogo", &calling("mostra(M,E,R,e,k,i,j)"))]);
    let own = ("mostra", "function mostra(M), disp(M(3,15)); end");
    class.hand_in("own", &[("jogo", &calling("mostra(M)")), own]);
    class.hand_in("misused", &[("jogo", &calling("mostra(M)"))]);
    let graded = class.grade(1, "supplied own misused --only jogo");
    assert_eq!(graded.iter().map(|it| &it["marks"]).collect::<Vec<_>>(), [4, 4, 0]);
}

#[test]
#[ignore = "needs Octave"]
fn a_folder_of_students_folders_is_a_class() {
    let class = Class::new();
    class.hand_in("class/ana", &[]);
    class.hand_in("class/beto/trabalho/src", &[("coluna", FLOOR)]);
    class.hand_in("class/beto/__MACOSX", &[]);
    for folder in ["beto/relatorio", "carla", ".git"] {
        fs::create_dir(class.path().join("class").join(folder)).unwrap();
    }
    for file in ["mostra.m", "daniel.zip"] {
        fs::write(class.path().join("class").join(file), "").unwrap();
    }
    for folders in ["class", "class/ana class/beto class/carla"] {
        let graded = class.grade(1, &format!("{folders} --only coluna"));
        assert_eq!(
            graded
                .iter()
                .map(|it| json!([it["folder"], it["functions"][0]["verdict"]]))
                .collect::<Value>(),
            json!([
                ["class/ana", "right"],
                ["class/beto/trabalho/src", "wrong"],
                ["class/carla", "missing"]
            ])
        );
    }
    let (_, _, warnings) = run_in(class.path(), "grade bingo class --only coluna");
    assert!(warnings.contains("daniel.zip is not graded"), "{warnings}");
}

/// A shell stands for Octave, so that this needs none. Its child holds a named pipe open.
#[test]
#[cfg(unix)]
fn a_signal_leaves_no_process_and_no_folder() {
    let class = Class::new();
    class.hand_in("ana", &[]);
    let octave = "#!/bin/sh\n(touch $HOME/started; sleep 30; echo orphan) > $HOME/pipe &\nwait\n";
    fs::write(class.path().join("octave"), octave).unwrap();
    for (signal, code) in [("TERM", 143), ("HUP", 129), ("INT", 3)] {
        let script = format!(
            "rm -f started pipe; chmod +x octave; mkfifo pipe; mkdir -p scratch; cat pipe &
             HOME=$PWD TMPDIR=$PWD/scratch \"$0\" grade bingo ana --only coluna --octave ./octave &
             until [ -e started ]; do sleep 0.02; done
             kill -{signal} $!; wait $!; echo $?; wait; ls scratch"
        );
        let mut shell = std::process::Command::new("sh");
        shell.current_dir(class.path()).args(["-c", &script, env!("CARGO_BIN_EXE_riffle")]);
        // Under `nohup` the signal would be ignored, by riffle too.
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            std::os::unix::process::CommandExt::pre_exec(&mut shell, || {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        let said = String::from_utf8(shell.output().unwrap().stdout).unwrap();
        assert_eq!(said, format!("{code}\n"), "{signal}");
    }
}

#[test]
#[ignore = "needs Octave"]
fn a_failure_shows_a_small_input_that_octave_confirms() {
    let class = Class::new();
    class.hand_in("ana", &[("coluna", FLOOR)]);
    let found = &class.grade(1, "ana --only coluna")[0]["functions"][0];
    let text = |key: &str| found[key].as_str().unwrap();
    assert_eq!((text("input").matches(';').count(), text("input").matches('0').count()), (1, 2));
    let script = format!("printf('%d', {})", text("input"));
    assert_eq!(octave(&class.path().join("ana"), &script), text("got"));
    assert_eq!(octave(&case("solutions/right"), &script), text("expected"));
    assert_ne!(text("got"), text("expected"));
}

#[test]
#[ignore = "needs Octave"]
fn a_failure_is_traced_to_the_function_that_causes_it() {
    let class = Class::new();
    let unshuffled = ("extracao", "function E = extracao(s,k), E = s:s+k-1; end");
    class.hand_in("ana", &[("coluna", FLOOR), unshuffled]);
    let ana = &class.grade(1, "ana --only iniciar_jogo,coluna,linha,jogo")[0];
    assert_eq!(each(ana, "verdict"), json!(["wrong", "wrong", "right", "wrong"]));
    assert_eq!(each(ana, "through"), json!([["extracao"], null, null, ["coluna"]]));
    assert_eq!([&ana["marks"], &ana["own_marks"], &ana["out_of"]], [1, 6, 7]);
}

#[test]
#[ignore = "needs Octave"]
fn a_function_that_breaks_octave_spoils_no_other() {
    let class = Class::new();
    class.hand_in(
        "ana",
        &[
            ("posicao", "function [M,i,j] = posicao(M,E,k), clear all; i = M; end"),
            ("coluna", "function p = coluna(M,i,j)\n  if (M\nend"),
            ("linha", "function p = linha(M,i,j), delete('*.m'); exit(0); end"),
            ("diagonal", "function p = diagonal(M,i,j), p = diagonal(M,i,j); end"),
            (
                "cartao",
                "function p = cartao(M,i,j)\n  error(\"\\x1b[2J\\n%s\", repmat('x', 1, 999));\nend",
            ),
            ("atualizar", "C = input('C? ')"),
        ],
    );
    let ana =
        &class.grade(1, "ana --only posicao,coluna,linha,diagonal,cartao,atualizar,ganhos")[0];
    let causes =
        ["'M' undefined", "parse error", "Octave ended", "recursion", "cartao.m:2", "script"];
    for (found, cause) in ana["functions"].as_array().unwrap().iter().zip(causes) {
        let got = found["got"].as_str().unwrap();
        assert!(found["verdict"] == "error" && got.contains(cause), "{found}");
        assert!(
            got.len() < 400 && !got.contains(['\x1b', '\n']) && !got.contains("riffle-"),
            "{got}"
        );
    }
    assert_eq!(ana["functions"][6]["verdict"], "right");
    assert_eq!(fs::read_dir(class.path().join("ana")).unwrap().count(), 11);
}

#[test]
#[ignore = "needs Octave"]
fn an_endless_loop_times_out_at_its_input() {
    let class = Class::new();
    let endless = "function G = ganhos(C), while rows(C) == 3, disp(C); end\n\
                   G = C*[1;1;1;2] - sum(C(:,4))*5/rows(C); end";
    class.hand_in("ana", &[("ganhos", endless)]);
    let ana = &class.grade(1, "ana --only atualizar,ganhos --timeout 5")[0];
    assert_eq!(each(ana, "verdict"), json!(["right", "timeout"]));
    assert_eq!(ana["functions"][1]["input"].as_str().unwrap().matches(';').count(), 2);
}

#[test]
#[ignore = "slow"]
fn a_missing_function_is_told_where_it_may_be() {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("trabalho")).unwrap();
    for file in ["Coluna.m", "cartão.m", "linha.m.txt", "trabalho/jogo.m", "tudo.m"] {
        fs::write(folder.path().join(file), format!("function G = ganhos (C) % {file}")).unwrap();
    }
    fs::write(folder.path().join("diagonal.m"), vec![b' '; 2 << 20]).unwrap();
    let (code, text, _) = run_in(folder.path(), "grade bingo .");
    assert_eq!((code, text.matches("missing: ").count()), (1, 11), "{text}");
    for hint in [
        ".: 0 of 20 marks",
        "rename Coluna.m",
        "rename cartão.m",
        "rename linha.m.txt",
        "jogo.m is in the folder trabalho",
        "Coluna.m and cartão.m both define it",
        "limit of 1 MiB",
    ] {
        assert!(text.contains(hint), "{hint}\n{text}");
    }
    assert!(run_in(folder.path(), "grade bingo . --lang pt").1.contains("0 de 20 valores"));
    assert!(run_in(folder.path(), "grade bingo . --lang pt-BR").1.contains("0 de 20 pontos"));
}

#[test]
#[ignore = "needs Octave"]
fn a_classs_marks_are_csv_in_which_names_stay_text() {
    let class = Class::new();
    class.hand_in("João,\"Zé\"", &[]);
    fs::create_dir(class.path().join("=1+1;@A1")).unwrap();
    class.grade(1, "João,\"Zé\" =1+1;@A1 --only ganhos --csv marks.csv");
    assert_eq!(
        fs::read_to_string(class.path().join("marks.csv")).unwrap(),
        "\u{feff}folder,ganhos,marks,own_marks,out_of,remarks\n\
         \"João,\"\"Zé\"\"\",2,2,2,2,\n\
         '=1+1;'@A1,0,0,0,2,ganhos: missing\n"
    );
}

#[test]
fn bad_usage_exits_2_and_names_its_cause() {
    for (arguments, cause) in [
        ("nobody", "cannot read nobody"),
        ("right/jogo.m", "a submission is a folder"),
        ("right --only mostra", "criar_cartoes"),
        ("right --timeout 0", "no time to run"),
        ("right --csv right", "right is a folder"),
        ("right --csv right/jogo.m", "would write over"),
        ("right --octave no-such-octave", "Grading needs GNU Octave"),
        ("right --octave false", "did not get as far as the first call"),
    ] {
        let (code, output, error) = run_in(&case("solutions"), &format!("grade bingo {arguments}"));
        assert!(code == 2 && output.is_empty() && error.contains(cause), "{arguments}: {error}");
    }
}
