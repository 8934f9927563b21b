//! Runs texture code on one vector, and compares it with the specification's formulas in [`model`].

mod formats;
mod model;
mod sampling;
mod texels;

use super::*;
use crate::execute::kernel::{Builder, Code, EdgeId, Half, Op, VECTOR_LANES, ValueId, Vector};
use crate::resource::{Format, Image, Shape, Texel};

/// Finished code that reads the rows of its inputs with `Get`.
struct Program<'a> {
    image: &'a Image,
    code: Code,
    results: Vec<usize>,
    /// The values that back ends compute before all else, so that no branch skips them.
    per_job: Vec<bool>,
}

impl<'a> Program<'a> {
    fn new(image: &'a Image, build: impl for<'b> FnOnce(&Texture, &[Word<'b>]) -> Vec<Word<'b>>) -> Self {
        const INPUTS: u32 = 12;
        let builder = Builder::default();
        let inputs: Vec<Word> = (0..INPUTS).map(|row| builder.emit(Op::Get(row), &[])).collect();
        let memory = MemoryId { index: 0, constant: true };
        let texture = Texture { ty: type_of(image), layout: image.layout(), memory };
        image.check(&texture.ty).unwrap();
        let results = build(&texture, &inputs).iter().map(|word| word.value.index()).collect();
        let per_job = (0..builder.len() as u32).map(|at| builder.facts(ValueId(at)).per_job).collect();
        Self { image, code: builder.finish(), results, per_job }
    }

    /// Takes the inputs of each lane and gives its results. A load outside the image panics.
    fn run(&self, lanes: &[Vec<u32>]) -> Vec<Vec<u32>> {
        let code = &self.code;
        let mut values: Vec<Vector> = vec![[0; VECTOR_LANES]; code.insts.len()];
        let mut taken: Option<EdgeId> = None;
        for (at, inst) in code.insts.iter().enumerate() {
            let [a, b, c, d] = inst.args.map(|value| values[value.index()]);
            match (taken.filter(|_| !self.per_job[at]), inst.op) {
                (Some(edge), Op::Label(label)) if code[edge].target == label => {
                    for (param, arg) in code[label].iter().zip(&code[edge].args) {
                        values[param.index()] = values[arg.index()];
                    }
                    taken = None;
                }
                (Some(_), _) | (None, Op::Param) => {}
                (None, Op::Jump(edge)) => taken = Some(edge),
                (None, Op::BranchIfNone(edge)) => taken = a.iter().all(|mask| mask >> 31 == 0).then_some(edge),
                (None, op) => {
                    values[at] = std::array::from_fn(|lane| match op {
                        Op::Const(bits) => bits,
                        Op::Pattern(index) => code.patterns[index as usize][lane],
                        Op::Get(row) => lanes[lane % lanes.len()].get(row as usize).copied().unwrap_or(0),
                        Op::Prim(prim) => prim.eval([a[lane], b[lane], c[lane], d[lane]]),
                        Op::Quad(_) | Op::Shuffle => op.across_lanes(&a, &b, lane),
                        Op::Load(_) | Op::Read(..) => self.image.words()[a[lane] as usize],
                        Op::LoadPair(_, half) => self.image.words()[a[lane] as usize..][..2][half as usize],
                        _ => panic!("texture code has no {op:?}"),
                    });
                }
            }
        }
        (0..lanes.len()).map(|lane| self.results.iter().map(|&result| values[result][lane]).collect()).collect()
    }

    fn run_floats(&self, lanes: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let lanes: Vec<Vec<u32>> = lanes.iter().map(|lane| bytemuck::cast_slice(lane).to_vec()).collect();
        self.run(&lanes).iter().map(|lane| bytemuck::cast_slice(lane).to_vec()).collect()
    }

    /// The ops other than loads, and the loads, that the results need.
    fn cost(&self) -> (usize, usize) {
        let code = &self.code;
        let (mut live, mut cost) = (vec![false; code.insts.len()], (0, 0));
        for &result in &self.results {
            live[result] = true;
        }
        for (at, inst) in code.insts.iter().enumerate().rev() {
            if let Some(edge) = inst.op.edge() {
                for (param, arg) in code[code[edge].target].iter().zip(&code[edge].args) {
                    live[arg.index()] |= live[param.index()];
                }
            } else if !live[at] {
                continue;
            }
            for operand in inst.operands() {
                live[operand.index()] = true;
            }
            cost.0 += usize::from(matches!(inst.op, Op::Prim(_) | Op::Quad(_) | Op::Shuffle));
            cost.1 += usize::from(matches!(inst.op, Op::Load(_) | Op::LoadPair(_, Half::Low)));
        }
        cost
    }
}

fn type_of(image: &Image) -> ImageType {
    let dim = match image.shape() {
        Shape::D1(_) => Dim::D1,
        Shape::D2(_) => Dim::D2,
        Shape::D3(_) => Dim::D3,
        Shape::Cube(_) => Dim::Cube,
    };
    let texel = if image.format().is_integer() { Texel::Uint } else { Texel::Float };
    let (arrayed, multisampled) = (image.layers() > 1, image.layout().samples() > 1);
    ImageType { dim, arrayed, multisampled, storage: false, texel, format: Some(image.format()) }
}

struct Random(u64);

impl Random {
    fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as u32
    }

    /// In steps of 1/1024, so that products with small sizes are exact and the model takes the same texels.
    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (self.word() % ((high - low) * 1024.0) as u32) as f32 / 1024.0
    }

    fn image(&mut self, format: Format, shape: Shape, layers: u32, levels: u32) -> Image {
        let (size, faces) = match shape {
            Shape::D1(width) => ([width, 1, 1], 1),
            Shape::D2([width, height]) => ([width, height, 1], 1),
            Shape::D3(size) => (size, 1),
            Shape::Cube(side) => ([side, side, 1], 6),
        };
        let texels = |level: u32| size.map(|side| (side >> level).max(1)).iter().product::<u32>() * faces * layers;
        let bytes: Vec<Vec<u8>> = (0..levels)
            .map(|level| (0..texels(level) as usize * format.texel_bytes()).map(|_| self.word() as u8).collect())
            .collect();
        Image::from_levels(format, shape, layers, &bytes.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap()
    }
}

fn lookup<'b>(coords: &[Word<'b>], lod: Lod<'b>) -> Lookup<'b> {
    Lookup { coords: floats(coords), lod, min_lod: None, offset: None, reference: None }
}

fn floats<'b>(words: &[Word<'b>]) -> Vec<Float<'b>> {
    words.iter().map(|word| word.float()).collect()
}

fn texel_at<'b>(coords: &[Word<'b>]) -> TexelAt<'b> {
    TexelAt { coords: coords.to_vec(), level: None, sample: None }
}

#[track_caller]
fn assert_near(got: &[f32], expected: &[f64], tolerance: f64, case: impl std::fmt::Debug) {
    let near = got.iter().zip(expected).all(|(&got, expected)| (f64::from(got) - expected).abs() <= tolerance);
    assert!(near, "{got:?} is not {expected:?} for {case:?}");
}
