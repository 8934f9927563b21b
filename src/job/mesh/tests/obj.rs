use super::{assert_near, floats, load};
use crate::error::ErrorKind;
use crate::job::mesh::vector::{area_normal, from_words};

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

#[test]
fn objects_are_joined_and_negative_indices_count_back() {
    let mesh =
        load(format!("mtllib no.mtl\no a\n{SQUARE}usemtl b\nf 1 2 3 4\ng c\nv 2 0 0\nf -4 -1 -3\nl 1 2")).unwrap();
    assert_eq!(mesh.indices(), [0, 1, 2, 0, 2, 3, 1, 4, 2]);
    assert_near(&mesh, "position", &[0., 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0., 2., 0., 0.]);
    assert_eq!(format!("{mesh:?}"), r#"Mesh { vertices: 5, triangles: 3, attributes: ["position", "normal"], .. }"#);
    assert!(matches!(mesh.files(), [file] if file.ends_with("model")));
}

#[test]
fn faces_may_differ_in_what_they_have() {
    let mesh = load(format!("{SQUARE}vt .5 .25\nvt 1\nvn 1 0 0\nf 1 2 3\nf 1/1/1 3/2 4//1")).unwrap();
    assert_near(&mesh, "uv", &[0., 0., 0., 0., 0., 0., 0.5, 0.75, 1., 1., 0., 0.]);
    assert_near(&mesh, "normal", &[0., 0., 1., 0., 0., 1., 0., 0., 1., 1., 0., 0., 0., 0., 1., 1., 0., 0.]);
}

#[test]
fn vertices_without_a_colour_are_white() {
    let mesh = load("v 0 0 0 1\nv 1 0 0 1 .5 0\nv 1 1 0 0 0 1 .5\nv 0 1 0\nf 1 2 3 4").unwrap();
    assert_near(&mesh, "color", &[1., 1., 1., 1., 1., 0.5, 0., 1., 0., 0., 1., 0.5, 1., 1., 1., 1.]);
}

#[test]
fn made_normals_go_by_area_and_cross_seams() {
    let mesh = load("v 0 0 0\nv 1 0 0\nv 0 4 0\nv 0 0 3\nvt 0 0\nf 1 2 3\nf 1/1 4/1 2/1").unwrap();
    assert_near(&mesh, "normal", &[0., 0.6, 0.8, 0., 0.6, 0.8, 0., 0., 1., 0., 0.6, 0.8, 0., 1., 0., 0., 0.6, 0.8]);
    assert_near(&load("v 0 0 0\nf 1 1 1").unwrap(), "normal", &[0., 0., 1.]);
}

#[test]
fn a_concave_face_keeps_its_area_and_winding() {
    let points = "v 2 0 1\nv 1 0 1\nv 1 0 2\nv 0 0 2\nv 0 0 0\nv 2 0 0\n";
    for (face, side) in [("f 1 2 3 4 5 6", -1.0), ("f 6 5 4 3 2 1", 1.0), ("f 3 2 1 6 5 4", 1.0)] {
        let mesh = load(format!("{points}{face}")).unwrap();
        let point = |index: u32| from_words(&mesh.attribute("position").unwrap().words[3 * index as usize..]);
        let area = |&[a, b, c]: &[u32; 3]| side * area_normal(point(a), point(b), point(c))[1] / 2.0;
        let areas: Vec<f64> = mesh.indices().as_chunks().0.iter().map(area).collect();
        assert!(areas.iter().all(|&area| area >= 0.0), "{face}: {areas:?}");
        assert_eq!(areas.iter().sum::<f64>(), 3.0);
    }
}

#[test]
fn encodings_line_ends_and_continuations_make_no_difference() {
    let text = "# C:\\models\\\nv 1 2 3 # first\nv\t4 5\\\n6\n\nv 7 8 0\nf 1 \\\n 2 3\\";
    let wide = |order: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(order).collect();
    let files: [Vec<u8>; 7] = [
        text.into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        format!("\u{feff}{text}").into(),
        [b"o w\xfcrfel\n", text.as_bytes()].concat(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ];
    for file in files {
        assert_eq!(floats(&load(file).unwrap(), "position"), [1., 2., 3., 4., 5., 6., 7., 8., 0.]);
    }
}

#[test]
fn errors_name_the_line() {
    let large = format!("f{}", " 1".repeat(5000));
    let cases = [
        ("f 1 2 \\\n5", "there is no `v` 5: 4 come before this face"),
        ("f 1 2 -5", "there is no `v` -5"),
        ("f 0 1 2", "indices start at 1"),
        ("f 1/1 2/1 3/1", "there is no `vt` 1"),
        ("f 1 2 x", "`x` is not the index"),
        ("f 1 2", "a face needs 3 corners"),
        ("v 1 2", "`v` takes 3 or 4 numbers"),
        ("v 1,5 2 3", "`1,5` is not a finite number"),
        ("vn nan 0 0", "`nan` is not a finite number"),
        ("face 1 2 3", "unknown statement `face`"),
        ("surf 0 1 0 1", "free-form surfaces"),
        (&large, "limit of 4096 corners"),
    ];
    for (line, message) in cases {
        let error = load(format!("{SQUARE}{line}\n")).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        assert_eq!(error.line(), Some(5));
        assert!(error.file().unwrap().ends_with("model"));
    }
}

#[test]
fn a_file_without_faces_is_refused() {
    assert_eq!(load(format!("{SQUARE}l 1 2\np 3")).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(load(SQUARE).unwrap_err().message(), "the mesh has no triangles");
    assert_eq!(load("").unwrap_err().message(), "the file is empty");
    assert_eq!(load("ply\nformat ascii 1.0").unwrap_err().message(), "the mesh is not an OBJ, glTF or GLB file");
}
