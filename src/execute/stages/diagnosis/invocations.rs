//! A set of invocations, by their numbers.

use std::fmt;

use rustc_hash::FxHashMap;

/// A bit for each, in words of 64 neighbours.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Invocations(FxHashMap<u64, u64>);

impl Invocations {
    pub fn insert(&mut self, number: u64) {
        *self.0.entry(number / 64).or_default() |= 1 << (number % 64);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|(&word, bits)| *self.0.entry(word).or_default() |= bits);
    }

    pub fn contains(&self, number: u64) -> bool {
        self.0.get(&(number / 64)).is_some_and(|bits| bits >> (number % 64) & 1 == 1)
    }

    pub fn lowest(&self) -> Option<u64> {
        self.0.iter().map(|(word, bits)| 64 * word + u64::from(bits.trailing_zeros())).min()
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|bits| u64::from(bits.count_ones())).sum()
    }
}

impl fmt::Debug for Invocations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} invocations", self.count())
    }
}
