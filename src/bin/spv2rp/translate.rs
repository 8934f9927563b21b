//! `spv2rp translate`

use std::path::PathBuf;
use std::process::ExitCode;

use spv2rp::{Listing, Settings, Shader};

use crate::dump::{self, Form};
use crate::options::{self, Translation};
use crate::overwrite::{self, Destination, Input, Role};
use crate::{extension, ignored, terminal};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  spv2rp translate shader.spv --annotate\n  spv2rp translate shader.spvasm --spec 0=3 -o shader.skrp"
)]
pub struct Args {
    /// SPIR-V, a listing, or GLSL, HLSL, WGSL or Slang; `-` is standard input
    file: PathBuf,
    /// Writes the listing to this file
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    translation: Translation,
    /// Adds the shader's source lines as comments
    #[arg(long)]
    annotate: bool,
    /// Prints this form in place of the listing; `run --dump` shows it for a job
    #[arg(long, value_name = "FORM", conflicts_with = "annotate")]
    dump: Option<Form>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let output = args.output.filter(|path| path.as_os_str() != "-");
    let module = options::module(&args.file)?;
    let settings = args.translation.over(Settings::default());
    let listing = module.translate(&settings)?;
    if let Some(path) = &output {
        overwrite::refuse(
            std::slice::from_ref(&module),
            &[Input { path: &args.file, role: Role::Shader }],
            &[Destination::of("-o", path)],
        )?;
        extension::warn_unless_listing(path);
    }
    ignored::warn_of_translation(&args.translation, &module, std::slice::from_ref(&listing));
    let text = match args.dump {
        Some(form) => {
            let mut job = dump::job_with_varying_inputs(&listing).with_settings(settings);
            let shader = Shader::new(listing).optimize(args.translation.optimizes());
            form.text(&module, &shader, &mut job, false)?
        }
        None if args.annotate => annotated(&listing),
        None => listing.to_string(),
    };
    match output {
        Some(path) => spv2rp::save(path, text.as_bytes()).map(|()| ExitCode::SUCCESS),
        None => terminal::print(|out| out.write_all(text.as_bytes())),
    }
}

fn annotated(listing: &Listing) -> String {
    let text = listing.annotated();
    if text == listing.to_string() {
        terminal::warn("`--annotate` adds nothing: the shader has no source lines; compile it with `glslang -g`");
    }
    text
}
