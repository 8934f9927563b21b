//! The vertices of `DRAW_RECT` and `DRAW_GRID`.
//!
//! They come in Amber's order and with its roundings, since shaders and tests can tell both.

use crate::script::model::Area;

type Position = [f32; 2];

/// From pixels of a framebuffer of this size to clip space.
fn in_clip_space(area: Area, framebuffer: [u32; 2]) -> Area {
    let scaled = |pixels: [f32; 2]| [0, 1].map(|axis| pixels[axis] / framebuffer[axis] as f32 * 2.0);
    Area { origin: scaled(area.origin).map(|it| it - 1.0), size: scaled(area.size) }
}

/// A strip of two triangles.
pub(super) fn rectangle(area: Area, framebuffer: [u32; 2]) -> Vec<Position> {
    let Area { origin: [left, top], size: [width, height] } = in_clip_space(area, framebuffer);
    let (right, bottom) = (left + width, top + height);
    vec![[left, bottom], [left, top], [right, bottom], [right, top]]
}

/// A list of two triangles for each cell, row by row.
pub(super) fn grid(area: Area, cells @ [columns, rows]: [u32; 2], framebuffer: [u32; 2]) -> Vec<Position> {
    let Area { origin, size } = in_clip_space(area, framebuffer);
    let edge = |axis: usize, index: u32| origin[axis] + size[axis] / cells[axis] as f32 * index as f32;
    let cell = |column, row| {
        let (left, right, top, bottom) = (edge(0, column), edge(0, column + 1), edge(1, row), edge(1, row + 1));
        [[right, bottom], [left, bottom], [left, top], [right, bottom], [left, top], [right, top]]
    };
    (0..rows).flat_map(|row| (0..columns).flat_map(move |column| cell(column, row))).collect()
}
