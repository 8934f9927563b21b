//! Samples, gathers and levels of detail.

use super::model::Request;
use super::*;
use crate::resource::{AddressMode, Border, Compare, Filter, Sampler};

const MODES: [AddressMode; 5] = [
    AddressMode::Repeat,
    AddressMode::MirroredRepeat,
    AddressMode::ClampToEdge,
    AddressMode::ClampToBorder,
    AddressMode::MirrorClampToEdge,
];

fn images() -> Vec<Image> {
    let random = &mut Random(5);
    vec![
        random.image(Format::Rgba8Unorm, Shape::D2([8, 4]), 1, 4),
        random.image(Format::Rgba8Srgb, Shape::D2([7, 5]), 3, 3),
        random.image(Format::Bgra8Unorm, Shape::D2([12, 8]), 1, 1),
        random.image(Format::Rgb16Snorm, Shape::D1(6), 2, 1),
        random.image(Format::R5G6B5Unorm, Shape::D3([4, 3, 2]), 1, 2),
        random.image(Format::Rgba8Unorm, Shape::Cube(4), 1, 3),
        random.image(Format::Rg16Unorm, Shape::Cube(3), 2, 1),
    ]
}

fn samplers(random: &mut Random) -> Vec<Sampler> {
    let filter = |bit: usize| if bit & 1 == 0 { Filter::Linear } else { Filter::Nearest };
    let sampler = |case: usize| Sampler {
        filter: filter(case),
        min_filter: Some(filter(case >> 1)),
        mipmap: filter(case >> 2),
        address: [MODES[case % 5], MODES[random.word() as usize % 5], MODES[random.word() as usize % 5]],
        border: [Border::TransparentBlack, Border::OpaqueBlack, Border::OpaqueWhite][case % 3],
        lod_bias: [0.0, 0.25][random.word() as usize % 2],
        min_lod: [0.0, -1.0, 0.0, 0.75][random.word() as usize % 4],
        max_lod: [1000.0, 1.25][random.word() as usize % 2],
        ..Sampler::default()
    };
    (0..40).map(sampler).collect()
}

/// The coordinates that the texture takes, from three spatial inputs and the layer.
fn coords<'b>(texture: &Texture, inputs: &[Word<'b>]) -> Vec<Word<'b>> {
    let spatial = if texture.ty.dim == Dim::Cube { 3 } else { texture.axes() };
    inputs[..spatial].iter().copied().chain(texture.ty.arrayed.then_some(inputs[3])).collect()
}

fn offset_for(image: &Image, wanted: bool) -> [i64; 3] {
    match image.shape() {
        Shape::D1(_) if wanted => [-8, 0, 0],
        Shape::D2(_) if wanted => [7, -3, 0],
        Shape::D3(_) if wanted => [-1, 5, 2],
        _ => [0; 3],
    }
}

/// The level of detail is input 4.
fn explicit<'a>(image: &'a Image, sampler: &Sampler, offset: [i64; 3]) -> Program<'a> {
    Program::new(image, |texture, inputs| {
        let offset = Some(offset.map(|by| inputs[0].builder.word(by as u32)).to_vec());
        let lookup = Lookup { offset, ..lookup(&coords(texture, inputs), Lod::Explicit(inputs[4].float())) };
        texture.sample(sampler, &lookup).to_vec()
    })
}

fn random_lanes(random: &mut Random) -> Vec<Vec<f32>> {
    (0..VECTOR_LANES).map(|_| (0..5).map(|_| random.between(-2.0, 3.0)).collect()).collect()
}

fn request<'a>(image: &'a Image, sampler: Sampler, lane: &[f32], offset: [i64; 3]) -> Request<'a> {
    Request { image, sampler, coords: [0, 1, 2, 3].map(|at| lane[at].into()), offset }
}

#[test]
fn samples_follow_the_formulas_whatever_other_lanes_do() {
    let random = &mut Random(6);
    for (image, with_offset) in images().iter().flat_map(|image| [(image, false), (image, true)]) {
        for sampler in samplers(random) {
            let (offset, lanes) = (offset_for(image, with_offset), random_lanes(random));
            let program = explicit(image, &sampler, offset);
            let results = program.run_floats(&lanes);
            for (lane, got) in lanes.iter().zip(&results) {
                let expected = request(image, sampler, lane, offset).sample(lane[4].into());
                let tolerance = if image.format() == Format::Bgra8Unorm { 1.0 / 256.0 } else { 1e-5 };
                assert_near(got, &expected, tolerance, (image, sampler, lane, offset));
            }
            assert_eq!(program.run_floats(&lanes[..1])[0], results[0]);
        }
    }
}

#[test]
fn wild_coordinates_read_inside_and_ignore_the_bits_of_a_nan() {
    let random = &mut Random(7);
    let wild = [f32::NAN, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -3e9, -1e-30, 0.0, 1.0];
    for image in &images() {
        for (case, sampler) in samplers(random).into_iter().enumerate().take(20) {
            let program = Program::new(image, |texture, inputs| {
                let lod = Lod::Implicit { bias: Some(inputs[4].float()) };
                let offset = (case % 3 == 0).then(|| inputs[5..8].iter().map(|by| by.float().to_int()).collect());
                let min_lod = Some(inputs[8].float());
                texture.sample(&sampler, &Lookup { offset, min_lod, ..lookup(&coords(texture, inputs), lod) }).to_vec()
            });
            let lane = |_| (0..9).map(|_| wild[random.word() as usize % wild.len()]).collect();
            let mut lanes: Vec<Vec<f32>> = (0..VECTOR_LANES).map(lane).collect();
            let results = program.run_floats(&lanes);
            assert!(results.iter().flatten().all(|value| value.abs() <= 1.0), "{results:?}");
            lanes.iter_mut().flatten().filter(|value| value.is_nan()).for_each(|nan| *nan = f32::from_bits(!0));
            assert_eq!(program.run_floats(&lanes), results);
        }
    }
}

#[test]
fn cube_seams_and_corners_blend_and_gather_their_neighbours() {
    let image = Random(8).image(Format::Rgba8Unorm, Shape::Cube(4), 1, 1);
    let sampler = Sampler::default();
    let program = Program::new(&image, |texture, inputs| {
        let lookup = lookup(&inputs[..3], Lod::Implicit { bias: None });
        [texture.sample(&sampler, &lookup), texture.gather(&sampler, &lookup, inputs[0].builder.word(1), None)].concat()
    });
    let steps = [-1.0, -0.875, 0.125, 0.9375, 1.0];
    for lane in (0..125).map(|at| vec![steps[at % 5], steps[at / 5 % 5], steps[at / 25], 0.0]) {
        let request = request(&image, sampler, &lane, [0; 3]);
        let block = request.footprint(0, Filter::Linear);
        let expected = [request.sample(0.0), [2, 3, 1, 0].map(|at| block[at].0[1])].concat();
        assert_near(&program.run_floats(std::slice::from_ref(&lane))[0], &expected, 1e-5, &lane);
    }
}

#[test]
fn gathers_take_one_offset_or_four() {
    const OFFSETS: [[i64; 2]; 4] = [[-3, 1], [0, 0], [9, -8], [2, 2]];
    let random = &mut Random(9);
    let image = random.image(Format::Rgba8Uint, Shape::D2([5, 4]), 2, 2);
    for sampler in samplers(random).into_iter().take(15) {
        let program = Program::new(&image, |texture, inputs| {
            let offsets = OFFSETS.map(|offset| offset.map(|by| inputs[0].builder.word(by as u32)));
            let plain = || lookup(&coords(texture, inputs), Lod::Explicit(inputs[4].float()));
            let (moved, alpha) = (Lookup { offset: Some(offsets[0].into()), ..plain() }, inputs[0].builder.word(3));
            let gathers = [(plain(), None), (moved, None), (plain(), Some(offsets))];
            let texels = gathers.iter().flat_map(|(lookup, four)| texture.gather(&sampler, lookup, alpha, *four));
            texels.map(|texel| texel.int_to_float().bits()).collect()
        });
        let lanes = random_lanes(random);
        for (lane, got) in lanes.iter().zip(program.run_floats(&lanes)) {
            let blocks = OFFSETS.map(|[x, y]| request(&image, sampler, lane, [x, y, 0]).footprint(0, Filter::Linear));
            let whole = |block: usize| [2, 3, 1, 0].map(|at| blocks[block][at].0[3]);
            let expected = [whole(1), whole(0), [0, 1, 2, 3].map(|block| blocks[block][0].0[3])].concat();
            assert_near(&got, &expected, 0.0, (sampler, lane));
        }
    }
}

#[test]
fn a_picture_drawn_at_its_own_size_keeps_its_texels() {
    let image = Random(12).image(Format::Rgba8Unorm, Shape::D2([1921, 3]), 1, 1);
    let program = Program::new(&image, |texture, inputs| {
        texture.sample(&Sampler::default(), &lookup(&inputs[..2], Lod::Implicit { bias: None })).to_vec()
    });
    for x in (0..1921).step_by(17) {
        let got = program.run_floats(&[vec![(x as f32 + 0.5) / 1921.0, 2.5 / 3.0]]);
        assert_near(&got[0], &model::texel(&image, 0, 0, [x, 2, 0]), 2e-7, x);
    }
}

#[test]
fn integers_are_never_blended() {
    let image = Image::from_levels(Format::R8Sint, Shape::D1(2), 1, &[&[0xFE, 9], &[5]]).unwrap();
    let lanes = [[0.45f32, 0.4], [0.55, 0.5], [0.55, 0.6]].map(|[u, lod]| vec![u.to_bits(), 0, 0, 0, lod.to_bits()]);
    let results = explicit(&image, &Sampler::default(), [0; 3]).run(&lanes);
    assert_eq!(results, [[-2i32 as u32, 0, 0, 1], [9, 0, 0, 1], [5, 0, 0, 1]]);
}

#[test]
fn an_unused_level_stays_out_even_if_it_is_infinite() {
    let levels = [bytemuck::cast_slice(&[1.0f32, 3.0]), bytemuck::cast_slice(&[f32::INFINITY])];
    let image = Image::from_levels(Format::R32Float, Shape::D1(2), 1, &levels).unwrap();
    let lanes = [0.0, 0.5].map(|lod| vec![0.5, 0.0, 0.0, 0.0, lod]);
    assert_eq!(explicit(&image, &Sampler::default(), [0; 3]).run_floats(&lanes)[0][0], 2.0);
}

#[test]
fn depths_are_compared_before_they_are_blended() {
    let image = Image::new(Format::D16Unorm, [2, 1], &[0x33, 0x33, 0xFF, 0xFF]).unwrap();
    let cases = [
        (Compare::LessOrEqual, [1.0, 0.25]),
        (Compare::Less, [0.25, 0.0]),
        (Compare::Equal, [0.75, 0.25]),
        (Compare::NotEqual, [0.25, 0.75]),
        (Compare::Greater, [0.0, 0.75]),
        (Compare::GreaterOrEqual, [0.75, 1.0]),
        (Compare::Never, [0.0, 0.0]),
        (Compare::Always, [1.0, 1.0]),
    ];
    for (compare, expected) in cases {
        let program = Program::new(&image, |texture, inputs| {
            let reference = Some(inputs[2].float());
            let lookup = Lookup { reference, ..lookup(&inputs[..2], Lod::Implicit { bias: None }) };
            texture.sample(&Sampler { compare, ..Sampler::default() }, &lookup)[..1].to_vec()
        });
        let results = program.run_floats(&[0.2, 7.0].map(|reference| vec![0.375, 0.5, reference]));
        assert_eq!(results.concat(), expected, "{compare:?}");
    }
}

#[test]
fn the_level_of_detail_follows_the_longer_derivative() {
    let random = &mut Random(13);
    let sampler = Sampler { lod_bias: 0.5, max_lod: 1.75, ..Sampler::default() };
    for image in images().iter().flat_map(|image| [image; 20]) {
        let is_cube = matches!(image.shape(), Shape::Cube(_));
        let [origin, along_x, along_y] = [(); 3].map(|()| [(); 3].map(|()| random.between(-0.6, 0.6)));
        let moved = |by: [f32; 3], scale: f64| [0, 1, 2].map(|at| f64::from(origin[at]) + f64::from(by[at]) * scale);
        let texels = |by: [f32; 3]| {
            const STEP: f64 = 1e-7;
            let place =
                |scale| if is_cube { model::project(moved(by, scale)).1.to_vec() } else { moved(by, scale).into() };
            let axes = if let Shape::D1(_) = image.shape() { 1 } else { 2 + usize::from(image.size()[2] > 1) };
            let step = |at: usize| (place(STEP)[at] - place(0.0)[at]) / STEP * f64::from(image.size()[at]);
            (0..axes).map(|at| step(at).powi(2)).sum::<f64>().sqrt()
        };
        let lod = texels(along_x).max(texels(along_y)).log2();

        let program = Program::new(image, |texture, inputs| {
            let coords = coords(texture, inputs);
            let lods = [Lod::Implicit { bias: None }, Lod::Gradients(floats(&inputs[4..7]), floats(&inputs[7..10]))];
            let samples = lods.map(|lod| texture.sample(&sampler, &lookup(&coords, lod)));
            [&texture.query_lod(&sampler, &floats(&coords)).map(Float::bits), samples.as_flattened()].concat()
        });
        let lane = |by| [&moved(by, 1.0).map(|at| at as f32)[..], &[0.0], &along_x, &along_y].concat();
        let quad = [[0.0; 3], along_x, along_y, [9.0; 3]].map(lane);
        let color = request(image, sampler, &quad[0], [0; 3]).sample(lod);
        let level = (lod + 0.5).clamp(0.0, f64::from(image.levels() - 1).min(1.75));
        let got = program.run_floats(&quad).remove(0);
        assert_near(&got[..2], &[level, lod + 0.5], 1e-3, &quad);
        assert_near(&got[2..], &[color, color].concat(), 1.0 / 256.0, &quad);
    }
}

#[test]
fn the_common_lookups_stay_short() {
    let cost = |levels, mode| {
        let image = Random(11).image(Format::Rgba8Unorm, Shape::D2([256, 256]), 1, levels);
        let sampler = Sampler { address: [mode; 3], ..Sampler::default() };
        let program = Program::new(&image, |texture, inputs| {
            texture.sample(&sampler, &lookup(&inputs[..2], Lod::Implicit { bias: None }))[..3].to_vec()
        });
        program.cost()
    };
    // These count every way through the code, and a pair as one load. Away from the edges, a level takes two.
    assert_eq!([cost(1, AddressMode::ClampToEdge), cost(9, AddressMode::Repeat)], [(88, 7), (202, 12)]);
}
