#version 450
// Products, inverses and both storage orders.
layout(binding = 0) uniform Params {
    mat3 basis;
    layout(row_major) mat3x2 flatten;
};
layout(location = 0) in vec3 point;
layout(location = 0) out vec4 projected;
layout(location = 1) out vec3 restored;
layout(location = 2) out vec4 spread;

void main() {
    vec2 planar = flatten * basis * point;
    projected = vec4(planar, determinant(basis), (point * basis).z);
    restored = inverse(basis) * point;
    spread = vec4(outerProduct(planar, point.xy) + matrixCompMult(mat2(basis), transpose(mat2(flatten))));
}
