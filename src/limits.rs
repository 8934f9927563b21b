//! The sizes past which input is refused. `docs/support.md` states them.

/// Bytes of a module, listing or job file.
pub(crate) const FILE_BYTES: u64 = 64 << 20;
/// Bytes of one buffer or image, and of the file that holds it.
pub(crate) const RESOURCE_BYTES: u64 = 1 << 30;
/// The id bound of a module; this is SPIR-V's own universal limit.
pub(crate) const ID_BOUND: u32 = 4_194_303;
/// Instructions in a module.
pub(crate) const MODULE_INSTRUCTIONS: usize = 2_000_000;
/// Texels along one side of a 2D, 3D or cube image, and pixels along one side of a picture.
pub(crate) const IMAGE_SIDE: u32 = 32_768;
/// Layers of an image.
pub(crate) const IMAGE_LAYERS: u32 = 16_384;
