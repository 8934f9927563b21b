//! What one thread of this machine can do at best, in plain Rust.

use std::hint::black_box;

use spv2rp::Result;

use crate::best_time;

/// Enough independent sums to hide the latency of a multiply-add, and few enough to stay in registers.
const SUMS: usize = 12 * 8;
const STEPS: usize = 1 << 20;

/// Adds two arrays of this length into a third, and counts the bytes of all three.
pub fn bytes_per_second(floats: usize) -> Result<f64> {
    let (first, second, mut sums) = (vec![1f32; floats], vec![2f32; floats], vec![0f32; floats]);
    let time = best_time(|| {
        for ((sum, first), second) in sums.iter_mut().zip(black_box(&first)).zip(black_box(&second)) {
            *sum = first + second;
        }
        black_box(&mut sums);
        Ok(())
    })?;
    Ok((3 * size_of_val(&sums[..])) as f64 / time.as_secs_f64())
}

/// Does multiply-adds in registers, and counts two operations for each. On x86-64 it uses no more than AVX2.
pub fn flops_per_second() -> Result<f64> {
    let time = best_time(|| {
        multiply_adds();
        Ok(())
    })?;
    Ok((2 * SUMS * STEPS) as f64 / time.as_secs_f64())
}

#[inline(always)]
fn repeat(multiply_add: impl Fn(f32, f32, f32) -> f32) {
    let (mut sums, factor, term) = black_box(([1.0; SUMS], 0.5, 0.25));
    for _ in 0..STEPS {
        for sum in &mut sums {
            *sum = multiply_add(*sum, factor, term);
        }
    }
    black_box(sums);
}

#[cfg(not(target_arch = "x86_64"))]
fn multiply_adds() {
    repeat(f32::mul_add);
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "FMA is not in the baseline of x86-64")]
fn multiply_adds() {
    #[target_feature(enable = "avx2,fma")]
    fn fused() {
        repeat(f32::mul_add);
    }

    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: The CPU has both features.
        unsafe { fused() }
    } else {
        repeat(|sum, factor, term| sum * factor + term);
    }
}
