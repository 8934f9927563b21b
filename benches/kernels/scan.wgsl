// Prefix sums of blocks of 1,024 integers. An invocation sums four, and the workgroup scans those sums.

@group(0) @binding(0) var<storage> counts: array<vec4u>;
@group(0) @binding(1) var<storage, read_write> offsets: array<vec4u>;

var<workgroup> sums: array<u32, 256>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {
    let own = counts[id.x];
    let within = vec4u(0, own.x, own.x + own.y, own.x + own.y + own.z);
    let total = within.w + own.w;
    var sum = total;
    for (var reach = 1u; reach < 256; reach *= 2) {
        sums[t] = sum;
        workgroupBarrier();
        if t >= reach {
            sum += sums[t - reach];
        }
        workgroupBarrier();
    }
    offsets[id.x] = within + (sum - total);
}
