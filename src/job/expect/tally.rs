//! What the comparison with one expectation has found so far.

use std::fmt::Display;

/// Of one expectation, so that the others are seen too.
const MOST_LINES: usize = 8;

/// It counts scalars, vectors and pixels.
#[derive(Default)]
pub(super) struct Tally {
    pub compared: u64,
    pub differing: u64,
    lines: Vec<String>,
    /// Whether the one invocation that it is about was in the result.
    pub was_reached: bool,
    /// Of a picture's differing pixels, those that differ only in alpha.
    pub differing_in_alpha: u64,
    /// What a picture was compared with.
    pub pixels: Option<Pixels>,
}

/// 8-bit RGBA, for rows of a picture or a part of one.
pub(super) struct Pixels {
    pub origin: [u32; 2],
    pub width: u32,
    pub rgba: Vec<u8>,
}

impl Tally {
    pub fn agree(&mut self) {
        self.compared += 1;
    }

    pub fn differ(&mut self, place: impl Display, expected: impl Display, got: impl Display) {
        self.compared += 1;
        self.differing += 1;
        if self.lines.len() < MOST_LINES {
            self.lines.push(format!("{place}: expected {expected}, got {got}"));
        }
    }

    pub fn into_lines(mut self) -> Vec<String> {
        let hidden = self.differing - self.lines.len() as u64;
        self.lines.extend((hidden > 0).then(|| format!("... and {hidden} more")));
        self.lines
    }
}

/// `1.5` or `[1.5, 2.0]`. Nothing is formatted until it is shown.
pub(super) fn vector<I: Iterator<Item: Display> + Clone>(items: I) -> impl Display {
    std::fmt::from_fn(move |f| match &items.clone().map(|item| item.to_string()).collect::<Vec<_>>()[..] {
        [only] => f.write_str(only),
        several => write!(f, "[{}]", several.join(", ")),
    })
}
