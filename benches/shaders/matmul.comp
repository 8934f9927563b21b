#version 450
// A product of row-major matrices, in tiles of 16 x 16 that are staged in workgroup memory.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Left { float left[]; };
layout(binding = 1) readonly buffer Right { float right[]; };
layout(binding = 2) writeonly buffer Product { float product[]; };
layout(push_constant) uniform Sizes {
    uint inner;
    uint columns;
};
shared float leftTile[16][16], rightTile[16][16];

void main() {
    uvec2 own = gl_LocalInvocationID.xy, cell = gl_GlobalInvocationID.xy;
    float sum = 0.0;
    for (uint start = 0; start < inner; start += 16) {
        leftTile[own.y][own.x] = left[cell.y * inner + start + own.x];
        rightTile[own.y][own.x] = right[(start + own.y) * columns + cell.x];
        barrier();
        for (uint k = 0; k < 16; k++) sum += leftTile[own.y][k] * rightTile[k][own.x];
        barrier();
    }
    product[cell.y * columns + cell.x] = sum;
}
