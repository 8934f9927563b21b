#version 450
// The basins of Newton's method for z^5 = 1: a loop with a division that neighbours leave at different times.
layout(set = 0, binding = 0) uniform Params {
    vec2 resolution;
    float time;
};
layout(location = 0) out vec4 outColor;

vec2 times(vec2 a, vec2 b) {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

void main() {
    vec2 z = (2.0 * gl_FragCoord.xy - resolution) / resolution.y * (1.0 + 0.5 * time) + vec2(0.1, 0.05);
    int steps = 0;
    for (; steps < 48; steps++) {
        vec2 square = times(z, z), fourth = times(square, square);
        vec2 error = times(fourth, z) - vec2(1.0, 0.0);
        if (dot(error, error) < 1e-5) break;
        z -= times(error, vec2(fourth.x, -fourth.y)) / (5.0 * dot(fourth, fourth) + 1e-12);
    }
    vec3 hue = 0.55 + 0.45 * cos(atan(z.y, z.x) + vec3(0.0, 2.1, 4.2));
    outColor = vec4(steps < 48 ? hue * exp(-0.06 * float(steps)) : vec3(0.0), 1.0);
}
