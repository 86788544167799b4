//! The public entrance: check a closure of ordinary code.

use crate::engine::{
    self, Effort, NO_DATA_RACE, NO_LEAK, NO_LIVELOCK, Settings, Subject, Threads, budget_of,
};
use crate::instrumented;
use crate::native::Closure;
use crate::program::{Deviation, EVERY_ORDER, EXACT_ORDER, Program};
use riffle_base::Flags;
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::property::{NO_DEADLOCK, NO_PANIC};
use riffle_base::results::{Check, Findings, Trace, Verdict};
use riffle_base::watchdog;
use riffle_base::{Result, files};
use riffle_base::{Site, source_line};
use std::io::Write;
use std::panic::Location;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

const REPLAY_VARIABLE: &str = "RIFFLE_REPLAY";

/// Searches the executions of `code` that the C11 memory model allows, and panics with the story of
/// a failure. The code takes its threads, locks and atomics from [`riffle::std`](crate::std).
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
    is_for_loom: bool,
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

    /// Covers every execution that a schedule with at most this many preemptions gives, with any
    /// stale reads. A preemption is a switch away from a thread that could go on.
    pub fn preemptions(mut self, most: u32) -> Self {
        self.settings.preemptions = Some(most);
        self
    }

    /// Covers only the executions that differ in at most this many places from running one thread
    /// at a time. A stale read, an access that overtakes another, and a spurious event count one.
    pub fn max_reorderings(mut self, most: u32) -> Self {
        self.settings.reorderings = Some(most);
        self
    }

    /// How often each thread may wake spuriously. The default is 1.
    pub fn spurious_wake_ups(self, most: u32) -> Self {
        self.budget(Deviation::SpuriousWake, most)
    }

    /// How often each thread may time out while others can still run. By default that starts at 1,
    /// and grows for as long as the search stays small.
    pub fn timeouts(self, most: u32) -> Self {
        self.budget(Deviation::TimeOut, most)
    }

    /// How often `compare_exchange_weak` may fail spuriously in each thread. The default is 1.
    pub fn weak_failures(self, most: u32) -> Self {
        self.budget(Deviation::WeakFailure, most)
    }

    fn budget(mut self, deviation: Deviation, most: u32) -> Self {
        self.settings.deviations[budget_of(deviation)] = Some(most);
        self
    }

    /// Searches at least this many rounds of each long loop, however long that takes.
    pub fn spin_rounds(mut self, rounds: usize) -> Self {
        self.settings.rounds = Some(rounds.clamp(1, u32::MAX as usize) as u32);
        self
    }

    /// For `riffle-loom`, after its bounds. It may change in any release.
    #[doc(hidden)]
    pub fn for_looms_tests(mut self) -> Self {
        self.is_for_loom = true;
        self.settings.finishes_every_run = true;
        self.settings.trusts_hints = true;
        self.settings.allows_unseen_order = true;
        // A test that needs a bound is large, and loom has none of these.
        self.settings.defers_deviations = self.settings.preemptions.is_some();
        self.settings.has_limits_as_bounds = true;
        self
    }

    /// For tests of the search itself: makes no random runs, and widens no bound.
    #[doc(hidden)]
    pub fn search_only(mut self) -> Self {
        self.settings.effort = Effort::SearchOnly;
        self
    }

    /// For tests of the commuting forms: makes every operation an event.
    #[doc(hidden)]
    pub fn every_order(mut self) -> Self {
        self.settings.details.push(EVERY_ORDER);
        self
    }

    /// For tests of the search by schedules: uses it from the start.
    #[doc(hidden)]
    pub fn by_schedules(mut self) -> Self {
        self.settings.details.push(EXACT_ORDER);
        self.jobs(1)
    }

    /// Whether a spawned thread may panic without being joined. By default that is a failure.
    pub fn allow_thread_panics(mut self, allows: bool) -> Self {
        self.settings.allows_thread_panics = allows;
        self
    }

    riffle_base::limit_setters! {
        settings.limits:
        max_executions,
        /// The verdict is then incomplete. The default is 2,000,000.
        max_operations(usize),
        max_memory,
        /// That also ends a step which hangs.
        timeout,
    }

    /// Stops as incomplete once the flag is raised.
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.settings.limits.stop = Some(flag);
        self
    }

    /// Makes random runs with stale reads, by POS, PCT and SURW, in place of a search.
    pub fn sample(mut self, runs: u64, seed: u64) -> Self {
        (self.settings.effort, self.settings.seed) = (Effort::Sample(runs), seed);
        self
    }

    /// Like [`sample`](Self::sample), with plain random walks. Those find fewer bugs, but a seed
    /// gives the same walks in every release.
    pub fn random(mut self, runs: u64, seed: u64) -> Self {
        (self.settings.effort, self.settings.seed) = (Effort::Walk(runs), seed);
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
        let (site, checker) = (Location::caller(), self.clone());
        let (subject, code) = (subject(site), Arc::new(code));
        let work = move || {
            let make = || -> Box<dyn Program> {
                let code = code.clone();
                Box::new(Closure::new(Rc::new(move || run_main(&*code)), site, checker.is_for_loom))
            };
            checker.run_program(Threads::Any(&make), &subject)
        };
        // The code stays on the caller's thread unless it may have to be left behind.
        let Some(timeout) = self.settings.limits.timeout.filter(|_| !self.is_for_loom) else {
            return work();
        };
        watchdog::within(timeout, work)?.unwrap_or_else(|| Ok(hung(site)))
    }

    /// Like [`run`](Self::run), but only on this thread, so that `code` need not be `Sync`.
    #[track_caller]
    pub fn run_local(&self, code: impl Fn() + 'static) -> Result<Findings> {
        let site = Location::caller();
        let code = Rc::new(move || run_main(&code));
        let make =
            || -> Box<dyn Program> { Box::new(Closure::new(code.clone(), site, self.is_for_loom)) };
        let _alarm = self
            .settings
            .limits
            .timeout
            .map(|it| watchdog::Alarm::set(it, format!("\n{}\n", hung(site))));
        self.run_program(Threads::One(&make), &subject(site))
    }

    /// Checks `code`, as [`check`] does.
    #[track_caller]
    pub fn check(&self, code: impl Fn() + Send + Sync + 'static) {
        if instrumented::takes_over() {
            return code();
        }
        self.insist(self.run(code));
    }

    /// Like [`check`](Self::check), but only on this thread.
    #[track_caller]
    pub fn check_local(&self, code: impl Fn() + 'static) {
        if instrumented::takes_over() {
            return code();
        }
        self.insist(self.run_local(code));
    }

    fn run_program(&self, crew: Threads, subject: &Subject) -> Result<Findings> {
        instrumented::refuse_a_search();
        if let Some(trace) = self.trace_to_replay(subject)? {
            return engine::replay(&crew, subject, &self.settings, &trace);
        }
        // loom's tests count their runs in std's types.
        let settings = Settings { may_share_unseen: !self.is_for_loom, ..self.settings.clone() };
        let findings = engine::check(&crew, subject, &settings)?;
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
            (Some(trace), _) => {
                let looms_words = if self.is_for_loom { looms_words(trace) } else { "" };
                panic!("\n{trace}\n\n{looms_words}{}\n", self.save(trace))
            }
            (None, Verdict::Holds) => {}
            (None, Verdict::HoldsWithinBound) => {
                // The test harness hides what `eprintln!` prints in a test that passes.
                let line = format!(
                    "riffle: {}: {}\n",
                    Verdict::HoldsWithinBound,
                    findings.checks[0].scope
                );
                let _ = std::io::stderr().write_all(line.as_bytes());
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

fn subject(site: Site) -> Subject {
    let name = check_name(site);
    let properties = vec![NO_PANIC, NO_DEADLOCK, NO_LIVELOCK, NO_DATA_RACE, NO_LEAK];
    Subject { scope: Phrase::from(&name), name, flags: Flags::default(), properties }
}

/// The findings of a check whose time has run out in the middle of a step.
fn hung(site: Site) -> Findings {
    let Subject { scope, properties, .. } = subject(site);
    let check = |property| {
        let mut check = Check::new(property, Verdict::Incomplete, engine::ENGINE, &scope);
        check.set_reason(phrase!(
            "the time limit was reached in a step that does not come to an operation. Look for an endless \
             loop, or a wait on one of std's own primitives, which only `cargo riffle test` sees"
        ));
        check
    };
    Findings::new(properties.into_iter().map(check).collect())
}

/// Tests for loom name its words for a failure in `should_panic`.
fn looms_words(trace: &Trace) -> &'static str {
    let is_about =
        |object: &str| trace.ending.explanation.iter().any(|line| line.starts_with(object));
    match trace.violates() {
        Some(NO_DEADLOCK) => "In loom's words: deadlock\n",
        Some(NO_DATA_RACE) => "In loom's words: Causality violation: Concurrent accesses\n",
        Some(NO_LEAK) if is_about("Arc") => "In loom's words: Arc leaked\n",
        Some(NO_LEAK) => "In loom's words: Allocation leaked\n",
        Some(NO_LIVELOCK) => "In loom's words: Model exceeded maximum number of branches\n",
        _ => "",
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
