// Atomics: a histogram of the brightness of RGBA8 pixels, and the greatest. An invocation looks at eight.

struct Exposure { brightest: atomic<u32>, bins: array<atomic<u32>, 64> }

@group(0) @binding(0) var<storage> pixels: array<u32>;
@group(0) @binding(1) var<storage, read_write> exposure: Exposure;

var<workgroup> bins: array<atomic<u32>, 64>;

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) t: u32) {
    var brightest = 0u;
    for (var round = 0u; round < 8; round++) {
        let pixel = pixels[(8 * group.x + round) * 256 + t];
        let brightness = (54 * (pixel & 255) + 183 * ((pixel >> 8) & 255) + 19 * ((pixel >> 16) & 255)) >> 8;
        atomicAdd(&bins[brightness / 4], 1u);
        brightest = max(brightest, brightness);
    }
    atomicMax(&exposure.brightest, brightest);
    workgroupBarrier();
    if t < 64 {
        atomicAdd(&exposure.bins[t], atomicLoad(&bins[t]));
    }
}
