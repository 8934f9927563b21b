//! The sizes past which input is refused. `docs/support.md`, `docs/sources.md`, `docs/data-files.md` and
//! `docs/scripts.md` state them.

/// Bytes of a module, listing or job file.
pub(crate) const FILE_BYTES: u64 = 64 << 20;
/// Bytes of one buffer or image, and of the file that holds it.
pub(crate) const RESOURCE_BYTES: u64 = 1 << 30;
/// Bytes of all the images that a job gives by size and not by file.
pub(crate) const FILLED_IMAGE_BYTES: u64 = 4 << 30;
/// Bytes of the header of a `.npy` file; this is NumPy's own limit.
#[cfg(feature = "npy")]
pub(crate) const NPY_HEADER_BYTES: usize = 10_000;
/// Brackets inside one another in that header, where each level of records takes two.
#[cfg(feature = "npy")]
pub(crate) const NPY_HEADER_NESTING: usize = 12;
/// Vertices of a mesh, and triangles, with each use by a node counted. The vertices may have [`RESOURCE_BYTES`].
#[cfg(feature = "mesh")]
pub(crate) const MESH_ELEMENTS: u32 = 1 << 26;
/// Corners of one face of an OBJ file.
#[cfg(feature = "mesh")]
pub(crate) const FACE_CORNERS: usize = 4_096;
/// The square of the corners of a face, summed over the concave faces of an OBJ file.
#[cfg(feature = "mesh")]
pub(crate) const CONCAVE_WORK: u64 = 1 << 30;
/// Values in the JSON of a glTF file.
#[cfg(feature = "mesh")]
pub(crate) const GLTF_VALUES: usize = 1 << 23;
/// Numbers that are read from the accessors of a glTF file, with each use by a node counted.
#[cfg(feature = "mesh")]
pub(crate) const GLTF_NUMBERS: u64 = 1 << 28;
/// The id bound of a module; this is SPIR-V's own universal limit.
pub(crate) const ID_BOUND: u32 = 4_194_303;
/// Instructions in a module.
pub(crate) const MODULE_INSTRUCTIONS: usize = 2_000_000;
/// Texels along one side of a 2D, 3D or cube image, and pixels along one side of a picture.
pub(crate) const IMAGE_SIDE: u32 = 32_768;
/// Layers of an image.
pub(crate) const IMAGE_LAYERS: u32 = 16_384;
/// Selections, loops and calls inside one another. SPIR-V's universal limit is 1,023 for a single function.
pub(crate) const NESTING: usize = 1_100;
/// Arrays and structs inside one another; this is SPIR-V's own limit for structs.
pub(crate) const TYPE_NESTING: u32 = 255;
/// Members of a type, with those of its members and so on.
pub(crate) const TYPE_MEMBERS: u32 = 65_536;
/// Instructions after every call is inlined, and ops in a listing.
pub(crate) const INLINED_INSTRUCTIONS: usize = 2_000_000;
/// Primitives in a kernel.
pub(crate) const KERNEL_INSTRUCTIONS: usize = 6_000_000;
/// Slots that differ where branches join or that a loop writes, summed over the branches there.
pub(crate) const CARRIED_SLOTS: usize = 1 << 24;
/// Slots of one variable or value.
pub(crate) const VARIABLE_SLOTS: u32 = 1 << 18;
/// Slots of each kind in a listing: stack, temporaries, variables, immutables.
pub(crate) const LISTING_SLOTS: u32 = 1 << 20;
/// Bytes of workgroup memory.
pub(crate) const WORKGROUP_BYTES: u32 = 1 << 20;
/// Invocations in one workgroup.
pub(crate) const WORKGROUP_INVOCATIONS: u32 = 1_024;
/// Bytes of private arrays and other variables in memory, summed over the invocations of one workgroup.
pub(crate) const WORKGROUP_PRIVATE_BYTES: u64 = 256 << 20;
/// Resources of a shader.
pub(crate) const RESOURCES: u32 = 4_096;
/// Elements in an array of resources. Only those that a job gives take memory or code.
pub(crate) const RESOURCE_ELEMENTS: u32 = 1 << 24;
/// Buffers that a job names, and likewise images.
pub(crate) const NAMED_BUFFERS: usize = 4_096;
/// Passes of a job, and the times that one repeats.
pub(crate) const PASSES: usize = 4_096;
pub(crate) const REPEATS: u32 = 1 << 20;
/// Colour targets of a draw.
pub(crate) const TARGETS: usize = 16;
/// Clip distances of a vertex, and likewise cull distances.
pub(crate) const DISTANCES: usize = 8;
/// Pixels across a point or a line.
pub(crate) const POINT_SIZE: f32 = 1_024.0;
/// The magnitude of each number of a viewport.
pub(crate) const VIEWPORT: f32 = 1_048_576.0;
/// Bytes from one vertex to the next in a buffer.
pub(crate) const VERTEX_STRIDE: u32 = 1 << 16;
/// Input or output locations.
pub(crate) const LOCATIONS: u32 = 1_024;
/// Pixels, vertices or compute invocations in one run.
pub(crate) const INVOCATIONS: u64 = 1 << 32;
/// Values and items that a job expects.
pub(crate) const EXPECTATIONS: usize = 65_536;
/// Bytes of a script's buffers together, and likewise of the files that it uses.
pub(crate) const SCRIPT_BYTES: usize = 1 << 30;
/// Shaders of a script, and likewise its buffers, samplers, structs, pipelines and virtual files.
pub(crate) const SCRIPT_NAMES: usize = 4_096;
pub(crate) const SCRIPT_NAME_BYTES: usize = 1_024;
/// Commands that a script runs, with each round of a `REPEAT` counted.
pub(crate) const SCRIPT_STEPS: usize = 1 << 21;
/// Descriptors of a script's pipeline, and likewise its vertex buffers and the constants of each of its shaders.
pub(crate) const PIPELINE_PARTS: usize = 1_024;
/// Numbers in a script's struct, with those of the structs in it.
pub(crate) const STRUCT_NUMBERS: usize = 1_024;
/// Cells of a `DRAW_GRID`.
pub(crate) const GRID_CELLS: usize = 1 << 20;
/// Lines that the buffers of a typed golden result may take.
pub(crate) const TYPED_GOLDEN_LINES: usize = 1 << 20;
/// Bytes that one run's picture or output values may take.
pub(crate) const RUN_BYTES: u64 = 1 << 30;
/// Bytes of GLSL, HLSL, WGSL or Slang source, without what it includes.
pub(crate) const SOURCE_BYTES: usize = 4 << 20;
/// Operators, brackets and points that follow one another in one WGSL expression.
#[cfg(feature = "wgsl")]
pub(crate) const WGSL_OPERATORS: usize = 4_096;
/// Each `else` on the way to one WGSL statement.
#[cfg(feature = "wgsl")]
pub(crate) const WGSL_BRANCHES: usize = 1_000;
/// Words and other characters of WGSL, without white space and comments.
#[cfg(feature = "wgsl")]
pub(crate) const WGSL_TOKENS: usize = 200_000;
/// Files that a source includes, and files that include one another. Together they may have [`FILE_BYTES`].
pub(crate) const INCLUDED_FILES: usize = 4_096;
pub(crate) const INCLUDE_DEPTH: usize = 100;
/// One run of a compiler from the PATH.
pub(crate) const COMPILE_TIME: std::time::Duration = std::time::Duration::from_secs(120);

/// Words of memory whose accesses a diagnosis remembers, and barriers that only some invocations have come to so far.
pub(crate) const WATCHED_WORDS: usize = 1 << 22;
pub(crate) const WATCHED_BARRIERS: usize = 1 << 18;
/// Rows that a function is called on at once.
pub(crate) const ROWS: usize = 1 << 26;
