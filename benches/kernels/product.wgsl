// A product of square matrices, in tiles of 32x32. An invocation keeps four rows of one column in registers.

@group(0) @binding(0) var<uniform> side: u32;
@group(0) @binding(1) var<storage> left: array<f32>;
@group(0) @binding(2) var<storage> right: array<f32>;
@group(0) @binding(3) var<storage, read_write> product: array<f32>;

const TILE = 32u;

var<workgroup> left_tile: array<array<f32, TILE>, TILE>;
var<workgroup> right_tile: array<array<f32, TILE>, TILE>;

@compute @workgroup_size(TILE, 8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let corner = TILE * group.xy;
    let top = 4 * local.y;
    var sums = vec4f(0);
    for (var start = 0u; start < side; start += TILE) {
        for (var row = 0u; row < 4; row++) {
            left_tile[top + row][local.x] = left[(corner.y + top + row) * side + start + local.x];
            right_tile[top + row][local.x] = right[(start + top + row) * side + corner.x + local.x];
        }
        workgroupBarrier();
        for (var k = 0u; k < TILE; k++) {
            let factors = vec4f(left_tile[top][k], left_tile[top + 1][k], left_tile[top + 2][k], left_tile[top + 3][k]);
            sums += factors * right_tile[k][local.x];
        }
        workgroupBarrier();
    }
    for (var row = 0u; row < 4; row++) {
        product[(corner.y + top + row) * side + corner.x + local.x] = sums[row];
    }
}
