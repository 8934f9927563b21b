//! JSON as people type it: with comments, trailing commas, `2.0` for a count, and a key given twice.

use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, IntoDeserializer, Unexpected};

use crate::error::{Error, Result, ensure};
use crate::job::data::value::Value;

/// Errors call the text `what`.
pub(in crate::job) fn parse<T: DeserializeOwned>(text: &str, what: &str) -> Result<T> {
    let mut reader = serde_json_lenient::Deserializer::from_str(text);
    let parsed = serde_path_to_error::deserialize(&mut reader)
        .map_err(|it| json_error(it.inner(), &it.path().to_string(), text, what))?;
    reader.end().map_err(|error| json_error(&error, "", text, what))?;
    Ok(parsed)
}

fn json_error(cause: &serde_json_lenient::Error, path: &str, json: &str, what: &str) -> Error {
    let text = cause.to_string();
    let message = text.rsplit_once(" at line ").map_or(&*text, |(message, _)| message);
    let error = match cause.is_data() {
        true => Error::of_serde(message),
        false => Error::invalid(format!("the {what} is not valid JSON: {message}")),
    };
    // serde counts columns in bytes.
    let line = json.lines().nth(cause.line().saturating_sub(1)).unwrap_or("");
    let column = line.char_indices().take_while(|(at, _)| *at < cause.column()).count();
    let from_fault: String = line.chars().skip(column.saturating_sub(1)).take("Infinity".len()).collect();
    let error = match message {
        "invalid escape" => error.with_help("in a path, write `/` or `\\\\` for each backslash"),
        // Python writes these bare.
        _ if cause.is_syntax() && (from_fault.starts_with("NaN") || from_fault == "Infinity") => {
            error.with_help(r#"write "NaN", "Infinity" and "-Infinity" in quotes"#)
        }
        _ => error,
    };
    let error = error.at_line(cause.line().max(1) as u32).at_column(column.max(1) as u32);
    if path.len() > 1 { error.within(path) } else { error }
}

/// For an optional key whose `null` is not to be taken as its absence.
pub(super) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// An object, or anything else. An untagged enum would hide which key is wrong.
pub(super) enum ObjectOr<M, A> {
    Object(M),
    Other(A),
}

impl<'de, M: Deserialize<'de>, A: Deserialize<'de>> Deserialize<'de> for ObjectOr<M, A> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<M, A>(PhantomData<(M, A)>);

        macro_rules! scalars {
            ($($visit:ident $ty:ty),*) => {$(
                fn $visit<E: de::Error>(self, scalar: $ty) -> Result<Self::Value, E> {
                    A::deserialize(scalar.into_deserializer()).map(ObjectOr::Other)
                }
            )*};
        }

        impl<'de, M: Deserialize<'de>, A: Deserialize<'de>> de::Visitor<'de> for Visitor<M, A> {
            type Value = ObjectOr<M, A>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value")
            }

            scalars!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_f64 f64, visit_str &str);

            fn visit_seq<S: de::SeqAccess<'de>>(self, items: S) -> Result<Self::Value, S::Error> {
                A::deserialize(SeqAccessDeserializer::new(items)).map(ObjectOr::Other)
            }

            fn visit_map<S: de::MapAccess<'de>>(self, map: S) -> Result<Self::Value, S::Error> {
                M::deserialize(MapAccessDeserializer::new(map)).map(ObjectOr::Object)
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData))
    }
}

/// A count, which may be written `2`, `2.0` or `2e0`.
#[derive(Clone, Copy)]
pub(super) struct Whole<T>(T);

impl<T> Whole<T> {
    pub fn get(self) -> T {
        self.0
    }
}

impl<'de, T: TryFrom<u64>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<T: TryFrom<u64>> de::Visitor<'_> for Visitor<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "a whole number from 0 to {}", u64::MAX >> (64 - 8 * size_of::<T>()))
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
                T::try_from(number).map_err(|_| E::invalid_value(Unexpected::Unsigned(number), &self))
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
                let is_whole = number.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&number);
                let whole = T::try_from(number as u64).ok().filter(|_| is_whole);
                whole.ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
            }
        }

        deserializer.deserialize_any(Visitor(PhantomData)).map(Whole)
    }
}

/// An object with any keys. Of those that are repeated, the last value is kept.
pub(super) struct Object<T> {
    pub entries: IndexMap<String, T>,
    pub repeated: Vec<String>,
}

impl<T> Default for Object<T> {
    fn default() -> Self {
        Self { entries: IndexMap::new(), repeated: Vec::new() }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Object<T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<String, T>()? {
            if self.entries.contains_key(&key) {
                self.repeated.push(key.clone());
            }
            self.entries.insert(key, value);
        }
        Ok(self)
    }
}

/// The paths, such as `[1].range`, of the first few members that a struct in the value has more than once.
pub(super) fn repeated_members(value: &Value) -> Vec<String> {
    const MOST_PATHS: usize = 8;
    let mut paths = Vec::new();
    match value {
        Value::Number(_) | Value::Address(_) => {}
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                paths.extend(repeated_members(item).iter().map(|path| format!("[{index}]{path}")));
                paths.truncate(MOST_PATHS);
            }
        }
        Value::Struct(members) => {
            let mut seen = FxHashSet::default();
            for (name, member) in members {
                if !seen.insert(name) {
                    paths.push(format!(".{name}"));
                }
                paths.extend(repeated_members(member).iter().map(|path| format!(".{name}{path}")));
                paths.truncate(MOST_PATHS);
            }
        }
    }
    paths
}

/// The bytes of a string of hex digits, decoded while it is read so that a long one is never copied.
pub(super) struct Hex(pub Result<Vec<u8>>);

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = Hex;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string of hex digits")
            }

            fn visit_str<E>(self, text: &str) -> Result<Hex, E> {
                Ok(Hex(decode_hex(text)))
            }
        }

        deserializer.deserialize_str(Visitor)
    }
}

fn decode_hex(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut high = None;
    for (at, character) in text.chars().enumerate().filter(|(_, it)| !it.is_whitespace()) {
        let not_a_digit = || Error::invalid(format!("{character:?} at character {} is not a hex digit", at + 1));
        let digit = character.to_digit(16).ok_or_else(not_a_digit)? as u8;
        match high.take() {
            Some(high) => bytes.push(high << 4 | digit),
            None => high = Some(digit),
        }
    }
    ensure!(high.is_none(), "there are {} hex digits, but each byte takes two", 2 * bytes.len() + 1);
    Ok(bytes)
}
