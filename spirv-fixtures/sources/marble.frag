#version 450
// A glass marble on a floor, by ray marching. It has a fault, which docs/debugging.md hunts down.

layout(location = 0) out vec4 colour;
layout(binding = 0) uniform Frame { vec2 resolution; };

const vec3 SUN = vec3(0.48, 0.64, -0.6);

float scene(vec3 p) {
    return min(length(p) - 1.0, p.y + 1.0);
}

vec3 normalAt(vec3 p) {
    vec2 e = vec2(0.001, 0.0);
    return normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
}

float march(vec3 eye, vec3 ray) {
    float t = 0.0;
    for (int i = 0; i < 80 && t < 20.0; i++) {
        float d = scene(eye + t * ray);
        if (d < 0.001)
            return t;
        t += d;
    }
    return -1.0;
}

// The cosine of the ray that leaves the glass, or 0 where all light is reflected.
float leaving(float cosine) {
    float k = 1.0 - 2.25 * (1.0 - cosine * cosine);
    return mix(0.0, sqrt(k), k > 0.0);
}

float ripples(float radius) {
    return sin(60.0 * radius) / radius;
}

float fresnel(float cosine) {
    return 0.04 + 0.96 * pow(1.0 - cosine, 5.0);
}

void main() {
    vec2 uv = (2.0 * gl_FragCoord.xy - resolution) / resolution.y;
    vec3 eye = vec3(0.0, 0.0, -3.0);
    vec3 ray = normalize(vec3(uv.x, -uv.y, 2.0));
    vec3 light = vec3(0.5, 0.7, 1.0) - 0.4 * ray.y;
    float t = march(eye, ray);
    if (t > 0.0) {
        vec3 normal = normalAt(eye + t * ray);
        float cosine = -dot(normal, ray);
        vec3 inner = vec3(0.1, 0.4, 0.3) * leaving(cosine) + 0.5 * max(dot(normal, SUN), 0.0);
        inner.g += 0.005 * ripples(length(uv));
        light = mix(inner, light, fresnel(cosine));
    }
    colour = vec4(sqrt(light), 1.0);
}
