//! Finds the items that two sequences have in common.

/// The indices of an old and a new line that say the same. Lists of pairs ascend in both.
pub(super) type Pair = (usize, usize);

/// A longest common subsequence.
#[cfg(feature = "diff")]
pub(super) fn pair_equal<T: Eq + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<Pair> {
    use std::time::{Duration, Instant};

    use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

    /// After this long, the search settles for a diff that is right but not the shortest.
    const SEARCH_TIME: Duration = Duration::from_secs(1);

    let steps = capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + SEARCH_TIME));
    let equal = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    equal.flat_map(|step| step.old_range().zip(step.new_range())).collect()
}

/// The common start and end: a diff from these is right, but shows all between its first change and its last.
#[cfg(not(feature = "diff"))]
pub(super) fn pair_equal<T: Eq>(old: &[T], new: &[T]) -> Vec<Pair> {
    let is_equal = |&(old_at, new_at): &Pair| old[old_at] == new[new_at];
    let mut pairs: Vec<Pair> = (0..old.len()).zip(0..new.len()).take_while(is_equal).collect();
    let start = pairs.len();
    pairs.extend((start..old.len()).rev().zip((start..new.len()).rev()).take_while(is_equal));
    pairs[start..].reverse();
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_and_the_end_are_paired_once() {
        assert_eq!(pair_equal(b"abcd", b"axycd"), [(0, 0), (2, 3), (3, 4)]);
        assert_eq!(pair_equal(b"aa", b"aaa").len(), 2);
    }
}
