// Two entry points in one source; the job draws the second.
struct Varying {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Varying {
    let uv = vec2f(f32(index & 1), f32(index >> 1)) * 2.0;
    return Varying(vec4f(uv * 2.0 - 1.0, 0.0, 1.0), uv);
}

@fragment
fn paint(in: Varying) -> @location(0) vec4f {
    let wave = 0.5 + 0.5 * cos(40.0 * distance(in.uv, vec2f(0.5)));
    return vec4f(in.uv * wave, wave, 1.0);
}
