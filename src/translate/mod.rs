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

pub(crate) use self::front::call;
use self::ir::Program;
use self::opt::Divergence;
use self::spirv::EntryPoint;
use self::spirv::read::Stream;
use self::spirv::support::extensions;
use crate::error::Result;
use crate::listing::{Listing, Number};
use crate::stack;

/// One entry point, and how to translate it.
pub(crate) struct Request<'a> {
    pub stream: &'a Stream,
    pub entry: &'a EntryPoint,
    /// Keyed by SpecId or by name.
    pub constants: &'a [(String, Number)],
    /// They are for another shader too, so a name that this one lacks is no mistake.
    pub shares_constants: bool,
    pub optimize: bool,
    /// The listing gets probes, and is not shortened.
    pub debugs: bool,
    /// The function to run for each row of a table, in place of the entry point.
    pub function: Option<&'a str>,
    /// Each index of an access chain is brought into range, as by `spirv-opt --graphics-robust-access`.
    pub clamps_indices: bool,
}

pub(crate) fn translate(request: &Request) -> Result<Listing> {
    with_program(request, |program, divergence| {
        let listing = lower::lower(program, divergence)?;
        listing.verify()?;
        Ok(listing)
    })
}

/// The text of the program that [`translate`] would lower.
pub(crate) fn dump_ir(request: &Request) -> Result<String> {
    with_program(request, |program, divergence| {
        Ok(ir::print::print(&program, Some(&|label| divergence.is_divergent(label))))
    })
}

/// Makes the IR, runs the passes and hands it to `finish`, all on a stack that is deep enough for its nesting.
fn with_program<T: Send>(request: &Request, finish: fn(Program, &Divergence) -> Result<T>) -> Result<T> {
    let opens_level = |op| matches!(op, Op::Label | Op::TypeStruct | Op::TypeArray);
    let levels = request.stream.instructions.iter().filter(|it| opens_level(it.class.opcode)).count();
    stack::with_room_for(levels, || {
        let program = front::translate(request);
        let mut program = program.map_err(|error| extensions::blame(error, request.stream.extensions()))?;
        // An error and not a panic, since a damaged module may be the cause.
        if cfg!(debug_assertions) {
            ir::verify::verify(&program).map_err(|error| error.within("the IR of the module"))?;
        }
        let divergence = opt::run(&mut program, request.optimize && !request.debugs);
        finish(program, &divergence)
    })
}
