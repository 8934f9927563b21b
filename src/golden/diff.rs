//! Writes the unified diff of a golden text and the actual one.

use std::fmt::Write;
use std::ops::Range;

use super::common::{self, Pair};
use super::shift;
use crate::error::printable;

/// Unchanged lines on each side of a change.
const CONTEXT: usize = 3;
/// Lines of one diff; a result that changed everywhere would bury the rest of the report.
const MOST_LINES: usize = 400;

/// A run of old lines and the new lines in their place. One of the two may be empty.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

/// Never empty for texts that differ: shifted lines are hidden only if something else is shown.
pub(super) fn unified(golden: &str, actual: &str) -> String {
    let [old, new] = [golden, actual].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut pairs = shift::pair_shifted(&old, &new);
    if pairs.len() == old.len().max(new.len()) {
        pairs = common::pair_equal(&old, &new);
    }
    let changes = changes(&pairs, (old.len(), new.len()));
    let hunks = changes.chunk_by(|before, after| after.new.start - before.new.end <= 2 * CONTEXT);
    let mut lines = hunks.flat_map(|changes| hunk(changes, &old, &new));

    let mut text = String::from("--- golden\n+++ actual\n");
    text.extend(lines.by_ref().take(MOST_LINES));
    if let left_out @ 1.. = lines.count() {
        let _ = writeln!(text, "lines of the diff left out: {left_out}");
    }
    if let hidden @ 1.. = pairs.iter().filter(|&&(old_at, new_at)| old[old_at] != new[new_at]).count() {
        let _ = writeln!(text, "lines that differ only by shifted labels and positions: {hidden}");
    }
    text
}

/// The gaps between the pairs.
fn changes(pairs: &[Pair], ends: Pair) -> Vec<Change> {
    let starts = [(0, 0)].into_iter().chain(pairs.iter().map(|&(old, new)| (old + 1, new + 1)));
    let gaps = starts.zip(pairs.iter().copied().chain([ends])).filter(|(start, end)| start != end);
    gaps.map(|(start, end)| Change { old: start.0..end.0, new: start.1..end.1 }).collect()
}

fn hunk(changes: &[Change], old: &[&str], new: &[&str]) -> Vec<String> {
    let (Some(first), Some(last)) = (changes.first(), changes.last()) else { return Vec::new() };
    let (before, after) = (CONTEXT.min(first.new.start), CONTEXT.min(new.len() - last.new.end));
    let span = |first: &Range<usize>, last: &Range<usize>| {
        let span = first.start - before..last.end + after;
        format!("{},{}", span.start + usize::from(!span.is_empty()), span.len())
    };
    let mut lines = vec![format!("@@ -{} +{} @@\n", span(&first.old, &last.old), span(&first.new, &last.new))];
    let mut show = |sign: char, texts: &[&str]| {
        lines.extend(texts.iter().map(|text| match text.strip_suffix('\n') {
            Some(text) => format!("{sign}{}\n", printable(text)),
            None => format!("{sign}{}\n\\ No newline at end of file\n", printable(text)),
        }));
    };
    let mut shown = first.new.start - before;
    for change in changes {
        show(' ', &new[shown..change.new.start]);
        show('-', &old[change.old.clone()]);
        show('+', &new[change.new.clone()]);
        shown = change.new.end;
    }
    show(' ', &new[shown..shown + after]);
    lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A listing from words: `x:` is a label, numbered in order; `>x` branches to it; anything else is an op.
    fn listing(words: &str) -> String {
        let words: Vec<&str> = words.split(' ').collect();
        let id = |at: usize| words[..at].iter().filter(|word| word.ends_with(':')).count();
        let line = |(at, word): (usize, &&str)| match word.strip_prefix('>') {
            Some(name) => {
                let to = words.iter().position(|word| word.strip_suffix(':') == Some(name)).unwrap();
                format!("jump  jump {:+} (label {} at #{})\n", to as isize - at as isize, id(to), to + 1)
            }
            None if word.ends_with(':') => format!("label  label 0x{:08X}\n", id(at)),
            None => format!("{word}\n"),
        };
        words.iter().enumerate().map(line).collect()
    }

    /// The sign and first word of each changed line.
    fn changed(old: &str, new: &str) -> String {
        let diff = unified(&listing(old), &listing(new));
        let lines = diff.lines().skip(2).filter(|line| line.starts_with(['-', '+']));
        lines.filter_map(|line| line.split(' ').next()).collect::<Vec<_>>().join(" ")
    }

    #[cfg(feature = "diff")]
    #[test]
    fn an_added_op_hides_the_branches_that_it_moves() {
        assert_eq!(changed("top: a >end b >top end: c", "top: a >end new b >top end: c"), "+new");
    }

    #[cfg(feature = "diff")]
    #[test]
    fn an_added_label_hides_the_ids_that_it_moves() {
        assert_eq!(changed("a b >x c x: d >y e y:", "a >n new n: b >x c x: d >y e y:"), "+jump +new +label");
    }

    #[cfg(feature = "diff")]
    #[test]
    fn an_added_branch_is_told_from_one_next_to_it() {
        assert_eq!(changed("a >x b x: c", "a >n new n: >x b x: c"), "+jump +new +label");
        assert_eq!(changed("a >x b x: c", "a >x >n new n: b x: c"), "+jump +new +label");
        assert_eq!(changed("a >x b x: c", "a >x b >n new n: x: c"), "+jump +new +label");
    }

    #[cfg(feature = "diff")]
    #[test]
    fn a_branch_that_goes_elsewhere_shows() {
        assert_eq!(changed(">x a x: b y: c", ">y a x: b y: c new"), "-jump +jump +new");
        assert_eq!(changed(">x a b c >y d x: e y:", ">y a b c >x d x: e y: new"), "-jump +jump -jump +jump +new");
    }

    #[cfg(feature = "diff")]
    #[test]
    fn a_label_that_moves_shows() {
        assert_eq!(changed(">x a x: b c d", ">x a b c x: d"), "-jump +jump -label +label");
    }

    #[test]
    fn a_shift_shows_when_nothing_else_does() {
        let diff = unified(
            "jump  jump +9 (label 0 at #2)\nlabel  label 0\n",
            "jump  jump +1 (label 0 at #2)\nlabel  label 0\n",
        );
        assert!(diff.contains("-jump  jump +9") && diff.contains("+jump  jump +1"), "{diff}");
    }

    #[cfg(feature = "diff")]
    #[test]
    fn hunks_have_context_and_line_numbers() {
        let diff = unified(&listing("a b c d e f g h i j k l m"), &(listing("a B c d e f g h i j k l") + "m"));
        let first = "@@ -1,5 +1,5 @@\n a\n-b\n+B\n c\n d\n e\n";
        let second = "@@ -10,4 +10,4 @@\n j\n k\n l\n-m\n+m\n\\ No newline at end of file\n";
        assert_eq!(diff, format!("--- golden\n+++ actual\n{first}{second}"));
    }

    #[test]
    fn a_long_diff_is_cut() {
        assert!(unified("", &"a\n".repeat(1000)).ends_with("+a\nlines of the diff left out: 601\n"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_change_shows_exactly_when_the_texts_differ(
            old in Just(vec!["a", "a", "b", ">x", ">y", ">y", "x:", "y:"]).prop_shuffle(),
            new in Just(vec!["a", "a", "b", ">x", ">y", ">y", "x:", "y:"]).prop_shuffle(),
        ) {
            let (old, new) = (old.join(" "), new.join(" "));
            prop_assert_eq!(changed(&old, &new).is_empty(), listing(&old) == listing(&new));
            prop_assert_eq!(changed(&old, &old), "");
        }
    }
}
