#version 450
// The same header, in another stage.
#include <color.glsl>

layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Pixels { vec4 pixels[]; };
layout(binding = 1) buffer Result { uint brightest; };

void main() {
    atomicMax(brightest, uint(255.0 * luminance(pixels[gl_GlobalInvocationID.x].rgb)));
}
