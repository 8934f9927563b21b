#version 450
// Each vertex blends two matrices that it picks from a uniform array.
layout(binding = 0) uniform Pose { mat4 bones[3]; };
layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 2) in float weight;
layout(location = 0) flat out int index;

void main() {
    mat4 skin = weight * bones[joints.x] + (1.0 - weight) * bones[joints.y];
    gl_Position = skin * vec4(position, 1.0);
    gl_PointSize = 1.0 + weight;
    index = gl_VertexIndex;
}
