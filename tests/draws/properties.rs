//! What holds for any mesh.

use serde_json::{Value, json};
use spv2rp::pipeline::{Blend, Pipeline};
use spv2rp::{Attribute, Backend, Indices, Job, Output, Shader};

use crate::backends::backends;
use crate::harness::{Shaders, channel, colours};
use crate::seeded::{Random, for_each_case};

type Position = [f32; 4];

fn between(random: &mut Random, least: f32, most: f32) -> f32 {
    least + (most - least) * (random.word() >> 8) as f32 / (1 << 24) as f32
}

fn bytes(vectors: &[[f32; 4]]) -> Attribute<'static> {
    Attribute::new(bytemuck::cast_slice(vectors).to_vec())
}

fn job(size: [u32; 2], positions: &[Position], pipeline: &Pipeline) -> Job<'static> {
    let job = Job::new().with_vertex_shader("plain.wgsl").with_shader("plain.wgsl").size(size[0], size[1]);
    job.attribute("position", bytes(positions)).pipeline(pipeline.clone())
}

fn run(shaders: &Shaders, job: Job, backend: Backend, threads: usize) -> Output {
    shaders.sequence_of(job, |listing| Shader::new(listing).backend(backend).threads(threads)).unwrap().run().unwrap()
}

/// Two triangles for each cell of a grid, with either diagonal and either winding.
fn triangles_of_a_grid(random: &mut Random, cells: u32) -> Vec<u32> {
    let mut indices = Vec::new();
    for first in (0..cells * cells).map(|cell| cell + cell / cells) {
        let mut ring = [first, first + 1, first + cells + 2, first + cells + 1];
        ring.rotate_left(random.below(4));
        for mut triangle in [[ring[0], ring[1], ring[2]], [ring[0], ring[2], ring[3]]] {
            random.shuffle(&mut triangle);
            indices.extend(triangle);
        }
    }
    indices
}

/// Each fragment adds one to the red of its samples.
fn layers(shaders: &Shaders, random: &mut Random, size: [u32; 2], positions: &[Position], cells: u32) -> Vec<f32> {
    let mut pipeline = Pipeline::default();
    (pipeline.blend, pipeline.clear, pipeline.samples) = (Blend::ADD, Some([0.0; 4]), Some(random.pick(&[1, 1, 4])));
    let job =
        job(size, positions, &pipeline).set("colour", 1).indices(Indices::new(&triangles_of_a_grid(random, cells)));
    channel(&run(shaders, job, Backend::Native, 2), 0)
}

#[test]
fn a_mesh_has_no_cracks_and_no_pixel_drawn_twice() {
    let shaders = Shaders::wgsl(&[]);
    for_each_case(60, |random| {
        let (size, cells) = ([0; 2].map(|_| 1 + random.below(70) as u32), 1 + random.below(12) as u32);
        // Some reach far past the picture, where they are clipped. In the others, many edges go through centres.
        let (reach, is_on_centres) = random.pick(&[(1.0, true), (1.0, false), (3.0, false), (1e5, false)]);
        let mut along = |line: u32, side: u32| {
            let shift = if line.is_multiple_of(cells) { 0.0 } else { between(random, -0.2, 0.2) };
            let place = (2.0 * (line as f32 + shift) / cells as f32 - 1.0) * reach;
            let snaps = is_on_centres && side >= 8 * cells;
            if snaps { (place * side as f32).round() / side as f32 } else { place }
        };
        let places: Vec<[f32; 2]> = (0..(cells + 1).pow(2))
            .map(|at| [along(at % (cells + 1), size[0]), along(at / (cells + 1), size[1])])
            .collect();
        let in_perspective = |[x, y]: [f32; 2]| {
            let w = random.pick(&[0.5, 1.0, 4.0]);
            [x * w, y * w, 0.5 * w, w]
        };
        let positions: Vec<Position> = places.into_iter().map(in_perspective).collect();
        let layers = layers(&shaders, random, size, &positions, cells);
        assert!(layers.iter().all(|&count| count == 1.0), "{layers:?}");
    });
}

#[test]
fn a_closed_room_around_the_eye_covers_each_pixel_once() {
    let shaders = Shaders::wgsl(&[]);
    for_each_case(30, |random| {
        // An octahedron, turned. Most of its faces cross the plane of the eye.
        let [(sin_a, cos_a), (sin_b, cos_b)] = [0; 2].map(|_| between(random, 0.0, 7.0).sin_cos());
        let axes =
            [[cos_a, sin_a * sin_b, sin_a * cos_b], [0.0, cos_b, -sin_b], [-sin_a, cos_a * sin_b, cos_a * cos_b]];
        let corner = |at: usize| axes[at / 2].map(|it| if at.is_multiple_of(2) { it } else { -it });
        let positions: Vec<Position> = (0..6).map(corner).map(|[x, y, z]| [x, y, z - 0.01, z]).collect();
        let indices: Vec<u32> = (0..8).flat_map(|face| [face & 1, 2 + (face >> 1 & 1), 4 + (face >> 2)]).collect();
        let mut pipeline = Pipeline::default();
        pipeline.blend = Blend::ADD;
        let job = job([61, 47], &positions, &pipeline).set("colour", 1).indices(Indices::new(&indices));
        assert_eq!(channel(&run(&shaders, job, Backend::Native, 2), 0), [1.0; 61 * 47]);
    });
}

fn any_pipeline(random: &mut Random) -> Pipeline {
    let topologies = ["point_list", "line_list", "line_strip", "triangle_list", "triangle_strip", "triangle_fan"];
    let stencil = json!({"compare": "greater", "reference": 3, "pass": "increment_and_wrap"});
    let keys = json!({
        "topology": random.pick(&topologies),
        "polygon_mode": random.pick(&["fill", "fill", "line", "point"]),
        "primitive_restart": random.percent(50),
        "line_width": random.pick(&[1.0, 2.5, 1024.0]),
        "viewport": random.pick(&[Value::Null, Value::Null, json!([3.5, 30, 20, -25]), json!([-1e6, -1e6, 1e6, 1e6])]),
        "depth": random.pick(&[Value::Null, json!("less"), json!("not_equal")]),
        "depth_clamp": random.percent(30),
        "depth_bias": {"slope": random.pick(&[0, 2])},
        "stencil": random.pick(&[Value::Null, stencil]),
        "samples": random.pick(&[1, 1, 2, 4, 8]),
        "sample_shading": random.percent(20),
        "alpha_to_coverage": random.percent(30),
        "blend": random.pick(&["none", "alpha"]),
    });
    serde_json::from_value(keys).unwrap()
}

fn any_vector(random: &mut Random, wild_percent: usize) -> [f32; 4] {
    const WILD: [f32; 9] = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN, 0.0, 1e-45, -1e-30, 1e9];
    let ranges = [(-1.5, 1.5), (-1.5, 1.5), (-0.1, 1.0), (0.1, 1.5)];
    ranges.map(
        |(least, most)| if random.percent(wild_percent) { random.pick(&WILD) } else { between(random, least, most) },
    )
}

fn bits(output: &Output) -> Vec<Option<[u32; 4]>> {
    colours(output).into_iter().map(|colour| colour.map(|it| it.map(f32::to_bits))).collect()
}

#[test]
fn any_vertices_and_indices_give_the_same_bits_on_every_back_end_region_and_thread_count() {
    let with_derivatives =
        "@fragment fn main(@location(0) @interpolate(perspective, centroid) c: vec4f) -> @location(0) vec4f {
        let shade = c + dpdx(c) - dpdy(c);
        if c.g > 1 { discard; }
        return shade;
    }";
    let shaders = Shaders::wgsl(&[("a.wgsl", with_derivatives)]);
    for_each_case(60, |random| {
        let (size, pipeline) = ([0; 2].map(|_| 1 + random.below(50) as u32), any_pipeline(random));
        let (wild_percent, fragment) = (random.pick(&[0, 5, 40]), random.pick(&["plain.wgsl", "a.wgsl"]));
        let [positions, shades] = [0; 2].map(|_| Vec::from_iter((0..12).map(|_| any_vector(random, wild_percent))));
        let wild_index = |random: &mut Random| random.pick(&[12, 1 << 28, 1 << 31, u32::MAX]);
        let indices: Vec<u32> =
            (0..30).map(|_| if random.percent(5) { wild_index(random) } else { random.below(12) as u32 }).collect();
        let job = || {
            let job = job(size, &positions, &pipeline).with_shader(fragment);
            job.attribute("colour", bytes(&shades)).indices(Indices::new(&indices))
        };
        let whole = bits(&run(&shaders, job(), Backend::Portable, 1));
        for backend in backends() {
            assert_eq!(bits(&run(&shaders, job(), backend, 3)), whole, "{backend:?}");
        }
        let origin @ [left, top] = size.map(|side| random.below(side as usize) as u32);
        let part @ [width, height] = [0, 1].map(|axis| 1 + random.below((size[axis] - origin[axis]) as usize) as u32);
        let rows = whole.chunks(size[0] as usize).skip(top as usize).take(height as usize);
        let expected: Vec<_> = rows.flat_map(|row| &row[left as usize..][..width as usize]).copied().collect();
        assert_eq!(bits(&run(&shaders, job().region(origin, part), Backend::Native, 2)), expected);
    });
}

#[test]
fn a_draw_of_more_triangles_than_a_batch_keeps_their_order() {
    let corner = [[-1.0, -1.0, 0.0, 1.0], [3.0, -1.0, 0.0, 1.0], [-1.0, 3.0, 0.0, 1.0]];
    let mut pipeline = Pipeline::default();
    let less_what_is_there = json!({"color": {"src": "one", "dst": "one", "op": "subtract"}});
    (pipeline.blend, pipeline.clear) = (serde_json::from_value(less_what_is_there).unwrap(), Some([0.0; 4]));
    let job = job([1, 1], &corner, &pipeline).gradient("colour", 0, 0, 1).instances(70_000);
    let expected = (0..70_000).fold(0.0, |last, instance| instance as f32 - last);
    assert_eq!(channel(&run(&Shaders::wgsl(&[]), job, Backend::Native, 2), 0), [expected]);
}
