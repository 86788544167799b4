//! `--show`, in a pipe and in a pseudo-terminal.

use crate::stored;
use crate::support::Sandbox;
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const MATCH: &str = "riffle play quadra --show --seed 42 --variant five --matches 1";
const RIGHT: &str = "\x1b[C";
const LEFT: &str = "\x1b[D";
const END: &str = "\x1b[F";
const CONTROL_C: &str = "\x03";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// The program in a pseudo-terminal, and an emulator that keeps what is on its screen.
struct Terminal {
    child: Child,
    keyboard: File,
    device: File,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    _sandbox: Sandbox,
}

impl Terminal {
    fn run(line: &str, columns: u16) -> Self {
        let controller = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&controller).unwrap();
        unlockpt(&controller).unwrap();
        let path = ptsname(&controller, Vec::new()).unwrap().into_string().unwrap();
        let device = File::options().read(true).write(true).open(path).unwrap();
        let size = Winsize { ws_row: 24, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&device, size).unwrap();

        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&format!("exec {line}"));
        let end = || device.try_clone().unwrap();
        command.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end());
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, take_terminal) };
        let child = command.spawn().unwrap();

        let keyboard = File::from(controller);
        let mut reader = keyboard.try_clone().unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send(bytes[..count].to_vec());
            }
        });
        let emulator = vt100::Parser::new(size.ws_row, columns, 0);
        Self { child, keyboard, device, output, emulator, _sandbox: sandbox }
    }

    fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    fn wait_until(&mut self, is_ready: impl Fn(&vt100::Screen) -> bool) {
        while !is_ready(self.emulator.screen()) {
            let Ok(bytes) = self.output.recv_timeout(PATIENCE) else {
                panic!("the screen stayed at\n{}", self.emulator.screen().contents());
            };
            self.emulator.process(&bytes);
        }
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        self.wait_until(|screen| screen.contents().contains(text));
    }

    fn is_raw(&self) -> bool {
        let cooked = LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        !tcgetattr(&self.device).unwrap().local_modes.contains(cooked)
    }

    #[track_caller]
    fn assert_ends_restored(mut self, code: i32) {
        self.wait_until(|screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(self.child.wait().unwrap().code(), Some(code));
        assert!(!self.is_raw());
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}

#[test]
fn a_viewer_can_step_both_ways_to_the_winning_hand() {
    let mut terminal = Terminal::run(&format!("{MATCH} --paused"), 80);
    terminal.wait_for("paused");
    assert!(terminal.is_raw() && terminal.emulator.screen().alternate_screen());
    terminal.wait_for("│ 4E 4P 5C 6E");
    terminal.press(&RIGHT.repeat(3));
    terminal.wait_for("step 3 of");
    terminal.press(LEFT);
    terminal.wait_for("step 2 of");
    terminal.press(END);
    terminal.wait_for("Beto wins with");
    terminal.wait_for("total time: ");
    terminal.wait_for("★ has won");
    terminal.wait_for("│ has a set, too late");
    terminal.press("q");
    terminal.wait_for("summary");
    terminal.assert_ends_restored(0);
}

#[test]
fn space_pauses_and_plays() {
    let mut terminal = Terminal::run(&format!("{MATCH} --pace 1000"), 80);
    terminal.wait_for("space pauses");
    terminal.press(" ");
    terminal.wait_for("paused");
    // Each plus halves the time of a picture.
    terminal.press(&"+".repeat(20));
    terminal.press(RIGHT);
    terminal.wait_for("step 1 of");
    let pause = Duration::from_millis(200);
    while let Ok(bytes) = terminal.output.recv_timeout(pause) {
        terminal.emulator.process(&bytes);
    }
    assert!(terminal.emulator.screen().contents().contains("step 1 of"));
    terminal.press(" ");
    terminal.wait_for("summary");
    terminal.assert_ends_restored(0);
}

#[test]
fn control_c_and_its_signal_give_the_terminal_back() {
    for is_key in [true, false] {
        let mut terminal = Terminal::run("riffle play quadra --show", 80);
        terminal.wait_for("real threads");
        if is_key {
            terminal.press(CONTROL_C);
        } else {
            kill_process(Pid::from_child(&terminal.child), Signal::INT).unwrap();
        }
        terminal.assert_ends_restored(130);
    }
}

#[test]
fn a_signal_to_end_gives_the_terminal_back() {
    for signal in [Signal::TERM, Signal::HUP] {
        let mut terminal = Terminal::run("riffle play quadra --show", 80);
        terminal.wait_for("real threads");
        kill_process(Pid::from_child(&terminal.child), signal).unwrap();
        terminal.wait_until(|screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(terminal.child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert!(!terminal.is_raw());
    }
}

#[test]
fn each_match_ends_with_its_time() {
    let sandbox = Sandbox::new();
    let play = "riffle play quadra --seed 42 --variant five --matches 2";
    let shown = sandbox.expect(0, &format!("{play} --show --record .")).out;
    for played in sandbox.json(0, play)["matches"].as_array().unwrap() {
        let time = format!("total time: {:.3} ms", played["seconds"].as_f64().unwrap() * 1e3);
        let replay = format!("riffle replay *-{}* --show", played["seed"].as_str().unwrap());
        assert!(shown.contains(&time) && sandbox.expect(0, &replay).out.contains(&time), "{time}");
    }
}

#[test]
fn a_narrow_terminal_gets_a_line_for_each_player() {
    let mut terminal = Terminal::run(&format!("{MATCH} --paused --lang pt-BR"), 60);
    terminal.wait_for("Ana     0 jogadas  4E 4P 5C 6E  → pilha 0 [2E 3E]");
    terminal.press(&RIGHT.repeat(12));
    terminal.wait_for("  aguarda uma mudança na pilha 2, que está cheia");
    terminal.press("n");
    terminal.assert_ends_restored(0);
}

#[test]
fn a_pipe_gets_every_picture_of_the_very_match_that_is_recorded() {
    let sandbox = Sandbox::new();
    for engine in ["sim", "threads"] {
        let line = format!("{MATCH} --pace 1000 --engine {engine} --record {engine}");
        let shown = sandbox.expect(0, &line).out;
        let replayed = sandbox.expect(0, &format!("riffle replay {engine}/* --show")).out;
        let pictures = |text: &str| -> Vec<String> {
            let (pictures, _) = text.split_once(" wins with").unwrap();
            pictures.lines().filter(|line| !line.contains("· step")).map(str::to_owned).collect()
        };
        assert_eq!(pictures(&shown), pictures(&replayed));
        assert!(!shown.contains('\x1b') && shown.matches("· step").count() > 40, "{shown}");
    }
}

#[test]
fn a_counterexample_with_blank_cards_shows_who_waits_and_why() {
    let line = format!("riffle replay '{}' --show", stored("v1-deadlock.json"));
    let text = Sandbox::new().expect(1, &line).out;
    let last = text.rsplit("· step").next().unwrap();
    for part in ["▒▒ ▒▒ ▒▒ ▒▒ ▒▒", "│ waits for a change to pile", "which is full and closed"]
    {
        assert!(last.contains(part), "{last}");
    }
}
