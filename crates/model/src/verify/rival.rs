//! A symbolic search that goes only as far as it is allowed to.

use crate::engines::symbolic::Symbolic;
use crate::learn::options::SearchOptions;
use crate::model::Model;
use riffle_base::limits::stopped;
use riffle_base::phrase::phrase;
use riffle_base::results::Findings;
use riffle_base::{Result, unpoisoned};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

enum Signal {
    Paused,
    Ended,
}

/// A symbolic search on a thread of its own, so that it can wait in the middle of a recursion.
pub(super) struct Rival {
    /// How much work it may have done in all when it next pauses.
    allowances: Sender<u64>,
    signals: Receiver<Signal>,
    thread: JoinHandle<Result<Findings>>,
    is_running: bool,
    has_ended: bool,
    states: Arc<AtomicU64>,
}

/// The search's end of the channels.
struct Leash {
    allowances: Receiver<u64>,
    signals: Sender<Signal>,
    /// `None` before the first turn.
    allowed: Option<u64>,
}

impl Rival {
    pub fn start(mut options: SearchOptions, model: Model) -> Self {
        let (allowances, allowances_received) = channel();
        let (signal_sender, signals) = channel();
        let leash = Mutex::new(Leash {
            allowances: allowances_received,
            signals: signal_sender.clone(),
            allowed: None,
        });
        options.pace = Some(Arc::new(move |work| unpoisoned(leash.lock()).wait_to_pass(work)));
        let states = Arc::new(AtomicU64::new(0));
        let (counted, show) = (states.clone(), options.on_progress.take());
        options.on_progress = Some(Arc::new(move |progress| {
            counted.store(progress.states, Relaxed);
            show.iter().for_each(|show| show(progress));
        }));
        let thread = std::thread::spawn(move || {
            let result = Symbolic { options }.run(&model);
            signal_sender.send(Signal::Ended).ok();
            result
        });
        Self { allowances, signals, thread, is_running: false, has_ended: false, states }
    }

    /// Lets it go on until it has done this much `work` in all. It must be waiting.
    pub fn allow(&mut self, work: u64) {
        self.allowances.send(work).ok();
        self.is_running = true;
    }

    /// Waits until it has used its allowance. Tells whether it has ended.
    pub fn wait(&mut self) -> bool {
        if std::mem::take(&mut self.is_running) {
            self.has_ended = !matches!(self.signals.recv(), Ok(Signal::Paused));
        }
        self.has_ended
    }

    /// How many states it is known to have found. It must be waiting.
    pub fn states(&self) -> u64 {
        self.states.load(Relaxed)
    }

    /// Stops it unless it has ended. None of the model's code runs after this.
    pub fn finish(self) -> Result<Findings> {
        drop(self.allowances);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Leash {
    fn wait_to_pass(&mut self, work: u64) -> Result<()> {
        while self.allowed.is_none_or(|allowed| work > allowed) {
            if self.allowed.is_some() {
                self.signals.send(Signal::Paused).ok();
            }
            let abandoned = |_| stopped(phrase!("interrupted"));
            self.allowed = Some(self.allowances.recv().map_err(abandoned)?);
        }
        Ok(())
    }
}
