//! Translates SPIR-V shaders to listings in the format of Skia's Raster Pipeline, and runs those on the CPU.
//!
//! A [`Module`] is a shader file. It translates to a [`Listing`], which prints, and which a [`Shader`] runs on a
//! [`Job`]. The results have the same bits on every machine.
//!
//! ```
//! use spv2rp::{Job, Module, Settings, Shader};
//!
//! let listing = Module::load("spirv-fixtures/sunset.spvasm")?.translate(&Settings::default())?;
//! println!("{listing}");
//!
//! let shader = Shader::new(listing);
//! let mut job = Job::new().size(64, 36).set("resolution", [64, 36]).set("time", 1.5);
//! let picture = shader.draw(&mut job)?;
//! assert_eq!((picture.width(), picture.height()), (64, 36));
//!
//! let output = shader.run(&mut job)?;
//! let top_left: [f32; 4] = output.vectors("location:0")?.next().flatten().expect("it is not discarded");
//! assert_eq!(top_left[3], 1.0);
//! # Ok::<(), spv2rp::Error>(())
//! ```
//!
//! A [`Sequence`] draws triangles, and runs several passes over the same buffers and images. A [`Script`] is a test
//! in AmberScript. A [`Function`] is one function of a shader, to be called from a test.
//!
//! [`reflect`] walks a listing's ops and interface, and [`golden`] checks a folder of shaders against stored results.
//!
//! All features are on by default. Every function is there without them, and what needs one fails with
//! [`ErrorKind::Unsupported`] and its name.
//!
//! | feature | adds | without it |
//! |---|---|---|
//! | `cli` | the command line, and all below but `wgsl` | |
//! | `wgsl` | naga | WGSL needs `tint` or `naga` on the PATH |
//! | `config` | `spv2rp.toml`, and patterns that exclude fixtures | |
//! | `npy` | NumPy's files | |
//! | `csv` | rows of arguments in CSV files | |
//! | `mesh` | OBJ and glTF meshes | |
//! | `compressed` | JPEG, and BC and Zstandard in KTX2 | |
//! | `exr` | reading EXR files | those that are written have the same pixels, but are not compressed |
//! | `diff` | the `similar` crate | a golden check's diff runs from the first change to the last |

mod debug;
mod error;
mod execute;
mod float_mode;
pub mod golden;
mod job;
mod limits;
mod listing;
mod remedy;
mod resource;
pub mod script;
mod source;
mod stack;
mod translate;

pub use debug::dump::Dump;
pub use debug::statements::{Fragment, Statement, Statements, TargetChange, Variable};
pub use debug::trace::{Step, Trace};
pub use error::{Error, ErrorKind, Result};
pub use execute::abi::Fault;
pub use execute::backend::Backend;
pub use execute::pipeline;
pub use job::builder::Job;
pub use job::control::DEFAULT_MAX_ITERATIONS;
pub use job::data::address::Address;
pub use job::data::drawing::{Attribute, Indices, RenderTarget};
pub use job::data::value::Value;
pub use job::extent::Invocation;
pub use job::function::{Function, Results, ShaderType};
pub use job::mesh::Mesh;
pub use job::omission::Omission;
pub use job::output::Output;
pub use job::output::component::{Component, Word};
pub use job::output::coverage::Coverage;
pub use job::output::finding::{Finding, Related};
pub use job::output::message::Message;
pub use job::output::site::{Caller, Location, Site};
pub use job::provenance::Subject;
pub use job::run::pass::Pass;
pub use job::run::shader::Shader;
pub use job::sequence::{Frames, Sequence};
pub use job::warning::Warning;
pub use listing::{Description, Listing, Number, reflect};
pub use remedy::{Remedy, Wording};
pub use resource::{AddressMode, Border, Compare, Filter, Format, Image, Picture, Sampler, Shape, save};
pub use script::Script;
pub use source::input::InputKind;
pub use source::language::{Compiler, Language, ShaderStage};
pub use source::module::Module;
pub use source::settings::Settings;
