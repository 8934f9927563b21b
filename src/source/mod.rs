//! Reads input files, tells their kind, and compiles those that are source code.
//!
//! The content tells the kind. A file's name counts only between the shading languages, which share too much.

mod compile;
pub(crate) mod config;
mod entry;
pub(crate) mod input;
mod kind;
pub(crate) mod language;
pub(crate) mod module;
pub(crate) mod options;
mod prepared;
pub(crate) mod settings;

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result, bail, ensure};
use crate::float_mode;
use crate::translate::spirv::read::{self, Stream};
use kind::TextKind;
use language::Language;

/// What an AmberScript file starts with.
pub(crate) const SCRIPT_MARK: &str = "#!amber";

/// A shader, in one of the forms that we can tell.
#[derive(Debug, PartialEq)]
pub(crate) enum Source<'a> {
    /// SPIR-V words, in native order.
    Binary(Vec<u32>),
    Assembly(Cow<'a, str>),
    Listing(Cow<'a, str>),
    Code(Language, Cow<'a, str>),
}

impl Source<'_> {
    /// Tint's test files hold several modules in one text.
    fn streams(self) -> Result<Vec<Stream>> {
        match self {
            Source::Binary(words) => Ok(vec![read::from_words(&words)?]),
            Source::Assembly(text) => float_mode::standard(|| read::from_assembly(&text)),
            Source::Listing(_) | Source::Code(..) => bail!("this is not SPIR-V"),
        }
    }
}

/// Empty for a file in the current folder.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

/// Takes out each `.`, and each `..` with the name before it. Links are not looked at.
pub(crate) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => _ = plain.pop(),
            _ => plain.push(component),
        }
    }
    plain
}

/// A path as people would type it: from the current folder, if it lies in that.
fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path).to_owned()
}

/// Decodes UTF-8, or UTF-16 with a byte order mark, into text whose lines end in `\n`.
pub(crate) fn text(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let (text, damaged) = decode_lossily(bytes);
    if damaged {
        refuse_damage(text.lines())?;
    }
    Ok(text)
}

/// For source code, where a stray byte is harmless in a comment and anywhere else the compiler refuses it.
pub(crate) fn lossy_text(bytes: &[u8]) -> Cow<'_, str> {
    decode_lossily(bytes).0
}

/// Also says whether anything had to be replaced by U+FFFD.
fn decode_lossily(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { (text.replace("\r\n", "\n").replace('\r', "\n").into(), damaged) } else { (text, damaged) }
}

fn refuse_damage<'a>(mut lines: impl Iterator<Item = &'a str>) -> Result<()> {
    match lines.position(|line| line.contains(char::REPLACEMENT_CHARACTER)) {
        Some(index) => Err(Error::invalid("the text is not valid UTF-8 or UTF-16")
            .at_line(index as u32 + 1)
            .with_help("save the file as UTF-8")),
        None => Ok(()),
    }
}

/// Tells what kind of shader a file holds. For any other file, the error says what it is and what to do.
///
/// `named` is the language that the file's name suggests.
pub(crate) fn identify(bytes: &[u8], named: Option<Language>) -> Result<Source<'_>> {
    if bytes.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes()) {
        return words(bytes, u32::from_le_bytes).map(Source::Binary);
    }
    if bytes.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes()) {
        return words(bytes, u32::from_be_bytes).map(Source::Binary);
    }
    kind::refuse_foreign_binary(bytes)?;
    // Stray bytes are harmless in comments and strings, and anywhere else the language's own parser refuses them.
    let (text, damaged) = decode_lossily(bytes);
    if text.trim_start().is_empty() {
        bail!("the file is empty");
    }
    Ok(match kind::of_text(&text, named)? {
        TextKind::Assembly => Source::Assembly(text),
        TextKind::Code(language) => Source::Code(language, text),
        TextKind::Listing => {
            // A listing's names may hold any character, so two damaged ones could become the same variable.
            if damaged {
                refuse_damage(text.lines().map(|line| line.split_once(';').map_or(line, |(code, _)| code)))?;
            }
            Source::Listing(text)
        }
    })
}

fn words(bytes: &[u8], word: impl Fn([u8; 4]) -> u32) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "the SPIR-V file is cut off or damaged: its {} bytes are not whole words", bytes.len());
    Ok(words.iter().copied().map(word).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        std::iter::once(0xfeff).chain(text.encode_utf16()).flat_map(bytes).collect()
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        let windows = "x₁\r\ny\r\n";
        let marked = format!("\u{feff}{windows}").into_bytes();
        for bytes in [windows.into(), marked, utf16(windows, u16::to_le_bytes), utf16(windows, u16::to_be_bytes)] {
            assert_eq!(text(&bytes).unwrap(), "x₁\ny\n");
        }
    }

    #[test]
    fn invalid_text_is_an_error_with_its_line() {
        assert_eq!(text(b"a\r\nb\r\n\xe9").unwrap_err().line(), Some(3));
        assert_eq!(text(b"\xff\xfea\0\n\0b").unwrap_err().line(), Some(2));
    }

    #[test]
    fn latin_1_in_a_comment_does_not_stop_a_shader() {
        assert!(matches!(identify(b"; caf\xe9\nOpCapability Shader", None), Ok(Source::Assembly(_))));
        assert!(matches!(identify(b"[shader] ; caf\xe9", None), Ok(Source::Listing(_))));
        assert_eq!(identify(b"[shader]\ncopy_constant caf\xe9 = 0", None).unwrap_err().line(), Some(2));
    }

    #[test]
    fn binaries_of_either_byte_order_give_the_same_words() {
        let words = [spirv::MAGIC_NUMBER, 0x0001_0300];
        for bytes in [words.map(u32::to_le_bytes), words.map(u32::to_be_bytes)] {
            assert_eq!(identify(bytes.as_flattened(), None).unwrap(), Source::Binary(words.to_vec()));
            assert!(identify(&bytes.as_flattened()[..7], None).unwrap_err().message().contains("cut off"));
        }
    }

    #[test]
    fn other_files_are_named() {
        let redirected = utf16("\x03\x02#\x07\0\0\x01\0", u16::to_le_bytes);
        let cases: [(&[u8], &str); 6] = [
            (b" \n", "empty"),
            (b"\x89PNG\r\n\x1a\n", "PNG"),
            (b"\xabKTX 20\xbb", "KTX"),
            (b"DXBC\0\0", "DXIL"),
            (b"\x7fELF\0\0", "not SPIR-V"),
            (&redirected, "PowerShell"),
        ];
        for (bytes, expected) in cases {
            let shown = identify(bytes, None).unwrap_err().to_string();
            assert!(shown.contains(expected), "{shown}");
        }
    }
}
