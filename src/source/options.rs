//! How source code is compiled: defines, include paths, the compiler and the stage.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::{self, Deserialize, Deserializer};

use super::language::{Compiler, Language, ShaderStage};
use crate::error::{Result, ensure};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Options {
    pub defines: BTreeMap<String, String>,
    /// In the order that they are searched.
    pub include_paths: Vec<PathBuf>,
    pub compiler: Option<Compiler>,
    pub stage: Option<ShaderStage>,
    /// The texts that `#include` finds at these paths, in place of any file there. The paths have no dots to take out.
    pub virtual_files: Arc<BTreeMap<PathBuf, Arc<str>>>,
}

impl Options {
    /// Fills in what these leave open. `defaults` are for a whole folder, so they may be meant for other languages.
    pub fn over(mut self, defaults: &Self, language: Language) -> Self {
        for (name, value) in &defaults.defines {
            self.defines.entry(name.clone()).or_insert_with(|| value.clone());
        }
        for folder in &defaults.include_paths {
            if !self.include_paths.contains(folder) {
                self.include_paths.push(folder.clone());
            }
        }
        self.compiler = self.compiler.or(defaults.compiler.filter(|compiler| compiler.reads(language)));
        self
    }

    /// A compiler pastes each into a line of its own, where anything else would become code.
    pub fn check_defines(&self) -> Result<()> {
        for (name, value) in &self.defines {
            let (word, parameters) = name.split_at(name.find('(').unwrap_or(name.len()));
            let is_word_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
            let is_word = word.starts_with(|c: char| !c.is_ascii_digit()) && word.chars().all(is_word_char);
            let are_parameters = parameters.chars().all(|c| is_word_char(c) || "(, )".contains(c));
            ensure!(is_word && are_parameters, "`{name}` cannot be defined, since it is not the name of a macro");
            let is_one_line = !value.contains(['\n', '\r', '\0']) && !value.ends_with('\\');
            ensure!(is_one_line, "the define `{name}` must be one line");
        }
        Ok(())
    }
}

/// The text of a macro, which a file may also give as a number or a boolean.
pub(crate) struct MacroText(pub String);

impl<'de> Deserialize<'de> for MacroText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl de::Visitor<'_> for Visitor {
            type Value = String;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string, a number or a boolean")
            }

            fn visit_str<E>(self, text: &str) -> Result<String, E> {
                Ok(text.to_owned())
            }

            /// `#if true` is false to a preprocessor.
            fn visit_bool<E>(self, truth: bool) -> Result<String, E> {
                Ok(u8::from(truth).to_string())
            }

            fn visit_i64<E>(self, integer: i64) -> Result<String, E> {
                Ok(integer.to_string())
            }

            fn visit_u64<E>(self, integer: u64) -> Result<String, E> {
                Ok(integer.to_string())
            }

            /// With its point, so that `2.0` stays a float.
            fn visit_f64<E>(self, real: f64) -> Result<String, E> {
                Ok(format!("{real:?}"))
            }
        }

        deserializer.deserialize_any(Visitor).map(MacroText)
    }
}
