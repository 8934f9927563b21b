//! A result as text for people.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::ops::ControlFlow;

use spv2rp::{Number, Output};

/// Lines of each output or buffer that are shown unless all are asked for.
const FIRST_LINES: usize = 16;
const BYTES_IN_A_LINE: usize = 16;

pub fn write(out: &mut dyn Write, output: &Output, in_full: bool) -> io::Result<()> {
    let room = if in_full { usize::MAX } else { FIRST_LINES };
    for key in output.keys() {
        writeln!(out, "{key}")?;
        values(Section { out, room }, output, key).break_value().unwrap_or(Ok(()))?;
    }
    for name in output.resources() {
        writeln!(out, "{name}")?;
        let lines = if output.is_image(&name) { image } else { buffer };
        lines(Section { out, room }, output, &name).break_value().unwrap_or(Ok(()))?;
    }
    if output.keys().count() + output.resources().count() + output.messages().len() == 0 {
        writeln!(out, "The shader ran, but has no outputs and can write no buffer or image.")?;
    }
    Ok(())
}

/// The lines under one title.
struct Section<'a> {
    out: &'a mut dyn Write,
    /// How many more may be shown.
    room: usize,
}

/// Breaks when the section is full, or the write fails.
type Flow = ControlFlow<io::Result<()>>;

impl Section<'_> {
    fn line(&mut self, text: fmt::Arguments) -> Flow {
        if self.room == 0 {
            return Flow::Break(writeln!(self.out, "  ... --format text or json shows all, and -o draws a picture"));
        }
        self.room -= 1;
        match writeln!(self.out, "  {text}") {
            Ok(()) => Flow::Continue(()),
            failure => Flow::Break(failure),
        }
    }
}

fn values(mut section: Section, output: &Output, key: &str) -> Flow {
    output.values(key).into_iter().flatten().enumerate().try_for_each(|(index, item)| {
        let invocation = output.invocation(index);
        match item {
            Some(numbers) => section.line(format_args!("{invocation}: {}", listed(&numbers))),
            None => section.line(format_args!("{invocation}: discarded")),
        }
    })
}

/// A line for each vector, as `--set` would take it.
fn buffer(mut section: Section, output: &Output, name: &str) -> Flow {
    // The members of a block without a name go by their own.
    let root = if name.contains(':') { "" } else { name };
    let visited = output.visit_buffer(name, |path, numbers| {
        let path = if root.is_empty() { path.trim_start_matches('.') } else { path };
        section.line(format_args!("{root}{path} = {}", listed(numbers)))
    });
    visited.unwrap_or_else(|error| Flow::Break(Err(io::Error::other(error))))
}

fn image(mut section: Section, output: &Output, name: &str) -> Flow {
    output.bytes(name).unwrap_or_default().chunks(BYTES_IN_A_LINE).try_for_each(|row| {
        let bytes = joined(row, " ", |byte, f| write!(f, "{byte:02x}"));
        section.line(format_args!("{bytes}"))
    })
}

fn listed(numbers: &[Number]) -> impl Display {
    joined(numbers, ", ", Number::fmt)
}

fn joined<T>(items: &[T], separator: &str, show: fn(&T, &mut fmt::Formatter) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        for (index, item) in items.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { separator })?;
            show(item, f)?;
        }
        Ok(())
    })
}
