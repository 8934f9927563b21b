//! The first half: from SPIR-V to a [`Listing`].
//!
//! [`spirv`] reads a module and indexes it, and [`cfg`](mod@cfg) finds each function's constructs. [`front`] walks those to make
//! the [`ir`], which is one lane's program. [`opt`] shortens that and finds where lanes part, and [`lower`] writes it
//! as ops on slots and masks.

mod cfg;
mod front;
mod ir;
mod lower;
mod opt;
pub(crate) mod spirv;

use ::spirv::Op;

use self::spirv::EntryPoint;
use self::spirv::read::Stream;
use crate::error::Result;
use crate::listing::{Listing, Number};
use crate::stack;

/// `constants` are keyed by SpecId or by name.
pub(crate) fn translate(stream: &Stream, entry: &EntryPoint, constants: &[(String, Number)]) -> Result<Listing> {
    let opens_level = |op| matches!(op, Op::Label | Op::TypeStruct | Op::TypeArray);
    stack::with_room_for(stream.instructions.iter().filter(|it| opens_level(it.class.opcode)).count(), || {
        let mut program = front::translate(stream, entry, constants)?;
        let divergence = opt::optimize(&mut program);
        let listing = lower::lower(program, &divergence)?;
        listing.verify().map(|()| listing)
    })
}
