//! Splits OBJ text into statements.

use std::io::BufRead;

use crate::error::Result;
use crate::source::lossy_text;

/// Leaves out comments and joins continued lines. An error gets the line where its statement starts.
pub(super) fn for_each_statement(mut source: impl BufRead, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut bytes = Vec::new();
    let mut statement = String::new();
    let (mut line_number, mut first_line) = (0, 1);
    while source.read_until(b'\n', &mut bytes)? > 0 {
        // These are several lines if they end in a lone carriage return.
        for line in lossy_text(&bytes).lines() {
            line_number += 1;
            // The comment goes first, since it may be a Windows path that ends in a backslash.
            let line = line.split_once('#').map_or(line, |(code, _)| code).trim_end();
            if let Some(start) = line.strip_suffix('\\') {
                statement.extend([start, " "]);
                continue;
            }
            statement.push_str(line);
            visit(&statement).map_err(|error| error.at_line(first_line))?;
            statement.clear();
            first_line = line_number + 1;
        }
        bytes.clear();
    }
    visit(&statement).map_err(|error| error.at_line(first_line))
}
