#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Numbers of 8, 16 and 64 bits, at values where 32 bits would give another answer.
layout(local_size_x = 2) in;
struct Numbers {
    uint64_t wide;
    double exact;
    float16_t brief;
    int16_t small;
    u8vec4 bytes;
};
layout(binding = 0) buffer Data { Numbers items[]; };

void main() {
    uint own = gl_GlobalInvocationID.x;
    items[own].wide = items[own].wide * 3000000019ul + (items[own].wide >> 33);
    items[own].exact = items[own].exact + 1.0lf / 1099511627776.0lf;
    items[own].brief = items[own].brief + 2048.0hf;
    items[own].small = items[own].small * 300s;
    items[own].bytes = items[own].bytes.wzyx + uint8_t(200);
}
