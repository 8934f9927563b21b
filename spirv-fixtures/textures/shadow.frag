#version 450
// Depth comparisons, filtered after comparing.
layout(binding = 0) uniform sampler2DShadow plane;
layout(binding = 1) uniform sampler2DArrayShadow layers;
layout(binding = 2) uniform samplerCubeShadow cube;
layout(location = 0) in vec3 at;
layout(location = 0) out vec4 lit;
layout(location = 1) out vec4 corners;

void main() {
    lit.x = texture(plane, at);
    lit.y = textureLodOffset(plane, at, 0.0, ivec2(1, 1));
    lit.z = textureGradOffset(layers, vec4(at.xy, 1.0, at.z), vec2(0.0), vec2(0.0), ivec2(-1, 0));
    lit.w = texture(cube, vec4(at.xy - 0.5, 1.0, at.z));
    corners = textureGather(plane, at.xy, at.z);
}
