//! Lays out a result as JSON with one pixel, vertex, member or row of bytes on each line, so that its diffs are readable.

use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::job::output::Output;
use crate::job::output::members::MEMBERS;
use crate::listing::Number;

const DIGITS_IN_WORD: usize = 8;
const WORDS_IN_ROW: usize = 4;
/// The last key of a result whose outputs have NaNs, which are all written as "NaN".
const NAN_BITS: &str = "nan_bits";

pub(super) fn write(output: &Output) -> Result<String> {
    // By way of text, a 32-bit float keeps its shortest digits. `to_value` would widen it first.
    let text = if output.is_typed() {
        let mut text = Vec::new();
        output.serialize_with(&output.members_by_binding()?, &mut serde_json::Serializer::new(&mut text)).map(|()| text)
    } else {
        serde_json::to_vec(output)
    };
    let members = text.and_then(|text| serde_json::from_slice(&text));
    let mut members: Map<String, Value> =
        members.map_err(|cause| Error::invalid(format!("cannot write the result as JSON: {cause}")))?;
    let nan_bits = nan_bits(output)?;
    if !nan_bits.is_empty() {
        members.insert(NAN_BITS.into(), nan_bits.into());
    }
    Ok(spread(&members.into(), 0) + "\n")
}

/// Whether the text is a result, laid out just as [`write`] does it.
pub(super) fn is_as_written(text: &str) -> bool {
    let Ok(value) = serde_json::from_str::<Value>(text) else { return false };
    value["outputs"].is_object() && value["bindings"].is_object() && spread(&value, 0) + "\n" == text
}

/// The text as version 0.1.0 wrote it, if that differs.
pub(super) fn without_nan_bits(text: &str) -> Option<String> {
    let (before, _) = text.split_once(&format!(",\n  \"{NAN_BITS}\": "))?;
    Some(format!("{before}\n}}\n"))
}

/// For each output that has NaNs, the bits of each in order.
fn nan_bits(output: &Output) -> Result<Map<String, Value>> {
    let bits = |number| match number {
        Number::Float(float) if float.is_nan() => Some(format!("{:08x}", float.to_bits())),
        Number::Double(double) if double.is_nan() => Some(format!("{:016x}", double.to_bits())),
        _ => None,
    };
    let mut by_output = Map::new();
    for key in output.keys() {
        let nans: Vec<String> = output.values(key)?.flatten().flatten().filter_map(bits).collect();
        if !nans.is_empty() {
            by_output.insert(key.to_owned(), nans.into());
        }
    }
    Ok(by_output)
}

/// A line for each member or item.
fn spread(value: &Value, depth: usize) -> String {
    let member = |(key, value): (&String, &Value)| match value {
        Value::String(digits) if key == "hex" => format!("\"hex\": {}", spread(&rows(digits), depth + 1)),
        Value::Object(paths) if key == MEMBERS && !paths.is_empty() => {
            let lines = paths.iter().map(|(path, value)| format!("{}: {}", Value::from(path.as_str()), inline(value)));
            format!("\"{MEMBERS}\": {}", bracketed('{', lines.collect(), '}', depth + 1))
        }
        _ => format!("{}: {}", Value::from(key.as_str()), spread(value, depth + 1)),
    };
    let is_binding = |item: &Value| item.get("hex").or(item.get(MEMBERS)).is_some();
    let item = |item: &Value| if is_binding(item) { spread(item, depth + 1) } else { inline(item) };
    match value {
        Value::Object(members) if !members.is_empty() => {
            bracketed('{', members.iter().map(member).collect(), '}', depth)
        }
        Value::Array(items) if !items.is_empty() => bracketed('[', items.iter().map(item).collect(), ']', depth),
        _ => value.to_string(),
    }
}

fn bracketed(open: char, lines: Vec<String>, close: char, depth: usize) -> String {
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
