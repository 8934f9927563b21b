#version 450
// Parallax mapping of a cobbled wall: dependent texture reads in a loop, then a normal from four more.
layout(set = 0, binding = 0) uniform Params {
    vec2 resolution;
    float time;
};
layout(set = 0, binding = 1) uniform sampler2D cobbles;
layout(location = 0) out vec4 outColor;

float height(vec2 uv) {
    return textureLod(cobbles, uv, 0.0).a;
}

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - resolution) / resolution.y;
    vec2 uv = 0.9 * p + 0.1 * time, slant = 0.012 * (p + vec2(0.4, 0.3));
    float level = 1.0;
    for (int i = 0; i < 8; i++) {
        float above = level - height(uv);
        uv += 4.0 * above * slant;
        level -= 0.4 * above;
    }
    const vec2 texel = vec2(1.0 / 64.0, 0.0);
    vec2 slope = vec2(height(uv + texel) - height(uv - texel), height(uv + texel.yx) - height(uv - texel.yx));
    float light = max(dot(normalize(vec3(-slope, 0.35)), normalize(vec3(-0.4 - p, 1.0))), 0.0);
    outColor = vec4(texture(cobbles, uv).rgb * (0.15 + light) * (0.5 + 0.5 * level), 1.0);
}
