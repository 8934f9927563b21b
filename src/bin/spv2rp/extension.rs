//! What an output's name promises about its format.

use std::path::Path;

use crate::terminal;

/// Names under which a listing or raw bytes would mislead. Any other may be a user's own, such as `.f32`.
const FORMATS: &[&str] = &[
    "avif", "bmp", "csv", "dds", "exr", "gif", "glsl", "gz", "hdr", "jpeg", "jpg", "json", "jxl", "ktx", "ktx2", "npy",
    "npz", "pfm", "pgm", "png", "ppm", "qoi", "spv", "spvasm", "svg", "tga", "tif", "tiff", "tsv", "webp", "wgsl",
    "zip",
];

fn of(path: &Path) -> Option<String> {
    path.extension().map(|extension| extension.to_string_lossy().to_lowercase())
}

pub fn is_picture(path: &Path) -> bool {
    matches!(of(path).as_deref(), Some("png" | "exr" | "ktx2"))
}

/// Whether `-o` writes a PNG, as it does under any name that is not another of its formats'.
pub fn gets_png(path: &Path) -> bool {
    !matches!(of(path).as_deref(), Some("exr" | "ktx2" | "npy"))
}

pub fn is_converted(path: &Path) -> bool {
    is_picture(path) || of(path).as_deref() == Some("npy")
}

/// For `-o` of a picture.
pub fn warn_unless_picture(path: &Path) {
    warn_if_dash(path);
    if of(path).is_some() && !is_converted(path) {
        warn(path, "a PNG", "-o writes .png, .exr, .ktx2 and .npy");
    }
}

/// For the bytes that `--save` writes as they are.
pub fn warn_unless_raw(path: &Path) {
    warn_if_dash(path);
    if of(path).is_some_and(|it| FORMATS.contains(&&*it) || it == "txt") {
        warn(path, "raw bytes", "--save converts to .npy, and images and outputs also to .png, .exr and .ktx2");
    }
}

pub fn warn_unless_listing(path: &Path) {
    if of(path).is_some_and(|it| FORMATS.contains(&&*it)) {
        warn(path, "a listing", "name it .skrp");
    }
}

fn warn_if_dash(path: &Path) {
    if path == Path::new("-") {
        terminal::warn("`-` is written as a file of that name, and not to standard output");
    }
}

fn warn(path: &Path, contents: &str, help: &str) {
    terminal::warn(&format!("{} gets {contents}, whatever its extension says; {help}", path.display()));
}
