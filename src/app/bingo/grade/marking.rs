//! Grades a submission, and tells a function's own mistakes from those of the ones that it calls.

use super::cases::Suite;
use super::function::{Function, RIGHT_VERSIONS, StandIn};
use super::judge::{Failure, Verdict, first_failure};
use super::octave::Octave;
use super::submission::Submission;
use rayon::prelude::*;
use riffle_base::Result;
use riffle_base::phrase::Phrase;
use std::path::PathBuf;

pub(super) enum Finding {
    Right,
    /// With the likely reason.
    Missing(Phrase),
    Failed(Failure),
}

pub(super) struct Graded {
    pub function: Function,
    pub finding: Finding,
    /// If it passes once these are replaced by right versions. Else empty.
    pub through: Vec<&'static str>,
}

impl Graded {
    pub fn verdict(&self) -> Verdict {
        match &self.finding {
            Finding::Right => Verdict::Right,
            Finding::Missing(_) => Verdict::Missing,
            Finding::Failed(failure) => failure.verdict,
        }
    }

    pub fn is_right(&self) -> bool {
        matches!(self.finding, Finding::Right)
    }

    pub fn marks(&self) -> u32 {
        if self.is_right() { self.function.marks() } else { 0 }
    }

    /// The marks if a mistake counts only against the function that has it.
    pub fn own_marks(&self) -> u32 {
        if self.through.is_empty() { self.marks() } else { self.function.marks() }
    }
}

pub(super) struct Marked {
    pub folder: PathBuf,
    pub functions: Vec<Graded>,
}

impl Marked {
    pub fn is_all_right(&self) -> bool {
        self.functions.iter().all(Graded::is_right)
    }

    pub fn marks(&self) -> u32 {
        self.functions.iter().map(Graded::marks).sum()
    }

    pub fn own_marks(&self) -> u32 {
        self.functions.iter().map(Graded::own_marks).sum()
    }

    pub fn out_of(&self) -> u32 {
        self.functions.iter().map(|graded| graded.function.marks()).sum()
    }
}

pub(super) struct Marker {
    octave: Octave,
    suites: Vec<Suite>,
}

impl Marker {
    pub fn new(octave: Octave, functions: &[Function]) -> Self {
        Self { octave, suites: functions.iter().copied().map(Suite::of).collect() }
    }

    pub fn mark(&self, submission: &Submission) -> Result<Marked> {
        let graded = self.suites.par_iter().map(|suite| self.grade(suite, submission));
        let mut functions = graded.collect::<Result<Vec<_>>>()?;
        let right = functions.iter().filter(|graded| graded.is_right());
        let right: Vec<&str> = right.map(|graded| graded.function.name()).collect();
        functions.par_iter_mut().zip(&self.suites).try_for_each(
            |(graded, suite)| -> Result<()> {
                if let Finding::Failed(_) = graded.finding {
                    graded.through = self.culprits(suite, submission, &right)?;
                }
                Ok(())
            },
        )?;
        Ok(Marked { folder: submission.folder.clone(), functions })
    }

    fn grade(&self, suite: &Suite, submission: &Submission) -> Result<Graded> {
        let finding = match submission.absence(suite.function.name()) {
            Some(reason) => Finding::Missing(reason),
            None => self.failure(suite, submission, &[])?.map_or(Finding::Right, Finding::Failed),
        };
        Ok(Graded { function: suite.function, finding, through: Vec::new() })
    }

    fn failure(
        &self,
        suite: &Suite,
        submission: &Submission,
        stand_ins: &[StandIn],
    ) -> Result<Option<Failure>> {
        Ok(first_failure(suite, &self.octave.run(suite, submission, stand_ins)?))
    }

    /// The functions that a failing one needs replaced to pass, or none if that does not help.
    ///
    /// The source only suggests suspects. Blame is settled by experiment: replace them all, then
    /// put the student's own back one by one, and keep those without which it fails again.
    fn culprits(
        &self,
        suite: &Suite,
        submission: &Submission,
        right: &[&str],
    ) -> Result<Vec<&'static str>> {
        let name = suite.function.name();
        let mentioned = submission.words_reached_from(name);
        let is_suspect = |it: &StandIn| {
            it.name != name && mentioned.contains(it.name) && !right.contains(&it.name)
        };
        let passes_with = |stand_ins: &[StandIn]| -> Result<bool> {
            Ok(!stand_ins.is_empty() && self.failure(suite, submission, stand_ins)?.is_none())
        };
        let suspects: Vec<StandIn> = RIGHT_VERSIONS.iter().copied().filter(is_suspect).collect();
        if !passes_with(&suspects)? {
            return Ok(Vec::new());
        }
        let mut needed = suspects.clone();
        for suspect in suspects {
            let others: Vec<_> =
                needed.iter().copied().filter(|it| it.name != suspect.name).collect();
            if passes_with(&others)? {
                needed = others;
            }
        }
        Ok(needed.iter().rev().map(|culprit| culprit.name).collect())
    }
}
