//! Running a check.

use riffle_check::Checker;
use std::env;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

const DEFAULT_MAX_BRANCHES: usize = 1_000;
const DEFAULT_CHECKPOINT_INTERVAL: usize = 20_000;
/// riffle counts operations where loom counts none, so each branch allows for many.
const OPERATIONS_IN_A_BRANCH: usize = 20;
/// riffle's own limit.
const LEAST_OPERATIONS: usize = 2_000_000;

const SPURIOUS_VARIABLE: &str = "RIFFLE_SPURIOUS";

pub(crate) fn allows_spurious_wake_ups() -> bool {
    static ALLOWS: LazyLock<bool> = LazyLock::new(|| variable(SPURIOUS_VARIABLE) != Some(0_u32));
    *ALLOWS
}

/// The settings of a check. Each starts from the `LOOM_*` variable that loom reads for it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder {
    /// Ignored: there is no limit.
    pub max_threads: usize,
    /// Limits the length of one execution. It can only raise riffle's own limit.
    pub max_branches: usize,
    /// A bound on the runs, which a pass names.
    pub max_permutations: Option<usize>,
    /// A bound on the time, which a pass names.
    pub max_duration: Option<Duration>,
    /// Becomes [`Checker::preemptions`].
    pub preemption_bound: Option<usize>,
    /// Where a failure is saved, for `RIFFLE_REPLAY`.
    pub checkpoint_file: Option<PathBuf>,
    /// Ignored: only a failure is saved.
    pub checkpoint_interval: usize,
    /// Ignored: everything is explored.
    pub expect_explicit_explore: bool,
    /// Ignored: a story always has source lines.
    pub location: bool,
    /// Ignored: a failure always comes with its story.
    pub log: bool,
}

fn variable<T: FromStr>(name: &str) -> Option<T> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("invalid value for `{name}`: {text:?}")))
}

impl Builder {
    /// The settings that the environment gives.
    pub fn new() -> Self {
        Self {
            max_threads: crate::MAX_THREADS,
            max_branches: variable("LOOM_MAX_BRANCHES").unwrap_or(DEFAULT_MAX_BRANCHES),
            max_permutations: variable("LOOM_MAX_PERMUTATIONS"),
            max_duration: variable("LOOM_MAX_DURATION").map(Duration::from_secs),
            preemption_bound: variable("LOOM_MAX_PREEMPTIONS"),
            checkpoint_file: variable("LOOM_CHECKPOINT_FILE"),
            checkpoint_interval: variable("LOOM_CHECKPOINT_INTERVAL")
                .unwrap_or(DEFAULT_CHECKPOINT_INTERVAL),
            expect_explicit_explore: false,
            location: env::var_os("LOOM_LOCATION").is_some(),
            log: env::var_os("LOOM_LOG").is_some(),
        }
    }

    /// Sets where a failure is saved.
    pub fn checkpoint_file(&mut self, file: &str) -> &mut Self {
        self.checkpoint_file = Some(file.into());
        self
    }

    /// Checks `code`, and panics with the story of a failure.
    #[track_caller]
    pub fn check<F: Fn() + Sync + Send + 'static>(&self, code: F) {
        // loom runs one execution at a time, and tests that keep counts in statics rely on it.
        let mut checker = Checker::new().jobs(variable("RIFFLE_JOBS").unwrap_or(1)).max_operations(
            self.max_branches.saturating_mul(OPERATIONS_IN_A_BRANCH).max(LEAST_OPERATIONS),
        );
        if let Some(most) = variable(SPURIOUS_VARIABLE) {
            checker = checker.spurious_wake_ups(most).weak_failures(most).timeouts(most);
        }
        if let Some(most) = self.max_permutations {
            checker = checker.max_executions(most as u64);
        }
        if let Some(limit) = self.max_duration {
            checker = checker.timeout(limit);
        }
        if let Some(bound) = self.preemption_bound {
            checker = checker.preemptions(bound.try_into().unwrap_or(u32::MAX));
        }
        if let Some(file) = &self.checkpoint_file {
            checker = checker.save_to(file);
        }
        checker.for_looms_tests().check(move || {
            code();
            riffle_check::std::compat::drop_statics();
        });
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

/// Checks `code`, and panics with the story of a failure.
#[track_caller]
pub fn model<F: Fn() + Sync + Send + 'static>(code: F) {
    Builder::new().check(code);
}
