#version 450
// A header from an include path, and a define that spv2rp.toml gives.
#include "color.glsl"

layout(location = 0) in vec3 radiance;
layout(location = 0) out vec4 color;

void main() {
    vec3 exposed = radiance * EXPOSURE;
    color = vec4(exposed / (1.0 + luminance(exposed)), 1.0);
}
