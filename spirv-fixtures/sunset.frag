#version 450
// The sun going down behind mountains, mirrored in a lake.
layout(binding = 0) uniform Params {
    vec2 resolution;
    float time;
};
layout(location = 0) out vec4 color;

const vec2 SUN = vec2(0.2, 0.135);

float hash(ivec2 cell) {
    uint bits = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6Du;
    return float((bits ^ bits >> 13) * 0x297A2D39u >> 8) / 16777216.0;
}

float noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 blend = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), blend.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + 1), blend.x), blend.y);
}

float billows(vec2 p) {
    float sum = 0.0;
    for (float weight = 0.5; weight > 0.01; weight *= 0.5) {
        sum += weight * noise(p);
        p = mat2(1.7, 1.1, -1.1, 1.7) * p + 7.3;
    }
    return sum;
}

float crest(float x, int range) {
    float sum = 0.0;
    for (float weight = 0.5; weight > 0.004; weight *= 0.47) {
        int cell = int(floor(x));
        sum += weight * mix(hash(ivec2(cell, range)), hash(ivec2(cell + 1, range)), fract(x));
        x = x * 2.1 + 3.7;
    }
    return sum;
}

vec3 sky(vec2 p) {
    float away = distance(p, SUN);
    vec3 light = mix(vec3(1.25, 0.33, 0.07), vec3(0.4, 0.09, 0.2), smoothstep(-0.02, 0.32, p.y));
    light = mix(light, vec3(0.025, 0.04, 0.17), smoothstep(0.1, 0.6, p.y));
    light += vec3(2.2, 0.8, 0.16) * exp(-7.5 * away);
    light += vec3(7.0, 4.5, 1.8) * (1.0 - smoothstep(0.04, 0.046, away));

    // A cloud is bright where it thins out towards the sun.
    vec2 overhead = vec2(p.x - SUN.x, 1.4) / (p.y + 0.16) * 1.9 + vec2(0.05 * time, 3.0);
    float density = billows(overhead);
    float lit = smoothstep(-0.06, 0.2, density - billows(overhead + vec2(0.0, 0.22)));
    vec3 cloud = mix(vec3(0.09, 0.04, 0.12), vec3(2.0, 0.5, 0.2), (0.1 + lit) * exp(-2.3 * away));
    return mix(light, cloud, 0.92 * smoothstep(0.44, 0.7, density) * smoothstep(0.12, 0.3, p.y));
}

vec3 landscape(vec2 p) {
    vec3 light = sky(p);
    vec3 haze = vec3(0.3, 0.09, 0.19) + vec3(2.0, 0.5, 0.02) * exp(-5.0 * distance(p, SUN));
    float valley = smoothstep(0.0, 0.85, abs(p.x - SUN.x));
    for (int range = 0; range < 4; range++) {
        float near = float(range) / 3.0;
        float scale = mix(0.15, -0.03, near) + mix(0.3, 0.21, near) * valley;
        float top = scale * (0.2 + crest(p.x * 4.5 + 11.0 * near, range + 3));
        vec3 rock = mix(haze, vec3(0.006, 0.006, 0.022), 0.4 + 0.6 * sqrt(near));
        rock += 0.16 * (1.05 - near) * haze * (1.0 - clamp(p.y / max(top, 0.01), 0.0, 1.0));
        light = mix(light, rock, clamp((top - p.y) * resolution.y, 0.0, 1.0));
    }
    return light;
}

void main() {
    vec2 p = (gl_FragCoord.xy - vec2(0.5, 0.64) * resolution) / resolution.y * vec2(1.0, -1.0);
    vec3 tone = vec3(1.0);
    if (p.y < 0.0) {
        float depth = -p.y;
        vec2 lake = vec2(2.2 * p.x, 7.0) / (depth + 0.09) + vec2(0.0, time);
        float ripple = billows(lake * vec2(0.8, 1.5)) - 0.5;
        p = vec2(p.x + 0.2 * depth * ripple, abs(depth + (0.012 + 0.5 * depth) * ripple));
        tone = mix(vec3(0.8, 0.75, 0.8), vec3(0.22, 0.32, 0.5), smoothstep(0.0, 0.4, depth));
    }
    color = vec4(pow(1.0 - exp(-1.25 * tone * landscape(p)), vec3(0.56)), 1.0);
}
