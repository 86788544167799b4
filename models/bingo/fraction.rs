//! Exact results, kept apart from the crate that does the arithmetic.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use std::fmt;

/// An exact fraction of any size, never negative. It prints in lowest terms: `128/35`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fraction(BigRational);

impl Fraction {
    /// Reducing costs more than all the rest, so it waits until the fraction is printed.
    pub(super) fn new(numerator: BigInt, denominator: BigInt) -> Self {
        Self(BigRational::new_raw(numerator, denominator))
    }

    /// The nearest floating-point number.
    pub fn to_f64(&self) -> f64 {
        self.0.to_f64().expect("the denominator is not zero")
    }

    /// The value rounded to so many decimal places, a half upwards.
    pub fn decimal(&self, places: u8) -> String {
        let scaled = self.0.numer() * BigInt::from(10).pow(places.into());
        let rounded: BigInt = (scaled * 2 + self.0.denom()) / (self.0.denom() * 2);
        let places = usize::from(places);
        let digits = format!("{rounded:0>width$}", width = places + 1);
        let (whole, decimals) = digits.split_at(digits.len() - places);
        if places == 0 { digits } else { format!("{whole}.{decimals}") }
    }
}

impl fmt::Display for Fraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.reduced().to_string())
    }
}
