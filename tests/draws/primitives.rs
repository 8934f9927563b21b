//! Which pixels a primitive covers.

use serde_json::json;

use crate::harness::{Shaders, art, colours, draw, draw_with, drawn, rectangle, with};

const RED: (&str, &str) =
    ("red.frag", "layout(location = 0) in vec4 shade; layout(location = 0) out vec4 o; void main() { o = shade; }");

fn at(places: &[[f32; 2]]) -> Vec<[f32; 4]> {
    places.iter().map(|&[x, y]| [x, y, 0.5, 1.0]).collect()
}

#[test]
fn a_centre_on_an_edge_belongs_to_the_triangle_whose_top_or_left_edge_it_is() {
    assert_eq!(drawn([4, 4], &rectangle([0.5, 0.5, 2.5, 2.5], 0.5, 1.0), json!({})), "11.. 11.. .... ....");
    assert_eq!(drawn([3, 3], &at(&[[0.0, 0.0], [3.0, 3.0], [3.0, 0.0]]), json!({})), "111 .11 ..1");
    assert_eq!(drawn([3, 3], &at(&[[0.0, 0.0], [3.0, 3.0], [0.0, 3.0]]), json!({})), "... 1.. 11.");
}

#[test]
fn strips_and_fans_keep_their_winding_and_restart() {
    let zigzag = at(&[[0.0, 0.0], [0.0, 1.0], [2.0, 0.0], [2.0, 1.0], [4.0, 0.0], [4.0, 1.0], [6.0, 0.0], [6.0, 1.0]]);
    assert_eq!(drawn([6, 1], &zigzag, json!({"topology": "triangle_strip", "cull": "back"})), "111111");
    assert_eq!(drawn([6, 1], &zigzag, json!({"topology": "triangle_strip", "cull": "front"})), "......");
    let ring = at(&[[0.0, 0.0], [0.0, 2.0], [3.0, 2.0], [3.0, 0.0]]);
    assert_eq!(drawn([4, 2], &ring, json!({"topology": "triangle_fan", "cull": "back"})), "111. 111.");

    let pipeline = json!({"topology": "triangle_strip", "primitive_restart": true, "cull": "back"});
    for indices in [json!([0, 1, 2, 3, u32::MAX, 4, 5, 6, 7]), json!({"hex": "00010203 ff 04050607", "bits": 8})] {
        let job = with(draw([6, 1], &zigzag), json!({"indices": indices, "pipeline": pipeline}));
        assert_eq!(art(&Shaders::wgsl(&[]).run(job), 6), "11..11");
    }
}

#[test]
fn faces_are_culled_by_their_winding_in_the_picture() {
    let mut both = rectangle([0.0, 0.0, 1.0, 1.0], 0.5, 1.0);
    both.extend(rectangle([2.0, 0.0, 1.0, 1.0], 0.5, 2.0));
    for (pipeline, expected) in [
        (json!({}), "12"),
        (json!({"cull": "back"}), "1."),
        (json!({"cull": "front"}), ".2"),
        (json!({"cull": "back", "front_face": "clockwise"}), ".2"),
        (json!({"cull": "back", "flip_y": true}), ".2"),
        (json!({"cull": "front_and_back"}), ".."),
    ] {
        assert_eq!(drawn([2, 1], &both, pipeline), expected);
    }
}

#[test]
fn the_viewport_places_and_the_scissor_cuts() {
    let top_and_beyond = rectangle([-4.0, -4.0, 8.0, 2.0], 0.5, 1.0);
    let within = |pipeline| drawn([4, 4], &top_and_beyond, pipeline);
    assert_eq!(within(json!({"viewport": [1, 1, 2, 2]})), ".... .11. .... ....");
    assert_eq!(within(json!({"viewport": [0, 4, 4, -4]})), ".... .... 1111 1111");
    assert_eq!(within(json!({"flip_y": true})), ".... .... 1111 1111");
    assert_eq!(within(json!({"scissor": [1, 1, 2, 9], "clear": [2, 0, 0, 0]})), "2222 2112 2222 2222");
}

#[test]
fn a_line_is_a_rectangle_of_its_width() {
    let corner = at(&[[0.0, 0.5], [3.0, 0.5], [3.5, 1.0], [3.5, 3.0]]);
    assert_eq!(drawn([4, 4], &corner, json!({"topology": "line_list"})), "111. ...1 ...1 ....");
    assert_eq!(drawn([4, 4], &corner, json!({"topology": "line_strip"})), "1111 ...1 ...1 ....");
    let across = at(&[[1.0, 2.5], [3.0, 2.5]]);
    assert_eq!(drawn([4, 5], &across, json!({"topology": "line_list", "line_width": 3})), ".... .11. .11. .11. ....");
}

#[test]
fn polygon_modes_draw_edges_and_corners() {
    let triangle = at(&[[0.5, 0.5], [0.5, 5.5], [5.5, 5.5]]);
    let corners = drawn([6, 6], &triangle, json!({"polygon_mode": "point"}));
    assert_eq!(corners, "1..... ...... ...... ...... ...... 1....1");
    let edges = drawn([6, 6], &triangle, json!({"polygon_mode": "line"}));
    assert_eq!(edges.split(' ').nth(3).map(|row| &row[..2]), Some("1."), "{edges}");
    assert!(edges.split(' ').enumerate().take(5).all(|(y, row)| &row[y..=y] == "1"), "{edges}");
    assert!(!drawn([6, 6], &triangle, json!({"polygon_mode": "line", "cull": "back"})).contains("......"));
    assert!(!drawn([6, 6], &triangle, json!({"polygon_mode": "line", "cull": "front"})).contains('1'));
}

#[test]
fn a_point_is_a_square_with_coordinates() {
    let vertex = "layout(location = 0) in vec4 position; void main() { gl_Position = position; gl_PointSize = 2; }";
    let fragment = "layout(location = 0) out vec4 o; void main() { o = vec4(gl_PointCoord, 0, 1); }";
    let Some(shaders) = Shaders::glsl(&[("a.vert", vertex), ("a.frag", fragment)]) else { return };
    let more = json!({"vertex_shader": "a.vert", "pipeline": {"topology": "point_list"}});
    let output = shaders.run(with(draw_with("a.frag", [3, 2], &at(&[[2.0, 1.0]])), more));
    let pixel = |s, t| Some([s, t, 0.0, 1.0]);
    assert_eq!(
        colours(&output),
        [None, pixel(0.25, 0.25), pixel(0.75, 0.25), None, pixel(0.25, 0.75), pixel(0.75, 0.75)]
    );
}

#[test]
fn the_near_and_far_planes_cut_unless_depth_is_clamped() {
    let mut slope = rectangle([0.0, 0.0, 6.0, 1.0], 0.0, 1.0);
    slope.iter_mut().for_each(|[x, _, depth, _]| *depth = *x / 2.0 - 1.0);
    assert_eq!(drawn([6, 1], &slope, json!({})), "..11..");
    assert_eq!(drawn([6, 1], &slope, json!({"depth_clamp": true})), "111111");
}

#[test]
fn a_triangle_may_reach_behind_the_eye() {
    // A floor one below the eye, which fills the lower half of the picture up to the horizon.
    let floor = [[-1e4, 1.0, 9e3, 1e4], [1e4, 1.0, 9e3, 1e4], [0.0, 1.0, -1.1e4, -1e4]];
    let inputs = json!({"inputs": {"location:0": {"values": floor}}});
    let output = Shaders::wgsl(&[]).run(with(draw([4, 4], &at(&[[0.0; 2]; 3])), inputs));
    assert_eq!(art(&output, 4), ".... .... .... ....", "the near plane is at w = 1000");
    let floor = floor.map(|[x, y, _, w]| [x, y, w - 1.0, w]);
    let inputs = json!({"inputs": {"location:0": {"values": floor}}});
    assert_eq!(art(&Shaders::wgsl(&[]).run(with(draw([4, 4], &at(&[[0.0; 2]; 3])), inputs)), 4), ".... .... 1111 1111");
}

#[test]
fn clip_distances_cut_and_cull_distances_drop_whole_primitives() {
    let vertex = "layout(location = 0) in vec4 position; layout(location = 1) in vec4 colour;
        layout(location = 0) out vec4 shade;
        out float gl_ClipDistance[2], gl_CullDistance[1];
        void main() {
            gl_Position = position; shade = colour;
            gl_ClipDistance[0] = position.x + 0.5; gl_ClipDistance[1] = -position.y;
            gl_CullDistance[0] = colour.r > 1.5 ? -1 : position.x;
        }";
    let Some(shaders) = Shaders::glsl(&[("a.vert", vertex), RED]) else { return };
    let mut vertices = at(&[[-9.0, -9.0], [20.0, -9.0], [-9.0, 40.0]]);
    vertices.extend(rectangle([0.0, 0.0, 4.0, 2.0], 0.5, 2.0));
    let output = shaders.run(with(draw_with("red.frag", [4, 2], &vertices), json!({"vertex_shader": "a.vert"})));
    assert_eq!(art(&output, 4), ".111 ....");
}
