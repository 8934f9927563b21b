//! `spv2rp run`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spv2rp::{Listing, Output};

use crate::dump::Form;
use crate::options::{Format, Running};
use crate::overwrite::{self, Destination};
use crate::prepare::Prepared;
use crate::terminal::Level;
use crate::values::named_path;
use crate::{extension, ignored, summary, terminal};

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
    /// Draws the lowest output location: 8-bit PNG, or floats if the name ends in .exr
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Prints the result [default: text, unless a file is written]
    #[arg(long)]
    format: Option<Format>,
    /// Writes the final bytes of a buffer or image, by name or SET:BINDING; an image also as .png or .exr
    #[arg(long, value_name = "NAME=FILE", value_parser = named_path)]
    save: Vec<(String, PathBuf)>,
    /// Reports the first NaN, infinity, index out of range and integer division by zero
    #[arg(long)]
    diagnose: bool,
    /// Prints this form of the shader in place of the result. It runs only if there is a file to write
    #[arg(long, value_name = "FORM", conflicts_with = "format")]
    dump: Option<Form>,
}

impl Args {
    fn destinations(&self, listing: &Listing) -> Vec<Destination<'_>> {
        let mut destinations: Vec<_> = self.output.iter().map(|path| Destination::of_o(path)).collect();
        for (name, path) in &self.save {
            let buffers = self.running.buffer.iter().map(|(key, _)| key.as_str());
            let updates = buffers.filter(|key| listing.is_same_resource(key, name)).collect();
            destinations.push(Destination { path, option: format!("--save {name}={}", path.display()), updates });
        }
        destinations
    }

    fn write_files(&self, output: &Output) -> spv2rp::Result<()> {
        // A wrong name is found before any file is written.
        for (name, _) in &self.save {
            output.bytes(name)?;
        }
        match &self.output {
            Some(path) if extension::is_exr(path) => output.save_exr(path)?,
            Some(path) => output.picture()?.save(path)?,
            None => {}
        }
        self.save.iter().try_for_each(|(name, path)| save(output, name, path))
    }
}

fn save(output: &Output, name: &str, path: &Path) -> spv2rp::Result<()> {
    if output.is_image(name) && extension::is_picture(path) {
        return if extension::is_exr(path) {
            output.save_image_exr(name, path)
        } else {
            output.save_image_png(name, path)
        };
    }
    extension::warn_unless_raw(path);
    spv2rp::save(path, output.bytes(name)?)
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let only_draws = args.output.is_some() && args.format.is_none();
    let Prepared { module, shader, job } = args.running.prepare(if only_draws { PICTURE_SIZE } else { [1; 2] })?;
    overwrite::refuse(&args.running.inputs_with(&job), &args.destinations(shader.listing()))?;
    if let Some(path) = &args.output {
        extension::warn_unless_picture(path);
    }
    let mut job = terminal::with_progress(job.diagnose(args.diagnose).single_use());
    let is_exr = args.output.as_deref().is_some_and(extension::is_exr);
    let needs_values =
        is_exr || args.format.is_some() || !args.save.is_empty() || args.diagnose || shader.listing().prints();
    let writes_files = args.output.is_some() || !args.save.is_empty();
    if let Some(form) = args.dump {
        let text = form.text(&module, &shader, &mut job, args.output.is_some() && !needs_values)?;
        let status = terminal::print(|out| out.write_all(text.as_bytes()))?;
        if !writes_files {
            return Ok(status);
        }
    }
    if !needs_values && let Some(path) = &args.output {
        let picture = shader.draw(&mut job)?;
        ignored::warn_of_backend(&args.running, &shader);
        return picture.save(path).map(|()| ExitCode::SUCCESS);
    }
    let output = shader.run(&mut job)?;
    drop(job);
    ignored::warn_of_backend(&args.running, &shader);
    args.write_files(&output)?;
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
