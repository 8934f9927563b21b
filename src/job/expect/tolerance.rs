//! How far a number may be from the one that is expected.

use serde::Deserialize;

use crate::error::{Result, ensure};
use crate::listing::{Number, Scalar};

/// The default allows no difference.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with `absolute`, `relative` or both")]
pub(crate) struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

impl Tolerance {
    pub fn check(self) -> Result<()> {
        for part in [self.absolute, self.relative] {
            ensure!(part.is_finite() && part >= 0.0, "a tolerance is a finite number from 0 up, and not {part}");
        }
        Ok(())
    }

    /// A NaN matches any NaN and nothing else, and an infinity only itself.
    pub fn admits(self, expected: f64, got: f64) -> bool {
        if !expected.is_finite() || !got.is_finite() {
            return expected == got || expected.is_nan() && got.is_nan();
        }
        (got - expected).abs() <= self.around(expected)
    }

    fn around(self, expected: f64) -> f64 {
        self.absolute + self.relative * expected.abs()
    }
}

/// The tolerances of one expectation.
#[derive(Clone, Copy)]
pub(super) struct Leeway {
    pub floats: Tolerance,
    integers: Tolerance,
}

impl Leeway {
    /// The tolerance of the whole is meant for rounding, so it must not hide a wrong count or index.
    pub fn new(own: Option<Tolerance>, of_the_whole: Tolerance) -> Result<Self> {
        let floats = own.unwrap_or(of_the_whole);
        floats.check()?;
        Ok(Self { floats, integers: own.unwrap_or_default() })
    }

    /// `got` is of type `scalar`. It fails if that type has no such value as `expected`.
    pub fn admits(self, scalar: Scalar, expected: Number, got: Number) -> Result<bool> {
        Ok(match (nearest(scalar, expected)?, got) {
            (Number::Int(expected), Number::Int(got)) => {
                expected.abs_diff(got) as f64 <= self.integers.around(expected as f64)
            }
            (Number::Bool(expected), Number::Bool(got)) => expected == got,
            (nearest, got) => nearest == got || self.floats.admits(expected.as_f64(), got.as_f64()),
        })
    }
}

/// The value of that type that a number stands for.
pub(super) fn nearest(scalar: Scalar, number: Number) -> Result<Number> {
    let nearest = scalar.decode(scalar.encode(number)?);
    let overflows = nearest.as_f64().is_infinite() && number.as_f64().is_finite();
    ensure!(!overflows, "{number} is not a value of type {}", scalar.name());
    Ok(nearest)
}
