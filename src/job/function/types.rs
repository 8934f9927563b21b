//! The Rust types that a function takes and gives.

use crate::listing::Number;

/// A Rust type that stands for some of a shader's numbers: a scalar, or an array or tuple of such types.
///
/// A vector is an array, a matrix an array of columns, and a struct a tuple. A struct of your own can implement this
/// by way of the tuple of its fields.
pub trait ShaderType: Sized {
    /// Appends its numbers. They are converted to the parameters' types, or refused if they don't fit.
    fn write(&self, numbers: &mut Vec<Number>);

    /// Takes its numbers. None if there are too few, or one is of another kind or too wide.
    fn read(numbers: &mut dyn Iterator<Item = Number>) -> Option<Self>;
}

macro_rules! scalars {
    ($($ty:ty: $($variant:ident)|+;)*) => {$(
        impl ShaderType for $ty {
            fn write(&self, numbers: &mut Vec<Number>) {
                numbers.push((*self).into());
            }

            fn read(numbers: &mut dyn Iterator<Item = Number>) -> Option<Self> {
                match numbers.next()? {
                    $(Number::$variant(value) => value.try_into().ok(),)+
                    _ => None,
                }
            }
        }
    )*};
}

scalars! {
    bool: Bool;
    i32: Int;
    u32: Int;
    i64: Int;
    u64: Int;
    f32: Float;
    f64: Float | Double;
}

impl<T: ShaderType, const N: usize> ShaderType for [T; N] {
    fn write(&self, numbers: &mut Vec<Number>) {
        self.iter().for_each(|item| item.write(numbers));
    }

    fn read(numbers: &mut dyn Iterator<Item = Number>) -> Option<Self> {
        (0..N).map(|_| T::read(numbers)).collect::<Option<Vec<T>>>()?.try_into().ok()
    }
}

impl ShaderType for () {
    fn write(&self, _: &mut Vec<Number>) {}

    fn read(_: &mut dyn Iterator<Item = Number>) -> Option<Self> {
        Some(())
    }
}

/// For the tuple of all these types, and for each shorter one.
macro_rules! tuples {
    () => {};
    ($first:ident $first_value:ident $(, $ty:ident $value:ident)*) => {
        impl<$first: ShaderType, $($ty: ShaderType),*> ShaderType for ($first, $($ty),*) {
            fn write(&self, numbers: &mut Vec<Number>) {
                let ($first_value, $($value),*) = self;
                $first_value.write(numbers);
                $($value.write(numbers);)*
            }

            fn read(numbers: &mut dyn Iterator<Item = Number>) -> Option<Self> {
                Some(($first::read(numbers)?, $($ty::read(numbers)?),*))
            }
        }
        tuples!($($ty $value),*);
    };
}

tuples!(A a, B b, C c, D d, E e, F f, G g, H h, I i, J j, K k, L l);
