//! Reads the types of variables, buffers and images.

use rustc_hash::FxHashSet;

use super::cursor::{Cursor, Misread, Parsed, shown, split_while};
use super::path::too_deep;
use crate::limits;
use crate::listing::shape::LONGEST_VECTOR;
use crate::listing::{DIM_NAMES, DataShape, Form, Member, Numbers, Scalar, TEXEL_NAMES};
use crate::resource::{Format, ImageType};

/// Where a type stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Slots,
    /// Here it gives its offsets and strides.
    Buffer,
}

pub(super) fn shape(cursor: &mut Cursor, home: Home, depth: u32) -> Parsed<DataShape> {
    let at = cursor.at();
    if depth > limits::TYPE_NESTING {
        return Err(Misread::new(at, too_deep()));
    }
    let form = if cursor.eat("{") {
        let mut members = Vec::new();
        while !cursor.eat("}") {
            cursor.expect(if members.is_empty() { "" } else { "," })?;
            members.push((cursor.at(), member(cursor, home, depth + 1)?));
        }
        return structure(members, at);
    } else if cursor.eat("array") {
        array(cursor, home, depth)?
    } else {
        Form::Numbers(numbers(cursor, home)?)
    };
    DataShape::new(form).map_err(|error| Misread::new(at, error))
}

/// `tint: float4 at 16`
pub(super) fn member(cursor: &mut Cursor, home: Home, depth: u32) -> Parsed<Member> {
    let name = cursor.word().to_owned();
    if name.is_empty() {
        return Err(cursor.expected("the name of a member"));
    }
    cursor.expect(":")?;
    let shape = shape(cursor, home, depth)?;
    Ok(Member { name, shape, offset: bytes_after("at", cursor, home)? })
}

/// Each member comes with its position.
pub(super) fn structure(members: Vec<(usize, Member)>, at: usize) -> Parsed<DataShape> {
    let mut names = FxHashSet::default();
    if let Some((at, member)) = members.iter().find(|(_, member)| !names.insert(&member.name)) {
        return Err(Misread::invalid(*at, format!("two members are called {}", shown(&member.name))));
    }
    let members = members.into_iter().map(|(_, member)| member).collect();
    DataShape::new(Form::Struct(members)).map_err(|error| Misread::new(at, error))
}

fn bytes_after(literal: &str, cursor: &mut Cursor, home: Home) -> Parsed<u32> {
    if home == Home::Slots {
        return Ok(0);
    }
    cursor.expect(literal).map_err(|misread| misread.with_help("a type in a buffer gives its offsets and strides"))?;
    cursor.number()
}

/// `<float2, 4, stride 16>`
fn array(cursor: &mut Cursor, home: Home, depth: u32) -> Parsed<Form> {
    cursor.expect("<")?;
    let element = shape(cursor, home, depth + 1)?;
    let (mut ahead, mut length) = (*cursor, None);
    if ahead.eat(",") && !ahead.sees("stride") {
        let at = ahead.at();
        (length, *cursor) = (Some(ahead.number()?), ahead);
        if length == Some(0) {
            return Err(Misread::invalid(at, "an array has at least one element"));
        }
    }
    let stride = bytes_after(", stride", cursor, home)?;
    cursor.expect(">")?;
    Ok(Form::Array { element, length, stride })
}

/// `int`, `float3`, `float2x3<stride 16, row_major>`
fn numbers(cursor: &mut Cursor, home: Home) -> Parsed<Numbers> {
    let start = *cursor;
    let (name, size) = split_while(cursor.word(), |c| !c.is_ascii_digit());
    let Some(&(scalar, _)) = Scalar::NAMES.iter().find(|(_, known)| *known == name) else {
        return Err(start.expected("a type").suggesting(name, Scalar::NAMES.map(|(_, name)| name)));
    };
    let sizes: Vec<_> = size.split('x').map(|count| count.parse().ok()).collect();
    match sizes[..] {
        _ if size.is_empty() => Ok(Numbers::vector(scalar, 1)),
        [Some(rows @ 1..=LONGEST_VECTOR)] => Ok(Numbers::vector(scalar, rows)),
        [Some(columns @ 2..=4), Some(rows @ 2..=4)] => {
            let (stride, mut row_major) = (bytes_after("<stride", cursor, home)?, false);
            if home == Home::Buffer {
                row_major = cursor.eat(",");
                cursor.expect(if row_major { "row_major>" } else { ">" })?;
            }
            Ok(Numbers { scalar, rows, columns, stride, row_major })
        }
        _ => Err(start.expected(&format!("a vector of up to {LONGEST_VECTOR} or a matrix from 2x2 to 4x4"))),
    }
}

/// `2d array float`, `3d uint r32_uint`
pub(super) fn image(cursor: &mut Cursor, storage: bool) -> Parsed<ImageType> {
    let dim = cursor.named("the dimensions of an image", &DIM_NAMES)?;
    let (arrayed, multisampled) = (cursor.eat("array"), cursor.eat("multisampled"));
    let texel = cursor.named("the type of a texel", &TEXEL_NAMES)?;
    let start = *cursor;
    let format = match cursor.word() {
        "" => None,
        name => Some(Format::from_name(name).ok_or_else(|| start.expected("the format of an image"))?),
    };
    Ok(ImageType { dim, arrayed, multisampled, storage, texel, format })
}
