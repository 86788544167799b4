//! `cargo riffle test`.

use super::super::args::{SearchArgs, TestArgs};
use super::cargo::{self, Binary, Selection};
use super::examine::{Extra, Job};
use super::merge::ShardDocument;
use super::recipe::Recipe;
use super::result::{Answer, Document, Examined};
use super::{junit, scratch};
use crate::app::cli::terminal::{Exit, note, say, say_json};
use clap::Parser;
use riffle_base::text::counted;
use riffle_base::{Result, files};
use riffle_runtime::{Runtime, Test, isolated};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// What follows `--`.
#[derive(Parser)]
#[command(no_binary_name = true, name = "cargo riffle test --")]
struct Harness {
    filters: Vec<String>,
    #[arg(long)]
    exact: bool,
    #[arg(long)]
    skip: Vec<String>,
    #[arg(long)]
    ignored: bool,
    #[arg(long)]
    include_ignored: bool,
    #[arg(long)]
    list: bool,
    /// Print what the last run of each test has printed
    #[arg(long, aliases = ["nocapture", "show-output"])]
    no_capture: bool,
    /// It has no effect: tests are checked one at a time
    #[arg(long, value_name = "N")]
    test_threads: Option<usize>,
    /// It has no effect: each test gets a line
    #[arg(long, short)]
    quiet: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Tested {
    pub name: String,
    pub target: String,
    pub seconds: f64,
    pub examined: Examined,
}

#[derive(Serialize)]
pub(super) struct Row<'a> {
    pub name: &'a str,
    pub target: &'a str,
    #[serde(flatten)]
    pub document: &'a Document,
}

#[derive(Serialize)]
pub(super) struct Suite<'a> {
    pub verdict: Answer,
    pub tests: Vec<Row<'a>>,
}

impl Harness {
    fn selects(&self, test: &Test) -> bool {
        let matches = |filter: &String| {
            if self.exact { test.name == *filter } else { test.name.contains(filter) }
        };
        (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skip.iter().any(matches)
            && (test.is_ignored || !self.ignored)
    }
}

struct Session<'a> {
    args: &'a TestArgs,
    harness: Harness,
    selection: Selection,
    scratch: &'a Path,
    as_json: bool,
}

pub(super) fn run(args: &TestArgs, as_json: bool) -> Result<Exit> {
    let mut harness = Harness::try_parse_from(&args.harness).unwrap_or_else(|error| error.exit());
    harness.filters.extend(args.filter.clone());
    let folder =
        std::env::current_dir().map_err(|cause| files::io_error("read", Path::new("."), cause))?;
    let selection = Selection {
        folder,
        manifest: args.cargo.manifest_path.clone(),
        target_folder: args.cargo.target_dir.clone(),
        flags: args.cargo.words(),
    };
    let built = cargo::build(&selection)?;
    if args.no_run {
        return Ok(Exit::Done);
    }
    let (scratch, started) = (scratch()?, Instant::now());
    let session = Session { args, harness, selection, scratch: scratch.path(), as_json };
    let mut all: Vec<Tested> = Vec::new();
    for binary in &built.binaries {
        let source = binary
            .executable
            .setting
            .as_ref()
            .and_then(|it| binary.target.src_path.strip_prefix(&it.package).ok());
        session.say(format!(
            "\nRunning {} of {}",
            source.unwrap_or(&binary.target.src_path),
            binary.package
        ))?;
        let unloaded = |error| {
            session
                .report(binary, &binary.target.name, Instant::now(), Examined::of_error(&error))
                .map(|it| vec![it])
        };
        all.extend(isolated(None, || session.check_binary(binary)).or_else(unloaded)?);
    }
    let mut wanted = args.search.trace.clone();
    for Tested { name, target, examined, .. } in &mut all {
        let usual = built.traces.join(
            format!("{target}-{name}.json")
                .replace(|it: char| !it.is_alphanumeric() && !"_.-".contains(it), "-"),
        );
        examined.save_traces(|trace, _| {
            let path: PathBuf = wanted.take().unwrap_or(usual.clone());
            trace.save(&path).map(|()| Some(path))
        })?;
    }
    for package in &built.macros {
        session.say(format!("\nTests of the procedural macro {package}: not checked"))?;
    }
    let has_all_targets = session.selection.has_usual_targets();
    for binary in built.binaries.iter().filter(|it| has_all_targets && it.target.doctest) {
        session.say(format!("\nDoc-tests of {}: not checked", binary.package))?;
    }
    session.conclude(&all, started.elapsed())
}

impl Session<'_> {
    /// With `--json`, the lines for people go to standard error.
    fn say(&self, line: String) -> Result<()> {
        if self.as_json {
            note(line);
            return Ok(());
        }
        say(line)
    }

    fn check_binary(&self, binary: &Binary) -> Result<Vec<Tested>> {
        let runtime = binary.executable.load(self.scratch, self.args.search.max_memory)?;
        let listed = runtime.tests()?;
        let own_main = || {
            vec![Test { name: binary.target.name.clone(), is_ignored: false, should_panic: false }]
        };
        let has_harness = listed.is_some();
        let tests: Vec<(usize, Test)> = listed
            .unwrap_or_else(own_main)
            .into_iter()
            .enumerate()
            .filter(|it| self.harness.selects(&it.1))
            .collect();
        if self.harness.list {
            return tests
                .iter()
                .try_for_each(|(_, test)| self.say(format!("{}: test", test.name)))
                .map(|()| Vec::new());
        }
        self.say(format!("running {}", counted(tests.len(), "test")))?;
        let check = |(index, test): &(usize, Test)| {
            let started = Instant::now();
            self.report(
                binary,
                &test.name,
                started,
                self.check_test(&runtime, binary, test, has_harness.then_some(*index)),
            )
        };
        tests.iter().map(check).collect()
    }

    fn check_test(
        &self,
        runtime: &Runtime,
        binary: &Binary,
        test: &Test,
        index: Option<usize>,
    ) -> Examined {
        let wishes = binary.wishes.tests.get(&test.name).copied().unwrap_or_default();
        if wishes.skip {
            return Examined::unchecked(Answer::Ignored, "the manifest skips it");
        }
        if test.is_ignored && !self.harness.ignored && !self.harness.include_ignored {
            return Examined {
                document: Document { verdict: Answer::Ignored, ..Document::default() },
                ..Examined::default()
            };
        }
        let time = self
            .args
            .search
            .time
            .or(wishes.time.or(binary.wishes.time).map(Duration::from_secs_f64));
        let recipe = Recipe::Test {
            selection: self.selection.clone(),
            binary: binary.id(),
            name: index.map(|_| test.name.clone()),
        };
        let search = &SearchArgs { time, ..self.args.search.clone() };
        Job {
            name: &test.name,
            recipe,
            search,
            test: index.map(|it| (it, test.should_panic)),
            keeps: if self.harness.no_capture { Extra::Output } else { Extra::Nothing },
        }
        .examine(runtime)
    }

    fn report(
        &self,
        binary: &Binary,
        name: &str,
        started: Instant,
        examined: Examined,
    ) -> Result<Tested> {
        if !examined.output.is_empty() {
            self.say(String::from_utf8_lossy(&examined.output).trim_end().to_owned())?;
        }
        self.say(format!("test {name} ... {}", examined.summary(self.args.search.lang.language)))?;
        if examined.document.verdict != Answer::Holds || examined.reason.is_some() {
            examined.details("    ").into_iter().try_for_each(|line| self.say(line))?;
        }
        Ok(Tested {
            name: name.to_owned(),
            target: binary.target.name.clone(),
            seconds: started.elapsed().as_secs_f64(),
            examined,
        })
    }

    fn conclude(&self, all: &[Tested], time: Duration) -> Result<Exit> {
        let verdict = Answer::of_all(all.iter().map(|it| it.examined.document.verdict));
        for test in all.iter().filter(|it| !it.examined.failures.is_empty()) {
            self.say(format!("\n---- {} ----\n\n{}", test.name, test.examined.stories()))?;
        }
        let count = |is_counted: &dyn Fn(Answer) -> bool| {
            all.iter().filter(|it| is_counted(it.examined.document.verdict)).count()
        };
        self.say(format!(
            "\ntest result: {}. {} passed; {} failed; {} not checked; {} ignored; finished in {time:.2?}",
            verdict.painted(self.args.search.lang.language),
            count(&|it| it.exit() == Exit::Done && it != Answer::Ignored),
            count(&|it| it == Answer::Violated),
            count(&|it| it.exit() == Exit::Incomplete),
            count(&|it| it == Answer::Ignored),
        ))?;
        if let Some(path) = &self.args.junit {
            files::write_whole(path, junit::document(all))?;
        }
        match self.args.search.shard {
            _ if !self.as_json => {}
            Some(shard) => {
                let tests =
                    all.iter().map(|it| (format!("{} {}", it.target, it.name), &it.examined));
                say_json(&ShardDocument::new(shard, &self.args.search, tests.collect()))?;
            }
            None => {
                let rows = all.iter().map(|it| Row {
                    name: &it.name,
                    target: &it.target,
                    document: &it.examined.document,
                });
                say_json(&Suite { verdict, tests: rows.collect() })?;
            }
        }
        Ok(verdict.exit())
    }
}
