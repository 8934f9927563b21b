//! `spv2rp run`

use std::process::ExitCode;

use crate::dump::Form;
use crate::options::{Format, Running};
use crate::prepare::Prepared;
use crate::save::Files;
use crate::terminal::Level;
use crate::{ignored, overwrite, summary, terminal};

const EXAMPLES: &str = "\
Examples:
  spv2rp run shader.spv --size 640x360 --set time=1.5 --texture albedo=wood.png -o frame.png
  spv2rp run --job case.job.json --format json
  spv2rp run step.spv --workgroups 64 --buffer particles=in.bin --save particles=out.bin";

/// The size of a picture file, where nothing says otherwise. Printed values default to one pixel.
const PICTURE_SIZE: [u32; 2] = [256; 2];

/// Runs a shader, and draws a picture or prints its values
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    files: Files,
    /// Prints the result [default: text, unless a file is written]
    #[arg(long)]
    format: Option<Format>,
    /// Reports the first NaN, infinity, index out of range and integer division by zero
    #[arg(long)]
    diagnose: bool,
    /// Prints this form of the shader in place of the result. It runs only if there is a file to write
    #[arg(long, value_name = "FORM", conflicts_with = "format")]
    dump: Option<Form>,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let only_draws = |listing: &spv2rp::Listing| args.files.wants_picture(listing) && args.format.is_none();
    let Prepared { module, shader, job } =
        args.running.prepare_sized(|listing| if only_draws(listing) { PICTURE_SIZE } else { [1; 2] })?;
    overwrite::refuse(&args.running.inputs_with(&job), &args.files.destinations(&args.running, shader.listing()))?;
    args.files.warn_of_names();
    let mut job = terminal::with_progress(job.diagnose(args.diagnose).single_use());
    let needs_values = args.format.is_some() || args.diagnose || shader.listing().prints();
    let only_picture = args.files.only_picture().filter(|_| !needs_values);
    let writes_files = !args.files.is_empty();
    if let Some(form) = args.dump {
        let text = form.text(&module, &shader, &mut job, only_picture.is_some())?;
        let status = terminal::print(|out| out.write_all(text.as_bytes()))?;
        if !writes_files {
            return Ok(status);
        }
    }
    if let Some(path) = only_picture {
        let picture = shader.draw(&mut job)?;
        ignored::warn_of_backend(&args.running, &shader);
        return picture.save(path).map(|()| ExitCode::SUCCESS);
    }
    let output = shader.run(&mut job)?;
    drop(job);
    ignored::warn_of_backend(&args.running, &shader);
    args.files.write(&output)?;
    for finding in output.findings() {
        terminal::complain(Level::Warning, finding);
    }
    if args.diagnose && output.findings().is_empty() {
        eprintln!("No NaN, infinity, index out of range or division by zero was made.");
    }
    if args.format == Some(Format::Json) {
        return terminal::print_json(&output);
    }
    terminal::print(|out| {
        for message in output.messages() {
            writeln!(out, "{message}")?;
        }
        match args.format {
            None if writes_files => Ok(()),
            format => summary::write(out, &output, format.is_some()),
        }
    })
}
