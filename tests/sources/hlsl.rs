//! HLSL and Slang, through the real compilers.

use serde_json::json;

use crate::{desk_with, first_output, windows_encodings};

/// Every resource is in a register 0.
const HLSL: &str = "\
cbuffer Frame : register(b0) { float gain; };
StructuredBuffer<float> before : register(t0);
RWStructuredBuffer<float> after : register(u0);
struct Varying { float4 position : SV_Position; float2 uv : TEXCOORD0; };
float4 PSMain(Varying input) : SV_Target { return float4(input.uv * gain, LEVEL, 1); }
[numthreads(2, 1, 1)] void scale(uint3 id : SV_DispatchThreadID) { after[id.x] = before[id.x] * gain; }";

#[test]
fn hlsl_keeps_its_resources_apart() {
    for compiler in ["glslang", "glslc", "slangc"] {
        let Some(desk) = desk_with(compiler) else { continue };
        desk.write("a.hlsl", HLSL);
        let run = format!("run a.hlsl --compiler {compiler} -DLEVEL=7 --set gain=3");
        desk.fails(&run, 1, "the entry points are `PSMain`, `scale`");
        assert_eq!(first_output(&desk, &format!("{run} --entry PSMain --set uv=1,2")), json!([3.0, 6.0, 7.0, 1.0]));
        let printed = desk.out(&format!("{run} --stage compute --set before=4,5 --set after[1]=0"));
        assert_eq!(printed, "after\n  after = 12.0, 15.0\n", "{compiler}");
        desk.fails(&format!("{run} --entry absent --stage frag"), 1, compiler);
    }
}

const SLANG: &str = r#"import util;
struct Light { float3 position; float range; };
struct Scene { Light lights[2]; };
ConstantBuffer<Scene> scene;
RWStructuredBuffer<Light> copies;
[shader("compute")] [numthreads(1, 1, 1)] void copy() { copies[1].range = twice(scene.lights[1].range) + EXTRA; }
[shader("fragment")] float4 paint() : SV_Target { return twice(4); }"#;

#[test]
fn slang_imports_modules_and_its_wrappers_are_left_out() {
    let Some(desk) = desk_with("slangc") else { return };
    desk.write("lib/util.slang", "float twice(float x) { return 2 * x; }");
    for source in windows_encodings(SLANG) {
        desk.write("a.slang", source);
        let printed =
            desk.out("run a.slang -Ilib -DEXTRA=1 --entry copy --set lights[1].range=3 --set copies[1].range=0");
        assert!(printed.contains("copies[1].range = 7.0"), "{printed}");
    }
    let listing = desk.out("translate a.slang -Ilib -DEXTRA=1 --entry copy --annotate");
    assert!(listing.contains("= scene.lights[1].range") && listing.contains("; a.slang:6: [shader"), "{listing}");
    assert_eq!(desk.fed("translate - -Ilib -DEXTRA=1 --stage frag", SLANG.as_bytes()).status, 0);
    desk.fails(
        "translate a.slang -Ilib -DEXTRA=1 --entry copy -o lib/util.slang",
        1,
        "a file that the shader includes",
    );
    desk.fails("run a.slang -Ilib --entry paint", 1, "'EXTRA'.\n  --> a.slang:6:");
}
