//! `spv2rp translate`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::options::Translation;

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
    let listing = args.translation.listing(&args.file)?;
    let text = if args.annotate { listing.annotated() } else { listing.to_string() };
    match args.output.filter(|path| path.as_os_str() != "-") {
        Some(path) => spv2rp::save(path, text.as_bytes()).map(|()| ExitCode::SUCCESS),
        None => crate::terminal::print(|out| out.write_all(text.as_bytes())),
    }
}
