//! The public entrance: check a closure of ordinary code.

use super::halt::{NO_DATA_RACE, NO_LEAK, NO_LIVELOCK};
use super::settings::{Sampling, Settings, Subject};
use super::verdict::{replay, verify};
use super::workers::Maker;
use crate::native::{Closure, Deviation, Program};
use riffle_base::Flags;
use riffle_base::phrase::Phrase;
use riffle_base::property::{NO_DEADLOCK, NO_PANIC};
use riffle_base::results::{Findings, Trace, Verdict};
use riffle_base::{Result, files};
use riffle_base::{Site, source_line};
use std::panic::Location;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

const REPLAY_VARIABLE: &str = "RIFFLE_REPLAY";

/// Runs `code` in every way that the C11 memory model allows, and panics with the story of a
/// failure. The code takes its threads, locks and atomics from [`riffle::std`](crate::std).
///
/// ```should_panic
/// # use riffle_check as riffle;
/// use riffle::std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
/// use riffle::std::{sync::Arc, thread};
///
/// riffle::check(|| {
///     let count = Arc::new(AtomicUsize::new(0));
///     let theirs = count.clone();
///     let worker = thread::spawn(move || theirs.store(theirs.load(Relaxed) + 1, Relaxed));
///     count.store(count.load(Relaxed) + 1, Relaxed);
///     worker.join().unwrap();
///     assert_eq!(count.load(Relaxed), 2);
/// });
/// ```
///
/// # Panics
/// On a panic, deadlock, livelock, data race or leak, and if the search is cut short.
#[track_caller]
pub fn check(code: impl Fn() + Send + Sync + 'static) {
    Checker::new().check(code);
}

/// [`check`] with settings.
#[derive(Clone, Default)]
#[must_use]
pub struct Checker {
    settings: Settings,
    replay: Option<PathBuf>,
    save_to: Option<PathBuf>,
}

impl Checker {
    /// A whole search, on all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this many cores. The verdict and the counts stay the same.
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.settings.jobs = jobs.max(1);
        self
    }

    /// Covers only the executions that differ in at most this many places from running one thread
    /// at a time. A stale read, an access that overtakes another, and a spurious event count one.
    pub fn max_reorderings(mut self, most: u32) -> Self {
        self.settings.max_reorderings = Some(most);
        self
    }

    /// How often each thread may wake spuriously. The default is 1.
    pub fn spurious_wake_ups(self, most: u32) -> Self {
        self.budget(Deviation::SpuriousWake, most)
    }

    /// How often each thread may time out while others can still run. The default is 1.
    pub fn timeouts(self, most: u32) -> Self {
        self.budget(Deviation::TimeOut, most)
    }

    /// How often `compare_exchange_weak` may fail spuriously in each thread. The default is 1.
    pub fn weak_failures(self, most: u32) -> Self {
        self.budget(Deviation::WeakFailure, most)
    }

    fn budget(mut self, deviation: Deviation, most: u32) -> Self {
        self.settings.budgets[deviation as usize] = most;
        self
    }

    /// Searches this many rounds of each spin loop, for code that notes whether it had to spin.
    /// A loop that only reads gets 1 to 3, and one that writes at least 2.
    pub fn spin_rounds(mut self, rounds: usize) -> Self {
        self.settings.spin_rounds = Some(rounds.max(1));
        self
    }

    /// For `riffle-loom`. It may change in any release.
    #[doc(hidden)]
    pub fn for_looms_tests(mut self) -> Self {
        self.settings.trusts_hints = true;
        // loom's bound counts neither stale reads nor who goes first, so it can reach further.
        self.settings.runs_beyond_the_bound = 5_000;
        self
    }

    /// Whether a spawned thread may panic without being joined. By default that is a failure.
    pub fn allow_thread_panics(mut self, allows: bool) -> Self {
        self.settings.allows_thread_panics = allows;
        self
    }

    /// Stops as incomplete after running the code this many times.
    pub fn max_executions(mut self, most: u64) -> Self {
        self.settings.max_executions = Some(most);
        self
    }

    /// Stops as incomplete at an execution with more operations. The default is 20,000.
    pub fn max_operations(mut self, most: usize) -> Self {
        self.settings.max_operations = most;
        self
    }

    /// Stops as incomplete after this time.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.limits.timeout = Some(timeout);
        self
    }

    /// Stops as incomplete once the flag is raised.
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.settings.limits.stop = Some(flag);
        self
    }

    /// Makes random runs, with stale reads, in place of a search. One seed always gives the same.
    pub fn random(mut self, runs: u64, seed: u64) -> Self {
        self.settings.sampling = Some(Sampling { runs, seed });
        self
    }

    /// Runs only the failure that is saved in this file.
    pub fn replay(mut self, path: impl Into<PathBuf>) -> Self {
        self.replay = Some(path.into());
        self
    }

    /// Saves a failure here. By default [`check`](Self::check) saves it under `target/riffle`,
    /// and [`run`](Self::run) does not save it.
    pub fn save_to(mut self, path: impl Into<PathBuf>) -> Self {
        self.save_to = Some(path.into());
        self
    }

    /// Checks `code`. It is an error if the code cannot be checked, or a replay does not fit it.
    #[track_caller]
    pub fn run(&self, code: impl Fn() + Send + Sync + 'static) -> Result<Findings> {
        let site = Location::caller();
        let code = Arc::new(code);
        let make = || -> Box<dyn Program> {
            let code = code.clone();
            Box::new(Closure::new(Rc::new(move || run_main(&*code)), site))
        };
        self.run_program(Maker::Shared(&make), site)
    }

    /// Like [`run`](Self::run), but only on this thread, so that `code` need not be `Sync`.
    #[track_caller]
    pub fn run_local(&self, code: impl Fn() + 'static) -> Result<Findings> {
        let site = Location::caller();
        let code = Rc::new(move || run_main(&code));
        self.run_program(Maker::Local(&|| Box::new(Closure::new(code.clone(), site))), site)
    }

    /// Checks `code`, as [`check`] does.
    #[track_caller]
    pub fn check(&self, code: impl Fn() + Send + Sync + 'static) {
        self.insist(self.run(code));
    }

    /// Like [`check`](Self::check), but only on this thread.
    #[track_caller]
    pub fn check_local(&self, code: impl Fn() + 'static) {
        self.insist(self.run_local(code));
    }

    fn run_program(&self, maker: Maker, site: Site) -> Result<Findings> {
        let name = check_name(site);
        let subject = Subject {
            scope: Phrase::from(&name),
            name,
            flags: Flags::default(),
            properties: vec![NO_PANIC, NO_DEADLOCK, NO_LIVELOCK, NO_DATA_RACE, NO_LEAK],
            livelock: NO_LIVELOCK,
        };
        if let Some(trace) = self.trace_to_replay(&subject)? {
            return replay(maker, &subject, &self.settings, &trace);
        }
        let findings = verify(maker, &subject, &self.settings)?;
        if let (Some(path), Some(trace)) = (&self.save_to, findings.counterexample()) {
            trace.save(path)?;
        }
        Ok(findings)
    }

    fn trace_to_replay(&self, subject: &Subject) -> Result<Option<Trace>> {
        if let Some(path) = &self.replay {
            return Trace::load(path).map(Some);
        }
        let path = std::env::var_os(REPLAY_VARIABLE).filter(|path| !path.is_empty());
        // Every test sees the variable, and only the one that saved the file is meant.
        Ok(path.map(Trace::load).transpose()?.filter(|trace| trace.model == subject.name))
    }

    #[track_caller]
    fn insist(&self, result: Result<Findings>) {
        let findings = match result {
            Ok(findings) => findings,
            Err(error) => panic!("\n{error}\n"),
        };
        match (findings.counterexample(), findings.verdict()) {
            (Some(trace), _) => panic!("\n{trace}\n\n{}\n", self.save(trace)),
            (None, Verdict::Holds) => {}
            (None, Verdict::HoldsWithinBound) => {
                eprintln!("riffle: {}: {}", Verdict::HoldsWithinBound, findings.checks[0].scope);
            }
            (None, _) => panic!("\n{findings}\n"),
        }
    }

    /// Saves the trace if that is still to do, and says how to replay it.
    fn save(&self, trace: &Trace) -> String {
        let saved = match self.replay.as_ref().or(self.save_to.as_ref()) {
            Some(path) => Ok(path.clone()),
            None => save_in_target(trace),
        };
        match saved {
            Ok(path) => format!(
                "replay: {REPLAY_VARIABLE}='{}' cargo test\n    or: riffle::Checker::new().replay({path:?}).check(…)",
                path.display().to_string().replace('\'', r"'\''")
            ),
            Err(error) => format!("the failure could not be saved: {error}"),
        }
    }
}

/// The life of the first thread.
fn run_main(code: &impl Fn()) {
    /// Drops them also when the execution is abandoned, or has failed.
    struct Locals;
    impl Drop for Locals {
        fn drop(&mut self) {
            crate::std::thread::drop_locals();
        }
    }
    let _locals = Locals;
    code();
}

/// The name of the test, which is that of its thread, or else the place of the call.
fn check_name(site: Site) -> String {
    let thread = std::thread::current();
    thread.name().filter(|&name| name != "main").map_or_else(|| source_line(site), str::to_owned)
}

fn save_in_target(trace: &Trace) -> Result<PathBuf> {
    // cargo marks its target folder with this file, and a test program lies inside that folder.
    let program = std::env::current_exe().unwrap_or_default();
    let target = program.ancestors().find(|folder| folder.join("CACHEDIR.TAG").exists());
    let folder = target.map_or_else(std::env::temp_dir, PathBuf::from).join("riffle");
    std::fs::create_dir_all(&folder).map_err(|cause| files::io_error("create", &folder, cause))?;
    let name = trace.model.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
    let path = folder.join(name + ".json");
    trace.save(&path)?;
    Ok(path)
}
