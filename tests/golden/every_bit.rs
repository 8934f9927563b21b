//! Every bit of a result counts, also where the golden file is a picture or says "NaN".

use sha2::{Digest, Sha256};
use spv2rp::{Job, Module, Settings, Shader};

use crate::project::*;

/// Has two outputs and a buffer, prints, and discards right of `%edge`. Its picture is all zeros.
const BUSY: &str = r#"OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
OpExtension "SPV_KHR_storage_buffer_storage_class"
%printf = OpExtInstImport "NonSemantic.DebugPrintf"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color %extra %pixel
OpExecutionMode %main OriginUpperLeft
%greeting = OpString "hello"
OpName %extra "extra"
OpName %tally "tally"
OpDecorate %color Location 0
OpDecorate %extra Location 1
OpDecorate %pixel BuiltIn FragCoord
OpDecorate %tally DescriptorSet 0
OpDecorate %tally Binding 2
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
%void = OpTypeVoid
%bool = OpTypeBool
%signature = OpTypeFunction %void
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%vec4 = OpTypeVector %float 4
%block = OpTypeStruct %uint
%input = OpTypePointer Input %vec4
%output = OpTypePointer Output %vec4
%uint_output = OpTypePointer Output %uint
%buffer = OpTypePointer StorageBuffer %block
%member = OpTypePointer StorageBuffer %uint
%pixel = OpVariable %input Input
%color = OpVariable %output Output
%extra = OpVariable %uint_output Output
%tally = OpVariable %buffer StorageBuffer
%first = OpConstant %uint 0
%level_bits = OpConstant %uint 0xbf800000
%label = OpConstant %uint 7
%count = OpConstant %uint 9
%edge = OpConstant %float 30
%main = OpFunction %void None %signature
%start = OpLabel
%position = OpLoad %vec4 %pixel
%x = OpCompositeExtract %float %position 0
%is_left = OpFOrdLessThan %bool %x %edge
OpSelectionMerge %kept None
OpBranchConditional %is_left %kept %dropped
%dropped = OpLabel
OpKill
%kept = OpLabel
%level = OpBitcast %float %level_bits
%grey = OpCompositeConstruct %vec4 %level %level %level %level
OpStore %color %grey
OpStore %extra %label
%place = OpAccessChain %member %tally %first
OpStore %place %count
%printed = OpExtInst %void %printf 1 %greeting
OpReturn
OpFunctionEnd
"#;

const SHADER_FILE: &str = "spirv-fixtures/grey.spvasm";

fn blessed_with(shader: &str) -> Project {
    let project = Project::new();
    project.write(SHADER_FILE, shader);
    project.check().bless(true).assert();
    project
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_change_that_the_picture_hides_is_named_by_its_part() {
    let changes = [
        ("0xbf800000", "0xc0000000", "changed: output location:0\n"),
        ("0xbf800000", "0x7fc00000", "changed: output location:0\n"),
        ("%uint 7", "%uint 8", "changed: output location:1\n"),
        ("%uint 9", "%uint 10", "changed: binding 0:2\n"),
        ("hello", "hullo", "changed: messages\n"),
        ("%float 30", "%float 29", "changed: messages\nchanged: output location:0\nchanged: output location:1\n"),
        ("Location 1", "Location 2", "gone: output location:1\nnew: output location:2\n"),
    ];
    for (from, to, parts) in changes {
        let project = blessed_with(BUSY);
        project.edit(SHADER_FILE, from, to);
        let report = project.check().run().unwrap();
        let expected = format!("the picture looks the same, but the result differs\n{parts}help:");
        assert!(details(&report, "big/wall.png").starts_with(&expected), "{to}: {report}");
        assert_eq!(news(project.check().filter("wall").bless(true)), ["updated big/wall.png"]);
        project.check().filter("wall").assert();
    }
}

#[test]
fn debug_names_do_not_count() {
    let project = blessed_with(BUSY);
    project.edit(SHADER_FILE, "OpName %extra \"extra\"\nOpName %tally \"tally\"\n", "");
    assert_eq!(news(project.check()), ["different grey.skrp"]);
}

#[test]
fn the_digests_are_of_the_documented_bytes() {
    let project = blessed_with(BUSY);
    let rows = |kept: &[u8]| [kept.repeat(30), vec![0; 2]].concat().repeat(33);
    let color = rows(&[&[4], &b"f\0\0\x80\xbf".repeat(4)[..]].concat());
    let extra = rows(&[&b"\x01i\x07"[..], &[0; 15]].concat());
    let message = |x: u64, y: u64| [&[x, y, 5].map(u64::to_le_bytes).concat()[..], b"hello"].concat();
    let messages: Vec<u8> = (0..33).flat_map(|y| (0..30).flat_map(move |x| message(x, y))).collect();
    let parts = [
        ("binding 0:2", vec![9, 0, 0, 0]),
        ("messages", messages),
        ("output location:0", color),
        ("output location:1", extra),
        ("pixels", vec![0; 32 * 33 * 4]),
    ];
    let lines = parts.map(|(part, bytes)| format!("{}  {part}\n", sha256(&bytes))).concat();
    let file = String::from_utf8_lossy(&project.bytes("golden/big/wall.png")).into_owned();
    assert!(file.contains(&format!("tEXtspv2rp sha256\0{lines}")), "{file}");
}

#[test]
fn a_result_that_is_run_in_bands_has_the_digests_and_pixels_of_the_whole() {
    // A shader that prints and writes to no buffer has the shortest bands. Its colour changes from row to row.
    let shader =
        BUSY.replace("OpStore %place %count\n", "").replace("%place = OpAccessChain %member %tally %first\n", "");
    let shader = shader.replace(
        "%level = OpBitcast %float %level_bits",
        "%y = OpCompositeExtract %float %position 1\n%level = OpFDiv %float %y %edge",
    );
    let project = blessed_with(&shader);

    let listing = Module::from_bytes(shader.as_bytes()).unwrap().translate(&Settings::default()).unwrap();
    let (shader, mut job) = (Shader::new(listing), Job::new().size(32, 33));
    assert_eq!(picture(&project.path("golden/big/wall.png")), shader.draw(&mut job).unwrap());
    let mut color = Vec::new();
    for pixel in shader.run(&mut job).unwrap().values("location:0").unwrap() {
        color.push(if pixel.is_some() { 4 } else { 0 });
        for number in pixel.into_iter().flatten() {
            color.push(b'f');
            color.extend((number.as_f64() as f32).to_le_bytes());
        }
    }
    let file = String::from_utf8_lossy(&project.bytes("golden/big/wall.png")).into_owned();
    assert!(file.contains(&format!("{}  output location:0\n", sha256(&color))) && !file.contains("binding"));
}

#[test]
fn a_picture_without_digests_passes_with_a_note_until_it_is_blessed_again() {
    let project = Project::blessed();
    project.write("golden/big/wall.png", RELEASED_WALL);
    project.edit(SHADER_FILE, "%float 1\n", "%float 2\n");
    let check = || project.check().filter("wall");
    let report = check().run().unwrap();
    assert!(report.passed() && report.to_string().contains("blessing again makes them stricter: big/wall.png"));

    assert_eq!(news(check().bless(true)), ["updated big/wall.png"]);
    assert_eq!(check().run().unwrap().to_string(), "1 passed");
    project.edit(SHADER_FILE, "%float 2\n", "%float 3\n");
    assert_eq!(news(check()), ["different big/wall.png"]);
}

#[test]
fn a_picture_without_digests_still_differs_by_its_pixels() {
    let project = Project::blessed();
    project.write("golden/big/wall.png", RELEASED_WALL);
    project.edit(SHADER_FILE, "0.25", "0.5");
    assert_eq!(news(project.check().filter("wall")), ["different big/wall.png"]);
    assert_eq!(news(project.check().filter("wall").bless(true)), ["updated big/wall.png"]);
}

#[test]
fn the_bits_of_a_nan_count_at_any_size() {
    let project = blessed_with(&BUSY.replace("0xbf800000", "0x7fc00001"));
    project.edit(SHADER_FILE, "0x7fc00001", "0x7fc00002");
    assert_eq!(news(project.check().filter("job")), ["different big/wall.png", "different grey.result.json"]);
    assert!(details(&project.check().run().unwrap(), "grey.result.json").contains("\n+      \"7fc00002\",\n"));
}

#[test]
fn a_result_without_the_bits_of_its_nans_passes_with_a_note() {
    let project = blessed_with(&BUSY.replace("0xbf800000", "0x7fc00001"));
    let strict = project.read("golden/grey.result.json");
    project.write("golden/grey.result.json", format!("{}\n}}\n", strict.split_once(",\n  \"nan_bits\"").unwrap().0));
    let report = project.check().run().unwrap();
    assert!(report.passed() && report.notes()[0].ends_with("stricter: grey.result.json"), "{report}");
    assert_eq!(news(project.check().bless(true)), ["updated grey.result.json"]);
    assert_eq!(project.read("golden/grey.result.json"), strict);
}
