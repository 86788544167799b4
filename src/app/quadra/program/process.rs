//! One running copy of a strategy's program: a line in, a line out, and what can go wrong.

use crate::app::cli::leftovers::ProcessGroup;
use crate::app::cli::signals;
use crate::models::quadra::program::{Answer, Question};
use riffle_base::{Error, ErrorKind, Result};
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// Far more than an answer takes, and little enough to quote.
const MOST_LINE_BYTES: u64 = 200;
/// For a program to see the end of its input and save what it has to, before it is killed.
const TIME_TO_END: Duration = Duration::from_secs(1);
/// For a line that is still owed, beyond the time that the slowest line took.
const TIME_TO_FALL_SILENT: Duration = Duration::from_millis(250);
const POLL: Duration = Duration::from_millis(2);

pub(super) struct Process {
    line: String,
    group: ProcessGroup,
    patience: Duration,
    /// Threads do the writing and the reading, since a pipe can block without a time limit.
    questions: Option<Sender<Question>>,
    lines: Receiver<String>,
    /// The last question, unless the program has been heard out since.
    last_asked: Option<Question>,
    slowest_line: Duration,
}

impl Process {
    pub fn start(line: &str, patience: Duration, shows_errors: bool) -> Result<Self> {
        let refuse = |cause: String| Error::input(format!("cannot start '{line}': {cause}"));
        let words = shell_words::split(line).map_err(|cause| refuse(cause.to_string()))?;
        let (program, arguments) =
            words.split_first().ok_or_else(|| refuse("--strategy-command is empty".to_owned()))?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            // Spares the commonest language its commonest mistake, an answer that is not flushed.
            .env("PYTHONUNBUFFERED", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(if shows_errors { Stdio::inherit() } else { Stdio::null() });
        let mut group = ProcessGroup::spawn(&mut command).map_err(|cause| {
            refuse(format!(
                "{cause}. Give a program and its arguments, as in 'python3 mine.py' or \
                     './mine'; no shell reads them"
            ))
        })?;
        let input = group.leader.stdin.take().expect("it is piped");
        let output = group.leader.stdout.take().expect("it is piped");
        let (questions, to_ask) = mpsc::channel();
        let (heard, lines) = mpsc::sync_channel(1);
        thread::spawn(move || write_questions(input, &to_ask));
        thread::spawn(move || read_lines(output, &heard));
        Ok(Self {
            line: line.to_owned(),
            group,
            patience,
            questions: Some(questions),
            lines,
            last_asked: None,
            slowest_line: Duration::ZERO,
        })
    }

    pub fn ask(&mut self, question: Question) -> Result<Answer> {
        self.expect_silence(Duration::ZERO)?;
        let asked = Instant::now();
        // If the thread has gone, the missing line says so.
        let _ = self.questions.as_ref().map(|questions| questions.send(question));
        let line = match self.next_line(self.patience)? {
            Ok(line) => line,
            Err(RecvTimeoutError::Disconnected) => return Err(self.death(question)),
            Err(RecvTimeoutError::Timeout) => {
                return Err(self.fault(format_args!(
                    "did not answer '{question}' within {:?}. It must end each answer with a line \
                     end and flush it; if it is only slow, raise --strategy-timeout",
                    self.patience
                )));
            }
        };
        self.slowest_line = self.slowest_line.max(asked.elapsed());
        self.last_asked = Some(question);
        question.read_answer(&line).map_err(|rule| {
            if line.split_whitespace().all(|word| word.parse::<u32>().is_ok())
                && let Err(surplus) = self.hear_out()
            {
                return surplus;
            }
            let said = line.trim().escape_debug();
            self.fault(format_args!("answered '{question}' with '{said}': {rule}"))
        })
    }

    /// Makes sure that each line so far was the answer to its own question.
    ///
    /// An answer does not name its question. If a second line comes so late that it is taken for
    /// the next answer, the program is a line behind from then on, and so still owes one now.
    pub fn hear_out(&mut self) -> Result<()> {
        if self.last_asked.is_some() {
            self.expect_silence(self.slowest_line + TIME_TO_FALL_SILENT)?;
            self.last_asked = None;
        }
        Ok(())
    }

    fn expect_silence(&self, length: Duration) -> Result<()> {
        let Some(question) = self.last_asked else { return Ok(()) };
        let Ok(surplus) = self.next_line(length)? else { return Ok(()) };
        Err(self.fault(format_args!(
            "answered '{question}', or a question before it, with more than one line: '{}' is one \
             too many. Anything but the one answer belongs on standard error",
            surplus.trim().escape_debug()
        )))
    }

    /// Fails at Ctrl-C, which does not reach the program's own process group.
    fn next_line(&self, patience: Duration) -> Result<Result<String, RecvTimeoutError>> {
        let started = Instant::now();
        while !signals::is_interrupted() {
            let left = patience.saturating_sub(started.elapsed());
            match self.lines.recv_timeout(left.min(POLL)) {
                Err(RecvTimeoutError::Timeout) if left > POLL => {}
                heard => return Ok(heard),
            }
        }
        Err(Error::new(ErrorKind::Stopped, "interrupted"))
    }

    pub fn fault(&self, what: impl Display) -> Error {
        Error::new(ErrorKind::Misuse, format!("the strategy '{}' {what}", self.line))
    }

    fn death(&mut self, question: Question) -> Error {
        let how = match self.await_end() {
            Some(status) => format!("ended ({status})"),
            None => "closed its input or output".to_owned(),
        };
        self.fault(format_args!(
            "{how} without answering '{question}'. It must answer line after line until its input ends"
        ))
    }

    fn await_end(&mut self) -> Option<ExitStatus> {
        let deadline = Instant::now() + TIME_TO_END;
        loop {
            match self.group.leader.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(POLL),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The writing thread then ends, which closes the program's input.
        self.questions = None;
        self.await_end();
    }
}

fn write_questions(mut input: ChildStdin, questions: &Receiver<Question>) {
    for question in questions {
        // A program that has ended may have left words behind, which tell more than a broken pipe.
        let _ = input.write_all(format!("{question}\n").as_bytes());
    }
}

/// Ends when the program stops talking, or nobody listens.
fn read_lines(output: ChildStdout, lines: &SyncSender<String>) {
    let mut output = BufReader::new(output);
    let mut bytes = Vec::new();
    while let Ok(1..) = output.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes) {
        let line = String::from_utf8_lossy(&bytes);
        if !line.trim().is_empty() && lines.send(line.into_owned()).is_err() {
            return;
        }
        bytes.clear();
    }
}
