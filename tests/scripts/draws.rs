//! Draws, clears and the state around them.

use crate::{check, has_glslang, remarks};

const SHADERS: &str = "\
SHADER vertex corner PASSTHROUGH
SHADER fragment white GLSL
#version 450
layout(location = 0) out vec4 result;
void main() { result = vec4(1); }
END
BUFFER b FORMAT R8_UNORM";

/// The pipeline `p` draws in white on `b`, which is 4x2 bytes.
fn draws(buffers: &str, pipeline: &str, commands: &str) {
    if has_glslang() {
        let head = "PIPELINE graphics p\nATTACH corner\nATTACH white\nBIND BUFFER b AS color LOCATION 0";
        check(&format!("{SHADERS}\n{buffers}\n{head}\nFRAMEBUFFER_SIZE 4 2\n{pipeline}\nEND\n{commands}"));
    }
}

#[test]
fn rectangles_and_grids_are_in_pixels() {
    draws(
        "",
        "",
        "RUN p DRAW_RECT POS 1 0 SIZE 2 1
         EXPECT b IDX 0 EQ 0 255 255 0  0 0 0 0
         CLEAR_COLOR p 7 0 0 0
         CLEAR p
         RUN p DRAW_GRID POS 1 1 SIZE 3 1 CELLS 5 3
         EXPECT b IDX 0 EQ 7 7 7 7  7 255 255 255
         EXPECT b IDX 0 0 SIZE 4 2 EQ_RGB 7 0 0 # fails",
    );
}

#[test]
fn a_viewport_scales_the_draw_but_not_the_clear() {
    let commands = "CLEAR_COLOR p 7 0 0 0\nCLEAR p\nRUN p DRAW_RECT POS 0 0 SIZE 2 2";
    draws("", "VIEWPORT 2 1 SIZE 2 1", &format!("{commands}\nEXPECT b IDX 0 EQ 7 7 7 7  7 7 255 7"));
}

#[test]
fn an_array_is_drawn_from_its_start_index() {
    draws(
        "BUFFER corners DATA_TYPE vec2<float> DATA -1 -1  -1 1  0 -1  0 1  1 -1  1 1 END
         BUFFER indices DATA_TYPE uint16 DATA 0 1 2  2 1 3  0 0 0 END",
        "VERTEX_DATA corners LOCATION 0\nINDEX_DATA indices",
        "RUN p DRAW_ARRAY AS TRIANGLE_STRIP START_IDX 2
         EXPECT b IDX 0 EQ 0 0 255 255  0 0 255 255
         CLEAR p
         RUN p DRAW_ARRAY AS TRIANGLE_LIST INDEXED
         EXPECT b IDX 0 EQ 255 255 0 0  255 255 0 0
         CLEAR p
         RUN p DRAW_ARRAY AS TRIANGLE_LIST INDEXED START_IDX 2 COUNT 6
         EXPECT b IDX 0 EQ 0 0 255 255  0 0 255 255",
    );
}

#[test]
fn vertex_data_has_its_format_offset_stride_and_rate() {
    draws(
        "BUFFER places DATA_TYPE int8 DATA 0 0  -96 -64 0 0  -32 -64 0 0  32 64 0 0  96 64 END",
        "VERTEX_DATA places LOCATION 0 FORMAT R8G8_SNORM OFFSET 2 STRIDE 4 RATE instance",
        "RUN p DRAW_ARRAY AS POINT_LIST COUNT 1 START_INSTANCE 1 INSTANCE_COUNT 2
         EXPECT b IDX 0 EQ 0 255 0 0  0 0 255 0",
    );
}

#[test]
fn a_polygon_mode_of_points_draws_only_corners() {
    draws(
        "BUFFER corners DATA_TYPE vec2<float> DATA -0.75 -0.5  0.75 -0.5  -0.75 0.5 END",
        "VERTEX_DATA corners LOCATION 0\nPOLYGON_MODE point",
        "RUN p DRAW_ARRAY AS TRIANGLE_LIST\nEXPECT b IDX 0 EQ 255 0 0 255  255 0 0 0",
    );
}

#[test]
fn depths_are_cleared_tested_and_written() {
    draws(
        "BUFFER depths FORMAT D32_SFLOAT",
        "BIND BUFFER depths AS depth_stencil
         VIEWPORT 0 0 SIZE 4 2 MIN_DEPTH 0.5
         DEPTH\nTEST on\nWRITE on\nCOMPARE_OP less\nEND",
        "CLEAR_DEPTH p 0.25
         CLEAR p
         RUN p DRAW_RECT POS 0 0 SIZE 1 1
         EXPECT b IDX 0 EQ 0
         CLEAR_DEPTH p 0.75
         CLEAR p
         RUN p DRAW_RECT POS 0 0 SIZE 1 1
         EXPECT b IDX 0 EQ 255 0
         EXPECT depths IDX 0 EQ 0.5 0.75",
    );
}

#[test]
fn a_stencil_lasts_between_draws_and_lies_after_the_depths() {
    draws(
        "BUFFER both FORMAT D24_UNORM_S8_UINT",
        "BIND BUFFER both AS depth_stencil
         STENCIL front_and_back
           TEST on
           COMPARE_OP equal
           REFERENCE 3
           PASS_OP increment_and_clamp
           FAIL_OP zero
         END",
        "CLEAR_STENCIL p 3
         CLEAR p
         RUN p DRAW_RECT POS 0 0 SIZE 2 1
         RUN p DRAW_RECT POS 1 0 SIZE 2 1
         EXPECT both IDX 28 EQ 0xffffff  4 0 4 3",
    );
}

#[test]
fn blending_takes_the_operations_as_amber_spells_them() {
    draws(
        "",
        "BLEND\nDST_COLOR_FACTOR one\nCOLOR_OP substract\nEND",
        "CLEAR_COLOR p 55 0 0 0\nCLEAR p\nRUN p DRAW_RECT POS 0 0 SIZE 1 1\nEXPECT b IDX 0 EQ 200 55",
    );
}

#[test]
fn samples_last_between_draws_and_are_resolved() {
    if has_glslang() {
        let outcome = check(&format!(
            "{SHADERS}
             BUFFER samples FORMAT R8_UNORM SAMPLES 4
             PIPELINE graphics p
               ATTACH corner
               ATTACH white
               FRAMEBUFFER_SIZE 2 1
               BIND BUFFER samples AS color LOCATION 0
               BIND BUFFER b AS resolve
             END
             RUN p DRAW_RECT POS 0 0 SIZE 0.5 1
             EXPECT b IDX 0 TOLERANCE 1 EQ 128 0
             RUN p DRAW_RECT POS 0.5 0 SIZE 0.5 1
             EXPECT b IDX 0 EQ 255 0"
        ));
        assert_eq!(outcome.framebuffer(), Some("b"));
    }
}

#[test]
fn a_mip_level_is_drawn_to_and_then_read() {
    if has_glslang() {
        check(
            "SHADER vertex corner PASSTHROUGH
             SHADER compute fetch GLSL
             #version 450
             layout(binding = 0) uniform sampler2D t; layout(binding = 1) buffer B { float got[]; };
             void main() { got[0] = texelFetch(t, ivec2(0), 0).r; got[1] = textureSize(t, 0).x; }
             END
             BUFFER levels FORMAT R8_UNORM MIP_LEVELS 2
             BUFFER got DATA_TYPE float SIZE 2 FILL 0
             SAMPLER plain
             PIPELINE graphics small
               ATTACH corner
               FRAMEBUFFER_SIZE 2 2
               BIND BUFFER levels AS color LOCATION 0 BASE_MIP_LEVEL 1
             END
             PIPELINE compute read
               ATTACH fetch
               BIND BUFFER levels AS combined_image_sampler SAMPLER plain DESCRIPTOR_SET 0 BINDING 0 BASE_MIP_LEVEL 1
               BIND BUFFER got AS storage DESCRIPTOR_SET 0 BINDING 1
             END
             CLEAR_COLOR small 255 0 0 0
             CLEAR small
             RUN read 1 1 1
             EXPECT got IDX 0 EQ 1 2
             EXPECT levels IDX 0 0 SIZE 4 4 EQ_RGB 0 0 0",
        );
    }
}

#[test]
fn a_pipeline_without_attachments_has_a_framebuffer_but_no_depths() {
    let outcome = check(
        "SHADER vertex corner PASSTHROUGH
         BUFFER framebuffer FORMAT R8G8B8A8_UINT
         PIPELINE graphics p
           ATTACH corner
           DEPTH\nTEST on\nEND
         END
         CLEAR_COLOR p 1 2 3 4
         CLEAR p
         EXPECT framebuffer IDX 249996 EQ 1 2 3 4",
    );
    assert_eq!(outcome.picture("framebuffer").unwrap().pixel(249, 249), Some([1, 2, 3, 4]));
    assert_eq!(remarks(&outcome), "4: the depth test is ignored, since `p` binds no such buffer\n");
}
