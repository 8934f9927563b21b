#version 450
// Projective samples, which divide by the last coordinate.
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform isampler2D counts;
layout(location = 0) in vec3 uvq;
layout(location = 0) out vec4 floats;
layout(location = 1) out ivec3 integers;

void main() {
    const vec2 dx = vec2(0.5, 0.0), dy = vec2(0.0, 0.5);
    floats.x = textureProj(plane, uvq).r;
    floats.y = textureProjGrad(plane, vec4(uvq.xy, 9.0, uvq.z), dx, dy).r;
    floats.z = textureProjGradOffset(plane, uvq, dx, dy, ivec2(1, 0)).r;
    floats.w = textureProjLodOffset(plane, uvq, 0.0, ivec2(0, 2)).r;
    integers.x = textureProjOffset(counts, uvq, ivec2(-1, 1)).r;
    integers.y = textureProjLod(counts, uvq, 1.0).r;
    integers.z = textureProjGrad(counts, uvq, dx, dy).r;
}
