// Gathers: each point of a grid sums what four levels of a hashed table hold for it.

@group(0) @binding(0) var<storage> table: array<vec2f>;
@group(0) @binding(1) var<storage, read_write> features: array<vec2f>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    // The length is a power of two.
    let mask = arrayLength(&table) - 1;
    var sum = vec2f(0);
    for (var level = 0u; level < 4; level++) {
        let cell = id.xy >> vec2u(level);
        let hash = (cell.x * 0x9e3779b1) ^ (cell.y * 0x85ebca77) ^ (level * 0xc2b2ae3d);
        sum = 0.5 * sum + table[(hash >> 12) & mask];
    }
    features[id.y * 8 * groups.x + id.x] = sum;
}
