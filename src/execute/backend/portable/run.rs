//! The interpreter. It is plain Rust over arrays of lanes, which runs on any CPU.

use std::array::from_fn;

use super::{Action, CHUNK_LANES, Chunk, Home, Plan, Step};
use crate::execute::backend::machine::{Executable, Machine, Memory};
use crate::execute::kernel::{Op, Prim, VECTOR_LANES, Vector};

struct Interpreter<'a, const LANES: usize> {
    plan: &'a Plan,
    memories: Vec<Memory<'a>>,
    frame: Vec<Chunk<LANES>>,
    rows: Vec<[u32; LANES]>,
    /// Word by word, each for all the lanes.
    locals: Vec<[u32; LANES]>,
    next: usize,
    fuel: i32,
}

impl Executable for Plan {
    fn lanes(&self) -> usize {
        self.chunks * self.chunk_lanes
    }

    fn machine<'a>(&'a self, job_values: &[Vector], memories: &[Memory<'a>]) -> Box<dyn Machine + 'a> {
        match self.chunk_lanes {
            VECTOR_LANES => Box::new(Interpreter::<VECTOR_LANES>::new(self, job_values, memories)),
            _ => Box::new(Interpreter::<CHUNK_LANES>::new(self, job_values, memories)),
        }
    }
}

impl<const LANES: usize> Machine for Interpreter<'_, LANES> {
    fn rows(&mut self) -> &mut [u32] {
        self.rows.as_flattened_mut()
    }

    fn fuel(&mut self) -> &mut i32 {
        &mut self.fuel
    }

    fn start(&mut self) -> Option<u32> {
        self.locals.fill([0; LANES]);
        self.next = 0;
        self.resume()
    }

    fn resume(&mut self) -> Option<u32> {
        self.run()
    }
}

impl Home {
    #[inline(always)]
    fn chunk(self, index: usize) -> usize {
        self.first as usize + index * self.stride as usize
    }
}

impl<'a, const LANES: usize> Interpreter<'a, LANES> {
    fn new(plan: &'a Plan, job_values: &[Vector], memories: &[Memory<'a>]) -> Self {
        let mut frame = vec![Chunk([0; LANES]); plan.frame_chunks];
        for (chunk, value) in frame.iter_mut().zip(&plan.pooled) {
            chunk.0 = from_fn(|lane| job_values[value.index()][lane % VECTOR_LANES]);
        }
        let zeros = |count: usize| vec![[0; LANES]; count * plan.chunks];
        let (rows, locals) = (zeros(plan.rows), zeros(plan.local_words));
        Self { plan, memories: memories.to_vec(), frame, rows, locals, next: usize::MAX, fuel: 0 }
    }

    fn run(&mut self) -> Option<u32> {
        let Plan { steps, chunks, local_words, .. } = self.plan;
        let (frame, chunks, last_local) = (&mut self.frame[..], *chunks, local_words.saturating_sub(1));
        let mut next = std::mem::replace(&mut self.next, usize::MAX);
        #[cfg(target_arch = "x86_64")]
        let avx2 = super::avx2::Avx2::detect().filter(|_| self.plan.uses_extensions);
        loop {
            #[cfg(target_arch = "x86_64")]
            if let Some(avx2) = avx2 {
                next = avx2.run(steps, next, frame, chunks, &self.memories, &mut self.fuel);
            }
            let Some(step) = steps.get(next) else { break };
            next += 1;
            let [first, second, third, _] = step.operands;
            match step.action {
                Action::Op(Op::Prim(prim)) => primitive(prim, frame, step, chunks),
                Action::Copy => each(
                    frame,
                    step,
                    chunks,
                    #[inline(always)]
                    |[a]| *a,
                ),
                Action::Goto(target) => next = target as usize,
                Action::GotoIfNone(target) => {
                    let mut any = [0; LANES];
                    for chunk in 0..chunks {
                        any.iter_mut().zip(frame[first.chunk(chunk)].0).for_each(|(any, lane)| *any |= lane);
                    }
                    if any.iter().fold(0, |any, lane| any | lane) >> 31 == 0 {
                        next = target as usize;
                    }
                }
                Action::Op(Op::Load(memory)) => match self.memories[usize::from(memory.index)] {
                    memory if first.stride == 0 && step.result.stride == 0 => {
                        frame[step.result.chunk(0)].0 = [memory.load(frame[first.chunk(0)].0[0]); LANES];
                    }
                    Memory::Constant(words @ [.., _]) => each(
                        frame,
                        step,
                        chunks,
                        #[inline(always)]
                        |[at]| {
                            lanes(
                                #[inline(always)]
                                |lane| words[(at[lane] as usize).min(words.len() - 1)],
                            )
                        },
                    ),
                    memory => each(frame, step, chunks, |[at]| at.map(|index| memory.load(index))),
                },
                Action::Op(Op::LoadPair(memory, half)) => {
                    let memory = self.memories[usize::from(memory.index)];
                    each(frame, step, chunks, |[at]| lanes(|lane| memory.load(at[lane].wrapping_add(half as u32))));
                }
                Action::Op(Op::Store(memory)) => {
                    let memory = self.memories[usize::from(memory.index)];
                    for chunk in 0..chunks {
                        let [at, value, mask] = [first, second, third].map(|home| &frame[home.chunk(chunk)].0);
                        (0..LANES)
                            .filter(|&lane| mask[lane] >> 31 == 1)
                            .for_each(|lane| memory.store(at[lane], value[lane]));
                    }
                }
                Action::Op(Op::LoadLocal) => {
                    for chunk in 0..chunks {
                        let at = frame[first.chunk(chunk)].0;
                        let word = |lane: usize| &self.locals[(at[lane] as usize).min(last_local) * chunks + chunk];
                        frame[step.result.chunk(chunk)].0 =
                            if at == [at[0]; LANES] { *word(0) } else { from_fn(|lane| word(lane)[lane]) };
                    }
                }
                Action::Op(Op::StoreLocal) => {
                    for chunk in 0..chunks {
                        let [at, value, mask] = [first, second, third].map(|home| &frame[home.chunk(chunk)].0);
                        let word = |lane: usize| (at[lane] as usize).min(last_local) * chunks + chunk;
                        if *at == [at[0]; LANES] {
                            let old = &mut self.locals[word(0)];
                            *old = lanes(
                                #[inline(always)]
                                |lane| Prim::Select.eval([mask[lane], value[lane], old[lane], 0]),
                            );
                        } else {
                            (0..LANES)
                                .filter(|&lane| mask[lane] >> 31 == 1)
                                .for_each(|lane| self.locals[word(lane)][lane] = value[lane]);
                        }
                    }
                }
                Action::Op(Op::Get(row)) => {
                    (0..chunks)
                        .for_each(|chunk| frame[step.result.chunk(chunk)].0 = self.rows[row as usize * chunks + chunk]);
                }
                Action::Op(Op::Put(row)) => {
                    (0..chunks)
                        .for_each(|chunk| self.rows[row as usize * chunks + chunk] = frame[first.chunk(chunk)].0);
                }
                Action::Op(Op::GetFirst(row)) => {
                    frame[step.result.chunk(0)].0 = [self.rows[row as usize * chunks][0]; LANES];
                }
                Action::Op(Op::PutAt { first: row, count }) => {
                    let row = row as usize + frame[second.chunk(0)].0[0].min(count.saturating_sub(1).into()) as usize;
                    (0..chunks).for_each(|chunk| self.rows[row * chunks + chunk] = frame[first.chunk(chunk)].0);
                }
                Action::Op(Op::Tick(_)) if self.fuel > 0 => self.fuel -= 1,
                Action::Op(op @ (Op::Tick(request) | Op::Yield(request))) => {
                    if let Op::Tick(_) = op {
                        self.fuel -= 1;
                        (0..chunks).for_each(|chunk| self.rows[chunk] = frame[first.chunk(chunk)].0);
                    }
                    self.next = next;
                    return Some(request);
                }
                Action::Op(op @ Op::Quad(_)) => each(
                    frame,
                    step,
                    chunks,
                    #[inline(always)]
                    |[a]| across(op, a, a),
                ),
                Action::Op(Op::Shuffle) => each(
                    frame,
                    step,
                    chunks,
                    #[inline(always)]
                    |[a, b]| across(Op::Shuffle, a, b),
                ),
                Action::Op(_) => each(
                    frame,
                    step,
                    chunks,
                    #[inline(always)]
                    |[a]| across(Op::Ballot, a, a),
                ),
            }
        }
        None
    }
}

/// `array::from_fn` is not always inlined, and is then not vectorized.
#[inline(always)]
fn lanes<const LANES: usize>(lane: impl Fn(usize) -> u32) -> [u32; LANES] {
    let mut result = [0; LANES];
    for (index, word) in result.iter_mut().enumerate() {
        *word = lane(index);
    }
    result
}

#[inline(always)]
fn across<const LANES: usize>(op: Op, a: &[u32; LANES], b: &[u32; LANES]) -> [u32; LANES] {
    let (a, b) = (a.as_chunks().0, b.as_chunks().0);
    lanes(
        #[inline(always)]
        |lane| op.across_lanes(&a[lane / VECTOR_LANES], &b[lane / VECTOR_LANES], lane % VECTOR_LANES),
    )
}

#[inline(always)]
fn each<const N: usize, const LANES: usize>(
    frame: &mut [Chunk<LANES>],
    step: &Step,
    chunks: usize,
    compute: impl Fn([&[u32; LANES]; N]) -> [u32; LANES],
) {
    for chunk in 0..if step.result.stride == 0 { 1 } else { chunks } {
        let mut operands = [&[0; LANES]; N];
        for (operand, home) in operands.iter_mut().zip(&step.operands) {
            *operand = &frame[home.chunk(chunk)].0;
        }
        frame[step.result.chunk(chunk)].0 = compute(operands);
    }
}

#[inline(always)]
fn lane_wise<const N: usize, const LANES: usize>(prim: Prim, frame: &mut [Chunk<LANES>], step: &Step, chunks: usize) {
    each::<N, LANES>(
        frame,
        step,
        chunks,
        #[inline(always)]
        |from| {
            lanes(
                #[inline(always)]
                |lane| prim.eval([from[0][lane], from[1 % N][lane], from[2 % N][lane], from[3 % N][lane]]),
            )
        },
    );
}

/// Gives each primitive a loop of its own, in which it is a constant.
#[inline(always)]
fn primitive<const LANES: usize>(prim: Prim, frame: &mut [Chunk<LANES>], step: &Step, chunks: usize) {
    macro_rules! by_arity {
        ($($arity:literal: $($name:ident)*;)*) => {
            match prim {
                $($(Prim::$name => lane_wise::<$arity, LANES>(Prim::$name, frame, step, chunks),)*)*
                Prim::Double(..) => lane_wise::<4, LANES>(prim, frame, step, chunks),
            }
        };
    }
    by_arity! {
        1: Sqrt Floor Ceil Trunc RoundEven IAbs IntToFloat FloatToInt;
        2: FAdd FSub FMul FDiv FMin FMax ReplaceNan FEq FNe FLt FLe IAdd ISub IMul UMulHigh SDiv SMin SMax UMin UMax
           IEq SLt And AndNot Or Xor Shl Shr Sar;
        3: Fma Fms Fnma Select;
    }
}
