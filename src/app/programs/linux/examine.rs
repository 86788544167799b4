//! Checks a program that has been loaded.

use super::super::args::SearchArgs;
use super::super::timeline::timeline;
use super::recipe::Recipe;
use super::result::{Answer, Check, Document, Examined, Failure};
use crate::app::language::Language;
use riffle_base::Result;
use riffle_base::limits::{Budget, Limits, all_cores};
use riffle_base::phrase::Phrase;
use riffle_base::property::{NO_DEADLOCK, NO_PANIC};
use riffle_base::results::{Findings, Story, Trace, Verdict};
use riffle_check::engine::{self, Effort, NO_DATA_RACE, NO_LIVELOCK, Outcome, Settings, Subject};
use riffle_runtime::{NO_SYMMETRY, NO_USE_AFTER_FREE, Runtime, isolated};
use std::time::{Duration, Instant};

const USUAL_TIME: Duration = Duration::from_secs(10);
const USUAL_DELAY: Duration = Duration::from_secs(1);
/// A program in C that makes more operations in a fair run is taken to go on for ever.
const OPERATIONS_OF_AN_ENDLESS_PROGRAM: u64 = 500_000;
/// Once a race is told, so much of the budget goes to what lies behind it.
const SHARE_AFTER_A_RACE: f64 = 0.12;
const MOST_RACES: usize = 40;
const STEPS_ON_A_PAGE: usize = 18;

pub(super) struct Job<'a> {
    pub name: &'a str,
    pub recipe: Recipe,
    pub search: &'a SearchArgs,
    /// The index of the test, and whether it should panic.
    pub test: Option<(usize, bool)>,
    pub keeps: Extra,
}

/// What is wanted besides the verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extra {
    Nothing,
    Output,
    Timeline,
}

pub(super) fn subject(name: &str, recipe: &Recipe) -> Subject {
    let properties = vec![NO_PANIC, NO_DEADLOCK, NO_LIVELOCK, NO_DATA_RACE, NO_USE_AFTER_FREE];
    Subject {
        name: name.to_owned(),
        flags: recipe.flags(),
        scope: Phrase::verbatim(name),
        properties,
    }
}

impl Job<'_> {
    fn is_a_whole_program(&self) -> bool {
        matches!(self.recipe, Recipe::Files(_))
    }

    fn settings(&self) -> Settings {
        let SearchArgs {
            time,
            preemptions,
            exhaustive,
            runs,
            seed,
            max_delay,
            no_symmetry,
            jobs,
            max_memory,
            max_operations,
            shard,
            ..
        } = *self.search;
        let effort = match runs {
            Some(runs) => Effort::Sample(runs),
            None if exhaustive || preemptions.is_some() || shard.is_some() => Effort::Thorough,
            None => Effort::Timed(time.unwrap_or(USUAL_TIME)),
        };
        let timeout = time.filter(|_| !matches!(effort, Effort::Timed(_)));
        let max_operations = max_operations
            .or(self.is_a_whole_program().then_some(OPERATIONS_OF_AN_ENDLESS_PROGRAM));
        Settings {
            effort,
            jobs: jobs.unwrap_or_else(all_cores),
            limits: Limits { timeout, max_memory, max_operations, ..Limits::default() },
            shard,
            seed,
            details: Vec::from_iter(no_symmetry.then_some(NO_SYMMETRY)),
            preemptions,
            max_delay: Some(max_delay.unwrap_or(USUAL_DELAY)),
            allows_thread_panics: self.test.is_some_and(|it| it.1),
            allows_endless_runs: self.is_a_whole_program(),
            ..Settings::default()
        }
    }

    pub fn examine(&self, runtime: &Runtime) -> Examined {
        self.examine_in(runtime, &[self.search.lang.language]).remove(0)
    }

    /// One check, told in each language. Whatever goes wrong is the answer for this one program.
    pub fn examine_in(&self, runtime: &Runtime, languages: &[Language]) -> Vec<Examined> {
        let settings = self.settings();
        let time = if let Effort::Timed(time) = settings.effort {
            Some(time)
        } else {
            settings.limits.timeout
        };
        // One run may outlast the time, and a failure must still be told.
        let last_resort =
            time.map(|it| it.saturating_mul(3).saturating_add(Duration::from_secs(60)));
        let examined = isolated(last_resort, || {
            runtime.invoke(|it| {
                (it.test, it.patience) = (
                    self.test.map(|it| it.0),
                    time.unwrap_or(it.patience).max(Duration::from_secs(1)),
                )
            })?;
            self.check(runtime, settings, languages)
        });
        examined
            .unwrap_or_else(|error| languages.iter().map(|_| Examined::of_error(&error)).collect())
    }

    fn check(
        &self,
        runtime: &Runtime,
        settings: Settings,
        languages: &[Language],
    ) -> Result<Vec<Examined>> {
        let subject = subject(self.name, &self.recipe);
        let budget = Budget::new(&settings.limits);
        let mut outcome = engine::carry_out(runtime, &settings, &budget);
        let notes = runtime.notes();
        let findings = engine::judge(runtime, &subject, &mut outcome, &budget)?;
        let is_race =
            findings.counterexample().is_some_and(|it| it.violates() == Some(NO_DATA_RACE));
        let further = if is_race && self.is_a_whole_program() {
            self.look_behind_races(runtime, &subject, &outcome)
        } else {
            Vec::new()
        };
        let drawn = match findings.counterexample() {
            _ if self.keeps != Extra::Timeline => None,
            Some(failure) => Some(failure.clone()),
            None => Some(engine::tell_a_run(runtime, &subject, &outcome, STEPS_ON_A_PAGE)),
        };
        let tell = |&language: &Language| {
            let mut examined = summarise(&findings, &outcome, language);
            examined.lessons.push(format!("code {:x}", runtime.digest()));
            further.iter().for_each(|it| examined.add_failure(it, language));
            if self.test.is_some_and(|it| it.1) && notes.has_own_check {
                return turned_round(examined);
            }
            if examined.failures.is_empty() {
                examined.document.notes = notes.starving.iter().map(Phrase::to_string).collect();
                examined.notes = notes.starving.iter().map(|it| language.say(it)).collect();
            }
            examined.output =
                if self.keeps == Extra::Output { notes.output.clone() } else { Vec::new() };
            examined.timeline =
                drawn.as_ref().map(|it| timeline(it, language, true).svg(STEPS_ON_A_PAGE));
            examined
        };
        Ok(languages.iter().map(tell).collect())
    }

    /// Goes on with the accesses of each race as steps, so that it hides no other fault.
    fn look_behind_races(
        &self,
        runtime: &Runtime,
        subject: &Subject,
        first: &Outcome,
    ) -> Vec<Trace> {
        let (started, time) =
            (Instant::now(), self.search.time.unwrap_or(USUAL_TIME).mul_f64(SHARE_AFTER_A_RACE));
        let mut settings = Settings {
            details: first.lessons.details.clone(),
            shard: None,
            ..first.settings.clone()
        };
        let (mut failures, mut raced_for) = (Vec::new(), Vec::new());
        while let Some((memory, details)) =
            runtime.notes().race.filter(|_| raced_for.len() < MOST_RACES)
        {
            raced_for.push(without_indices(&memory));
            settings.details.extend(details);
            if !matches!(settings.effort, Effort::Sample(_)) {
                // Each round takes some time to tell, so the last gets a share of its own.
                settings.effort =
                    Effort::Timed(time.saturating_sub(started.elapsed()).max(time / 2));
            }
            let Some(trace) = engine::check(runtime, subject, &settings)
                .ok()
                .and_then(|it| it.counterexample().cloned())
            else {
                break;
            };
            if trace.violates() != Some(NO_DATA_RACE) {
                failures.push(trace);
                break;
            }
            if runtime.notes().race.is_some_and(|it| !raced_for.contains(&without_indices(&it.0))) {
                failures.push(trace);
            }
        }
        failures
    }
}

/// The elements of an array have one fault between them.
fn without_indices(name: &str) -> String {
    name.split('[').map(|part| part.split_once(']').map_or(part, |it| it.1)).collect()
}

/// For a test that should panic because its own `riffle::check` finds a failure.
fn turned_round(examined: Examined) -> Examined {
    match examined.document.verdict {
        Answer::Violated => {
            Examined::unchecked(Answer::Holds, "its riffle::check fails, as it should")
        }
        Answer::Holds | Answer::HoldsWithinBound => {
            Examined::unchecked(Answer::Violated, "it should panic, but its riffle::check passes")
        }
        _ => Examined::unchecked(
            Answer::Incomplete,
            "it should panic, but no failure has been found in the time given",
        ),
    }
}

fn summarise(findings: &Findings, outcome: &Outcome, language: Language) -> Examined {
    let mut examined = Examined::of(findings, language);
    if findings.verdict() == Verdict::HoldsWithinBound && !outcome.is_thorough() {
        examined.document.verdict = Answer::NothingFound;
        examined.document.checks.iter_mut().for_each(|it| it.verdict = Answer::NothingFound);
    }
    examined.lessons = outcome.lessons.details.iter().map(u64::to_string).collect();
    examined
        .lessons
        .extend(outcome.lessons.loops.iter().filter_map(|it| serde_json::to_string(it).ok()));
    examined
}

impl Examined {
    pub fn of(findings: &Findings, language: Language) -> Self {
        let (first, verdict) = (&findings.checks[0], findings.verdict());
        let check = |it: &riffle_base::results::Check| Check {
            property: it.property.clone(),
            verdict: it.verdict.into(),
            engine: it.engine.clone(),
            scope: it.scope.clone(),
            trace: None,
        };
        let reason = first.wording().reason.filter(|_| verdict == Verdict::Incomplete);
        let document = Document {
            verdict: verdict.into(),
            executions: first.executions.unwrap_or(0),
            reason: reason.as_ref().map(Phrase::to_string),
            checks: findings.checks.iter().map(check).collect(),
            ..Document::default()
        };
        let (scope, reason) =
            (language.say(&first.wording().scope), reason.map(|it| language.say(&it)));
        let mut examined = Self { document, scope, reason, ..Self::default() };
        findings.counterexample().inspect(|trace| examined.add_failure(trace, language));
        examined
    }

    fn add_failure(&mut self, trace: &Trace, language: Language) {
        let checks =
            self.document.checks.iter_mut().filter(|it| Some(&*it.property) == trace.violates());
        checks.for_each(|it| it.verdict = Answer::Violated);
        let story = Story { language: &language, ..Story::of(trace) }.abridged();
        self.failures.push(Failure { trace: trace.clone(), story, path: None });
    }
}
