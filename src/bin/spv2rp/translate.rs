//! `spv2rp translate`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::options::Translation;
use crate::overwrite::{self, Destination, Input, Role};
use crate::{extension, ignored, terminal};

/// Prints a shader's listing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spv2rp translate shader.spv --annotate\n  spv2rp translate shader.spvasm --spec 0=3 -o shader.skrp"
)]
pub struct Args {
    /// A .spv, .spvasm or .skrp file, GLSL or WGSL; `-` is standard input
    file: PathBuf,
    /// Writes the listing to this file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    translation: Translation,
    /// Adds the shader's source lines as comments
    #[arg(long)]
    annotate: bool,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let output = args.output.filter(|path| path.as_os_str() != "-");
    if let Some(path) = &output {
        overwrite::refuse(&[Input { path: &args.file, role: Role::Shader }], &[Destination::of_o(path)])?;
        extension::warn_unless_listing(path);
    }
    let listing = args.translation.listing(&args.file)?;
    ignored::warn_of_translation(&args.translation, std::slice::from_ref(&listing));
    let text = if args.annotate { listing.annotated() } else { listing.to_string() };
    if args.annotate && text == listing.to_string() {
        terminal::warn("`--annotate` adds nothing: the shader has no source lines; compile it with `glslang -g`");
    }
    match output {
        Some(path) => spv2rp::save(path, text.as_bytes()).map(|()| ExitCode::SUCCESS),
        None => terminal::print(|out| out.write_all(text.as_bytes())),
    }
}
