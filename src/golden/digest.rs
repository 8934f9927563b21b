//! SHA-256 digests of the parts of a result, which make every bit count in a golden file that is a picture.
//!
//! `docs/golden-testing.md` gives the encoding. It must never change, since people's golden files hold the digests.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use sha2::{Digest, Sha256};

use crate::error::{Result, printable};
use crate::job::builder::Job;
use crate::job::extent::Invocation;
use crate::job::output::Output;
use crate::job::output::written::LEVEL_MARK;
use crate::listing::{Count, Number};
use crate::resource::Picture;

/// The part that is the picture itself. It shows whether somebody has edited the file.
const PIXELS: &str = "pixels";

/// A digest in hex for each part, by the part's name. `Display` gives a line for each.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Digests(BTreeMap<String, String>);

impl Digests {
    pub fn parse(text: &str) -> Self {
        let lines = text.lines().filter_map(|line| line.split_once("  "));
        Self(lines.map(|(digest, part)| (part.to_owned(), digest.to_owned())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether these were made for that picture.
    pub fn belong_to(&self, picture: &Picture) -> bool {
        self.0.get(PIXELS) == Some(&of_bytes(picture.rgba()))
    }

    /// A line for each part, other than the pixels, that isn't as it was.
    pub fn changes_since(&self, golden: &Self) -> String {
        let parts: BTreeSet<&String> = self.0.keys().chain(golden.0.keys()).filter(|part| *part != PIXELS).collect();
        let mut text = String::new();
        for part in parts {
            let change = match (golden.0.get(part), self.0.get(part)) {
                (old, new) if old == new => continue,
                (None, _) => "new",
                (_, None) => "gone",
                _ => "changed",
            };
            text += &format!("{change}: {}\n", printable(part));
        }
        text
    }
}

impl fmt::Display for Digests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(part, digest)| writeln!(f, "{digest}  {part}"))
    }
}

/// Digests a result that may come a band of rows at a time.
#[derive(Default)]
pub(super) struct Digester(BTreeMap<String, Sha256>);

impl Digester {
    pub fn add(&mut self, job: &Job, output: &Output) -> Result<()> {
        for key in output.keys() {
            self.add_output(output, key)?;
        }
        self.add_bindings(output);
        let levels = output.written().iter().map(|it| &it.resource.name).filter(|name| name.contains(LEVEL_MARK));
        for name in job.own_names().chain(levels) {
            self.part(format!("binding {name}")).update(output.bytes(name)?);
        }
        for message in output.messages() {
            let Invocation::Pixel([x, y]) = message.invocation else {
                self.part("other messages".into()).update(format!("{}: {}\n", message.invocation, message.text));
                continue;
            };
            let hasher = self.part("messages".into());
            for number in [x.into(), y.into(), message.text.len() as u64] {
                hasher.update(number.to_le_bytes());
            }
            hasher.update(&message.text);
        }
        Ok(())
    }

    pub fn finish(mut self, picture: &Picture) -> Digests {
        self.part(PIXELS.into()).update(picture.rgba());
        Digests(self.0.into_iter().map(|(part, hasher)| (part, hex(&hasher.finalize()))).collect())
    }

    fn part(&mut self, name: String) -> &mut Sha256 {
        self.0.entry(name).or_default()
    }

    fn add_output(&mut self, output: &Output, key: &str) -> Result<()> {
        let hasher = self.part(format!("output {key}"));
        let mut encoded = Vec::new();
        for components in output.values(key)? {
            // A discarded pixel has no components, and any other has from one to four.
            let components = components.unwrap_or_default();
            encoded.clear();
            encoded.push(components.len() as u8);
            for number in components {
                encode(number, &mut encoded);
            }
            hasher.update(&encoded);
        }
        Ok(())
    }

    /// By set and binding: the names that [`Output::resources`] gives come from debug information.
    fn add_bindings(&mut self, output: &Output) {
        let mut keys = BTreeSet::new();
        for resource in output.written().iter().map(|written| &written.resource) {
            let Some(binding) = resource.binding else { continue };
            if resource.count == Count::Single {
                keys.insert(binding.to_string());
            } else {
                let elements = (0u32..).map(|element| format!("{binding}[{element}]"));
                keys.extend(elements.take_while(|key| output.bytes(key).is_ok()));
            }
        }
        for key in keys {
            if let Ok(bytes) = output.bytes(&key) {
                self.part(format!("binding {key}")).update(bytes);
            }
        }
    }
}

fn encode(number: Number, out: &mut Vec<u8>) {
    let mut append = |kind: u8, bytes: &[u8]| {
        out.push(kind);
        out.extend_from_slice(bytes);
    };
    match number {
        Number::Bool(truth) => append(b'b', &[truth.into()]),
        Number::Int(integer) => append(b'i', &integer.to_le_bytes()),
        Number::Float(float) => append(b'f', &float.to_le_bytes()),
        Number::Double(double) => append(b'd', &double.to_le_bytes()),
    }
}

pub(super) fn of_bytes(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
