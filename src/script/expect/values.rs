//! `EXPECT ... IDX` with a list of numbers.

use std::cmp::Ordering;

use super::{Difference, Seen, extent};
use crate::error::{Result, ensure};
use crate::listing::{Number, Scalar};
use crate::script::buffer::Buffer;
use crate::script::model::{Relation, Tolerance};
use crate::script::number;

/// What `EQ` allows between floats. Only doubles are fine enough for it to matter.
const FLOAT_TOLERANCE: Tolerance = Tolerance::Percent(1e-6);

pub(super) fn check(buffer: &Buffer, offset: usize, values: &[Number]) -> Result<()> {
    let (wanted, room) = (values.len(), buffer.cells_from(offset)?.take(values.len()).count());
    ensure!(room == wanted, "{wanted} numbers are expected, but from byte {offset} on the buffer has {room}");
    buffer.cells_from(offset)?.zip(values).try_for_each(|(cell, value)| number::bits_of(cell.scalar, *value).map(drop))
}

pub(super) fn compare(seen: Seen, offset: usize, relation: Relation, values: &[Number]) -> Result<Option<Difference>> {
    let (mut first, mut count) = (None, 0);
    for (cell, &value) in seen.buffer.cells_from(offset)?.zip(values) {
        // A tolerance is measured from the number as it was written, and not from the half that is next to it.
        let keeps_digits = cell.scalar == Scalar::Float(16) && matches!(relation, Relation::Within(_));
        let scalar = if keeps_digits { Scalar::Float(32) } else { cell.scalar };
        let (expected, got) = (scalar.decode(number::bits_of(scalar, value)?), cell.read(seen.bytes));
        if !holds(relation, expected, got) {
            first.get_or_insert((cell.offset, expected, got));
            count += 1;
        }
    }
    Ok(first.map(|(offset, expected, got)| Difference {
        place: Some(format!("byte {offset}")),
        expected: described(relation, expected),
        got: got.to_string(),
        extent: extent(count, values.len(), "numbers"),
    }))
}

fn holds(relation: Relation, expected: Number, got: Number) -> bool {
    let (order, is_equal) = match (got, expected) {
        (Number::Int(got), Number::Int(expected)) => (Some(got.cmp(&expected)), got == expected),
        _ => (got.as_f64().partial_cmp(&expected.as_f64()), FLOAT_TOLERANCE.allows(expected.as_f64(), got.as_f64())),
    };
    match relation {
        Relation::Equal => is_equal,
        Relation::NotEqual => !is_equal,
        Relation::Within(tolerance) => tolerance.allows(expected.as_f64(), got.as_f64()),
        Relation::Less => order.is_some_and(Ordering::is_lt),
        Relation::LessOrEqual => order.is_some_and(Ordering::is_le),
        Relation::Greater => order.is_some_and(Ordering::is_gt),
        Relation::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

fn described(relation: Relation, expected: Number) -> String {
    match relation {
        Relation::Equal => expected.to_string(),
        Relation::NotEqual => format!("anything but {expected}"),
        Relation::Within(tolerance) => format!("{expected} within {tolerance}"),
        Relation::Less => format!("less than {expected}"),
        Relation::LessOrEqual => format!("at most {expected}"),
        Relation::Greater => format!("more than {expected}"),
        Relation::GreaterOrEqual => format!("at least {expected}"),
    }
}
