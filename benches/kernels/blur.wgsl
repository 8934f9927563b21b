// A stencil: a 5x5 binomial blur, with clamped edges.

@group(0) @binding(0) var<uniform> size: vec2i;
@group(0) @binding(1) var<storage> sharp: array<f32>;
@group(0) @binding(2) var<storage, read_write> blurred: array<f32>;

const WEIGHTS = array(1f, 4f, 6f, 4f, 1f);

@compute @workgroup_size(16, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let centre = vec2i(id.xy);
    if any(centre >= size) {
        return;
    }
    var sum = 0f;
    for (var y = -2; y <= 2; y++) {
        for (var x = -2; x <= 2; x++) {
            let at = clamp(centre + vec2i(x, y), vec2i(0), size - 1);
            sum += WEIGHTS[x + 2] * WEIGHTS[y + 2] * sharp[at.y * size.x + at.x];
        }
    }
    blurred[centre.y * size.x + centre.x] = sum / 256;
}
