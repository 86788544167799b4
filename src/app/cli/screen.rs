//! Takes over the terminal to play a series of pictures, and gives it back as it was.

use super::{signals, terminal};
use crate::app::language::Language;
use crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::terminal::{
    Clear, ClearType, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use riffle_base::phrase::phrase;
use riffle_base::{Error, ErrorKind, Result};
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

const SHORTEST_PACE: Duration = Duration::from_millis(10);
const LONGEST_PACE: Duration = Duration::from_secs(60);
/// The last picture has the result, so it stays this many times as long.
const PACES_AT_THE_END: u32 = 5;
/// For a pipe, and for a terminal that does not give its size.
const USUAL_ROOM: Room = Room { columns: 80, rows: 23 };

/// Whether the terminal is in raw mode, on the alternate screen.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);
/// The process is about to end, so the next film must not take the terminal again.
static IS_LEAVING: AtomicBool = AtomicBool::new(false);

/// The size that a picture may have.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub columns: usize,
    pub rows: usize,
}

/// Something to play.
pub(crate) trait Film {
    /// The number of pictures, at least 1.
    fn length(&self) -> usize;
    fn picture(&self, index: usize, room: Room) -> String;
}

/// The flags of `--show`.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Flags {
    /// Draw the table, move by move; in a terminal, space pauses and the arrows step
    #[arg(long)]
    pub show: bool,
    /// The time for each picture of --show
    #[arg(long, value_name = "SECONDS", default_value = "0.7", requires = "show")]
    #[arg(value_parser = super::values::seconds)]
    pace: Duration,
    /// Start --show paused
    #[arg(long, requires = "show")]
    paused: bool,
}

/// Plays films one after another, keeping the viewer's pace and pause.
pub(crate) struct Projector {
    pace: Duration,
    is_paused: bool,
    language: Language,
    /// The viewer wants no more films.
    pub has_quit: bool,
}

impl Flags {
    /// `None` without `--show`.
    pub fn projector(&self, language: Language, as_json: bool) -> Result<Option<Projector>> {
        if self.show && as_json {
            return Err(Error::input(
                "--show draws the table as text, so it cannot go with --json",
            ));
        }
        let projector =
            Projector { pace: self.pace, is_paused: self.paused, language, has_quit: false };
        Ok(self.show.then_some(projector))
    }
}

impl Projector {
    /// In a pipe, this prints every picture without a pause.
    pub fn play(&mut self, film: &dyn Film) -> Result<()> {
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        if io::stdout().is_terminal() && !is_dumb {
            let unusable = |cause| Error::new(ErrorKind::Io, format!("cannot draw: {cause}"));
            return self.play_on_screen(film).map_err(unusable);
        }
        let room = Room { rows: usize::MAX, ..USUAL_ROOM };
        for index in 0..film.length() {
            terminal::say(format_args!("{}\n", film.picture(index, room).trim_end()))?;
        }
        Ok(())
    }

    fn play_on_screen(&mut self, film: &dyn Film) -> io::Result<()> {
        let _screen = Screen::take()?;
        let last = film.length() - 1;
        let mut index = 0;
        while index <= last {
            self.draw(film, index)?;
            let paces = if index == last { PACES_AT_THE_END } else { 1 };
            let deadline = (!self.is_paused).then(|| Instant::now() + self.pace * paces);
            let key = match next_input(deadline)? {
                Input::Key(key) => key,
                Input::Resized => continue,
                Input::TimeIsUp => {
                    index += 1;
                    continue;
                }
            };
            match key.code {
                // In raw mode Ctrl-C is a key like any other, and sends no signal.
                KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => {
                    signals::leave_interrupted();
                }
                KeyCode::Char(' ') => self.is_paused = !self.is_paused,
                // A presenter's remote control sends the page keys.
                KeyCode::Right | KeyCode::PageDown | KeyCode::Enter => {
                    self.is_paused = true;
                    index += 1;
                }
                KeyCode::Left | KeyCode::PageUp => {
                    self.is_paused = true;
                    index = index.saturating_sub(1);
                }
                KeyCode::Home => index = 0,
                KeyCode::End => index = last,
                KeyCode::Char('+' | '=') => self.pace = (self.pace / 2).max(SHORTEST_PACE),
                KeyCode::Char('-') => {
                    self.pace = (self.pace * 2).clamp(SHORTEST_PACE, LONGEST_PACE);
                }
                KeyCode::Char('n') => break,
                KeyCode::Char('q') | KeyCode::Esc => {
                    self.has_quit = true;
                    break;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn draw(&self, film: &dyn Film, index: usize) -> io::Result<()> {
        // The last row is for the keys, and the last column is cleared.
        let room = match crossterm::terminal::size() {
            Ok((columns, rows)) if columns > 1 && rows > 1 => {
                Room { columns: usize::from(columns - 1), rows: usize::from(rows - 1) }
            }
            _ => USUAL_ROOM,
        };
        let keys = if self.is_paused {
            phrase!("paused: space plays · ← → step · + - speed · n next · q quit")
        } else {
            phrase!("space pauses · ← → step · + - speed · n next · q quit")
        };
        let picture = film.picture(index, room);
        let lines = picture.lines().chain(std::iter::repeat("")).take(room.rows);
        let keys = self.language.say(&keys);
        let has_colour =
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let mut bytes = Vec::new();
        for (row, line) in (0..).zip(lines.chain([keys.as_str()])) {
            queue!(bytes, cursor::MoveTo(0, row))?;
            if has_colour {
                write!(bytes, "{line}")?;
            } else {
                write!(bytes, "{}", anstream::adapter::strip_str(line))?;
            }
            // This also clears the last column, where the rest of too long a line piles up.
            queue!(bytes, Clear(ClearType::UntilNewLine))?;
        }
        let mut out = io::stdout().lock();
        // A signal may have given the screen back since the last picture.
        if IS_TAKEN.load(SeqCst) {
            out.write_all(&bytes)?;
        }
        out.flush()
    }
}

enum Input {
    Key(KeyEvent),
    Resized,
    TimeIsUp,
}

fn next_input(deadline: Option<Instant>) -> io::Result<Input> {
    loop {
        if let Some(deadline) = deadline
            && !event::poll(deadline.saturating_duration_since(Instant::now()))?
        {
            return Ok(Input::TimeIsUp);
        }
        match event::read()? {
            Event::Key(key) if !key.is_release() => return Ok(Input::Key(key)),
            Event::Resize(..) => return Ok(Input::Resized),
            _ => {}
        }
    }
}

/// Gives the terminal back when dropped, so after an error or a panic too.
struct Screen;

impl Screen {
    fn take() -> io::Result<Self> {
        // Holding the lock keeps `restore` from running between the steps.
        let mut out = io::stdout().lock();
        IS_TAKEN.store(true, SeqCst);
        let screen = Screen;
        if IS_LEAVING.load(SeqCst) {
            restore();
        } else {
            crossterm::terminal::enable_raw_mode()?;
            execute!(out, EnterAlternateScreen, DisableLineWrap, cursor::Hide)?;
        }
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

pub(super) fn give_back_for_good() {
    IS_LEAVING.store(true, SeqCst);
    restore();
}

/// Gives the terminal back, if it was taken.
fn restore() {
    // Standard output may be locked by a write to a full pipe, so look before waiting for it.
    if !IS_TAKEN.load(SeqCst) {
        return;
    }
    let mut out = io::stdout().lock();
    if IS_TAKEN.swap(false, SeqCst) {
        // If the terminal is gone, there is nothing left to restore.
        let _ = execute!(out, cursor::Show, EnableLineWrap, LeaveAlternateScreen);
        let _ = crossterm::terminal::disable_raw_mode();
    }
}
