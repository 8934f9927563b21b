//! What glslang makes for OpenGL.

use serde_json::json;
use spv2rp::{Job, Module};

use crate::harness::*;

fn opengl(stage: &str, source: &str) -> Option<Module> {
    compiled(&["-G"], stage, &[], source)
}

#[test]
fn y_goes_up_from_the_bottom_of_the_picture() {
    let main =
        "layout(location = 0) out vec3 result;\nvoid main() { result = vec3(gl_FragCoord.xy, dFdy(gl_FragCoord.y)); }";
    let Some(module) = opengl("frag", main) else { return };
    let column = |module: &Module| outputs(&run(module, || Job::new().size(1, 3)));
    assert_eq!(column(&module), json!([[0.5, 2.5, 1.0], [0.5, 1.5, 1.0], [0.5, 0.5, 1.0]]));
    assert_eq!(outputs(&run(&module, || Job::new().size(1, 5).region([0, 1], [1, 1]))), json!([[0.5, 3.5, 1.0]]));

    let whole = opengl("frag", &format!("layout(pixel_center_integer) in vec4 gl_FragCoord;\n{main}")).unwrap();
    assert_eq!(column(&whole), json!([[0.0, 2.0, 1.0], [0.0, 1.0, 1.0], [0.0, 0.0, 1.0]]));
}

#[test]
fn a_loose_uniform_keeps_its_initializer_where_the_job_sets_nothing() {
    let source = "struct Light { bool is_on; mat2 turn; double range; };
        layout(location = 0) uniform Light light = Light(true, mat2(1, 2, 3, 4), 0.5lf);
        layout(location = 8) uniform float weights[3] = float[](10, 20, 30);
        layout(location = 12) uniform int pick;
        layout(location = 0) out vec4 result;
        void main() { result = vec4(light.is_on, light.turn[1][0], light.range, weights[pick]); }";
    let Some(module) = opengl("frag", source) else { return };
    assert_eq!(outputs(&run(&module, Job::new)), json!([[1.0, 3.0, 0.5, 10.0]]));
    let set = || Job::new().set("light.range", 7).set("pick", 2).set("weights[0]", 1);
    assert_eq!(outputs(&run(&module, set)), json!([[1.0, 3.0, 7.0, 30.0]]));
    let omitted: Vec<String> = Job::new().omissions(&listing(&module)).into_iter().map(|it| it.name).collect();
    assert_eq!(omitted, ["pick"]);
}

#[test]
fn vertices_have_ids_and_counters_count() {
    let source = "layout(binding = 0, offset = 4) uniform atomic_uint seen;
        layout(location = 0) out ivec3 result;
        void main() { result = ivec3(gl_VertexID, gl_InstanceID, atomicCounterIncrement(seen)); }";
    let Some(module) = opengl("vert", source) else { return };
    let output = run_json(&module, json!({"vertices": 2, "inputs": {"gl_InstanceID": 3}, "uniforms": {"seen": 10}}));
    assert_eq!(outputs(&output), json!([[0, 3, 10], [1, 3, 11]]));
    assert_eq!(words(&output, "0:0"), [0, 12]);
}
