//! A buffer as a golden result shows it: a line for each vector, under its whole path, with no bit left out.

use serde_json::{Map, Value, json};

use super::Output;
use super::view::{Vector, View};
use super::written::{self, Hex};
use crate::error::{Error, Result};
use crate::limits;
use crate::listing::{Count, Number, Scalar};

/// The key of the object that has a key for each path.
pub(crate) const MEMBERS: &str = "members";
const WORD_BYTES: usize = 4;

impl Output {
    /// The `bindings` of a typed golden result.
    pub(crate) fn members_by_binding(&self) -> Result<Value> {
        let mut room = limits::TYPED_GOLDEN_LINES;
        let mut bindings = Map::new();
        for (key, written) in written::by_binding(&self.written) {
            let mut elements = Vec::new();
            for (index, contents) in written.in_order() {
                let Some(contents) = contents else {
                    elements.push(Value::Null);
                    continue;
                };
                let bytes = contents.bytes();
                if contents.layout.is_some() {
                    elements.push(json!({"hex": Hex(bytes).to_string()}));
                    continue;
                }
                let mut lister = Lister { members: Map::new(), unshown: bytes.to_vec(), room: &mut room };
                for (block, shape) in written::blocks_of(&self.written, &written.resource, contents, index) {
                    let mut path = block.name.clone();
                    if block.count != Count::Single {
                        path += &format!("[{index}]");
                    }
                    let view = View { shape, bytes, offset: 0 };
                    view.visit_vectors(&mut path, &mut |path, vector| lister.add(path, vector))?;
                }
                elements.push(lister.finish()?);
            }
            let is_single = written.resource.count == Count::Single && elements.len() == 1;
            bindings.insert(key, if is_single { elements.remove(0) } else { elements.into() });
        }
        Ok(bindings.into())
    }
}

/// Lists one buffer.
struct Lister<'a> {
    members: Map<String, Value>,
    /// The buffer, with zeros where a member has shown the bytes.
    unshown: Vec<u8>,
    /// For the lines of the whole result.
    room: &'a mut usize,
}

impl Lister<'_> {
    fn add(&mut self, path: &str, vector: Vector) -> Result<()> {
        take_line(self.room)?;
        // The bytes of a second member with this path stay among the others.
        if self.members.contains_key(path) {
            return Ok(());
        }
        let mut components = Vec::new();
        for (bytes, bits) in vector.components() {
            components.push(exactly(vector.scalar(), bits));
            self.unshown[bytes].fill(0);
        }
        let value = if components.len() == 1 { components.remove(0) } else { components.into() };
        self.members.insert(path.to_owned(), value);
        Ok(())
    }

    fn finish(self) -> Result<Value> {
        let mut others = Map::new();
        for (offset, word) in (0..).step_by(WORD_BYTES).zip(self.unshown.chunks(WORD_BYTES)) {
            if word.iter().any(|&byte| byte != 0) {
                take_line(self.room)?;
                others.insert(format!("at byte {offset}"), Hex(word).to_string().into());
            }
        }
        let mut buffer = json!({"size": self.unshown.len()});
        buffer[MEMBERS] = self.members.into();
        if !others.is_empty() {
            buffer["other_bytes"] = others.into();
        }
        Ok(buffer)
    }
}

fn take_line(room: &mut usize) -> Result<()> {
    let too_long = || {
        Error::limit(format!("the typed result is past the limit of {} lines", limits::TYPED_GOLDEN_LINES))
            .with_help("a result that is not typed has no such limit")
    };
    *room = room.checked_sub(1).ok_or_else(too_long)?;
    Ok(())
}

/// No two patterns of bits give the same text.
fn exactly(scalar: Scalar, bits: u64) -> Value {
    let digits = 2 * scalar.bytes() as usize;
    match scalar.decode(bits) {
        number if number.as_f64().is_nan() => format!("NaN {bits:0digits$x}").into(),
        Number::Bool(_) if bits > 1 => format!("true {bits:0digits$x}").into(),
        // By way of text it keeps its shortest digits, which a conversion to a double would not.
        Number::Float(float) if float.is_finite() => format!("{float:e}").parse::<f64>().ok().into(),
        number => json!(number),
    }
}
