//! Prints a page to PDF through Chromium, or a browser that is built on it.

mod browser;
mod pages;

use crate::app::cli::leftovers::{ProcessGroup, ScratchFolder};
use riffle_base::files::io_error;
use riffle_base::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The page is one local file, so the browser has no reason to use the network.
const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pdf-header-footer",
    "--generate-pdf-document-outline",
];
const FILL_PAGES: &str = include_str!("fill_pages.js");
const PATIENCE: Duration = Duration::from_secs(120);

pub(super) struct Browser(PathBuf);

impl Browser {
    pub fn find() -> Result<Self> {
        browser::find().map(Self)
    }

    /// Prints twice, since only the first printing tells on which page each heading falls.
    pub fn print(&self, html: &str) -> Result<Vec<u8>> {
        let html = html.replacen("</head>", &format!("<script>{FILL_PAGES}</script></head>"), 1);
        let draft = self.print_once(&html)?;
        let numbering = pages::numbering(&draft);
        if numbering.is_empty() {
            return Ok(draft);
        }
        self.print_once(&html.replacen("</style>", &format!("{numbering}</style>"), 1))
    }

    fn print_once(&self, html: &str) -> Result<Vec<u8>> {
        let parent = browser::scratch_parent(&self.0);
        // The usual prefix would hide the folder, and a snap may not open a hidden one.
        let folder = ScratchFolder::new(&parent, "riffle-print-")
            .map_err(|cause| io_error("make a folder in", &parent, cause))?;
        let [page, pdf, log, profile] =
            ["report.html", "report.pdf", "log", "profile"].map(|name| folder.path().join(name));
        fs::write(&page, html).map_err(|cause| io_error("write", &page, cause))?;
        let errors = File::create(&log).map_err(|cause| io_error("write", &log, cause))?;
        let cannot_run = |cause| io_error("run", &self.0, cause);
        let mut command = Command::new(&self.0);
        command
            .args(FLAGS)
            // Chromium refuses to start its sandbox as root.
            .args(is_owned_by_root(&page).then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.display()))
            .arg(format!("--print-to-pdf={}", pdf.display()))
            .arg(&page)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(errors);
        let mut browser = ProcessGroup::spawn(&mut command).map_err(cannot_run)?;
        let started = Instant::now();
        while browser.leader.try_wait().map_err(cannot_run)?.is_none() {
            if started.elapsed() > PATIENCE {
                return Err(self.failure(&format!("it was stopped after {PATIENCE:?}")));
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        fs::read(&pdf).ok().filter(|bytes| bytes.starts_with(b"%PDF")).ok_or_else(|| {
            let log = fs::read_to_string(&log).unwrap_or_default();
            self.failure(log.trim().lines().last().unwrap_or("it gave no reason"))
        })
    }

    fn failure(&self, cause: &str) -> Error {
        Error::new(ErrorKind::Io, format!("{} printed no PDF: {cause}", self.0.display()))
    }
}

/// Of a file that we have just made, this tells whether we are root.
#[cfg(unix)]
fn is_owned_by_root(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| std::os::unix::fs::MetadataExt::uid(&file) == 0)
}

#[cfg(not(unix))]
fn is_owned_by_root(_: &Path) -> bool {
    false
}
