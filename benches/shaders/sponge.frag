#version 450
// A Menger sponge, sphere-traced with a hard shadow: a counted loop inside loops with early returns.
layout(set = 0, binding = 0) uniform Params {
    vec2 resolution;
    float time;
};
layout(location = 0) out vec4 outColor;

float sponge(vec3 p) {
    vec3 outside = abs(p) - 1.0;
    float gap = max(outside.x, max(outside.y, outside.z)), scale = 1.0;
    for (int level = 0; level < 3; level++) {
        vec3 hole = abs(1.0 - 3.0 * abs(mod(p * scale, 2.0) - 1.0));
        vec3 bars = max(hole, hole.yzx);
        scale *= 3.0;
        gap = max(gap, (min(bars.x, min(bars.y, bars.z)) - 1.0) / scale);
    }
    return gap;
}

// How far the ray gets, or -1 if it hits nothing.
float trace(vec3 from, vec3 ray) {
    float along = 0.01;
    for (int i = 0; i < 64 && along < 7.0; i++) {
        float gap = sponge(from + along * ray);
        if (gap < 0.001) return along;
        along += gap;
    }
    return -1.0;
}

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - resolution) / resolution.y;
    vec3 eye = vec3(3.3 * sin(time), 1.9, 3.3 * cos(time));
    vec3 ahead = normalize(-eye), right = normalize(cross(ahead, vec3(0.0, 1.0, 0.0)));
    vec3 ray = normalize(mat3(right, cross(ahead, right), ahead) * vec3(p, 2.1));
    vec3 color = vec3(0.08, 0.1, 0.14) * (1.2 - 0.5 * length(p));
    float along = trace(eye, ray);
    if (along > 0.0) {
        const vec2 nudge = vec2(0.002, 0.0);
        const vec3 sun = vec3(0.64, 0.6, 0.48);
        vec3 hit = eye + along * ray;
        vec3 normal = normalize(vec3(sponge(hit + nudge.xyy), sponge(hit + nudge.yxy), sponge(hit + nudge.yyx)) - sponge(hit));
        float direct = trace(hit + 0.004 * normal, sun) < 0.0 ? max(dot(normal, sun), 0.0) : 0.0;
        color = (0.6 + 0.3 * hit) * (direct + 0.1 + 0.06 * normal.y);
    }
    outColor = vec4(sqrt(color), 1.0);
}
