//! Each form of shader, and the lines of their errors.

use spv2rp::ErrorKind::{Invalid, LoopBudget};
use spv2rp::Script;

use crate::{INCREMENT, check, has_glslang, refuses, run};

const USE: &str = "\
BUFFER count DATA_TYPE uint32 DATA 0 END
PIPELINE compute p
  ATTACH s
  BIND BUFFER count AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT count IDX 0 EQ 1";

/// A compute shader that does nothing.
fn idle_binary() -> Vec<u8> {
    let main = u32::from_le_bytes(*b"main");
    let parts: [&[u32]; 6] = [
        &[0x0723_0203, 0x1_0000, 0, 5, 0],
        &[0x2_0011, 1, 0x3_000e, 0, 1],
        &[0x5_000f, 5, 1, main, 0, 0x6_0010, 1, 17, 1, 1, 1],
        &[0x2_0013, 2, 0x3_0021, 3, 2],
        &[0x5_0036, 2, 1, 0, 3, 0x2_00f8, 4],
        &[0x1_00fd, 0x1_0038],
    ];
    parts.concat().into_iter().flat_map(u32::to_le_bytes).collect()
}

#[test]
fn assembly_may_be_in_a_virtual_file_or_have_several_stages() {
    check(&format!(
        "VIRTUAL_FILE \"a b.spvasm\"\n{INCREMENT}END
         SHADER compute s SPIRV-ASM TARGET_ENV spv1.3 VIRTUAL_FILE \"./a b.spvasm\"\n{USE}"
    ));
    let both = INCREMENT.replace("OpEntryPoint", "OpEntryPoint Vertex %main \"main\"\nOpEntryPoint");
    let typed = USE.replace("ATTACH s", "ATTACH s TYPE compute ENTRY_POINT main");
    check(&format!("SHADER multi s SPIRV-ASM\n; APPEND is no END of it\n{both}END\n{typed}"));
}

#[test]
fn binaries_come_as_hex_or_from_a_file() {
    let hex: String = idle_binary().iter().map(|byte| format!("{byte:#04x} ")).collect();
    check(&format!("SHADER compute s SPIRV-HEX\n{hex}\nEND\n{USE} # fails"));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("idle.spv"), idle_binary()).unwrap();
    std::fs::write(folder.path().join("add.spvasm"), INCREMENT).unwrap();
    for (shader, count) in [("SPIRV-BIN FILE idle.spv", 0), ("SPIRV-ASM FILE add.spvasm", 1)] {
        let text = format!("#!amber\nSHADER compute s {shader}\n{USE}");
        let outcome = Script::parse(folder.path().join("test.amber"), text.as_bytes()).unwrap().run().unwrap();
        assert_eq!(outcome.bytes("count").unwrap()[0], count);
    }
}

#[test]
fn hlsl_includes_virtual_files_from_beside_the_includer() {
    if has_glslang() {
        let script = |one: &str| {
            format!(
                "VIRTUAL_FILE one.hlsl\n{one}\nEND
                 VIRTUAL_FILE deep/middle.hlsl\n#include \"../one.hlsl\"\nEND
                 SHADER compute s HLSL
                 #include \"deep/middle.hlsl\"
                 [[vk::binding(0)]] RWStructuredBuffer<uint> count;
                 [numthreads(1, 1, 1)] void main() {{ count[0] = one(); }}
                 END\n{USE}"
            )
        };
        check(&script("uint one() { return 1; }"));
        refuses(Invalid, "two", &script("uint one() {\nreturn two; // here\n}"));
    }
}

#[test]
fn an_error_in_a_shader_names_the_line_of_the_script() {
    let misspelt = INCREMENT.replace("OpIAdd %uint %old %one", "OpIAd %uint %old %one ; here");
    refuses(Invalid, "OpIAd", &format!("SHADER compute s SPIRV-ASM\n{misspelt}END\n{USE}"));
    refuses(Invalid, "magic number", &format!("SHADER compute s SPIRV-HEX # here\n0x01\nEND\n{USE}"));
    let attached = USE.replace("ATTACH s", "ATTACH s ENTRY_POINT mian # here");
    refuses(Invalid, "no entry point `mian`", &format!("SHADER compute s SPIRV-ASM\n{INCREMENT}END\n{attached}"));
    let as_vertex = format!("SHADER vertex s SPIRV-ASM # here\n{INCREMENT}END\nPIPELINE graphics p\nATTACH s\nEND");
    refuses(Invalid, "is a compute shader, not a vertex shader", &as_vertex);
    if has_glslang() {
        let glsl = "#version 310 es\nvoid main() {\nundeclared = 1; // here\n}";
        refuses(Invalid, "undeclared", &format!("SHADER compute s GLSL\n{glsl}\nEND\n{USE}"));
    }
}

#[test]
fn a_loop_that_never_ends_is_found_at_its_line() {
    if has_glslang() {
        let glsl = "#version 450\nlayout(binding = 0) buffer B { uint n; };\nvoid main() {\nwhile (n < 2) n ^= 1;\n}";
        let text = format!("#!amber\nSHADER compute s GLSL\n{glsl}\nEND\n{USE}");
        let error = Script::parse("test.amber", text.as_bytes()).unwrap().max_iterations(10).run().unwrap_err();
        assert_eq!((error.kind(), error.line()), (LoopBudget, Some(6)), "{error}");
    }
}

#[test]
fn a_shader_that_no_pipeline_has_is_not_compiled() {
    assert_eq!(run("SHADER compute s GLSL\nnot GLSL\nEND").unwrap().expectations(), 0);
}
