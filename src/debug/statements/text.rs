//! Statements as text: the place, the source indented by call, and what it did.

use std::fmt;
use std::path::Path;

use super::{Statement, Statements};
use crate::error::printable;

/// What a statement did is shown from this column on, unless its source is longer.
const SOURCE_WIDTH: usize = 72;

impl fmt::Display for Statements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place_width = self.statements.iter().map(|it| it.place().chars().count()).max().unwrap_or(0);
        let mut statements = self.statements.iter().peekable();
        for (index, fragment) in self.fragments.iter().enumerate() {
            fragment.write_title(f)?;
            while let Some(statement) = statements.next_if(|it| it.fragment == Some(index)) {
                writeln!(f, "  {}", statement.line(place_width))?;
            }
            fragment.write_fate(f)?;
        }
        statements.try_for_each(|statement| writeln!(f, "{}", statement.line(place_width)))?;
        if self.complete { Ok(()) } else { writeln!(f, "the trace is cut off here, at its limit") }
    }
}

impl Statement {
    fn place(&self) -> String {
        let file = Path::new(&self.location.file).file_name().unwrap_or_default().to_string_lossy();
        format!("{}:{}", printable(&file), self.location.line)
    }

    fn line(&self, place_width: usize) -> String {
        let source = match &self.arguments {
            Some(arguments) => {
                let arguments: Vec<String> = arguments.iter().map(ToString::to_string).collect();
                format!("{}({})", self.function.as_deref().unwrap_or_default(), arguments.join(", "))
            }
            None => format!("  {}", self.text.replace('\t', " ")),
        };
        let source = "    ".repeat(self.depth) + &printable(&source);
        let (place, deeds) = (self.place(), self.deeds());
        match deeds.is_empty() {
            true => format!("{place:place_width$}  {}", source.trim_end()),
            false => format!("{place:place_width$}  {source:SOURCE_WIDTH$} -> {}", deeds.join("; ")),
        }
    }

    fn deeds(&self) -> Vec<String> {
        let rounds: Vec<String> = self.rounds.iter().map(u64::to_string).collect();
        let round = (self.starts_round && !rounds.is_empty()).then(|| format!("round {}", rounds.join(".")));
        let mut set: Vec<String> = self.set.iter().map(ToString::to_string).collect();
        if let Some(branch) = &self.branch {
            set.insert(self.set_before_branch.min(set.len()), branch.clone());
        }
        let returned = self.returned.iter().map(|it| format!("returns {}", it.value_text()));
        round.into_iter().chain(set).chain(returned).collect()
    }
}
