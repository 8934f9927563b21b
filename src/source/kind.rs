//! The marks by which each kind of file is known, and the advice for the kinds that we don't read.

use super::language::Language;
use crate::error::{Error, Result};
use crate::remedy::Remedy;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TextKind {
    Assembly,
    Listing,
    Code(Language),
}

/// What a file is, and what to do about it.
#[derive(Clone, Copy)]
struct Foreign(&'static str, &'static str);

impl From<Foreign> for Error {
    fn from(Foreign(what, help): Foreign) -> Self {
        Error::invalid(format!("this file is {what}")).with_help(help)
    }
}

const GIVE_A_SHADER: &str = "give SPIR-V (.spv, .spvasm), a listing (.skrp), or GLSL, HLSL, WGSL or Slang source";
const UNKNOWN: Foreign = Foreign("not SPIR-V, a listing or the source of a shader", GIVE_A_SHADER);
const PNG: Foreign = Foreign("a PNG image, not a shader", GIVE_A_SHADER);
const KTX: Foreign = Foreign("a KTX texture, not a shader", GIVE_A_SHADER);
const ARCHIVE: Foreign = Foreign("compressed", "unpack it first");
const DIRECT3D: Foreign = Foreign("a Direct3D shader (DXIL or DXBC)", "compile its source with `dxc -spirv`");
const METAL: Foreign =
    Foreign("a Metal shader", "give the SPIR-V that it was made from, or compile its source to SPIR-V");
const SKSL: Foreign = Foreign("SkSL source", "compile it first: `skslc FILE OUT.skrp` or `skslc FILE OUT.spirv`");
const SKSL_ERRORS: Foreign = Foreign("Skia's report of a shader that did not compile", GIVE_A_SHADER);
const WEB_PAGE: Foreign = Foreign("a web page, not a shader", "download the raw file");
const LFS_POINTER: Foreign = Foreign("a Git LFS pointer, not the shader itself", "fetch it with `git lfs pull`");
const GLSLANG_DUMP: Foreign = Foreign(
    "glslang's human-readable dump (`-H`), which is not SPIR-V assembly",
    "write a binary with `glslang -V FILE -o OUT.spv`; `spirv-dis` turns that into assembly",
);
const C_ARRAY: Foreign = Foreign(
    "SPIR-V written as a C array of numbers",
    "write a binary instead: leave out glslang's `-x` and `--vn`, or glslc's `-mfmt`",
);
const REDIRECTED: Foreign = Foreign(
    "a SPIR-V binary that was damaged by being saved as text, as PowerShell's `>` does",
    "write it again with the compiler's `-o` option",
);

pub(super) fn refuse_foreign_binary(bytes: &[u8]) -> Result<()> {
    const SIGNATURES: [(&[u8], Foreign); 8] = [
        (b"\x89PNG", PNG),
        (b"\xabKTX", KTX),
        (b"DXBC", DIRECT3D),
        (b"BC\xc0\xde", DIRECT3D),
        (b"MTLB", METAL),
        (b"\x1f\x8b", ARCHIVE),
        (b"PK\x03\x04", ARCHIVE),
        (b"\x28\xb5\x2f\xfd", ARCHIVE),
    ];
    match SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        Some(&(_, foreign)) => Err(foreign.into()),
        None => Ok(()),
    }
}

pub(super) fn of_text(text: &str, named: Option<Language>) -> Result<TextKind> {
    let start = text.trim_start();
    if start.starts_with("\x03\x02#\x07") {
        return Err(REDIRECTED.into());
    }
    if start.bytes().take(256).any(|byte| byte == 0) {
        return Err(UNKNOWN.into());
    }
    if start.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}'])) {
        return Err(Error::invalid("this file is JSON, not a shader").with_remedy(Remedy::LoadAsJob));
    }
    if start.starts_with(super::SCRIPT_MARK) {
        return Err(Error::invalid("this file is an AmberScript test, not a shader").with_remedy(Remedy::RunScript));
    }
    // Our own two forms go first, since both can quote any source language. The earliest mark decides.
    // Only Slang can quote assembly in turn.
    for line in code(text).map(str::trim).filter(|_| named != Some(Language::Slang)) {
        if marks_assembly(line) {
            return Ok(TextKind::Assembly);
        }
        if marks_listing(line) {
            return Ok(TextKind::Listing);
        }
    }
    Ok(TextKind::Code(language_of(text, named)?))
}

fn language_of(text: &str, named: Option<Language>) -> Result<Language, Foreign> {
    const OPENINGS: [(&str, Foreign); 4] = [
        ("version https://git-lfs", LFS_POINTER),
        ("### Compilation failed", SKSL_ERRORS),
        ("<!DOCTYPE", WEB_PAGE),
        ("<html", WEB_PAGE),
    ];
    /// Shading languages share much, so the order matters: the surest marks are first.
    const MARKS: [(&[&str], Result<Language, Foreign>); 9] = [
        (&["0x07230203", "0x03, 0x02, 0x23, 0x07", "0x03,0x02,0x23,0x07"], Err(C_ARRAY)),
        (&["#version"], Ok(Language::Glsl)),
        (&["@fragment", "@vertex", "@compute", "@group(", "@location(", "fn main("], Ok(Language::Wgsl)),
        (&["metal_stdlib", "namespace metal", "[[stage_in]]"], Err(METAL)),
        (&["\"dxil-ms-dx\""], Err(DIRECT3D)),
        (&["[shader(\""], Ok(Language::Slang)),
        (&["SV_", "[numthreads", "cbuffer ", "register("], Ok(Language::Hlsl)),
        (&["sk_Frag", "half4 main", "float4 main", "vec4 main", "uniform shader "], Err(SKSL)),
        (&["void main", "gl_Frag", "gl_Position"], Ok(Language::Glsl)),
    ];
    if let Some(&(_, foreign)) = OPENINGS.iter().find(|(opening, _)| text.trim_start().starts_with(opening)) {
        return Err(foreign);
    }
    if text.contains("// Module Version ") && text.contains("// Id's are bound by") {
        return Err(GLSLANG_DUMP);
    }
    let code: String = code(text).collect();
    let marked = MARKS.iter().find(|(marks, _)| marks.iter().any(|mark| code.contains(mark))).map(|&(_, found)| found);
    match (named, marked) {
        // A name such as `blur.frag` gives only the stage for sure.
        (None | Some(Language::Glsl), Some(found)) => found,
        (Some(language), _) => Ok(language),
        (None, None) => Err(UNKNOWN),
    }
}

/// The text without C's comments, in pieces that are never longer than a line.
fn code(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    // Once a comment has no end, no later one has, and looking again would take quadratic time.
    let mut comments_close = true;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (piece, after) = rest.split_at(piece_len(rest));
        rest = if piece.ends_with('\n') {
            after
        } else if let Some(comment) = after.strip_prefix("/*") {
            // One that never closes is an excerpt in a compiler's warning.
            let closed = if comments_close { comment.split_once("*/") } else { None };
            comments_close = closed.is_some();
            closed.map_or(comment, |(_, after)| after)
        } else {
            &after[line_len(after)..]
        };
        Some(piece)
    })
}

/// The bytes up to a comment, or else to the end of the line.
fn piece_len(text: &str) -> usize {
    // In assembly and listings this is a comment already, and nothing in it opens another.
    if text.starts_with(';') {
        return line_len(text);
    }
    let bytes = text.as_bytes();
    let end = (0..bytes.len()).find_map(|at| match bytes[at..] {
        [b'\n', ..] => Some(at + 1),
        [b'/', b'/' | b'*', ..] => Some(at),
        _ => None,
    });
    end.unwrap_or(text.len())
}

fn line_len(text: &str) -> usize {
    text.find('\n').map_or(text.len(), |at| at + 1)
}

fn marks_assembly(line: &str) -> bool {
    const OPENING_OPS: [&str; 5] = ["OpCapability", "OpExtension", "OpMemoryModel", "OpEntryPoint", "OpFunctionEnd"];
    let defines_id =
        line.starts_with('%') && line.split_once('=').is_some_and(|(_, op)| op.trim_start().starts_with("Op"));
    let is_header = line == "; SPIR-V" || line.starts_with("; SPIR-V ; Version");
    is_header || defines_id || line.split_whitespace().next().is_some_and(|word| OPENING_OPS.contains(&word))
}

fn marks_listing(line: &str) -> bool {
    const SECTIONS: [&str; 2] = ["[shader]", "[immutable slots]"];
    const COMMON_OPS: [&str; 10] = [
        "store_src_rg",
        "store_src",
        "load_src",
        "init_lane_masks",
        "copy_constant",
        "copy_uniform",
        "copy_4_uniforms",
        "copy_slot_unmasked",
        "copy_4_slots_unmasked",
        "splat_4_constants",
    ];
    // The count of instructions, or a line number as older listings and pasted ones have it.
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c.is_whitespace());
    let mut words = unnumbered.split_whitespace();
    let first = words.next().unwrap_or_default();
    let is_count = unnumbered.len() < line.len() && matches!(first, "instruction" | "instructions" | "instructions,");
    let is_op = COMMON_OPS.contains(&first) && !words.next().is_some_and(|word| word.starts_with(['=', '(']));
    is_count || is_op || SECTIONS.iter().any(|section| unnumbered.starts_with(section))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_are_told_apart() {
        let cases = [
            (TextKind::Assembly, "OpCapability Shader\n%1 = OpString \"\n#version 450\n[shader]\n\""),
            (TextKind::Assembly, "blob: 12 [file] [log] [blame]\n; SPIR-V\n"),
            (TextKind::Assembly, "a.wgsl:1:1 warning: unreachable\n@fragment fn main() { /* x\n^^^\n; SPIR-V\n"),
            (TextKind::Assembly, "; from shaders/*.frag\n%void = OpTypeVoid ; */"),
            (TextKind::Listing, "12 instructions, 2 invocations\n"),
            (TextKind::Listing, "17 instructions 2 3store_src_rg coords = src.rg"),
            (TextKind::Listing, "1. store_src_rg coords = src.rg 2. init_lane_masks"),
            (TextKind::Listing, "; OpCapability, #version\n[shader]\n"),
            (TextKind::Listing, "frobnicate $0\nload_src src.rgba = $0..3"),
            (
                TextKind::Code(Language::Glsl),
                "/*\nOpCapability Shader\n*/\n// 3 instructions\n#version 450\nOpData load_src;",
            ),
            (TextKind::Code(Language::Glsl), "// not @fragment, no SV_Target\nvoid main() {\nload_src = 1; }"),
            (TextKind::Code(Language::Hlsl), "float4 main() : SV_Target { return 0; }"),
            (TextKind::Code(Language::Slang), "[shader(\"pixel\")] float4 main() : SV_Target { return 0; }"),
            (TextKind::Code(Language::Wgsl), "// was #version 450\n@fragment fn f() {}"),
        ];
        for (kind, text) in cases {
            assert_eq!(of_text(text, None).unwrap(), kind, "{text}");
        }
    }

    #[test]
    fn other_texts_are_named() {
        let cases = [
            ("-H", "a.frag\n// Module Version 10000\n// Id's are bound by 6\n  Capability Shader"),
            ("C array", "// 1115.0\nconst uint32_t a[] = {\n0x07230203,0x00010000"),
            ("C array", "{0x07230203,0x00010000"),
            ("Metal", "#include <metal_stdlib>"),
            ("SkSL", "half4 main(float2 xy) { return xy.xyxy; }"),
            ("Job::load", "{\n \"shader\": \"a.spv\" }"),
            ("git lfs pull", "version https://git-lfs.github.com/spec/v1\n"),
            ("not SPIR-V", "hello"),
        ];
        for (expected, text) in cases {
            let shown = of_text(text, None).unwrap_err().to_string();
            assert!(shown.contains(expected), "{shown}");
        }
    }
}
