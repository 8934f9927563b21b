//! Read-only views of a [`Listing`](crate::Listing), for tools.
//!
//! [`Listing::instructions`](crate::Listing::instructions) walks its ops, and
//! [`Listing::interface`](crate::Listing::interface) gives what it takes and makes. The views borrow the listing.
//!
//! ```
//! use spv2rp::reflect::{OpKind, ResourceKind, Scalar, Type};
//! use spv2rp::{Module, Settings};
//!
//! let listing = Module::load("spirv-fixtures/tint.spvasm")?.translate(&Settings::default())?;
//! assert_eq!(listing.instructions().filter(|op| op.kind() == OpKind::Branch).count(), 1);
//!
//! let block = listing.interface().resources().next().unwrap();
//! let ResourceKind::Buffer { ty: Type::Struct(block), .. } = block.kind() else { panic!() };
//! let tint = block.members().next().unwrap();
//! assert_eq!((tint.name, tint.offset), ("tint", 0));
//! assert!(matches!(tint.ty, Type::Vector { scalar: Scalar::F32, len: 4, .. }));
//! # Ok::<(), spv2rp::Error>(())
//! ```
//!
//! Names are the shader's own text, and may hold anything.

mod instruction;
mod interface;
mod names;
mod types;

pub use instruction::{Instruction, OpKind, Operand, Place, Slots, Space};
pub use interface::{
    Binding, BufferKind, Constant, Count, Dimension, ImageType, Interface, Port, PortKind, Resource, ResourceKind,
    Stage,
};
pub use names::{BuiltIn, Combine, OptionName};
pub use types::{Array, Member, Scalar, Struct, Type};
