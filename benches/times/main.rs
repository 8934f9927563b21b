//! Times every job in `benches/shaders` and `benches/kernels`: `cargo bench --bench times -- [NAME] [--portable]`.
//!
//! Each result must have the bits that the portable back end gives with no optimisation.

mod machine;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use spv2rp::{Backend, Job, Module, Result, Shader};

/// Each figure is the best of at least this many runs, which together take at least this long.
const ROUNDS: usize = 5;
const PATIENCE: Duration = Duration::from_millis(300);

/// The floats in each of the three buffers of `blend`.
const BLENDED_FLOATS: usize = 1 << 22;
/// The side of the matrices of `product`.
const PRODUCT_SIDE: usize = 384;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let filter = arguments.iter().find(|argument| !argument.starts_with('-')).map_or("", String::as_str);
    let backend = if arguments.iter().any(|it| it == "--portable") { Backend::Portable } else { Backend::Native };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);

    let mut limits = Vec::new();
    for folder in ["shaders", "kernels"] {
        println!("{folder:12} {:>10} {:>10} {:>12}", "1 thread", format!("{cores} threads"), "first frame");
        for (name, path) in jobs(folder).into_iter().filter(|(name, _)| name.contains(filter)) {
            let case = Case { path: &path };
            case.check(backend)?;
            let (one, all) = (case.steady_frame(backend, 1)?, case.steady_frame(backend, cores)?);
            let first = best_time(|| case.first_frame(backend))?;
            let [one_ms, all_ms, first_ms] = [one, all, first].map(|time| time.as_secs_f64() * 1e3);
            println!("{name:12} {one_ms:7.2} ms {all_ms:7.2} ms {first_ms:9.2} ms");
            limits.extend(distance_to_limit(&name, one)?);
        }
        println!();
    }
    limits.iter().for_each(|line| println!("{line}"));
    Ok(())
}

/// The name and path of each, in order.
fn jobs(folder: &str) -> Vec<(String, PathBuf)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches").join(folder);
    let paths = folder.read_dir().expect("the folder is part of the crate").flatten().map(|entry| entry.path());
    let named = |path: PathBuf| Some((path.file_name()?.to_str()?.strip_suffix(".job.json")?.to_owned(), path));
    let mut jobs: Vec<_> = paths.filter_map(named).collect();
    jobs.sort();
    jobs
}

fn best_time(mut work: impl FnMut() -> Result<()>) -> Result<Duration> {
    let (start, mut rounds, mut best) = (Instant::now(), 0, Duration::MAX);
    while rounds < ROUNDS || start.elapsed() < PATIENCE {
        let round = Instant::now();
        work()?;
        (rounds, best) = (rounds + 1, best.min(round.elapsed()));
    }
    Ok(best)
}

/// Measures the machine right after the kernel, so that both meet the same load.
fn distance_to_limit(name: &str, time: Duration) -> Result<Option<String>> {
    let (work, unit, limit, limits_name) = match name {
        "blend" => (3 * 4 * BLENDED_FLOATS, "GB/s", machine::bytes_per_second(BLENDED_FLOATS)?, "memory bandwidth"),
        "product" => (2 * PRODUCT_SIDE.pow(3), "GFLOP/s", machine::flops_per_second()?, "peak arithmetic"),
        _ => return Ok(None),
    };
    let rate = work as f64 / time.as_secs_f64();
    let (giga, giga_limit, percent) = (rate / 1e9, limit / 1e9, 100.0 * rate / limit);
    Ok(Some(format!(
        "{name}: {giga:.1} {unit}, or {percent:.0}% of one thread's {limits_name}, {giga_limit:.1} {unit}"
    )))
}

struct Case<'a> {
    /// Of the job.
    path: &'a Path,
}

impl Case<'_> {
    fn shader(&self, backend: Backend, optimizes: bool) -> Result<Shader> {
        let job = Job::load(self.path)?;
        let module = Module::load(job.shader().expect("the job names its shader"))?;
        let listing = module.translate(&job.settings().clone().optimize(optimizes))?;
        Ok(Shader::new(listing).backend(backend).optimize(optimizes))
    }

    /// The bytes of the picture, or of every buffer that is written.
    fn result(&self, shader: &Shader) -> Result<Vec<Vec<u8>>> {
        let mut job = Job::load(self.path)?;
        if shader.listing().makes_picture() {
            return Ok(vec![shader.draw(&mut job)?.rgba().to_vec()]);
        }
        let output = shader.run(&mut job)?;
        output.resources().map(|key| Ok(output.bytes(&key)?.to_vec())).collect()
    }

    /// The time of a frame with the shader compiled and its memory in place.
    fn steady_frame(&self, backend: Backend, threads: usize) -> Result<Duration> {
        let (shader, mut job) = (self.shader(backend, true)?.threads(threads), Job::load(self.path)?);
        if shader.listing().makes_picture() {
            let mut pass = shader.bind_picture(&mut job)?;
            best_time(|| pass.run())
        } else {
            let mut pass = shader.bind(&mut job)?;
            best_time(|| pass.run())
        }
    }

    fn check(&self, backend: Backend) -> Result<()> {
        let expected = self.result(&self.shader(Backend::Portable, false)?)?;
        assert!(expected.iter().flatten().any(|&byte| byte != 0), "{} gives only zeros", self.path.display());
        assert!(self.result(&self.shader(backend, true)?)? == expected, "{} gives other bits", self.path.display());
        Ok(())
    }

    /// Reads, translates and compiles the shader. Then it draws 64x64 pixels, or runs eight workgroups on empty buffers.
    fn first_frame(&self, backend: Backend) -> Result<()> {
        let shader = self.shader(backend, true)?;
        if shader.listing().makes_picture() {
            shader.draw(&mut Job::load(self.path)?.size(64, 64)).map(drop)
        } else {
            shader.run(&mut Job::new().workgroups([8, 1, 1])).map(drop)
        }
    }
}
