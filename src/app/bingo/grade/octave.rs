//! Runs one function's cases in an Octave of its own, on a copy of the submission.
//!
//! So whatever a function does to its process or its folder, it spoils no other verdict. That is
//! a guard against mistakes and no sandbox: the code has the rights of whoever runs riffle.

use super::cases::Suite;
use super::function::{StandIn, UNATTENDED};
use super::matrix::{Matrix, Value};
use super::submission::Submission;
use crate::app::cli::leftovers::{ProcessGroup, ScratchFolder};
use riffle_base::{Error, ErrorKind, Result, files};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{fs, io};

pub(super) const MOST_MEMORY_GIB: u64 = 2;
const TIME_TO_START: Duration = Duration::from_secs(60);
/// A call that never returns should not take all of a function's time. So one call has this long,
/// or this share of that time if it is more.
const TIME_FOR_A_CALL: Duration = Duration::from_secs(20);
const SHARE_FOR_A_CALL: u32 = 6;
const POLL: Duration = Duration::from_millis(10);
const MOST_MESSAGE_CHARACTERS: usize = 300;

const DRIVER: &str = include_str!("octave/riffle_driver.m");
/// The driver knows this name too.
const SUBMISSION_FOLDER: &str = "submission";
const LOG_FILE: &str = "log.txt";

pub(super) struct Octave {
    pub program: PathBuf,
    /// For all the cases of one function, once Octave has started.
    pub timeout: Duration,
    pub stop: Arc<AtomicBool>,
}

/// What came of a suite's calls.
pub(super) struct Session {
    /// The results of each call that returned, in order.
    pub results: Vec<Vec<Value>>,
    /// Why there are no more, which matters if calls were left.
    pub ending: Ending,
}

pub(super) enum Ending {
    /// `place` is `FILE:LINE`, or empty.
    Raised {
        place: String,
        message: String,
    },
    Exited,
    TimedOut,
    OutOfMemory,
}

impl Octave {
    /// Each of the `stand_ins` replaces the submission's function of its name.
    pub fn run(
        &self,
        suite: &Suite,
        submission: &Submission,
        stand_ins: &[StandIn],
    ) -> Result<Session> {
        let unwritable = |cause| files::io_error("write in", &std::env::temp_dir(), cause);
        let scratch = ScratchFolder::new(&std::env::temp_dir(), "riffle-").map_err(unwritable)?;
        scratch.fill(|folder| lay_out(folder, suite, submission, stand_ins)).map_err(unwritable)?;
        let log = scratch.path().join(LOG_FILE);

        let mut octave = self.start(scratch.path(), suite)?;
        let ending = self.wait(&mut octave.leader, &log);
        drop(octave);
        if self.stop.load(SeqCst) {
            return Err(Error::new(ErrorKind::Stopped, "interrupted, so no marks are given"));
        }
        match fs::read(&log) {
            Ok(bytes) => Ok(read_log(&String::from_utf8_lossy(&bytes), ending, submission)),
            Err(_) if matches!(ending, Ending::Exited | Ending::TimedOut) => {
                Err(self.unusable("it did not get as far as the first call"))
            }
            Err(cause) => Err(files::io_error("read", &log, cause)),
        }
    }

    fn start(&self, folder: &Path, suite: &Suite) -> Result<ProcessGroup> {
        let script = format!(
            "addpath(pwd); riffle_driver('{}', {}, fullfile(pwd, '{LOG_FILE}'))",
            suite.function.name(),
            suite.function.results().len()
        );
        // A path must not be taken as relative to the scratch folder. A bare name is searched for.
        let is_path = self.program.components().count() > 1;
        let absolute = std::path::absolute(&self.program).ok().filter(|_| is_path);
        let mut command = Command::new(absolute.as_ref().unwrap_or(&self.program));
        command
            .args(["--norc", "--no-history", "--no-window-system", "--quiet", "--eval", &script])
            .current_dir(folder)
            // A function of the teacher's must not make up for one that a student left out.
            .env_remove("OCTAVE_PATH")
            // The matrices are tiny, and idle BLAS threads spin.
            .env("OMP_NUM_THREADS", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        ProcessGroup::spawn(&mut command).map_err(|cause| self.unusable(&cause.to_string()))
    }

    fn unusable(&self, cause: &str) -> Error {
        let program = self.program.display();
        Error::input(format!(
            "cannot run {program}: {cause}. Grading needs GNU Octave: install it, or give the \
             path of its octave-cli with --octave"
        ))
    }

    fn wait(&self, child: &mut Child, log: &Path) -> Ending {
        // A busy machine must not cost a student marks, so waiting for a core is not counted.
        let spawned = Instant::now();
        let age =
            |child: &Child| spawned.elapsed().saturating_sub(queued(child).unwrap_or_default());
        let mut deadline = TIME_TO_START;
        let mut deadline_of_all = None;
        let mut logged_bytes = 0;
        while matches!(child.try_wait(), Ok(None)) && !self.stop.load(SeqCst) {
            if let Ok(log) = fs::metadata(log)
                && log.len() > logged_bytes
            {
                logged_bytes = log.len();
                let now = age(child);
                let of_call = now + TIME_FOR_A_CALL.max(self.timeout / SHARE_FOR_A_CALL);
                deadline = of_call.min(*deadline_of_all.get_or_insert(now + self.timeout));
            }
            if age(child) >= deadline {
                return Ending::TimedOut;
            }
            if resident_kib(child).is_some_and(|kib| kib > MOST_MEMORY_GIB << 20) {
                return Ending::OutOfMemory;
            }
            std::thread::sleep(POLL);
        }
        Ending::Exited
    }
}

/// How long it has been ready to run without a core. Known on Linux only.
fn queued(child: &Child) -> Option<Duration> {
    let figures = fs::read_to_string(format!("/proc/{}/schedstat", child.id())).ok()?;
    figures.split_whitespace().nth(1)?.parse().ok().map(Duration::from_nanos)
}

/// Known on Linux only. An endless loop that grows a matrix can fill the memory within its time.
fn resident_kib(child: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

fn lay_out(
    folder: &Path,
    suite: &Suite,
    submission: &Submission,
    stand_ins: &[StandIn],
) -> io::Result<()> {
    fs::write(folder.join("riffle_driver.m"), DRIVER)?;
    fs::write(folder.join("riffle_calls.m"), calls(suite))?;
    // On Octave's path, so that an error's place is never in one of these.
    for StandIn { name, source } in UNATTENDED {
        fs::write(folder.join(format!("{name}.m")), source)?;
    }
    let copy = folder.join(SUBMISSION_FOLDER);
    submission.copy_to(&copy)?;
    for StandIn { name, source } in stand_ins.iter().chain(submission.display()) {
        fs::write(copy.join(format!("{name}.m")), source)?;
    }
    Ok(())
}

/// An Octave function that gives a row for each case: how many calls, and their arguments.
fn calls(suite: &Suite) -> String {
    let mut source = "function calls = riffle_calls()\ncalls = {\n".to_owned();
    for case in &suite.cases {
        let arguments: Vec<String> = case.arguments.iter().map(Matrix::to_string).collect();
        let _ = writeln!(source, "{}, {{{}}}", case.calls, arguments.join(", "));
    }
    source + "};\nend\n"
}

fn read_log(log: &str, ending: Ending, submission: &Submission) -> Session {
    let mut session = Session { results: Vec::new(), ending };
    let mut place = None;
    // A last line without its end was cut short by the kill.
    for line in log.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        match line.split_once('\t') {
            Some(("gave", values)) => {
                session.results.push(values.split('\t').filter_map(Value::parse).collect());
            }
            Some(("at", frame)) => {
                place = place.or_else(|| as_handed_in(frame.trim_end(), submission))
            }
            Some(("failed", message)) => {
                let place = tidy(&place.take().unwrap_or_default(), submission);
                session.ending = Ending::Raised { place, message: tidy(message, submission) };
            }
            _ => {}
        }
    }
    session
}

/// `path`, with whatever follows it, as the student knows it. `None` unless it is one of theirs.
fn as_handed_in(path: &str, submission: &Submission) -> Option<String> {
    let (_, in_copy) = path.rsplit_once(SUBMISSION_FOLDER)?;
    let (stem, rest) = in_copy.strip_prefix(['/', '\\'])?.split_once(".m")?;
    Some(format!("{}{rest}", submission.origin(&format!("{stem}.m"))?.display()))
}

/// One short line that is safe for a terminal, and names the user's files and not their copies.
fn tidy(message: &str, submission: &Submission) -> String {
    let words = message.split(|c: char| c.is_whitespace() || c.is_control());
    let words = words
        .filter(|word| !word.is_empty())
        .map(|word| as_handed_in(word, submission).unwrap_or_else(|| word.to_owned()));
    let line = words.collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MOST_MESSAGE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}
