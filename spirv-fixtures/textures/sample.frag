#version 450
// Filtered samples of each shape of image, with each way to choose the level.
layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform sampler2DArray layers;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCube cube;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 implicit;
layout(location = 1) out vec4 biased;
layout(location = 2) out vec4 levelled;
layout(location = 3) out vec4 graded;
layout(location = 4) out vec4 shifted;
layout(location = 5) out vec4 shapes;

void main() {
    implicit = texture(plane, uv);
    biased = texture(plane, uv, 1.0);
    levelled = textureLod(plane, uv, 1.25);
    graded = textureGrad(plane, uv, vec2(0.5, 0.0), vec2(0.0, 0.5));
    shifted = textureOffset(plane, uv, ivec2(1, -1));
    shapes = vec4(texture(layers, vec3(uv, 1.0)).r, textureLod(volume, vec3(uv, 0.5), 0.0).r,
                  texture(cube, vec3(uv - 0.5, 1.0)).r, textureGrad(cube, vec3(-1.0, uv), vec3(0.0), vec3(0.0)).r);
}
