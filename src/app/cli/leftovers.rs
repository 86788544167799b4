//! The programs and temporary folders that must not outlive riffle.
//!
//! Each is removed when its owner is dropped. A signal drops nothing, so they are listed here too.

use riffle_base::unpoisoned;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};
use tempfile::TempDir;

pub(super) struct Leftovers {
    /// The leader of each process group.
    leaders: Vec<u32>,
    folders: Vec<PathBuf>,
}

static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { leaders: Vec::new(), folders: Vec::new() });

fn leftovers() -> MutexGuard<'static, Leftovers> {
    unpoisoned(LEFTOVERS.lock())
}

/// For the last moment of the process. While the guard lives nothing new is started, and no owner
/// gets past its drop to blame its program for having died.
pub(super) fn remove_all() -> MutexGuard<'static, Leftovers> {
    let all = leftovers();
    all.leaders.iter().copied().for_each(group::kill);
    for folder in &all.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    all
}

/// A program and all that it starts, which are killed together when this is dropped.
pub(crate) struct ProcessGroup {
    pub leader: Child,
    keeper: Option<Child>,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut all = leftovers();
        let leader = group::spawn_leader(command)?;
        all.leaders.push(leader.id());
        Ok(Self { keeper: group::spawn_keeper(leader.id()), leader })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let mut all = leftovers();
        group::kill(self.leader.id());
        all.leaders.retain(|&leader| leader != self.leader.id());
        drop(all);
        for child in std::iter::once(&mut self.leader).chain(&mut self.keeper) {
            // Both fail only if it has ended already.
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// A temporary folder, which is deleted when this is dropped.
pub(crate) struct ScratchFolder(Option<TempDir>);

impl ScratchFolder {
    pub fn new(parent: &Path, prefix: &str) -> io::Result<Self> {
        let mut all = leftovers();
        let folder = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?;
        all.folders.push(folder.path().to_owned());
        Ok(Self(Some(folder)))
    }

    pub fn path(&self) -> &Path {
        self.0.as_ref().expect("only the drop takes it").path()
    }

    /// Runs `write`, and keeps a signal from deleting the folder while files are still appearing.
    pub fn fill<T>(&self, write: impl FnOnce(&Path) -> T) -> T {
        let _all = leftovers();
        write(self.path())
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        let mut all = leftovers();
        all.folders.retain(|folder| folder != self.path());
        // Under the lock, so that the process cannot end with half of it deleted.
        self.0 = None;
    }
}

#[cfg(unix)]
mod group {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::io;
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Command, Stdio};

    pub fn spawn_leader(command: &mut Command) -> io::Result<Child> {
        command.process_group(0).spawn()
    }

    /// A shell in the group, which kills the group once its input closes. That happens when riffle
    /// dies in a way that it cannot catch, such as SIGKILL. As a member it also keeps the group's
    /// number from being given to another process after the leader has ended.
    pub fn spawn_keeper(leader: u32) -> Option<Child> {
        Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read -r line; kill -s KILL 0"])
            .process_group(leader.cast_signed())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok()
    }

    pub fn kill(leader: u32) {
        if let Some(leader) = Pid::from_raw(leader.cast_signed()) {
            // It fails only if nobody is left in the group.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Without process groups, the console's Ctrl-C reaches every program by itself.
#[cfg(not(unix))]
mod group {
    use std::io;
    use std::process::{Child, Command};

    pub fn spawn_leader(command: &mut Command) -> io::Result<Child> {
        command.spawn()
    }

    pub fn spawn_keeper(_: u32) -> Option<Child> {
        None
    }

    pub fn kill(_: u32) {}
}
