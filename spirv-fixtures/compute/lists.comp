#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_atomic_float : require
// Each invocation sums a linked list, whose nodes may lie in any buffer.
layout(local_size_x = 4) in;

layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; float weight; };
layout(buffer_reference, buffer_reference_align = 4) buffer Sums { float total; float sums[]; };
layout(push_constant) uniform Arguments { Node heads[4]; Sums result; };

void main() {
    float sum = 0;
    for (Node node = heads[gl_LocalInvocationIndex]; uvec2(node) != uvec2(0); node = node.next) {
        sum += node.weight;
    }
    result.sums[gl_LocalInvocationIndex] = sum;
    atomicAdd(result.total, sum);
}
