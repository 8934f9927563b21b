//! Writes a listing's text.

use std::fmt::{self, Write};

use rustc_hash::FxHashMap;

use super::*;
use crate::error::printable;
use crate::float_mode;

/// The column that holds an op's name. Longer names are cut, as in Skia.
pub(super) const NAME_COLUMN: usize = 30;

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        float_mode::standard(|| Printer::new(self).listing(f, false))
    }
}

impl Listing {
    /// The text, with the shader's source lines as comments; or its function names, where the module has no lines.
    pub fn annotated(&self) -> String {
        let mut text = String::new();
        let _ = float_mode::standard(|| Printer::new(self).listing(&mut text, true));
        text
    }
}

pub(crate) struct Printer<'a> {
    listing: &'a Listing,
    /// The index of each label's instruction.
    labels: FxHashMap<u32, usize>,
}

impl<'a> Printer<'a> {
    pub fn new(listing: &'a Listing) -> Self {
        Self { listing, labels: listing.labels() }
    }

    fn listing(&self, out: &mut impl Write, annotate: bool) -> fmt::Result {
        let listing = self.listing;
        writeln!(out, "{} instructions\n", listing.instruction_count())?;
        if listing.dialect == Dialect::Declared {
            self.declarations(out)?;
        }
        let immutables = listing.immutables.iter().map(|(slot, bits)| format!("i{slot} = {}", immediate(*bits, true)));
        section(out, "immutable slots", immutables)?;
        let mut last_comment = None;
        for (at, instruction) in listing.instructions.iter().enumerate() {
            let comment = instruction.place.as_ref().filter(|_| annotate).and_then(|place| place.comment());
            if let Some(text) = comment.as_ref().filter(|_| comment != last_comment) {
                writeln!(out, "; {text}")?;
                last_comment = comment;
            }
            writeln!(out, "{}", self.line(at))?;
        }
        Ok(())
    }

    fn declarations(&self, out: &mut impl Write) -> fmt::Result {
        let listing = self.listing;
        let mut shader = vec![
            format!("format = {FORMAT_VERSION}"),
            format!("stage = {}", listing.stage.name()),
            format!("entry = {}", quoted(&listing.entry)),
        ];
        if let Stage::Compute { workgroup: [x, y, z] } = listing.stage {
            shader.push(format!("workgroup = {x}, {y}, {z}"));
        }
        section(out, "shader", shader.into_iter().chain(listing.modes.lines()))?;
        section(out, "specialization constants", listing.constants.iter().map(constant_line))?;
        let port = |port: &Port| format!("{}{} = {}", port.key, port.interpolation, listing.slots_text(port.slots));
        section(out, "inputs", listing.inputs.iter().map(port))?;
        section(out, "outputs", listing.outputs.iter().map(port))?;
        section(out, "resources", listing.resources.iter().map(resource_lines))?;
        section(
            out,
            "variables",
            listing.variables.iter().map(|variable| format!("{}: {}", variable.name, variable.shape)),
        )
    }

    /// The instruction at this index.
    pub fn line(&self, at: usize) -> String {
        let instruction = &self.listing.instructions[at];
        let mut line = instruction.row.spell(instruction.ty, instruction.width);
        let mut template = instruction.row.text;
        if !template.is_empty() {
            line = format!("{line:NAME_COLUMN$.NAME_COLUMN$} ");
        }
        while let Some((literal, hole, rest)) = next_hole(template) {
            line.push_str(literal);
            line.push_str(&match hole {
                Hole::Operand(index) => self.operand(at, instruction.row.operands[index], &instruction.args[index]),
                Hole::Matrix(index) => {
                    let [columns, rows] = matrix_sizes(instruction)[index];
                    format!("mat{columns}x{rows}({})", self.operand(at, Operand::Number, &instruction.args[index]))
                }
                Hole::Options => instruction.options.iter().fold(String::new(), |text, (key, arg)| {
                    text + ", " + name_in(&Key::NAMES, *key) + ": " + &self.operand(at, Operand::Number, arg)
                }),
            });
            template = rest;
        }
        line + template
    }

    fn operand(&self, at: usize, operand: Operand, arg: &Arg) -> String {
        let listing = self.listing;
        let instruction = &listing.instructions[at];
        match arg {
            Arg::Slots(slots) if slots.space == Space::Immutable => {
                let values = listing.immutables.range(slots.start..slots.end()).map(|(_, bits)| immediate(*bits, true));
                format!("{} [{}]", listing.slots_text(*slots), values.collect::<Vec<_>>().join(", "))
            }
            Arg::Slots(slots) => listing.slots_text(*slots),
            Arg::Immediate(bits) => {
                let is_integer = matches!(instruction.op(), Op::Math(_)) && instruction.ty != Type::Float;
                let hex_alone = is_integer && instruction.width == 1 || instruction.op() == Op::Mask(MaskOp::Case);
                immediate(*bits, !hex_alone)
            }
            Arg::Number(number) => number.to_string(),
            Arg::Label(label) if instruction.op() == Op::Label => immediate(*label, false),
            Arg::Label(label) => {
                let target = self.labels.get(label).copied().unwrap_or(at);
                format!("{:+} (label {label} at #{})", target as isize - at as isize, target + 1)
            }
            Arg::Components(offsets) if operand == Operand::Swizzle => {
                offsets.iter().map(|&offset| ['x', 'y', 'z', 'w'][offset as usize & 3]).collect()
            }
            Arg::Components(offsets) => offsets.iter().map(u32::to_string).collect::<Vec<_>>().join(" "),
            Arg::Resource(index) => listing.resources[*index as usize].name.clone(),
            Arg::Combine(combine) => name_in(&Combine::NAMES, *combine).to_owned(),
            Arg::Text(text) if instruction.op() == Op::Printf => quoted(text),
            Arg::Text(text) => printable(text).into_owned(),
        }
    }
}

/// A `{...}` of a row's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hole {
    Operand(usize),
    Matrix(usize),
    Options,
}

/// Splits a row's text around its first hole.
pub(super) fn next_hole(template: &str) -> Option<(&str, Hole, &str)> {
    template.match_indices('{').find_map(|(at, _)| {
        let (inside, rest) = template[at + 1..].split_once('}')?;
        let hole = match inside.strip_prefix('m') {
            _ if inside == "*" => Hole::Options,
            Some(index) => Hole::Matrix(index.parse().ok()?),
            None => Hole::Operand(inside.parse().ok()?),
        };
        Some((&template[..at], hole, rest))
    })
}

impl Row {
    /// An operand that the text leaves out is the same as the first.
    pub(super) fn shows(&self, operand: usize) -> bool {
        let mut holes = std::iter::successors(next_hole(self.text), |(_, _, rest)| next_hole(rest));
        holes.any(|(_, hole, _)| hole == Hole::Operand(operand) || hole == Hole::Matrix(operand))
    }
}

/// The columns and rows of a matrix product's result and two factors.
pub(crate) fn matrix_sizes(instruction: &Instruction) -> [[u32; 2]; 3] {
    let inner = instruction.width;
    let outer = |index: usize| match instruction.args[index] {
        Arg::Slots(slots) => slots.len / instruction.ty.slots() / inner,
        _ => 0,
    };
    [[outer(2), outer(1)], [inner, outer(1)], [outer(2), inner]]
}

fn section(out: &mut impl Write, title: &str, lines: impl IntoIterator<Item = String>) -> fmt::Result {
    let mut lines = lines.into_iter().peekable();
    if lines.peek().is_none() {
        return Ok(());
    }
    writeln!(out, "[{title}]")?;
    lines.try_for_each(|line| writeln!(out, "{line}"))?;
    writeln!(out)
}

fn constant_line(constant: &SpecConstant) -> String {
    let SpecConstant { id, name, scalar, bits } = constant;
    format!("{id} = {name}: {} 0x{bits:X} ({})", scalar.name(), scalar.decode(*bits))
}

/// `uniform 0:1 params[2]`, and below it the members of a block.
fn resource_lines(resource: &Resource) -> String {
    let mut text = resource.kind_name().to_owned();
    if let Some(binding) = resource.binding {
        text += &format!(" {binding}");
    }
    if !resource.name.is_empty() {
        text += &format!(" {}", resource.name);
    }
    match resource.count {
        Count::Single => {}
        Count::Array(count) => text += &format!("[{count}]"),
        Count::Unbounded => text += "[]",
    }
    match &resource.kind {
        ResourceKind::Buffer(_, shape) if !resource.initial.is_empty() => {
            let slots: Vec<String> = resource.initial.iter().map(|&bits| immediate(bits, true)).collect();
            text += &format!(": {shape:#} = {}", slots.join(", "));
        }
        ResourceKind::Buffer(_, shape) => match shape.form() {
            Form::Struct(members) => text.extend(members.iter().map(|member| format!("\n    {member:#}"))),
            _ => text += &format!(": {shape:#}"),
        },
        ResourceKind::Image { ty, .. } => text += &format!(": {}", image_type_text(ty)),
        ResourceKind::Sampler => {}
    }
    text
}

/// A JSON string in ASCII, so that no name can break a line or steer a terminal.
fn quoted(text: &str) -> String {
    let escaped = serde_json::Value::from(text).to_string();
    let ascii = |unit: u16| match unit {
        0x20..0x7F => char::from(unit as u8).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    escaped.encode_utf16().map(ascii).collect()
}

/// `0`, or eight hex digits and, if asked and finite, their reading as a float.
fn immediate(bits: u32, with_reading: bool) -> String {
    let number = f32::from_bits(bits);
    if bits == 0 {
        return "0".into();
    }
    if !with_reading || !number.is_finite() {
        return format!("0x{bits:08X}");
    }
    // Skia tries seven digits, and takes nine if those don't read back the same.
    let short = printf::shortest(number.into(), 7);
    let reading = if short.parse() == Ok(number) { short } else { printf::shortest(number.into(), 9) };
    format!("0x{bits:08X} ({reading}{})", if reading.contains(['.', 'e']) { "" } else { ".0" })
}
