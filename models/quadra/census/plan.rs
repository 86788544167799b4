//! Preparing a census, and running it on all cores.

use super::automaton::Automaton;
use super::blocks::Blocks;
use super::lanes::Lanes;
use super::likeness::Likeness;
use super::openings::Openings;
use super::result::{Census, Question};
use super::rounds::Rounds;
use super::tally::{Tally, deck_orders};
use super::worker::Worker;
use crate::models::quadra::{Size, Strategy, Variant};
use riffle_base::limits::{all_cores, usable_jobs};
use riffle_base::{Result, Shard};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

const REPORT_EVERY: Duration = Duration::from_millis(200);

/// The tables of one strategy at one table, ready to play every deal.
///
/// ```
/// use riffle::Shard;
/// use riffle::models::quadra::{CensusPlan, Greedy, Size, Variant};
///
/// let size = Size::new(2, Some(3), 4, 2)?;
/// let census = CensusPlan::new(size, Variant::Five, &Greedy)?.count(Shard::WHOLE);
/// assert_eq!((census.total().deals, census.endless().deals), (729, 27));
/// assert_eq!(census.longest(), Some(5));
/// # Ok::<(), riffle::Error>(())
/// ```
#[must_use]
pub struct CensusPlan {
    pub(super) rounds: Rounds,
    pub(super) openings: Openings,
    pub(super) blocks: Blocks,
    pub(super) horizon: Option<usize>,
    pub(super) lanes: Lanes,
    question: Question,
    jobs: usize,
}

/// A census of the first `done` pieces of a shard, from which it can go on.
pub(crate) struct Progress {
    pub done: u64,
    pub pieces: u64,
    pub so_far: Census,
}

impl CensusPlan {
    /// Runs `strategy` on every hand and memory that it can reach, and checks its symmetries.
    ///
    /// It fails if the table or the strategy's memory is too large, or if the strategy is caught
    /// giving two answers or an index outside the hand.
    pub fn new(size: Size, variant: Variant, strategy: &dyn Strategy) -> Result<Self> {
        deck_orders(size)?;
        let automaton = Automaton::derive(size, variant, strategy, Rounds::room(size)?)?;
        let likeness = Likeness::check(&automaton);
        let rounds = Rounds::tabulate(&automaton);
        let openings = Openings::play(&automaton, &rounds, &likeness);
        let strategy = strategy.name().to_owned();
        let fingerprint = automaton.fingerprint();
        Ok(Self {
            blocks: Blocks::list(size, &openings.shares, likeness.rotates)?,
            rounds,
            openings,
            horizon: likeness.horizon,
            lanes: Lanes::widest(),
            question: Question { size, variant, strategy, fingerprint },
            jobs: all_cores(),
        })
    }

    /// Uses at most this many threads, not one for each core. The result is the same.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// Uses no vector instructions, even where the processor has them. The result is the same.
    pub fn portable(self) -> Self {
        Self { lanes: Lanes::PORTABLE, ..self }
    }

    /// Plays every deal of `shard`.
    pub fn count(&self, shard: Shard) -> Census {
        let mut progress = self.start(shard);
        self.resume(&mut progress, |_| ControlFlow::Continue(()));
        progress.so_far
    }

    pub(crate) fn start(&self, shard: Shard) -> Progress {
        let so_far = Census { question: self.question.clone(), shard, tally: Tally::default() };
        Progress { done: 0, pieces: shard.share_of(self.blocks.pieces()), so_far }
    }

    /// Whether `progress` has exactly as many deals as its finished pieces hold. They are counted,
    /// not played, and never beyond the number that it claims.
    #[cfg(feature = "cli")]
    pub(crate) fn covers_its_pieces(&self, progress: &Progress) -> bool {
        use super::tally::Count;

        let claimed = progress.so_far.total();
        // The groups of a share hold the same cells in every seat.
        let in_share = |share| self.openings.groups(0, share).iter().map(|it| it.count).sum();
        let in_shares: Vec<Count> = (0..self.openings.shares.len() as u32).map(in_share).collect();
        let mut found = Count::default();
        let mut add_block = |shares: &[u32], rotations: usize| {
            let rotations = Count { deals: rotations as u64, orders: rotations as u64 };
            found += shares.iter().fold(rotations, |count, &it| count * in_shares[it as usize]);
            let is_beyond = found.orders > claimed.orders;
            if is_beyond { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut pieces = (0..progress.done).map(|index| progress.so_far.shard.piece(index));
        let counted = pieces.try_for_each(|piece| self.blocks.visit(piece, &mut add_block));
        counted.is_continue() && found == claimed
    }

    /// Goes on until the shard is done or `report`, which is called often, breaks.
    pub(crate) fn resume(
        &self,
        progress: &mut Progress,
        mut report: impl FnMut(&Progress) -> ControlFlow<()>,
    ) {
        let shard = progress.so_far.shard;
        let pieces = progress.pieces;
        let next = &AtomicU64::new(progress.done);
        let unwanted = &AtomicBool::new(false);
        let work = move |results: mpsc::Sender<(u64, Tally)>| {
            let mut worker = Worker::new(self);
            while let index = next.fetch_add(1, Relaxed)
                && index < pieces
                && let Some(tally) = worker.count(shard.piece(index), unwanted)
                && results.send((index, tally)).is_ok()
            {}
        };
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            let jobs = usable_jobs(self.jobs).min((pieces - progress.done) as usize);
            for sender in std::iter::repeat_n(sender, jobs) {
                scope.spawn(move || work(sender));
            }
            // Pieces are added in order, so that one number says which are done.
            let mut early = BTreeMap::new();
            loop {
                if !early.contains_key(&progress.done) {
                    match results.recv_timeout(REPORT_EVERY) {
                        Ok(result) => early.extend([result]),
                        Err(RecvTimeoutError::Timeout) => {}
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
                if let Some(tally) = early.remove(&progress.done) {
                    progress.so_far.tally.add(&tally);
                    progress.done += 1;
                }
                if report(progress).is_break() {
                    return unwanted.store(true, Relaxed);
                }
            }
        });
    }
}
