//! Dispatches, and each way to bind a buffer.

use spv2rp::{ErrorKind, Script};

use crate::{check, counter, has_glslang, refuses, remarks};

/// A script whose pipeline `p` has this shader and these statements.
fn with_shader(glsl: &str, buffers: &str, pipeline: &str, commands: &str) -> String {
    let shader = format!("SHADER compute s GLSL\n#version 450\n{glsl}\nEND");
    format!("{shader}\n{buffers}\nPIPELINE compute p\nATTACH s\n{pipeline}\nEND\n{commands}")
}

#[test]
fn each_command_sees_what_those_before_it_left() {
    check(&format!(
        "SET ENGINE_DATA fence_timeout_ms 100
         {}
         BUFFER before DATA_TYPE uint32 DATA 9 END
         RUN TIMED_EXECUTION step 1 1 1
         COPY count TO before
         RUN step 0 1 1
         REPEAT 1000
           RUN step 1 1 1
         END
         EXPECT before IDX 0 EQ 1
         EXPECT count IDX 0 EQ 1001
         EXPECT count EQ_BUFFER before # fails",
        counter()
    ));
}

#[test]
fn a_binding_may_be_a_part_of_a_buffer_with_any_name() {
    check(&format!(
        "{}
         BUFFER my.words[] DATA_TYPE uint32 SIZE 4 FILL 0
         DERIVE_PIPELINE later FROM step
           BIND BUFFER my.words[] AS storage_dynamic DESCRIPTOR_SET 0 BINDING 0 OFFSET 4 DESCRIPTOR_OFFSET 8
         END
         RUN later 1 1 1
         EXPECT my.words[] IDX 0 EQ 0 0 0 1
         EXPECT count IDX 0 EQ 0",
        counter()
    ));
}

#[test]
fn arrays_of_buffers_have_their_own_ranges() {
    if has_glslang() {
        check(&with_shader(
            "layout(binding = 0) buffer B { int n[]; } b[2];
             void main() { b[0].n[0] = b[0].n.length(); b[1].n[0] = b[1].n.length(); }",
            "BUFFER a DATA_TYPE int32 SIZE 6 FILL 0",
            "BIND BUFFER_ARRAY a a AS storage DESCRIPTOR_SET 0 BINDING 0 DESCRIPTOR_OFFSET 0 8 DESCRIPTOR_RANGE 4 -1",
            "RUN p 1 1 1\nEXPECT a IDX 0 EQ 1 0 4 0 0 0",
        ));
    }
}

#[test]
fn push_constants_are_read_anew_in_each_round() {
    if has_glslang() {
        check(&with_shader(
            "layout(push_constant) uniform P { int old; }; layout(binding = 0) buffer B { int new; };
             void main() { new = 2 * old; }",
            "BUFFER a DATA_TYPE int32 DATA 1 END",
            "BIND BUFFER a AS push_constant\nBIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0",
            "REPEAT 3\nRUN p 1 1 1\nEND\nEXPECT a IDX 0 EQ 8",
        ));
    }
}

#[test]
fn constants_are_given_as_bits() {
    if has_glslang() {
        check(&with_shader(
            "layout(constant_id = 0) const float a = 0; layout(constant_id = 1) const float b = 0;
             layout(constant_id = 2) const bool c = false;
             layout(binding = 0) buffer B { vec3 got; }; void main() { got = vec3(a, b, c); }",
            "BUFFER got DATA_TYPE vec3<float> SIZE 1 FILL 0",
            "ATTACH s SPECIALIZE 0 AS float 0.5 SPECIALIZE 1 AS uint32 0x40000000 SPECIALIZE 2 AS int32 1
             BIND BUFFER got AS storage DESCRIPTOR_SET 0 BINDING 0",
            "RUN p 1 1 1\nEXPECT got IDX 0 EQ 0.5 2 1",
        ));
    }
}

#[test]
fn a_texel_buffer_shares_its_memory_with_a_storage_buffer() {
    if has_glslang() {
        let script = |format: &str, ty: &str| {
            with_shader(
                &format!(
                    "layout(binding = 0) coherent buffer B {{ uint n[]; }};
                     layout(binding = 1, {format}) coherent uniform uimageBuffer texels;
                     void main() {{ n[0] = 5; memoryBarrier(); imageStore(texels, 1, imageLoad(texels, 0) + 1); }}"
                ),
                &format!("BUFFER a DATA_TYPE {ty} SIZE 4 FILL 0"),
                "BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0
                 BIND BUFFER a AS storage_texel_buffer DESCRIPTOR_SET 0 BINDING 1",
                "RUN p 1 1 1 # here\nEXPECT a IDX 0 EQ 5 6 0",
            )
        };
        check(&script("r32ui", "uint32"));
        refuses(ErrorKind::Unsupported, "both as a buffer and as an image", &script("r8ui", "uint8"));
    }
}

#[test]
fn narrow_texels_and_storage_images_come_back() {
    if has_glslang() {
        check(&with_shader(
            "layout(binding = 0) uniform usamplerBuffer from; layout(binding = 1, r8ui) uniform uimageBuffer to;
             layout(binding = 2, r16ui) uniform uimage3D volume;
             void main() { imageStore(to, 2, texelFetch(from, 1)); imageStore(volume, ivec3(0, 0, 1), uvec4(300)); }",
            "BUFFER from DATA_TYPE R8_UINT DATA 7 8 END\nBUFFER to DATA_TYPE uint8 SIZE 3 FILL 1
             IMAGE volume DATA_TYPE uint16 DIM_3D WIDTH 2 HEIGHT 1 DEPTH 2 SERIES_FROM 1 INC_BY 1",
            "BIND BUFFER from AS uniform_texel_buffer DESCRIPTOR_SET 0 BINDING 0
             BIND BUFFER to AS storage_texel_buffer DESCRIPTOR_SET 0 BINDING 1
             BIND BUFFER volume AS storage_image DESCRIPTOR_SET 0 BINDING 2",
            "RUN p 1 1 1\nEXPECT to IDX 0 EQ 1 1 8\nEXPECT volume IDX 0 EQ 1 2 300 4",
        ));
    }
}

#[test]
fn samplers_have_their_filters_borders_and_coordinates() {
    if has_glslang() {
        check(&with_shader(
            "layout(binding = 0) uniform texture2D t; layout(binding = 1) uniform sampler s[4];
             layout(binding = 2) buffer B { float at[4]; };
             void main() {
                 for (int i = 0; i < 4; i++) at[i] = textureLod(sampler2D(t, s[i]), vec2(at[i], 0.5), 0).r;
             }",
            "IMAGE t DATA_TYPE float DIM_2D WIDTH 41 HEIGHT 1 SERIES_FROM 10 INC_BY 10
             BUFFER at DATA_TYPE float DATA 1.5 -1 1 1.25 END
             SAMPLER plain
             SAMPLER border ADDRESS_MODE_U clamp_to_border BORDER_COLOR float_opaque_white
             SAMPLER texels UNNORMALIZED_COORDS ADDRESS_MODE_U clamp_to_edge
             SAMPLER between UNNORMALIZED_COORDS MAG_FILTER linear MIN_FILTER linear",
            "BIND BUFFER t AS sampled_image DESCRIPTOR_SET 0 BINDING 0
             BIND SAMPLER_ARRAY plain border texels between DESCRIPTOR_SET 0 BINDING 1
             BIND BUFFER at AS storage DESCRIPTOR_SET 0 BINDING 2",
            "RUN p 1 1 1\nEXPECT at IDX 0 TOLERANCE 0.001 EQ 210 1 20 17.5",
        ));
    }
}

#[test]
fn a_required_subgroup_size_wins_over_the_caller_s() {
    if !has_glslang() {
        return;
    }
    for (block, expected) in [("FULLY_POPULATED on", 16), ("REQUIRED_SIZE 32", 32), ("REQUIRED_SIZE MIN", 4)] {
        let body = with_shader(
            "#extension GL_KHR_shader_subgroup_basic : require
             layout(binding = 0) buffer B { uint size; }; void main() { size = gl_SubgroupSize; }",
            "BUFFER a DATA_TYPE uint8 SIZE 4 FILL 0",
            &format!("SUBGROUP s\n{block}\nEND\nBIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0"),
            "RUN p 1 1 1",
        );
        let script = Script::parse("test.amber", format!("#!amber\n{body}").as_bytes()).unwrap();
        assert_eq!(script.subgroup_size(16).run().unwrap().bytes("a").unwrap()[0], expected);
    }
}

#[test]
fn robust_access_clamps_indices_and_other_passes_change_nothing() {
    if !has_glslang() {
        return;
    }
    for (pass, expected) in [("-O --merge-return", "-2 9 0 0 0 4"), ("--graphics-robust-access", "-2 9 1 2 1 3")] {
        check(&with_shader(
            "layout(binding = 0) buffer B { int low, high; int pair[2]; int rest[]; };
             void main() { pair[low] = 1; pair[high] = 2; rest[low] = 1; rest[high] = 3; }",
            "BUFFER a DATA_TYPE int32 DATA -2 9 0 0 0 4 END",
            &format!("SHADER_OPTIMIZATION s\n{pass}\nEND\nBIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0"),
            &format!("RUN p 1 1 1\nEXPECT a IDX 0 EQ {expected}"),
        ));
    }
}

#[test]
fn what_a_shader_reads_and_nothing_binds_gets_a_remark() {
    if has_glslang() {
        let outcome = check(&with_shader(
            "layout(binding = 0) buffer B { int n; }; layout(binding = 1) uniform U { int m; }; void main() { n = m; }",
            "BUFFER a DATA_TYPE int32 DATA 1 END",
            "BIND BUFFER a AS storage DESCRIPTOR_SET 0 BINDING 0",
            "RUN p 1 1 1\nEXPECT a IDX 0 EQ 0",
        ));
        assert!(remarks(&outcome).starts_with("11: the shader reads the uniform block of `m` at 0:1"));
    }
}
