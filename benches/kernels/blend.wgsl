// A streaming map: fades from one signal to another, and limits the result.

struct Fade { count: u32, amount: f32, ceiling: f32 }

@group(0) @binding(0) var<uniform> fade: Fade;
@group(0) @binding(1) var<storage> first: array<f32>;
@group(0) @binding(2) var<storage> second: array<f32>;
@group(0) @binding(3) var<storage, read_write> blended: array<f32>;

@compute @workgroup_size(128)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < fade.count {
        blended[id.x] = min(mix(first[id.x], second[id.x], fade.amount), fade.ceiling);
    }
}
