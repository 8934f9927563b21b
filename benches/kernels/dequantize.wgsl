// Narrow data: expands blocks of 32 signed bytes, each with a scale and a bias, to halves.

enable f16;

struct Block { scale: f16, bias: f16, bytes: array<u32, 8> }

@group(0) @binding(0) var<storage> blocks: array<Block>;
@group(0) @binding(1) var<storage, read_write> weights: array<f16>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let block = &blocks[id.x / 32];
    let byte = extractBits(bitcast<i32>(block.bytes[id.x / 4 % 8]), 8 * (id.x % 4), 8u);
    weights[id.x] = f16(f32(block.scale) * f32(byte) + f32(block.bias));
}
