//! One running copy of a strategy's program: a line in, a line out, and what can go wrong.

use crate::models::quadra::program::{Answer, Question};
use riffle_base::{Error, ErrorKind, Result};
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// Far more than an answer takes, and little enough to quote.
const MOST_LINE_BYTES: u64 = 200;
/// For a program to see the end of its input and save what it has to, before it is killed.
const TIME_TO_END: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);

pub(super) struct Process {
    line: String,
    child: Child,
    patience: Duration,
    /// To the thread that does the talking, since a pipe can block without a time limit.
    questions: Option<Sender<Question>>,
    replies: Receiver<Reply>,
}

struct Reply {
    line: String,
    is_followed_by_more: bool,
}

impl Process {
    /// No shell comes between, so that it is the program itself that a kill ends.
    pub fn start(line: &str, patience: Duration, shows_errors: bool) -> Result<Self> {
        let refuse = |cause: String| Error::input(format!("cannot start '{line}': {cause}"));
        let words = shell_words::split(line).map_err(|cause| refuse(cause.to_string()))?;
        let (program, arguments) =
            words.split_first().ok_or_else(|| refuse("--strategy-command is empty".to_owned()))?;
        let mut child = Command::new(program)
            .args(arguments)
            // Spares the commonest language its commonest mistake, an answer that is not flushed.
            .env("PYTHONUNBUFFERED", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(if shows_errors { Stdio::inherit() } else { Stdio::null() })
            .spawn()
            .map_err(|cause| {
                refuse(format!(
                    "{cause}. Give a program and its arguments, as in 'python3 mine.py' or \
                     './mine'; no shell reads them"
                ))
            })?;
        let input = child.stdin.take().expect("it is piped");
        let output = child.stdout.take().expect("it is piped");
        let (questions, to_ask) = mpsc::channel();
        let (answered, replies) = mpsc::channel();
        thread::spawn(move || talk(input, output, &to_ask, &answered));
        Ok(Self { line: line.to_owned(), child, patience, questions: Some(questions), replies })
    }

    pub fn ask(&mut self, question: Question) -> Result<Answer> {
        // If the thread has gone, the missing reply says so.
        let _ = self.questions.as_ref().map(|questions| questions.send(question));
        let reply = match self.replies.recv_timeout(self.patience) {
            Ok(reply) => reply,
            Err(RecvTimeoutError::Disconnected) => return Err(self.death(question)),
            Err(RecvTimeoutError::Timeout) => {
                return Err(self.fault(format_args!(
                    "did not answer '{question}' within {:?}. It must end each answer with a line \
                     end and flush it; if it is only slow, raise --strategy-timeout",
                    self.patience
                )));
            }
        };
        let said = reply.line.trim().escape_debug();
        match question.read_answer(&reply.line) {
            Err(rule) => {
                Err(self.fault(format_args!("answered '{question}' with '{said}': {rule}")))
            }
            Ok(_) if reply.is_followed_by_more => Err(self.fault(format_args!(
                "answered '{question}' with more than one line, of which the first is '{said}'"
            ))),
            Ok(answer) => Ok(answer),
        }
    }

    pub fn fault(&self, what: impl Display) -> Error {
        Error::new(ErrorKind::Misuse, format!("the strategy '{}' {what}", self.line))
    }

    fn death(&mut self, question: Question) -> Error {
        let how = match self.await_end() {
            Some(status) if is_interrupted(status) => {
                return Error::new(ErrorKind::Stopped, "interrupted");
            }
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
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => thread::sleep(POLL),
                status => return status.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The thread then ends, which closes the program's input.
        self.questions = None;
        if self.await_end().is_none() {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

/// Ctrl-C reaches the program too, and is no fault of its own.
#[cfg(unix)]
fn is_interrupted(status: ExitStatus) -> bool {
    const SIGINT: i32 = 2;
    std::os::unix::process::ExitStatusExt::signal(&status) == Some(SIGINT)
}

#[cfg(not(unix))]
fn is_interrupted(_: ExitStatus) -> bool {
    false
}

/// Ends when the questions do, or when the program stops talking.
fn talk(
    mut input: ChildStdin,
    output: ChildStdout,
    questions: &Receiver<Question>,
    replies: &Sender<Reply>,
) {
    let mut output = BufReader::new(output);
    for question in questions {
        // A program that has ended may have left words behind, which tell more than a broken pipe.
        let _ = input.write_all(format!("{question}\n").as_bytes());
        let mut bytes = Vec::new();
        while bytes.trim_ascii().is_empty() {
            bytes.clear();
            let Ok(1..) = output.by_ref().take(MOST_LINE_BYTES).read_until(b'\n', &mut bytes)
            else {
                return;
            };
        }
        let reply = Reply {
            line: String::from_utf8_lossy(&bytes).into_owned(),
            is_followed_by_more: !output.buffer().trim_ascii().is_empty(),
        };
        if replies.send(reply).is_err() {
            return;
        }
    }
}
