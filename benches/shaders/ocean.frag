#version 450
// Open water from a sum of twelve sharpened waves, shaded from their slopes: sines and exponentials.
layout(set = 0, binding = 0) uniform Params {
    vec2 resolution;
    float time;
};
layout(location = 0) out vec4 outColor;

// The height, and its slope along both axes.
vec3 waves(vec2 p) {
    vec3 sum = vec3(0.0);
    vec2 heading = vec2(0.8, 0.6);
    float frequency = 0.7, amplitude = 0.3;
    for (int i = 0; i < 12; i++) {
        float phase = dot(heading, p) * frequency + time * sqrt(frequency);
        float height = amplitude * exp(sin(phase) - 1.0);
        sum += vec3(height, height * cos(phase) * frequency * heading);
        heading = mat2(-0.737, 0.676, -0.676, -0.737) * heading;
        frequency *= 1.27;
        amplitude *= 0.76;
    }
    return sum;
}

vec3 sky(vec3 ray) {
    float glare = pow(max(dot(ray, normalize(vec3(0.3, 0.25, 1.0))), 0.0), 90.0);
    return mix(vec3(0.75, 0.85, 0.95), vec3(0.15, 0.35, 0.75), sqrt(abs(ray.y))) + glare * vec3(1.0, 0.8, 0.5);
}

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - resolution) / resolution.y;
    vec3 ray = normalize(vec3(p.x, -0.6 - p.y, 1.6));
    vec3 color = sky(ray);
    if (ray.y < -0.01) {
        float far = -3.0 / ray.y;
        vec3 water = waves(far * ray.xz);
        vec3 normal = normalize(vec3(-water.y, 1.0 + 0.03 * far, -water.z));
        float fresnel = 0.03 + 0.97 * pow(1.0 - clamp(dot(normal, -ray), 0.0, 1.0), 5.0);
        vec3 surface = mix(vec3(0.0, 0.08, 0.15) + water.x * vec3(0.0, 0.2, 0.18), sky(reflect(ray, normal)), fresnel);
        color = mix(color, surface, exp(-0.012 * far));
    }
    outColor = vec4(sqrt(color), 1.0);
}
