//! Decides which stages a check has, and in which order.
//!
//! The least bounds are always searched. Whatever else is added has an allowance of operations, so
//! that it is the same on every machine, unless the user has given a time.

use super::bounds::{Bounds, Coverage, budget_of};
use super::crew::Crew;
use super::fair::ENDLESS_THREADS;
use super::halt::Lessons;
use super::random::{Sampling, Strategy};
use super::script::Found;
use super::settings::{Effort, Settings};
use super::work::{Allowance, End, Report, Stage, Work};
use crate::program::{Deviation, EVERY_ORDER, LATE_STARTS};
use riffle_base::limits::{Budget, stopped};
use riffle_base::phrase::{Phrase, phrase};
use riffle_base::{Error, ErrorKind};
use std::time::{Duration, Instant};

/// A second opinion has at least the first number of runs, and at most the second.
const RUNS_OF_A_SECOND_OPINION: (u64, u64) = (24, 1_000);
/// Between those, it takes an eighth of the search's operations, within these limits.
const OPERATIONS_OF_A_SECOND_OPINION: (u64, u64) = (100_000, 5_000_000);
/// One round cannot show what a loop carries over to the next, so the second is worth much more.
const OPERATIONS_FOR_A_SECOND_ROUND: u64 = 5_000_000;
const OPERATIONS_FOR_WIDER_BOUNDS: u64 = 300_000;
const WIDEST_BOUND: u32 = 64;
/// A timed check first sees whether the whole search is as small as this.
const OPERATIONS_OF_A_SMALL_SEARCH: u64 = 30_000;
const MOST_EARLY_RANDOM_RUNS: u64 = 30_000;
/// A pass with fewer preemptions is no more than a sample.
const PREEMPTIONS_OF_A_PASS: u32 = 2;
const SHORTEST_TIME_FOR_A_RUN: Duration = Duration::from_secs(10);
/// Where a program that does not end is cut, in operations for each of its threads.
const DEPTH_FOR_EACH_THREAD: u64 = 200;
const DEPTH_WITH_ENDLESS_THREADS: u64 = 600;

/// What the stages of a check have come to.
pub struct Outcome {
    /// As given, but for the depth of a program that does not end.
    pub settings: Settings,
    pub lessons: Lessons,
    /// The widest search that was finished.
    pub searched: Option<(Bounds, Coverage)>,
    pub sampled: Coverage,
    /// Of all stages together.
    pub total: Coverage,
    pub found: Option<Found>,
    pub error: Option<Error>,
    /// A limit that the user has set as a bound, and that has ended the search.
    pub reached: Option<Phrase>,
}

impl Outcome {
    /// Whether a timed check has covered enough to pass.
    pub fn is_thorough(&self) -> bool {
        self.searched.is_some_and(|(bounds, coverage)| {
            let is_timed = matches!(self.settings.effort, Effort::Timed(_));
            !is_timed
                || !coverage.cuts.preemptions
                || bounds.preemptions >= Some(PREEMPTIONS_OF_A_PASS)
        })
    }
}

/// The check has its answer, or cannot go on.
struct Over;

struct Plan<'a> {
    crew: &'a dyn Crew,
    budget: &'a Budget,
    outcome: Outcome,
}

pub fn carry_out(crew: &dyn Crew, settings: &Settings, budget: &Budget) -> Outcome {
    let outcome = Outcome {
        settings: settings.clone(),
        lessons: Lessons { details: settings.details.clone(), ..Lessons::default() },
        searched: None,
        sampled: Coverage::default(),
        total: Coverage::default(),
        found: None,
        error: None,
        reached: None,
    };
    let mut plan = Plan { crew, budget, outcome };
    let (Ok(()) | Err(Over)) = plan.follow(settings.effort);
    plan.outcome
}

impl Plan<'_> {
    fn follow(&mut self, effort: Effort) -> Result<(), Over> {
        let limited =
            Allowance { runs: self.outcome.settings.limits.max_executions, ..Allowance::default() };
        if self.outcome.settings.allows_endless_runs || matches!(effort, Effort::Timed(_)) {
            self.run_once()?;
        }
        if self.outcome.settings.shard.is_some() {
            // Shards fit together only if they have learnt the same, so they learn what they can first.
            let allowance = Allowance {
                operations: Some(OPERATIONS_OF_A_SECOND_OPINION.0),
                ..Allowance::default()
            };
            self.sample(Strategy::Mixed, RUNS_OF_A_SECOND_OPINION.1, allowance)?;
        }
        match effort {
            Effort::Thorough | Effort::SearchOnly => {
                let is_done = self.search(self.least_bounds(), limited);
                self.insist(is_done)?;
                if effort == Effort::Thorough {
                    self.look_past_the_cuts(None)?;
                    self.look_for_unseen_sharing()?;
                }
                Ok(())
            }
            Effort::Timed(time) => self.spend(time),
            Effort::Sample(runs) => self.sample(Strategy::Mixed, runs, Allowance::default()),
            Effort::Walk(runs) => {
                // A stored seed draws for each of these operations too.
                self.outcome.lessons.details.push(EVERY_ORDER);
                self.sample(Strategy::Walk, runs, Allowance::default())
            }
        }
    }

    fn least_bounds(&self) -> Bounds {
        let Settings { preemptions, reorderings, rounds, deviations, .. } = self.outcome.settings;
        let unasked = u32::from(!self.outcome.settings.defers_deviations);
        Bounds {
            preemptions,
            reorderings,
            rounds: rounds.unwrap_or(1),
            deviations: deviations.map(|it| it.unwrap_or(unasked)),
        }
    }

    /// Goes on only if the search that was asked for `is_done`.
    fn insist(&mut self, is_done: Result<bool, Over>) -> Result<(), Over> {
        let Outcome { settings, error, reached, .. } = &mut self.outcome;
        let is_bound = settings.has_limits_as_bounds;
        match is_done {
            Ok(true) => return Ok(()),
            Ok(false) => {
                let limit = Phrase::number(settings.limits.max_executions.unwrap_or(0));
                match is_bound {
                    true => *reached = Some(phrase!("no more than {limit} runs", limit)),
                    false => {
                        *error =
                            Some(stopped(phrase!("the limit of {limit} runs was reached", limit)))
                    }
                }
            }
            Err(Over) if is_bound && self.budget.is_out_of_time() => {
                if error.take_if(|it| it.kind() == ErrorKind::Stopped).is_some() {
                    *reached = Some(phrase!("the runs that fit in the time given"));
                }
            }
            Err(Over) => {}
        }
        Err(Over)
    }

    /// Shows whether the program has threads, and whether it ends.
    fn run_once(&mut self) -> Result<(), Over> {
        let sampling = Sampling {
            strategy: Strategy::Fair,
            first: 0,
            runs: 1,
            deviations: [0; 3],
            has_passed: false,
        };
        // Without one whole run there is nothing to say, so that may take longer than the rest.
        let time = if let Effort::Timed(time) = self.outcome.settings.effort {
            time.checked_mul(2)
        } else {
            None
        };
        let until =
            time.and_then(|it| self.budget.started().checked_add(it.max(SHORTEST_TIME_FOR_A_RUN)));
        let Report { coverage, end } =
            self.work(Stage::Random(sampling), Allowance { until, ..Allowance::default() })?;
        if matches!(end, End::Spent) {
            self.outcome.error =
                Some(stopped(phrase!("the time was up before the end of the first run")));
            return Err(Over);
        }
        if coverage.cuts.depth {
            self.outcome.settings.limits.max_operations = Some(match coverage.threads {
                ENDLESS_THREADS.. => DEPTH_WITH_ENDLESS_THREADS,
                threads => DEPTH_FOR_EACH_THREAD * threads as u64,
            });
        }
        // A whole program is worth more runs for the sake of its random numbers.
        let is_open = coverage.has_drawn || coverage.cuts.deviations.contains(&true);
        if coverage.threads > 1 || is_open && self.outcome.settings.allows_endless_runs {
            return Ok(());
        }
        self.outcome.settings.limits.max_operations = Some(coverage.operations);
        self.outcome.searched =
            Some((Bounds { deviations: [0; 3], ..self.least_bounds() }, coverage));
        Err(Over)
    }

    fn spend(&mut self, time: Duration) -> Result<(), Over> {
        let start = self.budget.started();
        let until = |share: f64| Allowance {
            until: start.checked_add(time.mul_f64(share)),
            ..Allowance::default()
        };
        let whole = self.least_bounds();
        let mut is_whole = self.search(
            whole,
            Allowance { operations: Some(OPERATIONS_OF_A_SMALL_SEARCH), ..until(0.05) },
        )?;
        if !is_whole {
            self.sample(Strategy::Mixed, MOST_EARLY_RANDOM_RUNS, until(0.3))?;
        }
        let mut preemptions = 0;
        // A search that takes long with few preemptions would not get to enough of them.
        let last_moment = |preemptions: u32| until([0.4, 0.6, 0.85][preemptions.min(2) as usize]);
        while !is_whole
            && self.search(
                Bounds { preemptions: Some(preemptions), ..whole },
                last_moment(preemptions),
            )?
        {
            is_whole =
                self.outcome.searched.is_some_and(|(_, coverage)| !coverage.cuts.preemptions);
            if !is_whole && preemptions == PREEMPTIONS_OF_A_PASS {
                // Each further bound repeats the last, so a search that is nearly whole is made at once.
                let spent = start.elapsed().div_duration_f64(time);
                is_whole = self.search(whole, until((spent + 0.85) / 2.0))?;
            }
            preemptions += 1;
        }
        if is_whole && self.outcome.total.has_drawn {
            // A search has only one stream of the program's random numbers.
            self.sample(Strategy::Mixed, MOST_EARLY_RANDOM_RUNS, until(0.5))?;
        }
        match is_whole {
            true => self.look_past_the_cuts(until(1.0).until),
            false => self.sample(Strategy::Mixed, u64::MAX / 2, until(1.0)),
        }
    }

    /// Adds random runs and wider bounds to a search that has cut something.
    fn look_past_the_cuts(&mut self, until: Option<Instant>) -> Result<(), Over> {
        // A search of schedules does not notice if the order of threads matters in unseen ways.
        let Settings { allows_unseen_order, preemptions, .. } = self.outcome.settings;
        let may_miss_an_order = allows_unseen_order && preemptions.is_some();
        let Some((_, coverage)) = self.outcome.searched.filter(|(_, it)| {
            it.cuts.any()
                || it.has_drawn
                || it.has_unordered_drops
                || may_miss_an_order && it.has_sharing
        }) else {
            return Ok(());
        };
        let (fewest, most) = OPERATIONS_OF_A_SECOND_OPINION;
        let operations = Some((coverage.operations / 8).clamp(fewest, most));
        let (fewest, most) = RUNS_OF_A_SECOND_OPINION;
        let mut look = || {
            self.sample(
                Strategy::Mixed,
                fewest,
                Allowance { until, operations: Some(u64::MAX), runs: None },
            )?;
            self.sample(
                Strategy::Mixed,
                most - fewest,
                Allowance { until, operations, runs: None },
            )?;
            // The shards of a search must keep the same bounds.
            if self.outcome.settings.shard.is_none() { self.widen(until) } else { Ok(()) }
        };
        let result = look();
        // The search that was asked for stands.
        if self.budget.is_out_of_time() {
            self.outcome.error.take_if(|error| error.kind() == ErrorKind::Stopped);
        }
        result
    }

    /// Threads that seem to share nothing have been run in one order. If they do share something,
    /// another order may show that.
    fn look_for_unseen_sharing(&mut self) -> Result<(), Over> {
        let Outcome { settings, total, lessons, .. } = &mut self.outcome;
        if !settings.may_share_unseen || total.has_sharing || total.threads < 2 {
            return Ok(());
        }
        lessons.details.push(LATE_STARTS);
        let operations = Some(OPERATIONS_OF_A_SECOND_OPINION.0);
        self.sample(
            Strategy::Mixed,
            RUNS_OF_A_SECOND_OPINION.0,
            Allowance { operations, ..Allowance::default() },
        )
    }

    /// Doubles the bounds on rounds and time-outs, for as long as the allowance covers that.
    fn widen(&mut self, until: Option<Instant>) -> Result<(), Over> {
        const TIME_OUTS: usize = budget_of(Deviation::TimeOut);
        let mut left = OPERATIONS_FOR_WIDER_BOUNDS;
        self.add_deferred_deviations(until)?;
        while let Some((bounds, coverage)) = self.outcome.searched {
            let mut wider = bounds;
            if coverage.cuts.rounds && bounds.rounds < WIDEST_BOUND {
                wider.rounds *= 2;
            }
            let is_second_round = bounds.rounds == 1 && wider.rounds == 2;
            let may_grow =
                self.outcome.settings.deviations[TIME_OUTS].is_none() && !is_second_round;
            if may_grow
                && coverage.cuts.deviations[TIME_OUTS]
                && bounds.deviations[TIME_OUTS] < WIDEST_BOUND
            {
                wider.deviations[TIME_OUTS] *= 2;
            }
            let operations = if is_second_round { OPERATIONS_FOR_A_SECOND_ROUND } else { left };
            let before = self.outcome.total.operations;
            let allowance = Allowance { until, operations: Some(operations), runs: None };
            if wider == bounds
                || coverage.operations >= operations
                || !self.search(wider, allowance)?
            {
                break;
            }
            left = left.saturating_sub(self.outcome.total.operations - before);
        }
        Ok(())
    }

    fn add_deferred_deviations(&mut self, until: Option<Instant>) -> Result<(), Over> {
        let Some((bounds, coverage)) = self.outcome.searched else { return Ok(()) };
        let deviations = self.outcome.settings.deviations.map(|it| it.unwrap_or(1));
        let helps = (0..deviations.len())
            .any(|it| coverage.cuts.deviations[it] && deviations[it] > bounds.deviations[it]);
        // They make a search several times as large.
        if (helps || coverage.cuts.stale_failures)
            && 4 * coverage.operations < OPERATIONS_FOR_WIDER_BOUNDS
        {
            let operations = Some(OPERATIONS_FOR_WIDER_BOUNDS);
            self.search(
                Bounds { deviations, ..bounds },
                Allowance { until, operations, runs: None },
            )?;
        }
        Ok(())
    }

    /// Whether the search was finished.
    fn search(&mut self, bounds: Bounds, allowance: Allowance) -> Result<bool, Over> {
        let Report { coverage, end } = self.work(Stage::Search(bounds), allowance)?;
        let is_done = matches!(end, End::Done);
        if is_done {
            self.outcome.searched = Some((bounds, coverage));
        }
        Ok(is_done)
    }

    fn sample(&mut self, strategy: Strategy, runs: u64, allowance: Allowance) -> Result<(), Over> {
        let unasked = if strategy == Strategy::Walk { 1 } else { u32::MAX };
        let deviations = self.outcome.settings.deviations.map(|it| it.unwrap_or(unasked));
        let (first, has_passed) = (self.outcome.sampled.runs, self.outcome.searched.is_some());
        let report = self.work(
            Stage::Random(Sampling { strategy, first, runs, deviations, has_passed }),
            allowance,
        )?;
        self.outcome.sampled.add(&report.coverage);
        Ok(())
    }

    /// Makes a stage, and starts it again with each lesson. The report is `Done` or `Spent`.
    fn work(&mut self, stage: Stage, allowance: Allowance) -> Result<Report, Over> {
        let Outcome { settings, lessons, total, found, error, .. } = &mut self.outcome;
        loop {
            let report = Work { settings, budget: self.budget, lessons, allowance }
                .carry_out(self.crew, stage);
            if !matches!(report.end, End::Learned(_)) {
                total.add(&report.coverage);
            }
            match report.end {
                End::Done | End::Spent => return Ok(report),
                End::Learned(lesson) => {
                    lessons.add(lesson);
                    continue;
                }
                // Workers can disturb each other through a static that the check does not see.
                End::Error(cause)
                    if cause.kind() == ErrorKind::Misuse
                        && settings.jobs > 1
                        && (report.coverage.is_shared || settings.allows_unseen_order) =>
                {
                    settings.jobs = 1;
                    continue;
                }
                End::Error(cause) => *error = Some(cause),
                End::Found(failure) => *found = Some(failure),
            }
            return Err(Over);
        }
    }
}
