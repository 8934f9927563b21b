//! Reads and stores of one vector in AVX2. What doesn't lie as its place says goes lane by lane.
//!
//! Threads may race on a memory, which Rust allows only to atomics. So the accesses are in assembly, where each word
//! is moved whole, as by a relaxed atomic.

use std::arch::asm;
use std::arch::x86_64::*;
use std::marker::PhantomData;

use bytemuck::cast;

use super::access::{read_vector, store_vector};
use crate::execute::backend::machine::Memory;
use crate::execute::kernel::{Place, Spread, VECTOR_LANES, Vector};

const QUAD: usize = VECTOR_LANES / 2;

/// The words of a memory that may be read, or those that may be written.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    start: *const u32,
    /// At most `i32::MAX`.
    len: usize,
    memory: PhantomData<Memory<'a>>,
}

impl<'a> Words<'a> {
    pub fn readable(memory: Memory<'a>) -> Self {
        match memory {
            Memory::Constant(words) => Self::of(words),
            Memory::Shared(words) => Self::of(words),
        }
    }

    fn of<Word>(words: &'a [Word]) -> Self {
        const { assert!(size_of::<Word>() == size_of::<u32>()) };
        Self { start: words.as_ptr().cast(), len: words.len().min(i32::MAX as usize), memory: PhantomData }
    }

    /// The address of a word, if so many from it on are inside.
    #[inline(always)]
    fn span(self, first: u32, count: usize) -> Option<*const u32> {
        (first as usize + count <= self.len).then(|| self.start.wrapping_add(first as usize))
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn counting() -> __m256i {
    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn from_first(indices: &Vector) -> __m256i {
    _mm256_sub_epi32(cast(*indices), _mm256_set1_epi32(indices[0].cast_signed()))
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn gather(words: Words, indices: __m256i) -> __m256i {
    let not_negative = _mm256_cmpgt_epi32(indices, _mm256_set1_epi32(-1));
    let inside = _mm256_and_si256(not_negative, _mm256_cmpgt_epi32(_mm256_set1_epi32(words.len as i32), indices));
    let mut found = _mm256_setzero_si256();
    // SAFETY: it reads only the lanes of `inside`.
    unsafe {
        asm!(
            "vpgatherdd {found}, [{start} + {indices} * 4], {inside}",
            found = inout(ymm_reg) found,
            start = in(reg) words.start,
            indices = in(ymm_reg) indices,
            inside = inout(ymm_reg) inside => _,
            options(readonly, nostack, preserves_flags),
        );
    }
    found
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn run_at(words: Words, first: u32) -> Option<__m256i> {
    let (at, run) = (words.span(first, VECTOR_LANES)?, &mut _mm256_setzero_si256());
    // SAFETY: `span` has checked the range.
    unsafe { asm!("vmovdqu {}, [{}]", out(ymm_reg) *run, in(reg) at, options(readonly, nostack, preserves_flags)) };
    Some(*run)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
fn quad_at(words: Words, first: u32) -> Option<__m128i> {
    let (at, quad) = (words.span(first, QUAD)?, &mut _mm_setzero_si128());
    // SAFETY: `span` has checked the range.
    unsafe { asm!("vmovdqu {}, [{}]", out(xmm_reg) *quad, in(reg) at, options(readonly, nostack, preserves_flags)) };
    Some(*quad)
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn read_near(words: Words, indices: &Vector) -> __m256i {
    let distances = from_first(indices);
    let is_near = _mm256_testz_si256(distances, _mm256_set1_epi32(!(VECTOR_LANES as i32 - 1))) == 1;
    if is_near && let Some(run) = run_at(words, indices[0]) {
        return _mm256_permutevar8x32_epi32(run, distances);
    }
    gather(words, cast(*indices))
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn read_run(words: Words, offset: u32, indices: &Vector) -> __m256i {
    match run_at(words, indices[0].wrapping_add(offset)) {
        Some(run) => run,
        None => gather(words, _mm256_add_epi32(cast(*indices), _mm256_set1_epi32(offset.cast_signed()))),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn read_quads(memory: Memory, words: Words, place: Place, indices: &Vector) -> __m256i {
    match (quad_at(words, place.word(indices, 0)), quad_at(words, place.word(indices, QUAD))) {
        (Some(low), Some(high)) => _mm256_set_m128i(high, low),
        _ => cast(read_vector(memory, place, indices)),
    }
}

#[inline]
#[target_feature(enable = "avx2,fma")]
pub(super) fn store(memory: Memory, place: Place, [indices, values, mask]: [&Vector; 3]) {
    let (words, on) = (Words::of(memory.writable()), _mm256_movemask_ps(cast(*mask)));
    let is_done = match place.spread {
        _ if on == 0 => true,
        Spread::Run => store_run(words, place.word(indices, 0), values, mask),
        Spread::Near => {
            let is_run = _mm256_movemask_epi8(_mm256_cmpeq_epi32(from_first(indices), counting())) == -1;
            is_run && store_run(words, indices[0], values, mask)
        }
        Spread::Quad { words: 4, .. } => on == 0xFF && store_quads(words, place, indices, values),
        Spread::Quad { .. } | Spread::Any | Spread::Same => false,
    };
    if is_done {
        return;
    }
    if let Spread::Quad { .. } = place.spread {
        store_vector(memory, place, indices, values, mask);
    } else {
        let mut left = on;
        while left != 0 {
            let lane = left.trailing_zeros() as usize % VECTOR_LANES;
            memory.store(indices[lane].wrapping_add(place.offset), values[lane]);
            left &= left - 1;
        }
    }
}

/// Returns false, and stores nothing, unless the whole vector is inside.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn store_run(words: Words, first: u32, values: &Vector, mask: &Vector) -> bool {
    let Some(at) = words.span(first, VECTOR_LANES) else { return false };
    let (values, mask): (__m256, __m256) = (cast(*values), cast(*mask));
    // SAFETY: `span` has checked the range, and writable words are atomics.
    unsafe {
        if _mm256_movemask_ps(mask) == 0xFF {
            asm!("vmovups [{}], {}", in(reg) at, in(ymm_reg) values, options(nostack, preserves_flags));
        } else {
            asm!("vmaskmovps [{}], {}, {}", in(reg) at, in(ymm_reg) mask, in(ymm_reg) values, options(nostack, preserves_flags));
        }
    }
    true
}

/// Likewise, unless both quads are.
#[inline]
#[target_feature(enable = "avx2,fma")]
fn store_quads(words: Words, place: Place, indices: &Vector, values: &Vector) -> bool {
    let [Some(low), Some(high)] =
        [words.span(place.word(indices, 0), QUAD), words.span(place.word(indices, QUAD), QUAD)]
    else {
        return false;
    };
    let quads: [__m128i; 2] = cast(*values);
    for (at, quad) in [(low, quads[0]), (high, quads[1])] {
        // SAFETY: `span` has checked the range, and writable words are atomics.
        unsafe { asm!("vmovdqu [{}], {}", in(reg) at, in(xmm_reg) quad, options(nostack, preserves_flags)) };
    }
    true
}
