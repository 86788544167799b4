//! The processes of a check. A guest has statics, so each worker is a fork.

use crate::guest::Guest;
use crate::image::{Image, Language};
use crate::world::{Invocation, Notes, Test, World, with_world};
use crate::{machine, signals};
use object::{Object, ObjectSection};
use riffle_base::limits::{Budget, stopped};
use riffle_base::{Error, ErrorKind, Result};
use riffle_check::engine::{
    Coverage, Crew, Effort, End, Found, Job, Lesson, Progress, Report, Settings, carry_out,
};
use riffle_check::program::Program;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

/// The guest of this process.
pub struct Runtime(());

impl Runtime {
    /// A process can load only one. It also loses its standard input.
    pub fn load(program: &Path, language: Language, invocation: Invocation) -> Result<Self> {
        if !machine::prepare() {
            return Err(Error::input(
                "this needs Linux 5.9 or later, on a processor with the FSGSBASE instructions",
            ));
        }
        let image = Box::leak(Box::new(Image::load(program, language, &invocation.sources)?));
        World::install(image, invocation);
        Ok(Self(()))
    }

    /// Call it in the process that makes the runs.
    pub fn invoke(&self, change: impl FnOnce(&mut Invocation)) -> Result<()> {
        with_world(|world| change(&mut world.invocation));
        prepare_process()
    }

    /// A hash of its code and its statics, which tells builds of different sources apart.
    pub fn digest(&self) -> u64 {
        let section = |name| {
            with_world(|world| world.image.elf).section_by_name(name).and_then(|it| it.data().ok())
        };
        FxBuildHasher.hash_one([".text", ".data"].map(section))
    }

    pub fn notes(&self) -> Notes {
        with_world(|world| world.notes.clone())
    }

    /// `None` if it has a `main` of its own, and not our harness.
    pub fn tests(&self) -> Result<Option<Vec<Test>>> {
        let is_harness = |name: &str| name.contains("riffle_std") && name.ends_with("9run_tests");
        if !with_world(|world| world.image.symbols.functions().any(|it| is_harness(it.mangled))) {
            return Ok(None);
        }
        isolated(Some(Duration::from_secs(60)), || {
            self.invoke(|it| it.test = None)?;
            let settings = Settings { effort: Effort::Sample(1), jobs: 1, ..Settings::default() };
            let outcome = carry_out(self, &settings, &Budget::new(&settings.limits));
            let failure = outcome.found.map(|it| {
                Error::new(ErrorKind::Misuse, format!("it fails before its tests: {}", it.message))
            });
            outcome.error.or(failure).map_or_else(|| Ok(self.notes().tests), Err)
        })
    }
}

fn prepare_process() -> Result<()> {
    with_world(|world| {
        signals::install(!world.invocation.is_debugged);
        world.files.make_private(&world.invocation).map_err(cannot_work)
    })
}

fn cannot_work(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot start a worker: {cause}"))
}

/// An error, as it goes from one process to another.
#[derive(Serialize, Deserialize)]
struct SentError {
    kind: usize,
    message: String,
}

const KINDS: [ErrorKind; 5] =
    [ErrorKind::Input, ErrorKind::Io, ErrorKind::Misuse, ErrorKind::Mismatch, ErrorKind::Stopped];

impl From<Error> for SentError {
    fn from(error: Error) -> Self {
        Self {
            kind: KINDS.iter().position(|&it| it == error.kind()).unwrap_or(0),
            message: error.to_string(),
        }
    }
}

struct Child {
    process: libc::pid_t,
    answer: PipeReader,
}

/// Starts a fork that dies with this thread, or after `limit`.
fn fork<T: Serialize>(limit: Option<Duration>, work: impl FnOnce() -> Result<T>) -> Result<Child> {
    let (answer, writer) = io::pipe().map_err(cannot_work)?;
    // SAFETY: the caller's other threads, if any, only wait for signals. The child never returns.
    unsafe {
        match libc::fork() {
            -1 => Err(cannot_work(io::Error::last_os_error())),
            0 => {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGALRM] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                libc::alarm(limit.map_or(0, |it| it.as_secs().clamp(1, u32::MAX.into()) as u32));
                let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                let is_sent = result.is_ok_and(|it| {
                    serde_json::to_writer(io::BufWriter::new(writer), &it.map_err(SentError::from))
                        .is_ok()
                });
                libc::_exit((!is_sent).into())
            }
            process => Ok(Child { process, answer }),
        }
    }
}

impl Child {
    fn finish<T: DeserializeOwned>(mut self) -> Result<T> {
        let (mut text, mut status) = (Vec::new(), 0);
        let _ = self.answer.read_to_end(&mut text);
        // SAFETY: the process is a child that nobody has waited for.
        unsafe { libc::waitpid(self.process, &mut status, 0) };
        let status = ExitStatus::from_raw(status);
        match serde_json::from_slice::<std::result::Result<T, SentError>>(&text) {
            Ok(result) => result.map_err(|it| Error::new(KINDS[it.kind], it.message)),
            Err(_) if status.signal() == Some(libc::SIGALRM) => {
                Err(stopped("a run has gone on far past the time limit"))
            }
            Err(_) if status.signal() == Some(libc::SIGINT) => Err(stopped("interrupted")),
            Err(_) => Err(Error::new(
                ErrorKind::Misuse,
                format!("the process that checked it has died ({status})"),
            )),
        }
    }
}

/// Does the work in a process of its own, so that nothing that goes wrong there ends this one.
pub fn isolated<T: Serialize + DeserializeOwned>(
    limit: Option<Duration>,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    fork(limit, work)?.finish()
}

#[derive(Serialize, Deserialize)]
enum SentEnd {
    Done,
    Spent,
    Learned(Lesson),
    Found(Found),
}

fn send(Report { coverage, end }: Report) -> Result<(Coverage, SentEnd)> {
    Ok((
        coverage,
        match end {
            End::Done => SentEnd::Done,
            End::Spent => SentEnd::Spent,
            End::Learned(lesson) => SentEnd::Learned(lesson),
            End::Found(found) => SentEnd::Found(found),
            End::Error(error) => return Err(error),
        },
    ))
}

fn receive(sent: Result<(Coverage, SentEnd)>) -> Report {
    let (coverage, end) = match sent {
        Ok((coverage, SentEnd::Done)) => (coverage, End::Done),
        Ok((coverage, SentEnd::Spent)) => (coverage, End::Spent),
        Ok((coverage, SentEnd::Learned(lesson))) => (coverage, End::Learned(lesson)),
        Ok((coverage, SentEnd::Found(found))) => (coverage, End::Found(found)),
        Err(error) => (Coverage::default(), End::Error(error)),
    };
    Report { coverage, end }
}

impl Crew for Runtime {
    fn program(&self) -> Box<dyn Program + '_> {
        Box::new(Guest::default())
    }

    fn share(&self, workers: usize, job: Job) -> Vec<Report> {
        let (size, access) = (size_of::<Progress>(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: it asks for a new mapping anywhere.
        let shared = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                size,
                access,
                libc::MAP_SHARED | libc::MAP_ANONYMOUS,
                -1,
                0,
            )
        };
        if shared == libc::MAP_FAILED {
            return vec![job(self.program(), &Progress::default())];
        }
        // SAFETY: the mapping is zeros, which is a `Progress`, and it is unmapped only below.
        let progress = unsafe { &*shared.cast::<Progress>() };
        let help = || {
            prepare_process()?;
            send(job(self.program(), progress))
        };
        // A helper that cannot be started is only missed.
        let helpers: Vec<Child> = (1..workers).filter_map(|_| fork(None, help).ok()).collect();
        let mut reports = vec![job(self.program(), progress)];
        reports.extend(helpers.into_iter().map(|it| receive(it.finish())));
        // SAFETY: `progress` is not used again.
        unsafe { libc::munmap(shared, size) };
        reports
    }
}
