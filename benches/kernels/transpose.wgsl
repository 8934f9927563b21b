// Transposes a matrix through a padded tile of workgroup memory, four elements to an invocation.

struct Size { columns: u32, rows: u32 }

@group(0) @binding(0) var<uniform> size: Size;
@group(0) @binding(1) var<storage> original: array<f32>;
@group(0) @binding(2) var<storage, read_write> transposed: array<f32>;

var<workgroup> tile: array<array<f32, 33>, 32>;

@compute @workgroup_size(32, 8)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) local: vec3u) {
    let corner = 32 * group.xy;
    for (var y = local.y; y < 32; y += 8) {
        tile[y][local.x] = original[(corner.y + y) * size.columns + corner.x + local.x];
    }
    workgroupBarrier();
    for (var y = local.y; y < 32; y += 8) {
        transposed[(corner.x + y) * size.rows + corner.y + local.x] = tile[local.x][y];
    }
}
