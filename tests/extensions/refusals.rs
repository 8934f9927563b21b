//! What is not supported is refused by the name of its extension.

use spv2rp::{Error, ErrorKind, Module, Settings};

use crate::harness::*;

fn refusal(bytes: &[u8]) -> Error {
    Module::from_bytes(bytes).and_then(|module| module.translate(&Settings::default())).expect_err("it is refused")
}

#[track_caller]
fn assert_names(error: &Error, extension: &str) {
    assert!(error.kind() == ErrorKind::Unsupported && error.message().contains(extension), "{error}");
}

#[test]
fn what_the_grammar_knows_is_traced_to_its_extension() {
    for (capability, extension, declarations, body) in [
        ("LongVectorEXT", "SPV_EXT_long_vector", "%long = OpTypeVector %float 5", ""),
        ("Float8EXT", "SPV_EXT_float8", "%tiny = OpTypeFloat 8 Float8E4M3EXT", ""),
        ("RayQueryKHR", "SPV_KHR_ray_query", "", ""),
        ("ShaderClockKHR", "SPV_KHR_shader_clock", "", "%time = OpReadClockKHR %uvec2 %3"),
        (
            "CooperativeMatrixKHR",
            "SPV_KHR_cooperative_matrix",
            "%tile = OpTypeCooperativeMatrixKHR %float %3 %8 %8 %0",
            "",
        ),
    ] {
        // The module need not even declare it.
        let needs = format!("OpCapability {capability}");
        let text = Compute { needs: &needs, declarations, body, ..Compute::default() }.text();
        assert_names(&refusal(text.as_bytes()), extension);
    }
}

#[test]
fn what_it_lacks_is_blamed_on_the_extensions_that_we_lack() {
    let extensions = "OpExtension \"SPV_KHR_variable_pointers\"\nOpExtension \"SPV_EXT_of_next_year\"";
    let unknown_capability = format!("OpCapability OfNextYearEXT\n{extensions}");
    for shader in [
        Compute { needs: &unknown_capability, ..Compute::default() },
        Compute { needs: extensions, body: "%new = OpOfNextYearEXT %uint %id", ..Compute::default() },
        Compute { needs: extensions, declarations: "%wide = OpTypeVector %uint 7", ..Compute::default() },
    ] {
        let error = refusal(shader.text().as_bytes());
        assert_names(&error, "uses SPV_EXT_of_next_year, which");
    }
    assert_eq!(Compute { needs: extensions, ..Compute::default() }.run(&[1], &[2]), [[1], [2]]);
}

#[test]
fn so_is_an_unknown_opcode_or_capability_in_a_binary() {
    let extension = [&bytes(&[4u32 << 16 | 10])[..], b"SPV_EXT_new\0"].concat();
    let header = bytes(&[0x0723_0203u32, 0x0001_0000, 0, 10, 0]);
    let (opcode, capability) = (bytes(&[1u32 << 16 | 60_000]), bytes(&[2u32 << 16 | 17, 60_000]));
    assert_names(&refusal(&[&header[..], &extension, &opcode].concat()), "SPV_EXT_new");
    assert_names(&refusal(&[&header[..], &capability, &extension].concat()), "SPV_EXT_new");
}
