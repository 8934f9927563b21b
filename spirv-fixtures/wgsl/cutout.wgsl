// An alpha test with a separate texture and sampler, which are passed to a function.
@group(0) @binding(0) var leaves: texture_2d<f32>;
@group(0) @binding(1) var nearest: sampler;

fn opaque(image: texture_2d<f32>, how: sampler, uv: vec2f) -> vec3f {
    let texel = textureSample(image, how, uv);
    if texel.a < 0.5 {
        discard;
    }
    return texel.rgb;
}

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(opaque(leaves, nearest, uv), 1.0);
}
