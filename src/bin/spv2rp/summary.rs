//! A result as text for people.

use std::io::{self, Write};

use spv2rp::{Output, Value};

/// Lines of each output or buffer that are shown unless all are asked for.
const FIRST_LINES: usize = 16;

pub fn write(out: &mut dyn Write, output: &Output, in_full: bool) -> io::Result<()> {
    let mut section = |title: &str, lines: &mut dyn Iterator<Item = String>| {
        writeln!(out, "{title}")?;
        lines.take(if in_full { usize::MAX } else { FIRST_LINES }).try_for_each(|line| writeln!(out, "  {line}"))?;
        lines.next().map_or(Ok(()), |_| writeln!(out, "  ... --format text or json shows all, and -o draws a picture"))
    };
    for key in output.keys() {
        let items = output.values(key).into_iter().flatten().enumerate();
        let mut lines = items.map(|(index, item)| {
            let numbers = item.map(|numbers| numbers.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
            format!("{}: {}", output.invocation(index), numbers.as_deref().unwrap_or("discarded"))
        });
        section(key, &mut lines)?;
    }
    for name in output.resources() {
        match output.buffer(&name) {
            Ok(value) => {
                section(&name, &mut leaves(if name.contains(':') { String::new() } else { name.clone() }, value))?
            }
            Err(_) => {
                let rows = output.bytes(&name).unwrap_or_default().chunks(16);
                section(
                    &name,
                    &mut rows.map(|row| row.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")),
                )?;
            }
        }
    }
    if output.keys().count() + output.resources().count() + output.messages().len() == 0 {
        writeln!(out, "The shader ran, but has no outputs and can write no buffer or image.")?;
    }
    Ok(())
}

/// A line for each vector, as `--set` would take it.
fn leaves(path: String, value: Value) -> Box<dyn Iterator<Item = String>> {
    match value {
        Value::Struct(members) => Box::new(
            members
                .into_iter()
                .flat_map(move |(name, value)| leaves(format!("{path}.{name}").trim_start_matches('.').into(), value)),
        ),
        Value::List(items) if items.len() > 4 || items.iter().any(|item| !matches!(item, Value::Number(_))) => {
            Box::new(
                items.into_iter().enumerate().flat_map(move |(index, item)| leaves(format!("{path}[{index}]"), item)),
            )
        }
        vector => {
            let numbers: Vec<String> = vector.numbers().iter().map(ToString::to_string).collect();
            Box::new([format!("{path} = {}", numbers.join(", "))].into_iter())
        }
    }
}
