//! An expected value, which may have wildcards.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, IntoDeserializer};

use super::tally::{Tally, vector};
use super::tolerance::Leeway;
use crate::error::{Error, Result, bail};
use crate::job::data::value::Value;
use crate::listing::{Number, Scalar};

pub(crate) enum Pattern {
    /// `"*"`
    Any,
    /// `"discarded"`, or `null` as in a result.
    Discarded,
    Number(Number),
    List(Vec<Pattern>),
    Struct(Vec<(String, Pattern)>),
}

impl Pattern {
    /// Whether it can stand for one component.
    pub(super) fn is_component(&self) -> bool {
        matches!(self, Pattern::Any | Pattern::Number(_))
    }

    /// Its items. What is no list is a list of one.
    pub(super) fn items(&self) -> &[Pattern] {
        if let Pattern::List(items) = self { items } else { std::slice::from_ref(self) }
    }
}

/// A vector is given whole, since a short one would look as if the rest were zero, as it is in an input.
pub(super) fn require_components(patterns: &[Pattern], count: usize) -> Result<()> {
    match patterns.iter().find(|it| !it.is_component()) {
        Some(Pattern::Discarded) => bail!("only a pixel can be discarded, and not a number"),
        Some(_) => bail!("a list or object is given for a number"),
        None if patterns.len() == count => Ok(()),
        None => {
            let error = Error::invalid(format!("{} numbers are given, but it has {count}", patterns.len()));
            Err(if patterns.len() < count { error.with_help(r#"in a job's file, "*" matches any"#) } else { error })
        }
    }
}

/// Compares a scalar or vector with patterns that have passed [`require_components`].
pub(super) fn compare_vector(
    place: impl fmt::Display,
    patterns: &[Pattern],
    got: impl Iterator<Item = (Scalar, Number)> + Clone,
    leeway: Leeway,
    tally: &mut Tally,
) -> Result<()> {
    let mut agrees = None;
    for (pattern, (scalar, got)) in patterns.iter().zip(got.clone()) {
        if let Pattern::Number(expected) = pattern {
            agrees = Some(leeway.admits(scalar, *expected, got)? && agrees != Some(false));
        }
    }
    match agrees {
        Some(true) => tally.agree(),
        Some(false) => tally.differ(place, vector(patterns.iter()), vector(got.map(|(_, number)| number))),
        None => {}
    }
    Ok(())
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Pattern::Any => f.write_str("*"),
            Pattern::Discarded => f.write_str("discarded"),
            Pattern::Number(number) => number.fmt(f),
            Pattern::List(_) => f.write_str("a list"),
            Pattern::Struct(_) => f.write_str("a struct"),
        }
    }
}

impl From<Value> for Pattern {
    fn from(value: Value) -> Self {
        match value {
            Value::Number(number) => Pattern::Number(number),
            Value::Address(address) => Pattern::Number(address.bits().into()),
            Value::List(items) => Pattern::List(items.into_iter().map(Self::from).collect()),
            Value::Struct(members) => Pattern::Struct(members.into_iter().map(|(key, it)| (key, it.into())).collect()),
        }
    }
}

struct PatternVisitor;

impl<'de> de::Visitor<'de> for PatternVisitor {
    type Value = Pattern;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a number, a boolean, "*", "discarded", or a list or object of those"#)
    }

    fn visit_unit<E>(self) -> Result<Pattern, E> {
        Ok(Pattern::Discarded)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Pattern, E> {
        Ok(Pattern::Number(truth.into()))
    }

    fn visit_i64<E>(self, integer: i64) -> Result<Pattern, E> {
        Ok(Pattern::Number(integer.into()))
    }

    fn visit_u64<E>(self, integer: u64) -> Result<Pattern, E> {
        Ok(Pattern::Number(integer.into()))
    }

    fn visit_f64<E>(self, real: f64) -> Result<Pattern, E> {
        Ok(Pattern::Number(real.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Pattern, E> {
        match text {
            "*" => Ok(Pattern::Any),
            "discarded" => Ok(Pattern::Discarded),
            _ => Value::deserialize(text.into_deserializer())
                .map(Pattern::from)
                .map_err(|_: E| E::invalid_value(de::Unexpected::Str(text), &self)),
        }
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Pattern, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Pattern::List)
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut members: A) -> Result<Pattern, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect::<Result<_, _>>().map(Pattern::Struct)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PatternVisitor)
    }
}
