//! The expectations that compare two buffers.

use indexmap::IndexMap;

use super::{Difference, Seen, extent};
use crate::error::{Result, ensure};
use crate::listing::Scalar;
use crate::script::buffer::Buffer;
use crate::script::model::{Measure, Name};

pub(super) fn check(names: [&str; 2], buffers: &IndexMap<Name, Buffer>, measure: Option<Measure>) -> Result<()> {
    let ([name, other_name], [buffer, other]) = (names, names.map(|name| &buffers[name]));
    let (own_type, other_type) = (&buffer.type_name, &other.type_name);
    ensure!(
        buffer.layout == other.layout,
        "`{name}` of `{own_type}` is not laid out as `{other_name}` of `{other_type}`"
    );
    let (elements, other_elements) = (buffer.elements, other.elements);
    ensure!(elements == other_elements, "`{name}` has {elements} elements, but `{other_name}` has {other_elements}");
    if let Some((shape, other_shape)) = buffer.shape.zip(other.shape) {
        ensure!(shape.size() == other_shape.size(), "`{name}` is {shape}, but `{other_name}` is {other_shape}");
    }
    let has_four_bytes = buffer.layout.cells.iter().map(|cell| cell.scalar).eq([Scalar::Uint(8); 4]);
    ensure!(
        measure != Some(Measure::Histogram) || has_four_bytes,
        "a histogram is of four unsigned bytes, not `{own_type}`"
    );
    Ok(())
}

/// Bit for bit, with the padding.
pub(super) fn compare(seen: Seen, other: Seen, other_name: &str) -> Option<Difference> {
    if seen.bytes == other.bytes {
        return None;
    }
    let mut differing = seen.buffer.cells().filter(|cell| seen.bytes[cell.bytes()] != other.bytes[cell.bytes()]);
    let Some(first) = differing.next() else {
        let at = seen.bytes.iter().zip(other.bytes).position(|(own, other)| own != other)?;
        return Some(Difference {
            place: Some(format!("byte {at}, which is padding")),
            expected: format!("{} as in `{other_name}`", other.bytes[at]),
            got: seen.bytes[at].to_string(),
            extent: None,
        });
    };
    Some(Difference {
        place: Some(place_of(seen.buffer, first.offset)),
        expected: format!("{} as in `{other_name}`", first.read(other.bytes)),
        got: first.read(seen.bytes).to_string(),
        extent: extent(1 + differing.count(), seen.buffer.cells().count(), "numbers"),
    })
}

fn place_of(buffer: &Buffer, offset: usize) -> String {
    match buffer.shape.map(|shape| shape.size().map(|side| side as usize)) {
        Some([width, _, 1]) if offset < buffer.element_bytes() => {
            let index = offset / buffer.layout.stride;
            format!("byte {offset}, in pixel ({}, {})", index % width, index / width)
        }
        _ => format!("byte {offset}"),
    }
}

pub(super) fn compare_by(measure: Measure, most: f32, seen: Seen, other: Seen, other_name: &str) -> Option<Difference> {
    let (distance, what) = match measure {
        Measure::RootMeanSquare => (root_mean_square(seen, other), "a root mean square error"),
        Measure::Histogram => (histogram_distance(seen, other), "a histogram distance"),
    };
    (distance.is_nan() || distance > most.into()).then(|| Difference {
        place: None,
        expected: format!("{what} of at most {most} from `{other_name}`"),
        got: (distance as f32).to_string(),
        extent: None,
    })
}

/// Of the numbers as they are stored, so a full byte counts as 255.
fn root_mean_square(seen: Seen, other: Seen) -> f64 {
    let differing = seen.buffer.cells().filter(|cell| seen.bytes[cell.bytes()] != other.bytes[cell.bytes()]);
    let sum: f64 =
        differing.map(|cell| (cell.read(seen.bytes).as_f64() - cell.read(other.bytes).as_f64()).powi(2)).sum();
    (sum / seen.buffer.cells().count() as f64).sqrt()
}

/// From 0 for the same histograms, to nearly 1 for black against white.
fn histogram_distance(seen: Seen, other: Seen) -> f64 {
    const BINS: usize = 256;
    let of_channel = |channel: usize| {
        let mut surplus = [0_i64; BINS];
        for cell in seen.buffer.cells().skip(channel).step_by(4) {
            surplus[usize::from(seen.bytes[cell.offset])] += 1;
            surplus[usize::from(other.bytes[cell.offset])] -= 1;
        }
        let (mut carried, mut moved) = (0, 0);
        for in_bin in surplus {
            carried += in_bin;
            moved += carried.abs();
        }
        moved as f64 / seen.buffer.elements as f64 / BINS as f64
    };
    (0..4).map(of_channel).fold(0.0, f64::max)
}
