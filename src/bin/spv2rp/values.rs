//! Reads the values of options.

mod contents;

use std::path::PathBuf;

use spv2rp::pipeline::Pipeline;
use spv2rp::{Number, Value};

pub use contents::{Contents, FilledBuffer, FilledImage, named_buffer, named_image};

fn split_numbers(text: &str) -> Result<Vec<u32>, String> {
    text.split([',', 'x', 'X'])
        .map(|part| part.trim().parse().map_err(|_| format!("`{part}` is not a whole number")))
        .collect()
}

pub fn numbers<const N: usize>(text: &str) -> Result<[u32; N], String> {
    split_numbers(text)?.try_into().map_err(|_| format!("it takes {N} numbers"))
}

/// One to three numbers, filled up with `missing`.
pub fn padded(text: &str, missing: u32) -> Result<[u32; 3], String> {
    let given = split_numbers(text)?;
    let mut numbers = [missing; 3];
    numbers.get_mut(..given.len()).ok_or("it takes at most 3 numbers")?.copy_from_slice(&given);
    Ok(numbers)
}

fn named(text: &str) -> Result<(String, &str), String> {
    text.split_once('=')
        .map(|(name, rest)| (name.trim().to_owned(), rest))
        .ok_or_else(|| "it needs an `=` after the name".into())
}

pub fn named_path(text: &str) -> Result<(String, PathBuf), String> {
    named(text).map(|(name, path)| (name, path.into()))
}

pub fn named_value(text: &str) -> Result<(String, Value), String> {
    let (name, text) = named(text)?;
    Ok((name, value(text)?))
}

/// JSON, or numbers as people type them: `.5`, `nan`, `0xff`, `1,0,0`.
fn value(text: &str) -> Result<Value, String> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).map_err(|cause| cause.to_string());
    }
    let number = |part: &str| {
        let hex = part.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()).map(Value::from);
        let parsed = serde_json::from_str(part).ok().or(hex).or_else(|| part.parse::<f64>().ok().map(Value::from));
        parsed.ok_or_else(|| format!("`{part}` is not a number, a boolean or JSON"))
    };
    let list = || text.split(',').map(|part| number(part.trim())).collect::<Result<Vec<_>, _>>().map(Value::from);
    number(text.trim()).or_else(|_| list())
}

pub fn named_number(text: &str) -> Result<(String, Number), String> {
    match named_value(text)? {
        (name, Value::Number(number)) => Ok((name, number)),
        _ => Err("it takes one number or boolean".into()),
    }
}

/// The value is JSON, a list without its brackets, or a word.
pub fn pipeline_key(text: &str) -> Result<(String, serde_json::Value), String> {
    let (key, text) = named(text)?;
    let json = serde_json::from_str(text).or_else(|_| serde_json::from_str(&format!("[{text}]")));
    let entry = (key, json.unwrap_or_else(|_| text.trim().into()));
    pipeline_of(std::slice::from_ref(&entry)).map(|_| entry)
}

pub fn pipeline_of(keys: &[(String, serde_json::Value)]) -> Result<Pipeline, String> {
    serde_json::from_value(keys.iter().cloned().collect()).map_err(|cause| cause.to_string())
}
