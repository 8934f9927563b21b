//! Times three compute shaders at two sizes on one and two threads: `cargo bench --bench scaling [NAME]`.
//!
//! Each works in place on the caller's slices, and each result is checked against plain Rust.

use std::time::{Duration, Instant};

use bytemuck::{cast_slice, cast_slice_mut};
use spv2rp::{Job, Module, Result, Settings, Shader};

/// Multiples of the base amount of work.
const SCALES: [usize; 2] = [1, 10];
/// Each figure is the best of this many runs.
const ROUNDS: usize = 7;

struct Benchmark {
    name: &'static str,
    assembly: &'static str,
    unit: &'static str,
    /// Runs and checks the shader at a scale, and returns the units of work and their time.
    run: fn(&Shader, usize) -> Result<(usize, Duration)>,
}

const BENCHMARKS: [Benchmark; 3] = [
    Benchmark { name: "reduce", assembly: include_str!("shaders/reduce.spvasm"), unit: "value", run: reduce },
    Benchmark { name: "matmul", assembly: include_str!("shaders/matmul.spvasm"), unit: "multiply-add", run: matmul },
    Benchmark {
        name: "particles",
        assembly: include_str!("shaders/particles.spvasm"),
        unit: "particle",
        run: particles,
    },
];

fn main() -> Result<()> {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    BENCHMARKS.iter().filter(|benchmark| benchmark.name.contains(&filter)).try_for_each(measure)
}

fn measure(Benchmark { name, assembly, unit, run }: &Benchmark) -> Result<()> {
    let module = Module::from_bytes(assembly.as_bytes())?;
    let mut best = [[Duration::MAX; 2]; 2];
    for (threads, best) in (1..).zip(&mut best) {
        let shader = Shader::new(module.translate(&Settings::default())?).threads(threads);
        for (scale, best) in SCALES.into_iter().zip(best) {
            let mut units = 0;
            for _ in 0..ROUNDS {
                let (work, time) = run(&shader, scale)?;
                (units, *best) = (work, time.min(*best));
            }
            let (millis, nanos) = (best.as_secs_f64() * 1e3, best.as_secs_f64() * 1e9 / units as f64);
            println!("{name:9}  threads {threads}  work {scale:2}x  {millis:8.2} ms  {nanos:7.3} ns per {unit}");
        }
    }
    let [one, two] = best.map(|[small, large]| large.div_duration_f64(small));
    let gain = best[0][1].div_duration_f64(best[1][1]);
    println!(
        "{name:9}  10x the work takes {one:.1}x the time ({two:.1}x on two threads); two threads gain {gain:.2}x\n"
    );
    Ok(())
}

fn timed(shader: &Shader, mut job: Job) -> Result<Duration> {
    let start = Instant::now();
    shader.run(&mut job)?;
    Ok(start.elapsed())
}

fn scrambled(index: usize) -> u32 {
    (index as u32).wrapping_mul(0x9E37_79B1).rotate_left(13).wrapping_mul(0x85EB_CA77)
}

/// Sums 4 million integers for each step of scale.
fn reduce(shader: &Shader, scale: usize) -> Result<(usize, Duration)> {
    const VALUES_IN_WORKGROUP: usize = 16 * 256;
    let values: Vec<u32> = (0..scale << 22).map(scrambled).collect();
    let mut total = [0u32];
    let job = Job::new()
        .workgroups([(values.len() / VALUES_IN_WORKGROUP) as u32, 1, 1])
        .buffer("0:0", cast_slice::<_, u8>(&values))
        .buffer_mut("0:1", cast_slice_mut(&mut total));
    let time = timed(shader, job)?;
    assert_eq!(total[0], values.iter().fold(0u32, |sum, &value| sum.wrapping_add(value)));
    Ok((values.len(), time))
}

/// Multiplies 256 rows for each step of scale by a matrix of 512 x 512.
fn matmul(shader: &Shader, scale: usize) -> Result<(usize, Duration)> {
    const SIDE: usize = 512;
    const TILE: usize = 16;
    let rows = 256 * scale;
    // Small whole numbers keep every sum exact, fused or not.
    let small = |index| (scrambled(index) >> 28) as f32 - 8.0;
    let left: Vec<f32> = (0..rows * SIDE).map(small).collect();
    let right: Vec<f32> = (left.len()..left.len() + SIDE * SIDE).map(small).collect();
    let mut product = vec![f32::NAN; rows * SIDE];
    let job = Job::new()
        .workgroups([(SIDE / TILE) as u32, (rows / TILE) as u32, 1])
        .set("inner", SIDE as u32)
        .set("columns", SIDE as u32)
        .buffer("0:0", cast_slice::<_, u8>(&left))
        .buffer("0:1", cast_slice::<_, u8>(&right))
        .buffer_mut("0:2", cast_slice_mut(&mut product));
    let time = timed(shader, job)?;
    for (factors, row) in left.chunks(SIDE).zip(product.chunks(SIDE)) {
        let mut expected = [0.0; SIDE];
        for (factor, terms) in factors.iter().zip(right.chunks(SIDE)) {
            expected.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
        }
        assert_eq!(row, expected);
    }
    Ok((rows * SIDE * SIDE, time))
}

/// Position and age, then velocity and drag.
type Particle = [[f32; 4]; 2];

const INTERVAL: f32 = 1.0 / 64.0;

/// Moves a quarter of a million particles for each step of scale.
fn particles(shader: &Shader, scale: usize) -> Result<(usize, Duration)> {
    const PARTICLES_IN_WORKGROUP: usize = 64;
    let numbers: Vec<f32> =
        (0..(8 * scale) << 18).map(|index| scrambled(index) as i32 as f32 / 2f32.powi(31)).collect();
    let before: &[Particle] = cast_slice(&numbers);
    let mut after = before.to_vec();
    let job = Job::new()
        .workgroups([(after.len() / PARTICLES_IN_WORKGROUP) as u32, 1, 1])
        .set("interval", INTERVAL)
        .buffer_mut("0:0", cast_slice_mut(&mut after));
    let time = timed(shader, job)?;
    for (&before, after) in before.iter().zip(&after) {
        let expected = moved(before);
        let close = expected.as_flattened().iter().zip(after.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-5);
        assert!(close, "{before:?} became {after:?} and not {expected:?}");
    }
    Ok((after.len(), time))
}

fn moved([mut position, mut velocity]: Particle) -> Particle {
    let softened = position[..3].iter().map(|part| part * part).sum::<f32>() + 0.25;
    for axis in 0..3 {
        let pull = -position[axis] / (softened * softened.sqrt());
        velocity[axis] += INTERVAL * (pull - velocity[3] * velocity[axis]);
        if axis == 1 && position[axis] < -0.5 {
            velocity[axis] = 0.8 * velocity[axis].abs();
        }
        position[axis] += INTERVAL * velocity[axis];
    }
    position[3] += INTERVAL;
    [position, velocity]
}
