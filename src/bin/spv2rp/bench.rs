//! `spv2rp bench`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use crate::options::{Format, Running};
use crate::overwrite::{self, Destination};
use crate::prepare::Prepared;
use crate::{extension, ignored, save, terminal};

/// Times frames of a job, after a first one that compiles the shader
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spv2rp bench --job case.job.json --frames 20 --threads 1 --backend portable")]
pub struct Args {
    #[command(flatten)]
    running: Running,
    #[arg(long, value_name = "K", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    frames: u32,
    /// Writes the last frame as .png (8 bits), .exr, .ktx2 or .npy
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    #[arg(long, default_value = "text")]
    format: Format,
}

pub fn run(args: Args) -> spv2rp::Result<ExitCode> {
    let Prepared { module, shader, mut job } = args.running.prepare(|_| [256; 2])?;
    if let Some(path) = &args.output {
        overwrite::refuse(&module, &args.running.inputs_with(&job), &[Destination::of_o(path)])?;
        extension::warn_unless_picture(path);
    }
    ignored::warn_of_expectations(&job, "only `run` and `check` compare the result");
    let draws = args.output.as_deref().is_some_and(extension::gets_png) || shader.listing().makes_picture();
    let mut times = Vec::new();
    let mut picture = None;
    for _ in 0..=args.frames {
        drop(picture.take());
        let start = Instant::now();
        if draws {
            picture = Some(shader.draw(&mut job)?);
        } else {
            shader.run(&mut job)?;
        }
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    ignored::warn_of_backend(&args.running, &shader);
    match (args.output, picture) {
        (Some(path), Some(picture)) if extension::gets_png(&path) => picture.save(path)?,
        // The timed frames have only 8 bits.
        (Some(path), _) => save::save_lowest(&shader.run(&mut job)?, &path)?,
        (None, _) => {}
    }
    let first = times.remove(0);
    let backend = format!("{:?}", shader.backend_in_use().unwrap_or_default()).to_lowercase();
    if args.format == Format::Json {
        return terminal::print_json(
            &serde_json::json!({"frame_ms": times, "first_frame_ms": first, "backend": backend}),
        );
    }
    times.sort_by(f64::total_cmp);
    let (best, median) = (times[0], times[times.len() / 2]);
    terminal::print(|out| {
        writeln!(out, "{backend}: best {best:.3} ms, median {median:.3} ms, first with compiling {first:.3} ms")
    })
}
