// A vertex and a fragment entry point in one module.
struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn place(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(vec2u(index & 1u, index >> 1u));
    return Corner(vec4f(2.0 * uv - 1.0, 0.0, 1.0), uv);
}

@fragment
fn paint(@location(0) uv: vec2f) -> @location(0) vec4f {
    return unpack4x8unorm(pack4x8unorm(vec4f(uv, select(0.0, 1.0, uv.x > uv.y), 1.0)));
}
