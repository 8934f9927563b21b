//! What the tests and blending did with one primitive at the pixel that is followed.

use std::fmt;

use indexmap::IndexSet;
use serde::Serialize;

use crate::execute::stages::draw::Witnessed;
use crate::listing::Number;
use crate::resource::texel::Codec;

/// A triangle, line, point or rectangle at the pixel that is followed. With several samples, it is the first that it covers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fragment {
    /// Its number in its instance, from 0.
    pub primitive: u32,
    /// The indices of its vertices. A rectangle has none.
    pub vertices: Vec<u32>,
    /// The instance of those.
    pub instance: u32,
    /// It faces the way that is culled.
    pub culled: bool,
    /// The shader discarded it.
    pub discarded: bool,
    /// Its own depth.
    pub depth: Number,
    /// The depth that it was held against, if there is a test.
    pub depth_before: Option<Number>,
    /// Whether it passed that.
    pub passes_depth: Option<bool>,
    /// None if there is no such test.
    pub passes_stencil: Option<bool>,
    /// One for each colour target.
    pub targets: Vec<TargetChange>,
}

/// What a [`Fragment`] did to a colour target.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TargetChange {
    /// That of the shader's output.
    pub location: u32,
    /// Whether the target blends.
    pub blends: bool,
    /// The texel's RGBA before the fragment.
    pub before: [Number; 4],
    /// And after it.
    pub after: [Number; 4],
}

impl Fragment {
    pub(super) fn new(seen: &Witnessed) -> Self {
        let mut vertices: Vec<u32> = seen.vertices.iter().map(|[index, _]| *index).collect();
        vertices.dedup();
        // A picture's 8 bits may come after the exact values of its location.
        let mut locations = IndexSet::new();
        let targets = seen.texels.iter().filter(|texel| locations.insert(texel.location)).map(|texel| {
            let number = |real: f64| {
                if texel.format.is_integer() { Number::Int(real as i128) } else { Number::Float(real as f32) }
            };
            let [before, after] = texel.words.map(|words| Codec::new(texel.format).read(&words).map(number));
            TargetChange { location: texel.location, blends: texel.is_blended, before, after }
        });
        let verdict = seen.verdict.filter(|_| !seen.is_culled);
        Self {
            primitive: seen.primitive,
            vertices,
            instance: seen.vertices.first().map_or(0, |[_, instance]| *instance),
            culled: seen.is_culled,
            discarded: seen.is_discarded,
            depth: seen.depth.into(),
            depth_before: verdict.map(|it| it.old_depth.into()),
            passes_depth: verdict.map(|it| it.passes_depth),
            passes_stencil: verdict.and_then(|it| it.passes_stencil),
            targets: targets.collect(),
        }
    }

    pub(super) fn write_title(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { primitive, instance, .. } = self;
        match self.vertices[..] {
            [] => return writeln!(f, "the rectangle"),
            [vertex] => write!(f, "point {primitive}, of vertex {vertex}")?,
            [a, b] => write!(f, "line {primitive}, of vertices {a} and {b}")?,
            [a, b, c, ..] => write!(f, "triangle {primitive}, of vertices {a}, {b} and {c}")?,
        }
        if *instance == 0 { writeln!(f) } else { writeln!(f, " of instance {instance}") }
    }

    pub(super) fn write_fate(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.culled || self.discarded {
            return writeln!(f, "  it is {}", if self.culled { "culled" } else { "discarded" });
        }
        let verb = |passes| if passes { "passes" } else { "fails" };
        if let Some(passes) = self.passes_stencil {
            writeln!(f, "  it {} the stencil test", verb(passes))?;
        }
        if let Some((before, passes)) = self.depth_before.zip(self.passes_depth) {
            writeln!(f, "  its depth {} {} the test against {before}", self.depth, verb(passes))?;
        }
        if self.passes_stencil == Some(false) || self.passes_depth == Some(false) {
            return Ok(());
        }
        let colour = |[r, g, b, a]: &[Number; 4]| format!("({r}, {g}, {b}, {a})");
        self.targets.iter().try_for_each(|TargetChange { location, blends, before, after }| {
            let verb = if *blends { "is blended" } else { "goes" };
            writeln!(f, "  location {location} {verb} from {} to {}", colour(before), colour(after))
        })
    }
}
