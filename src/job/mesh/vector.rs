//! Vectors of three numbers. They have 64 bits, so that no product of a file's floats overflows or vanishes.

pub(super) type Vector = [f64; 3];

pub(super) fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub(super) fn scale(a: Vector, by: f64) -> Vector {
    [a[0] * by, a[1] * by, a[2] * by]
}

pub(super) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(super) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// Points out of the counter-clockwise side of a triangle, and is twice as long as its area.
pub(super) fn area_normal(a: Vector, b: Vector, c: Vector) -> Vector {
    let back = scale(a, -1.0);
    cross(add(b, back), add(c, back))
}

/// A vector with no direction becomes +z, since a shader would make a NaN of zero.
pub(super) fn unit(a: Vector) -> Vector {
    let length = dot(a, a).sqrt();
    if length.is_normal() { [a[0] / length, a[1] / length, a[2] / length] } else { [0.0, 0.0, 1.0] }
}

pub(super) fn from_words(words: &[u32]) -> Vector {
    [f32::from_bits(words[0]).into(), f32::from_bits(words[1]).into(), f32::from_bits(words[2]).into()]
}

pub(super) fn to_words(a: Vector) -> [u32; 3] {
    [(a[0] as f32).to_bits(), (a[1] as f32).to_bits(), (a[2] as f32).to_bits()]
}
