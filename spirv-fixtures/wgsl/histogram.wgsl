// Atomics in workgroup memory, merged into a storage buffer after a barrier.
@group(0) @binding(0) var<storage, read> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> bins: array<atomic<u32>, 4>;
var<workgroup> tally: array<atomic<u32>, 4>;

@compute @workgroup_size(4, 2)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    let index = group.x * 8u + own;
    if index < arrayLength(&samples) {
        atomicAdd(&tally[samples[index] % 4u], 1u);
    }
    workgroupBarrier();
    if own < 4u {
        atomicAdd(&bins[own], atomicLoad(&tally[own]));
    }
}
