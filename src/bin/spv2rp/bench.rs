//! `spv2rp bench`

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use spv2rp::{Frames, Job, Output, Pass, Picture, Result};

use crate::options::{Format, Running};
use crate::overwrite::{self, Destination};
use crate::prepare::Prepared;
use crate::work::Work;
use crate::{extension, ignored, save, terminal};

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

pub fn run(args: Args) -> Result<ExitCode> {
    let Prepared { modules, mut work } = args.running.prepare(|_| [256; 2])?;
    if let Some(path) = &args.output {
        overwrite::refuse(&modules, &args.running.inputs_with(work.job()), &[Destination::of("-o", path)])?;
        extension::warn_unless_picture(path);
    }
    ignored::warn_of_expectations(work.job(), "only `run` and `check` compare the result");
    let exact_path = args.output.as_deref().filter(|path| !extension::gets_png(path));
    let png_path = args.output.as_deref().filter(|path| extension::gets_png(path));
    let draws = png_path.is_some() || work.makes_picture();
    // A picture has only 8 bits, so an exact file takes another run.
    let runs_again = draws && exact_path.is_some();
    if !runs_again {
        work = work.with_job(Job::single_use);
    }
    let mut clock = Clock { start: Instant::now(), frames: args.frames, times: Vec::new() };
    if draws {
        let picture = clock.pictures(&mut work)?;
        if let Some(path) = png_path {
            picture.save(path)?;
        }
        if let Some(path) = exact_path {
            save::save_lowest(&work.run()?, path)?;
        }
    } else {
        let output = clock.values(&mut work)?;
        if let Some(path) = exact_path {
            save::save_lowest(&output, path)?;
        }
    }
    ignored::warn_of_backend(&args.running, &work);
    let mut times = clock.times;
    let first = times.remove(0);
    let in_use = work.backend_in_use().unwrap_or_default();
    let (backend, code) = (in_use.name(), in_use.on_this_cpu().name());
    if args.format == Format::Json {
        return terminal::print_json(
            &serde_json::json!({"frame_ms": times, "first_frame_ms": first, "backend": backend, "code": code}),
        );
    }
    times.sort_by(f64::total_cmp);
    let (best, median) = (times[0], times[times.len() / 2]);
    let title = if backend == code { backend.to_owned() } else { format!("{backend} ({code})") };
    terminal::print(|out| {
        writeln!(out, "{title}: best {best:.3} ms, median {median:.3} ms, first with compiling {first:.3} ms")
    })
}

struct Clock {
    start: Instant,
    frames: u32,
    /// The milliseconds from the start to the end of a first frame, and then those of each of `frames` more.
    times: Vec<f64>,
}

impl Clock {
    fn pictures(&mut self, work: &mut Work) -> Result<Picture> {
        match work {
            Work::Shader(shader, job) => Ok(self.time(shader.bind_picture(job)?, Pass::run)?.finish()),
            Work::Sequence(sequence) => self.time(sequence.bind_picture()?, Frames::run)?.finish(),
        }
    }

    fn values(&mut self, work: &mut Work) -> Result<Output> {
        match work {
            Work::Shader(shader, job) => Ok(self.time(shader.bind(job)?, Pass::run)?.finish()),
            Work::Sequence(sequence) => Ok(self.time(sequence.bind()?, Frames::run)?.finish()),
        }
    }

    fn time<Bound>(&mut self, mut bound: Bound, run: impl Fn(&mut Bound) -> Result<()>) -> Result<Bound> {
        for _ in 0..=self.frames {
            run(&mut bound)?;
            self.times.push(self.start.elapsed().as_secs_f64() * 1e3);
            self.start = Instant::now();
        }
        Ok(bound)
    }
}
