//! The Rust types that results can be read as.

use crate::listing::Number;

/// A type that [`Output::vectors`](crate::Output::vectors) reads, with no rounding.
///
/// | type | reads |
/// |---|---|
/// | `f32` | floats of 16 and 32 bits |
/// | `i32`, `u32` | signed and unsigned integers of up to 32 bits |
/// | `f64`, `i64`, `u64` | the same kinds, of 64 bits |
pub trait Component: sealed::Sealed {}

/// A [`Component`] of 32 bits, which [`Output::slice`](crate::Output::slice) can lend.
pub trait Word: Component {}

pub(super) mod sealed {
    pub trait Sealed: bytemuck::Pod {
        /// None for a number of another kind, or one that is out of range.
        fn from_number(number: crate::listing::Number) -> Option<Self>;

        /// The shader's types that it holds, as a listing names them.
        const READS: &[&str];
    }
}

macro_rules! components {
    ($($ty:ty: $variant:ident, $reads:expr;)*) => {$(
        impl Component for $ty {}

        impl sealed::Sealed for $ty {
            const READS: &[&str] = &$reads;

            fn from_number(number: Number) -> Option<Self> {
                let Number::$variant(value) = number else { return None };
                Self::try_from(value).ok()
            }
        }
    )*};
}

components! {
    f32: Float, ["half", "float"];
    i32: Int, ["sbyte", "short", "int"];
    u32: Int, ["ubyte", "ushort", "uint"];
    f64: Double, ["double"];
    i64: Int, ["long"];
    u64: Int, ["ulong"];
}

impl Word for f32 {}
impl Word for i32 {}
impl Word for u32 {}
