//! What is malformed, unsupported or too large is refused at its line.

use spv2rp::ErrorKind::{Invalid, Io, Limit, Unsupported};
use spv2rp::Script;

use crate::{check, counter, refuses};

const BUFFERS: &str = "\
SHADER vertex v PASSTHROUGH
BUFFER four DATA_TYPE vec2<float> SIZE 4 FILL 0
BUFFER two DATA_TYPE int32 SIZE 2 FILL 0
BUFFER target FORMAT R8G8B8A8_UNORM";

/// After a graphics pipeline `p` with these statements.
fn after_pipeline(statements: &str, rest: &str) -> String {
    format!("{BUFFERS}\nPIPELINE graphics p\nATTACH v\n{statements}\nEND\n{rest}")
}

#[test]
fn a_script_starts_with_its_mark() {
    let error = Script::parse("a.amber", b"[test]\nclear").unwrap_err();
    assert!(error.line() == Some(1) && error.message().contains("#!amber"), "{error}");
}

#[test]
fn malformed_declarations() {
    let cases = [
        ("did you mean `BUFFER`?", "BUFER b"),
        ("did you mean `float`?", "BUFFER b DATA_TYPE flaot DATA 1 END"),
        ("did you mean `R8G8_UNORM`?", "BUFFER b FORMAT R8G8_UNROM"),
        ("has no `END`", "BUFFER b DATA_TYPE float DATA # here\n1\n2"),
        ("has no `END`", "SHADER compute s GLSL # here\nvoid main() {}"),
        ("expected a number or `END`, found `1,5`", "BUFFER b DATA_TYPE float DATA\n1,5 # here\nEND"),
        ("1.5 is not a whole number", "BUFFER b DATA_TYPE int32 DATA 1.5 END"),
        ("3 numbers are not whole elements of 2", "BUFFER b DATA_TYPE vec2<float> DATA 1 2 3 END"),
        ("has 4 in all, but 1 are given", "IMAGE b DATA_TYPE float WIDTH 2 HEIGHT 2 DATA 1 END"),
        ("a 2D image needs `HEIGHT`", "IMAGE b DATA_TYPE float DIM_2D WIDTH 2"),
        ("at most 2 mip levels", "IMAGE b DATA_TYPE float WIDTH 2 MIP_LEVELS 3"),
        ("`SERIES_FROM` is for scalars", "BUFFER b DATA_TYPE vec2<float> SIZE 1 SERIES_FROM 0 INC_BY 1"),
        ("expected the end of the line, found `2`", "BUFFER b DATA_TYPE float SIZE 1 FILL 1 2"),
        ("already a sampler called `s`", "SAMPLER s\nSAMPLER s"),
        ("did you mean `linear`?", "SAMPLER s MAG_FILTER liner"),
        ("reach to byte 4", "STRUCT s\nfloat a\nfloat b OFFSET 2 # here\nEND"),
        ("unknown type `s`", "STRUCT s\ns inner # here\nEND"),
        ("only a vertex shader", "SHADER fragment s PASSTHROUGH"),
        ("needs a compute shader", "PIPELINE compute p # here\nEND"),
        ("is not a regular file", "BUFFER b DATA_TYPE float SIZE 1 FILE BINARY src"),
    ];
    for (message, body) in cases {
        refuses(Invalid, message, body);
    }
    refuses(Io, "missing.bin", "BUFFER b DATA_TYPE float SIZE 1 FILE BINARY missing.bin");
}

#[test]
fn commands_that_do_not_fit_their_pipelines_or_buffers() {
    let vertices = "VERTEX_DATA four LOCATION 0";
    let cases = [
        ("unknown pipeline `q`", "", "CLEAR q"),
        ("from 0 to 255, found `256`", "", "CLEAR_COLOR p 0 0 0 256"),
        ("unknown kind of draw `1`", "", "RUN p 1 1 1"),
        ("needs `COUNT`", "", "RUN p DRAW_ARRAY AS POINT_LIST"),
        ("needs a pipeline with `INDEX_DATA`", vertices, "RUN p DRAW_ARRAY AS POINT_LIST INDEXED"),
        ("so not 4 after the first 1", vertices, "RUN p DRAW_ARRAY AS POINT_LIST START_IDX 1 COUNT 4"),
        ("makes its own vertices", vertices, "RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 1 1"),
        ("an index is an integer", "INDEX_DATA four # here", ""),
        ("so no level 1", "BIND BUFFER target AS color LOCATION 0 BASE_MIP_LEVEL 1 # here", ""),
        ("8x8 here, but 250x250 in `p`", "", "DERIVE_PIPELINE q FROM p # here\nFRAMEBUFFER_SIZE 8 8\nEND"),
        ("`REPEAT` cannot be inside", "", "REPEAT 2\nREPEAT 2 # here\nEND\nEND"),
        ("`target` has no size", "", "EXPECT target IDX 0 EQ 0"),
        ("`target` has no size", "BIND BUFFER target AS push_constant", "RUN p DRAW_RECT POS 0 0 SIZE 1 1"),
        ("no number starts at byte 1", "", "EXPECT two IDX 1 EQ 0"),
        ("byte 8 is past", "", "EXPECT two IDX 8 EQ 0"),
        ("from byte 4 on the buffer has 1", "", "EXPECT two IDX 4 EQ 0 0"),
        ("only for `EQ`", "", "EXPECT two IDX 0 TOLERANCE 1 LT 0"),
        ("pixel (2, 0) is outside", "", "EXPECT two IDX 1 0 SIZE 2 1 EQ_RGB 0 0 0"),
        ("is not laid out as", "", "EXPECT two EQ_BUFFER four"),
        ("four unsigned bytes", "", "EXPECT two EQ_HISTOGRAM_EMD_BUFFER two TOLERANCE 1"),
        ("has 8 bytes, but `four` has 16", "", "COPY two TO four"),
    ];
    for (message, statements, rest) in cases {
        refuses(Invalid, message, &after_pipeline(statements, rest));
    }
    let past_the_end = "BIND BUFFER count AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_RANGE 8";
    let body = format!("{}\nDERIVE_PIPELINE p FROM step\n{past_the_end}\nEND\nRUN p 1 1 1", counter());
    refuses(Invalid, "`count` has 4 bytes", &body);
}

#[test]
fn what_is_lacking_is_unsupported() {
    let cases = [
        ("`tessellationShader`", "DEVICE_FEATURE tessellationShader"),
        ("did you mean `shaderInt64`?", "DEVICE_FEATURE shaderint64"),
        ("`VK_KHR_ray_query`", "DEVICE_EXTENSION VK_KHR_ray_query"),
        ("geometry stage", "SHADER geometry s GLSL"),
        ("tessellation control stage", "SHADER tessellation_control s GLSL"),
        ("ray generation stage", "SHADER ray_generation s GLSL"),
        ("ray tracing", "ACCELERATION_STRUCTURE BOTTOM_LEVEL b"),
        ("ray tracing", "PIPELINE raytracing p"),
        ("OpenCL", "SHADER compute s OPENCL-C"),
        ("compressed", "BUFFER b FORMAT BC1_RGB_UNORM_BLOCK"),
    ];
    for (message, body) in cases {
        refuses(Unsupported, message, body);
    }
    let cases = [
        ("PATCH_LIST", "PATCH_CONTROL_POINTS 3", "RUN p DRAW_ARRAY AS PATCH_LIST COUNT 3"),
        ("`multiply`", "BLEND\nCOLOR_OP multiply # here\nEND", ""),
        ("subgroups of 128", "SUBGROUP v\nREQUIRED_SIZE 128 # here\nEND", ""),
        ("R8_USCALED", "VERTEX_DATA two LOCATION 0 FORMAT R8_USCALED # here", ""),
        ("freeze-spec-const", "SHADER_OPTIMIZATION v\n--freeze-spec-const # here\nEND", ""),
    ];
    for (message, statements, rest) in cases {
        refuses(Unsupported, message, &after_pipeline(statements, rest));
    }
}

#[test]
fn what_is_there_can_be_required() {
    check(
        "DEVICE_FEATURE shaderFloat64
         DEVICE_FEATURE Storage16BitFeatures.storagePushConstant16
         DEVICE_PROPERTY FloatControlsProperties.shaderDenormPreserveFloat32
         DEVICE_EXTENSION VK_KHR_spirv_1_4
         INSTANCE_EXTENSION VK_KHR_get_physical_device_properties2
         BUFFER b DATA_TYPE double DATA 1 END
         EXPECT b IDX 0 EQ 1",
    );
}

#[test]
fn limits_are_found_before_memory_is_taken() {
    let half = "DATA_TYPE uint8 SIZE 600000000 FILL 1";
    refuses(Limit, "buffers are past", &format!("BUFFER a {half}\nBUFFER b {half}"));
    refuses(Limit, "buffers are past", "IMAGE b DATA_TYPE double WIDTH 4294967295 HEIGHT 4294967295 DEPTH 9 FILL 1");
    refuses(Limit, "buffers are past", "STRUCT s STRIDE 4000000000");
    refuses(Limit, "rounds of a `REPEAT`", "REPEAT 1048577");
    refuses(Limit, "1024 bytes", &format!("SAMPLER {}", "s".repeat(1025)));
    refuses(Limit, "4096 samplers", (0..=4096).map(|it| format!("SAMPLER s{it}\n")).collect::<String>().trim_end());
    let matrices: String = (0..64).map(|it| format!("mat4x4<float> m{it}\n")).collect();
    refuses(Limit, "1024 numbers", &format!("STRUCT s\n{matrices}float more # here\nEND"));

    let many = format!("BIND BUFFER_ARRAY {}# here", "two ".repeat(1025));
    let cases = [
        ("1024 descriptors", &*many, ""),
        ("cells in a grid", "", "RUN p DRAW_GRID POS 0 0 SIZE 1 1 CELLS 1025 1024"),
        ("2097152 commands", "", "REPEAT 1048576\nCLEAR p\nCLEAR p\nCLEAR p # here\nEND"),
        ("32768 pixels a side", "", "PIPELINE graphics q # here\nATTACH v\nFRAMEBUFFER_SIZE 32769 1\nEND"),
    ];
    for (message, statements, rest) in cases {
        refuses(Limit, message, &after_pipeline(statements, rest));
    }
    let huge = "SHADER vertex v PASSTHROUGH\nPIPELINE graphics p # here\nATTACH v\nFRAMEBUFFER_SIZE 32768 32768\nEND";
    refuses(Limit, "buffers are past", huge);
}
