//! A result as text for people.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::ops::ControlFlow;

use spv2rp::{Number, Output, Result};

/// Lines of each output or buffer that are shown unless all are asked for.
const FIRST_LINES: usize = 16;
const BYTES_IN_A_LINE: usize = 16;

pub fn write(out: &mut dyn Write, output: &Output, in_full: bool) -> Result<()> {
    let room = if in_full { usize::MAX } else { FIRST_LINES };
    for key in output.keys() {
        writeln!(out, "{key}")?;
        finish(values(Section { out, room }, output, key)?)?;
    }
    for name in output.resources() {
        writeln!(out, "{name}")?;
        let lines = if output.is_image(&name) { image } else { buffer };
        finish(lines(Section { out, room }, output, &name)?)?;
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

fn finish(flow: Flow) -> io::Result<()> {
    match flow {
        Flow::Continue(()) => Ok(()),
        Flow::Break(written) => written,
    }
}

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

fn values(mut section: Section, output: &Output, key: &str) -> Result<Flow> {
    Ok(output.values(key)?.enumerate().try_for_each(|(index, item)| {
        let invocation = output.invocation(index);
        match item {
            Some(numbers) => section.line(format_args!("{invocation}: {}", listed(&numbers))),
            None => section.line(format_args!("{invocation}: discarded")),
        }
    }))
}

/// A line for each vector, as `--set` would take it.
fn buffer(mut section: Section, output: &Output, name: &str) -> Result<Flow> {
    // The members of a block without a name go by their own.
    let root = if name.contains(':') { "" } else { name };
    output.visit_buffer(name, |path, numbers| {
        let path = if root.is_empty() { path.trim_start_matches('.') } else { path };
        section.line(format_args!("{root}{path} = {}", listed(numbers)))
    })
}

fn image(mut section: Section, output: &Output, name: &str) -> Result<Flow> {
    Ok(output.bytes(name)?.chunks(BYTES_IN_A_LINE).try_for_each(|row| {
        let bytes = joined(row, " ", |byte, f| write!(f, "{byte:02x}"));
        section.line(format_args!("{bytes}"))
    }))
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
