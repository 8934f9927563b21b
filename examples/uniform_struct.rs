//! Prints Rust structs with the layout of a shader's uniform blocks: `cargo run --example uniform_struct [SHADER]`.

use spv2rp::reflect::{BufferKind, Member, ResourceKind, Scalar, Type};
use spv2rp::{Listing, Module, Settings};

fn main() -> spv2rp::Result<()> {
    let path = std::env::args_os().nth(1).unwrap_or("spirv-fixtures/fragment/matrices.spvasm".into());
    print!("{}", structs(&Module::load(path)?.translate(&Settings::default())?));
    Ok(())
}

/// A struct for each uniform block, after those that it needs.
pub fn structs(listing: &Listing) -> String {
    let mut writer = Writer::default();
    for resource in listing.interface().resources() {
        if let ResourceKind::Buffer { kind: BufferKind::Uniform, ty, .. } = resource.kind() {
            // As in std140, a block is a whole number of 16 bytes.
            writer.declare(&format!("Block{}", resource.index()), ty, ty.size().next_multiple_of(16));
        }
    }
    writer.declarations.join("\n")
}

#[derive(Default)]
struct Writer {
    declarations: Vec<String>,
}

impl Writer {
    /// Declares a struct of `size` bytes, with the members of `ty` or else with `ty` as its only field.
    fn declare(&mut self, name: &str, ty: Type, size: u32) {
        let mut members: Vec<(&str, u32, Type)> = match ty {
            Type::Struct(ty) => ty.members().map(|Member { name, offset, ty, .. }| (name, offset, ty)).collect(),
            _ => vec![("value", 0, ty)],
        };
        members.sort_by_key(|&(_, offset, _)| offset);

        let mut fields = String::new();
        let mut end = 0;
        for (index, &(member, offset, ty)) in members.iter().enumerate() {
            let next = members.get(index + 1).map_or(size, |&(_, next, _)| next);
            let (rust_type, bytes) = self.rust_type(&format!("{name}Part{index}"), ty, next.saturating_sub(offset));
            fields += &padding(end, offset);
            fields += &format!("    pub {}: {rust_type},\n", identifier(member));
            end = offset + bytes;
        }
        fields += &padding(end, size);
        // Packed, so that Rust adds no padding of its own.
        self.declarations
            .push(format!("#[repr(C, packed)]\n#[derive(Clone, Copy)]\npub struct {name} {{\n{fields}}}\n"));
    }

    /// Gives a type of at most `room` bytes, and its size. `name` is for a struct, if it needs one.
    fn rust_type(&mut self, name: &str, ty: Type, room: u32) -> (String, u32) {
        let size = padded_size(ty);
        let text = match ty {
            // Another member lies in its last padding.
            _ if size > room => return (format!("[u8; {room}]"), room),
            Type::Scalar(scalar) => scalar_name(scalar),
            Type::Vector { scalar, len, .. } => format!("[{}; {len}]", scalar_name(scalar)),
            Type::Matrix { scalar, stride, .. } if stride > 0 && stride.is_multiple_of(scalar.size()) => {
                format!("[[{}; {}]; {}]", scalar_name(scalar), stride / scalar.size(), size / stride)
            }
            Type::Array(array) => {
                let element = self.exactly(name, array.element(), array.stride());
                format!("[{element}; {}]", array.length().unwrap_or(0))
            }
            Type::Struct(_) => self.exactly(name, ty, size),
            _ => format!("[u8; {size}]"),
        };
        (text, size)
    }

    /// A type of exactly `size` bytes that starts with `ty`.
    fn exactly(&mut self, name: &str, ty: Type, size: u32) -> String {
        if matches!(ty, Type::Struct(_)) || padded_size(ty) != size {
            self.declare(name, ty, size);
            return name.to_owned();
        }
        self.rust_type(name, ty, size).0
    }
}

/// With the padding after the last element, column or row, which a Rust array has too.
fn padded_size(ty: Type) -> u32 {
    match ty {
        Type::Matrix { rows, stride, row_major: true, .. } => rows.saturating_mul(stride),
        Type::Matrix { columns, stride, .. } => columns.saturating_mul(stride),
        Type::Array(array) => array.length().unwrap_or(0).saturating_mul(array.stride()),
        _ => ty.size(),
    }
}

fn padding(from: u32, to: u32) -> String {
    if from < to { format!("    pub _padding{from}: [u8; {}],\n", to - from) } else { String::new() }
}

fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "u32".into(),
        // Rust has no stable `f16`, so the field holds its bits.
        Scalar::F16 => "u16".into(),
        _ => format!("{scalar:?}").to_lowercase(),
    }
}

/// A shader may use any of these as a name.
const KEYWORDS: &str = "_ abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

fn identifier(name: &str) -> String {
    let spell =
        |c: char| if c.is_ascii_alphanumeric() || c == '_' { c.to_string() } else { format!("_{:x}", c as u32) };
    let name: String = name.chars().map(spell).collect();
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { name + "_" } else { name }
}
