//! Lays out a result as JSON with one pixel, vertex or row of bytes on each line, so that its diffs are readable.

use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, Result};

const DIGITS_IN_WORD: usize = 8;
const WORDS_IN_ROW: usize = 4;

pub(super) fn write(result: &impl Serialize) -> Result<String> {
    // By way of text, a 32-bit float keeps its shortest digits. `to_value` would widen it first.
    let value = serde_json::to_string(result).and_then(|text| serde_json::from_str(&text));
    let value = value.map_err(|cause| Error::invalid(format!("cannot write the result as JSON: {cause}")))?;
    Ok(spread(&value, 0) + "\n")
}

/// A line for each member or item.
fn spread(value: &Value, depth: usize) -> String {
    let member = |(key, value): (&String, &Value)| match value {
        Value::String(digits) if key == "hex" => format!("\"hex\": {}", spread(&rows(digits), depth + 1)),
        _ => format!("{}: {}", Value::from(key.as_str()), spread(value, depth + 1)),
    };
    let item = |item: &Value| if item.get("hex").is_some() { spread(item, depth + 1) } else { inline(item) };
    let (open, lines, close): (_, Vec<String>, _) = match value {
        Value::Object(members) if !members.is_empty() => ('{', members.iter().map(member).collect(), '}'),
        Value::Array(items) if !items.is_empty() => ('[', items.iter().map(item).collect(), ']'),
        _ => return value.to_string(),
    };
    let margin = "  ".repeat(depth);
    format!("{open}\n{margin}  {}\n{margin}{close}", lines.join(&format!(",\n{margin}  ")))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        _ => value.to_string(),
    }
}

/// A JSON string can't span lines, so bytes become a list of strings.
fn rows(digits: &str) -> Value {
    let digits: Vec<u8> = digits.bytes().filter(u8::is_ascii_hexdigit).collect();
    let words: Vec<_> = digits.chunks(DIGITS_IN_WORD).map(String::from_utf8_lossy).collect();
    words.chunks(WORDS_IN_ROW).map(|row| row.join(" ")).collect()
}
