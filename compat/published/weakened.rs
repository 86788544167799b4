//! Added to tokio by `tokio.py`, so that one build has every mutant.
//!
//! `WEAKENED` is the number of the ordering to make `Relaxed`. If `REACHED` names a file, the number
//! of each ordering is added to that at its first use.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::OnceLock;

static WEAKENED: OnceLock<Option<usize>> = OnceLock::new();
static IS_REACHED: [AtomicBool; 1024] = [const { AtomicBool::new(false) }; 1024];

pub(crate) fn ordering(number: usize, original: Ordering) -> Ordering {
    if !IS_REACHED[number].load(Ordering::Relaxed) {
        IS_REACHED[number].store(true, Ordering::Relaxed);
        if let Some(path) = std::env::var_os("REACHED") {
            let mut file = std::fs::OpenOptions::new().append(true).open(path).unwrap();
            writeln!(file, "{number}").unwrap();
        }
    }
    let weakened = WEAKENED.get_or_init(|| std::env::var("WEAKENED").ok()?.parse().ok());
    if *weakened == Some(number) { Ordering::Relaxed } else { original }
}
