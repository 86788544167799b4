//! Readers of the values that several commands' flags take.

use riffle_base::results::Fairness;
use std::time::Duration;

const MOST_JOBS: u64 = 1024;
/// About 30 years: far beyond any search, and safe to add to the present time.
const MOST_SECONDS: f64 = 1e9;
const MOST_SLOWNESS: u32 = 1_000_000;

pub(crate) fn positive(text: &str) -> Result<u64, String> {
    let number = text.trim().replace('_', "").parse().ok().filter(|&number| number > 0);
    number.ok_or_else(|| "it must be a whole number, at least 1".to_owned())
}

pub(crate) fn jobs(text: &str) -> Result<usize, String> {
    match positive(text) {
        Ok(jobs) if jobs <= MOST_JOBS => Ok(jobs as usize),
        _ => Err(format!("it must be a whole number from 1 to {MOST_JOBS}")),
    }
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    match text.trim().trim_end_matches('s').parse() {
        Ok(seconds) if (0.0..MOST_SECONDS).contains(&seconds) => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err("it must be a number of seconds, such as 60 or 0.5".to_owned()),
    }
}

/// Bytes, or a number with K, M, G or T, in powers of 1024.
pub(crate) fn bytes(text: &str) -> Result<u64, String> {
    let text = text.trim().to_uppercase();
    let mut number = text.trim_end_matches('B').trim_end_matches('I');
    let mut unit = 1.0;
    for (power, letter) in (1..).zip(['K', 'M', 'G', 'T']) {
        if let Some(rest) = number.strip_suffix(letter) {
            number = rest;
            unit = 1024_f64.powi(power);
            break;
        }
    }
    match number.trim().parse::<f64>() {
        Ok(number) if number.is_finite() && number > 0.0 => Ok((number * unit) as u64),
        _ => Err("it must be a size, such as 500M or 2G".to_owned()),
    }
}

pub(crate) fn fairness(text: &str) -> Result<Fairness, String> {
    match text {
        "none" | "no" => Ok(Fairness::None),
        "weak" => Ok(Fairness::Weak),
        "strong" => Ok(Fairness::Strong),
        _ => Err("choose none, weak or strong".to_owned()),
    }
}

/// A process that the simulator holds back.
#[derive(Clone)]
pub(crate) struct Slowness {
    pub name: String,
    pub times: u32,
}

/// `NAME=TIMES`.
pub(crate) fn slowness(text: &str) -> Result<Slowness, String> {
    if let Some((name, times)) = text.split_once('=')
        && let Ok(times @ 1..=MOST_SLOWNESS) = times.trim().parse()
    {
        return Ok(Slowness { name: name.trim().to_owned(), times });
    }
    Err("write a name and a whole factor up to a million, such as Beto=10".to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn sizes_are_read_as_people_type_them() {
        for (text, bytes) in
            [("2G", 2 << 30), ("2gb", 2 << 30), ("1.5 MiB", 3 << 19), ("4096", 4096)]
        {
            assert_eq!(super::bytes(text), Ok(bytes), "{text}");
        }
        for text in ["", "G", "-1M", "2X", "inf", "é"] {
            let refusal = super::bytes(text).unwrap_err();
            assert_eq!(refusal, "it must be a size, such as 500M or 2G", "{text}");
        }
    }
}
