// An array of structs in a uniform buffer, a pointer parameter, and a struct of outputs.
struct Light {
    position: vec3f,
    range: f32,
    color: vec3f,
}
struct Shaded {
    @location(0) color: vec4f,
    @location(1) depth: f32,
}
@group(0) @binding(0) var<uniform> lights: array<Light, 2>;

fn shine(light: Light, point: vec3f, sum: ptr<function, vec3f>) {
    let offset = light.position - point;
    if length(offset) > light.range {
        return;
    }
    *sum += light.color * saturate(normalize(offset).z);
}

@fragment
fn main(@location(0) point: vec3f) -> Shaded {
    var sum = vec3f(0.0625);
    for (var index = 0; index < 2; index++) {
        shine(lights[index], point, &sum);
    }
    return Shaded(vec4f(sum, 1.0), point.x / 4.0);
}
