//! Removes the line numbers that come along when a listing is copied from a web page.
//!
//! They may be glued to the text on both sides (`$1213label`), so only their sequence tells where they are.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{is_word_char, split_while};
use super::spelling;

/// The most empty lines in a row that are recognised in a listing that has lost its line ends.
const EMPTY_LINES: u32 = 4;

/// Turns the numbers into spaces, so that everything else keeps its line and column.
pub(super) fn without_line_numbers(text: &str) -> Cow<'_, str> {
    let Some(numbers) = at_line_starts(text).or_else(|| within_one_line(text)) else { return text.into() };
    let mut blanked = String::with_capacity(text.len());
    for number in numbers {
        blanked.push_str(&text[blanked.len()..number.start]);
        blanked.extend(number.map(|_| ' '));
    }
    blanked.push_str(&text[blanked.len()..]);
    blanked.into()
}

/// None unless there are several lines, and each starts with its number.
fn at_line_starts(text: &str) -> Option<Vec<Range<usize>>> {
    let (mut numbers, mut end) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let (line, number) = (line.trim_start(), (numbers.len() + 1).to_string());
        if !line.is_empty() {
            line.strip_prefix(&number).filter(|after| !after.starts_with('.'))?;
            numbers.push(end - line.len()..end - line.len() + number.len());
        }
    }
    (numbers.len() > 1).then_some(numbers)
}

fn within_one_line(text: &str) -> Option<Vec<Range<usize>>> {
    let line = text.trim();
    if !line.starts_with('1') || line.contains('\n') || !numbers_its_first_op(line) {
        return None;
    }
    let first = text.len() - text.trim_start().len();
    let mut numbers = Vec::from_iter(Some(first..first + 1));
    loop {
        let (from, number) = (numbers[numbers.len() - 1].end, numbers.len() as u32 + 1);
        let digits = number.to_string();
        let is_number = |&at: &usize| {
            text.as_bytes()[at..].starts_with(digits.as_bytes())
                && starts_line(&text[at + digits.len()..], number, text[..at].ends_with(' '), EMPTY_LINES)
        };
        match (from..text.len()).find(is_number) {
            Some(at) => numbers.push(at..at + digits.len()),
            None => return Some(numbers),
        }
    }
}

/// Without numbers, the first op follows a word, an immediate or nothing.
fn numbers_its_first_op(line: &str) -> bool {
    let mut follows_number = false;
    for token in line.split_whitespace() {
        let (digits, word) = split_while(token, |c| c.is_ascii_digit());
        if spelling::is_op(word) {
            return follows_number || !digits.is_empty();
        }
        follows_number = word.is_empty() && !digits.starts_with('0');
    }
    false
}

/// Whether `text`, which follows the digits of `number`, is what a line starts with.
fn starts_line(text: &str, number: u32, follows_space: bool, empty_lines: u32) -> bool {
    const LONGEST_WORD: usize = 64;
    if follows_space && text.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '[') {
        return true;
    }
    let line = text.trim_start();
    let word: String = line.chars().take(LONGEST_WORD).take_while(|&c| is_word_char(c)).collect();
    let is_immutable = word.strip_prefix('i').is_some_and(|slot| slot.parse::<u32>().is_ok())
        && line[word.len()..].trim_start().starts_with('=');
    let next_starts = |after: &str| empty_lines > 0 && starts_line(after, number + 1, true, empty_lines - 1);
    line.is_empty()
        || is_immutable
        || spelling::is_op(&word)
        || line.starts_with("[immutable")
        || line.strip_prefix(&(number + 1).to_string()).is_some_and(next_starts)
}
