//! Reads Wavefront OBJ.
//!
//! The `tobj` crate would not do: it gives no line in an error, cuts concave faces as fans, and puts normals and
//! texture coordinates on the wrong vertices where only some faces have them.

mod lines;
mod polygon;
mod vertices;

use std::io::BufRead;
use std::str::SplitWhitespace;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Data;
use super::builder::within_limit;
use super::vector::Vector;
use crate::error::{Error, Result, bail, ensure};
use crate::limits;

/// Statements that change no triangle.
const IGNORED: &[&str] = &[
    "o",
    "g",
    "s",
    "mg",
    "mtllib",
    "usemtl",
    "maplib",
    "usemap",
    "vp",
    "lod",
    "bevel",
    "c_interp",
    "d_interp",
    "shadow_obj",
    "trace_obj",
    "ctech",
    "stech",
    "cstype",
    "deg",
    "bmat",
    "step",
    "parm",
    "end",
];

/// The numbers of a `v`, a `vt` and a `vn`, counted from 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Corner {
    position: u32,
    uv: u32,
    normal: u32,
}

/// In place of the `vt` or `vn` of a corner that has none. It is past the end of any list.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
struct Obj {
    positions: Vec<[f32; 3]>,
    /// By position, up to the last that has a colour.
    colors: Vec<[f32; 4]>,
    uvs: Vec<[f32; 2]>,
    normals: Vec<[f32; 3]>,
    /// Each different corner is a vertex.
    vertices: IndexSet<Corner, FxBuildHasher>,
    indices: Vec<u32>,
    cutter: polygon::Cutter,
    has_statements: bool,
    has_points_or_lines: bool,
}

pub(super) fn read(source: impl BufRead) -> Result<Data> {
    let mut obj = Obj::default();
    lines::for_each_statement(source, |statement| obj.statement(statement))?;
    if obj.indices.is_empty() && obj.has_points_or_lines {
        return Err(Error::unsupported("the mesh has only points or lines, and no faces"));
    }
    vertices::build(obj)
}

impl Obj {
    fn statement(&mut self, statement: &str) -> Result<()> {
        let mut words = statement.split_whitespace();
        let Some(keyword) = words.next() else { return Ok(()) };
        match keyword {
            "v" => self.position(words)?,
            "vt" => {
                let ([u, v, ..], count) = numbers(words)?;
                ensure!((1..=3).contains(&count), "`vt` takes 1 to 3 numbers, not {count}");
                // OBJ has v = 0 at the bottom of a picture, and our images have it at the top.
                self.uvs.push([u, 1.0 - v]);
                within_limit(self.uvs.len(), "texture coordinates")?;
            }
            "vn" => {
                let ([x, y, z, ..], count) = numbers(words)?;
                ensure!(count == 3, "`vn` takes 3 numbers, not {count}");
                self.normals.push([x, y, z]);
                within_limit(self.normals.len(), "normals")?;
            }
            "f" | "fo" => self.face(words)?,
            "p" | "l" | "curv" | "curv2" => self.has_points_or_lines = true,
            "surf" => {
                return Err(Error::unsupported("free-form surfaces are not supported").with_help("export polygons"));
            }
            _ if IGNORED.contains(&keyword) => {}
            _ if self.has_statements => bail!("unknown statement `{keyword:.40}`"),
            _ => bail!("the mesh is not an OBJ, glTF or GLB file"),
        }
        self.has_statements = true;
        Ok(())
    }

    fn position(&mut self, words: SplitWhitespace) -> Result<()> {
        let ([x, y, z, red, green, blue, alpha], count) = numbers(words)?;
        match count {
            // A fourth number is a weight, for curves alone.
            3 | 4 => {}
            6 | 7 => {
                self.colors.resize(self.positions.len(), [1.0; 4]);
                self.colors.push([red, green, blue, if count == 7 { alpha } else { 1.0 }]);
            }
            _ => bail!("`v` takes 3 or 4 numbers, or 6 or 7 with a colour, not {count}"),
        }
        self.positions.push([x, y, z]);
        within_limit(self.positions.len(), "positions").map(drop)
    }

    fn face(&mut self, words: SplitWhitespace) -> Result<()> {
        let mut vertices = Vec::with_capacity(4);
        let mut points = Vec::with_capacity(4);
        for word in words {
            if vertices.len() == limits::FACE_CORNERS {
                return Err(Error::limit(format!("the face has more than the limit of {} corners", vertices.len())));
            }
            let corner = self.corner(word)?;
            vertices.push(self.vertices.insert_full(corner).0 as u32);
            points.push(self.point(corner));
        }
        ensure!(vertices.len() >= 3, "a face needs 3 corners, and this has {}", vertices.len());
        self.indices.extend(self.cutter.cut(&points)?.iter().map(|&corner| vertices[corner]));
        within_limit(self.vertices.len(), "vertices")?;
        within_limit(self.indices.len() / 3, "triangles").map(drop)
    }

    fn corner(&self, word: &str) -> Result<Corner> {
        let mut parts = word.splitn(3, '/');
        let position = index(parts.next().unwrap_or(""), self.positions.len(), "v")?;
        let mut optional = |defined, keyword| match parts.next() {
            None | Some("") => Ok(ABSENT),
            Some(part) => index(part, defined, keyword),
        };
        Ok(Corner { position, uv: optional(self.uvs.len(), "vt")?, normal: optional(self.normals.len(), "vn")? })
    }

    fn point(&self, corner: Corner) -> Vector {
        self.positions[corner.position as usize].map(f64::from)
    }
}

/// Gives the first few numbers, with zeros after them, and how many there are in all.
fn numbers(words: SplitWhitespace) -> Result<([f32; 7], usize)> {
    let (mut numbers, mut count) = ([0.0; 7], 0);
    for word in words {
        let Some(number) = word.parse().ok().filter(|number: &f32| number.is_finite()) else {
            bail!("`{word:.40}` is not a finite number");
        };
        if let Some(place) = numbers.get_mut(count) {
            *place = number;
        }
        count += 1;
    }
    Ok((numbers, count))
}

/// An index counts from 1, or if it is negative back from the last that is defined so far.
fn index(word: &str, defined: usize, keyword: &str) -> Result<u32> {
    let Ok(number) = word.parse::<i64>() else { bail!("`{word:.40}` is not the index of a `{keyword}`") };
    ensure!(number != 0, "there is no `{keyword}` 0: indices start at 1");
    let index = if number < 0 { defined as i64 + number } else { number - 1 };
    ensure!((0..defined as i64).contains(&index), "there is no `{keyword}` {number}: {defined} come before this face");
    Ok(index as u32)
}
