//! The options of one `verify`, which may take several searches under one time limit.

use riffle_base::Result;
use riffle_base::results::Findings;
use riffle_model::C11;
use riffle_model::Explorer;
use riffle_model::Loom;
use riffle_model::Model;
use riffle_model::Symbolic;
use riffle_model::internals::verify_with;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The engines that `--engine` can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Engine {
    /// Every schedule, storing each state
    Explore,
    /// Every schedule, in decision diagrams
    Symbolic,
    /// Every execution under weak memory, of a model that ends
    C11,
    /// Bounded schedules, by another checker
    Loom,
}

#[derive(Clone, Default)]
pub(crate) struct Inquiry {
    /// `None` leaves the choice to riffle.
    pub engine: Option<Engine>,
    /// The options of the explorer, which the symbolic engine shares.
    pub explorer: Explorer,
    /// The options that only the C11 engine has.
    pub c11: C11,
    pub preemptions: Option<u8>,
    pub max_executions: Option<u64>,
    pub max_memory: Option<u64>,
    pub only: Option<String>,
    pub no_timeouts: bool,
    pub deadline: Option<Instant>,
    pub stop: Arc<AtomicBool>,
}

impl Inquiry {
    /// Checks `model` with the engine that was asked for, in the time that is left.
    pub fn run(&self, model: &Model) -> Result<Findings> {
        let model =
            &if self.no_timeouts { model.clone().without_timeouts() } else { model.clone() };
        match self.engine {
            None => verify_with(&self.explorer(), model),
            Some(Engine::Explore) => self.explorer().run(model),
            Some(Engine::Symbolic) => Symbolic { options: self.explorer().options }.run(model),
            Some(Engine::C11) => self.c11().run(model),
            Some(Engine::Loom) => self.loom().run(model),
        }
    }

    pub fn explorer(&self) -> Explorer {
        let mut explorer = self.explorer.clone().stop_on(self.stop.clone());
        if let Some(property) = &self.only {
            explorer = explorer.only(property);
        }
        if let Some(time_left) = self.time_left() {
            explorer = explorer.timeout(time_left);
        }
        explorer
    }

    fn c11(&self) -> C11 {
        let mut c11 = self.c11.clone().stop_on(self.stop.clone());
        if let Some(property) = &self.only {
            c11 = c11.only(property);
        }
        if let Some(executions) = self.max_executions {
            c11 = c11.max_executions(executions);
        }
        if let Some(bytes) = self.max_memory {
            c11 = c11.max_memory(bytes);
        }
        if let Some(time_left) = self.time_left() {
            c11 = c11.timeout(time_left);
        }
        c11
    }

    fn loom(&self) -> Loom {
        let mut loom = Loom::new().stop_on(self.stop.clone());
        if let Some(property) = &self.only {
            loom = loom.only(property);
        }
        if let Some(preemptions) = self.preemptions {
            loom = loom.preemptions(preemptions);
        }
        if let Some(executions) = self.max_executions {
            loom = loom.max_executions(executions);
        }
        if let Some(bytes) = self.max_memory {
            loom = loom.max_memory(bytes);
        }
        if let Some(time_left) = self.time_left() {
            loom = loom.timeout(time_left);
        }
        loom
    }

    /// Whether `--only` names `property`.
    pub fn asks_only(&self, property: &str) -> bool {
        self.only.as_deref() == Some(property)
    }

    pub fn may_go_on(&self) -> bool {
        !self.stop.load(Relaxed) && self.time_left().is_none_or(|left| !left.is_zero())
    }

    fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }
}
