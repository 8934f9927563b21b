//! Takes the comments out of source code, a line at a time.

#[derive(Default)]
pub(super) struct Comments {
    is_open: bool,
}

impl Comments {
    /// The pieces of the next line that are code.
    pub fn code_of<'t>(&mut self, mut line: &'t str) -> Vec<&'t str> {
        let mut pieces = Vec::new();
        loop {
            if self.is_open {
                let Some((_, rest)) = line.split_once("*/") else { return pieces };
                line = rest;
            }
            let is_start = |at: &usize| line[at + 1..].starts_with(['/', '*']);
            let start = line.match_indices('/').map(|(at, _)| at).find(is_start).unwrap_or(line.len());
            pieces.push(&line[..start]);
            self.is_open = line[start..].starts_with("/*");
            if !self.is_open {
                return pieces;
            }
            line = &line[start + 2..];
        }
    }
}
