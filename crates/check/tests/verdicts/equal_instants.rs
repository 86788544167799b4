//! Two timers are kept in a map under the instant at which each was set. std documents `Instant`
//! only as nondecreasing, so two looks at the clock may be equal, and one timer replaces the other.

use riffle::std::time::Instant;
use std::collections::BTreeMap;

#[test]
#[should_panic(expected = "is violated")]
fn finds_timer_lost_to_an_equal_instant() {
    riffle::check(|| {
        let mut timers = BTreeMap::new();
        timers.insert(Instant::now(), "first");
        timers.insert(Instant::now(), "second");
        assert_eq!(timers.len(), 2, "a timer is lost");
    });
}

#[test]
fn passes_timers_with_serial_numbers() {
    riffle::check(|| {
        let mut timers = BTreeMap::new();
        timers.insert((Instant::now(), 0), "first");
        timers.insert((Instant::now(), 1), "second");
        assert_eq!(timers.into_values().collect::<Vec<_>>(), ["first", "second"]);
    });
}

#[test]
#[should_panic(expected = "is violated")]
fn finds_timer_lost_between_two_wheels() {
    riffle::check(|| {
        let millis = Instant::now().elapsed().as_millis();
        let (is_in_fine_wheel, is_in_coarse_wheel) = (millis < 64, millis >= 256);
        assert!(is_in_fine_wheel || is_in_coarse_wheel, "a timer is lost");
    });
}
