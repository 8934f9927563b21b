//! Builds each function once, and runs its code on many inputs against Rust's own arithmetic.
//!
//! With `--nocapture`, the sweeps print their worst errors and op counts.

mod double;
mod exponential;
mod float;
mod integer;
mod long;
mod trigonometric;

use crate::execute::kernel::{Builder, Code, Float, Op, ValueId, Word};

/// Straight-line code with its inputs and outputs.
struct Function {
    code: Code,
    outputs: Vec<ValueId>,
}

impl Function {
    fn new<const N: usize>(build: impl for<'b> FnOnce([Word<'b>; N]) -> Vec<Word<'b>>) -> Self {
        let builder = Builder::default();
        let inputs = std::array::from_fn(|row| builder.emit(Op::Get(row as u32), &[]));
        let outputs = build(inputs).iter().map(|word| word.value).collect();
        Self { code: builder.finish(), outputs }
    }

    fn call(&self, inputs: &[u32]) -> Vec<u32> {
        let mut values = vec![0; self.code.insts.len()];
        for (at, inst) in self.code.insts.iter().enumerate() {
            let [a, b, c, d] = inst.args;
            values[at] = match inst.op {
                Op::Const(bits) => bits,
                Op::Get(row) => inputs[row as usize],
                Op::Prim(prim) => {
                    prim.eval([values[a.index()], values[b.index()], values[c.index()], values[d.index()]])
                }
                op => panic!("{op:?} in straight-line code"),
            };
        }
        self.outputs.iter().map(|value| values[value.index()]).collect()
    }

    /// Calls a function whose inputs and first output are pairs of words, the low one first.
    fn call_wide(&self, a: u64, b: u64) -> u64 {
        let words = self.call(&[a as u32, (a >> 32) as u32, b as u32, (b >> 32) as u32]);
        words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
    }

    fn at<const N: usize>(&self, inputs: [f32; N]) -> f32 {
        f32::from_bits(self.call(&inputs.map(f32::to_bits))[0])
    }

    fn ops(&self) -> usize {
        self.code.insts.iter().filter(|inst| matches!(inst.op, Op::Prim(_))).count()
    }

    /// Asserts that the error is at most `bound` at each input, in a unit that depends on the exact value.
    #[track_caller]
    fn sweep(&self, exact: fn(f64) -> f64, inputs: impl Iterator<Item = f32>, unit: Unit, bound: f64) {
        let mut worst = 0.0f64;
        for x in inputs {
            let (found, wanted) = (self.at([x]), exact(x.into()));
            let error = (f64::from(found) - wanted).abs() / unit(x.into(), wanted);
            assert!(error <= bound, "{found:e} for {wanted:e} at {x:e} is off by {error:e}");
            worst = worst.max(error);
        }
        println!("{}: {worst:.2e} in {} ops", std::panic::Location::caller(), self.ops());
    }

    /// Asserts these exact results, and that every NaN gives a NaN.
    #[track_caller]
    fn gives(&self, cases: &[(f32, f32)]) {
        for (x, wanted) in cases.iter().copied().chain(NANS.map(|nan| (nan, f32::NAN))) {
            let found = self.at([x]);
            assert!(same(found, wanted), "{found:e} for {wanted:e} at {x:e}");
        }
    }
}

fn unary(function: fn(Float) -> Float) -> Function {
    Function::new(|[x]| vec![function(x.float()).bits()])
}

fn binary(function: for<'b> fn(Float<'b>, Float<'b>) -> Float<'b>) -> Function {
    Function::new(|[x, y]| vec![function(x.float(), y.float()).bits()])
}

/// The size of one unit of error, from the input and the exact result.
type Unit = fn(f64, f64) -> f64;
const ABSOLUTE: Unit = |_, _| 1.0;
const ULP: Unit = |_, exact| f64::from_bits(exact.to_bits() & 0x7FF << 52).max(f32::MIN_POSITIVE.into()) / 8_388_608.0;

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;
const NANS: [f32; 4] = [NAN, -NAN, f32::from_bits(0x7F80_0001), f32::from_bits(u32::MAX)];
const SAMPLES: u32 = 10_000;

/// Equal bits, or two NaNs.
fn same(a: impl Into<f64>, b: impl Into<f64>) -> bool {
    let (a, b) = (a.into(), b.into());
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Evenly spaced numbers, with both ends.
fn between(low: f32, high: f32) -> impl Iterator<Item = f32> {
    (0..=SAMPLES)
        .map(move |step| (f64::from(low) + f64::from(high - low) * f64::from(step) / f64::from(SAMPLES)) as f32)
        .map(move |x| x.min(high))
}

/// Positive numbers with as many in each binade, and both ends.
fn binades(low: f32, high: f32) -> impl Iterator<Item = f32> {
    let span = u64::from(high.to_bits() - low.to_bits());
    (0..=u64::from(SAMPLES)).map(move |step| f32::from_bits(low.to_bits() + (span * step / u64::from(SAMPLES)) as u32))
}

/// Numbers of both signs up to `high`, evenly spaced and then in every binade.
fn around_zero(high: f32) -> impl Iterator<Item = f32> {
    let signed = binades(1e-40, high).zip([1.0, -1.0].into_iter().cycle()).map(|(x, sign)| x * sign);
    between(-high.min(10.0), high.min(10.0)).chain(signed)
}

/// A xorshift generator with a fixed seed.
fn random() -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0x9E37_79B9_7F4A_7C15u64), |&state| {
        let state = state ^ state << 13;
        let state = state ^ state >> 7;
        Some(state ^ state << 17)
    })
}

/// Integers of `width` bits and both signs: those next to some powers of two, then `count` of random lengths.
fn integers(width: u32, count: usize) -> Vec<u64> {
    let powers = [0, 1, 3, 16, 24, 31, 32, 53, 63].into_iter().filter(|&place| place < width);
    let edges = powers.flat_map(|place| [(1u64 << place) - 1, 1 << place, (1 << place) + 1]);
    let others = random().take(count).map(|bits| bits >> (64 - width) >> (bits % u64::from(width)));
    edges.chain(others).flat_map(|x| [x, x.wrapping_neg() & u64::MAX >> (64 - width)]).collect()
}

/// The special floats, then random bits.
fn floats(count: usize) -> Vec<f32> {
    let edges = [0.0, 1e-45, 3e-39, f32::MIN_POSITIVE, 0.5, 1.0, 1.5, 2_147_483_648.0, 4_294_967_296.0, f32::MAX, INF];
    let others = random().take(count).map(|bits| f32::from_bits(bits as u32));
    edges.into_iter().flat_map(|x| [x, -x]).chain(NANS).chain(others).collect()
}

fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = (T, T)> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)))
}
